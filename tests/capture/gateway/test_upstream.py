import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support import streams as s
from tests.support.provider import HANG
from tests.support.server import NOWHERE
from toolledger.capture.gateway.upstream import ProviderRequest
from toolledger.laptop.spool.offer import start_of
from toolledger.wires.table import WIRES


@pytest.fixture(scope="module")
def troubled(new_server, mock_provider, tmp_path_factory):
    """No key for Anthropic, nobody at OpenAI's address, little patience with Gemini, and an account for Vertex."""
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "project_id": "demo", "client_email": "ci-runner@demo.example"}
    file = tmp_path_factory.mktemp("google") / "account.json"
    file.write_text(json.dumps(account | {"private_key": key.decode(), "token_uri": f"{mock_provider.url}/token"}))
    config = f"""
        [providers.openai]
        base_url = "{NOWHERE}"
        [providers.gemini]
        base_url = "{mock_provider.url}"
        timeout_seconds = 0.5
        [providers.vertex]
        base_url = "{mock_provider.url}/prefix/"
        credentials_file = "{file}"
        location = "europe-west4"
        [[routes]]
        model = "gemini-*"
        provider = "vertex"
    """
    with new_server(config, env={"OPENAI_API_KEY": "unused", "GEMINI_API_KEY": "unused"}) as server:
        yield server


@pytest.mark.parametrize("header", ["authorization", "x-api-key", "x-goog-api-key", "x-toolledger-token"])
def test_our_token_is_replaced_by_the_providers_key(header, provider, user, provider_key):
    provider.answer(s.anthropic_whole("Hi."))
    value = f"Bearer {user.token}" if header == "authorization" else user.token

    assert user.ask("anthropic", headers={"authorization": None} | {header: value}).status_code == 200
    assert provider.received[0].headers["x-api-key"] == provider_key
    assert user.token not in str(provider.received[0].headers)


def test_a_clients_own_credential_passes_but_no_token_of_ours_does(provider, user, provider_key):
    provider.answer(s.anthropic_whole("Hi."))
    other = user.server.token("dev-2", "client", user.workspace)

    user.ask("anthropic", headers={"x-toolledger-token": user.token, "authorization": "Bearer own", "x-api-key": other})

    headers = provider.received[0].headers
    assert headers["authorization"] == "Bearer own"
    assert not any(secret in str(headers) for secret in (user.token, other, provider_key))


def test_a_clients_credential_never_follows_a_route_to_another_provider(provider, user, provider_key):
    provider.answer(s.gemini_whole("Hi."))
    headers = {"x-toolledger-token": user.token, "authorization": "Bearer my-own", "x-extra": "my-own"}

    assert user.ask("anthropic", model=s.GEMINI, headers=headers).status_code == 200
    assert provider.received[0].headers["x-goog-api-key"] == provider_key
    assert "my-own" not in str(provider.received[0].headers)


def test_a_key_that_the_provider_quotes_reaches_neither_client_nor_store(provider, user, provider_key):
    provider.answer({"error": {"message": f"{provider_key} is not valid"}}, 401)

    answer = user.ask("chat")

    assert provider_key not in answer.text + user.stored_text()
    assert user.requests()[0]["error"] == "[REDACTED_BY_GOVERNANCE] is not valid"


def test_the_servers_key_opens_no_other_part_of_the_providers_api(provider, user):
    provider.answer({"data": []})

    with_ours = user.server.http.get("/v1/files", headers={"authorization": f"Bearer {user.token}"})
    with_own = user.server.http.get(
        "/v1/files", headers={"authorization": "Bearer own", "x-toolledger-token": user.token}
    )

    assert (with_ours.status_code, with_own.json()) == (404, {"data": []})
    assert [sent.headers["authorization"] for sent in provider.received] == ["Bearer own"]


@pytest.mark.parametrize("wire", WIRES)
def test_no_token_is_401_and_a_reviewers_403_in_the_wires_format(wire, provider, user):
    reviewer = user.server.headers("reviewer-1", "reviewer", user.workspace)

    for status, headers in ((401, {"authorization": None}), (403, reviewer)):
        answer = user.ask(wire, headers=headers)
        assert answer.status_code == status
        assert answer.json() == WIRES[wire].error_body(status, answer.json()["error"]["message"])
    assert provider.received == []


@pytest.mark.parametrize(
    ("wire", "status", "cause", "ending"),
    [
        ("anthropic", 401, "set ANTHROPIC_API_KEY", "REJECTED"),
        ("chat", 502, f"openai at {NOWHERE} could not be reached", "FAILED"),
        ("gemini", 504, "was silent for 0.5 s", "FAILED"),
    ],
)
def test_a_provider_that_cannot_be_used_is_named_with_the_cause(
    wire, status, cause, ending, troubled, provider, user_of
):
    user = user_of(troubled)
    provider.stream(HANG, status=None)

    answer = user.ask(wire)

    [request] = user.requests()
    assert (answer.status_code, answer.json()) == (status, WIRES[wire].error_body(status, request["error"]))
    assert cause in request["error"]
    assert (request["status"], request["httpStatus"]) == (ending, status)


