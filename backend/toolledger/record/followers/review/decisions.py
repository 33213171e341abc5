"""A reviewer's word on items."""

from collections.abc import Collection, Sequence
from uuid import UUID

from toolledger.common import clock
from toolledger.common.errors import BadInput, NotFound
from toolledger.common.ids import new_id
from toolledger.common.jsondoc import printable
from toolledger.common.principal import Principal
from toolledger.record.followers.following import take_turn
from toolledger.record.followers.review import FOLLOWER
from toolledger.record.followers.review.unseen import Seen, refuse_unseen
from toolledger.rules.review import Status, title_of
from toolledger.store import audit, journal
from toolledger.store.database import Connection
from toolledger.web.services import Services

MAX_NOTE_CHARACTERS = 2_000
MAX_DECIDED_AT_ONCE = 500

# To leave an item open is only to add a note.
_DECIDED = "status = $3, decided_at = CASE WHEN status = $3 AND status = 'open' THEN decided_at ELSE $4 END"
_RECORD = """INSERT INTO review_decisions (workspace, actor, status, note, id, item_id)
    SELECT $1, $2, $3, $4, * FROM unnest($5::uuid[], $6::uuid[])"""


async def decide(
    services: Services,
    reviewer: Principal,
    item_ids: Collection[UUID],
    status: Status,
    note: str | None,
    seen: Sequence[Seen] = (),
) -> None:
    """All of them, or none."""
    if len(item_ids) > MAX_DECIDED_AT_ONCE:
        raise BadInput(f"at most {MAX_DECIDED_AT_ONCE} items can be reviewed at once")
    if note and len(note) > MAX_NOTE_CHARACTERS:
        raise BadInput(f"a note holds at most {MAX_NOTE_CHARACTERS:,} characters")
    note = printable(services.scanner.redact(note.strip())) or None if note else None
    async with services.database.transaction() as connection:
        if status is not Status.OPEN:
            await refuse_unseen(connection, reviewer.workspace, seen)
        await record_decision(connection, reviewer, item_ids, status, note)


async def record_decision(
    connection: Connection, reviewer: Principal, item_ids: Collection[UUID], status: Status, note: str | None
) -> None:
    """`note` is redacted already."""
    workspace = reviewer.workspace
    await take_turn(connection, FOLLOWER, workspace)
    now = clock.now()
    items = await journal.update(
        connection, "review_items", _DECIDED, "workspace = $1 AND id = ANY($2)", workspace, item_ids, status, now
    )
    if missing := set(item_ids) - {item["id"] for item in items}:
        raise NotFound(f"there is no review item {min(missing)}; its evidence may have been erased")
    decisions = [new_id(now) for _ in items], [item["id"] for item in items]
    await journal.insert(connection, "review_decisions", _RECORD, workspace, reviewer.user, status, note, *decisions)
    for item in items:
        detail = f"{status.replace('_', ' ')}: {title_of(item['kind'], item['subject'])} (item {item['id']})"
        await audit.record(connection, workspace, reviewer.user, "review", detail)
