import re

import httpx
import pytest

from tests.support.oidc import SETTINGS, Provider, new_key
from tests.support.processes import free_port
from tests.support.server import bearer
from toolledger.auth.oidc import secret_method
from toolledger.common.errors import Unavailable


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(new_server, provider):
    with new_server(provider.config, env=provider.env) as server:
        yield server


@pytest.fixture
def visitor(server):
    with httpx.Client(base_url=server.url, trust_env=False) as visitor:
        yield visitor


def way_back(visitor, user, page="/admin/"):
    """The callback's URL, after the user has signed in at the provider."""
    authorize = visitor.get("/auth/login", params={"next": page}).headers["location"]
    return visitor.post(authorize, data={"sub": user}).headers["location"]


def viewer(visitor):
    return visitor.post("/graphql", json={"query": "{ viewer { user role } }"})


def test_the_sign_in_page_offers_the_provider_and_remembers_the_page(server, visitor):
    page = visitor.get("/admin/tool-calls?tool=x")

    assert page.status_code == 401
    assert f"{server.url}/auth/login?next=%2Fadmin%2Ftool-calls%3Ftool%3Dx" in page.text


def test_a_claim_makes_a_reviewer_who_returns_to_the_page(provider, visitor):
    provider.add_user("reviewer-1", groups=["security"])

    landed = visitor.get(way_back(visitor, "reviewer-1", "/admin/traces"))

    assert landed.headers["location"] == "/admin/traces"
    assert viewer(visitor).json()["data"]["viewer"] == {"user": "reviewer-1@example.com", "role": "REVIEWER"}


def test_a_developer_gets_a_client_token_by_signing_in(server, provider, visitor):
    provider.add_user("dev-1")

    offer = visitor.get(way_back(visitor, "dev-1"), follow_redirects=True)
    token = re.search(r'id="token">([^<]+)', visitor.post(offer.url).text)[1]

    assert server.http.post("/hooks/codex", json={"hook_event_name": "New"}, headers=bearer(token)).status_code == 200
    assert visitor.get("/admin/").status_code == 403
    listed = server.graphql('{ tokens(user: "dev-1@example.com") { nodes { role } } }')
    assert listed["tokens"]["nodes"] == [{"role": "CLIENT"}]


@pytest.mark.parametrize("claims", [{"email": "guest@example.org"}, {"email_verified": False}])
def test_whoever_no_grant_names_is_not_admitted(provider, visitor, claims):
    provider.add_user("guest", **claims)

    assert visitor.get(way_back(visitor, "guest")).status_code == 403
    assert viewer(visitor).status_code == 401


@pytest.mark.parametrize(
    "fault",
    [
        {"id_token": {"aud": "another-client"}},
        {"id_token": {"iss": "https://id.example.org"}},
        {"id_token": {"nonce": "another"}},
        {"id_token": {"exp": 1}},
        {"id_token": {"sub": "another-user"}},
        {"signed_with": new_key()},
    ],
)
def test_a_wrong_id_token_signs_nobody_in(provider, visitor, fault):
    provider.add_user("reviewer-4", groups=["security"], **fault)

    assert visitor.get(way_back(visitor, "reviewer-4")).status_code == 401
    assert viewer(visitor).status_code == 401


def test_a_callback_works_only_in_the_browser_that_began_it(server, provider, visitor):
    provider.add_user("reviewer-2", groups=["security"])
    callback = way_back(visitor, "reviewer-2")

    assert httpx.get(callback, trust_env=False).status_code == 401
    assert visitor.get(re.sub(r"state=[^&]+", "state=other", callback)).status_code == 401
    assert visitor.get(re.sub(r"code=[^&]+", "code=other", callback)).status_code == 401
    assert visitor.get(callback).status_code == 303


def test_a_sign_in_never_leads_to_another_site(provider, visitor):
    provider.add_user("reviewer-3", groups=["security"])

    assert visitor.get(way_back(visitor, "reviewer-3", "//example.org/admin/")).headers["location"] == "/admin/"


@pytest.mark.parametrize(
    ("listed", "method"),
    [
        (None, "client_secret_basic"),
        (["client_secret_post", "client_secret_basic"], "client_secret_basic"),
        (["private_key_jwt", "client_secret_post"], "client_secret_post"),
    ],
)
def test_the_secret_is_sent_in_a_way_that_the_provider_lists(listed, method):
    assert secret_method({"token_endpoint_auth_methods_supported": listed}) == method


def test_a_provider_that_takes_no_secret_is_told_apart():
    with pytest.raises(Unavailable, match="private_key_jwt"):
        secret_method({"token_endpoint_auth_methods_supported": ["private_key_jwt"]})


def test_a_provider_that_is_away_stops_only_signing_in(start_server):
    server = start_server(SETTINGS.format(issuer=f"http://127.0.0.1:{free_port()}"), env={"OIDC_SECRET": "any"})

    page = server.http.get("/auth/login")

    assert (page.status_code, server.is_healthy()) == (503, True)
    assert "identity provider" in page.text
