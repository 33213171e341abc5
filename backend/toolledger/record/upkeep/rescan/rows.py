"""Rescanning some rows of one conversation, or all of them."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol
from uuid import UUID

from asyncpg import Record

from toolledger.common import jsondoc
from toolledger.record.ledger.early_results import drop_early, early_bodies
from toolledger.record.ledger.revision import CALLS, EVENTS, REQUESTS, TABLES, Revision, Selection, revise
from toolledger.record.ledger.session_places import FirstPlaces, load_places
from toolledger.record.upkeep.removal import forget_words
from toolledger.record.upkeep.rescan import calls, events, requests, usage
from toolledger.record.upkeep.rescan.addresses import withdraw_no_reply
from toolledger.record.upkeep.rescan.redacted_bodies import Scan, Tally, Wanted, redact_bodies
from toolledger.record.upkeep.rescan.redaction import Redaction
from toolledger.rules.scanning import ScanFailed
from toolledger.store import journal
from toolledger.store.bodies import stage
from toolledger.store.packing import unpacked
from toolledger.store.tables.usage import USAGE_GROUPS
from toolledger.web.services import Services

_BYTES_AT_ONCE = 4 * 1024 * 1024


class _Kind(Protocol):
    """The module for one table."""

    COLUMNS: str

    def bodies_of(self, row: Record) -> Wanted: ...
    def owners_in(self, row: Record) -> list[UUID]: ...
    def is_kept_whole(self, row: Record) -> bool: ...
    def is_tainted(self, redaction: Redaction, row: Record) -> bool: ...
    async def rewrite(self, redaction: Redaction, revision: Revision, row: Record) -> None: ...


_KINDS: dict[str, _Kind] = {CALLS: calls, EVENTS: events, REQUESTS: requests, USAGE_GROUPS: usage}
RESCANNED = tuple(_KINDS)


@dataclass(frozen=True, slots=True)
class Rescan:
    """For the rows of one user's conversation, or those that are in none."""

    services: Services
    workspace: str
    scan: Scan
    tally: Tally = field(default_factory=Tally)
    dry_run: bool = False

    async def conversation(self, user: str, conversation_id: UUID) -> None:
        for table in TABLES:
            own = Selection(table, self.workspace, "conversation_id = $2 AND user_name = $3", (conversation_id, user))
            ids = [row["id"] async for rows in own.batches(self.services.database) for row in rows]
            for end in range(len(ids), 0, -100):
                await self.rows(table, ids[max(end - 100, 0) : end])

    async def first_place(self, user: str, conversation_id: UUID) -> None:
        """Calls that name no place of their own show this one."""
        database, places = self.services.database, FirstPlaces()
        redacted = Redaction(self.services.ledger.screen, self.scan, {}).place
        async with database.transaction() as connection:
            await load_places(connection, [(self.workspace, places, [conversation_id])])
        if (first := places[conversation_id]) and redacted(first.place) != first.place:
            owner: Any = {"id": conversation_id, "user_name": user}
            await revise(database, self.workspace, [owner], lambda own, _: own.change_place(conversation_id, redacted))

    async def rows(self, table: str, ids: Sequence[UUID]) -> None:
        """Bodies are scanned with no lock held, and only rows that change take one."""
        with journal.because(journal.Reason.RESCANNED):
            await self._rows(table, ids)

    async def _rows(self, table: str, ids: Sequence[UUID]) -> None:
        kind = _KINDS[table]
        async with self.services.database.transaction() as connection:
            newest = f"SELECT {kind.COLUMNS} FROM {table} WHERE workspace = $1 AND id = ANY($2) ORDER BY id DESC"
            rows = await connection.fetch(newest, self.workspace, ids)
            wanted = [kind.bodies_of(row) for row in rows]
            sizes = await connection.fetch(
                "SELECT digest, size FROM artifact_payloads WHERE workspace = $1 AND digest = ANY($2)",
                self.workspace,
                {digest for bodies in wanted for digest in bodies},
            )
            pointers = await connection.fetch(
                "SELECT id, pointer FROM findings WHERE workspace = $1 AND owner_id = ANY($2) AND pointer <> ''",
                self.workspace,
                [owner for row in rows for owner in kind.owners_in(row)],
            )
        if not self.dry_run:
            whole = [(kind.owners_in(row), kind.bodies_of(row).keys()) for row in rows if kind.is_kept_whole(row)]
            await withdraw_no_reply(self.services.database, self.workspace, self.scan, whole)
        for some, bodies in _by_size(rows, wanted, {row["digest"]: row["size"] for row in sizes}):
            await self._redact(table, some, bodies)
        if pointers and not self.dry_run:
            await self._redact_pointers(pointers)
        if table == REQUESTS and not self.dry_run:
            await self._drop_tainted_early_results(ids)

    async def _drop_tainted_early_results(self, request_ids: Sequence[UUID]) -> None:
        """No reader has seen them, and their request keeps the redacted text."""

        def is_tainted(row: Record) -> bool:
            with suppress(ScanFailed):
                value = jsondoc.loads_kept(unpacked(row["body"]))
                return bool(self.scan(value, None).value != value)
            return True

        async with self.services.database.transaction() as connection:
            rows = await early_bodies(connection, self.workspace, request_ids)
        if rows and (tainted := await asyncio.to_thread(list, filter(is_tainted, rows))):
            async with self.services.database.transaction() as connection:
                await drop_early(connection, self.workspace, [row["request_id"] for row in tainted])

    async def _redact(self, table: str, rows: list[Record], wanted: Wanted) -> None:
        database, kind = self.services.database, _KINDS[table]
        redacted_bodies = await redact_bodies(database, self.workspace, wanted, self.scan, self.tally)
        redaction = Redaction(self.services.ledger.screen, self.scan, redacted_bodies)
        tainted = await asyncio.to_thread(list, filter(partial(kind.is_tainted, redaction), rows))
        self.tally.rows_changed += len(tainted)

        async def rewrite(revision: Revision, ids: list[UUID]) -> None:
            for row in await revision.rows(table, ids, kind.COLUMNS):
                for redacted in (
                    redacted_bodies[digest] for digest in sorted(kind.bodies_of(row)) if digest in redacted_bodies
                ):
                    revision.changes.refer(self.workspace, redacted.body, 0)
                    if redacted.body.is_large:
                        await stage(revision.connection, self.workspace, redacted.body)
                        revision.changes.unpin(self.workspace, redacted.body)
                if kind.is_tainted(redaction, row):
                    await kind.rewrite(redaction, revision, row)
                    await forget_words(revision, table, ids)

        # One at a time, so that the user's own reports never wait long for the lock.
        for row in () if self.dry_run else tainted:
            await revise(database, self.workspace, [row], rewrite)

    async def _redact_pointers(self, findings: list[Record]) -> None:
        """A pointer holds the keys that lead to its finding."""
        prose = Redaction(self.services.ledger.screen, self.scan, {}).prose
        redacted = await asyncio.to_thread(lambda: {text: prose(text) for text in {row["pointer"] for row in findings}})
        if changed := [(self.workspace, id, text, redacted[text]) for id, text in findings if redacted[text] != text]:
            async with self.services.database.transaction() as connection:
                for values in changed:
                    unchanged = "(workspace, id, pointer) = ($1, $2, $3)"
                    await journal.update(connection, "findings", "pointer = $4", unchanged, *values)


def _by_size(
    rows: list[Record], wanted: list[Wanted], sizes: Mapping[bytes, int]
) -> Iterator[tuple[list[Record], Wanted]]:
    """Runs of rows whose bodies fit in memory together."""
    run: list[Record] = []
    bodies: dict[bytes, bytes | None] = {}
    size = 0
    for row, own in zip(rows, wanted, strict=True):
        run.append(row)
        size += sum(sizes.get(digest, 0) for digest in own if digest not in bodies)
        bodies |= own
        if size >= _BYTES_AT_ONCE:
            yield run, bodies
            run, bodies, size = [], {}, 0
    if run:
        yield run, bodies
