import re
from pathlib import Path

import pytest

from tests.support.hooks import report
from tests.support.postgres import sql
from tests.support.processes import eventually
from tests.support.server import toolledger
from tests.upkeep.test_commands import run
from toolledger.common.errors import BadInput, TooLarge
from toolledger.common.principal import Principal, Role
from toolledger.common.signed_notes import PrivateKey, PublicKey
from toolledger.record.proof.evidence import gathering
from toolledger.record.proof.evidence.checking import check_evidence
from toolledger.record.proof.evidence.file import assembled, taken_apart
from toolledger.store import journal
from toolledger.store.database import Database

DATA = Path(__file__).parents[1] / "data" / "proof"
REVIEWER = Principal("default", "reviewer-1", Role.REVIEWER)
MARKUP = "</script><script>alert(1)</script><!--\n<img src=x onerror=alert(2)>"
SEAL = "{ toolCalls { nodes { seal { state entry reason checkpoint { size note } } } } }"


async def evidence_of_first(store):
    conversation = store.one("SELECT conversation_id FROM tool_calls WHERE session_id = 'first'")
    return await gathering.evidence_file(store.database, REVIEWER, "a test", gathering.conversation(conversation))


def download(server, workspace, role="reviewer", **query):
    return server.http.get("/api/evidence", params=query, headers=server.headers("r", role, workspace))


async def test_a_conversation_is_whole_and_says_nothing_of_another(store):
    file = await evidence_of_first(store)

    summary, faults = check_evidence(file, [store.database.notary.key.public])
    assert faults == []
    assert re.match(r"calls: 2, hook events: 4, requests: 2, message lists: 1, findings: \d+, bodies", summary[1])
    assert b"rm -rf build" in file.partition(b"<script")[0]
    others = store.sql("SELECT id::text, artifact_digest FROM tool_calls WHERE session_id = 'second'")
    clues = [b"blueberry", b"dev-2", b"second", others[0][0].encode(), others[0][1].hex().encode()]
    assert [clue for clue in clues if clue in file] == []


async def test_any_edit_of_the_file_and_any_other_key_are_found(store):
    file, key = await evidence_of_first(store), store.database.notary.key.public

    assert check_evidence(file.replace(b"rm -rf build", b"ls", 1), [key])[1] == [
        "the file was changed after it was signed"
    ]
    assert "the file is not signed by this key" in check_evidence(file, [PrivateKey.of("toolledger").public])[1]
    for broken in (file + b"<p>Approved</p>", file[:-100], b""):
        with pytest.raises(BadInput, match="not a whole evidence file"):
            check_evidence(broken, [key])


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        (rb"\"tool\":\"Bash\"", rb"\"tool\":\"Read\"", "differs from its entry"),
        (rb"{\"command\":\"rm -rf build\"}", rb"{\"command\":\"ls\"}", "does not match its digest"),
        (rb'"number":', rb'"number":1', "is not under the checkpoint"),
    ],
)
async def test_signing_an_edited_file_again_does_not_mend_its_proofs(store, old, new, fault):
    file, key = await evidence_of_first(store), store.database.notary.key
    assert old in file

    signed_again = assembled("", taken_apart(file.replace(old, new))[2], key)

    assert fault in check_evidence(signed_again, [key.public])[1][0]


async def test_a_changed_call_gets_no_evidence(store):
    id = store.one("UPDATE tool_calls SET input_summary = 'ls' WHERE tool = 'Bash' RETURNING id")

    with pytest.raises(gathering.Unproven, match=f"{id} differs from the journal"):
        await evidence_of_first(store)


async def test_an_entry_under_an_unknown_key_gets_no_evidence(store):
    async with Database(store.url) as stranger, stranger.transaction() as connection:
        await journal.update(connection, "tool_calls", "input_summary = 'ls'", "tool = 'Bash'")

    with pytest.raises(gathering.Unproven, match="unknown key"):
        await evidence_of_first(store)


@pytest.mark.parametrize("limit", ["MAX_EVIDENCE_ROWS", "MAX_EVIDENCE_BODY_BYTES"])
async def test_too_much_is_refused(store, monkeypatch, limit):
    monkeypatch.setattr(gathering, limit, 1)

    with pytest.raises(TooLarge, match="holds at most"):
        await evidence_of_first(store)