def test_vertex_is_signed_in_to_once_and_a_route_finds_its_project(troubled, provider, user_of):
    user = user_of(troubled)
    provider.answer({"access_token": "short-lived", "expires_in": 3600})
    provider.answer(s.gemini_whole("Hi."))
    provider.answer(s.gemini_whole("Hi."))
    path = f"/v1/projects/demo/locations/europe-west4/publishers/google/models/{s.GEMINI}:generateContent"

    assert user.ask("anthropic", model=s.GEMINI).json()["content"][0]["text"] == "Hi."
    assert user.post(path, s.gemini_history()).status_code == 200
    assert [(sent.path, sent.headers.get("authorization")) for sent in provider.received] == [
        ("/token", None),
        *[(f"/prefix{path}", "Bearer short-lived")] * 2,
    ]


@pytest.mark.parametrize("own_key", [None, "my-own-key"])
def test_a_split_token_works_only_with_both_its_parts_and_neither_goes_on(own_key, provider, provider_key, user):
    start, end = user.token[:-22], user.token[-22:]
    headers = {"authorization": None, "x-goog-api-key": own_key or start, "x-toolledger-token": own_key and start}
    path, body = s.request_to("gemini")
    provider.answer(s.gemini_whole("Hello."))

    assert user.post(path, body, headers).status_code == 401
    assert user.post(f"/with/{end}{path}", body, {"authorization": None}).status_code == 401
    assert user.post(f"/with/{end}/graphql", body, headers).status_code == 404
    assert user.post(f"/with/{end}{path}", body, headers).status_code == 200

    [received] = provider.received
    assert (received.path, received.headers["x-goog-api-key"]) == (path, own_key or provider_key)
    assert start not in str(received.headers)
    assert end not in user.stored_text()


def sealed_root(user):
    return "/as/" + user.server.http.get("/spool", headers={"x-api-key": user.token}).json()["sealed_token"]


@pytest.mark.parametrize("has_own_key", [True, False])
def test_a_sealed_token_in_the_address_names_the_user_and_goes_no_further(provider, provider_key, user, has_own_key):
    root, (path, body) = sealed_root(user), s.request_to("responses")
    key = "my-own-key" if has_own_key else start_of(user.token)
    provider.answer(s.responses_whole("Hello."))

    assert user.post(root + path, body, {"authorization": f"Bearer {key}"}).status_code == 200

    [received] = provider.received
    assert received.path == path
    assert received.headers["authorization"] == f"Bearer {key if has_own_key else provider_key}"
    assert user.requests("status") == [{"status": "COMPLETED"}]
    assert root not in user.stored_text()


def test_a_sealed_token_alone_spends_no_key_of_the_servers_and_opens_nothing_else(provider, user):
    root, (path, body) = sealed_root(user), s.request_to("responses")
    own_key = {"authorization": "Bearer my-own-key"}

    assert user.post(root + path, body, {"authorization": None}).status_code == 401
    assert user.post(root[:-8] + path, body, own_key).status_code == 401
    assert user.post(f"{root}/v1/messages", {"model": "gemini-2.5-pro"}, own_key).status_code == 404
    assert user.post("/hooks/codex", {}, {"authorization": f"Bearer {root.removeprefix('/as/')}"}).status_code == 401
    assert provider.received == []


@pytest.mark.parametrize(
    ("name", "root", "target", "reached"),
    [
        ("openai", "", "/v1/chat/completions", "/v1/chat/completions"),
        ("openai", "/v1", "/v1/chat/completions", "/v1/chat/completions"),
        ("openai", "/api/paas/v4", "/v1/models?limit=1", "/api/paas/v4/models?limit=1"),
        ("openai", "/v1beta/openai", "/v1/chat/completions", "/v1beta/openai/chat/completions"),
        ("openai", "/vllm", "/v1/responses", "/vllm/v1/responses"),
        ("anthropic", "/v1", "/v1/messages", "/v1/messages"),
        ("anthropic", "/v1/acme/anthropic", "/v1/messages", "/v1/acme/anthropic/v1/messages"),
        ("gemini", "/v1beta", "/v1beta/models/m:countTokens", "/v1beta/models/m:countTokens"),
    ],
)
def test_a_version_in_the_base_url_replaces_the_requests(name, root, target, reached):
    unused = {"title": "", "method": "POST", "headers": [], "secrets": [], "proxy": None, "timeout_seconds": 1}
    outgoing = ProviderRequest(provider=name, root=NOWHERE + root, target="", **unused)

    outgoing.set_target(target)

    assert outgoing.root + outgoing.target == NOWHERE + reached
