"""The filter on findings."""

from collections.abc import Iterator
from typing import Any

import strawberry
from sqlalchemy import ColumnElement

from toolledger.api.graph.enums import Vantage
from toolledger.api.graph.fields import optional
from toolledger.api.graph.paging import TimeRange
from toolledger.common.jsondoc import printable
from toolledger.store.tables.findings import FindingRow


@strawberry.input(description="Narrows the findings. One must meet every condition that is given.")
class FindingFilter(TimeRange):
    user: str | None = optional("Whose token recorded the body.")
    scanner: str | None = optional("The scanner that found it, such as secret.")
    rule: str | None = optional("The scanner's name for what it found.")
    severity: str | None = optional("high, medium or low.")
    subject: str | None = optional("input, result, prompt, notice, reply, request or response.")
    fingerprint: str | None = optional("One secret: lists every place where it occurred.")
    vantage: Vantage | None = optional("Where the body was seen.")

    def conditions(self, table: Any = FindingRow) -> Iterator[ColumnElement[bool]]:
        yield from self.during(table.id)
        for name in ("user", "scanner", "rule", "severity", "subject", "fingerprint"):
            if (text := getattr(self, name)) is not None:
                yield getattr(table, "user_name" if name == "user" else name) == printable(text)
        if self.vantage is not None:
            yield table.vantage == self.vantage.value
