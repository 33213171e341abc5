"""Raising events, and the form in which webhooks and the API give them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from toolledger.common.ids import new_id, time_of
from toolledger.common.principal import console_path
from toolledger.config.alerts import AlertSettings
from toolledger.record.followers.review.filing import News
from toolledger.record.ledger.changes import THIS_CHANGE
from toolledger.rules.review import Kind, harm_of, title_of
from toolledger.store import journal
from toolledger.store.database import Connection
from toolledger.store.review_evidence import Evidence
from toolledger.store.tables.alerts import AlertEventRow

MAX_NAME_CHARACTERS = 200

_RAISE = f"""INSERT INTO alert_events (workspace, id, change, type, kind, subject, harm, item_id, evidence_id)
    SELECT workspace, id, {THIS_CHANGE}, type, kind, subject, harm, item_id, evidence_id
    FROM unnest($1::alert_events[])"""
_POST = "INSERT INTO alert_outbox SELECT * FROM unnest($1::alert_outbox[])"


async def raise_events(
    connection: Connection, workspace: str, news: Sequence[News], destinations: Sequence[AlertSettings]
) -> None:
    now = datetime.now(UTC)
    events: list[dict[str, Any]] = [
        {
            "workspace": workspace,
            "id": new_id(now),
            "type": type,
            "kind": occurrence.kind,
            "subject": occurrence.subject,
            "harm": harm_of(occurrence.kind, occurrence.subject),
            "item_id": item_id,
            "evidence_id": occurrence.evidence_id,
        }
        for type, occurrence, item_id in news
    ]
    await journal.insert(connection, "alert_events", _RAISE, events)
    wanted = [
        {"workspace": workspace, "destination": settings.destination, "event_id": event["id"]}
        for settings in destinations
        for event in events
        if settings.serves(workspace) and event["kind"] in settings.on
    ]
    await connection.execute(_POST, wanted)


class Alert(Struct, frozen=True):
    """It has names and a link, and no command, prompt or result: those may hold a secret that no rule knows yet."""

    id: str
    type: str
    kind: str
    subject: str | None
    title: str
    harm: int
    raised_at: datetime
    workspace: str
    url: str
    item_id: str | None
    call_id: str | None
    user: str
    client: str | None
    project: str | None
    tool: str | None
    server: str | None


def alert_of(event: AlertEventRow, evidence: Evidence, public_url: str) -> Alert:
    page = f"inbox?item={event.item_id}" if event.item_id else f"tool-calls/{event.evidence_id}"
    return Alert(
        id=str(event.id),
        type=event.type,
        kind=event.kind,
        subject=event.subject,
        title=title_of(Kind(event.kind), event.subject),
        harm=event.harm,
        raised_at=time_of(event.id),
        workspace=event.workspace,
        url=public_url + console_path(event.workspace, page),
        item_id=str(event.item_id) if event.item_id else None,
        call_id=str(evidence.id) if evidence.source == "call" else None,
        user=evidence.user_name,
        client=evidence.client,
        project=_short(evidence.project),
        tool=_short(evidence.tool),
        server=_short(evidence.server),
    )


def _short(name: str | None) -> str | None:
    return name and name[:MAX_NAME_CHARACTERS]
