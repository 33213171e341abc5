"""Tokens that renew themselves. Time passes by a change to the store and to the clock that `Auth` reads."""

import asyncio
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.support.processes import eventually
from toolledger.auth import Auth, service
from toolledger.common.errors import Unauthenticated
from toolledger.common.principal import Principal, Role
from toolledger.laptop.spool import Connection
from toolledger.laptop.spool.offer import start_of
from toolledger.web.services import in_background

DAY = 86400


@pytest.fixture
def issue(database, workspace):
    async def issue(days_left, *, renews=True):
        """A token of 90 days, of which the rest have passed."""
        auth, who = await Auth.open(database), Principal(workspace, "dev-1", Role.CLIENT)
        issued = await auth.issue(who, by="dev-1", lifetime=timedelta(days_left), renews=renews)
        async with database.transaction() as connection:
            await connection.execute("UPDATE tokens SET renewal_days = 90 WHERE id = $1 AND $2", issued.id, renews)
        return issued

    return issue


@pytest.fixture
def refusal_after(monkeypatch):
    def refusal_after(days, auth, issued):
        with monkeypatch.context() as patch:
            patch.setattr(service, "time", SimpleNamespace(time=lambda: time.time() + days * DAY))
            try:
                auth.claims(issued.token)
            except Unauthenticated as error:
                return str(error)
        return None

    return refusal_after


async def saved(auth, database, issued):
    async with in_background(auth.uses.keep_saving()):
        while True:
            async with database.transaction() as connection:
                if await connection.fetchval("SELECT last_used_at FROM tokens WHERE id = $1", issued.id):
                    return
            await asyncio.sleep(0.05)


async def test_a_use_after_weeks_renews_it_on_running_and_new_nodes(database, issue, refusal_after):
    issued = await issue(days_left=20)
    used_at, running = await Auth.open(database), await Auth.open(database)
    assert "expired" in refusal_after(21, running, issued)

    used_at.identify({"x-api-key": issued.token})
    await saved(used_at, database, issued)

    async with in_background(running.follow()):
        while refusal_after(89, running, issued):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    started_later = await Auth.open(database)
    assert refusal_after(89, started_later, issued) is None
    assert "expired" in refusal_after(91, started_later, issued)


async def test_an_ordinary_token_is_not_renewed(database, issue, refusal_after):
    issued, auth = await issue(days_left=20, renews=False), await Auth.open(database)

    auth.identify({"x-api-key": issued.token})
    await saved(auth, database, issued)

    assert "expired" in refusal_after(21, await Auth.open(database), issued)


async def test_revoking_stops_a_renewal_that_is_under_way(database, workspace, issue):
    issued, auth = await issue(days_left=20), await Auth.open(database)
    auth.identify({"x-api-key": issued.token})

    await auth.revoke(workspace, by="admin-1", token_id=issued.id)
    await saved(auth, database, issued)

    async with database.transaction() as connection:
        assert await connection.fetchval("SELECT expires_at FROM tokens WHERE id = $1", issued.id) == issued.expires_at


@pytest.mark.parametrize("vantage", ["hook", "gateway"])
def test_past_the_date_in_its_text_a_renewed_token_works_and_renews(server, workspace, vantage):
    issued = server.issue(Principal(workspace, "dev-1", Role.CLIENT), lifetime=timedelta(days=-50), renews=True)
    renewed = "renewal_days = 90, renewed_at = now(), expires_at = now() + interval '20 days'"
    server.sql(f"UPDATE tokens SET {renewed} WHERE id = $1", issued.id)
    start = start_of(issued.token)
    split = f"/with/{issued.token.removeprefix(start)}/v1/messages", start
    path, token = split if vantage == "gateway" else ("/hooks/claude-code", issued.token)

    eventually(lambda: "expired" not in server.http.post(path, json={}, headers={"x-toolledger-token": token}).text)

    is_renewed = "SELECT expires_at > now() + interval '89 days' FROM tokens WHERE id = $1"
    eventually(lambda: server.sql(is_renewed, issued.id)[0][0])
    assert Connection("", issued.token, "", "").expiry_warning() is None
