"""Short hashes, for keys."""

import hashlib

_EMPTY = hashlib.blake2b(digest_size=16)


def hash_of(*parts: str | bytes) -> bytes:
    """16 bytes that stand for the parts, however long these are."""
    state = _EMPTY.copy()
    for part in parts:
        data = part.encode("utf-8", "surrogatepass") if isinstance(part, str) else part
        state.update(b"%d:%b" % (len(data), data))
    return state.digest()
