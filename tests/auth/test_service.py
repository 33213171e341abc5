import asyncio
from datetime import timedelta

import jwt
import pytest

from toolledger.auth import SESSION_COOKIE, Auth
from toolledger.common.errors import BadInput, Forbidden, NotFound, Unauthenticated
from toolledger.common.principal import Principal, Role
from toolledger.store.database import Database
from toolledger.web.services import in_background


@pytest.fixture
async def auth(database):
    return await Auth.open(database)


@pytest.fixture
def dev(workspace):
    return Principal(workspace, "dev-1", Role.CLIENT)


async def refusal(auth, token):
    async with in_background(auth.follow()):
        while True:
            try:
                auth.claims(token)
            except Unauthenticated as error:
                return str(error)
            await asyncio.sleep(0.05)


@pytest.mark.parametrize("header", ["x-toolledger-token", "authorization", "x-api-key", "x-goog-api-key"])
async def test_another_nodes_token_works_at_once_in_each_header(database, auth, dev, header):
    token = (await (await Auth.open(database)).issue(dev, by="admin-1")).token

    assert auth.identify({header: f"bearer {token}" if header == "authorization" else token}) == dev


async def test_our_own_header_leaves_the_others_to_the_provider(auth, dev):
    token = (await auth.issue(dev, by="admin-1")).token

    assert auth.identify({"x-toolledger-token": token, "authorization": "Bearer theirs"}) == dev


async def test_a_token_that_we_did_not_sign_is_refused(auth, dev):
    token = (await auth.issue(dev, by="admin-1")).token
    payload, header = jwt.decode(token, options={"verify_signature": False}), {"kid": "first"}
    others = [jwt.encode(payload, b"k" * 32, headers=header), jwt.encode(payload, None, "none", headers=header)]

    for wrong in ["", "x", "a.b.c", "é.é.é", token[:-4], jwt.encode(payload, b"k" * 32), *others]:
        with pytest.raises(Unauthenticated):
            auth.identify({"x-api-key": wrong})


async def test_an_expired_token_says_when(auth, dev):
    issued = await auth.issue(dev, by="admin-1", lifetime=timedelta(seconds=-1))

    with pytest.raises(Unauthenticated, match=f"expired on {issued.expires_at:%Y-%m-%d}"):
        auth.claims(issued.token)


async def test_a_revocation_reaches_running_and_new_nodes(database, auth, dev):
    issued, kept = await auth.issue(dev, by="admin-1"), await auth.issue(dev, by="admin-1")
    other = await Auth.open(database)
    other.claims(issued.token)

    assert await auth.revoke(dev.workspace, by="admin-1", token_id=issued.id) == 1

    for node in (auth, other, await Auth.open(database)):
        assert "revoked" in await refusal(node, issued.token)
        assert node.claims(kept.token).principal == dev


async def test_a_token_cannot_be_revoked_from_another_workspace(auth, dev):
    issued = await auth.issue(dev, by="admin-1")

    with pytest.raises(NotFound):
        await auth.revoke("another", by="admin-1", token_id=issued.id)


async def test_a_rotated_key_keeps_old_tokens_until_it_is_retired(databases, dev):
    async with Database(databases.migrated()) as database:
        auth, node = await Auth.open(database), await Auth.open(database)
        fingerprint_key, old = auth.secret("fingerprint"), (await auth.issue(dev, by="admin-1")).token
        async with in_background(node.follow()):
            await auth.rotate_key("default", by="admin-1", retire_old=False)
        new = (await auth.issue(dev, by="admin-1")).token

        assert jwt.get_unverified_header(new)["kid"] != jwt.get_unverified_header(old)["kid"]
        assert node.claims(old).principal == node.claims(new).principal == dev
        assert await auth.rotate_key("default", by="admin-1", retire_old=True) == 2
        assert "retired" in await refusal(node, old)
        assert node.secret("fingerprint") == fingerprint_key


@pytest.mark.parametrize(
    ("workspace", "user"), [("a b", "dev"), ("", "dev"), ("a/b", "dev"), ("a", ""), ("a", "x\0"), ("a", "x" * 201)]
)
async def test_names_that_cannot_be_shown_are_refused(auth, workspace, user):
    with pytest.raises(BadInput):
        await auth.issue(Principal(workspace, user, Role.CLIENT), by="admin-1")


@pytest.mark.parametrize(
    ("method", "headers", "allowed"),
    [
        ("POST", {"sec-fetch-site": "same-origin"}, True),
        ("POST", {"origin": "http://host:1"}, True),
        ("GET", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, True),
        ("POST", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, False),
        ("GET", {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"}, False),
        ("POST", {"sec-fetch-site": "same-site"}, False),
        ("GET", {"origin": "http://host:2"}, False),
        ("POST", {"origin": "null"}, False),
    ],
)
async def test_the_cookie_serves_only_its_own_origin(auth, dev, method, headers, allowed):
    token = (await auth.issue(dev, by="admin-1")).token
    headers = headers | {"host": "host:1", "cookie": f'other={{"a": 1}}; {SESSION_COOKIE}={token}'}

    if allowed:
        assert auth.identify_viewer(method, headers) == dev
    else:
        with pytest.raises(Forbidden):
            auth.identify_viewer(method, headers)
    with pytest.raises(Unauthenticated):
        auth.identify(headers)
