"""Histories that real clients wrote as each played the same turns, beside the hooks that were sent meanwhile.

The turns: a command; one that exits with 3; one that a hook denies; an unknown tool; a bad input; a write, an edit and
a read; a read of a missing file; an MCP call, and one that fails; a skill; but for Pi, a sub-agent with one command.
Then a resumed turn, for OpenCode and Pi a fork, and a session that is stopped in the middle of a command.
"""

import json
import re
import sqlite3
import time
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from toolledger.laptop import transcripts
from toolledger.laptop.usage.meter import Meter

DATA = Path(__file__).parents[1] / "data" / "histories"
HOMES = {"copilot": ".copilot", "gemini-cli": ".gemini", "opencode": ".local/share/opencode", "pi": ".pi/agent"}
_TIME = re.compile(r'(?<=")2027-01-05T[\d:.]+Z(?=")|\b17991\d{8}\b')


class Found(NamedTuple):
    events: list
    requests: list
    left_out: Counter
    faults: list

    @property
    def calls(self):
        return [event.sighting for event in self.events if event.sighting]

    @property
    def said(self):
        return [(event.kind, event.text) for event in self.events if event.text]


def found_in(*places):
    """What an import would send, each once and oldest first."""
    entries, requests, left_out, faults = {}, {}, Counter(), []
    for transcript in transcripts.find(places, lambda path, cause: faults.append(cause)):
        for _, item in transcripts.read(transcript, meter := Meter(transcript.path)):
            if isinstance(item, transcripts.Entry):
                entries[item.key] = transcripts.Entry.decoded(item.encoded())
            elif isinstance(item, transcripts.Damage):
                faults.append(item.cause)
            else:
                left_out[item.what] += 1
        requests |= {request.id: request for report in meter.take_news() for request in report.requests}
    events = [entry.event(datetime(2100, 1, 1, tzinfo=UTC)) for entry in entries.values()]
    return Found(sorted(events, key=lambda event: event.at), list(requests.values()), left_out, faults)


def records_of_each_session():
    sessions = [list(map(json.loads, path.read_text().splitlines())) for path in sorted(DATA.glob("*/*/**/*.jsonl"))]
    with TemporaryDirectory() as home:
        found = transcripts.find([restore("opencode", Path(home), shift=0)], print)
        return sessions + [list(one.records(one.path)) for one in found]


def hooks_of(client):
    """Each event's name, and its payload."""
    return [json.loads(line) for line in (DATA / client / "hooks.jsonl").read_text().splitlines()]


def restore(client, home, shift=None):
    """Puts the history where the client keeps it, as if it had just been written. Returns that folder."""
    files = [path for path in (DATA / client).rglob("*") if path.is_file() and path.name != "hooks.jsonl"]
    if shift is None:
        shift = int(time.time() - max(_seconds(found) for path in files for found in _TIME.findall(path.read_text())))
    for path in files:
        target = home / HOMES[client] / path.relative_to(DATA / client)
        target.parent.mkdir(parents=True, exist_ok=True)
        text = _TIME.sub(lambda found: _shifted(found[0], shift), path.read_text())
        if path.suffix == ".sql":
            with closing(sqlite3.connect(target.with_suffix(".db"))) as database:
                database.executescript(f"BEGIN; {text} COMMIT;")
        else:
            target.write_text(text)
    return home / HOMES[client]


def _seconds(written):
    return int(written) / 1000 if written.isdecimal() else datetime.fromisoformat(written).timestamp()


def _shifted(written, seconds):
    if written.isdecimal():
        return str(int(written) + seconds * 1000)
    return datetime.fromtimestamp(_seconds(written) + seconds, UTC).isoformat()


def write_opencode(path, *messages):
    """A message may have `parts`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        for line in (DATA / "opencode/opencode.sql").read_text().splitlines():
            if line.startswith("CREATE"):
                database.execute(line)
        for message in messages:
            id, session = message.pop("id"), message.pop("sessionID")
            for number, part in enumerate(message.pop("parts", ())):
                row = f"{id}-{number}", id, session, part if isinstance(part, str) else json.dumps(part)
                database.execute("INSERT INTO part VALUES (?, ?, ?, 1, ?)", row)
            database.execute("INSERT INTO message VALUES (?, ?, 1, ?)", (id, session, json.dumps(message)))
