"""The time that is recorded. It is the system's, unless the demo has set it back to play its week.

Tokens, time-outs and logs always use the system's time.
"""

import time
from datetime import UTC, datetime

_offset_seconds = 0.0


def timestamp() -> float:
    """Seconds since 1970."""
    return time.time() + _offset_seconds


def now() -> datetime:
    return datetime.fromtimestamp(timestamp(), UTC)


def advance(seconds: float) -> None:
    """Move this process's clock, which then runs on."""
    global _offset_seconds
    _offset_seconds += seconds


def move_to(moment: datetime) -> None:
    advance(moment.timestamp() - timestamp())
