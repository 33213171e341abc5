import gzip
import json
import os
import random
import re
import secrets
import string
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.server import toolledger
from tests.support.transcripts import DATA, SCENARIOS, calls_in, files_of, lines, observed
from toolledger.common import zstd
from toolledger.laptop.transcripts.entries import MAX_BATCH_ENTRIES
from toolledger.laptop.transcripts.imported_files import SETTLED_SECONDS

RAN = sum(call["ran"] for scenario in SCENARIOS for call in observed(scenario)["calls"])
ASKED = {call.call_id for name in SCENARIOS for path in files_of(name) for call in calls_in(path.read_bytes())}
CALL = "toolu_01AAAAAAAAAAAAAAAAAAAAAA"


@pytest.fixture(scope="module")
def server(new_server):
    """Its store is verified here, and other tests edit the shared one."""
    with new_server() as server:
        yield server


@pytest.fixture
def home(tmp_path):
    return {"HOME": tmp_path, "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""}


@pytest.fixture
def run_import(server, workspace, home):
    """As a developer who has only the team's URL and a client token."""

    def run_import(*paths, status=0):
        done = toolledger("import", *paths, "--url", server.url, "--token", server.token(workspace=workspace), env=home)
        assert done.returncode == status, done.stderr
        return done

    return run_import


@pytest.fixture
def rows(server, workspace):
    def rows(columns, table="tool_calls", where="TRUE"):
        statement = f"SELECT {columns} FROM {table} WHERE workspace = $1 AND {where} ORDER BY id"
        return [tuple(row) for row in server.sql(statement, workspace)]

    return rows


def as_of(start, data):
    """The transcript, as if it had begun at `start`."""
    stamp = re.compile(r'(?<="timestamp":")[^"]+')
    shift = start - datetime.fromisoformat(stamp.search(data)[0])
    return stamp.sub(lambda found: (datetime.fromisoformat(found[0]) + shift).isoformat(), data)


def prompt(text, number, at):
    head = {"type": "user", "sessionId": "s-1", "uuid": f"u-{number}", "timestamp": at.isoformat()}
    return head | {"message": {"content": text}}


def test_each_run_is_one_row_however_often_it_is_imported(run_import, rows):
    summary = run_import(DATA).stdout
    assert f"({len(ASKED)} new to the ledger)" in summary
    assert f"{len(ASKED) - RAN} were denied or refused" in summary
    calls, events = rows("id, change"), rows("id", "plugin_usage_events")
    assert rows("source, state", where="refusal IS NULL") == [("transcript", "unattested")] * RAN
    assert len(rows("id", where="parent_id IS NOT NULL")) == 4
    assert "(0 new to the ledger)" in run_import(DATA, "--all").stdout
    assert (rows("id, change"), rows("id", "plugin_usage_events")) == (calls, events)


def test_what_hooks_reported_doubles_no_row_prompt_reply_or_skill(server, workspace, run_import, rows, tmp_path):
    headers = server.headers(workspace=workspace)
    for scenario in SCENARIOS:
        for hook in observed(scenario)["hooks"]:
            server.http.post(f"/hooks/{scenario.partition('/')[0]}", json=hook, headers=headers).raise_for_status()
        for path in files_of(scenario):
            (tmp_path / path.name).write_text(as_of(datetime.now(UTC) - timedelta(seconds=3), path.read_text()))
    said = "(kind = 'prompt' OR skill IS NOT NULL OR text_excerpt = 'All done.')"
    calls, events = rows("tool_use_id"), rows("session_id, kind, vantage", "plugin_usage_events", said)
    run_import(tmp_path)
    assert sorted(rows("tool_use_id")) == sorted({*calls, *zip(ASKED)})
    assert rows("session_id, kind, vantage", "plugin_usage_events", said) == events
    assert rows("outcome", where="outcome = 'unknown'") == []  # Codex's hooks have no exit code


def test_a_hook_stands_for_one_prompt_near_it_in_time(server, workspace, run_import, rows, tmp_path):
    hook = {"hook_event_name": "UserPromptSubmit", "session_id": "s-1", "prompt": "Go on"}
    server.http.post("/hooks/claude-code", json=hook, headers=server.headers(workspace=workspace))
    times = [datetime.now(UTC) - timedelta(seconds=age) for age in (3600, 2, 1)]
    (tmp_path / "s.jsonl").write_bytes(lines(*(prompt("Go on\n", *numbered) for numbered in enumerate(times))))
    run_import(tmp_path)
    assert rows("vantage", "plugin_usage_events") == [("transcript",), ("transcript",), ("hook",)]


def test_a_file_that_has_grown_adds_only_its_new_entries(run_import, rows, tmp_path):
    whole = {tmp_path / path.name: path.read_bytes() for name in SCENARIOS if "fail" in name for path in files_of(name)}
    for path, data in whole.items():
        path.write_bytes(data[: len(data) * 3 // 5])
    assert "cut short" in run_import(tmp_path).stderr
    assert 0 < len(rows("id")) < 6
    for path, data in whole.items():
        path.write_bytes(data)
    run_import(tmp_path)
    assert (len(rows("id")), len(rows("id", "plugin_usage_events", "kind = 'prompt'"))) == (6, 2)


def session(name, *turns):
    """Each turn is a minute and what the user says in it, and has a call and a reply."""
    for minute, text in turns:
        use = {"type": "tool_use", "id": f"{CALL}{minute}", "name": "Bash", "input": {"command": text}}
        result = {"type": "tool_result", "tool_use_id": use["id"], "content": "ok"}
        for second, (type, content) in enumerate([("user", text), ("assistant", [use]), ("user", [result])]):
            head = {"type": type, "sessionId": name, "uuid": f"u-{minute}-{second}", "message": {"content": content}}
            yield head | {"timestamp": f"2025-06-01T10:{minute:02}:{second:02}Z"}


def thread(name, minute, *calls):
    """An old Codex fork gives its copies its own time, and does not name its parent."""
    head = {"timestamp": f"2025-06-01T11:{minute:02}:00Z", "type": "response_item"}
    yield head | {"type": "session_meta", "payload": {"id": name}}
    for id in calls:
        yield head | {"payload": {"type": "function_call", "call_id": CALL + id, "name": "shell", "arguments": "{}"}}
        yield head | {"payload": {"type": "function_call_output", "call_id": CALL + id, "output": "ok"}}


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_files_and_lines_gives_one_ledger(run_import, rows, tmp_path, seed):
    turns, chance = [(1, "one"), (2, "two"), (3, "three")], random.Random(seed)
    files = [list(session(f"s-{count}", *turns[:count])) for count in (1, 2, 3)]
    files += [list(thread("t-1", 1, "a")), list(thread("t-2", 2, "a", "b"))]
    paths = [tmp_path / f"{number}.jsonl" for number in range(len(files))]
    for age, (path, records) in enumerate(zip(paths, chance.sample(files, len(files)), strict=True)):
        path.write_bytes(lines(*chance.sample(records, len(records))))
        os.utime(path, (age, age))
    for some in (paths[:2], paths[2:]) if seed % 2 else [paths]:
        run_import(*some)
    assert rows("session_id") == [("s-1",), ("s-2",), ("s-3",), ("t-1",), ("t-2",)]
    prompts = rows("session_id, text_excerpt", "plugin_usage_events", "kind = 'prompt'")
    assert prompts == [("s-1", "one"), ("s-2", "two"), ("s-3", "three")]
    assert len(rows("id", "plugin_usage_events")) == 3  # a call is not also an event


def test_importing_again_corrects_what_was_recorded_wrongly(server, workspace, run_import, rows, tmp_path):
    errors = {1: "This command requires approval", 2: "[Request interrupted by user for tool use]", 3: "Exit code 1"}
    records, earlier = list(session("s-1", *((minute, "ls") for minute in errors))), []
    for record, (minute, error) in zip(records[2::3], errors.items(), strict=True):
        record["message"]["content"][0] |= {"content": error, "is_error": True}
        call = {"tool_use_id": f"{CALL}{minute}", "tool_name": "Bash", "tool_input": {"command": "ls"}}
        hook = call | {"hook_event_name": "PostToolUseFailure", "error": error, "session_id": "s-1"}
        at = datetime.fromisoformat(record["timestamp"]).timestamp()
        earlier.append(
            {"client": "claude-code", "name": "tool_result", "at": at, "key": call["tool_use_id"], "hook": hook}
        )
    server.http.post("/imports", content=lines(*earlier), headers=server.headers(workspace=workspace))
    ids = rows("id", where="state = 'unattested'")
    (tmp_path / "s.jsonl").write_bytes(lines(*records))

    assert "Corrected or completed 3 earlier entries" in run_import(tmp_path).stdout
    assert rows("state, refusal, artifact_excerpt") == [
        ("intended", "denied", errors[1]),
        ("intended", None, errors[2]),
        ("unattested", None, errors[3]),
    ]
    assert rows("id")[::2] == ids[::2]
    assert "Corrected" not in run_import(tmp_path).stdout
    assert server.cli("doctor", "--store").returncode == 0


def test_a_forks_copy_of_a_prompt_that_hooks_reported_is_not_kept(server, workspace, run_import, rows, tmp_path):
    hook = {"hook_event_name": "UserPromptSubmit", "session_id": "s-1", "prompt": "Go on"}
    server.http.post("/hooks/claude-code", json=hook, headers=server.headers(workspace=workspace))
    now = datetime.now(UTC)
    original = [prompt("Go on", 1, now - timedelta(seconds=2))]
    fork = [one | {"sessionId": "s-2"} for one in (*original, prompt("Stop", 2, now))]
    for name, records in (("fork.jsonl", fork), ("original.jsonl", original)):
        (tmp_path / name).write_bytes(lines(*records))
        run_import(tmp_path / name)
    assert rows("session_id, text_excerpt", "plugin_usage_events") == [("s-1", "Go on"), ("s-2", "Stop")]


def test_calls_that_share_a_counted_id_and_an_input_are_two_rows(run_import, rows, tmp_path):
    data = lines(*session("s-1", (1, "ls"), (2, "ls"))).decode()
    (tmp_path / "s.jsonl").write_text(re.sub(CALL + r"\d", "call_0", data))
    run_import(tmp_path)
    run_import(tmp_path)
    assert rows("tool_use_id") == [("call_0",)] * 2


def test_with_no_argument_it_reads_the_usual_places_as_the_connected_user(server, workspace, home, rows, tmp_path):
    claude, codex = (files_of(f"{client}/mcp_error")[0].read_bytes() for client in ("claude-code", "codex"))
    files = {".claude/projects/p/a.jsonl": claude, ".codex/archived_sessions/b.jsonl.zst": zstd.compress(codex)}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(data)
    token = server.token("dev-7", workspace=workspace)
    assert toolledger("connect", "pi", "--url", server.url, "--token", token, env=home).returncode == 0
    assert toolledger("import", env=home).returncode == 0
    assert rows("user_name") == [("dev-7",)] * 4


def test_on_the_servers_machine_it_needs_no_token(server, workspace, home, rows):
    done = server.cli("import", DATA / "codex" / "apply_patch", "--workspace", workspace, env=home)
    assert (done.returncode, rows("tool")) == (0, [("apply_patch",)])


def test_faults_are_named_by_file_and_line_and_the_rest_goes_in(run_import, rows, tmp_path):
    at = datetime(2025, 1, 2, 3, tzinfo=UTC)
    many = lines(*(prompt(f"Prompt \ud800 {number}", number, at) for number in range(2 * MAX_BATCH_ENTRIES)))
    (tmp_path / "a.jsonl").write_bytes(b"{\n" + many + lines(prompt("Early", "x", at.replace(year=1900))))
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(many)[:-20])
    faults = run_import(tmp_path).stderr
    assert f"{tmp_path}/a.jsonl:1: not valid JSON" in faults
    assert f"{tmp_path}/a.jsonl:{2 * MAX_BATCH_ENTRIES + 2}: " in faults
    assert re.search(r"b\.jsonl\.gz:\d+: the rest cannot be read", faults)
    assert len(rows("id", "plugin_usage_events")) == 2 * MAX_BATCH_ENTRIES


def test_an_imported_secret_is_redacted(run_import, rows, tmp_path):
    key = "AKIA" + "".join(secrets.choice(string.ascii_uppercase + "234567") for _ in range(16))
    (tmp_path / "s.jsonl").write_bytes(lines(prompt(f"Use {key}", 1, datetime.now(UTC))))
    run_import(tmp_path)
    [(excerpt,)] = rows("text_excerpt", "plugin_usage_events")
    assert excerpt.startswith("Use ")
    assert key not in excerpt


def test_finding_nothing_says_where_it_looked(run_import, tmp_path):
    assert f"no transcripts in {tmp_path}/.claude/projects" in run_import(status=1).stderr


def test_the_route_takes_bounded_batches_from_clients(server, workspace):
    def post(body, role="client"):
        return server.http.post("/imports", content=body, headers=server.headers(role=role, workspace=workspace))

    hook = {"hook_event_name": "PreToolUse", "tool_name": "Bash"}
    start = json.dumps({"client": "codex", "name": "x", "at": 1, "key": "k", "hook": hook})
    assert [place for place, _ in post(f"{start}\n[]").json()["refused"]] == [0, 1]
    assert post("{}\n" * (MAX_BATCH_ENTRIES + 1)).status_code == 413
    assert post(start, "reviewer").status_code == 403
    assert server.http.post("/imports", content=start).status_code == 401


def test_an_unchanged_file_is_passed_over_until_the_ledger_may_lack_it(server, workspace, run_import, rows, tmp_path):
    (folder := tmp_path / "history").mkdir()
    said = lines(prompt("One", 1, datetime.now(UTC)))
    (whole := folder / "whole.jsonl").write_bytes(said)
    (folder / "damaged.jsonl").write_bytes(b"{\n" + lines(prompt("Two", 2, datetime.now(UTC))))
    time.sleep(SETTLED_SECONDS)

    def files_read(*options):
        return int(re.search(r"Importing (\d+)", run_import(folder, *options).stdout)[1])

    assert [files_read(), files_read(), files_read("--all")] == [2, 1, 2]
    server.cli("erase", "--workspace", workspace, "--session", "s-1", "--yes", check=True)
    assert (files_read(), len(rows("id", "plugin_usage_events"))) == (2, 2)

    before = whole.stat()
    whole.write_bytes(said.replace(b"u-1", b"u-3"))
    os.utime(whole, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (files_read(), len(rows("id", "plugin_usage_events"))) == (2, 3)
