"""One report for a request that has ended: its row, its bodies and its sightings."""

from contextlib import suppress

from cachetools import LRUCache

from toolledger.capture.gateway.history import calls_with_results, pairs_in
from toolledger.capture.gateway.model_request import HASHING_SPEEDUP, ModelRequest
from toolledger.capture.gateway.offers import offer_in
from toolledger.capture.gateway.parts import PartScanner
from toolledger.capture.gateway.preparing import Preparer, RelayResult
from toolledger.capture.gateway.scanned_request import ScannedRequest, hash_parts
from toolledger.capture.gateway.sightings import SightingBuilder
from toolledger.capture.prices import Prices
from toolledger.common import clock
from toolledger.common.errors import Unavailable
from toolledger.common.hashing import hash_of
from toolledger.common.ids import conversation_id
from toolledger.common.jsonfields import string
from toolledger.common.offload import offload
from toolledger.common.sightings import Sighting, Vantage
from toolledger.record.ledger import Report
from toolledger.record.ledger.request_session import session_of_prompt, session_of_thread
from toolledger.web.device_notes import DeviceNote
from toolledger.web.services import Services
from toolledger.wires.table import Action

REMEMBERED_RESULTS = 100_000


class Recorder:
    def __init__(self, services: Services) -> None:
        self._services, self._ledger = services, services.ledger
        self._part_scanner, self._prices = PartScanner(services.ledger), Prices()
        self._preparer = Preparer(
            services.ledger, self._prices, lambda: services.config.governance.audit.payload_cap_bytes
        )
        self._recorded_results: LRUCache[tuple[str, str, bytes | None], bool] = LRUCache(REMEMBERED_RESULTS)
        """Messages with tool results that this process has committed, by workspace, user and digest."""

    async def begin(self, request: ModelRequest) -> ScannedRequest:
        """Scan the request. This runs while the provider works on its answer."""
        self._prices.prepare()
        spreads = self._ledger.secrets.as_last_read(request.principal.workspace, request.principal.user)
        spread = spreads.of_session(request.session.session_id, request.at)
        raw = await offload(len(request.body) // HASHING_SPEEDUP, lambda: hash_parts(request))
        return await ScannedRequest.read(raw, self._part_scanner, spread)

    async def record(self, scanned: ScannedRequest, relayed: RelayResult, thread: str | None = None) -> None:
        """Return once the request is committed. In an outage this raises, and the request is written afterwards."""
        request, response, ended_at = scanned.request, relayed.response, clock.now()
        workspace, user = request.principal.workspace, request.principal.user
        builder = SightingBuilder(request, thread or await self._thread(scanned), self._services.server_names)
        spreads = await self._ledger.spreads(request.principal)
        spread = spreads.of_session(request.session.session_id or builder.thread, request.at)
        spread.found = scanned.spread.found
        scanned = await scanned.with_secrets(spread)
        prepared_request = await self._preparer.prepare(scanned, relayed, builder.thread, ended_at, spread)

        # An older result came with an earlier request, so it is reported only if this process has not done that.
        messages = scanned.messages if request.endpoint.action is not Action.COUNT else []
        newest = scanned.turn_start
        keys = {
            index: (workspace, user, part.body.digest if part.body else None)
            for index, part in enumerate(messages)
            if part.results
        }
        wanted = {index: key for index, key in keys.items() if index >= newest or not self._recorded_results.get(key)}
        size = 0
        sightings: list[Sighting] = []
        if wanted:
            pairs = list(pairs_in(messages, wanted))
            read = {*wanted, *(pair.call.message for pair in pairs if pair.call)}
            size = sum(len(request.parts.messages[index]) for index in read)
            sightings = await offload(size, lambda: list(map(builder.history, calls_with_results(request, pairs))))
        if response:
            sightings += builder.in_response(response, ended_at)
            size += response.content_size
        if session := await self._likely_session(scanned, builder.thread):
            prepared_request.row["session_id"] = session
            # The session is a guess, so it is given as the thread: hooks can still join the calls if it is wrong.
            for sighting in sightings:
                sighting.thread = session
        conversation, place = prepared_request.row["session_id"] or builder.thread, request.place
        told = (conversation_id(user, conversation), request.at, place) if place else None
        report = Report(sightings=sightings, request=prepared_request, spreads=spreads, session_place=told)
        await self._ledger.record(request.principal, report, size=size, persistent=True)
        row = prepared_request.row
        note = DeviceNote(
            user=user,
            at=request.at,
            client=request.client,
            vantage=Vantage.GATEWAY,
            client_version=request.client_version,
            session_id=row["session_id"],
        )
        self._services.device_notes.add(request.principal, note)
        if tools := next((body for body in prepared_request.bodies if body.digest == row["offered_digest"]), None):
            session = row["session_id"] or builder.thread
            self._ledger.tool_definitions.note(offer_in(request, tools, session, self._services.server_names))
        for key in wanted.values():
            if key[2]:
                self._recorded_results[key] = True

    async def _likely_session(self, scanned: ScannedRequest, thread: str) -> str | None:
        request = scanned.request
        if request.session.session_id or not request.client:
            return None
        with suppress(Unavailable):
            async with self._services.database.transaction() as connection:
                if scanned.turn_ends:
                    return await session_of_thread(connection, request.principal, thread)
                if scanned.tools and (prompt := scanned.prompt):
                    return await session_of_prompt(connection, request.principal, request.client, prompt, request.at)
        return None

    async def _thread(self, scanned: ScannedRequest) -> str:
        request = scanned.request
        settings = request.parts.settings
        if held := string(settings, "conversation") or string(settings.get("conversation"), "id"):
            return hash_of("conversation", held).hex()
        if not (previous := request.continues):
            return scanned.thread
        key, thread = hash_of(request.principal.user, previous), None
        with suppress(Unavailable):
            async with self._services.database.transaction() as connection:
                query = "SELECT thread FROM ai_requests WHERE (workspace, continued_as) = ($1, $2) LIMIT 1"
                thread = await connection.fetchval(query, request.principal.workspace, key)
        return thread or key.hex()
