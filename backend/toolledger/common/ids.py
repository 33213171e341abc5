"""Row ids. They are UUIDv7, so one index serves order, keyset cursors and time ranges."""

import itertools
import os
import random
from datetime import UTC, datetime, timedelta
from uuid import UUID

# The driver's subclass is made, hashed, compared and sent in C.
from asyncpg.pgproto.pgproto import UUID as NativeUUID

from toolledger.common.hashing import hash_of

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_VERSION_AND_VARIANT = 7 << 76 | 2 << 62
_sequence = itertools.count()
_random = random.Random()  # its own, so that no one else's seed makes two processes agree
os.register_at_fork(after_in_child=_random.seed)


def _time_bits(at: datetime) -> int:
    millis, micros = divmod((at - EPOCH) // _MICROSECOND, 1000)
    return millis << 80 | micros << 64 if millis >= 0 else 0


def new_id(at: datetime) -> UUID:
    """An id that sorts by `at`, and then in the order in which this process made it."""
    tail = (next(_sequence) & 0x3FFFFF) << 40 | _random.getrandbits(40)
    return NativeUUID((_time_bits(at) | _VERSION_AND_VARIANT | tail).to_bytes(16))


def first_id_at(at: datetime) -> UUID:
    """A bound for time ranges: ids made for `at` or later are above it, and all others below."""
    return NativeUUID((_time_bits(at) | _VERSION_AND_VARIANT).to_bytes(16))


def time_of(row_id: UUID) -> datetime:
    return EPOCH + _MICROSECOND * ((row_id.int >> 80) * 1000 + (row_id.int >> 64 & 0xFFF))


def conversation_id(user: str, session_id: str) -> UUID:
    """A conversation is one user's session. Where the client names none, the gateway passes a thread's hash."""
    return NativeUUID(hash_of("conversation", user, session_id))
