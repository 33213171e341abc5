"""Keeps each form in which a tool is offered, so that a reviewer learns when one changes.

Agents offer the same tools with every request, so a list is looked at once a day, and off the request's path.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

from cachetools import TTLCache

from toolledger.common import clock
from toolledger.common.errors import ToolledgerError
from toolledger.common.hashing import hash_of
from toolledger.common.ids import new_id
from toolledger.common.jsondoc import Json, canonical
from toolledger.common.jsonfields import array, member, string
from toolledger.common.principal import Principal
from toolledger.common.sightings import Tool
from toolledger.config.mcp import OWN_SERVER
from toolledger.record.ledger.changes import THIS_CHANGE
from toolledger.record.ledger.screening import Screen
from toolledger.rules.scanning import ScanFailed
from toolledger.store import journal
from toolledger.store.database import Database
from toolledger.store.tables.review import ToolDefinitionRow

MAX_DEFINITION_BYTES = 256 * 1024
MAX_FORMS_OF_A_TOOL = 100
MAX_TOOLS_IN_A_LIST = 2_000

_REMEMBERED_LISTS = 100_000
_WAITING_LISTS = 100
_DAY = 86_400
_PARTS = {
    "description": ("description",),
    "title": ("title",),
    "annotations": ("annotations",),
    "inputSchema": ("inputSchema", "input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema"),
    "outputSchema": ("outputSchema", "output_schema"),
}
"""What a model or a user is told. The rest, such as a cache marker, varies from request to request."""

_COLUMNS = ", ".join(name for name in ToolDefinitionRow.model_fields if name != "salt")
_SAVE = f"""WITH saved AS (
        INSERT INTO tool_definitions AS stored ({_COLUMNS}) SELECT {_COLUMNS} FROM unnest($1::tool_definitions[])
        AS offered WHERE (SELECT count(*) FROM tool_definitions
            WHERE (workspace, lineage) = (offered.workspace, offered.lineage)
            AND digest <> offered.digest) < {MAX_FORMS_OF_A_TOOL}
        ORDER BY lineage, digest
        ON CONFLICT (workspace, lineage, digest) DO UPDATE SET offered_at = excluded.offered_at
        RETURNING stored.*, xmax = 0 AS is_new),
    queued AS (INSERT INTO review_queue SELECT workspace, {THIS_CHANGE}, id FROM saved WHERE is_new
        OR EXISTS (SELECT FROM review_occurrences WHERE (workspace, evidence_id) = (saved.workspace, saved.id)))
    SELECT * FROM saved WHERE is_new"""

log = logging.getLogger(__name__)


class Offer(NamedTuple):
    """A list of tools, as one user was offered it."""

    principal: Principal
    where: str
    """The wire, or the vantage point, as each spells a tool in its own way."""
    client: str | None
    digest: bytes
    """Equal for equal lists."""
    read: Callable[[], Iterable[Tool]]
    """Each tool has its declaration as its input."""
    conversation_id: UUID | None = None


def offer_of_listing(principal: Principal, vantage: str, server: str, listing: Json) -> Offer:
    """For the result of an MCP server's `tools/list`."""
    listed = array(listing, "tools")
    tools = (Tool(string(tool, "name") or "", tool, server) for tool in listed)
    return Offer(principal, vantage, None, hash_of(server, canonical(listed)), lambda: tools)


class ToolDefinitions:
    def __init__(self, database: Database, screen: Screen) -> None:
        self._database, self._screen = database, screen
        self._seen: TTLCache[tuple[Any, ...], bool] = TTLCache(_REMEMBERED_LISTS, _DAY)
        self._waiting: asyncio.Queue[tuple[Offer, datetime]] = asyncio.Queue(_WAITING_LISTS)

    def note(self, offer: Offer) -> None:
        """Returns at once. A list that cannot be saved now is saved when it is next offered."""
        if (key := _key_of(offer)) not in self._seen:
            with suppress(asyncio.QueueFull):
                self._waiting.put_nowait((offer, clock.now()))
                self._seen[key] = True

    async def save_in_order(self) -> None:
        """Runs for as long as the process."""
        while True:
            offer, at = await self._waiting.get()
            try:
                if rows := await asyncio.to_thread(partial(self._rows_of, offer, at)):
                    async with self._database.transaction() as connection:
                        await journal.note_added(connection, "tool_definitions", await connection.fetch(_SAVE, rows))
            except Exception as error:
                self._seen.pop(_key_of(offer), None)
                if not isinstance(error, ToolledgerError):
                    log.error("A list of tools was not saved", exc_info=error)

    def _rows_of(self, offer: Offer, at: datetime) -> list[dict[str, Any]]:
        rows = {}
        for tool in islice((tool for tool in offer.read() if tool.server != OWN_SERVER), MAX_TOOLS_IN_A_LIST):
            label = self._screen.labels(tool.server, tool.name)
            names = offer.principal.user, offer.where, offer.client or "", tool.server or "", tool.name
            row = {
                "workspace": offer.principal.workspace,
                "id": new_id(at),
                "user_name": offer.principal.user,
                "client": offer.client,
                "conversation_id": offer.conversation_id,
                "server": label[tool.server],
                "tool": label[tool.name] or "",
                "lineage": self._screen.stored_key(hash_of(*names)),
                "offered_at": at,
            } | stored_form(self._screen, _definition_in(tool.input))
            rows[row["lineage"], row["digest"]] = row
        return list(rows.values())


def stored_form(screen: Screen, definition: Json) -> dict[str, bytes | None]:
    """The columns `digest` and `definition`. What cannot be kept is still compared."""
    if len(data := canonical(definition)) <= MAX_DEFINITION_BYTES:
        with suppress(ScanFailed):
            redacted = screen.keep(definition).body.data
            return {"digest": hash_of(redacted), "definition": redacted}
    return {"digest": screen.stored_key(data), "definition": None}


def _key_of(offer: Offer) -> tuple[Any, ...]:
    return offer.principal.workspace, offer.principal.user, offer.where, offer.client, offer.digest


def _definition_in(declaration: Json) -> Json:
    function = member(declaration, "function") or declaration
    return {
        part: value for part, keys in _PARTS.items() for key in keys if (value := member(function, key)) is not None
    }
