"""Source text with highlighting, and JSON."""

import time
from collections.abc import Iterator

import htpy as h
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.util import ClassNotFound

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import as_text
from toolledger.rules.artifacts.previews.budget import MAX_PASSAGE, Budget, visible

MAX_LINES = 2000

# Some lexers take quadratic time on long lines, and a few on long files.
_MAX_HIGHLIGHTED_LINE = 1000
_HIGHLIGHT_SECONDS = 0.5
_MAX_JSON_STRING = 4000
_MAX_JSON_MEMBERS = 500
_MAX_JSON_DEPTH = 24

_CLASSES = (
    (token.Comment, "comment"),
    (token.Keyword.Constant, "number"),
    (token.Keyword, "keyword"),
    (token.Operator.Word, "keyword"),
    (token.String, "string"),
    (token.Number, "number"),
    (token.Name.Function, "symbol"),
    (token.Name.Class, "symbol"),
    (token.Name.Decorator, "symbol"),
    (token.Name.Builtin, "symbol"),
    (token.Name.Attribute, "symbol"),
    (token.Name.Tag, "key"),
    (token.Generic.Heading, "key"),
    (token.Generic.Subheading, "key"),
    (token.Generic.Inserted, "string"),
    (token.Generic.Deleted, "number"),
)


def lexer_for(*, language: str | None = None, path: str | None = None) -> Lexer | None:
    try:
        if language:
            return get_lexer_by_name(language[:40], stripnl=False)
        return get_lexer_for_filename(path[-200:].replace("\\", "/"), stripnl=False) if path else None
    except ClassNotFound:
        return None


def code_view(budget: Budget, text: str, lexer: Lexer | None = None, first_line: int | None = None) -> h.Element:
    """Lines are numbered from `first_line`, if there is one, in a gutter that is not copied with them."""
    lines = budget.clip(text).replace("\r\n", "\n").removesuffix("\n").split("\n")
    shown = visible("\n".join(budget.take(lines, "line", limit=MAX_LINES)))
    if max(map(len, lines)) > _MAX_HIGHLIGHTED_LINE:
        return h.pre(".code.wrapped")[h.code[shown]]
    source = h.pre(".code", tabindex="0")[h.code[list(_highlighted(budget, shown, lexer)) if lexer else shown]]
    if first_line is None:
        return source
    numbers = "\n".join(map(str, range(first_line, first_line + shown.count("\n") + 1)))
    return h.div(".numbered")[h.pre(".gutter", aria_hidden="true")[numbers], source]


def _highlighted(budget: Budget, text: str, lexer: Lexer) -> Iterator[h.Node]:
    """Once nodes or time run out, the rest is plain."""
    deadline = time.thread_time() + _HIGHLIGHT_SECONDS
    done = 0
    for start, kind, value in lexer.get_tokens_unprocessed(text + "\n"):
        name = next((name for parent, name in _CLASSES if token.is_token_subtype(kind, parent)), None)
        if time.thread_time() > deadline or (name and not budget.spend(1)):
            break
        if name and start >= done:
            yield text[done:start]
            done = start + len(value)
            yield h.span(class_=name)[text[start:done]]
    yield text[done:]


def json_view(budget: Budget, value: Json) -> h.Element:
    return h.pre(".code.wrapped.json")[h.code[list(_json(budget, value, 0))]]


def _json(budget: Budget, value: Json, depth: int) -> Iterator[h.Node]:
    if type(value) is str:
        text = budget.clip(value, _MAX_JSON_STRING if depth else MAX_PASSAGE)
        yield h.span(".string")[visible(as_text([text], 7 * len(text) + 4)[1:-1])]
        return
    if type(value) not in (dict, list) or not value or depth >= _MAX_JSON_DEPTH:
        yield h.span(".number")["null" if value is None else budget.text(value)]
        return
    is_object = type(value) is dict
    indent = "\n" + "  " * depth
    shown = 0
    yield "{" if is_object else "["
    for entry in budget.take(value, "field" if is_object else "item", nodes=3, limit=_MAX_JSON_MEMBERS):
        yield f"{',' * bool(shown)}{indent}  "
        if is_object:
            yield h.span(".key")[f'"{budget.text(entry)}"']
            yield ": "
        yield from _json(budget, value[entry] if is_object else entry, depth + 1)
        shown += 1
    if shown < len(value):
        yield h.span(".comment")[f"{indent}  … {len(value) - shown:,} more"]
    yield indent + ("}" if is_object else "]")
