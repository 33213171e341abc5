"""Paged reads of an artifact's exact bytes: the one envelope that every reader gets, and its HTTP route."""

import re
from base64 import b64encode

from asyncpg import DataCorruptedError
from litestar import Response, get
from litestar.params import FromPath

from toolledger.common.errors import BadInput, NotFound
from toolledger.common.jsondoc import Json
from toolledger.common.principal import Principal, Role
from toolledger.rules.artifacts.overflow import ARTIFACT_URI_PREFIX
from toolledger.store.bodies import CorruptBody, read_range
from toolledger.web.handlers import InjectedServices, Request
from toolledger.web.services import Services

MAX_PAGE_BYTES = 65_536

_ARTIFACT_ID = re.compile("art_([0-9a-f]{64})")
_INTEGER = re.compile("-?[0-9]{1,30}")
_IS_KEPT = "SELECT 1 FROM tool_calls WHERE workspace = $1 AND artifact_digest = $2 AND body_missing IS NULL"


async def read_page(services: Services, reader: Principal, artifact_id: str, offset: int, limit: int) -> Json:
    """A page of `art_<sha256>` in the reader's workspace. A `limit` of 0 asks for the largest."""
    if not (named := _ARTIFACT_ID.fullmatch(artifact_id)):
        raise BadInput("an artifact id is art_ and 64 lower-case hex digits")
    if not 0 <= limit <= MAX_PAGE_BYTES:
        raise BadInput(f"`limit` must be from 0 to {MAX_PAGE_BYTES}")
    if offset < 0:
        raise BadInput("`offset` must not be negative")
    digest = bytes.fromhex(named[1])
    await services.ledger.retained.expire()
    async with services.database.transaction() as connection:
        if reader.role is Role.CLIENT:
            own = f"{_IS_KEPT} AND retained AND user_name = $3 LIMIT 1"
            may_read = await connection.fetchval(own, reader.workspace, digest, reader.user)
        else:
            may_read = await connection.fetchval(f"{_IS_KEPT} LIMIT 1", reader.workspace, digest)
        if not may_read:
            raise _unavailable()
        try:
            data, size = await read_range(connection, reader.workspace, digest, offset, limit or MAX_PAGE_BYTES)
        except DataCorruptedError:
            raise CorruptBody(digest) from None
    if offset > size:
        raise BadInput(f"`offset` is past the end of the artifact, which has {size} bytes")
    return {
        "artifact": {
            "uri": ARTIFACT_URI_PREFIX + named[1],
            "name": "tool-result.json",
            "mime_type": "application/json",
            "bytes": size,
            "sha256": named[1],
        },
        "offset": offset,
        "bytes": len(data),
        "total_bytes": size,
        "data_base64": b64encode(data).decode(),
        "next_offset": offset + len(data),
        "eof": offset + len(data) == size,
    }


def _unavailable() -> NotFound:
    """The same for one that is missing, expired or someone else's."""
    return NotFound("no such artifact")


@get("/api/workspaces/{workspace:str}/tool-artifacts/{artifact_id:str}")
async def artifact_page(
    request: Request, services: InjectedServices, workspace: FromPath[str], artifact_id: FromPath[str]
) -> Response[Json]:
    reader = services.auth.identify_viewer(request.method, request.headers, workspace)
    offset, limit = (_integer(name, request.query_params.get(name, "0")) for name in ("offset", "limit"))
    if workspace != reader.workspace:
        raise _unavailable()
    page = await read_page(services, reader, artifact_id, offset, limit)
    return Response(page, headers={"cache-control": "no-store"})


def _integer(name: str, text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise BadInput(f"`{name}` must be an integer")
    return int(text)
