"""Shell commands, by tables. The labels are model-labelled."""

import json
from pathlib import Path

import pytest

from toolledger.common.sightings import Tool
from toolledger.rules import effects

CASES = json.loads((Path(__file__).parents[1] / "data" / "effect-cases.json").read_text())
CWD = CASES["cwd"]


def doings(command, cwd=CWD):
    return effects.of_call(Tool("Bash", {"command": command}), cwd)


def listed(command):
    return {f"{kind}:{target}" for kind, target in doings(command).effects}


@pytest.mark.parametrize("case", CASES["cases"], ids=lambda case: case["command"])
def test_the_reference_cases(case):
    assert listed(case["command"]) >= set(case["effects"])
    assert listed(case["command"]).isdisjoint(case.get("not", []))
    assert sorted(doings(case["command"]).risk_names) == sorted(case["risks"])
