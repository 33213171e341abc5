"""Short hashes, for keys."""

import hashlib


def hash_of(*parts: str | bytes) -> bytes:
    """16 bytes that stand for the parts, however long these are."""
    state = hashlib.blake2b(digest_size=16)
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        state.update(b"%d:" % len(data))
        state.update(data)
    return state.digest()
