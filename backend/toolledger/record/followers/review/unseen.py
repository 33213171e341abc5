"""A decision covers all of an item's causes, so it is refused where one joined after the reviewer looked."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from toolledger.common.errors import BadInput
from toolledger.record.followers.following import take_turn
from toolledger.record.followers.review import FOLLOWER
from toolledger.record.followers.review.filing import MAX_COUNTED
from toolledger.store.database import Connection

_OWN = "FROM review_occurrences AS own WHERE (workspace, item_id) = ($1, seen.id)"
_HAS_LATER_CAUSE = f"""EXISTS (SELECT {_OWN} AND at > seen.last_at AND NOT EXISTS (
    SELECT FROM review_occurrences WHERE (workspace, cause) = ($1, own.cause) AND at <= seen.last_at))"""
# What an import or a spool brings may be older than all that was seen.
_MAY_HAVE_EARLIER_CAUSE = f"""(SELECT count(*) > seen.count AND count(DISTINCT cause) > 1
    FROM (SELECT cause {_OWN} AND at <= seen.last_at LIMIT {MAX_COUNTED + 1}) AS few)"""
_GROWN = f"""SELECT count(*) FROM unnest($2::int[], $3::timestamptz[], $4::uuid[]) AS seen (count, last_at, id)
    WHERE {_HAS_LATER_CAUSE} OR {_MAY_HAVE_EARLIER_CAUSE}"""


class Seen(NamedTuple):
    """An item as a reviewer was shown it."""

    occurrence_count: int
    last_at: datetime
    item_id: UUID


async def refuse_unseen(connection: Connection, workspace: str, seen: Sequence[Seen]) -> None:
    """Nothing more is filed until the transaction ends."""
    if not seen:
        return
    await take_turn(connection, FOLLOWER, workspace)
    if grown := await connection.fetchval(_GROWN, workspace, *zip(*seen, strict=True)):
        which = "the item" if len(seen) == 1 else f"{grown} of the items"
        raise BadInput(f"nothing was decided, as {which} gained new evidence meanwhile; read it, and decide again")
