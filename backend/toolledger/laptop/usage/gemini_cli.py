"""Gemini CLI writes a message again whenever it changes. Older versions keep a session as one document."""

from collections.abc import Iterator
from pathlib import Path

from toolledger.common.jsonfields import member, string
from toolledger.laptop.transcripts.entries import is_random
from toolledger.laptop.transcripts.gemini_cli_chats import Chat, is_head
from toolledger.laptop.usage.reader import Metered, milliseconds_of
from toolledger.laptop.usage.reports import RequestUsage
from toolledger.rules.clients.fields import Fields
from toolledger.wires.dialogue import Usage, count, has_count


class GeminiCli:
    client = "gemini-cli"

    def __init__(self, path: Path) -> None:
        self._chat = Chat(path)

    def recognises(self, record: Fields) -> bool:
        return is_head(record)

    def read(self, record: Fields) -> Iterator[Metered]:
        for message in self._chat.messages_in(record):
            # A message without counts is one that the client wrote by itself, or a later part of an answer.
            if member(message, "type") == "gemini" and (tokens := message.get("tokens")):
                cached, thoughts = count(tokens, "cached"), count(tokens, "thoughts")
                usage = Usage(
                    input=max(count(tokens, "input") - cached, 0) + count(tokens, "tool"),
                    output=count(tokens, "output") + thoughts,
                    cache_read=cached,
                    reasoning=thoughts,
                )
                at, id = milliseconds_of(Fields(message)), Fields(message).required_text("id")
                request = RequestUsage(
                    id=id if is_random(id) else f"{id} {at}",
                    at=at,
                    provider="google",
                    model=string(message, "model"),
                    usage=usage if has_count(tokens, "input", "output") else None,
                )
                yield Metered(self._chat.session_id, self._chat.cwd, request)
