import codecs
import copy
import io
import json
import os
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.histories import found_in, records_of_each_session
from tests.support.transcripts import SCENARIOS, files_of, read
from tests.support.usage import as_lines, claude_reply
from toolledger.common.errors import BadInput
from toolledger.common.jsonparts import LEFT_OUT
from toolledger.laptop import transcripts
from toolledger.laptop.transcripts.entries import MAX_LINE_BYTES
from toolledger.laptop.usage.meter import Meter

SAMPLES = [files_of(scenario)[0].read_bytes() for scenario in ("claude-code/mcp_error", "codex/code_mode_mixed")]
samples = pytest.mark.parametrize("data", SAMPLES, ids=["claude-code", "codex"])
RESAVED = {
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
    "no last newline": bytes.rstrip,
    "nuls after a crash": lambda data: data.replace(b"\n", b"\n\0\0\0", 3),
}


@samples
@pytest.mark.parametrize("change", RESAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(data, change):
    assert read(RESAVED[change](data)) == (read(data)[0], {})


@samples
@pytest.mark.parametrize(
    ("line", "cause"),
    [(b'{"type":', "not valid JSON"), (b"[1]", "not a JSON object"), (b"\xff", "utf-8"), (b"[" * 5000, "nested")],
    ids=["broken", "array", "binary", "deep"],
)
def test_a_damaged_line_is_named_and_the_rest_is_read(data, line, cause):
    first, rest = data.split(b"\n", 1)
    events, faults = read(b"\n".join([first, line, rest]))
    assert (events, list(faults)) == (read(data)[0], [2])
    assert cause in faults[2]


@samples
def test_a_cut_last_line_is_named_as_such(data):
    events, faults = read(data + b'{"type":"us')
    assert events == read(data)[0]
    assert "cut short" in faults[data.count(b"\n") + 1]


def test_a_line_over_the_limit_is_skipped():
    events, faults = read(b"x" * (MAX_LINE_BYTES + 5) + b"\n" + SAMPLES[0])
    assert (events, faults) == (read(SAMPLES[0])[0], {1: "the line is over the limit of 60 MiB"})


def test_a_file_of_another_kind_is_named_as_such():
    assert "UTF-16" in read(SAMPLES[0].decode().encode("utf-16"))[1][1]
    assert "not a transcript" in read(b'{"level":"info"}\n')[1][0]
    assert read(b"") == ([], {})


def test_transcripts_are_found_once_and_newest_first(tmp_path):
    names = ["codex/archived_sessions/a.jsonl.zst", "claude/projects/p/s/subagents/b.jsonl", "codex/sessions/1/c.jsonl"]
    for age, name in enumerate([*names, "claude/history.jsonl", "claude/projects/p/b.meta.json"]):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (100 - age, 100 - age))
    environment = {"CLAUDE_CONFIG_DIR": str(tmp_path / "claude"), "CODEX_HOME": str(tmp_path / "codex")}
    found = transcripts.find([*transcripts.usual_places(tmp_path, environment), tmp_path / names[0]], pytest.fail)
    assert [transcript.path for transcript in found] == [tmp_path / name for name in names]


