"""Reading JSON whose shape nobody promised. Where the shape is another, the answer is None or empty."""

from collections.abc import Iterator

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json


def member(node: Json, key: str) -> Json:
    return node.get(key) if type(node) is dict else None


def member_at(node: Json, *path: str) -> Json:
    for key in path:
        node = node.get(key) if type(node) is dict else None
    return node


def string_at(node: Json, *path: str) -> str | None:
    """The value at `path`, if it is a string with something in it."""
    found = member_at(node, *path)
    return found if type(found) is str and found else None


def string(node: Json, *keys: str) -> str | None:
    """The first of these members that is a string with something in it."""
    if type(node) is dict:
        for key in keys:
            value = node.get(key)
            if type(value) is str and value:
                return value
    return None


def array(node: Json, *keys: str) -> list[Json]:
    """The first of these members that is an array with something in it."""
    if type(node) is dict:
        for key in keys:
            value = node.get(key)
            if type(value) is list and value:
                return value
    return []


def without(node: Json, *keys: str) -> Json:
    """An object less these members; any other value as it is."""
    return {key: value for key, value in node.items() if key not in keys} if type(node) is dict else node


def parsed(text: Json) -> Json:
    """The document that a string or bytes hold, if they hold one."""
    try:
        return jsondoc.loads(text) if type(text) in (str, bytes) else None
    except BadInput:
        return None


def as_text(value: Json, limit: int) -> str:
    """The first `limit` characters of a string, or of any other value's JSON, without serialising the rest."""
    if type(value) is str:
        return value[:limit]
    pieces = []
    size = 0
    for piece in _pieces(value, limit):
        pieces.append(piece)
        size += len(piece)
        if size >= limit:
            break
    return "".join(pieces)[:limit]


def _pieces(value: Json, limit: int) -> Iterator[str]:
    if type(value) is dict:
        yield "{"
        for index, (key, child) in enumerate(value.items()):
            yield f"{', ' if index else ''}{_scalar(key, limit)}: "
            yield from _pieces(child, limit)
        yield "}"
    elif type(value) is list:
        yield "["
        for index, child in enumerate(value):
            if index:
                yield ", "
            yield from _pieces(child, limit)
        yield "]"
    else:
        yield _scalar(value, limit)


def _scalar(value: Json, limit: int) -> str:
    return jsondoc.dumps(value[:limit] if type(value) is str else value).decode()
