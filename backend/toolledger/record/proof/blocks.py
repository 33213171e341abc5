"""A workspace's journal as it is stored: its head, its blocks, and the entries that wait. None of it is trusted."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

import msgspec
from asyncpg import Record

from toolledger.common import merkle, zstd
from toolledger.common.errors import BadInput
from toolledger.common.signed_notes import Checkpoint, PublicKey
from toolledger.store.database import Connection
from toolledger.store.journal.entries import encode, leaves_in, signed_form
from toolledger.store.notary import Notary

BLOCK_ENTRIES = 128
"""A power of two, so that a full block is one subtree."""

# Further lines of a checkpoint, which each later one repeats. A journal with one key and no tampering has none.
RELIES_ON = "relies on "
BROKEN = "follows a checkpoint that did not hold"


def new_origin(workspace: str) -> str:
    """The first line of a journal's checkpoints."""
    return f"toolledger/{secrets.token_hex(8)}/{quote(workspace, safe='')}"


def workspace_of(origin: str) -> str:
    return unquote(origin.rpartition("/")[2])


def packed(leaves: Sequence[bytes]) -> bytes:
    return zstd.compress(encode(list(map(msgspec.Raw, leaves))))


def unpacked(entries: bytes | None) -> list[bytes]:
    """A damaged block has no leaves, and so fails its root."""
    with suppress(zstd.ZstdError, msgspec.DecodeError):
        return leaves_in(zstd.decompress(entries)) if entries else []
    return []


def tree_of(leaves: Sequence[bytes]) -> merkle.Tree:
    return merkle.Tree(list(map(merkle.leaf_hash, leaves)))


def key_in(text: str) -> PublicKey | None:
    with suppress(BadInput):
        return PublicKey.parse(text)
    return None


def signer_of_pending(row: Record) -> PublicKey | None:
    """The key that the row names, if that did sign it."""
    key = key_in(row["signer"])
    return key if key and key.has_signed(signed_form(row["workspace"], row["entries"]), row["signature"]) else None


def other_keys_in(checkpoint: Checkpoint) -> set[PublicKey]:
    named = (key_in(line.removeprefix(RELIES_ON)) for line in checkpoint.extensions if line.startswith(RELIES_ON))
    return set(filter(None, named))


def doubt_about(head: "Head", notary: Notary) -> str | None:
    """Why an entry under this checkpoint proves nothing, if there is a reason."""
    if BROKEN in head.checkpoint.extensions:
        return "the journal was changed after it was sealed"
    if notary.knows_all_keys and (unknown := head.keys - notary.trusted_keys()):
        return f"the unknown key {min(map(str, unknown))} wrote to the journal"
    return None


class Head(NamedTuple):
    checkpoint: Checkpoint
    signer: PublicKey

    @property
    def keys(self) -> set[PublicKey]:
        """Every key on whose word an entry is under it."""
        return {self.signer, *other_keys_in(self.checkpoint)}

    @classmethod
    def of(cls, row: Record | None) -> "Head | None":
        """None unless it is a checkpoint of its workspace, signed by the key that it names."""
        if row and (key := key_in(row["signer"])) and key.has_signed_note(row["checkpoint"]):
            checkpoint = Checkpoint.in_note(row["checkpoint"])
            if checkpoint and workspace_of(checkpoint.origin) == row["workspace"]:
                return cls(checkpoint, key)
        return None


async def read_head(connection: Connection, workspace: str) -> Record | None:
    return await connection.fetchrow("SELECT * FROM journal_heads WHERE workspace = $1", workspace)


async def read_block(connection: Connection, workspace: str, number: int) -> list[bytes]:
    statement = "SELECT entries FROM journal_blocks WHERE workspace = $1 AND number = $2::bigint"
    return unpacked(await connection.fetchval(statement, workspace, number))


async def read_roots(connection: Connection, workspace: str) -> list[bytes]:
    rows = await connection.fetch("SELECT root FROM journal_blocks WHERE workspace = $1 ORDER BY number", workspace)
    return [row["root"] for row in rows]


async def tree_at(connection: Connection, workspace: str, roots: Sequence[bytes], size: int) -> merkle.Tree:
    """Over the blocks' roots, as they were when the journal had that many entries."""
    full, rest = divmod(size, BLOCK_ENTRIES)
    last = [tree_of((await read_block(connection, workspace, full))[:rest]).root] if rest else []
    return merkle.Tree([*roots[:full], *last])
