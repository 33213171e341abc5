"""The few words that stand for a body or an input in a list."""

import re
from collections.abc import Callable, Iterable

from msgspec import Struct

from toolledger.common.jsondoc import Json, printable
from toolledger.common.jsonfields import array, as_text, member, string
from toolledger.rules.artifacts.framing import unframed, without_wrapper
from toolledger.rules.artifacts.media import Media
from toolledger.rules.artifacts.results import TOOL_RESULT, TYPE_KEY
from toolledger.rules.effects.patches import patched_file
from toolledger.rules.effects.tools import FILE_KEYS

MAX_SUMMARY = 160

_REACH = 4 * MAX_SUMMARY
_MAX_NAMES = 40
_NOISE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_INPUT_KEYS = (*FILE_KEYS, "command", "cmd", "pattern", "query", "path", "url", "skill", "name", "description")


class Description(Struct, frozen=True):
    """Its text is fit for a text column."""

    title: str | None
    excerpt: str | None
    row_count: int | None


def describe(type: str, body: Json, count: Callable[[list[Json]], int] = len) -> Description:
    """Call it on the redacted body: a cut could leave part of a secret that the scanner no longer knows.

    `count` gives the number of rows in an array, of which an outline holds only the first.
    """
    rows = rows_of(type, body)
    row_count = None if rows is None else count(rows)
    if type in _ROW_NOUNS:
        names = _names(array(body, "columns"), "label", "name") if type == "table" else _names(rows or [], "title")
        excerpt = None if row_count is None else _joined((counted(row_count, _ROW_NOUNS[type]), names))
    else:
        excerpt = _EXCERPTS[type](body) if type in _EXCERPTS else None
    if not excerpt and type != TOOL_RESULT:
        excerpt = _fields(body)
    return Description(_line(string(body, "title")), _line(excerpt), row_count)


def rows_of(kind: str, body: Json) -> list[Json] | None:
    """A table's rows, a list's items, or the one array that an untyped result consists of."""
    if kind in ("table", "list"):
        arrays = [rows for key in ("items", "rows") if type(rows := member(body, key)) is list]
        return max(arrays, key=bool, default=None)
    data = member(body, "structured_content") if kind == TOOL_RESULT else None
    if type(data) is dict and "server_name" in body:
        arrays = [value for value in data.values() if type(value) is list]
        return data.get("rows") if type(data.get("rows")) is list else arrays[0] if len(arrays) == 1 else None
    return data if type(data) is list else None


def summarise_input(input: Json) -> str | None:
    """The part of a redacted input that says most about the call."""
    if patched := patched_file(input):
        return _line(patched)
    if type(input) is not dict:
        return None if input is None else _line(as_text(input, _REACH))
    for value in filter(None, map(input.get, _INPUT_KEYS)):
        if type(value) is list:
            value = " ".join(as_text(word, _REACH) for word in value[:_MAX_NAMES])
        if type(value) is str and (line := _line(value)):
            return line
    only = next(iter(input.values())) if len(input) == 1 else None
    return _line(only if type(only) is str else _fields(input))


def human_size(count: Json) -> str:
    if type(count) is not int or not 0 <= count < 1 << 60:
        return "unknown size"
    for unit, size in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return counted(count, "byte")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _line(text: str | None) -> str | None:
    if not text:
        return None
    head = text[: 8 * _REACH].lstrip()
    words = _NOISE.sub("", head[:_REACH]).split(None, MAX_SUMMARY // 2 + 1)  # what stays unsplit is cut off below
    line = printable(" ".join(words))
    if len(line) > MAX_SUMMARY or len(head) > _REACH:
        return line[: MAX_SUMMARY - 1].rstrip() + "…"
    return line or None


def _joined(parts: Iterable[str | None], separator: str = " · ") -> str:
    text = ""
    for part in parts:
        if part:
            text += (separator if text else "") + part[: 8 * _REACH]
            if len(text) > MAX_SUMMARY:
                break
    return text


def _fields(value: Json) -> str:
    if type(value) is not dict:
        return "" if value is None else as_text(value, _REACH)
    shown = ((key, child) for key, child in value.items() if key != TYPE_KEY and child not in ("", None))
    return _joined((f"{key[:_REACH]}: {as_text(child, _REACH)}" for key, child in shown), ", ")


def _names(entries: list[Json], *keys: str) -> str:
    return _joined((entry if type(entry) is str else string(entry, *keys) for entry in entries[:_MAX_NAMES]), ", ")


def _tally(entries: list[Json] | None, noun: str, names: str) -> str | None:
    return None if entries is None else _joined((counted(len(entries), noun), names))


def _chart(body: Json) -> str | None:
    if not (datasets := array(body, "datasets")):
        return None
    shape = (string(body, "chart_type") or "line")[:20].capitalize()
    return _joined((f"{shape} chart", _names(datasets, "label"), counted(len(array(body, "labels")), "point")))


def _dashboard(body: Json) -> str | None:
    sections = array(body, "sections")
    return string(body, "description") or _tally(sections or None, "section", _names(sections, "title"))


def _card(body: Json) -> str | None:
    return string(body, "subtitle") or _names(array(body, "sections"), "heading")


def _form(body: Json) -> str | None:
    fields = array(body, "fields")
    return _tally(fields or None, "field", _names(fields, "label", "name"))


def _media(body: Json) -> str | None:
    if media := Media.from_note(member(body, "src")):
        return _joined((string(body, "caption", "alt", "artist"), f"{media.mime_type}, {human_size(media.byte_len)}"))
    return string(body, "caption", "alt", "artist", "src")


def _block(block: Json, builtin: str) -> str | None:
    if text := string(block, "text"):
        return string(block, "uri") or unframed(without_wrapper(text), builtin, failed=False).output
    if media_type := string(block, "mime_type") if member(block, "byte_len") is not None else None:
        return f"{media_type[:_REACH]}, {human_size(block['byte_len'])}"
    return string(block, "name", "uri") or _fields(member(block, "value"))


def _tool_result(body: Json) -> str | None:
    builtin = "" if member(body, "server_name") else string(body, "tool_name") or ""
    if text := _joined(_block(block, builtin) for block in array(body, "blocks")[:_MAX_NAMES]):
        return text
    data = member(body, "structured_content")
    if type(data) is dict and ("stdout" in data or "stderr" in data):
        return _joined((string(data, "stdout"), string(data, "stderr")), " ")
    return string(member(data, "file"), "content") or string(data, "output") or _fields(data)


_ROW_NOUNS = {"table": "row", "list": "item"}
_EXCERPTS: dict[str, Callable[[Json], str | None]] = {
    "text": lambda body: string(body, "content"),
    "copy_paste_text": lambda body: string(body, "content"),
    "chart": _chart,
    "dashboard": _dashboard,
    "presentation_card": _card,
    "message": lambda body: _joined(string(notice, "text") for notice in array(body, "messages")[:_MAX_NAMES]),
    "image": _media,
    "audio": _media,
    "video": _media,
    "form": _form,
    TOOL_RESULT: _tool_result,
}
