"""`ToolCall.activity`: a call as its user saw it."""

import pytest

from tests.api.agents import github_token, sighting
from toolledger.api.calls.activity import MAX_READ_BYTES, MAX_SHOWN_LINES
from toolledger.common.sightings import Tool
from toolledger.rules.artifacts.previews import activity

FIELDS = """{ command exitCode output { head linesLeftOut tail } changesLeftOut
    changes { path movedFrom deleted added removed linesLeftOut lines { kind old new tokens } } }"""


def last_activity(here, arguments=""):
    return here.calls(f"activity{arguments} {FIELDS}")[0]["activity"]


def drawn(change):
    return [(line["kind"], "".join(text for _, text in line["tokens"])) for line in change["lines"]]


def of_input(tool, input, room=12):
    return activity.activity_of(Tool(tool, input), None, client=None, cwd="/app", room=room)


async def test_a_command_keeps_both_ends_of_its_output_without_colours(here):
    lines = [f"\x1b[32mline {number}\x1b[0m" for number in range(100)]
    here.hook(tool_input={"command": "make"}, tool_response={"stdout": "\n".join(lines), "stderr": "a warning\n"})

    short, whole = last_activity(here, "(lines: 4)"), last_activity(here, "(lines: 200)")

    assert short["command"] == "make"
    assert short["output"] == {"head": "line 0\nline 1", "linesLeftOut": 97, "tail": "line 99\na warning"}
    assert (whole["output"]["head"].count("\n"), whole["output"]["linesLeftOut"]) == (100, 0)


async def test_an_exit_code_comes_only_from_the_clients_own_framing(here):
    here.hook(tool_response={"stdout": "Exit code 3\nall well"})
    assert last_activity(here)["exitCode"] is None

    here.hook("PostToolUseFailure", error="Exit code 2\nno such rule")
    failed = last_activity(here)
    assert (failed["exitCode"], failed["output"]["head"]) == (2, "no such rule")


async def test_a_silent_command_differs_from_one_whose_result_is_unknown(here):
    here.hook(tool_response={"stdout": "", "stderr": ""})
    assert last_activity(here)["output"]["head"] == ""

    here.hook("PreToolUse")
    assert last_activity(here)["output"] is None


async def test_an_edit_has_the_clients_line_numbers_and_is_highlighted(here):
    hunk = {"oldStart": 7, "newStart": 7, "lines": [" def total():", "-    return 1", "+    return 2"]}
    edit = {"file_path": "/app/a.py", "old_string": "1", "new_string": "2"}
    here.hook(tool_name="Edit", tool_input=edit, tool_response={"structuredPatch": [hunk]})

    [change] = last_activity(here)["changes"]

    assert (change["path"], change["added"], change["removed"]) == ("/app/a.py", 1, 1)
    assert drawn(change)[1:] == [("SAME", "def total():"), ("REMOVED", "    return 1"), ("ADDED", "    return 2")]
    assert [(line["old"], line["new"]) for line in change["lines"][1:]] == [(7, 7), (8, None), (None, 8)]
    assert ["keyword", "return"] in change["lines"][-1]["tokens"]


@pytest.mark.parametrize(("response", "removed"), [({"type": "create"}, 0), ("written", None)])
async def test_what_a_written_file_held_is_unknown_unless_the_client_says(here, response, removed):
    here.hook(tool_name="Write", tool_input={"file_path": "/app/a.txt", "content": "a\nb\n"}, tool_response=response)

    [change] = last_activity(here)["changes"]

    assert (change["added"], change["removed"]) == (2, removed)


async def test_it_shows_only_redacted_text(here):
    token = github_token()
    here.hook(tool_input={"command": f"cat > ci.env <<EOF\nTOKEN={token}\nEOF"}, tool_response={"stdout": token})

    shown = last_activity(here)

    assert token not in str(shown)
    assert "REDACTED" in shown["output"]["head"]
    assert "REDACTED" in drawn(shown["changes"][0])[0][1]


async def test_a_large_result_is_not_read_and_too_many_lines_are_refused(here):
    await here.record(sighting(result="a line\n" * (MAX_READ_BYTES // 5)))

    assert (last_activity(here)["command"], last_activity(here)["output"]) == ("ls", None)
    assert "from 1 to" in here.error(
        f"{{ toolCalls {{ nodes {{ activity(lines: {MAX_SHOWN_LINES + 1}) {FIELDS} }} }} }}"
    )


def test_a_patch_is_taken_apart_by_file():
    patch = (
        "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+y\n"
        "*** Add File: c.py\n+z\n*** Delete File: d.py\n*** End Patch"
    )

    changes = of_input("apply_patch", patch).changes

    assert [change[:5] for change in changes] == [
        ("/app/b.py", "/app/a.py", False, 1, 1),
        ("/app/c.py", None, False, 1, None),
        ("/app/d.py", None, True, 0, None),
    ]


def test_whatever_is_cut_says_so():
    many = "".join(f"*** Add File: {number}.txt\n+a\n" for number in range(activity.MAX_CHANGED_FILES + 2))
    content = "x" * (activity.MAX_LINE_CHARACTERS + 5) + "\n" * 30
    [written] = of_input("Write", {"file_path": "a.txt", "content": content}, room=10).changes

    assert of_input("apply_patch", many).changes_left_out == 2
    assert (len(written.lines), written.lines_left_out) == (20, 10)
    assert written.lines[0].tokens[0][1].endswith("… (5 more characters)")
    assert of_input("Bash", {"command": "x" * (activity.MAX_COMMAND_CHARACTERS + 7)}).command.endswith(
        "(7 more characters)"
    )
