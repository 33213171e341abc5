"""OpenCode notes usage on each answer. Our plugin hands on the same message that its database keeps."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.common.jsonfields import member, member_at, parsed, string, string_at
from toolledger.laptop.usage.reader import Metered, microdollars
from toolledger.laptop.usage.reports import RequestUsage
from toolledger.rules.clients.fields import Fields
from toolledger.wires.dialogue import Usage, count, has_count


class OpenCode:
    client = "opencode"

    def recognises(self, record: Fields) -> bool:
        return bool(record.value("sessionID") and record.value("role"))

    def read(self, record: Fields) -> Iterator[Metered]:
        message = record.value()
        at, tokens = member_at(message, "time", "completed"), member(message, "tokens")
        if not (type(at) is int and has_count(tokens, "input", "output")):
            return
        input, output, reasoning = (count(tokens, name) for name in ("input", "output", "reasoning"))
        read, written = count(tokens, "cache", "read"), count(tokens, "cache", "write")
        # Some versions count reasoning in the output, and some beside it. Only a total tells which.
        is_beside = count(tokens, "total") == input + output + reasoning + read + written or reasoning > output
        model = string(message, "modelID")
        request = RequestUsage(
            # A fork gives its copies new ids.
            id=f"{message['time'].get('created')} {at} {model} {input} {read}",
            at=at,
            provider=string(message, "providerID"),
            model=model,
            usage=Usage(
                input=input,
                output=output + reasoning * is_beside,
                cache_read=read,
                cache_write=written,
                reasoning=reasoning,
            ),
            stated_microdollars=microdollars(message.get("cost")),
        )
        if request.tokens or not message.get("error"):
            yield Metered(record.required_text("sessionID"), string_at(message, "path", "cwd"), request)


def answers_in(database: Path) -> Iterator[Fields]:
    """From OpenCode's database, oldest first."""
    query = """SELECT session_id, data FROM message WHERE data LIKE '%"tokens"%' ORDER BY time_created, id"""
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            for session_id, data in connection.execute(query):
                if type(message := parsed(data)) is dict:
                    yield Fields(message | {"sessionID": session_id})
    except sqlite3.Error as error:
        raise BadInput(f"cannot be read as OpenCode's database: {error}") from None
