"""The tool results that a request hands to the model, each paired with the call that it answers."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from toolledger.capture.gateway.model_request import ModelRequest
from toolledger.capture.gateway.parts import ScannedPart
from toolledger.common import jsondoc
from toolledger.wires.dialogue import Message, RequestedCall, Result, Speaker


class Position(NamedTuple):
    message: int
    number: int


class Pair(NamedTuple):
    result: Position
    call: Position | None
    """None where the provider holds the history, and the request has only the results."""
    occurrence: int
    """How many calls before it have the same id."""


class CallWithResult(NamedTuple):
    call: RequestedCall
    result: Result
    occurrence: int


def pairs_in(messages: Sequence[ScannedPart], wanted: Collection[int]) -> Iterator[Pair]:
    """The results in the wanted messages. An id may be reused, so a result answers a call of the latest turn."""
    counts: dict[bytes | None, int] = {}
    open_calls: dict[bytes | None, list[tuple[int, int, int]]] = {}
    turn = 0
    turn_of: dict[bytes | None, int] = {}
    keys = {key for index in wanted for key in messages[index].results}
    for index, part in enumerate(messages):
        if keys.isdisjoint(part.calls) and keys.isdisjoint(part.results):
            turn += part.speaker is not Speaker.ASSISTANT
            continue
        if part.speaker is Speaker.ASSISTANT:
            for number, key in enumerate(part.calls):
                if turn_of.get(key) != turn:
                    open_calls[key], turn_of[key] = [], turn
                occurrence = counts[key] = counts.get(key, -1) + 1
                open_calls[key].append((index, number, occurrence))
            continue
        turn += 1
        for number, key in enumerate(part.results):
            waiting = open_calls.get(key)
            call = waiting.pop(0) if waiting else None
            if index in wanted:
                yield Pair(Position(index, number), call and Position(*call[:2]), call[2] if call else 0)


def calls_with_results(request: ModelRequest, pairs: Sequence[Pair]) -> Iterator[CallWithResult]:
    read: dict[int, Message] = {}

    def message(index: int) -> Message:
        if index not in read:
            read[index] = request.endpoint.wire.read_message(jsondoc.loads(request.parts.messages[index]))
        return read[index]

    for pair in pairs:
        result = message(pair.result.message).results[pair.result.number]
        if pair.call:
            yield CallWithResult(message(pair.call.message).calls[pair.call.number], result, pair.occurrence)
        elif result.call_id or result.name:
            yield CallWithResult(RequestedCall(result.call_id, result.name or "", None), result, 0)
