"""What the model gets in the place of a result that is over its budget.

Two facts decide the form. Claude Code and Codex show the model `structuredContent` and drop the text, so wherever
there is structured content the pointer is in it too. The official MCP clients check structured content against the
tool's `outputSchema`, and insist on it unless `isError` is set; so where nothing with a pointer in it is known to
fit, the only form left is an error with text alone.

`output_schema` is the tool's `outputSchema`, `{}` for a tool known to have none, and None where the caller cannot tell.
`count` gives the number of rows in an array, of which an outline holds only the first.
"""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, as_text, member, string
from toolledger.common.sightings import EXECUTION_STAMP, Tool
from toolledger.rules.artifacts.media import strip_media
from toolledger.rules.artifacts.results import TOOL_RESULT, TYPE_KEY, TYPES, normalise
from toolledger.rules.artifacts.summaries import rows_of

MAX_BOUNDED_BYTES = 7500
"""Leaves room under 8 KB for a stamp and the JSON-RPC envelope, even if every other character is sent escaped."""

ARTIFACT_URI_PREFIX = "toolledger://tool-artifacts/art_"
PERSISTENCE_FAILED = "result_persistence_failed"
POINTER_META = "toolledger/overflow"

_MAX_META_BYTES = 512
_OUTLINE_STRING = 120
_OUTLINE_MEMBERS = 60
_OUTLINE_BYTES = 2000
_MAX_CONSOLE_URL = 500
_CUT = "…"
_REWRITTEN = (_CUT, "[REDACTED", "[media ", ARTIFACT_URI_PREFIX)

_HOW_TO_READ = (
    "The tool ran, so do not call it again. Its result is too large to return here and is stored whole. Read it with "
    "toolledger's tool_artifact_read tool: pass the uri as artifact_uri, then each next_offset as offset until eof."
)
_NOT_STORED = (
    "The tool did run, but its result is too large to return and could not be stored, so only its start follows. "
    "Calling it again would repeat any side effect."
)


def budgeted_size(result: Json) -> int:
    """The bytes of JSON that count toward a budget. Media does not: a pointer could never give it back."""
    if content := array(result, "content"):
        result = result | {"content": [block for block in content if not _is_media(block)]}
    return len(jsondoc.dumps(strip_media(result)))


def pointer_result(
    result: Json,
    stored_body: Json,
    *,
    digest: str | bytes,
    size: int,
    console_url: str,
    output_schema: Json = None,
    count: Callable[[list[Json]], int] = len,
) -> dict[str, Json]:
    """A CallToolResult that points to `stored_body`, the redacted body of `size` bytes whose SHA-256 is `digest`."""
    pointer: dict[str, Json] = {
        "uri": ARTIFACT_URI_PREFIX + (digest.hex() if isinstance(digest, bytes) else digest),
        "truncated": True,
        "bytes": size,
    }
    if (rows := _rows(stored_body)) is not None:
        pointer["row_count"] = count(rows)
    pointer["console_url"] = console_url[:_MAX_CONSOLE_URL]
    failed = member(result, "isError") is True
    note = ("The tool reported an error. " if failed else "") + _HOW_TO_READ
    may_have_schema = member(result, "structuredContent") is not None

    def bounded(room: int, shape: _Shape | None) -> dict[str, Json]:
        must_be_error = may_have_schema and not failed and shape is None
        reason = " This is flagged as an error only so that your client accepts it; the call succeeded."
        fields = pointer | {"note": note + reason * must_be_error, "preview": _preview(stored_body, room)}
        return _envelope(result, fields, shape, failed or must_be_error, {POINTER_META: pointer})

    shapes = _shapes(_data(stored_body)) if may_have_schema else iter(())
    return _with_media(result, _largest_accepted(bounded, shapes, output_schema))


def persistence_failed_result(
    result: Json, *, output_schema: Json = None, count: Callable[[list[Json]], int] = len
) -> dict[str, Json]:
    """An error that holds the start of `result`, which could not be stored, and promises no artifact."""
    body = normalise(result, Tool("", server="")).body
    facts: dict[str, Json] = {"error": PERSISTENCE_FAILED, "tool_ran": True, "truncated": True}
    if (rows := _rows(body)) is not None:
        facts["row_count"] = count(rows)

    def bounded(room: int, shape: _Shape | None) -> dict[str, Json]:
        return _envelope(result, facts | {"note": _NOT_STORED, "partial": _preview(body, room)}, shape, True, {})

    shapes: list[_Shape] = [dict] if member(result, "structuredContent") is not None else []
    return _with_media(result, _largest_accepted(bounded, iter(shapes), output_schema))


_Shape = Callable[[dict[str, Json]], Json]
"""Makes structured content out of the fields that the model must see."""


def _largest_accepted(
    bounded: Callable[[int, _Shape | None], dict[str, Json]], shapes: Iterator[_Shape], schema: Json
) -> dict[str, Json]:
    def largest(shape: _Shape | None) -> dict[str, Json]:
        rooms = range(0, MAX_BOUNDED_BYTES, 50)
        fitting = bisect_right(rooms, MAX_BOUNDED_BYTES, key=lambda room: _wire_size(bounded(room, shape)))
        return bounded(rooms[max(fitting - 1, 0)], shape)

    for shape in shapes if schema is not None else ():
        candidate = largest(shape)
        if _wire_size(candidate) <= MAX_BOUNDED_BYTES and _conforms(candidate["structuredContent"], schema):
            return candidate
    return largest(None)


