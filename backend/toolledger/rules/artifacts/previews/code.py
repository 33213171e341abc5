"""Source text with highlighting, and JSON."""

import time
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import htpy as h
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.util import ClassNotFound

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import as_text
from toolledger.rules.artifacts.previews.budget import MAX_PASSAGE, Budget, visible

MAX_LINES = 2000

Token = tuple[str | None, str]
"""A class of the style sheet, and the text that has it."""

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
    stem, dot, suffix = (path or "")[-200:].replace("\\", "/").rpartition("/")[2].rpartition(".")
    # Finding a lexer takes milliseconds, so files with one suffix share the answer. Some are known by a whole name.
    is_named = not stem or suffix == "txt"
    return _lexer(language and language[:40], (stem if is_named else "file") + dot + suffix)


@lru_cache(256)
def _lexer(language: str | None, name: str) -> Lexer | None:
    try:
        if language:
            return get_lexer_by_name(language, stripnl=False)
        return get_lexer_for_filename(name, stripnl=False) if name else None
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
    """Once nodes run out, the rest is plain."""
    done = 0
    for name, part in _tokens(text, lexer):
        if name and not budget.spend(1):
            break
        yield h.span(class_=name)[part] if name else part
        done += len(part)
    yield text[done:]


def _tokens(text: str, lexer: Lexer) -> Iterator[Token]:
    """Once time runs out, the rest is plain."""
    deadline = time.thread_time() + _HIGHLIGHT_SECONDS
    done = 0
    for start, kind, value in lexer.get_tokens_unprocessed(text + "\n"):
        if time.thread_time() > deadline:
            break
        if (name := _class_of(kind)) and start >= done:
            yield None, text[done:start]
            done = start + len(value)
            yield name, text[start:done]
    yield None, text[done:]


@cache
def _class_of(kind: Any) -> str | None:
    return next((name for parent, name in _CLASSES if token.is_token_subtype(kind, parent)), None)


def tokens_by_line(lines: list[str], lexer: Lexer | None) -> list[list[Token]]:
    found: list[list[Token]] = [[]]
    text = "\n".join(lines)
    for name, part in _tokens(text, lexer) if lexer else [(None, text)]:
        for number, piece in enumerate(part.split("\n")):
            found += [[]] * bool(number)
            found[-1] += [(name, piece)] * bool(piece)
    return found[: len(lines)]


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
