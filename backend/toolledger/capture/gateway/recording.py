"""One report for a request that has ended: its row, its bodies and its sightings."""

from contextlib import suppress

from cachetools import LRUCache

from toolledger import clock
from toolledger.capture.gateway.asked import SKIM_SPEEDUP, Asked
from toolledger.capture.gateway.history import answers_of, pairs_in
from toolledger.capture.gateway.pieces import Pieces
from toolledger.capture.gateway.preparing import Ending, Preparer
from toolledger.capture.gateway.prices import Prices
from toolledger.capture.gateway.sightings import Witness
from toolledger.capture.gateway.transcript import Transcript, hash_parts
from toolledger.errors import Unavailable
from toolledger.hashing import hash_of
from toolledger.jsonfields import string
from toolledger.ledger import Report
from toolledger.ledger.request_session import session_of_prompt, session_of_thread
from toolledger.offload import offload
from toolledger.sightings import Sighting
from toolledger.web.services import Services
from toolledger.wires.table import Action

REMEMBERED_RESULTS = 100_000


class Recorder:
    def __init__(self, services: Services) -> None:
        self._services, self._ledger = services, services.ledger
        self._pieces, self._prices = Pieces(services.ledger), Prices()
        self._preparer = Preparer(services.ledger, self._prices, services.config.governance.audit.payload_cap_bytes)
        self._recorded_results: LRUCache[tuple[str, str, bytes | None], bool] = LRUCache(REMEMBERED_RESULTS)
        """Messages with tool results that this process has committed, by workspace, user and digest."""

    async def begin(self, asked: Asked) -> Transcript:
        """The work that can be done while the provider is at its own."""
        self._prices.prepare()
        spreads = self._ledger.secrets.as_last_read(asked.principal.workspace, asked.principal.user)
        spread = spreads.of_session(asked.session.session_id, asked.at)
        raw = await offload(len(asked.body) // SKIM_SPEEDUP, lambda: hash_parts(asked))
        return await Transcript.read(raw, self._pieces, spread)

    async def record(self, transcript: Transcript, ending: Ending, thread: str | None = None) -> None:
        """Return once the request is committed. In an outage this raises, and the request is written afterwards."""
        asked, response, ended_at = transcript.asked, ending.response, clock.now()
        workspace, user = asked.principal.workspace, asked.principal.user
        witness = Witness(asked, thread or await self._thread(transcript), self._services.server_names)
        spreads = await self._ledger.spreads(asked.principal)
        spread = spreads.of_session(asked.session.session_id or witness.thread, asked.at)
        spread.found = transcript.spread.found
        transcript = await transcript.knowing(spread)
        request = await self._preparer.prepare(transcript, ending, witness.thread, ended_at, spread)

        # An older result came with an earlier request, so it is reported only if this process has not done that.
        messages = transcript.messages if asked.endpoint.action is not Action.COUNT else []
        newest = transcript.turn_start
        keys = {
            index: (workspace, user, piece.body.digest if piece.body else None)
            for index, piece in enumerate(messages)
            if piece.results
        }
        wanted = {index: key for index, key in keys.items() if index >= newest or not self._recorded_results.get(key)}
        size = 0
        sightings: list[Sighting] = []
        if wanted:
            pairs = list(pairs_in(messages, wanted))
            read = {*wanted, *(pair.call.message for pair in pairs if pair.call)}
            size = sum(len(asked.parts.messages[index]) for index in read)
            sightings = await offload(size, lambda: list(map(witness.history, answers_of(asked, pairs))))
        if response:
            sightings += witness.in_response(response, ended_at)
            size += response.content_size
        if session := await self._likely_session(transcript, witness.thread):
            request.row["session_id"] = session
            # As a thread it names the calls' conversation, and a wrong guess keeps no hook from joining them.
            for sighting in sightings:
                sighting.thread = session
        report = Report(sightings=sightings, request=request, spreads=spreads)
        await self._ledger.record(asked.principal, report, size=size, persistent=True)
        for key in wanted.values():
            if key[2]:
                self._recorded_results[key] = True

    async def _likely_session(self, transcript: Transcript, thread: str) -> str | None:
        asked = transcript.asked
        if asked.session.session_id or not asked.client:
            return None
        with suppress(Unavailable):
            async with self._services.database.transaction() as connection:
                if transcript.turn_ends:
                    return await session_of_thread(connection, asked.principal, thread)
                if transcript.tools and (prompt := transcript.prompt):
                    return await session_of_prompt(connection, asked.principal, asked.client, prompt, asked.at)
        return None

    async def _thread(self, transcript: Transcript) -> str:
        asked = transcript.asked
        settings = asked.parts.settings
        if held := string(settings, "conversation") or string(settings.get("conversation"), "id"):
            return hash_of("conversation", held).hex()
        if not (previous := asked.continues):
            return transcript.thread
        key, thread = hash_of(asked.principal.user, previous), None
        with suppress(Unavailable):
            async with self._services.database.transaction() as connection:
                query = "SELECT thread FROM ai_requests WHERE (workspace, continued_as) = ($1, $2) LIMIT 1"
                thread = await connection.fetchval(query, asked.principal.workspace, key)
        return thread or key.hex()
