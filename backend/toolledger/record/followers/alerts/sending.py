"""Sends the deliveries that are due. Each destination has a task of its own, so a slow one holds up no other."""

import asyncio
import logging
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from typing import Any

import aiohttp
from sqlalchemy import Select, inspect
from sqlmodel import col

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.ids import first_id_at, time_of
from toolledger.config.alerts import AlertSettings
from toolledger.record.followers.alerts.events import Alert, alert_of
from toolledger.record.followers.alerts.formats import FORMATS
from toolledger.record.followers.alerts.gathering import gather
from toolledger.record.followers.alerts.receivers import TIMEOUT_SECONDS, Answer, Receiver
from toolledger.store import journal
from toolledger.store.call_rows import AnySelect
from toolledger.store.database import Database
from toolledger.store.review_evidence import select_evidence
from toolledger.store.tables.alerts import AlertEventRow, DeliveryRow, DeliveryState, DeliveryType
from toolledger.web.feature import Job
from toolledger.web.services import Services

PAUSE_SECONDS = 0.5
MAX_BACKOFF = timedelta(minutes=15)
GIVE_UP_AFTER = timedelta(hours=72)
KEPT_FOR = timedelta(days=30)

_AT_ONCE = 10
_HOUR = 3600

_DELIVERIES = "alert_deliveries"
_DUE = "SELECT DISTINCT destination FROM alert_deliveries WHERE due_at <= now()"
# A claim only puts the next attempt off, so one that a crash cuts short is made again.
_CLAIMED = f"attempts = attempts + 1, attempted_at = now(), due_at = now() + interval '{TIMEOUT_SECONDS + 2} seconds'"
_NEXT = f"""(workspace, id) IN (SELECT workspace, id FROM alert_deliveries WHERE destination = $1 AND due_at <= now()
    ORDER BY due_at LIMIT {_AT_ONCE} FOR UPDATE SKIP LOCKED)"""
_SETTLED = "state = $3, answer = $4, due_at = now() + $5::interval"
_IF_PENDING = f"(workspace, id) = ($1, $2) AND state = '{DeliveryState.PENDING}'"

log = logging.getLogger(__name__)


def alert_jobs(services: Services) -> list[Job]:
    """Raises BadInput where a destination lacks its address or secret, so that the server does not start deaf."""
    for settings in services.config.alerts:
        Receiver(settings)
    sender = Sender(services)
    return [Job("alerts", PAUSE_SECONDS, sender.run), Job("old_deliveries", _HOUR, sender.forget_old)]


def backoff(attempts: int, answer: Answer) -> timedelta:
    return min(timedelta(seconds=max(2 ** min(attempts - 1, 20), answer.retry_after_seconds)), MAX_BACKOFF)


class Sender:
    def __init__(self, services: Services) -> None:
        self._services = services

    @property
    def _database(self) -> Database:
        return self._services.database

    async def run(self) -> None:
        """Returns when no destination is being sent to."""
        tasks: dict[str, asyncio.Task[None]] = {}
        async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as session:
            try:
                while True:
                    await gather(self._database)
                    async with self._database.reader.connect() as reading:
                        due = (await reading.exec_driver_sql(_DUE)).scalars().all()
                    for destination in set(due) - tasks.keys():
                        tasks[destination] = asyncio.create_task(self._serve(session, destination))
                    if not tasks:
                        return
                    await asyncio.wait(tasks.values(), timeout=PAUSE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                    for destination in [name for name, task in tasks.items() if task.done()]:
                        tasks.pop(destination).result()
            finally:
                for task in tasks.values():
                    task.cancel()
                await asyncio.gather(*tasks.values(), return_exceptions=True)

    async def _serve(self, session: aiohttp.ClientSession, destination: str) -> None:
        async with self._database.transaction() as connection:
            rows = await journal.update(connection, _DELIVERIES, _CLAIMED, _NEXT, destination)
        claimed: list[Any] = [SimpleNamespace(**dict(row)) for row in rows]
        await asyncio.gather(*(self._attempt(session, delivery) for delivery in claimed))

    async def _attempt(self, session: aiohttp.ClientSession, delivery: DeliveryRow) -> None:
        alerts = await self._alerts_in(delivery)
        if not alerts and delivery.type != DeliveryType.TEST:
            return await self._settle(delivery, DeliveryState.DROPPED, "What it told of was erased or withdrawn")
        answer = await self._send(session, delivery, alerts)
        if answer.is_accepted:
            return await self._settle(delivery, DeliveryState.SENT, answer.words)
        if delivery.attempts == 1:
            log.warning("An alert to %s was not delivered: %s", delivery.destination, answer.words)
        if delivery.type == DeliveryType.TEST or datetime.now(UTC) - time_of(delivery.id) > GIVE_UP_AFTER:
            return await self._settle(delivery, DeliveryState.FAILED, answer.words)
        return await self._settle(delivery, DeliveryState.PENDING, answer.words, backoff(delivery.attempts, answer))

    async def _send(self, session: aiohttp.ClientSession, delivery: DeliveryRow, alerts: Sequence[Alert]) -> Answer:
        # Another node may still have the destination, or this one may be given it back, so that is tried again too.
        if not (settings := self._settings_of(delivery)):
            return Answer(False, "The destination is not in the config file")
        try:
            receiver = Receiver(settings)
        except BadInput as error:
            return Answer(False, str(error))
        body = FORMATS[settings.format](delivery, alerts, self._services.public_url)
        return await receiver.send(session, f"msg_{delivery.id.hex}", jsondoc.dumps(body))

    def _settings_of(self, delivery: DeliveryRow) -> AlertSettings | None:
        serving = (settings for settings in self._services.config.alerts if settings.serves(delivery.workspace))
        return next((settings for settings in serving if settings.destination == delivery.destination), None)

    async def _alerts_in(self, delivery: DeliveryRow) -> list[Alert]:
        """Read at each attempt, so that nothing erased goes out."""
        listed: AnySelect = Select(*inspect(AlertEventRow).columns).where(
            col(AlertEventRow.workspace) == delivery.workspace, col(AlertEventRow.id).in_(delivery.event_ids)
        )
        async with self._database.reader.connect() as reading:
            events: list[Any] = sorted(await reading.execute(listed), key=lambda row: delivery.event_ids.index(row.id))
            rows = await reading.execute(select_evidence(delivery.workspace, [row.evidence_id for row in events]))
            evidence: dict[Any, Any] = {row.id: row for row in rows}
        url = self._services.public_url
        return [alert_of(event, evidence[event.evidence_id], url) for event in events if event.evidence_id in evidence]

    async def _settle(
        self, delivery: DeliveryRow, state: DeliveryState, answer: str, wait: timedelta | None = None
    ) -> None:
        async with self._database.transaction() as connection:
            values = delivery.workspace, delivery.id, state, answer, wait
            await journal.update(connection, _DELIVERIES, _SETTLED, _IF_PENDING, *values)

    async def forget_old(self) -> None:
        first_kept = first_id_at(datetime.now(UTC) - KEPT_FOR)
        with journal.because(journal.Reason.EXPIRED):
            async with self._database.transaction() as connection:
                await journal.delete(connection, _DELIVERIES, "id < $1 AND due_at IS NULL", first_kept)
