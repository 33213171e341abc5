"""What one import has read so far, with each entry counted once however many files hold it."""

from collections import Counter
from datetime import UTC, datetime
from enum import Enum, StrEnum, auto

from toolledger.common.errors import BadInput
from toolledger.common.hashing import hash_of
from toolledger.common.sightings import Kind, Outcome
from toolledger.laptop.transcripts.entries import Entry


class Fate(StrEnum):
    RAN = "ran"
    FAILED = "ran and failed"
    INTERRUPTED = "ran and were interrupted"
    REFUSED = "were denied or refused"
    UNKNOWN = "may or may not have run"
    MESSAGE = "message"


class Novelty(Enum):
    NEW = auto()
    COPY = auto()
    ORIGINAL = auto()
    """Of a copy that came before it, or a fuller account of the same call."""


class Census:
    def __init__(self) -> None:
        self.left_out: Counter[str] = Counter()
        self.copies = 0
        self.requests: set[str] = set()
        self._best: dict[bytes, tuple[tuple[int, float, float, str], Fate]] = {}

    def count(self, entry: Entry) -> Novelty:
        key = hash_of(entry.client, entry.key)
        vagueness = 2 * entry.is_unfinished + (entry.outcome is Outcome.UNKNOWN)
        rank = (vagueness, entry.at, entry.session_until or 0, entry.hook["session_id"])
        known = self._best.get(key)
        self.copies += known is not None
        if known and known[0] <= rank:
            return Novelty.COPY
        self._best[key] = rank, _fate_of(entry)
        return Novelty.ORIGINAL if known else Novelty.NEW

    def fates(self) -> Counter[Fate]:
        return Counter(fate for _, fate in self._best.values())


def _fate_of(entry: Entry) -> Fate:
    """As the server will read it."""
    try:
        call = entry.event(datetime.now(UTC)).sighting if entry.is_call else None
    except BadInput:  # the server will name the cause
        return Fate.UNKNOWN
    if call is None:
        return Fate.MESSAGE
    if call.kind is not Kind.RUN:
        return Fate.REFUSED if call.kind is Kind.REFUSAL else Fate.UNKNOWN
    return {Outcome.CANCELLED: Fate.INTERRUPTED, Outcome.FAILED: Fate.FAILED}.get(call.outcome, Fate.RAN)
