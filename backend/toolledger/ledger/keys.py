"""The keys in `call_keys`."""

from toolledger.hashing import hash_of
from toolledger.ledger.call import Call


def id_key(stored_id: str) -> bytes:
    """Finds the calls that have this call id, item id or execution id."""
    return hash_of("id", stored_id)


def inner_key(stored_id: str) -> bytes:
    """Finds the calls that name this id as their parent's."""
    return hash_of("inner", stored_id)


def keys_of(call: Call) -> set[bytes]:
    keys = {id_key(id) for id in call.ids}
    for mark in call.marks:
        if not mark.call_id:
            keys.add(mark.delivery)  # nothing else would show its repeat for what it is
        if mark.handle:
            keys.add(mark.handle)
        if mark.parent_id:
            keys.add(inner_key(mark.parent_id))
    return keys