def test_a_file_of_an_earlier_release_still_checks():
    """`vectors.go` accepts this file too."""
    key = PublicKey.parse((DATA / "evidence.key").read_text())

    assert check_evidence((DATA / "evidence.html").read_bytes(), [key])[1] == []


def test_the_commands_write_a_filters_calls_and_check_them_without_a_store(recorded, databases, tmp_path):
    file, copy = tmp_path / "evidence.html", databases.copy_of(recorded.database_url)
    run(recorded, "evidence", "--where", "tool=Bash", "-o", file, "--database-url", copy)
    key = run(recorded, "checkpoint", "--key").strip()

    checked = toolledger("verify", "--evidence", file, "--key", key, "--data-dir", tmp_path / "none")

    assert (checked.returncode, "calls: 1," in checked.stdout) == (0, True)
    assert b"apricot" not in file.read_bytes()
    assert not (tmp_path / "none").exists()


def test_the_api_serves_a_reviewers_own_workspace_and_keeps_text_as_text(server, workspace):
    report(server, MARKUP, workspace=workspace, tool_name=MARKUP)
    [call] = server.graphql("{ toolCalls { nodes { conversationId } } }", workspace=workspace)["toolCalls"]["nodes"]
    key = PublicKey.parse(server.graphql("{ integrity { key } }", workspace=workspace)["integrity"]["key"])

    file = download(server, workspace, conversation=call["conversationId"]).content

    assert check_evidence(file, [key])[1] == []
    assert [file.count(markup) for markup in (b"<script", b"</script", b"<!--", b"<img")] == [1, 1, 1, 0]
    assert download(server, f"{workspace}-2", conversation=call["conversationId"]).status_code == 404
    assert download(server, workspace, "client", conversation=call["conversationId"]).status_code == 403
    assert download(server, workspace, filter='{"tool": "none"}').status_code == 404
    refused = [{}, {"conversation": "x"}, {"filter": "{"}, {"filter": "[1]"}, {"filter": '{"no": 1}'}, {"tool": "x"}]
    assert [download(server, workspace, **query).status_code for query in refused] == [400] * len(refused)
    trail = server.graphql("{ auditEvents { nodes { detail } } }", workspace=workspace)["auditEvents"]["nodes"]
    assert {"detail": f"evidence of conversation {call['conversationId']}"} in trail


def test_a_call_is_sealed_within_seconds_and_unproven_once_edited(server, workspace):
    def seal():
        return server.graphql(SEAL, workspace=workspace)["toolCalls"]["nodes"][0]["seal"]

    report(server, "make", workspace=workspace)
    assert seal()["state"] in ("PENDING", "SEALED")
    eventually(lambda: seal()["state"] == "SEALED")
    assert seal()["entry"] < seal()["checkpoint"]["size"]

    server.sql("UPDATE tool_calls SET reason = 'edited' WHERE workspace = $1", workspace)
    unproven = seal()
    server.sql("UPDATE tool_calls SET reason = NULL WHERE workspace = $1", workspace)

    assert unproven == {"state": "UNPROVEN", "entry": None, "reason": None, "checkpoint": None}


def test_the_page_spells_out_what_would_mislead_and_draws_a_result_as_its_text(server, workspace):
    hidden = "a\u202eb\x00c"
    code = "{[" * 50 + "\nsecond line"
    report(server, hidden, "PostToolUse", workspace=workspace, cwd=f"/{hidden}", tool_response={"stdout": code})

    page = download(server, workspace, filter='{"tool": "Bash"}').text.partition("<script")[0]

    assert not {"\u202e", "\x00"} & set(page)
    assert r"<pre>a\u202eb\u0000c</pre>" in page
    assert f"<summary>Result</summary><div><pre>{code}</pre></div>" in page


def test_a_file_that_cannot_be_written_is_not_in_the_audit_trail(recorded, databases, tmp_path):
    copy = databases.copy_of(recorded.database_url)

    done = recorded.cli("evidence", "--where", "tool=Bash", "-o", tmp_path / "none" / "e.html", "--database-url", copy)

    assert "cannot write" in done.stderr
    assert sql(copy, "SELECT FROM audit_events WHERE action = 'export'") == []
