from collections import Counter
from pathlib import Path

import pytest

from tests.analysis.conftest import server, services, upstreams  # noqa: F401
from tests.analysis.recorder import Recorder
from toolledger.laptop.usage.meter import Meter
from toolledger.record.followers.rollup.checking import faults_in_rollup
from toolledger.rules.clients.fields import Fields


class Metered(Recorder):
    def file(self, *records, user="dev-1"):
        """Report the usage in one file of these records. Returns how many requests were new."""
        meter = Meter(Path())
        for record in records:
            meter.note(Fields(record))
        body = b"\n".join(report.encoded() for report in meter.take_news())
        response = self.server.http.post("/usage", content=body, headers=self.server.headers(user, workspace=self.name))
        assert (response.status_code, response.json().get("refused")) == (200, []), response.text
        return response.json()["new_requests"]

    async def usage(self, by, fields="requests tokens costMicrodollars", arguments=""):
        await self.roll_up()
        rows = self.ask(f"{{ usage(by: {by}, {arguments}) {{ key {fields} }} }}")["usage"]
        return {row.pop("key"): tuple(row.values()) if len(row) > 1 else next(iter(row.values())) for row in rows}

    async def tokens_by_session(self):
        await self.roll_up()
        return Counter(
            {one["sessionId"]: one["counts"]["tokens"] for one in self.conversations("sessionId counts { tokens }")}
        )

    async def faults(self):
        await self.roll_up()
        return [fault async for fault in faults_in_rollup(self.services.database) if self.name in fault]


@pytest.fixture
def here(server, services, workspace, upstreams):  # noqa: F811
    upstreams.reset()
    return Metered(server, services, workspace, upstreams.model)
