"""The inbox is ordered by harm and time rather than by id, so its cursors hold all three.

An item's revision has the same form, with its count of occurrences as the number.
"""

import re
from datetime import datetime, timedelta
from uuid import UUID

from toolledger.common.errors import BadInput
from toolledger.common.ids import EPOCH

_MICROSECOND = timedelta(microseconds=1)


def cursor_of(number: int, at: datetime, id: UUID) -> str:
    return f"{number}.{(at - EPOCH) // _MICROSECOND}.{id.hex}"


def place_in(cursor: str, argument: str = "after") -> tuple[int, datetime, UUID]:
    if not (parts := re.fullmatch(r"([0-9]{1,4})\.([0-9]{1,17})\.([0-9a-f]{32})", cursor)):
        raise BadInput(f"`{argument}` must be a value that this API has returned")
    return int(parts[1]), EPOCH + int(parts[2]) * _MICROSECOND, UUID(parts[3])
