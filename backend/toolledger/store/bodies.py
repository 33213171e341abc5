"""Reading and staging bodies. A large one is kept in checksummed chunks, so any page of it costs the same."""

import hashlib
from collections.abc import Collection, Sequence
from itertools import islice

from asyncpg import Record

from toolledger.common.errors import NotFound, ToolledgerError
from toolledger.store.database import Connection
from toolledger.store.packing import packed, unpacked

CHUNK_BYTES = 256 * 1024
_CHUNKS_A_STATEMENT = 8


class CorruptBody(ToolledgerError):
    status = 502

    def __init__(self, digest: bytes) -> None:
        super().__init__(f"the stored bytes of art_{digest.hex()} do not match their digest")


class Body:
    __slots__ = ("_packed", "data", "digest", "is_large")

    def __init__(self, data: bytes) -> None:
        self.data, self.digest, self.is_large = data, hashlib.sha256(data).digest(), len(data) > CHUNK_BYTES
        self._packed: bytes | None = None

    @property
    def packed(self) -> bytes:
        """What `artifact_payloads.body` holds."""
        if self._packed is None:
            self._packed = packed(self.data)
        return self._packed


def _checksum(digest: bytes, number: int, data: bytes | memoryview) -> bytes:
    # Covers the chunk's place too, so that a chunk in the wrong place is found.
    state = hashlib.sha256(b"%b%d:" % (digest, number))
    state.update(data)
    return state.digest()


async def stage(connection: Connection, workspace: str, body: Body) -> None:
    """Store a body ahead of the rows that will refer to it, pinned against removal until they do."""
    is_new = await connection.fetchval(
        """INSERT INTO artifact_payloads AS stored (workspace, digest, size, ref_count, pins, pinned_at, body)
           VALUES ($1, $2, $3, 0, 1, now(), $4)
           ON CONFLICT (workspace, digest) DO UPDATE SET pins = stored.pins + 1, pinned_at = now()
           RETURNING xmax = 0""",
        workspace,
        body.digest,
        len(body.data),
        None if body.is_large else body.packed,
    )
    if not (is_new and body.is_large):
        return
    view = memoryview(body.data)
    chunks = enumerate(view[start : start + CHUNK_BYTES] for start in range(0, len(view), CHUNK_BYTES))
    rows = ((workspace, body.digest, number, _checksum(body.digest, number, data), data) for number, data in chunks)
    while some := list(islice(rows, _CHUNKS_A_STATEMENT)):
        await connection.executemany(
            """INSERT INTO artifact_payload_chunks (workspace, digest, number, checksum, data)
               VALUES ($1, $2, $3, $4, $5)""",
            some,
        )


async def read_bodies(connection: Connection, workspace: str, digests: Collection[bytes]) -> dict[bytes, bytes]:
    """Whole bodies by digest, in two statements at most. Those that are not kept are left out."""
    rows = await connection.fetch(
        "SELECT digest, size, body FROM artifact_payloads WHERE workspace = $1 AND digest = ANY($2)", workspace, digests
    )
    bodies = {row["digest"]: _verified(row["digest"], row["body"]) for row in rows if row["body"] is not None}
    large = {row["digest"]: row["size"] for row in rows if row["body"] is None}
    if large:
        chunks: dict[bytes, list[Record]] = {digest: [] for digest in large}
        for chunk in await connection.fetch(
            "SELECT * FROM artifact_payload_chunks WHERE workspace = $1 AND digest = ANY($2) ORDER BY digest, number",
            workspace,
            list(large),
        ):
            chunks[chunk["digest"]].append(chunk)
        bodies |= {digest: _joined(digest, chunks[digest], size) for digest, size in large.items()}
    return bodies


async def read_range(
    connection: Connection, workspace: str, digest: bytes, offset: int, limit: int
) -> tuple[bytes, int]:
    """Up to `limit` bytes from `offset`, and the body's whole size."""
    first, last = offset // CHUNK_BYTES, (offset + limit - 1) // CHUNK_BYTES
    rows = await connection.fetch(
        """SELECT size, body, number, checksum, data FROM artifact_payloads AS payload
           LEFT JOIN artifact_payload_chunks AS chunk ON (chunk.workspace, chunk.digest) = ($1, $2)
                AND number BETWEEN $3 AND $4
           WHERE (payload.workspace, payload.digest) = ($1, $2) ORDER BY number""",
        workspace,
        digest,
        min(first, 2**31 - 1),
        min(last, 2**31 - 1),
    )
    if not rows:
        raise NotFound("no such artifact")
    size, body = rows[0]["size"], rows[0]["body"]
    if body is not None:
        return _verified(digest, body)[offset : offset + limit], size
    if offset >= size:
        return b"", size
    start = first * CHUNK_BYTES
    data = _joined(digest, rows, min((last + 1) * CHUNK_BYTES, size) - start)
    return data[offset - start : offset - start + limit], size


def _verified(digest: bytes, stored: bytes) -> bytes:
    data = unpacked(stored)
    if hashlib.sha256(data).digest() != digest:
        raise CorruptBody(digest)
    return data


def _joined(digest: bytes, chunks: Sequence[Record], size: int) -> bytes:
    sound = [
        chunk["data"]
        for chunk in chunks
        if chunk["data"] is not None and _checksum(digest, chunk["number"], chunk["data"]) == chunk["checksum"]
    ]
    if sum(map(len, sound)) != size:
        raise CorruptBody(digest)
    return b"".join(sound)
