"""A request's body cut into the parts that are stored apart, without parsing the long ones."""

from msgspec import DecodeError, Raw, Struct
from msgspec.json import Decoder

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.wires.wire import Wire

MAX_MESSAGES = 100_000
TOOLS_KEY = "tools"

_MARKER = "cache_control"
_members = Decoder(dict[str, Raw]).decode
_items = Decoder(list[Raw]).decode

Markers = tuple[tuple[int, Json], ...]
"""Cache markers, each with the index of the content block that carried it."""


class Parts(Struct, frozen=True):
    settings: dict[str, Json]
    """The other members. Each part is replaced by null, or by true for a single message that was not in a list."""
    system: Raw | None
    tools: Raw | None
    messages: list[Raw]


def split_request(wire: Wire, body: bytes) -> Parts:
    jsondoc.check_count(body)
    try:
        members = _members(body)
    except (DecodeError, UnicodeError, RecursionError):
        document = jsondoc.loads(body)
        if type(document) is not dict:
            raise BadInput("the request body must be a JSON object") from None
        listed = document.get(wire.messages_key)
        members = {key: Raw(jsondoc.dumps(value)) for key, value in document.items()}
        messages = [Raw(jsondoc.dumps(message)) for message in listed] if type(listed) is list else None
    else:
        raw = members.get(wire.messages_key)
        messages = _items(raw) if raw is not None and memoryview(raw)[0] == ord("[") else None
    if messages and len(messages) > MAX_MESSAGES:
        raise BadInput(f"the request has more than {MAX_MESSAGES:,} messages")
    system_key = system_key_of(wire, members)
    apart = (wire.messages_key, system_key, TOOLS_KEY)
    settings = {key: None if key in apart else jsondoc.loads(raw) for key, raw in members.items()}
    if messages is None and wire.messages_key in members:
        settings[wire.messages_key], messages = True, [members[wire.messages_key]]
    return Parts(settings, members.get(system_key), members.get(TOOLS_KEY), messages or [])


def system_key_of(wire: Wire, members: dict[str, Json]) -> str:
    return next((key for key in wire.system_keys if key in members), "\0")


def join_request(wire: Wire, settings: dict[str, Json], system: Json, tools: Json, messages: list[Json]) -> Json:
    """The body that these parts were cut from."""
    is_single = settings.get(wire.messages_key) is True and len(messages) == 1
    parts = {
        system_key_of(wire, settings): system,
        TOOLS_KEY: tools,
        wire.messages_key: messages[0] if is_single else messages,
    }
    return {key: parts.get(key, value) for key, value in settings.items()}


def take_markers(message: Json) -> Markers:
    """Remove a message's cache markers. Clients move them at each turn, and the message is still the same one."""
    content = message.get("content") if type(message) is dict else None
    blocks = enumerate(content) if type(content) is list else ()
    return tuple((index, block.pop(_MARKER)) for index, block in blocks if type(block) is dict and _MARKER in block)


def put_marker(message: Json, index: int, marker: Json) -> None:
    message["content"][index][_MARKER] = marker


def added_tools(message: Json) -> list[Json]:
    """The tools that a message of the Responses wire declares."""
    declares = type(message) is dict and message.get("type") in ("additional_tools", "tool_search_output")
    return message["tools"] if declares and type(message.get("tools")) is list else []
