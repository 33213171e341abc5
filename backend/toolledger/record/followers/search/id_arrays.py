"""Many ids as one array, in which they compare as they do in PostgreSQL."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

import numpy as np
from asyncpg.pgproto.pgproto import UUID as NativeUUID
from cachetools import LRUCache
from numpy.typing import NDArray

from toolledger.common import zstd

Ids = NDArray[np.bytes_]
Numbers = NDArray[np.integer[Any]]
"""Documents of one segment, each by its place among the segment's ids."""

id_cache: LRUCache[tuple[UUID, str], Ids] = LRUCache(64 << 20, getsizeof=lambda ids: ids.nbytes)
"""Segments' columns of ids, by segment and column. They never change, and no two segments anywhere have one id."""

_ID = np.dtype("S16")


def as_array(ids: Iterable[UUID]) -> Ids:
    return np.frombuffer(b"".join(id.bytes for id in ids), _ID)


def as_list(ids: Ids) -> list[UUID]:
    return list(map(NativeUUID, ids.view("V16").tolist()))  # as strings they would lose zeros at their ends


def places_of(wanted: Ids, ordered: Ids) -> Numbers:
    """Where in `ordered`, which has no id twice, those of `wanted` stand that it has."""
    places = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    found: Numbers = places[ordered[places] == wanted]
    return found


def pack_ids(ids: Ids) -> bytes:
    """Byte by byte across the ids, as neighbours begin alike."""
    return zstd.compress(ids.view(np.uint8).reshape(-1, 16).T.tobytes())


def unpack_ids(packed: bytes) -> Ids:
    return np.frombuffer(np.frombuffer(zstd.decompress(packed), np.uint8).reshape(16, -1).T.tobytes(), _ID)
