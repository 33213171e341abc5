"""The rules that a hook command keeps for when the server is away, and what it decided by them."""

from functools import lru_cache

import msgspec
from msgspec.structs import replace

from toolledger.common.hashing import hash_of
from toolledger.common.jsondoc import Json
from toolledger.common.sightings import Decision, Verdict
from toolledger.laptop.spool.kept_rules import NO_RULES
from toolledger.rules.governance.rules import RULES_POLICY, RuleSet


@lru_cache(maxsize=4096)
def rules_for(rules: RuleSet, workspace: str, user: str) -> Json:
    """Only this user's, up to the last that stops a call. An `allow` before it counts too."""
    own = [rule for rule in rules.rules if rule.serves(workspace, user)]
    while own and own[-1].mode not in ("deny", "ask"):
        own.pop()
    given = msgspec.to_builtins([replace(rule, user="*", workspace=None) for rule in own])
    return {"edition": hash_of(repr(given)).hex() if own else NO_RULES, "rules": given}


def decided_alone(rules: RuleSet, verdict: str, name: str) -> Decision:
    """The name is the client's word, so it is stored only if it is that of a rule."""
    is_known = any(rule.name == name for rule in rules.rules)
    by = f'the rule "{name}"' if is_known else "a rule that has since been removed"
    did, step = ("denied it", "fail") if verdict == Verdict.DENY else ("had the user asked", "ask")
    reason = f"The server was away, and the hook {did} by {by}."
    return Decision(Verdict(verdict), name if is_known else RULES_POLICY, reason, ((RULES_POLICY, step),))
