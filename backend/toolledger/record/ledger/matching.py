"""The hash by which sightings without a common id are recognised as the same tool with the same input."""

import hashlib
import re
from decimal import Decimal

from toolledger.common.jsondoc import Json, canonical
from toolledger.common.sightings import Sighting, Tool, Vantage

_PUNCTUATION = re.compile(r"[\W_]+")
_MCP_PREFIX = re.compile(r"\A(?:mcp_)+")
_RESPELLABLE_NUMBER = re.compile(rb"[:,\[]-?(?:\d+[.Ee]|\d{16})")


def match_of(key: bytes, user: str, tool: Tool) -> bytes:
    """Keyed, because it is taken before redaction: inputs that differ only in a secret are different calls."""
    tool = tool.alias or tool
    name = _PUNCTUATION.sub("_", f"{tool.server}_{tool.name}" if tool.server else tool.name).lower()
    spelled = canonical({} if tool.input is None else tool.input)
    if _RESPELLABLE_NUMBER.search(spelled):
        spelled = canonical(_as_javascript_reads(tool.input))
    state = hashlib.blake2b(canonical([user, _MCP_PREFIX.sub("", name)]), key=key, digest_size=16)
    state.update(spelled)
    return state.digest()


def bare_match_of(key: bytes, user: str, sighting: Sighting) -> bytes | None:
    """Programs written on a provider's SDK mostly offer the model an MCP tool under its own name alone."""
    if sighting.vantage not in (Vantage.PROXY, Vantage.IN_PROCESS):
        return None
    return match_of(key, user, Tool(sighting.tool.name, sighting.tool.input))


def _as_javascript_reads(value: Json) -> Json:
    """A client that parses the model's `1.0` sends `1` to the server."""
    if isinstance(value, dict):
        return {key: _as_javascript_reads(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_javascript_reads(item) for item in value]
    if isinstance(value, float | Decimal) or (type(value) is int and abs(value) > 2**53):
        number = float(Decimal(value))
        return int(number) if number.is_integer() and abs(number) <= 2**53 else number
    return value
