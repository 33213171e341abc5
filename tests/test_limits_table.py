"""The manual's tables of limits say what the code does."""

import re
from datetime import timedelta
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "backend" / "toolledger"
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "minute": 60, "hour": 3600}


def constants_in(cell):
    """A name without a module is in that of the name before it."""
    module = None
    for dotted in re.findall(r"`([\w.]+)`", cell):
        named, _, name = dotted.rpartition(".")
        module = named or module
        yield module, name


def value_of(module, name):
    value = getattr(import_module(f"toolledger.{module}"), name)
    return value.total_seconds() if isinstance(value, timedelta) else value * (2**20 if name.endswith("_MIB") else 1)


LIMITS = (ROOT / "docs" / "limits.md").read_text()
BOUNDS = (ROOT / "docs" / "architecture.md").read_text().partition("## Internal bounds")[2]
# A row's constants are in a comment where users read it, and otherwise in a fourth cell.
LINES = (line.split("|")[1:-1] for line in (LIMITS.replace("<!--", "|") + BOUNDS).splitlines())
ROWS = [(cells[0].strip(), cells[1], list(constants_in(cells[3]))) for cells in LINES if len(cells) == 4]


@pytest.mark.parametrize(("value", "constants"), [pytest.param(*row[1:], id=row[0]) for row in ROWS if row[2]])
def test_a_rows_numbers_are_its_constants(value, constants):
    numbers = re.findall(r"(\d[\d,]*(?:\.\d+)?) ?([KMG]iB|minute|hour|)", value)

    assert [float(number.replace(",", "")) * UNITS[unit] for number, unit in numbers] == [
        value_of(*constant) for constant in constants
    ]


def test_every_public_maximum_has_a_row():
    declared = {
        (".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"), name)
        for path in SOURCE.rglob("*.py")
        for name in re.findall(r"(?m)^(MAX_\w+) = ", path.read_text())
    }

    assert declared - {constant for *_, constants in ROWS for constant in constants} == set()
