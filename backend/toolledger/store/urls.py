"""A PostgreSQL URL as hosts hand it out, for a driver that knows only some of libpq's parameters."""

import ssl

from toolledger.errors import BadInput

# The driver would send these to the server as settings, which refuses them.
_TUNING = ("connect_timeout", "keepalives", "tcp_user_timeout", "sslsni", "sslcompression", "fallback_application_name")
_SAFEGUARDS = ("channel_binding", "gssencmode")


def driver_url(url: str) -> str:
    if not url.startswith(("postgresql://", "postgres://")):
        raise BadInput("the database URL must start with postgresql://")
    address, _, query = url.partition("?")
    parameters = query.split("&")
    for name in _SAFEGUARDS:
        if f"{name}=require" in parameters:
            raise BadInput(f"the database driver cannot give {name}=require: use sslmode=verify-full in its place")
    kept = [one for one in parameters if one and not one.startswith(_TUNING + _SAFEGUARDS)]
    if "sslrootcert=system" in kept:
        if not (roots := ssl.get_default_verify_paths().cafile):
            raise BadInput("this system has no file of root certificates: give sslrootcert the path of one")
        # Of two values the last holds. Anyone can get a certificate under these roots, so its name must be checked.
        kept += [f"sslrootcert={roots}", "sslmode=verify-full"]
    return f"{address}?{'&'.join(kept)}" if kept else address
