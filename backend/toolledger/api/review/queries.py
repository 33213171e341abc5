"""Listing the inbox, and deciding on its items."""

from typing import Annotated

import strawberry
from sqlalchemy import Select, exists, func, literal, tuple_
from sqlmodel import col

from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import optional
from toolledger.api.graph.paging import After, Connection, First, connection, page_size
from toolledger.api.graph.scalars import id_or_none, parse_id
from toolledger.api.review.cursors import cursor_of, place_in
from toolledger.api.review.types import ReviewItem, ReviewStatus, item_by_id, select_items
from toolledger.common.errors import BadInput, NotFound
from toolledger.common.jsondoc import printable
from toolledger.record.followers.review.decisions import MAX_DECIDED_AT_ONCE, decide
from toolledger.record.followers.review.filing import MAX_COUNTED
from toolledger.record.followers.review.unseen import Seen
from toolledger.rules.review import Kind, Status
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.review import OccurrenceRow, ReviewItemRow

_KINDS = [kind for kind in Kind if kind is not Kind.DENIED]
_RANK = col(ReviewItemRow.harm), col(ReviewItemRow.last_at), col(ReviewItemRow.id)


@strawberry.input(description="Narrows the inbox. An item must meet every condition that is given.")
class ReviewItemFilter:
    kind: str | None = optional(f"One of {', '.join(_KINDS)}.")
    project: str | None = optional("A project in which it occurred.")


@strawberry.type(description="How many items there are.")
class ReviewCount:
    count: int = strawberry.field(description=f"Up to {MAX_COUNTED:,}.")
    is_capped: bool = strawberry.field(description="Whether there are more than `count`.")


OnlyStatus = Annotated[ReviewStatus | None, strawberry.argument(description="Only items that stand so; null for all.")]
Filter = Annotated[ReviewItemFilter | None, strawberry.argument(description="Which items.")]
ItemId = Annotated[strawberry.ID, strawberry.argument(description="The item's id.")]
NewStatus = Annotated[ReviewStatus, strawberry.argument(description="The decision. OPEN takes an earlier one back.")]
Note = Annotated[str | None, strawberry.argument(description="Why. Secrets in it are redacted.")]
Revision = Annotated[
    str | None,
    strawberry.argument(
        description="The item's, as it was read. The decision is refused if it has gained a cause since."
    ),
]
Revisions = Annotated[list[str] | None, strawberry.argument(description="As `revision` of `review`, for any of them.")]


@strawberry.type
class ReviewQueries:
    @strawberry.field(description="The inbox: the most harmful first, and then the most recent.")
    async def review_items(
        self, info: Info, status: OnlyStatus = None, filter: Filter = None, first: First = None, after: After = None
    ) -> Connection[ReviewItem]:
        size, items = page_size(first), _matching(info.context, status, filter)
        if after is not None:
            items = items.where(tuple_(*_RANK) < tuple_(*map(literal, place_in(after))))
        rows = await info.context.rows(items.order_by(*(column.desc() for column in _RANK)).limit(size + 1))
        return connection(rows, size, ReviewItem, lambda row: cursor_of(row.harm, row.last_at, row.id))

    @strawberry.field(description="Null if there is none, or all its evidence has been erased or withdrawn.")
    async def review_item(self, info: Info, id: ItemId) -> ReviewItem | None:
        return await info.context.load(item_by_id, id_or_none(id))

    @strawberry.field(description="The length of `reviewItems`.")
    async def review_count(self, info: Info, status: OnlyStatus = None, filter: Filter = None) -> ReviewCount:
        some = _matching(info.context, status, filter).with_only_columns(_RANK[-1]).limit(MAX_COUNTED + 1)
        [(count,)] = await info.context.rows(Select(func.count()).select_from(some.subquery()))
        return ReviewCount(count=min(count, MAX_COUNTED), is_capped=count > MAX_COUNTED)


@strawberry.type
class ReviewMutations:
    @strawberry.mutation(description="Decides on an item. It goes into the audit trail and the journal.")
    async def review(
        self, info: Info, id: ItemId, status: NewStatus, note: Note = None, revision: Revision = None
    ) -> ReviewItem:
        if not (items := await _review(info.context, [id], status, note, [revision] if revision else [])):
            raise NotFound("the item's evidence has just been erased")
        return items[0]

    @strawberry.mutation(description="Decides on all of these items, or on none.")
    async def review_many(
        self,
        info: Info,
        ids: Annotated[list[strawberry.ID], strawberry.argument(description=f"Up to {MAX_DECIDED_AT_ONCE} items.")],
        status: NewStatus,
        note: Note = None,
        revisions: Revisions = None,
    ) -> list[ReviewItem]:
        return await _review(info.context, ids, status, note, revisions or [])


def _matching(context: Context, status: ReviewStatus | None, where: ReviewItemFilter | None) -> AnySelect:
    items, where = select_items(context.workspace), where or ReviewItemFilter()
    if status is not None:
        items = items.where(col(ReviewItemRow.status) == status.value)
    if where.kind is not None:
        if where.kind not in _KINDS:
            raise BadInput(f"`kind` must be one of {', '.join(_KINDS)}")
        items = items.where(col(ReviewItemRow.kind) == where.kind)
    if where.project is not None:
        there = exists().where(
            col(OccurrenceRow.workspace) == context.workspace,
            col(OccurrenceRow.item_id) == ReviewItemRow.id,
            col(OccurrenceRow.project_key) == func.name_key(printable(where.project)),
        )
        items = items.where(there)
    return items


async def _review(
    context: Context, ids: list[strawberry.ID], status: ReviewStatus, note: str | None, revisions: list[str]
) -> list[ReviewItem]:
    item_ids = list(dict.fromkeys(parse_id(id, "id") for id in ids))
    seen = {one.item_id: one for one in (Seen(*place_in(revision, "revision")) for revision in revisions)}
    if not seen.keys() <= set(item_ids):
        raise BadInput("a `revision` is that of another item")
    await decide(context.services, context.viewer, item_ids, Status[status.name], note, list(seen.values()))
    items = await item_by_id(context, item_ids)
    return [items[id] for id in item_ids if id in items]
