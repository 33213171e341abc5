"""Which build of the package this is. Its version number stays the same through many, as in a clone."""

from functools import cache
from pathlib import Path

import toolledger
from toolledger.common.hashing import hash_of


@cache
def build_id() -> str:
    return hash_of(*(path.read_bytes() for path in sorted(Path(toolledger.__file__).parent.rglob("*.py")))).hex()
