"""The counts that every page shows, and the filter values that open them."""

from enum import Enum
from typing import Any

import strawberry
from sqlalchemy import FromClause, func, literal_column

from toolledger.api.graph.fields import column, derived
from toolledger.api.graph.scalars import BigInt
from toolledger.store.tables.rollups import COUNTS

_MEANINGS = {
    "calls": "Rows of the ledger, inner calls included.",
    "tool_calls": "Intents: calls that the gateway saw a model ask for.",
    "executed": "Calls with a reported run, attested or not. An overflow's row is no second run.",
    "intended": "Calls in the state INTENDED.",
    "attested": "Calls in the state EXECUTED.",
    "unattested": "Calls in the state UNATTESTED.",
    "ran": "Calls whose `ran` is YES, without the rows that keep another call's overflow.",
    "not_run": "Calls whose `ran` is NO.",
    "run_unknown": "Calls whose `ran` is UNKNOWN.",
    "judged": "Calls about which the governance chain was asked beforehand.",
    "unjudged": "Unjudged calls, apart from imports, telemetry, providers' tools and scripts whose inner calls ran.",
    "bypassed": "Unattested calls in a session that used the gateway, apart from imported ones.",
    "inferred": "Calls whose correlation is INFERRED.",
    "with_secrets": "Calls with a secret in the input or the artifact.",
    "denied": "Calls that a policy refused.",
    "warned": "Calls that a policy objected to and let go on.",
    "failed": "Calls that failed, or whose result is an error.",
    "artifacts": "Files and cards together: at most one a run.",
    "files": "Artifacts of the kind FILE.",
    "cards": "Artifacts of the kinds CARD, UI and BODY.",
    "overflowed": "Results that are kept because the model got a pointer in their place.",
    "risky": "Calls that have a risk or send data out after a secret, attempts included.",
    "file_changes": "Calls that wrote or deleted a file. Attempts are left out.",
    "commands": "Shell commands, attempts included.",
    "host_calls": "Calls that name a host to contact, attempts included.",
    "package_calls": "Calls that install a package, attempts included.",
}


def _value(name: str) -> Any:
    return strawberry.enum_value(name, description=_MEANINGS[name])


@strawberry.enum(description="A field of `Counts` that counts calls.")
class CallCount(Enum):
    CALLS = _value("calls")
    TOOL_CALLS = _value("tool_calls")
    EXECUTED = _value("executed")
    INTENDED = _value("intended")
    ATTESTED = _value("attested")
    UNATTESTED = _value("unattested")
    RAN = _value("ran")
    NOT_RUN = _value("not_run")
    RUN_UNKNOWN = _value("run_unknown")
    JUDGED = _value("judged")
    UNJUDGED = _value("unjudged")
    BYPASSED = _value("bypassed")
    INFERRED = _value("inferred")
    WITH_SECRETS = _value("with_secrets")
    DENIED = _value("denied")
    WARNED = _value("warned")
    FAILED = _value("failed")
    ARTIFACTS = _value("artifacts")
    FILES = _value("files")
    CARDS = _value("cards")
    OVERFLOWED = _value("overflowed")
    RISKY = _value("risky")
    FILE_CHANGES = _value("file_changes")
    COMMANDS = _value("commands")
    HOST_CALLS = _value("host_calls")
    PACKAGE_CALLS = _value("package_calls")


@strawberry.type(description="Counts from the rollup. `ToolCallFilter.counted` lists the calls behind one.")
class Counts:
    row: strawberry.Private[Any]

    calls: BigInt = column(_MEANINGS["calls"])
    tool_calls: BigInt = column(_MEANINGS["tool_calls"])
    executed: BigInt = column(_MEANINGS["executed"])
    intended: BigInt = column(_MEANINGS["intended"])
    attested: BigInt = column(_MEANINGS["attested"])
    unattested: BigInt = column(_MEANINGS["unattested"])
    ran: BigInt = column(_MEANINGS["ran"])
    not_run: BigInt = column(_MEANINGS["not_run"])
    run_unknown: BigInt = column(_MEANINGS["run_unknown"])
    judged: BigInt = column(_MEANINGS["judged"])
    unjudged: BigInt = column(_MEANINGS["unjudged"])
    bypassed: BigInt = column(_MEANINGS["bypassed"])
    inferred: BigInt = column(_MEANINGS["inferred"])
    with_secrets: BigInt = column(_MEANINGS["with_secrets"])
    denied: BigInt = column(_MEANINGS["denied"])
    warned: BigInt = column(_MEANINGS["warned"])
    failed: BigInt = column(_MEANINGS["failed"])
    artifacts: BigInt = column(_MEANINGS["artifacts"])
    files: BigInt = column(_MEANINGS["files"])
    cards: BigInt = column(_MEANINGS["cards"])
    overflowed: BigInt = column(_MEANINGS["overflowed"])
    risky: BigInt = column(_MEANINGS["risky"])
    file_changes: BigInt = column(_MEANINGS["file_changes"])
    commands: BigInt = column(_MEANINGS["commands"])
    host_calls: BigInt = column(_MEANINGS["host_calls"])
    package_calls: BigInt = column(_MEANINGS["package_calls"])
    requests: BigInt = column("Gateway requests of any purpose.")
    turns: BigInt = column("Requests that carry the conversation on, rather than probes and side calls.")
    failed_requests: BigInt = column("Requests that did not complete.")
    errors: BigInt = column("Failed calls and failed requests together.")
    tokens: BigInt = column("The four kinds of tokens together, by the gateway and the clients' own records.")
    input_tokens: BigInt = column("Input that was neither read from a cache nor written to one.")
    output_tokens: BigInt = column("Reasoning included.")
    cache_read_tokens: BigInt = column("Input that providers read from their caches.")
    cache_write_tokens: BigInt = column("Input that providers wrote to their caches.")
    unmetered_requests: BigInt = column("Answered requests of which no usage is known. Tokens leave them out.")
    priced_requests: BigInt = column("The requests that the cost is made of, with or without the gateway.")
    unpriced_requests: BigInt = column("Answered requests without a usage or a price. The cost leaves them out.")
    active_ms: BigInt = column("The time that turns took.")
    hook_events: BigInt = column("Reports from hooks and messages of transcripts that name a session.")
    prompts: BigInt = column("Prompts that hooks or transcripts reported.")
    skill_uses: BigInt = column("Invocations of a skill.")

    @derived("At list prices, in millionths of a US dollar; null where no request has a price.")
    def cost_microdollars(self) -> BigInt | None:
        return BigInt(self.row.cost_microdollars) if self.row.priced_requests or self.row.cost_microdollars else None


def or_zero(value: Any) -> Any:
    return func.coalesce(value, literal_column("0"))


def count_columns(table: FromClause) -> list[Any]:
    """The columns of a row that `Counts` can be made of."""
    return [or_zero(table.c[name]).label(name) for name in COUNTS]
