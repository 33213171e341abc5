"""Which call ran inside which: scripts' inner calls, and results that overflowed. Pure."""

from collections.abc import Sequence
from datetime import datetime

from toolledger.common.ids import time_of
from toolledger.record.ledger.joined_call import JoinedCall, Parent, differ
from toolledger.record.ledger.stored_sightings import StoredSighting


def may_enclose(call: JoinedCall) -> bool:
    return any(sighting.runs_script or sighting.overflowed for sighting in call.sightings)


def script_began(intent: StoredSighting) -> datetime:
    """Clients start a script before the model's stream ends, so it counts from its request's start."""
    return min(intent.at, time_of(intent.request_id)) if intent.request_id else intent.at


def _stands_alone(call: JoinedCall) -> bool:
    """The model asked for it directly. Where a provider runs a script, its calls' intents name that script."""
    return call.intent is not None and not call.intent.parent_id


def find_parent(call: JoinedCall, enclosing: Sequence[JoinedCall]) -> JoinedCall | None:
    """The call that the client's key names; without a key, the script that was open when the call began."""
    if _stands_alone(call):
        return None
    if key := call.parent_key:
        fitting = [other for other in enclosing if other.id != call.id and key in other.ids]
    else:
        fitting = [other for other in enclosing if _was_open_for(other, call)]
    return min(
        fitting,
        key=lambda other: (
            other.session_id != call.session_id,
            other.began > call.began,
            abs(call.began - other.began),
        ),
        default=None,
    )


def _was_open_for(script: JoinedCall, call: JoinedCall) -> bool:
    until = script.script_until
    if not (script.intent and until) or any(sighting.runs_script for sighting in call.sightings):
        return False
    is_elsewhere = differ(script.session_id, call.session_id) or differ(_client(script), _client(call))
    return not is_elsewhere and script_began(script.intent) <= call.began <= until


def _client(call: JoinedCall) -> str | None:
    return next((sighting.client for sighting in call.sightings if sighting.client), None)


def is_attested(call: JoinedCall) -> bool:
    return call.intent is not None or (call.parent is not None and call.parent.attested)


def has_parent_for_good(parent: Parent | None, call: JoinedCall) -> bool:
    """Whether a link still holds, as far as the inner call alone can tell."""
    return parent is not None and not _stands_alone(call) and not (parent.inferred and call.parent_key)
