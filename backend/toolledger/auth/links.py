"""One-time links that sign a browser in. Only a digest of a link's code is stored."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import timedelta

from toolledger.common.errors import Unauthenticated
from toolledger.common.principal import Principal, Role
from toolledger.store.database import Connection

LINK_LIFETIME = timedelta(minutes=15)
INVITATION_LIFETIME = timedelta(days=3)
INVITED_DAYS = 30
"""How long the sign-in that an invitation gives lasts, unless the admin says otherwise."""

_COLUMNS = "workspace, user_name, role, issued_by, sign_in_days"
_IS_GOOD = "link_digest = $1 AND expires_at > now() AND revoked_at IS NULL"


@dataclass(frozen=True, slots=True)
class Link:
    principal: Principal
    issued_by: str
    sign_in_days: int | None


def new_code() -> tuple[str, bytes]:
    """A code, and the digest to store."""
    code = secrets.token_urlsafe(24)
    return code, digest_of(code)


def invitation_url(server_url: str, code: str) -> str:
    return f"{server_url}/auth/invitation?code={code}"


async def find(connection: Connection, code: str, *, use_up: bool) -> Link:
    read, remove = f"SELECT {_COLUMNS} FROM tokens WHERE {_IS_GOOD}", f"DELETE FROM tokens WHERE {_IS_GOOD}"
    row = await connection.fetchrow(f"{remove} RETURNING {_COLUMNS}" if use_up else read, digest_of(code))
    if row is None:
        raise Unauthenticated("this sign-in link has been used, or has expired")
    workspace, user, role, issued_by, days = row
    return Link(Principal(workspace, user, Role(role)), issued_by, days)


def digest_of(code: str) -> bytes:
    return hashlib.sha256(code.encode()).digest()
