"""The page of an evidence file, drawn from the file's own data. It runs no script and loads nothing."""

import json
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from uuid import UUID

import htpy as h
from markupsafe import Markup

from toolledger.common.ids import time_of
from toolledger.common.jsondoc import printable
from toolledger.record.ledger.revision import CALLS, EVENTS, REQUESTS
from toolledger.record.proof.evidence.file import Evidence, Fact
from toolledger.record.proof.wording import in_utc
from toolledger.rules.artifacts.previews.budget import visible
from toolledger.store.journal.entries import decode_entry

SHOWN_CHARACTERS = 20_000
_OPEN_CHARACTERS = 600
_DRAWN_LEVELS = 5
"""A body that nests deeper is shown as JSON, which keeps the page shallow."""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = Markup("""
:root { color-scheme: light dark; --line: #8885; --faint: #8881 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
dd, h1, h2, pre, footer { overflow-wrap: anywhere }
h1 { font-size: 1.4rem } h2 { font-size: 1rem; margin: 0 0 .4rem } time { font-weight: 400; opacity: .75; float: right }
article { border: 1px solid var(--line); border-radius: 8px; padding: .8rem 1rem; margin: .8rem 0 }
article.said { background: var(--faint) }
dl { display: grid; grid-template-columns: fit-content(30%) minmax(0, 1fr); gap: .1rem 1rem; margin: .4rem 0 }
dt, footer { opacity: .75 } dd { margin: 0 } footer { font-size: .8rem; margin-top: .4rem } summary { cursor: pointer }
pre { font: 13px/1.45 ui-monospace, monospace; white-space: pre-wrap; margin: .15rem 0 }
details > :not(summary), header pre { background: var(--faint); border-radius: 6px; padding: .5rem .7rem }
""")
_SPEAKERS = {"prompt": "Prompt", "reply": "Reply", "notice": "Notice from the client"}
_CALL_FIELDS = {
    "user_name": "User",
    "client": "Client",
    "session_id": "Session",
    "project": "Project",
    "cwd": "Directory",
    "branch": "Branch",
    "machine": "Machine",
    "skill": "Skill",
    "state": "State",
    "outcome": "Outcome",
    "refusal": "Refused",
    "verdict": "Verdict",
    "reason": "Reason",
    "risks": "Risks",
    "correlation": "Correlation",
}
_REQUEST_FIELDS = {"provider": "Provider", "model": "Model", "status": "Status", "error": "Error", "prompt": "Prompt"}

Row = dict[str, Any]


class _TooDeep(Exception):
    pass


def page_of(evidence: Evidence) -> str:
    rows = [(fact, json.loads(fact.content)) for fact in evidence.facts]
    findings = defaultdict(list)
    for fact, row in rows:
        if fact.kind == "findings":
            findings[row.get("call_id") or row["owner_id"]].append(f"{row['rule']} in the {row['subject']}")
    shown = [
        (fact, row)
        for fact, row in rows
        if fact.kind in (CALLS, REQUESTS) or (fact.kind == EVENTS and row["kind"] in _SPEAKERS)
    ]
    steps = sorted(shown, key=lambda step: step[1]["id"])
    return str(
        h.html(lang="en")[
            h.head[
                h.meta(charset="utf-8"),
                h.meta({"http-equiv": "Content-Security-Policy"}, content=_POLICY),
                h.meta(name="viewport", content="width=device-width, initial-scale=1"),
                h.title[_shown(f"Evidence: {evidence.subject}")],
                h.style[_STYLE],
            ],
            h.body[
                _header(evidence),
                h.main[(_step(fact, row, findings[row["id"]], evidence.bodies) for fact, row in steps)],
            ],
        ]
    )


def _header(evidence: Evidence) -> h.Node:
    calls = sum(fact.kind == CALLS for fact in evidence.facts)
    return h.header[
        h.h1[_shown(f"Evidence: {evidence.subject}")],
        _pairs(
            [
                ("Written", f"{in_utc(evidence.made_at)}, for {evidence.made_by}"),
                ("Holds", f"{len(evidence.facts):,} rows with their proofs; calls among them: {calls:,}"),
                ("Signed with", evidence.key),
            ]
        ),
        h.p["Anyone can edit a page. Before you rely on this one, get the key from the ledger's operator and run:"],
        h.pre["toolledger verify --evidence THIS_FILE --key KEY"],
        h.p["That shows that the ledger recorded this. It cannot show that a client reported all, or told the truth."],
        h.details[h.summary["Checkpoint"], h.pre[evidence.checkpoint]],
    ]


