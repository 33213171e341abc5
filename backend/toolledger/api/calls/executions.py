"""A call's one run."""

from datetime import datetime

import strawberry

from toolledger.api.graph.enums import Correlation, Outcome, Source
from toolledger.api.graph.fields import column
from toolledger.store.tables.calls import CallRow


@strawberry.type(description="The one run of a call, however many places saw it.")
class Execution:
    row: strawberry.Private[CallRow]

    id: strawberry.ID = column("The stamp in the result's `_meta`, where a server made one.", "execution_id")
    user: str = column("Whose token recorded it.", "user_name")
    source: Source = column("The best place that saw it: a server, then a hook, a transcript or telemetry.")
    correlation: Correlation = column("How surely the call's sightings were joined.")
    outcome: Outcome = column("How it ended.")
    duration_ms: float | None = column("Null where nobody measured it.")
    ended_at: datetime = column("When it ended.", "ran_at")


def execution_of(row: CallRow) -> Execution | None:
    return None if row.execution_id is None else Execution(row=row)
