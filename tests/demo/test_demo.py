import re
from datetime import timedelta

from tests.support.processes import eventually
from toolledger.common.ids import time_of


def test_the_demo_fills_a_workspace_of_its_own_with_a_week_of_every_kind_of_row(start_server):
    server = start_server()

    done = server.cli("demo")

    assert done.returncode == 0, done.stderr
    calls = server.sql("SELECT * FROM tool_calls ORDER BY id")

    def values(column):
        return {call[column] for call in calls} - {None}

    assert values("workspace") == {"demo"}
    assert timedelta(days=6) < time_of(calls[-1]["id"]) - time_of(calls[0]["id"]) < timedelta(days=7)
    assert values("client") == {"claude-code", "codex", "opencode", "gemini-cli", "pi"}
    assert values("state") == {"intended", "executed", "unattested"}
    assert (values("correlation"), values("verdict")) == ({"exact", "inferred"}, {"allow", "deny"})
    assert values("retained") == values("failed") == {True, False}
    assert values("skill") == {"new-service", "weekly-report"}
    assert values("project") == {f"git.example.com/shop/{name}" for name in ("storefront", "fulfilment", "reports")}
    risks = {risk for call in calls for risk in call["risks"] or ()}
    assert risks >= {"credential-file", "upload", "remote-script", "history-rewrite", "mass-delete"}
    assert len(values("artifact_type")) == 13
    assert server.sql("SELECT FROM findings WHERE scanner = 'secret' AND vantage = 'gateway'")
    assert {row["status"] for row in server.sql("SELECT status FROM ai_requests")} == {"completed"}
    silent = "SELECT subject FROM review_items WHERE kind = 'silent' ORDER BY subject"
    eventually(lambda: [subject for (subject,) in server.sql(silent)] == ["device", "session"])
    assert server.cli("doctor", "--store").returncode == 0
    assert server.http.get(re.search(r"http://\S+", done.stdout)[0]).is_redirect

    again = server.cli("demo")

    assert len(server.sql("SELECT FROM tool_calls")) == len(calls)
    assert server.http.get(re.search(r"http://\S+", again.stdout)[0]).is_redirect
