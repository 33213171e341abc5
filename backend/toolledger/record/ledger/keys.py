"""The keys in `call_keys`."""

from toolledger.common.hashing import hash_of
from toolledger.record.ledger.joined_call import JoinedCall, span_of_requester
from toolledger.record.ledger.stored_sightings import StoredSighting


def id_key(stored_id: str) -> bytes:
    """Finds the calls that have this call id, item id or execution id."""
    return hash_of("id", stored_id)


def inner_key(stored_id: str) -> bytes:
    """Finds the calls that name this id as their parent's."""
    return hash_of("inner", stored_id)


def span_keys(sighting: StoredSighting, *, of_relatives: bool = False) -> list[bytes]:
    """Those that find this sighting, or else those that find its span's parent and the MCP requests made within it."""
    if not sighting.trace_id:
        return []
    roles = ("within", "span") if of_relatives else ("span", "within")
    spans = zip(roles, (sighting.span_id, span_of_requester(sighting)), strict=True)
    return [hash_of(role, sighting.trace_id, span_id) for role, span_id in spans if span_id]


def keys_of(call: JoinedCall) -> set[bytes]:
    keys = {id_key(id) for id in call.ids}
    for sighting in call.sightings:
        if not sighting.call_id:
            keys.add(sighting.delivery)  # nothing else would show its repeat for what it is
        keys.update(span_keys(sighting))
        if sighting.handle:
            keys.add(sighting.handle)
        if sighting.parent_id:
            keys.add(inner_key(sighting.parent_id))
    return keys
