import re
from pathlib import Path

GUIDE = Path(__file__).parents[1] / "docs/guides/write-qa-tests.md"


def test_the_guides_example_passes(console, agent):
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", GUIDE.read_text())[1], names)

    names["test_a_failure_is_listed"](console, agent)
