"""What a rescan does to any kind of row: its names, its excerpts and its references to bodies."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from asyncpg import Record
from msgspec.structs import astuple

from toolledger.common import jsondoc
from toolledger.common.ids import conversation_id
from toolledger.common.places import Place
from toolledger.record.ledger.columns import DIGEST_COLUMNS, LABEL_COLUMNS, PROSE_COLUMNS
from toolledger.record.ledger.labels import labelled
from toolledger.record.ledger.revision import Revision
from toolledger.record.ledger.screening import Screen
from toolledger.record.upkeep.rescan.redacted_bodies import RedactedBodies, RedactedBody, Scan
from toolledger.rules.scanning import MARKER, ScanFailed
from toolledger.store.tables.requests import digests_in

_CUT_FROM = 150
"""An excerpt this long may have been cut."""
_TELLING = 6
"""A shorter word may be part of a secret by chance."""


@dataclass(frozen=True, slots=True)
class Redaction:
    screen: Screen
    scan: Scan
    redacted_bodies: RedactedBodies

    def labels(self, named: Iterable[tuple[str, str | None]]) -> dict[str, Any]:
        """Only those that change."""
        present = {name: text for name, text in named if text}
        stored = self.screen.labels(*present.values())
        return {name: stored[text] for name, text in present.items() if stored[text] != text}

    def place(self, place: Place) -> Place:
        return labelled(place, self.screen.labels(*astuple(place)))

    def prose(self, text: str | None, sources: Iterable[RedactedBody] = ()) -> str | None:
        """An excerpt may end inside a secret, where no rule knows it, so it loses each word that its source lost."""
        if not text:
            return text
        try:
            words = self.scan(text, None).value.split(" ")
        except ScanFailed:
            return "[not scanned]"
        given = [word for word in text.split(" ") if len(word) > 2]
        cut = len(words) - 1 if len(text) >= _CUT_FROM else None
        for redacted in sources:
            if 2 * sum(_spelled(word) in redacted.original for word in given) > len(given):  # it is of this source
                words = [
                    MARKER if (number == cut or len(word) >= _TELLING) and _was_lost(word, redacted) else word
                    for number, word in enumerate(words)
                ]
        return " ".join(words)

    def redacted_in(self, packed: bytes | None) -> list[RedactedBody]:
        return [self.redacted_bodies[digest] for digest in digests_in(packed) if digest in self.redacted_bodies]

    def swapped(self, packed: bytes) -> bytes:
        """The digests, end to end, with each redacted body in its original's place."""
        return b"".join(
            self.redacted_bodies[one].body.digest if one in self.redacted_bodies else one for one in digests_in(packed)
        )

    def move_references(self, revision: Revision, packed: bytes) -> None:
        for digest in filter(self.redacted_bodies.__contains__, digests_in(packed)):
            revision.changes.refer(revision.workspace, digest, -1)
            revision.changes.refer(revision.workspace, self.redacted_bodies[digest].body, 1)

    def updates(self, table: str, row: Record) -> dict[str, Any]:
        """The columns of a hook event or a request that change."""
        sources = [redacted for name in DIGEST_COLUMNS.get(table, ()) for redacted in self.redacted_in(row[name])]
        values = self.labels((name, row[name]) for name in LABEL_COLUMNS[table])
        if "session_id" in values:
            values["conversation_id"] = conversation_id(row["user_name"], values["session_id"])
        values |= {name: self.swapped(row[name]) for name in DIGEST_COLUMNS.get(table, ()) if row[name]}
        values |= {name: self.prose(row[name], sources) for name in PROSE_COLUMNS.get(table, ())}
        return {name: value for name, value in values.items() if value != row[name]}

    async def update(self, revision: Revision, table: str, row: Record, updates: dict[str, Any]) -> None:
        if not updates:
            return
        for name in updates.keys() & DIGEST_COLUMNS.get(table, ()):
            self.move_references(revision, row[name])
        for conversation in {row["conversation_id"], updates.get("conversation_id", row["conversation_id"])}:
            revision.changes.touch(revision.workspace, revision.user, conversation, row["id"])
        assignments = ", ".join(f"{name} = ${number}" for number, name in enumerate(updates, start=3))
        await revision.update(table, [row["id"]], assignments, *updates.values())


def _was_lost(word: str, redacted: RedactedBody) -> bool:
    return _spelled(word) in redacted.original and _spelled(word) not in redacted.body.data


def _spelled(word: str) -> bytes:
    return jsondoc.dumps(word.removesuffix("…"))[1:-1]
