"""What one request and its response tell the ledger about tool calls."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from toolledger import clients, jsondoc
from toolledger.capture.gateway.asked import Asked
from toolledger.capture.gateway.history import Answer
from toolledger.capture.gateway.pieces import pairing_key
from toolledger.hashing import hash_of
from toolledger.jsonfields import array, string
from toolledger.sightings import EXECUTION_STAMP, Kind, Outcome, Refusal, Sighting, Tool, Vantage
from toolledger.wires.dialogue import Call
from toolledger.wires.response import Response

_OUTCOMES = {True: Outcome.FAILED, False: Outcome.SUCCEEDED, None: Outcome.UNKNOWN}


class Witness(Struct, frozen=True):
    asked: Asked
    thread: str
    servers: Iterable[str]

    def history(self, answer: Answer) -> Sighting:
        """Its delivery is the same in every request that repeats the result."""
        call, session = answer.call, self.asked.session
        scope = (session.session_id or self.thread, session.agent_id or "")
        same_call = (call.id or "", str(answer.occurrence), call.name, jsondoc.canonical(call.input))
        return self._result(answer, self.asked.at, hash_of(*scope, self.asked.continues or "", *same_call))

    def in_response(self, response: Response, ended_at: datetime) -> Iterator[Sighting]:
        """The intents, and then the results of the tools that the provider ran by itself."""
        request_id = self.asked.id.bytes
        hosted: dict[bytes, list[Call]] = {}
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
            call = calls.pop(0) if calls else Call(result.call_id, result.name or "", None)
            sighting = self._result(Answer(call, result, 0), ended_at, hash_of(request_id, "result", str(number)))
            sighting.by_provider = True
            yield sighting

    def _result(self, answer: Answer, at: datetime, delivery: bytes) -> Sighting:
        result = answer.result
        texts = (string(block, "text") or "" for block in array(result.content, "content"))
        stamp = next((clients.stamp_in(text) for text in texts if EXECUTION_STAMP in text), None)
        outcome = _OUTCOMES[result.failed]
        sighting = self._sighting(
            Kind.HISTORY, answer.call, at, delivery, result=result.content, outcome=outcome, execution_id=stamp
        )
        said = clients.framing_of(self.asked.client, sighting.tool, result.content, result.failed)
        if isinstance(said, Outcome):
            sighting.outcome, sighting.is_framed = said, True
        else:
            sighting.refuse(Refusal.DENIED if result.refused else said)
        return sighting

    def _sighting(self, kind: Kind, call: Call, at: datetime, delivery: bytes, **fields: Any) -> Sighting:
        asked = self.asked
        return Sighting(
            kind=kind,
            vantage=Vantage.GATEWAY,
            at=at,
            tool=self._tool(call),
            delivery=delivery,
            client=asked.client,
            session_id=asked.session.session_id,
            thread=None if asked.session.session_id else self.thread,
            trace_id=asked.trace_id,
            call_id=clients.wire_call_id(asked.client, asked.endpoint.provider, call.id),
            item_id=call.item_id,
            parent_id=call.parent_id,
            agent_id=asked.session.agent_id,
            request_id=asked.id,
            **fields,
        )

    def _tool(self, call: Call) -> Tool:
        return clients.wire_tool(
            self.asked.client, call.name, call.input, namespace=call.namespace, servers=self.servers
        )