def _step(fact: Fact, row: Row, findings: list[str], bodies: dict[str, str]) -> h.Node:
    def body(label: str, column: str, open_up_to: int = _OPEN_CHARACTERS) -> h.Node:
        text = bodies.get(b64decode(row.get(column, "")).hex())
        return _body(label, text, open_up_to, is_result=column == "artifact_digest")

    parts: list[h.Node]
    if fact.kind == CALLS:
        title = " › ".join(filter(None, (row.get("server"), row["tool"])))
        seen = ", ".join(dict.fromkeys(sighting["vantage"] for sighting in row["sightings"]))
        parts = [_pairs([*_fields(row, _CALL_FIELDS), ("Seen by", seen)]), body("Input", "input_digest")]
        if "artifact_sighting_id" in row:
            parts.append(_body("Result", None) if "body_missing" in row else body("Result", "artifact_digest"))
    elif fact.kind == REQUESTS:
        title = "Model request"
        parts = [_pairs(_fields(row, _REQUEST_FIELDS)), body("Response", "response_digest", 0)]
    else:
        title, parts = _SPEAKERS[row["kind"]], [body("Text", "text_digest", SHOWN_CHARACTERS)]
    entry, since = decode_entry(fact.entry), fact.adopted_at
    return h.article(class_={"said": fact.kind == EVENTS})[
        h.h2[h.bdi[_shown(title)], " ", h.time[in_utc(time_of(UUID(row["id"])))]],
        parts,
        findings and _pairs([("Findings", "; ".join(findings))]),
        h.p[h.strong[f"Older than the journal: proven only since {in_utc(since)}"]] if since else None,
        h.footer[f"{row['id']} · entry {fact.number:,}, {entry.reason} on {in_utc(entry.at)}"],
    ]


def _fields(row: Row, labels: dict[str, str]) -> list[tuple[str, str]]:
    values = ((label, row[column]) for column, label in labels.items() if column in row)
    return [(label, ", ".join(value) if isinstance(value, list) else str(value)) for label, value in values]


def _pairs(pairs: Iterable[tuple[str, h.Node]]) -> h.Node:
    return h.dl[((h.dt[_shown(name)], h.dd[_shown(one) if isinstance(one, str) else one]) for name, one in pairs)]


def _shown(text: str) -> str:
    """Characters that would hide or reorder what was recorded are spelled out."""
    return visible(printable(text))


def _body(label: str, text: str | None, open_up_to: int = 0, *, is_result: bool = False) -> h.Node:
    if text is None:
        return h.p[f"{label}: not kept."]
    if len(text) > SHOWN_CHARACTERS:
        rest = f"… and {len(text) - SHOWN_CHARACTERS:,} more characters, which are in this file's data."
        return h.details[h.summary[label], h.div[h.pre[_shown(text[:SHOWN_CHARACTERS])], h.p[rest]]]
    drawn: h.Node = h.pre[_shown(text)]
    with suppress(RecursionError, _TooDeep):
        value = json.loads(text, parse_int=str, parse_float=str)  # a float would round a number
        drawn = _result(value) if is_result else _value(value)
    return h.details(open=len(text) <= open_up_to)[h.summary[label], h.div[drawn]]


def _result(body: Any) -> h.Node:
    """A tool result's texts, and then whatever else it says."""
    if not (isinstance(body, dict) and isinstance(body.get("blocks"), list) and "tool_name" in body):
        return _value(body)
    blocks = [block["text"] if _is_plain_text(block) else block for block in body["blocks"]]
    rest = {name: value for name, value in body.items() if value and name not in ("blocks", "tool_name")}
    return [*map(_value, blocks), _value(rest) if rest else None]


def _is_plain_text(block: Any) -> bool:
    return isinstance(block, dict) and block.keys() == {"type", "text"} and block["type"] == "text"


def _value(value: Any, level: int = 0) -> h.Node:
    """Strings are shown with their own line breaks, which JSON would hide."""
    if isinstance(value, dict | list) and value:
        if level == _DRAWN_LEVELS:
            raise _TooDeep
        members = value.items() if isinstance(value, dict) else enumerate(value)
        return _pairs([(str(name), _value(member, level + 1)) for name, member in members])
    return h.pre[_shown(value) if isinstance(value, str) and value else json.dumps(value)]
