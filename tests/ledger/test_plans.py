"""The writer keeps the plans that it made while the tables were empty."""

import re

import pytest

from toolledger.record.ledger import changes, early_results, lookup, writer
from toolledger.store.database import Database
from toolledger.store.journal.writing import update_statement

REVIEW_SCRIPTS = update_statement("tool_calls", changes._TURN_RAN_INSIDE, changes._IS_MISJUDGED, "call")
STATEMENTS = {"related": lookup._RELATED, "scripts": REVIEW_SCRIPTS, "early": early_results._WAITING}
STATEMENTS["delivered"] = lookup._DELIVERED


@pytest.mark.parametrize("statement", STATEMENTS.values(), ids=STATEMENTS)
async def test_no_probe_walks_a_whole_workspace(databases, statement):
    nulls = ", ".join(["NULL"] * max(map(int, re.findall(r"\$(\d+)", statement))))
    async with Database(databases.migrated()) as database:
        connection = await database.connect(**writer._SESSION)
        await connection.execute(f"PREPARE probe AS {statement}")
        plan = [line for (line,) in await connection.fetch(f"EXPLAIN EXECUTE probe({nulls})")]
        await connection.close()

    conditions = [line for line in plan if "Index Cond" in line]
    assert conditions
    assert [line for line in conditions if " AND " not in line] == []
