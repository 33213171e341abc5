"""The tool results that a request hands to the model, each paired with the call that it answers."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from toolledger import jsondoc
from toolledger.capture.gateway.asked import Asked
from toolledger.capture.gateway.pieces import Piece
from toolledger.wires.dialogue import Call, Message, Result, Speaker


class Place(NamedTuple):
    message: int
    number: int


class Pair(NamedTuple):
    result: Place
    call: Place | None
    """None where the provider holds the history, and the request has only the results."""
    occurrence: int
    """How many calls before it have the same id."""


class Answer(NamedTuple):
    call: Call
    result: Result
    occurrence: int


def pairs_in(messages: Sequence[Piece], wanted: Collection[int]) -> Iterator[Pair]:
    """The results in the wanted messages. Ids can be reused, so results answer the latest turn's calls, in order."""
    counts: dict[bytes | None, int] = {}
    open_calls: dict[bytes | None, list[tuple[int, int, int]]] = {}
    turn = 0
    turn_of: dict[bytes | None, int] = {}
    keys = {key for index in wanted for key in messages[index].results}
    for index, piece in enumerate(messages):
        if keys.isdisjoint(piece.calls) and keys.isdisjoint(piece.results):
            turn += piece.speaker is not Speaker.ASSISTANT
            continue
        if piece.speaker is Speaker.ASSISTANT:
            for number, key in enumerate(piece.calls):
                if turn_of.get(key) != turn:
                    open_calls[key], turn_of[key] = [], turn
                occurrence = counts[key] = counts.get(key, -1) + 1
                open_calls[key].append((index, number, occurrence))
            continue
        turn += 1
        for number, key in enumerate(piece.results):
            waiting = open_calls.get(key)
            call = waiting.pop(0) if waiting else None
            if index in wanted:
                yield Pair(Place(index, number), call and Place(*call[:2]), call[2] if call else 0)


def answers_of(asked: Asked, pairs: Sequence[Pair]) -> Iterator[Answer]:
    read: dict[int, Message] = {}

    def message(index: int) -> Message:
        if index not in read:
            read[index] = asked.endpoint.wire.read_message(jsondoc.loads(asked.parts.messages[index]))
        return read[index]

    for pair in pairs:
        result = message(pair.result.message).results[pair.result.number]
        if pair.call:
            yield Answer(message(pair.call.message).calls[pair.call.number], result, pair.occurrence)
        elif result.call_id or result.name:
            yield Answer(Call(result.call_id, result.name or "", None), result, 0)
