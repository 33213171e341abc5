"""One conversation as each provider's API carries it: the next request, and the model's scripted answer to it."""

import json
import secrets
from abc import ABC, abstractmethod
from typing import NamedTuple

from toolledger.common.jsondoc import Json

SYSTEM = "You are an agent for a small online shop."


class Ask(NamedTuple):
    id: str
    name: str
    input: Json


class Handed(NamedTuple):
    ask: Ask
    text: str
    failed: bool


class Wire(ABC):
    path: str

    def __init__(self, model: str, tools: dict[str, Json]) -> None:
        self.model, self.tools = model, tools
        self.messages: list[Json] = []

    def prompt(self, text: str) -> None:
        self.messages.append({"role": "user", "content": text})

    @abstractmethod
    def request(self) -> Json: ...

    @abstractmethod
    def answer(self, text: str, asks: list[Ask]) -> Json:
        """What the provider sends."""

    @abstractmethod
    def receive(self, response: Json) -> list[str]:
        """Add the gateway's response to the history, and return its calls' ids."""

    @abstractmethod
    def hand(self, results: list[Handed]) -> None: ...

    def _tokens(self, text: str) -> tuple[int, int]:
        return 9000 + len(json.dumps(self.messages)) // 4, 60 + len(text)


class Messages(Wire):
    path = "/v1/messages"

    def request(self) -> Json:
        tools = [{"name": name, "input_schema": schema} for name, schema in self.tools.items()]
        return {"model": self.model, "max_tokens": 8192, "system": SYSTEM, "tools": tools, "messages": self.messages}

    def answer(self, text: str, asks: list[Ask]) -> Json:
        if self.model.startswith("gemini"):  # a route takes these requests there
            return _gemini_answer(text, asks, *self._tokens(text))
        read, written = self._tokens(text)
        return {
            "id": f"msg_{secrets.token_hex(12)}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": [{"type": "text", "text": text}, *({"type": "tool_use"} | ask._asdict() for ask in asks)],
            "stop_reason": "tool_use" if asks else "end_turn",
            "usage": {"input_tokens": read - 8000, "cache_read_input_tokens": 8000, "output_tokens": written},
        }

    def receive(self, response: Json) -> list[str]:
        self.messages.append({"role": "assistant", "content": response["content"]})
        return [block["id"] for block in response["content"] if block["type"] == "tool_use"]

    def hand(self, results: list[Handed]) -> None:
        blocks = [
            {"type": "tool_result", "tool_use_id": ask.id, "content": text, "is_error": failed}
            for ask, text, failed in results
        ]
        self.messages.append({"role": "user", "content": blocks})


class Chat(Wire):
    path = "/v1/chat/completions"

    def request(self) -> Json:
        tools = [
            {"type": "function", "function": {"name": n, "parameters": schema}} for n, schema in self.tools.items()
        ]
        return {
            "model": self.model,
            "tools": tools,
            "messages": [{"role": "system", "content": SYSTEM}, *self.messages],
        }

    def answer(self, text: str, asks: list[Ask]) -> Json:
        calls = [
            {"id": ask.id, "type": "function", "function": {"name": ask.name, "arguments": json.dumps(ask.input)}}
            for ask in asks
        ]
        message = {"role": "assistant", "content": text, "tool_calls": calls}
        return {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "model": self.model,
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if asks else "stop"}],
            "usage": dict(zip(("prompt_tokens", "completion_tokens"), self._tokens(text), strict=True)),
        }

    def receive(self, response: Json) -> list[str]:
        self.messages.append(response["choices"][0]["message"])
        return [call["id"] for call in self.messages[-1]["tool_calls"]]

    def hand(self, results: list[Handed]) -> None:
        self.messages += [{"role": "tool", "tool_call_id": ask.id, "content": text} for ask, text, _ in results]


class Responses(Wire):
    """In code mode, where the model's only tool runs a script."""

    path = "/v1/responses"

    def request(self) -> Json:
        tools = [{"type": "custom", "name": "exec"}]
        return {"model": self.model, "instructions": SYSTEM, "tools": tools, "input": self.messages}

    def answer(self, text: str, asks: list[Ask]) -> Json:
        message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        calls = [
            {"type": "custom_tool_call", "id": f"ctc_{ask.id}", "call_id": ask.id, "name": ask.name, "input": ask.input}
            for ask in asks
        ]
        return {
            "id": f"resp_{secrets.token_hex(12)}",
            "model": self.model,
            "status": "completed",
            "output": [message, *calls],
            "usage": dict(zip(("input_tokens", "output_tokens"), self._tokens(text), strict=True)),
        }

    def receive(self, response: Json) -> list[str]:
        self.messages += response["output"]
        return [item["call_id"] for item in response["output"][1:]]

    def hand(self, results: list[Handed]) -> None:
        self.messages += [{"type": "custom_tool_call_output", "call_id": r.ask.id, "output": r.text} for r in results]


class GenerateContent(Wire):
    def __init__(self, model: str, tools: dict[str, Json]) -> None:
        super().__init__(model, tools)
        self.path = f"/v1beta/models/{model}:generateContent"

    def prompt(self, text: str) -> None:
        self.messages.append({"role": "user", "parts": [{"text": text}]})

    def request(self) -> Json:
        declared = [{"name": name, "parametersJsonSchema": schema} for name, schema in self.tools.items()]
        system = {"parts": [{"text": SYSTEM}]}
        return {"systemInstruction": system, "tools": [{"functionDeclarations": declared}], "contents": self.messages}

    def answer(self, text: str, asks: list[Ask]) -> Json:
        return _gemini_answer(text, asks, *self._tokens(text))

    def receive(self, response: Json) -> list[str]:
        self.messages.append(response["candidates"][0]["content"])
        return [part["functionCall"]["id"] for part in self.messages[-1]["parts"][1:]]

    def hand(self, results: list[Handed]) -> None:
        parts = [
            {"functionResponse": {"id": ask.id, "name": ask.name, "response": {"error" if failed else "output": text}}}
            for ask, text, failed in results
        ]
        self.messages.append({"role": "user", "parts": parts})


def _gemini_answer(text: str, asks: list[Ask], read: int, written: int) -> Json:
    parts = [{"text": text}, *({"functionCall": {"id": ask.id, "name": ask.name, "args": ask.input}} for ask in asks)]
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": written},
    }
