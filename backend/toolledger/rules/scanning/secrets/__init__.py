"""Our own secret rules. They fill in what the catalogue of vendors' formats leaves out."""

from toolledger.rules.scanning.secrets import (
    assignments,
    carriers,
    commands,
    covered,
    documents,
    html_tables,
    nearby,
    private_keys,
    sql_rows,
    tables,
    tokens,
    vendors,
)
from toolledger.rules.scanning.secrets.rule import Finder, Rule


def _finders(*rules: Rule) -> tuple[Finder, ...]:
    return tuple(rule.finder() for rule in rules)


GROUPS = (
    _finders(*tokens.RULES, *private_keys.RULES, *vendors.RULES),
    _finders(*carriers.RULES),
    _finders(*commands.RULES),
    _finders(*assignments.RULES),
    (nearby.FINDER, covered.FINDER),
    (documents.FINDER, sql_rows.INSERT),
)
"""The triggers of each group are searched for in one pass."""

TABLES = (
    Finder(tables.TRIGGER, tables.column_hits),
    Finder(html_tables.TRIGGER, html_tables.column_hits),
    sql_rows.COPY,
)
"""These tell line numbers from a first column themselves."""
