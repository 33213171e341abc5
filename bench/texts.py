"""Random words, which compress badly, and names that never repeat."""

import itertools
import random
import secrets
import string

_rng = random.Random(0)
WORDS = ["".join(_rng.choices(string.ascii_lowercase, k=_rng.randint(2, 9))) for _ in range(5000)]
_POOL = " ".join(_rng.choices(WORDS, k=300_000))
_serials = itertools.count(secrets.randbits(40) << 20)


def serial():
    return f"{next(_serials):016x}"


def text(size):
    """No two are equal, so no cache and no store of bodies has seen it before."""
    parts = [serial()]
    for left in range(size - len(parts[0]), 0, -4096):
        start = _rng.randrange(len(_POOL) - 4096)
        parts.append(" " + _POOL[start : start + min(left, 4096) - 1])
    return "".join(parts)
