from datetime import UTC, datetime

import httpx
import pytest

from tests.support.server import bearer
from toolledger.auth import SESSION_COOKIE
from toolledger.auth.attempts import MAX_FAILURES
from toolledger.server.sessions import MAX_SIGN_INS


@pytest.fixture
def visitor(server):
    with httpx.Client(base_url=server.url, trust_env=False) as visitor:
        yield visitor


def viewer(visitor, **headers):
    return visitor.post("/graphql", json={"query": "{ viewer { workspace } }"}, headers=headers)


def test_a_link_signs_one_browser_in_once(server, visitor, workspace):
    link = server.cli("open", "--workspace", workspace).stdout.strip()

    first, second = visitor.get(link), httpx.get(link, trust_env=False)

    assert {"HttpOnly", "SameSite=Lax"} <= set(first.headers.get_list("set-cookie")[0].split("; "))
    assert viewer(visitor).json()["data"] == {"viewer": {"workspace": workspace}}
    assert (second.status_code, "toolledger open" in second.text) == (401, True)


def test_an_old_link_is_refused(server, visitor, workspace):
    link = server.sign_in_link(workspace)
    server.sql("UPDATE tokens SET expires_at = now() WHERE workspace = $1", workspace)

    assert visitor.get(link).status_code == 401


def test_signing_out_ends_the_session_on_the_server(server, visitor, workspace):
    visitor.get(server.sign_in_link(workspace))
    copied = f"{SESSION_COOKIE}={visitor.cookies[SESSION_COOKIE]}"

    assert visitor.post("/auth/sign-out").status_code == 303
    assert viewer(visitor, cookie=copied).status_code == 401


@pytest.mark.parametrize("origin", ["http://example.org", "null", "http://["])
def test_another_site_cannot_act_with_the_cookie(server, visitor, workspace, origin):
    visitor.get(server.sign_in_link(workspace))

    for path in ("/graphql", "/auth/token", "/auth/device", "/auth/sign-out"):
        assert visitor.post(path, json={}, headers={"origin": origin}).status_code == 403


def test_a_token_cannot_make_tokens(server, visitor):
    assert visitor.post("/auth/token", headers=server.headers()).status_code == 401
    assert visitor.post("/auth/token", headers={"cookie": f"{SESSION_COOKIE}={server.token()}"}).status_code == 403


def test_failed_sign_ins_are_limited_by_address(server, visitor, workspace):
    guesser = {"x-forwarded-for": "192.0.2.7"}

    answers = [visitor.get("/auth/link?code=x", headers=guesser) for _ in range(2 * MAX_FAILURES + 1)]

    refused = [answer for answer in answers if answer.status_code == 429]
    assert (answers[0].status_code, refused[0].headers["retry-after"]) == (401, "60")
    assert visitor.get(server.sign_in_link(workspace)).status_code == 303


def test_an_invitation_outlasts_being_fetched_and_signs_one_reviewer_in(server, visitor, workspace):
    link = server.cli("token", "invite", "--user", "reviewer-1", "--days", "2", "--workspace", workspace).stdout.strip()

    assert "reviewer-1" in httpx.get(link, trust_env=False).text
    assert visitor.post(link, headers={"origin": "http://example.org"}).status_code == 403
    assert visitor.post(link).headers["location"] == f"/admin/@{workspace}/"
    assert httpx.post(link, trust_env=False).status_code == 401
    [sign_in] = server.graphql("{ signIns { nodes { role label expiresAt } } }", workspace=workspace)["signIns"][
        "nodes"
    ]
    assert (sign_in["role"], sign_in["label"]) == ("REVIEWER", "Invitation")
    assert (datetime.fromisoformat(sign_in["expiresAt"]) - datetime.now(UTC)).days == 1


def test_a_revoked_invitation_signs_nobody_in(server, visitor, workspace):
    invitation = server.graphql('mutation { invite(user: "reviewer-1") { id url } }', workspace=workspace)["invite"]

    server.graphql("mutation ($id: ID!) { revokeToken(id: $id) }", {"id": invitation["id"]}, workspace=workspace)

    assert visitor.post(invitation["url"]).status_code == 401


def test_a_request_acts_in_the_workspace_that_it_names_or_in_none(server, visitor, workspace):
    for name in (workspace, f"{workspace}-2"):
        visitor.get(server.sign_in_link(name))

    def ask(name, **headers):
        query = {"query": "{ viewer { workspace workspaces } }"}
        return visitor.post("/graphql", params={"workspace": name}, json=query, headers=headers)

    both = [workspace, f"{workspace}-2"]
    assert ask(workspace).json()["data"]["viewer"] == {"workspace": workspace, "workspaces": both}
    assert ask("default").status_code == 401
    assert ask(workspace, **server.headers(role="admin")).status_code == 403
    assert visitor.get("/admin/audit?after=1").headers["location"] == f"/admin/@{workspace}-2/audit?after=1"
    assert visitor.get("/admin/@default/").status_code == 401


def test_a_browser_keeps_its_latest_sign_ins_and_signs_out_of_all(server, visitor, workspace):
    names = [f"{workspace}-{number}" for number in range(MAX_SIGN_INS + 1)]
    for name in [*names, names[-1]]:
        visitor.get(server.sign_in_link(name))
    good = "SELECT workspace FROM tokens WHERE workspace = ANY($1) AND kind = 'session' AND revoked_at IS NULL"

    assert sorted(row[0] for row in server.sql(good, names)) == sorted(names[1:])
    visitor.post("/auth/sign-out")
    assert server.sql(good, names) == []


def test_a_reviewers_token_cannot_make_its_own_client_token(server, workspace):
    token, query = server.token("reviewer-1", "reviewer", workspace), {"query": "mutation { createOwnToken { id } }"}

    for headers in (bearer(token), {"cookie": f"{SESSION_COOKIE}={token}"}):
        assert server.http.post("/graphql", json=query, headers=headers).status_code == 403


def test_a_reader_on_another_machine_is_told_no_path(server, visitor):
    page = visitor.get("/admin/", headers={"x-forwarded-for": "192.0.2.8"})

    assert "<pre>toolledger open</pre>" in page.text
    assert str(server.data_dir) in visitor.get("/admin/").text
