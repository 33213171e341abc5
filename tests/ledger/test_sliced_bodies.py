"""Screening a large result a slice at a time gives what screening it whole would."""

import json
import random
from base64 import b64encode, encodebytes
from datetime import UTC, datetime

import pytest

from toolledger.common import jsondoc
from toolledger.common.sightings import Kind, Sighting, Tool, Vantage
from toolledger.record.ledger.report import Report
from toolledger.record.ledger.screening import Screen
from toolledger.rules.artifacts import overflow, slices
from toolledger.wires.mcp.oversize import is_oversized

NOISE = random.Random(3).randbytes(3000)
KEY = "ghp_" + b64encode(NOISE).decode().replace("+", "").replace("/", "")[:36]
PEM = [
    f"-----BEGIN {'RSA PRIVATE'} KEY-----",
    *encodebytes(NOISE[:1200]).decode().split(),
    "-----END RSA PRIVATE KEY-----",
]
PICTURE = b"\x89PNG\r\n\x1a\n" + NOISE
PHRASES = [
    *["東京🙂", 'a "quoted\\", ]} word', "\\u0041\\n", "line\r\n", "\0", "plain words, " * 30] * 12,
    KEY,
    f"Authorization: Bearer {KEY[4:]}",
    "\n".join(PEM),
    f"data:image/png;base64,{b64encode(PICTURE).decode()}",
    encodebytes(PICTURE).decode(),
]


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    for name, size in {"WHOLE_BYTES": 4096, "SLICE_BYTES": 1024, "HEAD_BYTES": 128}.items():
        monkeypatch.setattr(slices, name, size)


def results(rng):
    text = "start " + " ".join(rng.choices(PHRASES, k=300))
    rows = [{"z": n, "a": [{"b": rng.choice(PHRASES)}, {"c": [1.50, None]}]} for n in range(200)]
    lines = [*["some line"] * rng.randrange(150, 250), *PEM, *["other line"] * 100]
    logins = [[f"dev-{n}", rng.randbytes(9).hex() + "Zq!", "reader"] for n in range(1500)]
    listing = "some words\n" * rng.randrange(200) + "\n".join(map(",".join, [["user", "password", "role"], *logins]))
    marked_up = "".join(f"<tr><td>{user}</td><td>{password}</td></tr>\n" for user, password, _ in logins)
    return {
        "csv": {"content": [{"type": "text", "text": listing}]},
        "cells": {
            "structuredContent": {"columns": ["user", "password", "role"], "rows": [["a", "Password1"], *logins]}
        },
        "sheet": {"structuredContent": {"cells": [["user", "password", "role"], *logins]}},
        "html": {"content": [{"type": "text", "text": f"<table><tr><th>user</th><th>password</th></tr>{marked_up}"}]},
        "named": {"structuredContent": {"name": "PASSWORDS", "value": [login[1] for login in logins]}},
        "text": {"content": [{"type": "text", "text": text}, {"type": "unheard of", "text": text}]},
        "table": {"content": [], "structuredContent": {"x-artifact-type": "table", "items": rows}},
        "lines": {"structuredContent": {"lines": lines}},
        "nested": {"structuredContent": {KEY: [{"rows": rows, "text": text}, 1], "a/b": list(range(2000))}},
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", ["text", "table", "lines", "nested", "csv", "cells", "sheet", "html", "named"])
def test_slices_give_the_same_bytes_findings_rows_and_size(scanner, principal, shape, seed):
    spelling = [{}, {"ensure_ascii": False, "separators": (",", ":")}, {"indent": 1}][seed]
    data = json.dumps({"id": 1, "result": results(random.Random(seed))[shape]}, **spelling).encode()
    whole, outline = jsondoc.loads(data)["result"], slices.Outline(slices.loads_lazily(data)["result"])

    def screened(result):
        tool = Tool("export", {}, "shop")
        run = Sighting(
            kind=Kind.RUN, vantage=Vantage.PROXY, at=datetime.now(UTC), tool=tool, delivery=b"1", result=result
        )
        entry = Screen(scanner, b"m" * 32).report(principal, Report([run]))
        [sighting] = entry.sightings
        return (
            entry.bodies[sighting.stored.result.digest].data,
            set(sighting.result_findings),
            sighting.stored.result.rows,
        )

    assert outline.sliced
    assert screened(outline) == screened(whole)
    assert b"Zq!" not in screened(outline)[0]
    assert jsondoc.loads(jsondoc.dumps(slices.loads_lazily(data))) == jsondoc.loads(data)


@pytest.mark.parametrize("data", [["word"] * 5000, "東京 " * 5000])
def test_a_sliced_result_meets_its_budget_to_the_byte(data):
    result = {"structuredContent": {"data": data}}
    outline = slices.Outline(slices.loads_lazily(json.dumps({"result": result}).encode())["result"])
    size = overflow.budgeted_size(result)

    assert outline.sliced
    assert (is_oversized(outline, size), is_oversized(outline, size - 1)) == (False, True)
