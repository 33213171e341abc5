"""Checks a whole store: journals against checkpoints, rows against journals, bodies and rollups against rows.

It is safe beside a running server, as it reads one snapshot and changes nothing.
"""

import asyncio
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from uuid import UUID

from toolledger.common.signed_notes import Checkpoint, PublicKey
from toolledger.record.followers.rollup.checking import faults_in_rollup
from toolledger.record.ledger.revision import CALLS
from toolledger.record.proof.blocks import workspace_of
from toolledger.record.proof.effects import Targets, check_targets
from toolledger.record.proof.history import History, HistoryReader
from toolledger.record.proof.scratch import Piles
from toolledger.record.proof.shards import Bodies, Rows
from toolledger.record.proof.snapshot import Checkers, frozen
from toolledger.record.proof.wording import row_name
from toolledger.store.database import Connection, Database
from toolledger.store.journal.entries import Entry
from toolledger.store.journal.facts import JournaledTable, all_journaled
from toolledger.store.notary import TRUSTED_FILE
from toolledger.store.tables.columns import select_workspaces

ROWS_A_SHARD = 10_000
SHARDS_WORTH_PROCESSES = 4

Progress = Callable[[str, int, int], object]
"""Takes what is being checked, and how many of how many parts are done."""


@dataclass(frozen=True, slots=True)
class Verification:
    histories: list[History]
    """One a workspace, each with its faults."""
    unconfirmed_keys: set[PublicKey]
    """Keys that wrote, which may be other nodes' own. Where all keys are known, any other is a fault instead."""

    @property
    def faults(self) -> list[str]:
        return [f"{history.workspace}: {fault}" for history in self.histories for fault in history.faults]


async def verify(
    database: Database,
    checkpoints: Mapping[str, str] = {},
    keys: Collection[PublicKey] = (),
    on_progress: Progress = lambda *_: None,
) -> Verification:
    """`checkpoints` holds earlier ones by name. With `keys`, only those and this data directory's may have written."""
    notary = database.notary
    trusted = {*keys, *notary.trusted_keys()}
    # Read before the snapshot is taken, as the sealer goes on.
    kept = {name: {str(notary.file_of(name)): notary.kept(name) or ""} for name in notary.kept_workspaces()}
    sizes: dict[str, int] = {}
    for source, note in checkpoints.items():
        checkpoint = Checkpoint.in_note(note)
        assert checkpoint
        kept.setdefault(workspace := workspace_of(checkpoint.origin), {})[source] = note
        sizes[workspace] = min(checkpoint.size, sizes.get(workspace, checkpoint.size))
    histories = {}
    rollup = asyncio.create_task(_rollup_faults(database))
    try:
        async with frozen(database) as connection:
            with Checkers(database, connection) as checkers:
                for name in sorted({*await _workspaces(connection), *kept}):
                    with tempfile.TemporaryDirectory() as folder:
                        check = _WorkspaceCheck(name, Path(folder), on_progress, sizes.get(name))
                        histories[name] = await check.run(connection, checkers, kept.get(name, {}), trusted)
        on_progress("Counting the rollup afresh", 0, 1)
        for workspace, _, fault in (fault.partition(": ") for fault in await rollup):
            histories.setdefault(workspace, History(workspace)).faults.append(fault)
    finally:
        rollup.cancel()
        await asyncio.gather(rollup, return_exceptions=True)
    if not (keys or notary.knows_all_keys):
        return Verification(
            list(histories.values()), {key for one in histories.values() for key in one.signers} - trusted
        )
    for history in histories.values():
        for key in history.signers - trusted:
            history.faults.append(f"the key {key} wrote to the journal, and is not this node's or in {TRUSTED_FILE}")
    return Verification(list(histories.values()), set())


async def _rollup_faults(database: Database) -> list[str]:
    return [fault async for fault in faults_in_rollup(database)]


async def _workspaces(connection: Connection) -> set[str]:
    tables = (*all_journaled(), "artifact_payloads", "journal_heads", "journal_blocks", "journal_pending")
    return {name for table in tables for (name,) in await connection.fetch(select_workspaces(table))}


class _WorkspaceCheck:
    def __init__(self, workspace: str, folder: Path, on_progress: Progress, later_from: int | None) -> None:
        self._workspace, self._folder, self._on_progress = workspace, folder, on_progress
        self._reader = HistoryReader(workspace, self._pile_up, later_from)
        self._piles = Piles(folder)
        self._bounds: dict[str, list[bytes]] = {}
        """For each table, the ids at which its shards after the first begin."""

    async def run(
        self, connection: Connection, checkers: Checkers, notes: Mapping[str, str], keys: Collection[PublicKey]
    ) -> History:
        self._on_progress(f"Reading the journal of {self._workspace}", 0, 1)
        # Faults come in this order, and the console shows only the first ones.
        for table in sorted(all_journaled().values(), key=lambda table: table.name != CALLS):
            self._bounds[table.name] = await self._cut(connection, table)
        await self._reader.read(connection)
        await self._reader.check_extends(connection, notes, keys)
        self._piles.flush()

        cuts = sum(map(len, self._bounds.values()))
        count = min(cuts + 1, 256)
        rows = [
            Rows(self._workspace, self._folder, table, pile, self._piles.counts[pile], low, high, count)
            for table, bounds in self._bounds.items()
            for number, (low, high) in enumerate(pairwise([None, *(UUID(bytes=id) for id in bounds), None]))
            for pile in [f"{table}-{number}"]
        ]
        bodies = [Bodies(self._workspace, self._folder, number, count) for number in range(count)]
        history, targets, done = self._reader.history, Targets(), 0
        are_calls_sound = True
        for shards in (rows, bodies):
            async for checked in checkers.check(shards, is_large=cuts >= SHARDS_WORTH_PROCESSES):
                history.faults += checked.faults
                are_calls_sound &= checked.targets is not None
                for target, counts in (checked.targets or {}).items():
                    targets.add(target, *counts)
                self._on_progress(
                    f"Checking the rows and bodies of {self._workspace}", done := done + 1, len(rows) + count
                )
        if are_calls_sound:  # or else they would differ for the calls that are named already
            history.faults += await check_targets(connection, self._workspace, targets)
        return history

    async def _cut(self, connection: Connection, table: JournaledTable) -> list[bytes]:
        statement = f"SELECT id FROM {table.name} WHERE workspace = $1 AND id >= $2 ORDER BY id OFFSET $3 LIMIT 1"
        bounds, bound = [], UUID(int=0)
        while table.has_id and (bound := await connection.fetchval(statement, self._workspace, bound, ROWS_A_SHARD)):
            bounds.append(bound.bytes)
        return bounds

    def _pile_up(self, entry: Entry, leaf: bytes) -> None:
        if (bounds := self._bounds.get(entry.kind)) is None:
            self._reader.history.faults.append(f"{row_name(entry.kind, entry.id)} has an entry, but no table")
        else:
            self._piles.add(f"{entry.kind}-{bisect_right(bounds, entry.id)}", leaf)
