import pytest

from tests.analysis.recorder import asks_for, result_of, said

EDITOR = "<ide_opened_file>totals.py is open.</ide_opened_file>"
NOTICE = "<task-notification>\n<status>completed</status>\n</task-notification>\nThe output is in /tmp/b.output"
SUMMARY = "This session is being continued from a previous conversation that ran out of context. Totals are rounded."


def dialogue(here):
    steps = here.conversation("steps { nodes { kind text clientText } }")["steps"]["nodes"]
    return [tuple(step.values()) for step in steps if step["kind"] in ("PROMPT", "NOTICE")]


@pytest.mark.parametrize("places", [["hooks"], ["gateway"], ["hooks", "gateway"]], ids=" and ".join)
def test_what_a_client_injects_is_shown_once_and_is_no_prompt_or_title(here, places):
    messages = [SUMMARY, f"{EDITOR}\nRound the totals", NOTICE]
    for number, text in enumerate(messages):
        call_id = f"c{number}"
        if "hooks" in places:
            here.hook("UserPromptSubmit", prompt=text, prompt_id=call_id)
        if "gateway" in places:
            here.turn(text, asks_for(call_id))
            here.turn(result_of(call_id), said("Done."))
        else:
            here.hook("PreToolUse", tool_use_id=call_id, tool_input={"command": call_id})

    assert dialogue(here) == [
        ("NOTICE", SUMMARY, None),
        ("PROMPT", "Round the totals", EDITOR),
        ("NOTICE", NOTICE, None),
    ]
    assert [call["prompt"] for call in here.calls("prompt { text }")] == [*[{"text": "Round the totals"}] * 2, None]
    assert here.conversation("title") == {"title": "Round the totals"}


def test_what_is_typed_after_an_interruption_is_a_prompt(here):
    here.turn("Round the totals", asks_for("c1"))
    here.turn([*result_of("c1"), said("[Request interrupted by user for tool use]"), said("Not those")], said("Yes."))

    assert [text for _, text, _ in dialogue(here)] == ["Round the totals", "Not those"]
