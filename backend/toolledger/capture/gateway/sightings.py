"""What one request and its response tell the ledger about tool calls."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from toolledger.capture.gateway.history import CallWithResult
from toolledger.capture.gateway.model_request import ModelRequest
from toolledger.capture.gateway.parts import pairing_key
from toolledger.common import jsondoc
from toolledger.common.hashing import hash_of
from toolledger.common.jsonfields import array, string
from toolledger.common.sightings import EXECUTION_STAMP, Kind, Outcome, Refusal, Sighting, Tool, Vantage
from toolledger.rules import clients
from toolledger.wires.dialogue import RequestedCall
from toolledger.wires.response import Response

_OUTCOMES = {True: Outcome.FAILED, False: Outcome.SUCCEEDED, None: Outcome.UNKNOWN}


class SightingBuilder(Struct, frozen=True):
    request: ModelRequest
    thread: str
    servers: Iterable[str]

    def history(self, pair: CallWithResult) -> Sighting:
        """Every request that repeats the result gives it the same delivery key, so it is counted once."""
        call, session = pair.call, self.request.session
        scope = (session.session_id or self.thread, session.agent_id or "")
        same_call = (call.id or "", str(pair.occurrence), call.name, jsondoc.canonical(call.input))
        return self._result(pair, self.request.at, hash_of(*scope, self.request.continues or "", *same_call))

    def in_response(self, response: Response, ended_at: datetime) -> Iterator[Sighting]:
        """The intents, and then the results of the tools that the provider ran by itself."""
        request_id = self.request.id.bytes
        hosted: dict[bytes, list[RequestedCall]] = {}
        for position, intent in enumerate(response.intents):
            call, delivery = intent.call, hash_of(request_id, str(position))
            yield self._sighting(
                Kind.INTENT, call, intent.at, delivery, position=position, incomplete=intent.incomplete
            )
            hosted.setdefault(pairing_key(call.id, call.name), []).append(call)
        results = (result for message in response.reply.messages for result in message.results)
        for number, result in enumerate(results):
            # After a paused turn, the call is in the response before.
            calls = hosted.get(pairing_key(result.call_id, result.name))
            call = calls.pop(0) if calls else RequestedCall(result.call_id, result.name or "", None)
            sighting = self._result(
                CallWithResult(call, result, 0), ended_at, hash_of(request_id, "result", str(number))
            )
            sighting.by_provider = True
            yield sighting

    def _result(self, pair: CallWithResult, at: datetime, delivery: bytes) -> Sighting:
        result = pair.result
        texts = (string(block, "text") or "" for block in array(result.content, "content"))
        stamp = next((clients.stamp_in(text) for text in texts if EXECUTION_STAMP in text), None)
        outcome = _OUTCOMES[result.failed]
        sighting = self._sighting(
            Kind.HISTORY, pair.call, at, delivery, result=result.content, outcome=outcome, execution_id=stamp
        )
        said = clients.framing_of(self.request.client, sighting.tool, result.content, result.failed)
        if isinstance(said, Outcome):
            sighting.outcome, sighting.is_framed = said, True
        else:
            sighting.refuse(Refusal.DENIED if result.refused else said)
        return sighting

    def _sighting(self, kind: Kind, call: RequestedCall, at: datetime, delivery: bytes, **fields: Any) -> Sighting:
        request = self.request
        return Sighting(
            kind=kind,
            vantage=Vantage.GATEWAY,
            at=at,
            tool=self._tool(call),
            delivery=delivery,
            client=request.client,
            session_id=request.session.session_id,
            thread=None if request.session.session_id else self.thread,
            trace_id=request.trace_id,
            call_id=clients.wire_call_id(request.client, request.endpoint.provider, call.id),
            item_id=call.item_id,
            parent_id=call.parent_id,
            agent_id=request.session.agent_id,
            request_id=request.id,
            **fields,
        )

    def _tool(self, call: RequestedCall) -> Tool:
        return clients.wire_tool(
            self.request.client, call.name, call.input, namespace=call.namespace, servers=self.servers
        )
