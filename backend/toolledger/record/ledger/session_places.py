"""A session's first place, from which its calls take what their own reports leave out."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from msgspec.structs import asdict

from toolledger.common import clock
from toolledger.common.ids import new_id
from toolledger.common.places import Place
from toolledger.record.ledger.changes import Changes
from toolledger.store.database import Connection
from toolledger.store.tables.calls import StaleRangeRow
from toolledger.store.tables.effects import SessionPlaceRow

_LOAD = f"""SELECT found.* FROM unnest($1::text[], $2::uuid[]) AS wanted(workspace, id), LATERAL (
    SELECT workspace, id, at, is_unsettled, {", ".join(Place.__struct_fields__)} FROM session_places
    WHERE (workspace, id) = (wanted.workspace, wanted.id) OFFSET 0) AS found"""


class FirstPlace(NamedTuple):
    at: datetime
    place: Place
    is_unsettled: bool = False

    def with_report(self, at: datetime, place: Place) -> "FirstPlace":
        """The earlier of the two, completed by the other. One that names no folder comes last."""
        if (not place.cwd, at, place.cwd or "") < (not self.place.cwd, self.at, self.place.cwd or ""):
            return self._replace(at=at, place=place.completed_by(self.place))
        return self._replace(place=self.place.completed_by(place))


FirstPlaces = dict[UUID, FirstPlace | None]
"""By conversation; None for one that is known to have no place."""


async def load_places(connection: Connection, wanted: Iterable[tuple[str, FirstPlaces, Iterable[UUID | None]]]) -> None:
    """For each (workspace, places, conversations), add to `places` the conversations that it lacks."""
    missing: dict[tuple[str, UUID], FirstPlaces] = {}
    for workspace, places, conversations in wanted:
        for conversation in conversations:
            if conversation and conversation not in places:
                missing[workspace, conversation], places[conversation] = places, None
    if missing:
        for workspace, conversation, at, is_unsettled, *place in await connection.fetch(
            _LOAD, *zip(*missing, strict=True)
        ):
            missing[workspace, conversation][conversation] = FirstPlace(at, Place(*place), is_unsettled)


def with_reports(
    places: Mapping[UUID, FirstPlace | None], reports: Iterable[tuple[UUID, datetime, Place]]
) -> dict[UUID, FirstPlace]:
    """The first places that these (conversation, time, place) change."""
    news: dict[UUID, FirstPlace] = {}
    for conversation, at, place in reports:
        known = news.get(conversation) or places[conversation]
        news[conversation] = known.with_report(at, place) if known else FirstPlace(at, place)
    return {conversation: first for conversation, first in news.items() if first != places[conversation]}


def store_place(changes: Changes, workspace: str, user: str, conversation: UUID, first: FirstPlace) -> None:
    row = {"workspace": workspace, "id": conversation, "user_name": user, "project": first.place.project}
    changes.put(SessionPlaceRow, row | asdict(first.place) | {"at": first.at, "is_unsettled": first.is_unsettled})


def recount(changes: Changes, workspace: str, user: str, conversation: UUID) -> None:
    """Its requests and events count for its project, so the rollup goes through all of it again."""
    now = clock.now()
    whole = {"first_id": UUID(int=0), "last_id": new_id(now + timedelta(days=1))}
    row = {"workspace": workspace, "id": new_id(now), "user_name": user, "conversation_id": conversation}
    changes.insert(StaleRangeRow, row | whole)
