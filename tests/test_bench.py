import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

TINY = {
    "streams": ("--only translation", "| translation | 32 |"),
    "peers": ("--without-peers --calls 60 --only agent-rate,mcp-rate,search", "The ledger held each of the"),
    "growth": ("--sizes 200,600 --verify --only Overview,Detail", "| sound |"),
    "verdicts": ("", "| an MCP call |"),
    "space": ("--scale 0.01 --only imported", "| imported | 200 |"),
    "imports": ("--without-peers --scale 0.005", "| Until searchable |"),
    "retention": ("--calls 100", "| 100 |"),
    "hook": ("", "| After a tool |"),
    "width": ("--scale 0.02 --only import", "| import |"),
    "soak": ("--minutes 0.03", "| Database connections |"),
}


@pytest.mark.parametrize("part", TINY)
def test_a_part_runs_at_a_tiny_size_and_finds_no_fault(part, tmp_path):
    options, expected = TINY[part]
    command = [sys.executable, "-m", "bench", part, *options.split(), "--seconds", "0.05", "--folder", tmp_path]

    ran = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert expected in ran.stdout
