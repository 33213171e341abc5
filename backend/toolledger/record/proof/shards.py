"""The two kinds of work that a verification is cut into. Each can run in a process of its own."""

import struct
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from asyncpg import DataCorruptedError, Record

from toolledger.record.ledger.lookup import call_of
from toolledger.record.ledger.projection import project
from toolledger.record.ledger.revision import CALLS
from toolledger.record.proof.effects import Targets, check_keys
from toolledger.record.proof.references import bodies_of
from toolledger.record.proof.scratch import Piles
from toolledger.record.proof.wording import moment_of, row_name
from toolledger.store.bodies import CHUNK_BYTES, CorruptBody, read_bodies
from toolledger.store.database import Connection
from toolledger.store.journal.entries import WAS_BYTES, Entry, decode_entries
from toolledger.store.journal.facts import all_journaled, digest_of, journaled

_ROWS_A_FETCH = 1000
_BODY_BYTES_AT_ONCE = 4 * 1024 * 1024
_REFERENCE = struct.Struct("32sB16s")
"""A body's digest, and the table and identity of a row that refers to it."""


class Checked(NamedTuple):
    faults: list[str]
    targets: Targets | None
    """Of the calls in the shard. None if any is not as its last entry says, as their targets are then unknown."""


@dataclass(frozen=True, slots=True)
class Rows:
    """One table's rows with ids from `low` to below `high`, against the entries in `pile`."""

    workspace: str
    folder: Path
    table: str
    pile: str
    entries: int
    low: UUID | None
    high: UUID | None
    body_shards: int

    async def check(self, connection: Connection) -> Checked:
        piles, faults, targets = Piles(self.folder), list[str](), Targets()
        expected = self._replay(decode_entries(piles.take(self.pile), self.entries), faults)
        unsound = 0
        async for rows in self._rows(connection):
            sound = self._compare(rows, expected, piles, faults)
            unsound += len(rows) - len(sound)
            if self.table == CALLS:
                faults += await check_keys(connection, self.workspace, sound, targets)
        piles.flush()
        for identity, entry in expected.items():
            name = row_name(self.table, identity)
            faults.append(f"{name}, last written on {moment_of(entry)}, was removed without an entry in the journal")
        return Checked(faults, None if self.table == CALLS and (unsound or expected) else targets)

    def _compare(
        self, rows: list[Record], expected: dict[bytes, Entry], piles: Piles, faults: list[str]
    ) -> list[Record]:
        """Returns the rows that match their entries, and piles up the references of all."""
        table, number, sound = journaled(self.table), list(all_journaled()).index(self.table), []
        for row in rows:
            identity, entry = b"", None
            try:
                entry = expected.pop(identity := table.identity(row), None)
                sightings = table.sightings(row)
                for digest in bodies_of(self.table, row, sightings):
                    pile = _pile_of_bodies(digest[0] * self.body_shards // 256)
                    piles.add(pile, _REFERENCE.pack(digest, number, identity))
                if entry and entry.digest == digest_of(row["salt"], table.content(row, sightings)):
                    sound.append(row)
                    continue
                detail = _disagreement(row) if entry and self.table == CALLS else ""
            except Exception:  # an edit can make a row unreadable in any way
                detail = ", and cannot be read"
            what = (
                f"changed after its entry of {moment_of(entry)}" if entry else "added without an entry in the journal"
            )
            faults.append(f"{row_name(self.table, identity)} was {what}{detail}")
        return sound

    def _replay(self, entries: list[Entry], faults: list[str]) -> dict[bytes, Entry]:
        """The last entry of each row that should be there."""
        rows: dict[bytes, Entry] = {}
        digests: set[bytes] = set()
        removed: set[bytes] = set()
        for entry in entries:
            earlier, problem = rows.pop(entry.id, None), None
            if entry.digest in digests:  # each version has a salt of its own
                problem = "was brought back by a copy of its entry of"
            elif entry.digest and not entry.was:
                problem = "had been removed without an entry before it was recorded again on" if earlier else None
            elif not (earlier or entry.digest) and entry.id in removed:
                pass  # a writer that met a removal under way says so too
            elif not (earlier and earlier.digest):
                problem = "had been added without an entry before it was written on"
            elif entry.was and entry.was != earlier.digest[:WAS_BYTES]:
                problem = "had been changed without an entry before it was written on"
            if problem:
                faults.append(f"{row_name(self.table, entry.id)} {problem} {moment_of(entry)}")
            if entry.digest:
                rows[entry.id] = entry
                digests.add(entry.digest)
            else:
                removed.add(entry.id)
        return rows

    async def _rows(self, connection: Connection) -> AsyncIterator[list[Record]]:
        bounds = {sign: bound for sign, bound in ((">=", self.low), ("<", self.high)) if bound}
        where = "".join(f" AND id {sign} ${number}" for number, sign in enumerate(bounds, start=2))
        statement = f"SELECT * FROM {self.table} WHERE workspace = $1{where}"
        cursor = await connection.cursor(statement, self.workspace, *bounds.values())
        while rows := await cursor.fetch(_ROWS_A_FETCH):
            yield rows


def _disagreement(call: Record) -> str:
    """A digest cannot tell what was changed, but a call's sightings often can."""
    projected = project(call["user_name"], call_of(call))
    columns = [name for name in projected.keys() - {"ran_inside"} if call[name] != projected[name]]
    return f", and disagrees with its sightings on {', '.join(sorted(columns))}" if columns else ""


@dataclass(frozen=True, slots=True)
class Bodies:
    """One of `count` parts of a workspace's bodies, against their digests and the rows that refer to them."""

    workspace: str
    folder: Path
    number: int
    count: int

    async def check(self, connection: Connection) -> Checked:
        references = list(_REFERENCE.iter_unpack(Piles(self.folder).take(_pile_of_bodies(self.number))))
        found = Counter(digest for digest, _, _ in references)
        low, high = (-(-number * 256 // self.count) for number in (self.number, self.number + 1))
        stored = await connection.fetch(
            """SELECT digest, size, ref_count, pins FROM artifact_payloads
               WHERE workspace = $1 AND digest >= $2 AND ($3::bytea IS NULL OR digest < $3) ORDER BY digest""",
            self.workspace,
            bytes([low] if low else []),
            bytes([high]) if high < 256 else None,
        )
        problems: dict[bytes, str] = {}
        for digest, _, ref_count, pins in stored:
            if (count := found.pop(digest, 0)) != ref_count or not (count or pins):
                problems[digest] = f"is used {count} time(s), but its count of uses is {ref_count}"
        problems |= dict.fromkeys(found, "is missing")
        for sizes in _by_size(stored):
            problems |= dict.fromkeys(await self._changed(connection, sizes), "does not match its digest")
        tables = list(all_journaled())
        holders = {digest: row_name(tables[table], id) for digest, table, id in references if digest in problems}
        faults = [
            f"the body {digest.hex()} {problem}" + (f"; {holders[digest]} shows it" if digest in holders else "")
            for digest, problem in problems.items()
        ]
        return Checked(faults, Targets())

    async def _changed(self, connection: Connection, sizes: dict[bytes, int]) -> list[bytes]:
        with suppress(CorruptBody, DataCorruptedError):
            async with connection.transaction():
                bodies = await read_bodies(connection, self.workspace, list(sizes))
            # A chunk is read by a checksum, which whoever changes it can work out again.
            return [
                digest
                for digest, body in bodies.items()
                if len(body) != sizes[digest] or (len(body) > CHUNK_BYTES and sha256(body).digest() != digest)
            ]
        if len(sizes) == 1:
            return list(sizes)
        items = list(sizes.items())
        halves = dict(items[::2]), dict(items[1::2])
        return [digest for half in halves for digest in await self._changed(connection, half)]


def _pile_of_bodies(number: int) -> str:
    return f"bodies-{number}"


def _by_size(stored: list[Record]) -> Iterator[dict[bytes, int]]:
    """Groups of bodies that fit in memory together, each with its size."""
    group, total = dict[bytes, int](), 0
    for digest, size, *_ in stored:
        group[digest], total = size, total + size
        if total >= _BODY_BYTES_AT_ONCE:
            yield group
            group, total = {}, 0
    if group:
        yield group


Shard = Rows | Bodies
