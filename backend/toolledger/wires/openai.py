"""What OpenAI's two wires have in common."""

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string
from toolledger.wires.dialogue import Declaration, MediaTokens, Speaker, Usage, count, has_count, paragraphs

SPEAKERS = {
    "assistant": Speaker.ASSISTANT,
    "system": Speaker.SYSTEM,
    "developer": Speaker.SYSTEM,
    "tool": Speaker.TOOL,
    "function": Speaker.TOOL,
}
_TEXT_PARTS = ("text", "input_text", "output_text")
# Compatible servers have their own names for these counts, among the input's details or beside them.
_CACHE_READS = ("cached_tokens", "num_cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
_CACHE_WRITES = ("cache_write_tokens", "cache_creation_input_tokens")
_MODALITIES = {"audio_tokens": "audio", "image_tokens": "image", "video_tokens": "video"}
_TICKS_IN_A_MICRODOLLAR = 10_000
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def text_of(content: Json) -> str:
    if type(content) is list:
        return paragraphs([string(part, "text", "refusal") for part in content])
    return content if type(content) is str else ""


def tool_result(output: Json) -> Json:
    """A tool's output as a CallToolResult."""
    if type(output) is str:
        return {"content": [{"type": "text", "text": output}]}
    if type(output) is list and all(string(part, "type") for part in output):
        return {"content": [_block(part) for part in output]}
    return {"structuredContent": output}


def _block(part: dict[str, Json]) -> Json:
    if part["type"] in _TEXT_PARTS:
        return {"type": "text", "text": part.get("text")}
    url = string(part, "image_url") or string(part.get("image_url"), "url") or ""
    media_type, is_inline, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "mimeType": media_type, "data": data} if is_inline else part


def read_tools(tools: Json) -> list[Declaration]:
    found = []
    for tool in tools if type(tools) is list else []:
        kind = string(tool, "type") or ""
        name = string(member(tool, kind), "name") or string(tool, "name", "server_label") or kind
        if kind == "namespace":
            found += [Declaration(f"{name}.{inner.name}", inner.value) for inner in read_tools(array(tool, "tools"))]
        else:
            found.append(Declaration(name, tool))
    return found


def usage_of(usage: Json, input_name: str, output_name: str, tier: str | None) -> Usage | None:
    if not (has_count(usage, input_name) and has_count(usage, input_name, output_name)):
        return None
    read, written = count(usage, input_name), count(usage, output_name)
    of_input, of_output = usage.get(f"{input_name}_details"), usage.get(f"{output_name}_details")
    cache_read = _count_under(_CACHE_READS, of_input, usage)
    cache_write = _count_under(_CACHE_WRITES, of_input, usage)
    reasoning = _count_under(("reasoning_tokens",), of_output, usage)
    # Some tokens are only in the total: Mistral's audio, some servers' cache, and xAI's and Google's reasoning.
    unlisted = max(count(usage, "total_tokens") - read - written, 0)
    if unlisted != reasoning and unlisted in (count(of_input, "audio_tokens"), cache_read + cache_write):
        read, unlisted = read + unlisted, 0
    if cache_read + cache_write > read:  # OpenRouter counts a token that is written and then read as both
        cache_read, cache_write = min(cache_read, read), max(cache_write - cache_read, 0)
    media = (MediaTokens(name, count(of_input, key), 0, count(of_output, key)) for key, name in _MODALITIES.items())
    return Usage(
        input=max(read - cache_read - cache_write, 0),
        output=written + unlisted,
        cache_read=cache_read,
        cache_write=cache_write,
        reasoning=reasoning or unlisted,
        media=tuple([tokens for tokens in media if tokens.input or tokens.output]),
        charged_microdollars=_charged(usage),
        tier=(("service_tier", tier),) if tier else (),
    )


def _count_under(names: tuple[str, ...], *nodes: Json) -> int:
    return next((count(node, name) for node in nodes if type(node) is dict for name in names if node.get(name)), 0)


def _charged(usage: dict[str, Json]) -> int | None:
    """xAI, Perplexity and OpenRouter state the cost. With a customer's own key, OpenRouter's is only its fee."""
    if has_count(usage, "cost_in_usd_ticks"):
        return round(count(usage, "cost_in_usd_ticks") / _TICKS_IN_A_MICRODOLLAR)
    cost = usage.get("cost")
    dollars: list[Json] = [cost.get("total_cost") if type(cost) is dict else cost]
    if usage.get("is_byok"):
        dollars.append(member(usage.get("cost_details"), "upstream_inference_cost"))
    are_plausible = all(type(amount) in (int, float) and 0 <= amount < 10**6 for amount in dollars)
    return round(sum(dollars) * 10**6) if are_plausible else None


def error_body(status: int, message: str) -> Json:
    kind = _ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    return {"error": {"message": message, "type": kind, "param": None, "code": kind}}
