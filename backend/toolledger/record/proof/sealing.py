"""The sealer moves waiting entries into the tree, and signs its new root. Any node may, one at a time a workspace.

It never stops for what it finds. Whatever it cannot vouch for, it says in the journal and in all later checkpoints.
"""

import asyncio
import logging
from typing import NamedTuple

from asyncpg import Range, Record

from toolledger.common import merkle
from toolledger.common.signed_notes import Checkpoint
from toolledger.record.proof import blocks
from toolledger.record.proof.blocks import BLOCK_ENTRIES, BROKEN, RELIES_ON, Head
from toolledger.store.database import Connection, Database, outages
from toolledger.store.journal.entries import Reason, encode, leaves_in, remark
from toolledger.store.tables.columns import select_workspaces

PAUSE_SECONDS = 1
BATCHES_A_STEP = 100
ENTRIES_BETWEEN_VACUUMS = 5000

_LOCK = "SELECT pg_advisory_xact_lock(hashtext('toolledger sealer'), hashtext($1))"
_TAKE = f"""WITH taken AS (
        DELETE FROM journal_pending WHERE workspace = $1 AND number = ANY(ARRAY(
            SELECT number FROM journal_pending WHERE workspace = $1 ORDER BY number LIMIT {BATCHES_A_STEP}))
        RETURNING *)
    SELECT * FROM taken ORDER BY number"""
_SAVE_BLOCK = """INSERT INTO journal_blocks AS stored VALUES ($1, $2, $3, $4, $5) ON CONFLICT (workspace, number)
    DO UPDATE SET marks = range_merge(stored.marks, excluded.marks), root = excluded.root, entries = excluded.entries"""
_SAVE_HEAD = """INSERT INTO journal_heads VALUES ($1, $2, $3, now(), $4) ON CONFLICT (workspace) DO UPDATE SET
    checkpoint = excluded.checkpoint, signer = excluded.signer, sealed_at = now(), frontier = excluded.frontier"""

log = logging.getLogger(__name__)


_Block = tuple[int, "Range[int]", bytes, bytes]
"""A block's number, marks, root and entries."""


class _Growing:
    """The end of a tree: the frontier of its full blocks, and the leaves after those."""

    def __init__(self, origin: str, full: int, frontier: list[bytes], leaves: list[bytes]) -> None:
        self.origin, self._full, self.frontier, self._leaves = origin, full, frontier, leaves
        self.is_broken = False
        self._marks: list[int] = []
        self._filled: list[_Block] = []

    def append(self, leaves: list[bytes], marks: "Range[int] | None" = None) -> None:
        bounds = [bound for bound in (marks.lower, marks.upper) if bound is not None] if marks else []
        start = 0
        while start < len(leaves):
            end = start + BLOCK_ENTRIES - len(self._leaves)
            self._leaves += leaves[start:end]
            self._marks += bounds
            if len(self._leaves) == BLOCK_ENTRIES:
                self._filled.append(block := self._last_block())
                self.frontier = merkle.extended(self.frontier, self._full, block[2])
                self._full, self._leaves, self._marks = self._full + 1, [], []
            start = end

    def remark(self, reason: Reason, text: str) -> None:
        self.append([encode(remark(reason, text))])

    def changed_blocks(self) -> list[_Block]:
        return [*self._filled, self._last_block()] if self._leaves else self._filled

    def _last_block(self) -> _Block:
        marks = Range(min(self._marks), max(self._marks)) if self._marks else Range(empty=True)
        return self._full, marks, blocks.tree_of(self._leaves).root, blocks.packed(self._leaves)

    def checkpoint(self) -> Checkpoint:
        last = [blocks.tree_of(self._leaves).root] if self._leaves else []
        size = self._full * BLOCK_ENTRIES + len(self._leaves)
        return Checkpoint(self.origin, size, merkle.root_of_frontier([*self.frontier, *last]))


class _Step(NamedTuple):
    note: str
    lost: Checkpoint | None
    """The checkpoint in the data directory, if the journal did not extend it."""


