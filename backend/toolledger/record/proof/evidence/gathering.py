"""Collecting the rows of an evidence file, with their bodies and proofs. A proof shows only hashes of other rows."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from uuid import UUID

from asyncpg import Record

from toolledger.common import merkle
from toolledger.common.errors import NotFound, TooLarge, ToolledgerError
from toolledger.common.principal import Principal
from toolledger.common.signed_notes import Checkpoint
from toolledger.record.ledger.revision import CALLS, EVENTS, REQUESTS, TABLES
from toolledger.record.proof import blocks
from toolledger.record.proof.blocks import BLOCK_ENTRIES, Head
from toolledger.record.proof.evidence.file import Evidence, Fact, assembled
from toolledger.record.proof.evidence.page import page_of
from toolledger.record.proof.locating import Located, locate
from toolledger.record.proof.references import bodies_of
from toolledger.record.proof.sealing import Sealer
from toolledger.record.proof.wording import row_name
from toolledger.store.bodies import read_bodies
from toolledger.store.database import Connection, Database
from toolledger.store.journal.facts import digest_of, journaled
from toolledger.store.tables.usage import USAGE_GROUPS

MAX_EVIDENCE_ROWS = 20_000
"""Of each table."""
MAX_EVIDENCE_BODY_BYTES = 128 * 1024 * 1024

_NODES = """WITH RECURSIVE chain AS (
        SELECT unnest($2::bytea[]) AS key
        UNION SELECT parent FROM chain JOIN ai_request_nodes AS node ON (node.workspace, node.key) = ($1, chain.key))
    SELECT * FROM ai_request_nodes WHERE workspace = $1 AND key = ANY(ARRAY(TABLE chain))"""

Rows = dict[str, list[Record]]
"""By table."""
Choice = Callable[[Connection, str], Awaitable[Rows]]
"""Reads some of a workspace's rows."""


class Unproven(ToolledgerError):
    status = 409

    def __init__(self, cause: str) -> None:
        super().__init__(f"no evidence was written, as {cause}; `toolledger verify` says more")


def conversation(id: UUID) -> Choice:
    async def read(connection: Connection, workspace: str) -> Rows:
        rows = {table: await _read(connection, table, "conversation_id = $2", workspace, id) for table in TABLES}
        if not any(rows.values()):
            raise NotFound("no such conversation")
        rows[USAGE_GROUPS] = await _read(connection, USAGE_GROUPS, "conversation_id = $2", workspace, id)
        ends = [row["node"] for row in rows[REQUESTS] if row["node"]]
        return rows | {"ai_request_nodes": await connection.fetch(_NODES, workspace, ends)}

    return read


def calls(ids: Sequence[UUID]) -> Choice:
    async def read(connection: Connection, workspace: str) -> Rows:
        if not (rows := await _read(connection, CALLS, "id = ANY($2)", workspace, ids)):
            raise NotFound("no call matches")
        return {CALLS: rows}

    return read


def require_few(count: int) -> None:
    if count > MAX_EVIDENCE_ROWS:
        raise TooLarge(f"an evidence file holds at most {MAX_EVIDENCE_ROWS:,} rows of a kind; choose calls by a filter")


async def evidence_file(database: Database, reviewer: Principal, subject: str, choice: Choice) -> bytes:
    workspace, key = reviewer.workspace, database.notary.key
    async with database.transaction() as connection:
        await connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        rows = await choice(connection, workspace)
        rows["findings"] = await _findings(connection, workspace, rows)
        bodies = await _bodies(connection, workspace, rows)

    note = await Sealer(database).seal(workspace)  # after the rows were read, so it covers them
    checkpoint = Checkpoint.in_note(note)
    assert checkpoint
    if doubt := blocks.doubt_about(Head(checkpoint, key.public), database.notary):
        raise Unproven(doubt)
    versions = await asyncio.to_thread(_by_digest, rows)
    async with database.transaction() as connection:
        located = await locate(connection, workspace, {digest: one[1] for digest, one in versions.items()})
        tree = await blocks.tree_at(
            connection, workspace, await blocks.read_roots(connection, workspace), checkpoint.size
        )

    def write() -> bytes:
        prover = _Prover(checkpoint, tree)
        facts = [prover.fact(*version, located.get(digest)) for digest, version in versions.items()]
        texts = {digest.hex(): body.decode() for digest, body in bodies.items()}
        evidence = Evidence(subject, datetime.now(UTC), reviewer.user, str(key.public), note, facts, texts)
        return assembled(page_of(evidence), evidence, key)

    return await asyncio.to_thread(write)


async def _read(connection: Connection, table: str, where: str, *arguments: object) -> list[Record]:
    statement = f"SELECT * FROM {table} WHERE workspace = $1 AND {where} ORDER BY id LIMIT {MAX_EVIDENCE_ROWS + 1}"
    rows = await connection.fetch(statement, *arguments)
    require_few(len(rows))
    return rows


async def _findings(connection: Connection, workspace: str, rows: Rows) -> list[Record]:
    call_ids = [row["id"] for row in rows[CALLS]]
    owners = [row["id"] for table in (EVENTS, REQUESTS) for row in rows.get(table, ())]
    return await _read(connection, "findings", "(call_id = ANY($2) OR owner_id = ANY($3))", workspace, call_ids, owners)


async def _bodies(connection: Connection, workspace: str, rows: Rows) -> dict[bytes, bytes]:
    holders = ((table, row, journaled(table).sightings(row)) for table, some in rows.items() for row in some)
    digests = {digest for holder in holders for digest in bodies_of(*holder)}
    sizes = "SELECT COALESCE(sum(size), 0) FROM artifact_payloads WHERE workspace = $1 AND digest = ANY($2)"
    if await connection.fetchval(sizes, workspace, digests) > MAX_EVIDENCE_BODY_BYTES:
        limit = f"{MAX_EVIDENCE_BODY_BYTES >> 20} MiB"
        raise TooLarge(f"an evidence file holds at most {limit} of bodies; choose fewer calls by a filter")
    bodies = await read_bodies(connection, workspace, digests)
    if missing := digests - bodies.keys():
        raise Unproven(f"the body {min(missing).hex()} is missing")
    return bodies


def _by_digest(rows: Rows) -> dict[bytes, tuple[str, Record, bytes]]:
    """Each row with its table and its content."""
    contents = ((table, row, journaled(table).content(row)) for table, some in rows.items() for row in some)
    return {digest_of(row["salt"], content): (table, row, content) for table, row, content in contents}


class _Prover:
    def __init__(self, checkpoint: Checkpoint, over_blocks: merkle.Tree) -> None:
        self._checkpoint, self._over_blocks = checkpoint, over_blocks
        self._blocks: dict[int, merkle.Tree] = {}

    def fact(self, table: str, row: Record, content: bytes, entry: Located | None) -> Fact:
        size, name = self._checkpoint.size, row_name(table, journaled(table).identity(row))
        if not entry or entry.number is None or entry.number >= size:
            raise Unproven(f"{name} differs from the journal")
        block, place = divmod(entry.number, BLOCK_ENTRIES)
        if block not in self._blocks:
            self._blocks[block] = blocks.tree_of(entry.block[: size - block * BLOCK_ENTRIES])
        path = [*self._blocks[block].path(place), *self._over_blocks.path(block)]
        if merkle.root_by_path(entry.leaf, entry.number, size, path) != self._checkpoint.root:
            raise Unproven(f"the entry of {name} is not under the signed root")
        return Fact(table, content.decode(), row["salt"], entry.leaf, entry.number, path, entry.adopted_at)