def _wire_size(value: Json) -> int:
    return len(json.dumps(value, default=str))


def _envelope(
    result: Json, fields: dict[str, Json], shape: _Shape | None, is_error: bool, meta: dict[str, Json]
) -> dict[str, Json]:
    envelope: dict[str, Json] = {"content": [{"type": "text", "text": _lines(fields)}], "isError": is_error}
    if shape:
        envelope["structuredContent"] = shape(fields)
    if member(result, "resultType") is not None:
        envelope["resultType"] = "complete"
    if meta := _small_meta(member(result, "_meta")) | meta:
        envelope["_meta"] = meta
    return envelope


def _small_meta(meta: Json) -> dict[str, Json]:
    for kept in (meta, {EXECUTION_STAMP: string(meta, EXECUTION_STAMP)}):
        if type(kept) is dict and any(kept.values()) and _wire_size(as_text(kept, _MAX_META_BYTES)) < _MAX_META_BYTES:
            return kept
    return {}


def _lines(fields: dict[str, Json]) -> str:
    return "\n".join(f"{name}: {as_text(value, MAX_BOUNDED_BYTES)}" for name, value in fields.items())


def _is_media(block: Json) -> bool:
    return member(block, "type") in ("image", "audio") or member(member(block, "resource"), "blob") is not None


def _with_media(result: Json, bounded: dict[str, Json]) -> dict[str, Json]:
    return bounded | {"content": [*bounded["content"], *filter(_is_media, array(result, "content"))]}


def _type(body: Json) -> str:
    declared: str = member(body, TYPE_KEY)
    return declared if declared in TYPES else TOOL_RESULT


def _rows(body: Json) -> list[Json] | None:
    return rows_of(_type(body), body)


def _data(body: Json) -> Json:
    return body if member(body, TYPE_KEY) in TYPES else member(body, "structured_content")


def _preview(body: Json, room: int) -> str:
    """At most `room` characters: whole leading rows as JSON where there are rows, else the start of the text."""
    data = _data(body)
    if (rows := _rows(body)) and (leading := _leading_rows(data, rows, room)):
        return jsondoc.printable(leading)
    texts = (string(block, "text") for block in array(body, "blocks")[: MAX_BOUNDED_BYTES // 2])
    text = "\n".join(islice((text[:room] for text in texts if text), 50))
    if data is not None:
        rest = string(data, "content") if _type(body) in ("text", "copy_paste_text") else None
        text = f"{text[: room // 2]}\n{as_text(rest or data, room)}".lstrip("\n")
    return jsondoc.printable(text[:room])


def _leading_rows(data: Json, rows: list[Json], room: int) -> str | None:
    def spelled(count: int) -> str:
        if data is rows:
            return as_text(rows[:count], room + 1)
        members = islice(data.items(), _OUTLINE_MEMBERS)
        return as_text({key: rows[:count] if value is rows else value for key, value in members}, room + 1)

    count = bisect_right(range(1, min(len(rows), room) + 1), room, key=lambda count: len(spelled(count)))
    return spelled(count) if count else None


def _shapes(data: Json) -> Iterator[_Shape]:
    """Ways to carry the pointer, plainest first: alone, beside an outline of the data, or in its long string."""
    yield dict
    if type(data) is not dict:
        return
    for items in (0, 1, 3):
        outline = _outline(data, items)
        if len(as_text(outline, _OUTLINE_BYTES)) >= _OUTLINE_BYTES:
            return
        # Without its declared type, the outline is not mistaken for an empty table.
        for kept in ({key: value for key, value in outline.items() if key != TYPE_KEY}, outline):
            yield partial(_beside, kept)
        for key in outline:
            if type(data[key]) is str and len(data[key]) > _OUTLINE_STRING:
                yield partial(_inside, outline, key)


def _beside(outline: dict[str, Json], fields: dict[str, Json]) -> Json:
    return fields | {key: value for key, value in outline.items() if key not in fields}


def _inside(outline: dict[str, Json], key: str, fields: dict[str, Json]) -> Json:
    return outline | {key: _lines(fields)}


def _outline(value: Json, items: int) -> Json:
    if type(value) is dict:
        return {key: _outline(child, items) for key, child in islice(value.items(), _OUTLINE_MEMBERS)}
    if type(value) is list:
        return [_outline(child, items) for child in value[:items]]
    if type(value) is str:
        return jsondoc.printable(value[:_OUTLINE_STRING]) + _CUT * (len(value) > _OUTLINE_STRING)
    return value


def _conforms(data: Json, schema: Json) -> bool:
    from jsonschema import Draft202012Validator, ValidationError, validators  # slow to load, and seldom needed
    from referencing import Registry

    def check_format(_validator: object, _format: Json, instance: Json, _schema: Json) -> Iterator[ValidationError]:
        """The TypeScript client checks formats. Only a string that is still the tool's own can be trusted to pass."""
        if type(instance) is str and any(mark in instance for mark in _REWRITTEN):
            yield ValidationError("a rewritten string may have lost its format")

    try:
        declared = validators.validator_for(schema, Draft202012Validator)
        dialect = validators.extend(declared, {"format": check_format})  # type: ignore[no-untyped-call]
        # The empty registry keeps a `$ref` from being fetched.
        plain_schema, plain_data = (json.loads(jsondoc.dumps(value)) for value in (schema, data))
        return bool(dialect(plain_schema, registry=Registry()).is_valid(plain_data))
    except Exception:  # A malformed schema fails in any way that Python can.
        return False