class Sealer:
    def __init__(self, database: Database) -> None:
        self._database, self._notary = database, database.notary
        self._since_vacuum = 0

    async def run(self) -> None:
        async with self._database.transaction() as connection:
            workspaces = await connection.fetch(select_workspaces("journal_pending"))
        for (workspace,) in workspaces:
            await self.seal(workspace)
        if self._since_vacuum >= ENTRIES_BETWEEN_VACUUMS:
            await self._vacuum()

    async def seal(self, workspace: str) -> str:
        """Returns a checkpoint, signed by this node, that covers all that was committed before the call."""
        async with self._database.transaction() as connection:
            newest = "SELECT COALESCE(max(number), 0) FROM journal_pending WHERE workspace = $1"
            until = await connection.fetchval(newest, workspace)
        while True:
            async with self._database.transaction() as connection:
                await connection.execute(_LOCK, workspace)
                batches = await connection.fetch(_TAKE, workspace)
                step = await self._extend(connection, workspace, batches)
            if step.lost:
                self._notary.set_aside(workspace)
            await asyncio.to_thread(self._notary.keep, workspace, step.note)
            if len(batches) < BATCHES_A_STEP or batches[-1]["number"] >= until:
                return step.note

    async def _extend(self, connection: Connection, workspace: str, batches: list[Record]) -> _Step:
        row = await blocks.read_head(connection, workspace)
        head = Head.of(row)
        tree = await _opened(connection, workspace, row, head)
        kept = Checkpoint.in_note(self._notary.kept(workspace) or "")
        lost = None if not kept or (head and await _extends(connection, workspace, head.checkpoint, kept)) else kept
        if lost:
            _note_tampering(tree, f"it had been rolled back or rewritten since it had {lost.size:,} entries")
        signers = await asyncio.to_thread(list, map(blocks.signer_of_pending, batches))
        for batch, signer in zip(batches, signers, strict=True):
            if signer:
                tree.append(leaves := leaves_in(batch["entries"]), batch["marks"])
                self._since_vacuum += len(leaves)
            else:
                _note_tampering(tree, "entries were offered that no key had signed")
        own = self._notary.key
        relied_on = {*filter(None, signers), *(head.keys if head else ())} - {own.public}
        is_broken = tree.is_broken or bool(head and BROKEN in head.checkpoint.extensions)
        extensions = [BROKEN] * is_broken + sorted(f"{RELIES_ON}{key}" for key in relied_on)
        checkpoint = tree.checkpoint()._replace(extensions=tuple(extensions))
        note = own.sign_note(checkpoint.text)
        if not (head and checkpoint.has_tree_of(head.checkpoint)):
            await connection.executemany(_SAVE_BLOCK, [(workspace, *block) for block in tree.changed_blocks()])
            await connection.execute(_SAVE_HEAD, workspace, note, str(own.public), b"".join(tree.frontier))
        return _Step(note, lost)

    async def _vacuum(self) -> None:
        """Autovacuum comes once a minute at best, and the queue would hold a minute's entries for good."""
        self._since_vacuum = 0
        connection = await self._database.connect()
        try:
            with outages(connection):
                await connection.execute("VACUUM (SKIP_LOCKED) journal_pending, journal_blocks")
        finally:
            connection.terminate()


async def _opened(connection: Connection, workspace: str, row: Record | None, head: Head | None) -> _Growing:
    tree = await _continued(connection, workspace, row["frontier"], head.checkpoint) if row and head else None
    if not tree:
        tree = await _rebuilt(connection, workspace, head.checkpoint.origin if head else None)
        if row or tree.checkpoint().size:
            tree.is_broken = True
            _note_tampering(tree, "its last entries or its checkpoint had been changed")
    return tree


async def _continued(connection: Connection, workspace: str, frontier: bytes, head: Checkpoint) -> _Growing | None:
    """None unless what is stored leads to the signed root."""
    full = head.size // BLOCK_ENTRIES
    hashes = [frontier[start : start + merkle.HASH_BYTES] for start in range(0, len(frontier), merkle.HASH_BYTES)]
    tree = _Growing(head.origin, full, hashes, await blocks.read_block(connection, workspace, full))
    return tree if len(hashes) == full.bit_count() and tree.checkpoint().has_tree_of(head) else None


async def _rebuilt(connection: Connection, workspace: str, origin: str | None) -> _Growing:
    """From the blocks alone. A journal that has none begins here."""
    roots = await blocks.read_roots(connection, workspace)
    frontier: list[bytes] = []
    for count, root in enumerate(roots[:-1]):
        frontier = merkle.extended(frontier, count, root)
    full = max(len(roots) - 1, 0)
    tree = _Growing(origin or blocks.new_origin(workspace), full, frontier, [])
    tree.append(await blocks.read_block(connection, workspace, full))
    return tree


async def _extends(connection: Connection, workspace: str, head: Checkpoint, earlier: Checkpoint) -> bool:
    if head.origin != earlier.origin or head.size <= earlier.size:
        return head.has_tree_of(earlier)
    roots = await blocks.read_roots(connection, workspace)
    trees = [await blocks.tree_at(connection, workspace, roots, one.size) for one in (earlier, head)]
    full, rest = divmod(earlier.size, BLOCK_ENTRIES)
    if rest and full < head.size // BLOCK_ENTRIES:  # the block that it ended in must be the one under the head
        shared = blocks.tree_of(await blocks.read_block(connection, workspace, full))
        if roots[full : full + 1] != [shared.root]:
            return False
    return [tree.root for tree in trees] == [earlier.root, head.root]


def _note_tampering(tree: _Growing, what: str) -> None:
    log.error("The journal of %s was tampered with: %s", blocks.workspace_of(tree.origin), what)
    tree.remark(Reason.TAMPERING, what)
