import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.analysis.conftest import server, upstreams  # noqa: F401
from tests.api.conftest import services  # noqa: F401
from tests.review.inbox import Inbox
from tests.support.processes import eventually
from tests.upkeep.conftest import services_with  # noqa: F401
from toolledger.common.sightings import Vantage
from toolledger.laptop.spool.report import DEVICE_HEADER
from toolledger.record.followers.devices.saving import save_notes
from toolledger.record.followers.devices.silence import count_silence
from toolledger.web.device_notes import DeviceNote, DeviceStatus

_TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
FRIDAY = _TODAY - timedelta(days=_TODAY.weekday() + 24, hours=-17)
"""Five in the afternoon, some weeks ago."""

_DEVICES = """query($where: DeviceFilter) { devices(filter: $where) { nodes {
    user machine state version lastReportedAt spool { waiting lost }
    clients { name version disconnectedAt vantages { vantage } } } } }"""


class Fleet(Inbox):
    def devices(self, **where):
        return self.ask(_DEVICES, where=where)["devices"]["nodes"]

    def device(self, that=bool):
        """The only one, once `that` holds for it."""
        return eventually(lambda: len(found := self.devices()) == 1 and that(found[0]) and found[0])

    def hook_with(self, status, user="dev-1"):
        told = status if isinstance(status, str) else json.dumps(status)
        headers = self.headers("client", user) | {DEVICE_HEADER: told}
        payload = {"hook_event_name": "Stop", "session_id": "s"}
        self.server.http.post("/hooks/claude-code", json=payload, headers=headers).raise_for_status()

    async def heard(self, *times, machine="laptop", installation=1, **fields):
        status = DeviceStatus(machine, installation=installation) if machine else None
        fields = {"user": "dev-1", "client": "claude-code", "vantage": Vantage.HOOK, "status": status} | fields
        await save_notes(self.services, self.name, [DeviceNote(at=at, machine=machine, **fields) for at in times])

    async def worked_until(self, at, **fields):
        await self.heard(at - timedelta(days=2), at, **fields)

    async def listen(self, since, until):
        await count_silence(self.services.database, self.name, since, until)

    def silent(self, fields="subject status"):
        return [tuple(item.values()) for item in self.items(fields, kind="silent")]


@pytest.fixture
def fleet(server, services, workspace, upstreams):  # noqa: F811
    upstreams.reset()
    return Fleet(server, services, workspace)


def vantages(device):
    return {client["name"]: {one["vantage"] for one in client["vantages"]} for client in device["clients"]}
