"""Puts new occurrences into items, and says which of them are news."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from toolledger.common import clock
from toolledger.common.hashing import hash_of
from toolledger.common.ids import new_id
from toolledger.record.followers.review.occurrences import Occurrence
from toolledger.rules.review import QUIET, Kind, Status, harm_of
from toolledger.store import journal
from toolledger.store.database import Connection
from toolledger.store.review_evidence import project_of
from toolledger.store.tables.alerts import EventType

MAX_COUNTED = 1_000
NEWS_FOR = timedelta(days=1)
"""What happened longer ago raises an item and no alert. A laptop's spool may wait a night."""
IMPORTED_NEWS_FOR = timedelta(hours=1)

_EACH_CAUSE_IS_NEWS = (Kind.RISK, Kind.TOOL_CHANGED)

_ITEMS_OF_CAUSES = """SELECT wanted.cause AS key, item.* FROM unnest($2::bytea[]) AS wanted (cause), LATERAL (
    SELECT * FROM review_items WHERE workspace = $1 AND id = (
        SELECT item_id FROM review_occurrences WHERE (workspace, cause) = ($1, wanted.cause) LIMIT 1)
    LIMIT 1) AS item"""
_ITEMS_OF_FAMILIES = """SELECT DISTINCT ON (family) family AS key, * FROM review_items
    WHERE workspace = $1 AND family = ANY($2) AND status = ANY($3) ORDER BY family, status = 'open' DESC, id DESC"""
_OFFERED_SINCE_RESOLVED = f"""SELECT DISTINCT ON (item.id) item.id, evidence_id FROM tool_definitions AS form
    JOIN review_occurrences AS own ON (own.workspace, own.evidence_id) = ($1, form.id)
    JOIN review_items AS item ON (item.workspace, item.id) = ($1, own.item_id)
    WHERE form.workspace = $1 AND form.id = ANY($2) AND status = '{Status.RESOLVED}' AND offered_at > decided_at"""
_BY_IDS = "workspace = $1 AND id = ANY($2)"
_PROJECT_KEY = f"name_key({project_of('own')})"
_IN_OTHER_PROJECT = f"workspace = $1 AND evidence_id = ANY($2) AND project_key IS DISTINCT FROM {_PROJECT_KEY}"
_OWN = "FROM review_occurrences WHERE (workspace, item_id) = ($1, item.id)"
_RECOUNTED = f"""occurrence_count = (SELECT count(*) FROM (SELECT {_OWN} ORDER BY at LIMIT {MAX_COUNTED + 1}) AS few),
    first_at = COALESCE((SELECT min(at) {_OWN}), first_at), last_at = COALESCE((SELECT max(at) {_OWN}), last_at)"""

Item = dict[str, Any]
"""The columns of `review_items`."""


class News(NamedTuple):
    type: EventType
    occurrence: Occurrence
    item_id: UUID | None


def is_recent(occurrence: Occurrence) -> bool:
    return clock.now() - occurrence.at < (IMPORTED_NEWS_FOR if occurrence.is_imported else NEWS_FOR)


async def file(
    connection: Connection, workspace: str, key: bytes, occurrences: Sequence[Occurrence]
) -> tuple[set[UUID], list[News]]:
    """Returns the items that have changed, and the news.

    A known cause goes to its item. A new one joins its family's, unless that was accepted or found false: a decision
    covers only the causes that the reviewer saw.
    """
    families = [_hash(key, one.kind, *one.family) for one in occurrences]
    causes = [_hash(family, *one.particulars) for family, one in zip(families, occurrences, strict=True)]
    items: dict[UUID, Item] = {}

    async def items_by(statement: str, *arguments: Any) -> dict[bytes, Item]:
        rows = [dict(row) for row in await connection.fetch(statement, workspace, *arguments)]
        return {row.pop("key"): items.setdefault(row["id"], row) for row in rows}

    by_cause = await items_by(_ITEMS_OF_CAUSES, set(causes))
    by_family = await items_by(_ITEMS_OF_FAMILIES, set(families), set(Status) - set(QUIET))
    stored = {id: dict(item) for id, item in items.items()}
    rows, news, changed = [], [], {}
    for occurrence, family, cause in zip(occurrences, families, causes, strict=True):
        if is_new_cause := cause not in by_cause:
            if family not in by_family or not _is_live_for(by_family[family], occurrence):
                by_family[family] = _new_item(workspace, family, occurrence)
            by_cause[cause] = by_family[family]
        item = by_cause[cause]
        changed[item["id"]] = item
        if type := _admit(item, occurrence, is_new_cause=is_new_cause):
            news.append(News(type, occurrence, item["id"]))
        row = {"workspace": workspace, "item_id": item["id"], "cause": cause}
        rows.append(row | {name: getattr(occurrence, name) for name in ("evidence_id", "topic", "at")})
    await journal.insert_rows(connection, "review_items", [item for id, item in changed.items() if id not in stored])
    for id, item in items.items():
        if item != stored[id]:
            values = workspace, [id], item["status"], item["is_announced"]
            await journal.update(connection, "review_items", "status = $3, is_announced = $4", _BY_IDS, *values)
    await journal.insert_rows(connection, "review_occurrences", rows)
    return set(changed), news


