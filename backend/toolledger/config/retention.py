"""What is removed, and when. Every bound is unset by default: this is an audit record."""

import re
from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from msgspec import Meta

from toolledger.common.settings import Section

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h|d)")


def _seconds(age: str) -> float:
    return 0 if _PART.sub("", age) else sum(float(number) * _SECONDS[unit] for number, unit in _PART.findall(age))


def _check_age(name: str, age: str | None) -> None:
    if age is not None and _seconds(age) <= 0:
        raise ValueError(f'`{name}` must be a positive age such as "720h", "30d" or "1h30m", not "{age}"')


def first_id_within(age: str) -> UUID:
    """Rows with a lower id are older than `age`."""
    from toolledger.common.ids import first_id_at  # it needs the database's driver, which a laptop does not have

    return first_id_at(datetime.fromtimestamp(max(datetime.now(UTC).timestamp() - _seconds(age), 0), UTC))


class RetainedResults(Section):
    max_count: Annotated[int, Meta(gt=0)] | None = None
    max_bytes: Annotated[int, Meta(gt=0)] | None = None
    max_age: str | None = None

    def __post_init__(self) -> None:
        _check_age("max_age", self.max_age)


class ToolSettings(Section):
    artifacts: RetainedResults = RetainedResults()


class RetentionSettings(Section):
    max_body_age: str | None = None
    max_row_age: str | None = None

    def __post_init__(self) -> None:
        _check_age("max_body_age", self.max_body_age)
        _check_age("max_row_age", self.max_row_age)
