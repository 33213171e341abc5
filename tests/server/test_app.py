import re

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def test_health_needs_no_credential(server):
    assert server.http.get("/healthz").json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 401), ("[::1]:1", 401), ("127.0.0.1", 401), ("example.org", 400), ("localhost.example.org", 400)],
)
def test_only_the_servers_own_names_are_served(server, host, status):
    assert server.http.post("/graphql", json={}, headers={"host": host}).status_code == status


def test_the_socket_in_the_data_directory_serves_too_under_any_name(server):
    socket = server.data_dir / "toolledger.sock"

    with httpx.Client(transport=httpx.HTTPTransport(uds=str(socket))) as client:
        assert client.get("http://toolledger/metrics", headers=server.headers(role="admin")).status_code == 200


def test_files_in_the_data_directory_are_private(server):
    assert [path for path in (server.data_dir, *server.data_dir.iterdir()) if path.stat().st_mode & 0o077] == []


def test_a_websocket_on_a_plain_route_is_told_to_use_http(server):
    with pytest.raises(InvalidStatus) as refusal:
        connect(f"ws://127.0.0.1:{server.port}/hooks/codex", proxy=None)

    assert refusal.value.response.status_code == 426


def test_an_unknown_route_is_a_plain_404(server):
    assert server.http.get("/nothing").json() == {"error": "Not Found"}
    assert server.http.get("/healthz-of-another").status_code == 404


def test_metrics_are_for_the_operators_workspace(server, workspace):
    def metrics(**who):
        return server.http.get("/metrics", headers=server.headers(**who))

    assert server.http.get("/metrics").status_code == 401
    assert metrics(role="client").status_code == metrics(role="admin", workspace=workspace).status_code == 403
    assert 'toolledger_http_response_seconds_count{route="/metrics",status="403"}' in metrics(role="reviewer").text


def test_the_console_is_for_reviewers(server):
    assert server.http.get("/").headers["location"] == "/admin/"
    assert server.http.get("/admin/artifacts").status_code == 401
    assert server.http.get("/admin/artifacts", headers=server.headers(role="client")).status_code == 403


def test_any_console_path_is_the_app_and_its_files_are_cached(server):
    reviewer = server.headers(role="reviewer")

    page = server.http.get("/admin/a/%2e%2e/%2e%2e/__init__.py", headers=reviewer)
    script = server.http.get(re.search(r"/admin/assets/[^\"]+[.]js", page.text)[0], headers=reviewer)

    assert "script-src 'self';" in page.headers["content-security-policy"]
    assert page.headers["cache-control"] == "no-store"
    assert (script.headers["content-type"], script.headers["content-encoding"]) == ("text/javascript", "gzip")
    assert "immutable" in script.headers["cache-control"]
    assert server.http.get("/admin/assets/gone.js", headers=reviewer).status_code == 404


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("GET", "/imports", {"POST"}),
        ("GET", "/reports/judge", {"POST"}),
        ("GET", "/mcp/toolledger", {"POST"}),
        ("PUT", "/spool", {"GET", "POST"}),
        ("PUT", "/graphql", {"GET", "POST"}),
        ("GET", "/auth/sign-out", {"POST"}),
    ],
)
def test_a_wrong_method_is_told_the_right_ones(server, method, path, allowed):
    response = server.http.request(method, path, headers=server.headers(role="admin"))

    assert (response.status_code, response.json()) == (405, {"error": "Method Not Allowed"})
    assert set(response.headers["allow"].split(", ")) == allowed | {"OPTIONS"}


@pytest.mark.parametrize(
    "path", ["/imports", "/reports", "/reports/judge", "/reports/handles", "/reports/tools", "/spool", "/usage"]
)
def test_only_a_client_may_record(server, path):
    assert server.http.post(path).status_code == 401
    assert server.http.post(path, headers=server.headers(role="reviewer")).status_code == 403


@pytest.mark.parametrize("path", ["/healthz", "/metrics", "/admin/"])
def test_a_monitor_may_ask_with_head(server, path):
    assert server.http.head(path, headers=server.headers(role="admin")).status_code == 200
