"""A node while it is rewritten, and the edits that several rewrites share."""

from dataclasses import dataclass, field
from typing import NamedTuple

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules.arguments import WRAPPER, Encoded, Wrapping, unmarked
from toolledger.wires.gemini_rules.node import Node, Schema

MAX_GROWTH = 32
MAX_COPIED_CHARS = 512 * 1024
_MAX_QUOTED_CHARS = 400


class Edit(NamedTuple):
    message: str
    lossy: bool = False


class OfferedSchema:
    """The offered schema, which references point into, and how much of it may still be copied."""

    def __init__(self, root: Json) -> None:
        self.root = root
        self._allowance = min(MAX_GROWTH * len(repr(root)), MAX_COPIED_CHARS)

    def may_copy(self, value: Json, times: int = 1) -> bool:
        if self._allowance >= 0:
            self._allowance -= len(repr(value)) * times
        return self._allowance >= 0


@dataclass(slots=True)
class EditableNode(Node):
    """`value` may be edited. What it holds is shared with the offered schema, so replace that and never edit it."""

    source: OfferedSchema = field(kw_only=True)
    enclosing: frozenset[int] = frozenset()
    """The identities of the schemas that were written out into this node's ancestors."""
    inlined: set[int] = field(default_factory=set)
    dropped: bool = False

    def become(self, value: Json) -> None:
        self.value = dict(value) if isinstance(value, dict) else value

    def take(self, *keywords: str) -> Schema:
        return {keyword: self.schema.pop(keyword) for keyword in self.present(*keywords)}

    def tell(self, sentence: str) -> None:
        """Say in the description what the schema can no longer say."""
        described = self.schema.get("description")
        self.schema["description"] = f"{described} {sentence}" if isinstance(described, str) and described else sentence

    def drop(self) -> Edit:
        self.dropped = True
        return Edit("removed, as no value fits it", lossy=self.depth == 0)

    def wrap(self) -> Edit:
        self.value = {"type": Wrapping("object"), "properties": {WRAPPER: self.value}, "required": [WRAPPER]}
        return Edit(f"wrapped in the property `{WRAPPER}`, which is unwrapped in each call")

    def encode(self, reason: str, *, lossy: bool = True) -> Edit:
        """Ask for the value as JSON text, which any schema can hold."""
        kind = Encoded("string")
        kind.original = self.type
        self.value = {"type": kind, **self.take("title", "description", "nullable")}
        self.tell(f"A JSON {kind.original or 'value'}, written as text.")
        if self.depth == 0:
            self.wrap()
        return Edit(f"sent as JSON text and parsed back, as {reason}", lossy)


def quoted(value: Json) -> str:
    text = jsondoc.dumps(unmarked(value)).decode()
    return text if len(text) <= _MAX_QUOTED_CHARS else f"{text[:_MAX_QUOTED_CHARS]}…"


def listed(names: list[str] | Schema) -> str:
    shown = [f"`{name[:64]}`" for name in list(names)[:8]]
    return ", ".join(shown) + (f" and {len(names) - len(shown)} more" if len(names) > len(shown) else "")
