"""The scalars beyond GraphQL's own, and the reading of ids and digests that callers send."""

import re
from datetime import datetime
from typing import Any, NewType
from uuid import UUID

import strawberry
from graphql import GraphQLError
from strawberry.scalars import JSON
from strawberry.types.scalar import ScalarDefinition

from toolledger.common.errors import BadInput

__all__ = ["JSON", "SCALARS", "BigInt", "id_or_none", "id_text", "parse_digest", "parse_id"]

BigInt = NewType("BigInt", int)

_DIGEST = re.compile("[0-9a-f]{64}")


def id_text(value: UUID | None) -> strawberry.ID | None:
    return None if value is None else strawberry.ID(str(value))


def id_or_none(text: str) -> UUID | None:
    """For look-ups: text that is no id names no row."""
    try:
        return UUID(text)
    except ValueError:
        return None


def parse_id(text: str, name: str) -> UUID:
    if (value := id_or_none(text)) is None:
        raise BadInput(f"`{name}` must be a value that this API has returned")
    return value


def parse_digest(text: str) -> bytes:
    if not _DIGEST.fullmatch(text):
        raise BadInput("a digest is 64 lower-case hex digits")
    return bytes.fromhex(text)


def _parse_moment(text: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        moment = None
    # Guessing a zone would silently move the edges of a day.
    if moment is None or moment.tzinfo is None:
        raise GraphQLError("a DateTime is ISO 8601 with an offset, such as 2027-03-10T00:00:00+05:30")
    return moment


SCALARS: dict[object, ScalarDefinition] = {
    BigInt: strawberry.scalar(
        name="BigInt", description="A count of bytes or rows that may pass 2^31; a JSON number.", serialize=int
    ),
    JSON: strawberry.scalar(name="JSON", description="Any JSON value. Numbers keep every digit."),
    datetime: strawberry.scalar(
        name="DateTime",
        description="A moment in ISO 8601, with its offset. Answers are in UTC.",
        serialize=datetime.isoformat,
        parse_value=_parse_moment,
    ),
}
