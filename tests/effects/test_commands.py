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


LINES = [line for line in Path(__file__).with_name("commands.txt").read_text().splitlines() if line[:1] not in "#"]


@pytest.mark.parametrize("line", LINES)
def test_a_command_has_its_effects_and_exactly_its_risks(line):
    command, _, labels = line.replace("⏎", "\n").rpartition(" =>")
    labels = [label.replace(":./", f":{CWD}/") for label in labels.split()]

    assert sorted(doings(command).risk_names) == sorted(label for label in labels if ":" not in label)
    assert listed(command) >= {label for label in labels if ":" in label and label[0] != "!"}
    assert listed(command).isdisjoint(label[1:] for label in labels if label[0] == "!")


@pytest.mark.parametrize("script", ["'w out'", "'s/a/b/gw out'", "'1r other'", "'1e date'", "-f edits.sed"])
def test_a_sed_script_that_reaches_beyond_its_files_has_unknown_effects(script):
    assert doings(f"sed {script} a").unknown is effects.Unknown.SCRIPT
    assert doings("sed -n -e 's/new e/were w /g' -e 1,9p a").unknown is None
