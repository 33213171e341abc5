"""Writing to the journal. Every table with a `salt` column is journaled, and is changed only through here or `Changes`.

A **fact** is one version of a row. An **entry** says that a fact came, replaced another or went, and why. It holds a
salted digest of the fact, while content and salt stay in the row: once that is gone, nothing confirms a guess of it.
`record.proof` seals the entries into a tree, and checks rows against them.
"""

from toolledger.store.journal.entries import Reason, because
from toolledger.store.journal.facts import is_journaled
from toolledger.store.journal.writing import (
    Entries,
    delete,
    insert,
    insert_rows,
    note_added,
    note_removed,
    take,
    update,
)

__all__ = [
    "Entries",
    "Reason",
    "because",
    "delete",
    "insert",
    "insert_rows",
    "is_journaled",
    "note_added",
    "note_removed",
    "take",
    "update",
]
