"""The console's own GraphQL queries, read from its source, so that what is timed is what its pages ask."""

import re
from functools import cache
from pathlib import Path

_SOURCE = Path(__file__).parents[1] / "frontend" / "src"
_DOCUMENT = re.compile(r"""graphql\(\s*([`"])\s*((?:query|fragment) (\w+).*?)\1""", re.DOTALL)
_SPREAD = re.compile(r"\.\.\.(?!on\b)(\w+)")


@cache
def _documents():
    sources = (path.read_text() for path in _SOURCE.rglob("*.ts*"))
    return {found[3]: found[2] for source in sources for found in _DOCUMENT.finditer(source)}


def query(name):
    """With the fragments that it uses. A query that is spelled out is left as it is."""
    if "{" in name:
        return name
    names = [name]
    for each in names:
        names += [spread for spread in dict.fromkeys(_SPREAD.findall(_documents()[each])) if spread not in names]
    return "\n".join(_documents()[each] for each in names)
