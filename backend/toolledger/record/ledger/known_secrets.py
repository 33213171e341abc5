"""The secrets that each user's reports have held, kept so that later reports lose them too, on any node.

A secret is known for good in the conversation that met it. For a day it is also known in whatever else that user's
agents do, as the tap often knows no session, and a sub-agent may have one of its own.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from asyncpg import PostgresError, Record
from cachetools import TTLCache

from toolledger.common import clock
from toolledger.common.errors import Unavailable
from toolledger.common.ids import conversation_id
from toolledger.rules.scanning import KnownSecret, KnownSecrets, Spread
from toolledger.store.database import Connection, Database, outages
from toolledger.store.tables.known_secrets import NO_CONVERSATION

ONE_DAY = timedelta(hours=24)
MAX_LOADED = 20_000
"""A user's newest spellings that a node reads."""

_REMEMBERED_USERS = 1_000
_REMEMBERED_SECONDS = 300
_READ_SECONDS = 1
_NONE = KnownSecrets()

_SINCE = f"""SELECT * FROM (
    SELECT wanted.place, known.*
    FROM unnest($1::text[], $2::text[], $3::bigint[]) WITH ORDINALITY AS wanted (workspace, user_name, change, place),
    LATERAL (SELECT * FROM known_secrets
             WHERE (workspace, user_name) = (wanted.workspace, wanted.user_name) AND change > wanted.change
             ORDER BY change DESC LIMIT {MAX_LOADED}) AS known) AS found ORDER BY change"""

log = logging.getLogger(__name__)


def known_secret_in(row: Mapping[str, Any] | Record) -> KnownSecret:
    return KnownSecret(*map(row.__getitem__, KnownSecret._fields))


class UserSecrets:
    """What this process knows of one user's."""

    def __init__(self) -> None:
        self.by_conversation: dict[UUID, KnownSecrets] = {}
        self.of_last_day = _NONE
        self.read_up_to: int | None = None

    def add(self, rows: Iterable[Mapping[str, Any]]) -> None:
        since = clock.now() - ONE_DAY
        by_conversation: defaultdict[UUID, list[KnownSecret]] = defaultdict(list)
        of_last_day = []
        for row in rows:
            by_conversation[row["conversation_id"]].append(secret := known_secret_in(row))
            if row["seen_at"] > since:
                of_last_day.append(secret)
        by_conversation.pop(NO_CONVERSATION, None)
        for conversation, secrets in by_conversation.items():
            self.by_conversation[conversation] = self.by_conversation.get(conversation, _NONE).adding(secrets)
        self.of_last_day = self.of_last_day.adding(of_last_day)


class Spreads:
    """The spread of each conversation in one report, and the rows for what they have learned."""

    def __init__(self, workspace: str, user: str, known: UserSecrets | None = None) -> None:
        self._workspace, self._user, self.known = workspace, user, known or UserSecrets()
        self._spreads: dict[UUID, tuple[Spread, datetime]] = {}

    def of_session(self, session: str | None, at: datetime, *, is_live: bool = True) -> Spread:
        return self.of(conversation_id(self._user, session) if session else None, at, is_live=is_live)

    def of(self, conversation: UUID | None, at: datetime, *, is_live: bool) -> Spread:
        """History knows only its own conversation's, so that the order of an import does not matter."""
        conversation = conversation or NO_CONVERSATION
        if conversation not in self._spreads:
            own = self.known.by_conversation.get(conversation, _NONE)
            self._spreads[conversation] = Spread(own, self.known.of_last_day if is_live else _NONE), at
        return self._spreads[conversation][0]

    def learned(self) -> Spread:
        return Spread(*(spread.found for spread, _ in self._spreads.values()))

    def rows(self) -> list[dict[str, Any]]:
        owner = {"workspace": self._workspace, "user_name": self._user, "is_new": True}
        return [
            secret._asdict() | owner | {"conversation_id": conversation, "seen_at": at}
            for conversation, (spread, at) in self._spreads.items()
            for secret in spread.found.by_digest.values()
        ]


class _Read:
    """The users whose secrets one statement reads."""

    def __init__(self) -> None:
        self.users: dict[tuple[str, str], UserSecrets] = {}
        self.done = asyncio.Event()


class SecretMemory:
    """Where other processes record too, each report first reads what is new. Reports that wait share that read."""

    def __init__(self, database: Database, *, alone: bool) -> None:
        self._database, self._alone = database, alone
        self._users: TTLCache[tuple[str, str], UserSecrets] = TTLCache(_REMEMBERED_USERS, _REMEMBERED_SECONDS)
        self._connection: Connection | None = None
        self._next = _Read()
        self._reader: asyncio.Task[None] | None = None

    def as_last_read(self, workspace: str, user: str) -> Spreads:
        if (known := self._users.get((workspace, user))) is None:
            known = self._users[workspace, user] = UserSecrets()
        return Spreads(workspace, user, known)

    async def up_to_date(self, workspace: str, user: str) -> Spreads:
        """In an outage it holds what was last read."""
        spreads = self.as_last_read(workspace, user)
        if not self._alone or spreads.known.read_up_to is None:
            read = self._next
            spreads.known = read.users.setdefault((workspace, user), spreads.known)
            if not self._reader or self._reader.done():
                self._reader = asyncio.create_task(self._read_in_turn())
            await read.done.wait()
        return spreads

    async def close(self) -> None:
        if self._reader:
            await self._reader
        self._disconnect()

    async def _read_in_turn(self) -> None:
        while self._next.users:
            read, self._next = self._next, _Read()
            try:
                await self._read(read.users)
            finally:
                read.done.set()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.terminate()
        self._connection = None

    async def _read(self, users: dict[tuple[str, str], UserSecrets]) -> None:
        known = list(users.values())
        try:
            async with asyncio.timeout(_READ_SECONDS):
                # It has a connection of its own, so that slow queries in the pool hold up no report.
                if not self._connection or self._connection.is_closed():
                    self._connection = await self._database.connect()
                with outages(self._connection):
                    changes = [one.read_up_to or 0 for one in known]
                    rows = await self._connection.fetch(_SINCE, *zip(*users, strict=True), changes)
        except (Unavailable, TimeoutError, PostgresError) as error:
            log.debug("known secrets could not be read: %s", error)
            self._disconnect()
            return
        new: defaultdict[int, list[Any]] = defaultdict(list)
        for row in rows:
            new[row["place"] - 1].append(row)
        for place, one in enumerate(known):
            one.read_up_to = new[place][-1]["change"] if new[place] else one.read_up_to or 0
            if new[place]:
                one.add(new[place])
