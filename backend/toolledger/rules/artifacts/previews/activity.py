"""A call as its user saw it in the session: the command, the ends of its output, and its edits as diffs.

A preview is a page of its own. This is data, so that a conversation can draw a hundred calls at once.
"""

from collections.abc import Iterator
from typing import NamedTuple

from toolledger.common.jsondoc import Json, printable
from toolledger.common.sightings import Tool
from toolledger.rules import effects
from toolledger.rules.artifacts.previews import diffs
from toolledger.rules.artifacts.previews.code import Token, lexer_for, tokens_by_line
from toolledger.rules.artifacts.previews.reported import Reported, reported
from toolledger.rules.artifacts.previews.terminal import without_colours

MAX_LINE_CHARACTERS = 500
MAX_COMMAND_CHARACTERS = 8000
MAX_CHANGED_FILES = 20


class Line(NamedTuple):
    kind: str
    old: int | None
    new: int | None
    tokens: list[Token]


class Change(NamedTuple):
    path: str
    moved_from: str | None
    deleted: bool
    added: int
    removed: int | None
    lines: list[Line]
    lines_left_out: int


class Output(NamedTuple):
    head: str
    lines_left_out: int
    tail: str


class Activity(NamedTuple):
    command: str | None
    exit_code: int | None
    output: Output | None
    changes: list[Change]
    changes_left_out: int


def activity_of(tool: Tool, body: Json, *, client: str | None, cwd: str | None, room: int) -> Activity:
    """`room` is how many lines of output, and twice as many of each diff, are kept."""
    run = reported(body, tool.name, client)
    command = effects.command_line(tool)
    result, errors = run.streams() if command is not None else (run.result, "")
    text = "\n".join(filter(None, (result.output.rstrip("\n"), errors.rstrip("\n"))))
    edits = _edits_by_file(tool, cwd)
    own_diff = run.diff()[0] if len(edits) == 1 and command is None else []
    wanted = list(edits.values())
    return Activity(
        command=command and _cut(command, MAX_COMMAND_CHARACTERS),
        exit_code=result.exit_code,
        output=_ends(text, room) if body is not None and (text or command is not None) else None,
        changes=[_change(each, own_diff, run, 2 * room) for each in wanted[:MAX_CHANGED_FILES]],
        changes_left_out=len(wanted[MAX_CHANGED_FILES:]),
    )


def _cut(text: str, length: int = MAX_LINE_CHARACTERS) -> str:
    return printable(text if len(text) <= length else f"{text[:length]}… ({len(text) - length:,} more characters)")


def _ends(text: str, room: int) -> Output:
    """What a command says last, such as a summary of tests, matters as much as what it says first."""
    lines = text.replace("\r\n", "\n").split("\n")
    head, tail = (lines, []) if len(lines) <= room + 1 else (lines[: room // 2], lines[room // 2 - room :])
    start, end = ("\n".join(_cut(without_colours(line)) for line in part) for part in (head, tail))
    return Output(start, len(lines) - len(head) - len(tail), end)


def _edits_by_file(tool: Tool, cwd: str | None) -> dict[str, list[effects.FileChange]]:
    edits: dict[str, list[effects.FileChange]] = {}
    for edit in effects.file_changes(tool, cwd):
        edits.setdefault(edit.path, []).append(edit)
    return edits


def _change(edits: list[effects.FileChange], own_diff: list[str], run: Reported, room: int) -> Change:
    first = edits[0]
    lines = [line for line in diffs.numbered(own_diff or _asked_diff(edits)) if line.kind != "file"]
    added, removed = (sum(line.kind == kind for line in lines) for kind in ("added", "removed"))
    # Writing or deleting a whole file does not say what it held, unless the client does.
    is_blind = not own_diff and first.old is None and not first.patch and run.facts.get("type") != "create"
    shown = lines[:room]
    texts = [_cut(line.text.removesuffix("\r")) for line in shown]
    code = ["" if line.kind == "hunk" else text for line, text in zip(shown, texts, strict=True)]
    drawn = [
        Line(line.kind, line.old, line.new, [(None, text)] if line.kind == "hunk" else tokens)
        for line, text, tokens in zip(shown, texts, tokens_by_line(code, lexer_for(path=first.path)), strict=True)
    ]
    return Change(
        first.path, first.moved_from, first.deleted, added, None if is_blind else removed, drawn, len(lines[room:])
    )


def _asked_diff(edits: list[effects.FileChange]) -> Iterator[str]:
    for number, edit in enumerate(edits):
        if edit.patch:
            yield from diffs.patch_lines(edit.patch)
        elif edit.old is not None:
            yield from ["@@"] * bool(number) + diffs.replacement(edit.old, edit.new or "")
        elif edit.new:
            yield from (f"+{line}" for line in edit.new.removesuffix("\n").split("\n"))
