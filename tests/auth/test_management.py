from tests.support.processes import eventually
from tests.support.server import bearer

CREATE = 'mutation ($days: Int! = 365) { createToken(user: "dev-1", role: REVIEWER, days: $days) { id token } }'


def ask(server, token, query="{ viewer { user } }"):
    return server.http.post("/graphql", json={"query": query}, headers=bearer(token))


def test_an_admin_creates_lists_and_revokes_and_all_of_it_is_recorded(server, workspace):
    issued = server.graphql(CREATE, {"days": 3}, workspace=workspace)["createToken"]
    listing = '{ tokens(user: "dev-1") { nodes { id status issuedBy } } }'

    assert server.graphql("{ viewer { workspace } }", token=issued["token"])["viewer"]["workspace"] == workspace
    assert server.graphql(listing, workspace=workspace)["tokens"]["nodes"] == [
        {"id": issued["id"], "status": "EXPIRING", "issuedBy": "admin-1"}
    ]
    assert server.graphql("mutation ($id: ID!) { revokeToken(id: $id) }", {"id": issued["id"]}, workspace=workspace)
    assert ask(server, issued["token"]).status_code == 401
    trail = server.graphql("{ auditEvents(first: 2) { nodes { actor action detail } } }", workspace=workspace)
    assert trail["auditEvents"]["nodes"] == [
        {"actor": "admin-1", "action": "token.revoked", "detail": f"{issued['id']} of dev-1"},
        {"actor": "admin-1", "action": "token.created", "detail": f"{issued['id']} for dev-1 as reviewer"},
    ]


def test_a_reviewer_manages_nothing(server, workspace):
    token = server.token("reviewer-1", "reviewer", workspace)
    queries = [CREATE, "{ tokens { nodes { id } } }", "{ auditEvents { nodes { id } } }"]

    for query in [*queries, 'mutation { revokeUser(user: "reviewer-1") }', 'mutation { revokeToken(id: "x") }']:
        answer = ask(server, token, query)
        assert (answer.status_code, "needs the role admin" in answer.text) == (403, True)


def test_the_command_line_creates_lists_and_revokes_while_the_server_runs(server, workspace):
    env = {"TOOLLEDGER_WORKSPACE": workspace}
    token = server.cli("token", "create", "--user", "dev-2", "--role", "reviewer", env=env).stdout.removesuffix("\n")
    assert ask(server, token).status_code == 200

    token_id, status, _, _, *holder = server.cli("token", "list", env=env).stdout.splitlines()[1].split()
    assert (status, holder) == ("active", ["reviewer", "dev-2"])
    assert server.cli("token", "revoke", token_id, env=env).stdout == "Revoked: 1\n"
    eventually(lambda: ask(server, token).status_code == 401)


def test_no_token_reaches_a_row_or_the_log(server, workspace):
    token = server.graphql(CREATE, workspace=workspace)["createToken"]["token"]
    ask(server, token, "not a query")

    rows = server.sql("SELECT t::text FROM tokens t UNION ALL SELECT a::text FROM audit_events a")
    assert token.rpartition(".")[2] not in str([row[0] for row in rows]) + server.log
