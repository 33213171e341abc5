"""What model requests used, as the clients' own records tell it, and the rollup's sums of all usage."""

from typing import Annotated, Any
from uuid import UUID

from sqlalchemy import ARRAY, BigInteger, Column, Index, Integer, LargeBinary, SmallInteger, Table, Text, Uuid, text
from sqlmodel import Field, SQLModel, col

from toolledger.store.tables.columns import Label, OptionalLabel, Salt, Workspace, list_index
from toolledger.store.tables.requests import RequestRow

USAGE_GROUPS = "usage_groups"
QUARTER_MINUTES = 15

TOKEN_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
USAGE_COUNTS = (*TOKEN_COUNTS, "cost_microdollars", "priced_requests", "unpriced_requests", "unmetered_requests")
DIMENSIONS = ("user_name", "client", "model", "project")
GRAINS = (("client", "model"), ("user_name",), ("project",), DIMENSIONS)
"""`period_usage` has each period once for each of these, so that a question reads no finer rows than it needs."""

_Counts = Annotated[list[int | None], Field(sa_type=ARRAY(Integer))]


class UsageGroupRow(SQLModel, table=True):
    """Some requests of one conversation to one model, within one quarter of an hour. Each array has an item for each.

    A row for each request would take four times the room.
    """

    __tablename__ = USAGE_GROUPS
    __table_args__ = (
        list_index(USAGE_GROUPS, "conversation_id"),
        Index(f"{USAGE_GROUPS}_by_key", "keys", postgresql_using="gin", postgresql_with={"fastupdate": "off"}),
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """Holds the time of its first request."""
    user_name: Label
    client: Label
    session_id: Label
    conversation_id: UUID
    model: OptionalLabel
    has_response_ids: bool
    """Its keys are made of the provider's ids for the responses, which the gateway sees too."""
    keys: list[int] = Field(sa_type=ARRAY(BigInteger))
    """`usage_key` of each request's id."""
    offsets_ms: list[int] = Field(sa_type=ARRAY(Integer))
    """From the time in the row's id."""
    input_tokens: _Counts
    """As in `ai_requests`. A request's counts are null where the client noted none."""
    output_tokens: _Counts
    cache_read_tokens: _Counts
    cache_write_tokens: _Counts
    cost_microdollars: list[int | None] = Field(sa_type=ARRAY(BigInteger))
    salt: Salt


Index(
    "ai_requests_by_usage_key",
    col(RequestRow.workspace),
    text("usage_key(workspace, user_name, response_id)"),
    postgresql_where=text("response_id IS NOT NULL"),
)

relayed_usage = Table(
    "relayed_usage",  # the clients' records of requests that the gateway has counted
    SQLModel.metadata,
    Column("workspace", Text, primary_key=True),
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("conversation_id", Uuid, nullable=False),  # the gateway request's
    Column("request_id", Uuid, nullable=False),
    Column("salt", LargeBinary, nullable=False, server_default=text("new_salt()")),
    Index("relayed_usage_by_request", "workspace", "conversation_id", "request_id"),
)


def _sums(name: str, *items: Any) -> Table:
    described = (Column(dimension, Text) for dimension in DIMENSIONS)
    return Table(name, SQLModel.metadata, *items, *described, *(Column(count, BigInteger) for count in USAGE_COUNTS))


conversation_usage = _sums(
    "conversation_usage",  # a conversation's quarter of an hour on one model, whoever reported it
    Column("workspace", Text, nullable=False),
    Column("conversation_id", Uuid, nullable=False),
    Column("start", BigInteger, nullable=False),  # in minutes since 1970
    Index("conversation_usage_by_conversation", "workspace", "conversation_id", "start"),
    Index("conversation_usage_by_start", "workspace", "start", postgresql_where=text("start >= 0")),
)

period_usage = _sums(
    "period_usage",  # a workspace's periods as in `period_facts`, from a quarter of an hour up
    Column("workspace", Text, primary_key=True),
    Column(
        "grain", SmallInteger, primary_key=True, autoincrement=False
    ),  # a place in GRAINS; other dimensions are null
    Column("minutes", SmallInteger, primary_key=True, autoincrement=False),
    Column("start", BigInteger, primary_key=True, autoincrement=False),
    Column("key", Uuid, primary_key=True),  # a hash of the dimensions
)
