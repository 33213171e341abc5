"""The clients' own tools, shown as their user saw them. One reader serves every client's spelling of a tool."""

import re

import htpy as h

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string
from toolledger.common.sightings import Tool
from toolledger.rules.artifacts import kinds
from toolledger.rules.artifacts.previews import diffs
from toolledger.rules.artifacts.previews.budget import MAX_PASSAGE, Budget
from toolledger.rules.artifacts.previews.code import code_view, lexer_for
from toolledger.rules.artifacts.previews.markup import markdown_fold
from toolledger.rules.artifacts.previews.parts import empty, folded, muted, panel
from toolledger.rules.artifacts.previews.reported import Reported, reported, texts_of
from toolledger.rules.artifacts.previews.terminal import terminal
from toolledger.rules.effects.patches import patch_text
from toolledger.rules.effects.tools import Action, command_in, edits_in, file_path, old_and_new, tools_that

_SHELLS = tools_that(Action.SHELL, Action.KEYS)
_SCRIPTS = tools_that(Action.SCRIPT)
_WRITE_MARKDOWN = ("agent", "task", "webfetch", "web_fetch", "google_web_search", "exitplanmode")
_MARKDOWN_FILES = (".md", ".markdown", ".mdx")
_MAX_EDITS = 200

_CLAUDE_CODE_LINE = re.compile(r" {0,8}(\d{1,9})[→\t](.*)")
_OPENCODE_LINE = re.compile(r"(\d{1,9})[:|] ?(.*)")
_OPENCODE_OPENING = re.compile(r"<path>.*\n<type>file</type>\n<content>\n?|<file>\n")


def builtin_view(budget: Budget, tool: Tool, body: Json, client: str | None) -> h.Node:
    """None for a tool, or a result, that has no view of its own. Otherwise its texts are drawn in it."""
    name, run = tool.name.lower(), reported(body, tool.name, client)
    text, result, facts, failed = run
    path = file_path(tool) or ""
    script = tool.input if type(tool.input) is str else string(tool.input, "code", "input")
    view: h.Node
    if name in _SHELLS:
        view = _shell(budget, tool.input, run)
    elif name in _SCRIPTS and script:
        source = code_view(budget, script, lexer_for(language="javascript"), 1)
        view = [panel("Script", source), terminal(budget, "Output", result)]
    elif name in kinds.READ_TOOLS and not failed:
        view = _read(budget, tool.name, path, text, facts)
    elif name in _WRITE_MARKDOWN and not failed:
        text = text or string(facts, "result", "plan") or ""
        view = text and _report(budget, tool.name, text)
    else:
        view = _change(budget, name, path, tool.input, run)
    if view:
        budget.account_for_texts([text, *texts_of(body), result.output, path])
    return view


def _shell(budget: Budget, input: Json, run: Reported) -> h.Node:
    command = command_in(input) or ""
    result, stderr = run.streams()
    budget.account_for_texts([result.output, stderr, command])
    return terminal(budget, string(input, "description") or "", result, command=command, errors=stderr)


def _report(budget: Budget, title: str, text: str) -> h.Node:
    source = h.pre(".code.wrapped")[h.code[budget.text(text, MAX_PASSAGE)]]
    return panel(budget.text(title), [source, markdown_fold(budget, text)])


def _read(budget: Budget, tool: str, path: str, text: str, facts: Json) -> h.Node:
    """Claude Code and OpenCode number the lines for the model, and put words of their own around them."""
    if type(file := facts.get("file")) is dict and (text or type(file.get("content")) is str):  # a hook's bare text
        return _file(budget, path, text or file["content"], file.get("startLine"))
    if not text:
        return None
    opening = _OPENCODE_OPENING.match(text)
    if not (opening or tool == "Read"):
        return _file(budget, path, text, None)
    before, pattern = (opening[0], _OPENCODE_LINE) if opening else ("", _CLAUDE_CODE_LINE)
    lines = text[len(before) :].split("\n")
    numbered: list[re.Match[str]] = []
    for line in lines:
        if not (found := pattern.fullmatch(line)) or (numbered and int(found[1]) != int(numbered[-1][1]) + 1):
            break
        numbered.append(found)
    if not numbered:
        return _file(budget, path, text, None)
    view = _file(budget, path, "\n".join(line[2] for line in numbered), int(numbered[0][1]))
    return [view, _message(budget, before + "…\n" * bool(before) + "\n".join(lines[len(numbered) :]))]


def _file(budget: Budget, path: str, content: str, first_line: Json) -> h.Node:
    name = budget.text(path) or "File"
    if not content:
        return panel(name, empty("Empty file"))
    budget.account_for_texts([content])
    start = first_line if type(first_line) is int and 0 < first_line < 10**9 else None
    source = code_view(budget, content, lexer_for(path=path), start)
    return panel(name, [source, path.lower().endswith(_MARKDOWN_FILES) and markdown_fold(budget, content)])


def _message(budget: Budget, text: str) -> h.Node:
    return text.strip() and h.p(".passage.muted")[budget.text(text.strip("\n"), MAX_PASSAGE)]


def _change(budget: Budget, name: str, path: str, input: Json, run: Reported) -> h.Node:
    text, _, facts, failed = run
    written = string(facts, "content", "newContent") or member(input, "content")
    is_diffed = array(facts, "structuredPatch") or string(facts, "originalContent")
    if name in kinds.WRITE_TOOLS and type(written) is str and not is_diffed:
        change = _file(budget, path, written, 1)
        # Gemini CLI repeats a new file as a diff.
        budget.account_for_texts([string(facts, "fileDiff") or ""])
    elif lines := _changed_lines(budget, name, input, run):
        change = diffs.diff_view(budget, "Patch" if name in kinds.PATCH_TOOLS else path, lines)
    else:
        return None
    if type(written) is not str or not f"\n{text}".endswith(f"\n{written}"):
        written = ""
    # A client's message may end with the file, or be nothing else. Beside a diff, that is worth a fold.
    whole = is_diffed and written and folded("The whole file", _file(budget, path, written, 1))
    return [
        _message(budget, text.removesuffix(written)),
        failed and muted("The change that was asked for:"),
        change,
        whole,
    ]


def _changed_lines(budget: Budget, name: str, input: Json, run: Reported) -> list[str]:
    if name in kinds.PATCH_TOOLS and (patch := patch_text(input)):
        return diffs.patch_lines(patch)
    if name not in kinds.EDIT_TOOLS | kinds.WRITE_TOOLS:
        return []
    lines, sources = run.diff()
    if sources:
        budget.account_for_texts(sources)
        return lines
    lines = []
    for edit in budget.take(edits_in(input), "edit", nodes=50, limit=_MAX_EDITS):
        old, new = old_and_new(edit)
        old = old or string(run.facts, "old_source") or ""
        budget.account_for_texts([old, new] * (old != new))
        lines += ["@@"] * bool(lines) + diffs.replacement(old, new)
    return lines
