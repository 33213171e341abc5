import os
import tomllib
from datetime import UTC, datetime

import msgspec

from toolledger.common.hashing import hash_of
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import Kind, Sighting, Tool, Vantage
from toolledger.rules.governance import Chain, GovernanceSettings, Proposal

LOOKUP = Tool("lookup", {"id": 1}, "orders")


def settings_from(toml):
    return msgspec.convert(tomllib.loads(toml), GovernanceSettings)


def chain_from(toml, redis=None):
    return Chain(settings_from(toml), redis)


def proposal(tool=LOOKUP, *, user="dev-1", role=Role.CLIENT, findings=(), late=False, **seen):
    seen = {"vantage": Vantage.HOOK, "delivery": os.urandom(16), "session_id": "s1"} | seen
    sighting = Sighting(kind=Kind.START, at=datetime.now(UTC), tool=tool, **seen)
    return Proposal(Principal("default", user, role), sighting, findings, hash_of(repr(tool)), late)
