"""A row as the journal sees it: what it says, whichever way it is stored.

Its content is a JSON object of its columns. Null and false are left out, and so are defaults in its sightings, so a
column or field that a later release adds changes no digest.
"""

import pkgutil
from collections.abc import Callable, Mapping
from functools import cache
from hashlib import sha256
from importlib import import_module
from operator import itemgetter
from typing import Any

import msgspec
from asyncpg import Record
from msgspec import UNSET, Struct, structs
from sqlalchemy import Boolean, Uuid
from sqlmodel import SQLModel

from toolledger.store import tables

SALT_BYTES = 18
MARK_BYTES = 6
"""A salt begins with a mark, by which its entry is found: the time of writing, or the start of an adopted row's key."""

_BOOKKEEPING = {"salt", "change", "first_change", "is_unsettled", "offered_at"}
"""Columns that no reviewer is shown, and that may be written without an entry."""
_encode = msgspec.json.Encoder().encode


class JournaledTable:
    def __init__(self, name: str) -> None:
        table = SQLModel.metadata.tables[name]
        self.name, self.key = name, table.primary_key.columns.keys()
        is_by_id = self.key == ["workspace", "id"] and isinstance(table.c.id.type, Uuid)
        self.has_id = is_by_id and not table.info.get("id_is_hash")
        self.identifying = "workspace, id" if self.has_id else "workspace, salt"
        """The columns that `identity` and an entry need."""
        columns = sorted((one for one in table.columns if one.name not in _BOOKKEEPING), key=lambda one: one.name)
        self.columns = ", ".join(one.name for one in table.columns if one.name != "salt")
        """Those that a writer gives."""
        self._values = itemgetter(*(column.name for column in columns))
        self._named = _named_struct(
            [(str(one.name), False if isinstance(one.type, Boolean) else None) for one in columns]
        )
        self._has_sightings = "sightings" in table.columns

    def identity(self, row: Record | Mapping[str, Any]) -> bytes:
        """Any key but a random id may be a hash of users' text, so such a row goes by its salt."""
        return row["id"].bytes if self.has_id else sha256(row["salt"]).digest()[:16]

    def sightings(self, row: Record) -> list[Any] | None:
        return _sightings_reader()(row) if self._has_sightings else None

    def content(self, row: Record, sightings: list[Any] | None = None) -> bytes:
        """A caller that has read the row's sightings already may pass them."""
        named = self._named(*self._values(row))
        if self._has_sightings:
            named.sightings = list(map(_with_names, sightings or _sightings_reader()(row)))
        return _encode(named)

    def digest(self, row: Record) -> bytes:
        return digest_of(row["salt"], self.content(row))


def digest_of(salt: bytes, content: bytes) -> bytes:
    return sha256(salt + content).digest()


def mark_of(salt: bytes) -> int:
    return int.from_bytes(salt[:MARK_BYTES])


@cache
def is_journaled(name: str) -> bool:
    return "salt" in SQLModel.metadata.tables[name].columns


@cache
def journaled(name: str) -> JournaledTable:
    return all_journaled()[name]


@cache
def all_journaled() -> dict[str, JournaledTable]:
    for module in pkgutil.iter_modules(tables.__path__):
        import_module(f"{tables.__name__}.{module.name}")
    return {name: JournaledTable(name) for name in sorted(SQLModel.metadata.tables) if is_journaled(name)}


@cache
def _sightings_reader() -> Callable[[Record], list[Any]]:
    """Loaded late, as a command that only writes an audit event has no use for the ledger."""
    from toolledger.record.ledger.stored_sightings import sightings_of

    return sightings_of


def _with_names(value: Struct) -> Any:
    """Stored structs are arrays. Their twins are encoded as objects, and in C."""
    return _twin(type(value))(*[_with_names(one) if isinstance(one, Struct) else one for one in structs.astuple(value)])


@cache
def _twin(stored: type[Struct]) -> Any:
    fields = structs.fields(stored)
    return _named_struct([(one.name, UNSET if one.default is msgspec.NODEFAULT else one.default) for one in fields])


def _named_struct(defaults: list[tuple[str, Any]]) -> Any:
    return msgspec.defstruct(
        "Named", [(name, Any, default) for name, default in defaults], omit_defaults=True, gc=False
    )
