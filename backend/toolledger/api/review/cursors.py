"""The inbox is ordered by harm and time rather than by id, so its cursors hold all three."""

import re
from datetime import datetime, timedelta
from uuid import UUID

from toolledger.common.errors import BadInput
from toolledger.common.ids import EPOCH

_MICROSECOND = timedelta(microseconds=1)


def cursor_of(harm: int, at: datetime, id: UUID) -> str:
    return f"{harm}.{(at - EPOCH) // _MICROSECOND}.{id.hex}"


def place_in(cursor: str) -> tuple[int, datetime, UUID]:
    if not (parts := re.fullmatch(r"([0-9]{1,2})\.([0-9]{1,17})\.([0-9a-f]{32})", cursor)):
        raise BadInput("`after` must be a value that this API has returned")
    return int(parts[1]), EPOCH + int(parts[2]) * _MICROSECOND, UUID(parts[3])
