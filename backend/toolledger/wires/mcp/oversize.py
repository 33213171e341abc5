"""Whether a result is too large to hand to a model, and what the model gets if it cannot be stored."""

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string
from toolledger.rules.artifacts import overflow, strip_media
from toolledger.rules.artifacts.slices import Outline
from toolledger.wires.mcp.calls import ToolRequest
from toolledger.wires.mcp.messages import PAST_THE_LIMIT, in_revision_of, response, stamped

_LARGEST_BOUNDED = 8 * 1024
_LONGEST_CAUSE = 130


def is_oversized(result: Outline, budget: int) -> bool:
    """What a recorder behind us has already bounded is left alone, however small the budget."""
    size = overflow.budgeted_size(result.value) - sum(map(_size, result.stand_ins))
    for sliced in result.sliced.values():
        brackets = 2 if sliced.is_text else 1  # each slice has its own, and in an array a comma replaces one of them
        size += brackets
        for piece in sliced:
            if (size := size + _size(piece) - brackets) > max(budget, _LARGEST_BOUNDED):
                return True
    is_bounded = size <= _LARGEST_BOUNDED and (is_pointer(result.value) or _is_partial(result.value))
    return size > budget and not is_bounded


def _size(value: Json) -> int:
    return len(jsondoc.dumps(strip_media(value)))


def is_pointer(result: Json) -> bool:
    return member(member(result, "_meta"), overflow.POINTER_META) is not None


def _is_partial(result: Json) -> bool:
    texts = (string(block, "text") or "" for block in array(result, "content")[:1])
    return any(text.startswith(f"error: {overflow.PERSISTENCE_FAILED}") for text in texts)


def start_of(result: Outline, cause: str, output_schema: Json = None) -> dict[str, Json]:
    bounded = overflow.persistence_failed_result(result.value, output_schema=output_schema, count=result.count)
    bounded["content"].insert(1, {"type": "text", "text": f"cause: {cause[:_LONGEST_CAUSE]}"})
    return bounded


def past_the_limit(id: Json, call: ToolRequest, start: bytes) -> dict[str, Json]:
    """The answer to a call whose result is too large even to read, given its first bytes."""
    text = start[:_LARGEST_BOUNDED].decode(errors="ignore")
    partial = start_of(Outline({"content": [{"type": "text", "text": text}]}), PAST_THE_LIMIT)
    return response(id, stamped(in_revision_of(call.protocol_meta, partial), call.id))
