from pathlib import Path

import pytest

from tests.support import usage as lines
from toolledger.common.errors import BadInput
from toolledger.laptop.usage.meter import Meter
from toolledger.laptop.usage.reports import MAX_REPORT_REQUESTS, MAX_TOKENS
from toolledger.rules.clients.fields import Fields
from toolledger.wires.dialogue import Usage

OLDER, NEWER = "019c8a4d-0330-71a2-b22b-785a3a27ed20", "019c8b00-0000-7000-8000-000000000001"


def reports_in(*records, path=Path()):
    meter = Meter(path)
    for record in records:
        meter.note(Fields(record))
    return meter.take_news()


def requests_in(*records):
    return [request for report in reports_in(*records) for request in report.requests]


def usages_in(*records):
    return [request.usage for request in requests_in(*records)]


@pytest.mark.parametrize("outputs", [(1, 1, 250), (250, 1), (250, 250)])
def test_a_reply_of_several_lines_counts_once_with_its_final_counts_and_its_first_time(outputs):
    id = lines.response_id()

    [request] = requests_in(*(lines.claude_reply(5 - n, id=id, output=output) for n, output in enumerate(outputs)))

    assert request.usage == Usage(input=100, output=250)
    assert request.at == (lines.START.timestamp() + 6 - len(outputs)) * 1000
    assert request.is_response_id


def test_news_are_only_what_has_changed():
    meter, id = Meter(), lines.response_id()

    def news(output):
        meter.note(Fields(lines.claude_reply(id=id, output=output)))
        return [request.usage.output for report in meter.take_news() for request in report.requests]

    assert [news(1), news(1), news(250), news(7)] == [[1], [], [250], []]


def test_replies_that_share_a_made_up_id_are_told_apart():
    replies = [lines.claude_reply(id="msg_1", usage={"input_tokens": size}) for size in (100, 100, 200)]

    requests = requests_in(*replies, lines.claude_reply(id="msg_1", session="s-2"))

    assert [(one.usage.input, one.is_response_id) for one in requests] == [(100, False), (200, False), (100, False)]


def test_a_reply_without_counts_is_unknown_and_the_clients_own_is_no_request():
    zeros = {"input_tokens": 0, "output_tokens": 0}
    replies = [lines.claude_reply(usage=usage) for usage in ({}, zeros, {"input_tokens": "many"})]

    assert usages_in(*replies, lines.claude_reply(model="<synthetic>", usage=zeros)) == [None] * 3


def test_an_impossible_count_is_damage():
    with pytest.raises(BadInput, match="count of tokens"):
        requests_in(lines.claude_reply(output=MAX_TOKENS + 1))


def test_a_long_session_is_split_into_reports():
    reports = reports_in(*(lines.claude_reply(n) for n in range(MAX_REPORT_REQUESTS + 1)))

    assert [len(report.requests) for report in reports] == [MAX_REPORT_REQUESTS, 1]


def test_a_codex_record_stands_for_the_totals_that_follow_it():
    head, id = lines.codex_line(0, "session_meta", id=OLDER), lines.response_id()
    before_upgrade = lines.codex_totals(1, *[(1000, 0, 50)] * 2)
    record = lines.codex_line(2, "token_usage_record", response_id=id, usage=lines.codex_counts(1500, 900, 20))

    old, new = requests_in(head, before_upgrade, record, lines.codex_totals(3, (2500, 900, 70), (1500, 900, 20)))

    assert (old.is_response_id, new.is_response_id, new.id) == (False, True, id)
    assert new.usage == Usage(input=600, output=20, cache_read=900)


def test_codex_repeats_its_totals_and_they_count_once():
    first, second = lines.codex_totals(2, (1000, 0, 50), (1000, 0, 50)), ((2500, 900, 70), (1500, 900, 20))
    head = lines.codex_line(0, "session_meta", id=OLDER), lines.codex_line(1, "turn_context", model="gpt-5")
    after_compaction = lines.codex_totals(5, second[0], (0, 0, 0))

    requests = requests_in(*head, first, first, *(lines.codex_totals(n, *second) for n in (3, 4)), after_compaction)

    assert [one.usage for one in requests] == [
        Usage(input=1000, output=50),
        Usage(input=600, output=20, cache_read=900),
    ]
    assert {one.model for one in requests} == {"gpt-5"}


def test_a_codex_fork_counts_nothing_of_its_parents():
    head = lines.codex_line(9, "session_meta", id=NEWER, forked_from_id=OLDER)
    inherited = lines.codex_totals(9, (2500, 900, 70), (1500, 900, 20))
    copied = [
        lines.codex_line(9, "turn_context", turn_id=OLDER),
        lines.codex_totals(9, *[(1000, 0, 50)] * 2),
        inherited,
    ]
    turn, own = (
        lines.codex_line(10, "turn_context", turn_id=NEWER),
        lines.codex_totals(11, (4500, 900, 75), (2000, 0, 5)),
    )

    assert usages_in(head, *copied, turn, inherited, own) == [Usage(input=2000, output=5)]
    assert usages_in(head, turn, inherited, own) == [Usage(input=2000, output=5)]


def test_gemini_cli_repeats_a_message_and_counts_thoughts_and_cache_apart():
    reply = lines.gemini_reply(thoughts=7, tool=3)
    expected = [Usage(input=103, output=27, cache_read=1000, reasoning=7)]

    assert usages_in(lines.gemini_head(), reply, reply, {"$set": {"messages": [reply]}}) == expected
    assert usages_in(lines.gemini_head(messages=[reply])) == expected


def test_a_gemini_sub_agent_counts_for_its_parents_session(tmp_path):
    (tmp_path / ".project_root").write_text("/home/dev/shop")
    records = lines.gemini_head("child", kind="subagent"), lines.gemini_reply()

    [report] = reports_in(*records, path=tmp_path / "chats" / "parent" / "child.jsonl")

    assert (report.session_id, report.place["cwd"]) == ("parent", "/home/dev/shop")


def test_pi_counts_a_compaction_on_the_sessions_model_and_no_failed_request():
    compaction = {"type": "compaction", "id": "c", "timestamp": lines.stamp(5), "usage": {"input": 900, "output": 9}}
    failed = lines.pi_reply(stopReason="error", usage={"input": 0, "output": 0})

    requests = requests_in(lines.pi_head(), lines.pi_reply(), failed, compaction)

    assert [(one.model, one.tokens) for one in requests] == [(lines.SONNET, 110), (lines.SONNET, 909)]


@pytest.mark.parametrize(("tokens", "output"), [({"total": 114}, 14), ({"total": 110}, 10), ({}, 10)])
def test_opencodes_reasoning_is_output_once(tokens, output):
    assert usages_in(lines.opencode_reply(reasoning=4, **tokens)) == [Usage(input=100, output=output, reasoning=4)]
