"""A keyed hash that is the same wherever one secret turns up."""

import hmac
import re
from urllib.parse import unquote_to_bytes

_MAX_FINGERPRINTED = 32 * 1024
_LAYOUT = re.compile(rb"\\+[nrt]?|[\s\"'`]")


def fingerprint_of(key: bytes, secret: bytes) -> str:
    """Line breaks, quoting, escapes and a sentence's punctuation are no part of a secret."""
    bare = _LAYOUT.sub(b"", unquote_to_bytes(secret[:_MAX_FINGERPRINTED])).rstrip(b".,;:!?=")
    return hmac.digest(key, bare, "sha256")[:16].hex()
