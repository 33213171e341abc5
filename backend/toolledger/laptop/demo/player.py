"""Plays one session: what its client would send to the gateway, the tap and the hook route."""

import json
import secrets
from random import Random

from aiohttp import ClientSession
from msgspec import to_builtins

from toolledger.common import clock
from toolledger.common.errors import ToolledgerError
from toolledger.common.jsondoc import Json
from toolledger.common.principal import TOKEN_HEADER
from toolledger.common.version import VERSION
from toolledger.laptop.demo.business import TOOLS, description
from toolledger.laptop.demo.hosts import Hook, Host
from toolledger.laptop.demo.script import Step, Task, Turn
from toolledger.laptop.demo.stage import Stage
from toolledger.laptop.demo.week import Session
from toolledger.laptop.demo.wires import Ask, Handed, Wire
from toolledger.laptop.spool.report import DEVICE_HEADER, EVENT_HEADER
from toolledger.laptop.usage.reports import USAGE_ROUTE, RequestUsage, UsageReport
from toolledger.wires.dialogue import Usage

_OWN_MODEL = "claude-haiku-4-5"


class Player:
    def __init__(self, http: ClientSession, stage: Stage, token: str, session: Session) -> None:
        self._http, self._stage, self._token, self._session = http, stage, token, session
        self._rng, self._trace_id = Random(session.at.microsecond), secrets.token_hex(16)

    async def play(self) -> None:
        clock.move_to(self._session.at)
        host = self._session.seat.host(self._session.seat.root)
        wire = self._wire(host)
        for server, tools in TOOLS.items():
            listed = [
                {"name": name, "description": description(server, name, self._session.is_recent), "inputSchema": schema}
                for name, schema in tools.items()
            ]
            await self._mcp(server, "tools/list", {}, {"tools": listed}, 0)
        for task in self._session.tasks:
            await self._hook(host, host.prompted(task.prompt))
            await self._work(host, wire, task)
            await self._hook(host, host.replied(task.reply))
            clock.advance(self._rng.uniform(40, 200))

    def _wire(self, host: Host) -> Wire | None:
        tools = {
            name: {"type": "object", "properties": {"input": {"type": "string"}}} for name in host.builtins.values()
        }
        for server, own in TOOLS.items():
            tools |= {host.mcp_name.format(server, name): schema for name, schema in own.items()}
        return host.wire(model, tools) if (model := self._session.seat.model) else None

    async def _work(self, host: Host, wire: Wire | None, task: Task) -> None:
        if wire:
            wire.prompt(task.prompt)
        for turn in task.turns:
            results = await (self._script if host.runs_scripts else self._calls)(host, wire, turn)
            if wire:
                wire.hand(results)
        await self._ask(host, wire, task.reply, [])

    async def _calls(self, host: Host, wire: Wire | None, turn: Turn) -> list[Handed]:
        asked = [step for step in turn.steps if not step.unasked]
        asks = await self._ask(host, wire, turn.says, [_new_ask(*host.spell(step)) for step in asked])
        results = [await self._run(host, ask, step) for ask, step in zip(asks, asked, strict=True)]
        for step in turn.steps:
            if step.unasked:
                await self._run(host, _new_ask(*host.spell(step)), step)
        return results

    async def _script(self, host: Host, wire: Wire | None, turn: Turn) -> list[Handed]:
        inner = [Ask(f"exec-{secrets.token_hex(12)}", *host.spell(step)) for step in turn.steps]
        source = "\n".join(f"text(await tools.{ask.name}({json.dumps(ask.input)}));" for ask in inner)
        [script] = await self._ask(host, wire, turn.says, [_new_ask("exec", source)])
        results = [await self._run(host, ask, step, script.id) for ask, step in zip(inner, turn.steps, strict=True)]
        return [Handed(script, "\n".join(result.text for result in results), False)]

    async def _ask(self, host: Host, wire: Wire | None, says: str, asks: list[Ask]) -> list[Ask]:
        """The model's turn. The calls come back with the ids that the gateway gave them."""
        seconds = self._rng.uniform(1.2, 7)
        if wire is None:
            clock.advance(seconds)
            await self._report_usage(host, says)
            return asks
        self._stage.answer_next(wire.answer(says, asks), after_seconds=seconds)
        trace = {"traceparent": f"00-{self._trace_id}-{secrets.token_hex(8)}-01"}
        ids = wire.receive(await self._post(wire.path, wire.request(), host.wire_headers() | trace))
        return [ask._replace(id=id) for ask, id in zip(asks, ids, strict=True)]

    async def _report_usage(self, host: Host, says: str) -> None:
        """Without the gateway, tokens come from the client's own records."""
        usage = Usage(input=self._rng.randint(900, 2400), output=60 + len(says), cache_read=8000)
        at = round(clock.now().timestamp() * 1000)
        request = RequestUsage(id=secrets.token_hex(12), at=at, provider="anthropic", model=_OWN_MODEL, usage=usage)
        report = UsageReport(client=host.client, session_id=host.session_id, requests=[request])
        await self._post(USAGE_ROUTE, to_builtins(report), {})

    async def _run(self, host: Host, ask: Ask, step: Step, script_id: str | None = None) -> Handed:
        if await self._hook(host, host.before(ask, step)):
            return Handed(ask, "A policy denied this call.", True)
        text = step.output
        result: Json = None
        if step.kind == "mcp":
            server, tool = step.subject.split(".")
            result = {"content": [{"type": "text", "text": text}], "isError": step.failed}
            result |= {"structuredContent": step.result} if step.result else {}
            params = {"name": tool, "arguments": ask.input, "_meta": host.mcp_meta(ask.id, script_id)}
            result = await self._mcp(server, "tools/call", params, result, self._rng.uniform(0.1, 1.5))
            text = result["content"][0]["text"]
        elif step.delegated:
            child = type(host)(host.root, host.session_id, result := secrets.token_hex(8))
            await self._work(child, self._wire(child), step.delegated)
        else:
            clock.advance(step.seconds)
        await self._hook(host, host.after(ask, step, text, result))
        return Handed(ask, text, step.failed)

    async def _mcp(self, server: str, method: str, params: Json, result: Json, seconds: float) -> Json:
        message = {"jsonrpc": "2.0", "id": secrets.token_hex(4)}
        self._stage.answer_next(message | {"result": result}, after_seconds=seconds)
        return (await self._post(f"/mcp/{server}", message | {"method": method, "params": params}, {}))["result"]

    async def _hook(self, host: Host, hook: Hook | None) -> Json:
        if not (hook and self._session.has_hooks):
            return None
        seat = self._session.seat
        status = json.dumps({"machine": seat.machine, "version": VERSION, "waiting": 0, "lost": 0})
        headers = {EVENT_HEADER: hook[0], DEVICE_HEADER: status}
        return await self._post(f"/hooks/{host.client}", hook[1] | seat.place, headers)

    async def _post(self, path: str, body: Json, headers: dict[str, str]) -> Json:
        async with self._http.post(path, json=body, headers=headers | {TOKEN_HEADER: self._token}) as response:
            if not response.ok:
                raise ToolledgerError(f"{path} answered {response.status}: {await response.text()}")
            return await response.json()


def _new_ask(name: str, input: Json) -> Ask:
    return Ask(f"call_{secrets.token_hex(12)}", name, input)
