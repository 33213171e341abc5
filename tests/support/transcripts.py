"""Transcripts that real clients wrote, each beside the hooks that were sent meanwhile and the calls that ran."""

import io
import json
from datetime import UTC, datetime
from pathlib import Path

from toolledger.common.sightings import Kind
from toolledger.laptop import transcripts

DATA = Path(__file__).parents[1] / "data" / "transcripts"
SCENARIOS = sorted(f"{path.parent.name}/{path.stem}" for path in DATA.glob("*/*.json"))


def files_of(scenario):
    return sorted((DATA / scenario).rglob("*.jsonl"))


def observed(scenario):
    return json.loads((DATA / f"{scenario}.json").read_text())


def lines(*records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def read(data):
    """The events that the server would make of a file, and its faults by line."""
    items = list(transcripts.read_lines(io.BytesIO(data)))
    entries = [transcripts.Entry.decoded(item.encoded()) for _, item in items if isinstance(item, transcripts.Entry)]
    faults = {number: item.cause for number, item in items if isinstance(item, transcripts.Damage)}
    return [entry.event(datetime(2100, 1, 1, tzinfo=UTC)) for entry in entries], faults


def calls_in(data):
    events, faults = read(data)
    assert not faults
    return [event.sighting for event in events if event.sighting]


def runs_in(data):
    return [call for call in calls_in(data) if call.kind is Kind.RUN]


def text_of(call):
    return call.result["content"][0]["text"]


def said_in(data):
    events, faults = read(data)
    assert not faults
    return [(event.kind, event.text) for event in events if event.text]


def left_out_of(data):
    return [item.what for _, item in transcripts.read_lines(io.BytesIO(data)) if isinstance(item, transcripts.LeftOut)]