def test_links_are_followed_once_and_what_is_passed_over_is_named(tmp_path):
    top, moved = tmp_path / "projects", tmp_path / "moved"
    for path in (moved / "a.jsonl", top / "s/tool-results/b.jsonl", top / "c.jsonl.bak", top / "._d.jsonl"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    for name, target in {"link": moved, "loop": top, "gone.jsonl": tmp_path / "nothing"}.items():
        (top / name).symlink_to(target)
    os.mkfifo(top / "pipe.jsonl")
    faults = []
    found = transcripts.find([top], lambda path, cause: faults.append(path.name))
    assert [transcript.path for transcript in found] == [top / "link/a.jsonl"]
    assert faults == ["c.jsonl.bak", "gone.jsonl", "pipe.jsonl"]


def test_the_note_beside_a_sub_agents_transcript_names_its_call(tmp_path):
    (tmp_path / "s-1/subagents").mkdir(parents=True)
    (tmp_path / "s-1/subagents/agent-a1.meta.json").write_text('{"toolUseId": "toolu_1"}')
    (tmp_path / "s-1/subagents/agent-a2.meta.json").write_text('{"toolUs')
    call = {"type": "tool_use", "id": "toolu_1", "name": "Agent", "input": {}}
    (tmp_path / "s-1.jsonl").write_text(as_lines(claude_reply() | {"message": {"content": [call]}}))
    assert [call.spawned_agent_id for call in found_in(tmp_path).calls] == ["a1"]


def test_the_first_codexs_single_document_is_read(tmp_path):
    items = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": "List"}]}]
    document = {"session": {"id": "s-1", "timestamp": "2025-04-20T10:00:00Z"}, "items": items}
    (tmp_path / "rollout-2025-04-20-s-1.json").write_text(json.dumps(document, indent=2))
    assert found_in(tmp_path).said == [("prompt", "List")]


@samples
def test_a_record_behind_the_half_of_another_is_read(data):
    damaged = b"".join(line[:30] + line for line in data.splitlines(keepends=True))
    assert read(damaged)[0] == read(data)[0]


@pytest.mark.parametrize("scenario", SCENARIOS)
@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.randoms(use_true_random=True))
def test_any_order_of_lines_reads_the_same(scenario, random):
    for path in files_of(scenario):
        lines = path.read_bytes().splitlines(keepends=True)
        readings = [read(b"".join(some)) for some in (lines, random.sample(lines, len(lines)))]
        in_order, shuffled = ({event.delivery: event for event in events} for events, _ in readings)
        assert (shuffled, readings[1][1]) == (in_order, {})


def slots_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots_in(value[key])


RECORDS = [[json.loads(line) for line in files_of(scenario)[0].read_bytes().splitlines()] for scenario in SCENARIOS]
ODD = [
    None,
    True,
    -1,
    10**400,
    1e308,
    "",
    "x",
    "\ud800",
    "0001-01-01T00:00:00+23:00",
    [],
    [None],
    [[]],
    {},
    {"type": []},
]

RECORDS += records_of_each_session()


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(range(len(RECORDS))), st.randoms(use_true_random=True))
def test_any_value_in_any_place_is_read_or_refused_with_a_cause(sample, random):
    records = copy.deepcopy(RECORDS[sample])
    for parent, key in random.sample(list(slots_in(records)), random.choice([1, 5, 25])):
        parent[key] = random.choice(ODD)
    file = io.BytesIO("\n".join(map(json.dumps, records)).encode())
    for number, item in transcripts.read_lines(file, meter=Meter()):
        assert 0 <= number <= len(records)
        if isinstance(item, transcripts.Entry):
            with suppress(BadInput):
                assert transcripts.Entry.decoded(item.encoded()).event(datetime.now(UTC)).session_id


@pytest.mark.parametrize(
    "excess",
    [lambda: "[" * 300 + "]" * 300, lambda: "[" * 198 + "]" * 198, lambda: json.dumps("x" * MAX_LINE_BYTES)],
    ids=["deep", "deep only as an entry", "large"],
)
def test_a_line_past_a_limit_keeps_its_call(excess):
    head = {"uuid": "u", "sessionId": "s", "timestamp": "2027-01-04T10:00:00Z"}
    asked = {"type": "tool_use", "id": "c1", "name": "Bash", "input": {"command": "ls", "extra": "EXCESS"}}
    answered = {"type": "tool_result", "tool_use_id": "c1", "content": "fine"}
    records = [
        head | {"type": "assistant", "message": {"content": [asked]}},
        head | {"type": "user", "message": {"content": [answered]}, "toolUseResult": {"stdout": "EXCESS"}},
    ]
    data = "\n".join(map(json.dumps, records)).replace('"EXCESS"', excess()).encode()

    [event], faults = read(data)

    call = event.sighting
    assert (call.kind, call.tool.input, faults) == ("run", {"command": "ls", "extra": LEFT_OUT}, {})
