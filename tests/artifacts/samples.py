"""Inputs that the artifact tests share."""

import base64
import json
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from hypothesis import strategies as st

from toolledger.common.sightings import Kind, Tool
from toolledger.rules.artifacts import normalise
from toolledger.rules.artifacts.previews import render_preview
from toolledger.rules.clients import read_hook

DATA = Path(__file__).parents[1] / "data"
EXAMPLES = json.loads((DATA / "artifact-examples.json").read_text())
SERVER_TOOL = Tool("report", {}, "depot")
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 2
PNG_BASE64 = base64.b64encode(PNG).decode()

ODD_VALUES = [
    *(None, True, 0, -1, 10**400, Decimal("1e999999"), 1e-320, 1.5, "", "x\x00\ud83d"),
    *([], [None], [[]], [{}], ["a", 1], {}, {"a": []}),
]
ANY_JSON = st.recursive(
    st.sampled_from(ODD_VALUES) | st.text(max_size=20),
    lambda children: (
        st.lists(children, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["content", "structuredContent", "type", "data", "resource", "_meta", "blocks", "rows", "a"]
            ),
            children,
            max_size=4,
        )
    ),
    max_leaves=10,
)
CAPTURED_CLIENTS = sorted(folder.name for folder in (DATA / "captures").iterdir() if folder.is_dir())


def typed(kind, **fields):
    return {"content": [], "structuredContent": {"x-artifact-type": kind, **fields}}


def preview(result, tool=SERVER_TOOL, theme="light", client=None):
    artifact = normalise(result, tool)
    return render_preview(
        artifact.type, artifact.body, tool=tool.name, server=tool.server, input=tool.input, theme=theme, client=client
    )


def exchanges(client, scenario):
    return [json.loads(line) for line in (DATA / "captures" / client / f"{scenario}.jsonl").read_text().splitlines()]


def hook_runs(client, scenario):
    hooks = (exchange for exchange in exchanges(client, scenario) if exchange["vantage"] == "hook")
    events = (
        read_hook(client, hook["body"], event_header=hook.get("event"), at=datetime.now(UTC), delivery=b"")
        for hook in hooks
    )
    return [event.sighting for event in events if event.sighting and event.sighting.kind is Kind.RUN]


def with_each_field_replaced(value, replacement):
    """Copies of `value`, each with one node, at any depth, replaced."""
    yield replacement
    if isinstance(value, dict):
        for key, child in value.items():
            for changed in with_each_field_replaced(child, replacement):
                yield value | {key: changed}
    elif isinstance(value, list) and value:
        for changed in with_each_field_replaced(value[0], replacement):
            yield [changed, *value[1:]]
