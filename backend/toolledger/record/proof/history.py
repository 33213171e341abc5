"""Reading a workspace's whole journal: it must lead to its signed root, and extend every earlier checkpoint."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import msgspec

from toolledger.common import merkle
from toolledger.common.signed_notes import Checkpoint, PublicKey, signer_of
from toolledger.record.proof import blocks
from toolledger.record.proof.blocks import BLOCK_ENTRIES, Head
from toolledger.record.proof.wording import Change, moment_of, row_name
from toolledger.store.database import Connection
from toolledger.store.journal.entries import OF_JOURNAL, Entry, Reason, decode_entry, leaves_in

_BLOCKS = "SELECT number, root, entries FROM journal_blocks WHERE workspace = $1 ORDER BY number"
_PENDING = "SELECT * FROM journal_pending WHERE workspace = $1 ORDER BY number"


@dataclass(slots=True)
class History:
    workspace: str
    faults: list[str] = field(default_factory=list)
    entries: int = 0
    head: Checkpoint | None = None
    signers: set[PublicKey] = field(default_factory=set)
    """Every key on whose word an entry is there."""
    changes: Counter[Change] = field(default_factory=Counter)
    later_changes: Counter[Change] | None = None
    """Those after the checkpoint that the user gave."""


class HistoryReader:
    """Hands each entry about a row to `on_entry`, in order, with its encoding."""

    def __init__(self, workspace: str, on_entry: Callable[[Entry, bytes], object], later_from: int | None) -> None:
        self.history = History(workspace, later_changes=None if later_from is None else Counter())
        self._on_entry, self._later_from = on_entry, later_from
        self._is_adopting = True
        self._roots: list[bytes] = []
        self._sealed = 0

    async def read(self, connection: Connection) -> None:
        history = self.history
        async for number, root, entries in connection.cursor(_BLOCKS, history.workspace, prefetch=100):
            leaves = blocks.unpacked(entries)
            self._roots.append(blocks.tree_of(leaves).root)
            if self._roots[-1] != root or number * BLOCK_ENTRIES != history.entries:
                first = number * BLOCK_ENTRIES
                history.faults.append(f"the journal was changed at or just before its entries from {first:,} on")
                history.entries = first
            self._take(leaves)
        self._sealed = history.entries
        await self._check_head(connection)
        async for batch in connection.cursor(_PENDING, history.workspace, prefetch=100):
            if signer := blocks.signer_of_pending(batch):
                history.signers.add(signer)
                self._take(leaves_in(batch["entries"]))
            else:
                history.faults.append(f"the unsealed entries numbered {batch['number']} are not signed by any key")

    async def check_extends(
        self, connection: Connection, notes: Mapping[str, str], keys: Collection[PublicKey]
    ) -> None:
        """`notes` holds earlier checkpoints, by where they come from."""
        history = self.history
        for source, note in notes.items():
            if not (earlier := Checkpoint.in_note(note)):
                problem = "is not a checkpoint"
            elif not history.head or history.head.origin != earlier.origin:
                problem = "is of a journal that this store does not hold: it was removed or replaced"
            elif earlier.size > self._sealed:
                problem = f"covers {earlier.size:,} entries, and the journal has {self._sealed:,}: it was rolled back"
            elif (await blocks.tree_at(connection, history.workspace, self._roots, earlier.size)).root != earlier.root:
                problem = f"has another root for the first {earlier.size:,} entries: the history was rewritten"
            elif not signer_of(note, {*keys, *history.signers}):
                problem = "is not signed by any key that this store knows"
            else:
                continue
            history.faults.append(f"{source} {problem}")

    async def _check_head(self, connection: Connection) -> None:
        history, row = self.history, await blocks.read_head(connection, self.history.workspace)
        if head := Head.of(row):
            history.head = head.checkpoint
            history.signers |= head.keys
            if (self._sealed, merkle.Tree(self._roots).root) != (head.checkpoint.size, head.checkpoint.root):
                sizes = f"{self._sealed:,} entries do not lead to the root that was signed for {head.checkpoint.size:,}"
                history.faults.append(f"the journal's {sizes}")
        elif row or self._roots:
            history.faults.append("the journal has no checkpoint with a good signature")

    def _take(self, leaves: list[bytes]) -> None:
        history, changes = self.history, list[tuple[str, str, str]]()
        for leaf in leaves:
            try:
                entry = decode_entry(leaf)
            except msgspec.DecodeError:
                history.faults.append(f"the journal's entry {history.entries + len(changes):,} cannot be read")
                entry = Entry(OF_JOURNAL, "", 0, b"")
            action = "removed" if not entry.digest else "amended" if entry.was else "added"
            changes.append((entry.kind, action, entry.reason))
            if entry.kind == OF_JOURNAL:
                self._take_remark(entry)
                continue
            if entry.reason != Reason.ADOPTED:
                self._is_adopting = False
            elif not self._is_adopting:
                history.faults.append(f"{row_name(entry.kind, entry.id)} was adopted again, on {moment_of(entry)}")
            self._on_entry(entry, leaf)
        _count(history.changes, changes)
        if history.later_changes is not None and self._later_from is not None:
            _count(history.later_changes, changes[max(self._later_from - history.entries, 0) :])
        history.entries += len(leaves)

    def _take_remark(self, entry: Entry) -> None:
        text = entry.id.decode(errors="replace")
        if entry.reason == Reason.TAMPERING:
            self.history.faults.append(f"on {moment_of(entry)} the sealer found the journal tampered with: {text}")
        elif entry.reason == Reason.ADOPTED:
            self._is_adopting = False


def _count(tally: Counter[Change], changes: list[tuple[str, str, str]]) -> None:
    tally.update({Change(*change): count for change, count in Counter(changes).items() if change[0] != OF_JOURNAL})
