"""Which bodies a row refers to. A body is named by its digest, so the row's digest covers it."""

from collections.abc import Iterable
from typing import Any

from asyncpg import Record

from toolledger.record.ledger.columns import DIGEST_COLUMNS
from toolledger.record.ledger.projection import digests_kept_by
from toolledger.store.tables.requests import digests_in


def bodies_of(table: str, row: Record, sightings: list[Any] | None) -> Iterable[bytes]:
    """Once for each reference that the body counts."""
    if sightings is not None:
        return digests_kept_by(sightings)
    return [digest for column in DIGEST_COLUMNS.get(table, ()) for digest in digests_in(row[column])]
