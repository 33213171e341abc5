"""An item of the inbox."""

from datetime import UTC, datetime, timedelta
from enum import Enum
from typing import Any
from uuid import UUID

import strawberry
from sqlalchemy import Select, inspect
from sqlmodel import col
from strawberry import enum_value

from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import column, derived, row_id, row_time
from toolledger.api.graph.loading import among, rows_by_key
from toolledger.api.graph.paging import After, Connection, First, connection, page_size
from toolledger.api.review.cursors import cursor_of, place_in
from toolledger.api.review.occurrences import ReviewOccurrence, occurrences_by_page
from toolledger.record.followers.review.filing import MAX_COUNTED
from toolledger.rules.review import Kind, Status, advice_on, title_of
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.review import ReviewDecisionRow, ReviewItemRow

MAX_DECISIONS = 100

_NEWEST = (datetime.max.replace(tzinfo=UTC) - timedelta(days=1), UUID(int=0))


@strawberry.enum(description="What a reviewer has made of an item.")
class ReviewStatus(Enum):
    OPEN = enum_value("open", description="It waits for a reviewer.")
    RESOLVED = enum_value("resolved", description="It was dealt with, and opens again if it recurs.")
    FALSE_POSITIVE = enum_value("false_positive", description="It is not what it seemed. It stays quiet.")
    ACCEPTED = enum_value("accepted", description="It is what it seems, and that is all right. It stays quiet.")


@strawberry.type(description="One reviewer's word on an item.")
class ReviewDecision:
    row: strawberry.Private[ReviewDecisionRow]

    actor: str = column("Who decided.")
    status: ReviewStatus = column("What they made of it.")
    note: str | None = column("Their note, with secrets redacted.")

    id = row_id("The decision's id.")
    created_at = row_time("When it was made.")


@strawberry.type(description="Something that needs a person, once however often it occurred.")
class ReviewItem:
    row: strawberry.Private[ReviewItemRow]

    kind: str = column("secret, risk, bypass, unjudged, tool-changed or silent.")
    status: ReviewStatus = column("Where it stands.")
    subject: str | None = column(
        "A secret's rule, a risk's name, a policy that objected, or what is silent: session or device."
    )
    fingerprint: str | None = column("For a secret, its keyed hash.")
    harm: int = column("From 1 to 10; higher is worse.")
    first_seen_at: datetime = column("The time of its first occurrence.", "first_at")
    last_seen_at: datetime = column("The time of its last occurrence.", "last_at")

    id = row_id("The item's id.")

    @derived("What it is, in a line that holds no user's text.")
    def title(self) -> str:
        return title_of(Kind(self.row.kind), self.row.subject)

    @derived("What it means, and what to do about it.")
    def advice(self) -> str:
        return advice_on(Kind(self.row.kind), self.row.subject)

    @derived(f"How often it occurred, counted up to {MAX_COUNTED:,}.")
    def occurrence_count(self) -> int:
        return min(self.row.occurrence_count, MAX_COUNTED)

    @derived("Whether it occurred more often than `occurrenceCount`.")
    def count_is_capped(self) -> bool:
        return self.row.occurrence_count > MAX_COUNTED

    @derived("Whether it is open again after a decision.")
    def reopened(self) -> bool:
        return self.row.status == Status.OPEN and self.row.decided_at is not None

    @derived("Pass it with a decision, so that the decision covers nothing that joins the item meanwhile.")
    def revision(self) -> str:
        return cursor_of(self.row.occurrence_count, self.row.last_at, self.row.id)

    @strawberry.field(description="Its last occurrence; null if that has just been erased.")
    async def latest(self, info: Info) -> ReviewOccurrence | None:
        return next(iter(await info.context.load(occurrences_by_page, (self.row.id, *_NEWEST, 1)) or ()), None)

    @strawberry.field(description="Its evidence, newest first.")
    async def occurrences(self, info: Info, first: First = None, after: After = None) -> Connection[ReviewOccurrence]:
        size, (at, evidence_id) = page_size(first), _NEWEST if after is None else place_in(after)[1:]
        found = await info.context.load(occurrences_by_page, (self.row.id, at, evidence_id, size + 1))
        return connection(found or (), size, lambda row: row, lambda one: cursor_of(0, one.at, one.row.id))

    @strawberry.field(description=f"The last {MAX_DECISIONS} decisions on it, newest first.")
    async def decisions(self, info: Info) -> list[ReviewDecision]:
        return [ReviewDecision(row=row) for row in await info.context.load(_decisions_by_item, self.row.id) or ()]


def select_items(workspace: str) -> AnySelect:
    return Select(*inspect(ReviewItemRow).columns).where(col(ReviewItemRow.workspace) == workspace)


async def item_by_id(context: Context, ids: list[UUID]) -> dict[UUID, ReviewItem]:
    rows = await context.rows(select_items(context.workspace).where(among(col(ReviewItemRow.id), ids)))
    return {row.id: ReviewItem(row=row) for row in rows}


async def _decisions_by_item(context: Context, ids: list[UUID]) -> dict[UUID, list[Any]]:
    item_id = col(ReviewDecisionRow.item_id)
    decisions: AnySelect = Select(*inspect(ReviewDecisionRow).columns)
    own = decisions.where(col(ReviewDecisionRow.workspace) == context.workspace)
    newest = own.order_by(col(ReviewDecisionRow.id).desc()).limit(MAX_DECISIONS)
    return await rows_by_key(context, ids, [item_id], lambda id: newest.where(item_id == id))
