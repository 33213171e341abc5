"""The hook's own verdict, for when the server gives none. It is slow to import, so it is imported only then."""

import sys

import msgspec

from toolledger.common import clock, jsondoc
from toolledger.common.errors import ToolledgerError
from toolledger.common.jsondoc import Json
from toolledger.common.places import NOWHERE
from toolledger.common.sightings import Kind, Verdict
from toolledger.laptop.spool import Connection, Report
from toolledger.laptop.spool.kept_rules import rules_kept
from toolledger.rules.clients import answer_to, can_ask, hook_sender, read_hook
from toolledger.rules.governance.rules import Call, Rule, RuleSet


def answer_alone(connection: Connection, client: str, report: Report) -> Json:
    """Notes on the report what was decided, so that the ledger knows that the call was stopped."""
    try:
        # The server gave only the rules for this user and workspace, without those conditions.
        rules = RuleSet(msgspec.json.decode(rules_kept(connection.spool), type=list[Rule]))
        payload = jsondoc.loads_mended(report.body)
        sender = hook_sender(client, payload)
        event = read_hook(sender, payload, event_header=report.event, at=clock.now(), delivery=b"")
    except (OSError, msgspec.DecodeError, ToolledgerError) as error:  # the report must still reach the spool
        sys.stderr.write(f"toolledger: the server is away, and the last rules could not be applied: {error}\n")
        return {}
    if not (start := event.sighting) or start.kind is not Kind.START:
        return {}
    call = Call("", "", start.client, start.tool, start.place or NOWHERE)
    decision = rules.decide(call, can_ask=can_ask(event.client, payload))
    if decision is None or decision.verdict not in (Verdict.ASK, Verdict.DENY):
        return {}
    report.ruling = decision.verdict.value, decision.policy or ""
    return answer_to(event.client, decision)
