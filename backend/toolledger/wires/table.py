"""Every wire, and the paths on which each is spoken."""

import re
from collections.abc import Container
from enum import StrEnum

from msgspec import Struct

from toolledger.wires import anthropic, chat, gemini, responses
from toolledger.wires.wire import Wire

WIRES = {wire.name: wire for wire in (anthropic.WIRE, chat.WIRE, responses.WIRE, gemini.WIRE)}


class Action(StrEnum):
    GENERATE = "generate"
    COUNT = "count"  # counts a request's tokens; no model reads it
    UTILITY = "utility"  # compaction and embeddings
    LOOK_UP = "look_up"  # sends the provider no content, and is not recorded
    COLLECT = "collect"  # a look-up that may bring the answer to an earlier request, which ran in the background
    OTHER = "other"  # unknown to the gateway


class Endpoint(Struct, frozen=True):
    wire: Wire
    provider: str
    action: Action
    model: str | None = None
    location: str | None = None
    response_id: str | None = None


_NAME = r"[\w@-][\w.@-]*"
_MODEL = rf"(?P<model>{_NAME})"
_GEMINI = rf"/v1(?:beta|alpha)?/(?:models|tunedModels)/{_MODEL}"
_VERTEX_ROOT = rf"/v1(?:beta1)?(?:/projects/{_NAME}/locations/(?P<location>[a-z0-9-]+))?"
_VERTEX = rf"{_VERTEX_ROOT}/(?:publishers/{_NAME}/models|endpoints)/{_MODEL}"
_VERTEX_CLAUDE = rf"{_VERTEX_ROOT}/publishers/anthropic/models"
_RESPONSE = rf"/v1/responses/(?P<response_id>{_NAME})"
_GENERATE = ":(?:generateContent|streamGenerateContent)"

_ENDPOINTS = [
    (re.compile(pattern, re.ASCII), Endpoint(wire, provider, action))
    for pattern, wire, provider, action in (
        ("POST /v1/messages", anthropic.WIRE, "anthropic", Action.GENERATE),
        ("POST /v1/chat/completions", chat.WIRE, "openai", Action.GENERATE),
        ("POST /v1/responses", responses.WIRE, "openai", Action.GENERATE),
        (f"POST {_GEMINI}{_GENERATE}", gemini.WIRE, "gemini", Action.GENERATE),
        (f"POST {_VERTEX}{_GENERATE}", gemini.WIRE, "vertex", Action.GENERATE),
        (f"POST {_VERTEX_CLAUDE}/count-tokens:rawPredict", anthropic.WIRE, "vertex", Action.COUNT),
        (f"POST {_VERTEX_CLAUDE}/{_MODEL}:(?:raw|streamRaw)Predict", anthropic.WIRE, "vertex", Action.GENERATE),
        ("POST /v1/messages/count_tokens", anthropic.WIRE, "anthropic", Action.COUNT),
        ("POST /v1/responses/input_tokens", responses.WIRE, "openai", Action.COUNT),
        (f"POST {_GEMINI}:countTokens", gemini.WIRE, "gemini", Action.COUNT),
        (f"POST {_VERTEX}:countTokens", gemini.WIRE, "vertex", Action.COUNT),
        ("POST /v1/responses/compact", responses.WIRE, "openai", Action.UTILITY),
        ("POST /v1/embeddings", chat.WIRE, "openai", Action.UTILITY),
        (f"POST {_GEMINI}:(?:embedContent|batchEmbedContents)", gemini.WIRE, "gemini", Action.UTILITY),
        (f"POST {_VERTEX}:embedContent", gemini.WIRE, "vertex", Action.UTILITY),
        (f"GET {_RESPONSE}", responses.WIRE, "openai", Action.COLLECT),
        (f"POST {_RESPONSE}/cancel", responses.WIRE, "openai", Action.COLLECT),
        (f"(?:GET|DELETE) {_RESPONSE}(?:/input_items)?", responses.WIRE, "openai", Action.LOOK_UP),
        (f"GET {_VERTEX_ROOT}/publishers/{_NAME}/models(?:/{_NAME})?", gemini.WIRE, "vertex", Action.LOOK_UP),
    )
]
_MODEL_LIST = re.compile(r"GET /v1(?:beta|alpha)?/models(?:/[\w@-][\w.@:-]*){0,2}", re.ASCII)
_ON_VERTEX = re.compile(rf"{_VERTEX_ROOT}(?(location)|/publishers/)", re.ASCII)

PATH_PREFIXES = ("/v1/", "/v1beta/", "/v1alpha/", "/v1beta1/")
SPLIT_TOKEN_PREFIX = "/with/"
"""The end of a token follows it, and then any of those paths. The rest of the token comes in a header, as usual."""
SEALED_TOKEN_PREFIX = "/as/"
"""A sealed token follows it, and then one of OpenAI's paths."""


def endpoint_of(method: str, path: str, header_names: Container[str]) -> Endpoint:
    line = f"{method} {path}"
    for pattern, endpoint in _ENDPOINTS:
        if found := pattern.fullmatch(line):
            named = found.groupdict()
            return Endpoint(endpoint.wire, endpoint.provider, endpoint.action, **named) if named else endpoint
    # Several providers share the remaining paths, so the client's headers tell whose it means.
    action = Action.LOOK_UP if _MODEL_LIST.fullmatch(line) else Action.OTHER
    if on_vertex := _ON_VERTEX.match(path):
        return Endpoint(gemini.WIRE, "vertex", action, location=on_vertex["location"])
    if not path.startswith("/v1/") or "x-goog-api-key" in header_names or "x-goog-api-client" in header_names:
        return Endpoint(gemini.WIRE, "gemini", action)
    if "anthropic-version" in header_names or "x-api-key" in header_names or path.startswith("/v1/messages"):
        return Endpoint(anthropic.WIRE, "anthropic", action)
    return Endpoint(chat.WIRE, "openai", action)
