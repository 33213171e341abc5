"""The limits on signing in and on tokens."""

import socket
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import jwt
import pytest

from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from tests.support.oidc import Provider
from toolledger.auth import Auth, attempts, links, oidc, service
from toolledger.auth.attempts import MAX_FAILURES, WINDOW_SECONDS, Attempts
from toolledger.auth.tokens import MAX_LABEL_CHARACTERS, MAX_LIFETIME_DAYS, MAX_USER_CHARACTERS, lifetime_of
from toolledger.common.errors import BadInput, ToolledgerError, Unauthenticated, Unavailable
from toolledger.common.principal import Principal, Role
from toolledger.config.access import OidcSettings
from toolledger.server.sign_in import FLOW_COOKIE, FLOW_SECONDS


@pytest.fixture
async def auth(database):
    return await Auth.open(database)


def status_of(limit, address="an office", *, succeeds=False):
    try:
        with limit.attempt(address):
            if not succeeds:
                raise Unauthenticated("wrong")
    except ToolledgerError as error:
        return error.status
    return 200


def test_an_address_is_refused_after_its_last_failure_until_the_window_ends(monkeypatch):
    clock, limit = SimpleNamespace(monotonic=lambda: 0), Attempts()
    monkeypatch.setattr(attempts, "time", clock)

    assert {status_of(limit) for _ in range(MAX_FAILURES - 1)} == {401}
    assert {status_of(limit, succeeds=True) for _ in range(10 * MAX_FAILURES)} == {200}
    assert [status_of(limit), status_of(limit, succeeds=True), status_of(limit, "elsewhere")] == [401, 429, 401]
    clock.monotonic = lambda: WINDOW_SECONDS - 0.001
    assert status_of(limit, succeeds=True) == 429
    clock.monotonic = lambda: WINDOW_SECONDS
    assert status_of(limit, succeeds=True) == 200


async def test_a_tokens_lifetime(auth, workspace):
    issued = await auth.issue(
        Principal(workspace, "dev-1", Role.CLIENT), by="t", lifetime=lifetime_of(MAX_LIFETIME_DAYS)
    )

    assert (auth.claims(issued.token).expires_at - datetime.now(UTC)).days == MAX_LIFETIME_DAYS - 1
    with pytest.raises(BadInput, match="days"):
        lifetime_of(MAX_LIFETIME_DAYS + 1)


@pytest.mark.parametrize(("field", "letter", "limit"), [("user", "🙂", MAX_USER_CHARACTERS), ("workspace", "w", 63)])
async def test_a_name(auth, workspace, field, letter, limit):
    def named(length):
        return Principal(**{"workspace": workspace, "user": "dev-1", "role": Role.CLIENT, field: letter * length})

    assert auth.claims((await auth.issue(named(limit), by="t")).token).principal == named(limit)
    with pytest.raises(BadInput, match=f"1 to {limit} "):
        await auth.issue(named(limit + 1), by="t")


async def test_a_sign_in_links_lifetime(auth, database, workspace):
    admin = Principal(workspace, "admin-1", Role.ADMIN)

    async def redeemed_after(age):
        code = await auth.issue_link_code(admin, by="t")
        async with database.transaction() as connection:
            aged = "UPDATE tokens SET expires_at = expires_at - $2::interval WHERE workspace = $1"
            await connection.execute(aged, workspace, age)
        return (await auth.find_link(code, use_up=True)).principal

    assert await redeemed_after(links.LINK_LIFETIME - timedelta(minutes=1)) == admin
    with pytest.raises(Unauthenticated, match="expired"):
        await redeemed_after(links.LINK_LIFETIME)


async def test_more_tokens_than_are_remembered_all_keep_their_meaning(auth, workspace, monkeypatch):
    monkeypatch.setattr(service, "CACHED_TOKENS", 2)
    users = [f"dev-{number}" for number in range(4)]
    revoked, *good = [await auth.issue(Principal(workspace, user, Role.CLIENT), by="t") for user in users]
    await auth.revoke(workspace, by="t", token_id=revoked.id)

    for _ in range(2):
        assert [auth.claims(issued.token).principal.user for issued in good] == users[1:]
        with pytest.raises(Unauthenticated, match="revoked"):
            auth.claims(revoked.token)


async def test_an_identity_provider_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(oidc, "TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        provider = oidc.IdentityProvider(OidcSettings(issuer=url, client_id="any"), url)

        with pytest.raises(Unavailable, match="Timeout"):
            await provider.begin()


async def test_the_time_that_a_user_has_at_the_identity_provider(start_server, database_url, auth):
    with Provider() as provider:
        server = start_server(provider.config, env=provider.env, database_url=database_url)
        provider.add_user("reviewer-1", groups=["security"])
        leaving = server.http.get("/auth/login")
        callback = server.http.post(leaving.headers["location"], data={"sub": "reviewer-1"}).headers["location"]
        flow = jwt.decode(leaving.cookies[FLOW_COOKIE], auth.secret("sign-in"), ["HS256"])

        def back_after(seconds):
            aged = jwt.encode(flow | {"exp": flow["exp"] - seconds}, auth.secret("sign-in"))
            return httpx.get(callback, cookies={FLOW_COOKIE: aged}, trust_env=False)

        assert "took too long" in back_after(FLOW_SECONDS).text
        assert back_after(FLOW_SECONDS - 120).status_code == 303


async def test_a_labels_length(auth, workspace):
    dev = Principal(workspace, "dev-1", Role.CLIENT)

    assert await auth.issue(dev, by="t", label="x" * MAX_LABEL_CHARACTERS)
    for label in ("x" * (MAX_LABEL_CHARACTERS + 1), "a\u202eb"):
        with pytest.raises(BadInput, match="printable"):
            await auth.issue(dev, by="t", label=label)
