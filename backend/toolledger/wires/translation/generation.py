"""Sampling, thinking and structured output, as a `generationConfig` that the model's generation accepts."""

import math
import re

from toolledger.common.jsondoc import Json
from toolledger.wires.translation.messages import Request

MAX_OUTPUT_TOKENS = 65_535
MAX_THINKING_BUDGET = 24_576
SELF_TUNING = 3.5
"""From this version on, Google has withdrawn sampling settings, thinking budgets and answers begun by the client."""

_LEVELS = {"low": "LOW", "medium": "MEDIUM"}
_FEWER_LEVELS = (
    (re.compile(r"gemma-|gemini-3\.1-flash(?:-lite)?-image"), {"low": "MINIMAL"}),
    (re.compile(r"gemini-3-pro"), {"low": "LOW"}),
)
"""Models that refuse some of the usual levels. All take HIGH."""
_OLD_GEMMA = re.compile(r"gemma-[123]")
_VERSION = re.compile(r"gemini-(\d{1,3}(?:\.\d)?)")


def version_of(model: str) -> float:
    if named := _VERSION.search(model):
        return float(named[1])
    return math.inf if model.endswith("-latest") else 3.0


def generation_config(request: Request, model: str) -> dict[str, Json]:
    output_format = (request.output_config and request.output_config.format) or request.output_format
    sampling = {"temperature": request.temperature, "topP": request.top_p, "topK": request.top_k}
    config = {
        # Claude Code asks for more than any Gemini model gives, which Vertex refuses. 0 only warms Anthropic's cache.
        "maxOutputTokens": None if request.max_tokens is None else min(request.max_tokens or 1, MAX_OUTPUT_TOKENS),
        **(sampling if version_of(model) < SELF_TUNING else {}),
        "stopSequences": request.stop_sequences or None,
        "thinkingConfig": _thinking_config(request, model) or None,
        "responseMimeType": "application/json" if output_format else None,
        "responseJsonSchema": _output_schema(output_format.get("schema")) if output_format else None,
    }
    return {name: value for name, value in config.items() if value is not None}


def _output_schema(schema: Json) -> Json:
    return {key: value for key, value in schema.items() if key != "$schema"} if isinstance(schema, dict) else schema


def _thinking_config(request: Request, model: str) -> dict[str, Json]:
    version, thinking = version_of(model), request.thinking
    levels = next((levels for models, levels in _FEWER_LEVELS if models.search(model)), _LEVELS)
    if version < 2.5 or _OLD_GEMMA.search(model):
        return {}
    if thinking and not request.thinks:
        # Only the 2.5 Flash models can stop thinking; the others get their least.
        return {"thinkingLevel": levels["low"]} if version >= 3 else {"thinkingBudget": 0 if "flash" in model else 128}
    config: dict[str, Json] = {"includeThoughts": True} if request.shows_thoughts else {}
    budget = thinking.budget_tokens if thinking else None
    if budget and version < SELF_TUNING and "gemma-" not in model:
        config["thinkingBudget"] = min(budget, MAX_THINKING_BUDGET)
    elif version >= 3 and (effort := _effort_within(budget) if budget else _effort(request)):
        config["thinkingLevel"] = levels.get(effort, "HIGH")
    return config


def _effort_within(budget: int) -> str:
    return "low" if budget <= 2048 else "medium" if budget <= 8192 else "high"


def _effort(request: Request) -> str | None:
    """A system message's effort holds from there on."""
    configs = [request.output_config, *(message.output_config for message in request.messages)]
    return next((config.effort for config in reversed(configs) if config and config.effort), None)