async def reopen_still_offered(connection: Connection, workspace: str, known: Sequence[Occurrence]) -> list[News]:
    """A tool's form is one occurrence however often it is offered, yet an offer after a decision is a recurrence."""
    forms = {one.evidence_id: one for one in known if one.kind is Kind.TOOL_CHANGED}
    rows = await connection.fetch(_OFFERED_SINCE_RESOLVED, workspace, list(forms)) if forms else []
    if rows:
        reopened = f"status = '{Status.OPEN}', is_announced = true"
        await journal.update(connection, "review_items", reopened, _BY_IDS, workspace, [row["id"] for row in rows])
    return [News(EventType.REOPENED, forms[row["evidence_id"]], row["id"]) for row in rows]


def _is_live_for(item: Item, occurrence: Occurrence) -> bool:
    """Only what happened after a decision is a recurrence, however late the rest is recorded."""
    return bool(item["status"] == Status.OPEN or occurrence.at > item["decided_at"])


def _admit(item: Item, occurrence: Occurrence, *, is_new_cause: bool) -> EventType | None:
    """Changes the item, and says what news that is."""
    if item["status"] == Status.RESOLVED and _is_live_for(item, occurrence):
        item.update(status=Status.OPEN, is_announced=False)
    if item["status"] != Status.OPEN or not is_recent(occurrence):
        return None
    if not item["is_announced"]:
        item["is_announced"] = True
        return EventType.REOPENED if item["decided_at"] else EventType.OPENED
    return EventType.EXTENDED if is_new_cause and occurrence.kind in _EACH_CAUSE_IS_NEWS else None


def _new_item(workspace: str, family: bytes, first: Occurrence) -> Item:
    return {
        "workspace": workspace,
        "id": new_id(clock.now()),
        "kind": first.kind,
        "subject": first.subject,
        "fingerprint": first.fingerprint,
        "family": family,
        "harm": harm_of(first.kind, first.subject),
        "status": Status.OPEN,
        "occurrence_count": 0,
        "first_at": first.at,
        "last_at": first.at,
        "decided_at": None,
        "is_announced": False,
    }


def _hash(key: bytes, *parts: str | None) -> bytes:
    return hash_of(key, *(part or "" for part in parts))


async def note_projects(connection: Connection, workspace: str, evidence_ids: Collection[UUID]) -> None:
    """A later report may say where a call took place. Its occurrences stay in their items all the same."""
    if evidence_ids:
        noted = f"project_key = {_PROJECT_KEY}"
        await journal.update(
            connection, "review_occurrences", noted, _IN_OTHER_PROJECT, workspace, evidence_ids, alias="own"
        )


async def recount(connection: Connection, workspace: str, item_ids: Collection[UUID]) -> None:
    """An item that has no occurrence left goes, with its decisions. The audit trail keeps those, without notes."""
    if not item_ids:
        return
    items = await journal.update(connection, "review_items", _RECOUNTED, _BY_IDS, workspace, item_ids, alias="item")
    if empty := [item["id"] for item in items if not item["occurrence_count"]]:
        await journal.delete(connection, "review_items", _BY_IDS, workspace, empty)
        await journal.delete(connection, "review_decisions", "workspace = $1 AND item_id = ANY($2)", workspace, empty)
