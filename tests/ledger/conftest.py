from contextlib import AsyncExitStack

import pytest

from toolledger.common.locations import cache_dir
from toolledger.common.principal import Principal, Role
from toolledger.config.retention import RetainedResults
from toolledger.record.ledger import Ledger
from toolledger.record.ledger.projection import project
from toolledger.record.ledger.report import Report
from toolledger.record.ledger.screening import Screen
from toolledger.record.ledger.working_set import WorkingSet
from toolledger.rules.governance import Chain, GovernanceSettings
from toolledger.rules.scanning import Scanner, ScanSettings


@pytest.fixture(scope="session")
def scanner():
    return Scanner(ScanSettings(), fingerprint_key=b"f" * 32, cache_dir=cache_dir() / "rules")


@pytest.fixture(scope="session")
def ledger_of(scanner):
    """The rows, oldest first, that the join rules alone make of some sightings."""
    screen, principal = Screen(scanner, b"m" * 32), Principal("default", "dev-1", Role.CLIENT)

    def ledger_of(*sightings):
        working_set = WorkingSet(principal.workspace, principal.user)
        for screened in screen.report(principal, Report(sightings)).sightings:
            working_set.add(screened.stored)
            working_set.link_parents()
        calls = sorted(working_set.calls.values(), key=lambda call: call.id)
        return [project(principal.user, call) | {"stored": call.sightings} for call in calls]

    return ledger_of


@pytest.fixture
def principal(workspace):
    return Principal(workspace, "dev-1", Role.CLIENT)


@pytest.fixture
async def open_ledger(database, scanner):
    """Each call opens another node's ledger on the same database."""
    async with AsyncExitStack() as stack:

        async def open_ledger(scanner=scanner):
            chain = Chain(GovernanceSettings(), None)
            ledger = Ledger(
                database, scanner, chain, match_key=b"m" * 32, on_commit=lambda _: None, bounds=RetainedResults()
            )
            return await stack.enter_async_context(ledger)

        yield open_ledger


@pytest.fixture
async def ledger(open_ledger):
    return await open_ledger()


@pytest.fixture
def stored(database, workspace):
    """This test's rows of a table."""

    async def stored(table, where="true", order="1, 2"):
        async with database.transaction() as connection:
            statement = f"SELECT * FROM {table} WHERE workspace = $1 AND {where} ORDER BY {order}"
            return await connection.fetch(statement, workspace)

    return stored
