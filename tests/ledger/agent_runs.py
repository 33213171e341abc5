"""Generated agent runs: the sightings that each kind of client causes, and which call each one is really about."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from hypothesis import strategies as st

from toolledger.common.ids import new_id
from toolledger.common.sightings import Decision, Kind, Outcome, Sighting, Tool, Vantage, Verdict

T0 = datetime(2027, 3, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Style:
    """Which keys a client passes on."""

    hook_has_id: bool
    tap_has_id: bool
    hook_has_stamp: bool
    wire_has_session: bool = True


ALL_IDS = Style(hook_has_id=True, tap_has_id=True, hook_has_stamp=False)
ALL_IDS_AND_STAMP = Style(hook_has_id=True, tap_has_id=True, hook_has_stamp=True)
STAMP_ONLY = Style(hook_has_id=True, tap_has_id=False, hook_has_stamp=True)
HOOK_IDS_ONLY = Style(hook_has_id=True, tap_has_id=False, hook_has_stamp=False)
NO_KEYS = Style(hook_has_id=False, tap_has_id=False, hook_has_stamp=False, wire_has_session=False)
STYLES = (ALL_IDS, ALL_IDS_AND_STAMP, STAMP_ONLY, HOOK_IDS_ONLY, NO_KEYS)


def sighting(kind, vantage, seconds=0.0, *, text="ping", tool=None, says=None, **fields):
    """A sighting of the MCP tool `echo`, `seconds` after T0."""
    at = T0 + timedelta(seconds=seconds)
    if kind is Kind.INTENT:
        fields.setdefault("request_id", new_id(at))
    if kind is Kind.START:
        fields.setdefault("decision", Decision(Verdict.ALLOW))
    if kind in (Kind.RUN, Kind.HISTORY):
        fields.setdefault("result", {"content": [{"type": "text", "text": says or f"{text}, as seen at {vantage}"}]})
        fields.setdefault("outcome", Outcome.SUCCEEDED if kind is Kind.RUN else Outcome.UNKNOWN)
    fields.setdefault("delivery", os.urandom(16))
    return Sighting(kind=kind, vantage=vantage, at=at, tool=tool or Tool("echo", {"text": text}, "rig"), **fields)


def intent(seconds=0.0, **fields):
    return sighting(Kind.INTENT, Vantage.GATEWAY, seconds, **fields)


def start(seconds=1.0, **fields):
    return sighting(Kind.START, Vantage.HOOK, seconds, **fields)


def tapped(seconds=2.0, **fields):
    return sighting(Kind.RUN, Vantage.PROXY, seconds, **fields)


def hooked(seconds=3.0, **fields):
    return sighting(Kind.RUN, Vantage.HOOK, seconds, **fields)


def history(seconds=4.0, **fields):
    return sighting(Kind.HISTORY, Vantage.GATEWAY, seconds, **fields)


@dataclass
class Run:
    sightings: list[Sighting] = field(default_factory=list)
    truth: dict[datetime, int] = field(default_factory=dict)
    """No two sightings have the same time, so it says which call each is about."""

    def add(self, number, sighting):
        self.sightings.append(sighting)
        self.truth[sighting.at] = number

    def calls_seen(self):
        return {self.truth[each.at] for each in self.sightings if each.kind is not Kind.HISTORY}


@st.composite
def runs(draw, styles=STYLES, *, same_inputs, dropped, reordered, reused_ids=False):
    style, run, number = draw(st.sampled_from(styles)), Run(), 0
    for turn in range(draw(st.integers(1, 3))):
        for place in range(draw(st.integers(1, 3))):
            number += 1
            call_id = f"call_{place if reused_ids else number}"
            text = draw(st.sampled_from("ab")) if same_inputs else f"input {number}"
            is_mcp, stamp, at = draw(st.booleans()), f"exec_{number}", turn * 10 + place / 10
            common = {"tool": Tool("echo", {"text": text}, "rig") if is_mcp else Tool("Bash", {"command": text})}
            wire = common | {"call_id": call_id, "session_id": "s1" if style.wire_has_session else None}
            hook = common | {"call_id": call_id if style.hook_has_id else None, "session_id": "s1"}
            run.add(number, intent(at, position=place, **wire))
            run.add(number, start(at + 1, **hook))
            if is_mcp:
                tap = common | {"call_id": call_id if style.tap_has_id else None, "execution_id": stamp}
                run.add(number, tapped(at + 2 + draw(st.sampled_from((0, 0.55))), says=f"tap {number}", **tap))
                if draw(st.booleans()):
                    run.add(number, sighting(Kind.RUN, Vantage.IN_PROCESS, at + 1.5, says=f"sdk {number}", **tap))
            seen_stamp = stamp if is_mcp and style.hook_has_stamp else None
            run.add(number, hooked(at + 3, execution_id=seen_stamp, says=f"hook {number}", **hook))
            run.add(number, history(at + 4, says=f"history {number}", **wire))
    run.sightings.sort(key=lambda each: each.at)
    if dropped:
        run.sightings = [each for each in run.sightings if draw(st.integers(0, 3))]
    if reordered:
        run.sightings = draw(st.permutations(run.sightings))
    for repeated in draw(st.lists(st.sampled_from(run.sightings), max_size=3)) if run.sightings else ():
        after = run.sightings.index(repeated) + 1
        run.sightings.insert(after if reused_ids else draw(st.integers(after, len(run.sightings))), repeated)
    return run
