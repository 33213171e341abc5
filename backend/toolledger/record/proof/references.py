"""Which bodies a row refers to. A body is named by its digest, so the row's digest covers it."""

from collections.abc import Iterable

from asyncpg import Record

from toolledger.record.ledger.columns import DIGEST_COLUMNS
from toolledger.record.ledger.lookup import call_of
from toolledger.record.ledger.projection import digests_kept
from toolledger.record.ledger.revision import CALLS
from toolledger.store.tables.requests import digests_in


def bodies_of(table: str, row: Record) -> Iterable[bytes]:
    """Once for each reference that the body counts."""
    if table == CALLS:
        return digests_kept(call_of(row))
    return [digest for column in DIGEST_COLUMNS.get(table, ()) for digest in digests_in(row[column])]
