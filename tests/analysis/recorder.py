"""Records conversations through hooks and the gateway, and reads the pages that show them."""

import secrets
from datetime import UTC, datetime

from tests.api.agents import Workspace
from toolledger.common.ids import conversation_id
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import EventKind, HookEvent
from toolledger.record.followers.rollup import job as rollup
from toolledger.record.ledger import Report

PRICED = "claude-sonnet-4-5"
TOOLS = [{"name": "Bash", "input_schema": {"type": "object"}}]


def said(text):
    return {"type": "text", "text": text}


def asks_for(call_id, tool="Bash"):
    return {"type": "tool_use", "id": call_id, "name": tool, "input": {"command": call_id}}


def result_of(call_id):
    return [{"type": "tool_result", "tool_use_id": call_id, "content": "ok"}]


def event(kind, text=None, **fields):
    defaults = {"at": datetime.now(UTC), "client": "claude-code", "session_id": "session-1"}
    return HookEvent(name=kind, kind=EventKind(kind), text=text, **defaults | fields)


class Recorder(Workspace):
    def __init__(self, server, services, name, provider):
        super().__init__(server, services, name)
        self.provider, self.histories = provider, {}

    async def report(self, *events, user="dev-1"):
        await self.services.ledger.record(Principal(self.name, user, Role.CLIENT), Report(events=events), size=0)

    def turn(self, content, *answer, session="session-1", agent=None, user="dev-1", status=200, model=PRICED):
        """One more request of the agent's thread, which the model answers with these blocks."""
        history = self.histories.setdefault((user, session, agent), [])
        asked = [*history, {"role": "user", "content": content}]
        reply = {"type": "message", "id": secrets.token_hex(8), "role": "assistant", "model": model}
        reply |= {"content": answer, "stop_reason": "end_turn", "usage": {"input_tokens": 100, "output_tokens": 10}}
        self.provider.answer(reply if status == 200 else {"type": "error", "error": {"message": "busy"}}, status)
        headers = {"x-toolledger-token": self.server.token(user, "client", self.name), "x-api-key": "own-key"}
        headers |= {"x-claude-code-session-id": session} | ({"x-claude-code-agent-id": agent} if agent else {})
        body = {"model": reply["model"], "max_tokens": 100, "tools": TOOLS, "messages": asked}
        response = self.server.http.post("/v1/messages", json=body, headers=headers)
        assert response.status_code == status, response.text
        if status == 200:
            history[:] = [*asked, {"role": "assistant", "content": answer}]

    async def roll_up(self):
        await rollup.catch_up(self.services.database)

    def conversation(self, fields, session="session-1", user="dev-1"):
        query = f"query($id: ID!) {{ conversation(id: $id) {{ {fields} }} }}"
        return self.ask(query, id=str(conversation_id(user, session)))["conversation"]

    def conversations(self, fields="sessionId", **where):
        query = f"query($where: ConversationFilter) {{ conversations(filter: $where) {{ nodes {{ {fields} }} }} }}"
        return self.ask(query, where=where)["conversations"]["nodes"]

    def overview(self, fields, **arguments):
        query = f"""query($since: DateTime, $until: DateTime, $zone: String) {{
            overview(since: $since, until: $until, timeZone: $zone) {{ {fields} }} }}"""
        return self.ask(query, **arguments)["overview"]

    def skills(self, fields, **where):
        query = f"query($where: SkillFilter) {{ skills(filter: $where) {{ nodes {{ name {fields} }} }} }}"
        return {skill.pop("name"): skill for skill in self.ask(query, where=where)["skills"]["nodes"]}
