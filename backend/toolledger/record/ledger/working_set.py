"""The calls of one user that a batch has in hand: as they were stored, and as they are now. Pure."""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from toolledger.common.sightings import Kind
from toolledger.record.ledger.join import join
from toolledger.record.ledger.joined_call import SHORT_WAIT, JoinedCall, ids_of, matches_of
from toolledger.record.ledger.keys import span_keys
from toolledger.record.ledger.nesting import find_parent, has_parent_for_good, may_enclose
from toolledger.record.ledger.projection import as_parent, without_spare_results
from toolledger.record.ledger.session_places import FirstPlaces
from toolledger.record.ledger.stored_sightings import StoredSighting

_MAX_NESTING = 4


class WorkingSet:
    def __init__(self, workspace: str, user: str) -> None:
        self.workspace, self.user = workspace, user
        self.stored: dict[UUID, JoinedCall] = {}
        self.calls: dict[UUID, JoinedCall] = {}
        self.early: dict[bytes, StoredSighting] = {}
        """History that has no call yet, by its delivery."""
        self.places: FirstPlaces = {}
        self.doubted: set[UUID] = set()
        """Calls whose effects are derived afresh, and written if they differ."""
        self._by_clue: defaultdict[str | bytes, dict[UUID, None]] = defaultdict(dict)

    def load(self, call: JoinedCall) -> bool:
        """Take in a stored call, unless it is already in hand."""
        if call.id in self.stored:
            return False
        self.stored[call.id] = call
        self.put(call)
        return True

    def doubt(self, call: JoinedCall) -> None:
        self.load(call)
        self.doubted.add(call.id)

    def put(self, call: JoinedCall) -> None:
        self.calls[call.id] = call
        for sighting in call.sightings:
            for clue in (*_clues(sighting), *span_keys(sighting)):
                self._by_clue[clue][call.id] = None

    def add(self, sighting: StoredSighting) -> bool:
        """Join a sighting to its call. False means that it changed no call."""
        related = self._related(sighting)
        is_placed = self._place(sighting, related)
        if sighting.kind is Kind.HISTORY:
            if is_placed or any(other.delivery == sighting.delivery for call in related for other in call.sightings):
                self.early.pop(sighting.delivery, None)
            else:
                self.early.setdefault(sighting.delivery, sighting)
        elif is_placed and self.early:
            self._place_early(set(_clues(sighting)))
        return is_placed

    def _place_early(self, clues: set[str | bytes]) -> None:
        waiting = (sighting for sighting in self.early.values() if not clues.isdisjoint(_clues(sighting)))
        for sighting in sorted(waiting, key=lambda sighting: sighting.at):
            if self._place(sighting, [call for call in self._related(sighting) if _may_answer(sighting, call)]):
                del self.early[sighting.delivery]

    def _related(self, sighting: StoredSighting) -> list[JoinedCall]:
        clues = *_clues(sighting), *span_keys(sighting, of_relatives=True)
        ids = {id: None for clue in clues for id in self._by_clue.get(clue, ())}
        return [self.calls[id] for id in ids if id in self.calls]

    def _place(self, sighting: StoredSighting, related: list[JoinedCall]) -> bool:
        if (joined := join(sighting, related)) is None:
            return False
        for call in joined.replaced:
            del self.calls[call.id]
        for call in joined.calls:
            self.put(without_spare_results(call))
        return True

    def changed(self) -> list[JoinedCall]:
        return [call for call in self.calls.values() if call is not self.stored.get(call.id)]

    def outdated(self) -> list[JoinedCall]:
        """The stored form of each call that has changed or gone."""
        return [call for call in self.stored.values() if call is not self.calls.get(call.id)]

    def link_parents(self) -> None:
        named = {call.intent.parent_id for call in self.calls.values() if call.intent and call.intent.parent_id}
        enclosing = [call.id for call in self.calls.values() if may_enclose(call) or (named and named & call.ids)]
        # Each pass hands what a call inherits one level further down.
        for _ in range(_MAX_NESTING):
            relinked = list(self._relinked([self.calls[id] for id in enclosing]))
            self.calls.update((call.id, call) for call in relinked)
            if not any(map(may_enclose, relinked)):
                return

    def _relinked(self, enclosing: list[JoinedCall]) -> Iterator[JoinedCall]:
        for call in self.calls.values():
            parent = call.parent
            if (
                parent
                and parent.id not in self.stored
                and parent.id not in self.calls
                and has_parent_for_good(parent, call)
            ):
                continue  # its parent is not in hand, so it has not changed
            if parent or enclosing:
                found = find_parent(call, enclosing)
                linked = as_parent(self.user, found, inferred=not call.parent_key) if found else None
                if linked != parent:
                    yield JoinedCall(call.id, call.sightings, linked)


def _may_answer(history: StoredSighting, call: JoinedCall) -> bool:
    """A call that seems to have begun after its result was reported slowly, or else is a new one with the same id."""
    if call.intent and call.intent.request_id == history.request_id:
        return call.intent.at <= history.at  # a tool that the provider ran
    is_alike = any(sighting.match == history.match for sighting in call.sightings)
    return call.began <= history.at or (is_alike and call.began <= history.at + SHORT_WAIT)


def _clues(sighting: StoredSighting) -> list[str | bytes]:
    return [*ids_of(sighting), *matches_of(sighting), sighting.delivery]
