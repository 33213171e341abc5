import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolledger.wires.dialogue import Message, Result, Speaker
from toolledger.wires.prompts import MAX_INJECTIONS, parts_of, split

REMINDER = "<system-reminder>\nThe date has changed.\n</system-reminder>"
SUMMARY = "This session is being continued from a previous conversation that ran out of context.\nSummary:\n1. Totals"
LOCAL = "<command-name>/compact</command-name>\n    <command-message>compact</command-message>"
NOTICES = [
    "<task-notification>\n<status>completed</status>\n</task-notification>\nThe output is in /tmp/b.output",
    SUMMARY,
    LOCAL,
    "<bash-stdout>a.txt</bash-stdout><bash-stderr></bash-stderr>",
    '<teammate-message teammate_id="tests">\nDone\n</teammate-message>',
    "[Request interrupted by user]",
    "Stop hook feedback:\nThe tests fail",
    "CRITICAL: Respond with TEXT ONLY. Do NOT call any tools.\n\nSummarise.",
    "# AGENTS.md instructions for /shop\n\n<INSTRUCTIONS>\nBe brief\n</INSTRUCTIONS>",
    "<environment_context>\n  <cwd>/shop</cwd>\n</environment_context>",
    "You are performing a CONTEXT CHECKPOINT COMPACTION. Create a summary.",
    "Another language model started to solve this problem and left this:\nTotals",
    "<skill>\n<name>greet</name>\nSay hello\n</skill>",
    "Attached media from tool result:",
    "What did we do so far?",
    "Continue if you have next steps, or stop and ask.",
    "<session_context>\nThis is the Gemini CLI.\n</session_context>",
    "<state_snapshot>Totals</state_snapshot>",
    "Attached image(s) from tool result:",
    "The conversation history before this point was compacted into the following summary:\n\n<summary>\nA\n</summary>",
]
MIXED = [
    "<ide_opened_file>a.py is open</ide_opened_file>\nRound it",
    "<ide_selection>Lines 1 to 2:\n```\n</ide_selection>Round it",
    f"{REMINDER}\n{REMINDER}\nRound it\n{REMINDER}",
    f"{SUMMARY}\n{LOCAL}\n<local-command-stdout>Compacted</local-command-stdout>\nRound it",
    "[Request interrupted by user for tool use]\nRound it",
    "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nRound it\n",
    'Round it\nCalled the Read tool with the following input: {"filePath":"a"}\n<content>\n1: x\n</content>',
    "Round it\n--- Content from referenced files ---\nContent from @a.py:\nx\n--- End of content ---",
    '<file name="/shop/a.py">\nx\n</file>\nRound it',
]
TYPED = [
    "<bug_report>Totals are off</bug_report>",
    "<my-button>Pay</my-button> is too wide",
    "Why is <system-reminder>this</system-reminder> in my log?",
    f"Parse these:\n```\n{REMINDER}\n```",
    "<system-reminder> is never closed",
    "It printed:\nStop hook feedback:\nWhy?",
    "What did we do so far? And what is left?",
]


@pytest.mark.parametrize("text", NOTICES)
def test_a_notice_has_nothing_typed(text):
    assert split(text).typed == ""


@pytest.mark.parametrize("text", MIXED)
def test_the_typed_part_of_a_mixed_message_is_the_prompt(text):
    assert split(text).typed == "Round it"


@pytest.mark.parametrize("text", TYPED)
def test_what_only_resembles_a_notice_is_typed(text):
    assert split(text) == (text, "")


def test_an_expanded_command_reads_as_it_was_typed():
    claude = "<command-message>plan</command-message>\n<command-name>/plan</command-name>"
    pi = '<skill name="plan" location="/s/SKILL.md">\nPlan well.\n</skill>\n\nthe cart'
    assert split(f"{claude}\n<command-args>the <b>cart</command-args>\nPlan well.").typed == "/plan the <b>cart"
    assert split(f"{claude}\nPlan well.").typed == "/plan"
    assert split(pi).typed == "/skill:plan the cart"


def test_text_beside_results_is_typed_only_after_an_interruption():
    def typed(text):
        return parts_of(Message(Speaker.USER, text, results=(Result("c", {}),))).typed

    assert typed("A skill's instructions") == ""
    assert typed("[Request interrupted by user for tool use]\nUse the other file") == "Use the other file"


def test_a_request_to_compact_beside_results_is_a_notice_and_a_reminder_is_none():
    results, request = (Result("c", {}),), "CRITICAL: Respond with TEXT ONLY. Summarise."
    assert parts_of(Message(Speaker.USER, f"{REMINDER}\n{request}", results=results)) == ("", request)
    assert parts_of(Message(Speaker.USER, REMINDER, results=results)) == ("", "")


def test_what_follows_the_most_injections_counts_as_typed():
    assert split(REMINDER * (MAX_INJECTIONS + 1)).typed == REMINDER


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*NOTICES, *MIXED, *TYPED, "\n", "```"]), max_size=5))
def test_nothing_is_lost(pieces):
    text = "\n".join(pieces)
    assert sorted("".join("".join(split(text)).split())) == sorted("".join(text.split()))
