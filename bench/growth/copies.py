"""Copies of the recorded hour, each an hour earlier than the last and with ids of its own.

A table's rows are taken in COPY's binary form and cut at each value that differs between copies. A copy is then one
join of the pieces with new values, and needs no knowledge of the other columns.
"""

import re
import struct
from operator import itemgetter
from uuid import UUID

import msgspec

from bench.growth.seed import HOUR
from bench.growth.sessions import COPY_MARK
from toolledger.common.ids import conversation_id
from toolledger.record.followers.rollup.files import file_key
from toolledger.record.ledger.keys import id_key
from toolledger.record.ledger.lookup import call_of
from toolledger.record.ledger.stored_sightings import StoredSighting
from toolledger.store.packing import packed, unpacked

HEADER, TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"

_UNITS_AN_HOUR = {"slice": 60, "last_slice": 60, "start": 60}
_HOUR_IN_AN_ID = HOUR * 1000 << 80
_EXECUTION = re.compile(rb"exec_[0-9a-f]{24}")


def _earlier(value, units_an_hour):
    """For a big-endian number that counts time."""
    number, size = int.from_bytes(value), len(value)
    return lambda copy: (number - copy * units_an_hour).to_bytes(size)


def _earlier_id(value):
    return _earlier(value, _HOUR_IN_AN_ID)


def _execution(value):
    """Some go on to spell their call's id, so the start of each moves as an id does."""
    return lambda copy: b"exec_%024x" % ((int(value[5:], 16) - copy * (_HOUR_IN_AN_ID >> 32)) % 2**96)


def _mark(copy):
    return f"-c{copy:05d}"


def _renamed(name, copy):
    if name.startswith("exec_"):
        return _execution(name.encode())(copy).decode()
    return name.replace(COPY_MARK, _mark(copy))


class Hashes(dict):
    """For each stored hash of a name, the function that gives it in a copy."""

    def note_conversation(self, user, session):
        self[conversation_id(user, session).bytes] = lambda copy: conversation_id(user, _renamed(session, copy)).bytes

    def note_file(self, key, user, conversation, path):
        """Paths are relative, so each copy writes files of its own."""
        self[key.bytes] = lambda copy: file_key(user, UUID(bytes=self[conversation.bytes](copy)), path).bytes

    def note_call(self, row):
        for name in call_of(row).ids:
            self[id_key(name)] = lambda copy, name=name: id_key(_renamed(name, copy))


class Template:
    def __init__(self, dump, columns, hashes):
        """`columns` holds each one's name and type."""
        self._hashes, self._makers, places, pieces, cut = hashes, {}, [], [], len(HEADER)
        for start, value, maker in self._varying(dump, columns):
            places.append(self._makers.setdefault(value, (len(self._makers), maker))[0])
            pieces += dump[cut:start], None
            cut = start + len(value)
        self._pieces = [*pieces, dump[cut : -len(TRAILER)]]
        self._in_order = itemgetter(*places) if len(places) > 1 else lambda values: values

    def copy(self, number):
        self._pieces[1::2] = self._in_order([maker(number) for _, maker in self._makers.values()])
        return b"".join(self._pieces).replace(COPY_MARK.encode(), _mark(number).encode())

    def _varying(self, dump, columns):
        at = len(HEADER)
        while at < len(dump) - len(TRAILER):
            at += 2
            for name, kind in columns:
                size, at = struct.unpack_from("!i", dump, at)[0], at + 4
                if size > 0:
                    for offset, value, maker in self._in_field(name, kind, dump[at : at + size]):
                        yield at + offset, value, maker
                    at += size

    def _in_field(self, name, kind, value):
        if value in self._hashes:
            yield 0, value, self._hashes[value]
        elif kind == "uuid" and name not in ("key", "skill_key", "project_key", "owner") and any(value):
            yield 0, value, _earlier_id(value)
        elif kind == "timestamptz":
            yield 0, value, _earlier(value, HOUR * 10**6)
        elif name in _UNITS_AN_HOUR:
            yield 0, value, _earlier(value, _UNITS_AN_HOUR[name])
        elif name == "execution_id" and (start := _EXECUTION.match(value)):
            yield 0, start[0], _execution(start[0])
        elif name == "salt":  # it begins with the time by which its entry is found
            yield 0, value, _earlier(value, HOUR * 1000 << 96)
        elif name == "sightings":
            yield -4, _with_length(value), _sightings(unpacked(value))


def _with_length(value):
    return len(value).to_bytes(4) + value


def _sightings(plain):
    """They are compressed, so each copy has to pack its own."""
    makers = {found: _execution(found) for found in _EXECUTION.findall(plain)}
    makers[COPY_MARK.encode()] = lambda copy: _mark(copy).encode()
    for sighting in msgspec.msgpack.decode(plain, type=list[StoredSighting]):
        makers |= {id.bytes: _earlier_id(id.bytes) for id in (sighting.id, sighting.request_id) if id and id.int}
        moment = msgspec.msgpack.encode(sighting.at)  # its lowest bits are the seconds
        makers[moment] = _earlier(moment, HOUR)

    def make(copy):
        data = plain
        for value, maker in makers.items():
            data = data.replace(value, maker(copy))
        return _with_length(packed(data))

    return make
