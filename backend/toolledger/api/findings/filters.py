"""The filter on findings."""

from collections.abc import Iterator
from typing import Any

import strawberry
from sqlalchemy import ColumnElement, case, func, select

from toolledger.api.graph.enums import Vantage
from toolledger.api.graph.fields import optional
from toolledger.api.graph.paging import TimeRange
from toolledger.common.jsondoc import printable
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.effects import SessionPlaceRow
from toolledger.store.tables.events import EventRow
from toolledger.store.tables.findings import FindingRow
from toolledger.store.tables.requests import RequestRow


@strawberry.input(description="Narrows the findings. One must meet every condition that is given.")
class FindingFilter(TimeRange):
    user: str | None = optional("Whose token recorded the body.")
    project: str | None = optional("The project of its call, or else of its conversation.")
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
        if self.project is not None:
            yield _project_of(table) == printable(self.project)


def _project_of(finding: Any) -> ColumnElement[str]:
    def looked_up(column: Any, table: Any, id: Any) -> Any:
        found = select(column).where(table.workspace == finding.workspace, table.id == id)
        return found.correlate_except(table).scalar_subquery()

    conversation = func.coalesce(
        looked_up(RequestRow.conversation_id, RequestRow, finding.request_id),
        looked_up(EventRow.conversation_id, EventRow, finding.owner_id),
    )
    return case(
        (finding.call_id.is_(None), looked_up(SessionPlaceRow.project, SessionPlaceRow, conversation)),
        else_=looked_up(CallRow.project, CallRow, finding.call_id),
    )
