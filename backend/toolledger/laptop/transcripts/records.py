"""A transcript's lines, and pairing them by ids and times, since their order in the file proves nothing."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Generic, NamedTuple, TypeVar

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member
from toolledger.laptop.transcripts.entries import is_random
from toolledger.rules.clients.fields import Fields

T = TypeVar("T")


class Record(NamedTuple):
    at: float
    number: int
    """Its line, which settles the order of records with one time."""
    fields: Fields


def time_of(record: Fields) -> float:
    """Seconds since 1970, from the record's `timestamp`."""
    try:
        at = datetime.fromisoformat(record.required_text("timestamp"))
    except ValueError:
        raise BadInput("timestamp is not an ISO 8601 time") from None
    if (seconds := at.replace(tzinfo=at.tzinfo or UTC).timestamp()) < 0:
        raise BadInput("timestamp is before 1970")
    return seconds


def blocks_of(content: Json, *types: str) -> list[Json]:
    return [block for block in content if member(block, "type") in types] if isinstance(content, list) else []


class Answers(Generic[T]):
    """Finds what answered each call. A counted id recurs, so its answer is that of the last call before it."""

    def __init__(self) -> None:
        self._calls: defaultdict[str, list[Record]] = defaultdict(list)
        self._answers: defaultdict[str, list[tuple[Record, T]]] = defaultdict(list)

    def note_call(self, call_id: str, record: Record) -> None:
        self._calls[call_id].append(record)

    def note_answer(self, call_id: str, record: Record, answer: T) -> None:
        self._answers[call_id].append((record, answer))

    def is_asked(self, call_id: str) -> bool:
        return call_id in self._calls

    def to(self, call_id: str, call: Record) -> list[tuple[Record, T]]:
        """Oldest first."""
        answers = self._answers.get(call_id, [])
        if not is_random(call_id) and len(calls := self._calls[call_id]) > 1:
            end = min((other[:2] for other in calls if other[:2] > call[:2]), default=None)
            answers = [one for one in answers if call[:2] < one[0][:2] and (end is None or one[0][:2] < end)]
        return sorted(answers, key=lambda one: one[0][:2])
