"""Notes the files that calls wrote under a skill. A file that is written twice is counted once."""

import posixpath
from collections import defaultdict
from functools import partial
from typing import NamedTuple
from uuid import UUID

from asyncpg import Record

from toolledger.common import jsondoc
from toolledger.common.hashing import hash_of
from toolledger.common.sightings import Tool
from toolledger.record.followers.rollup.counts import WROTE_UNDER_A_SKILL
from toolledger.record.followers.rollup.sql import in_window, probe, rendered
from toolledger.record.followers.rollup.totals import add_to_periods, shares_of_files
from toolledger.record.followers.rollup.windows import WINDOWS, Windows
from toolledger.rules.artifacts.kinds import PATCH_TOOLS
from toolledger.rules.effects import file_changes
from toolledger.store.bodies import read_bodies
from toolledger.store.database import Connection

MAX_PATH = 1_000
_INPUTS_AT_ONCE = 20

WRITES_IN_WINDOWS = f"""FROM windows, LATERAL {in_window("tool_calls", where=rendered(WROTE_UNDER_A_SKILL))}
    WHERE EXISTS (SELECT FROM {probe("plugin_usage_events", "windows.conversation_id", "skill IS NOT NULL")})"""
WRITING_CALLS = f"""SELECT id, windows.conversation_id, windows.user_name, name_key(skill) AS skill_key, tool,
    input_summary, input_digest {WRITES_IN_WINDOWS}"""

_IN_WINDOWS = f"""WITH {WINDOWS} SELECT id FROM windows, LATERAL {in_window("written_files")}"""
_NOTED = """SELECT id, conversation_id, user_name, skill_key, key, path FROM written_files
    WHERE workspace = $1 AND id = ANY($2)"""
_FORGET = "DELETE FROM written_files WHERE workspace = $1 AND id = ANY($2)"
_FIND = f"WITH {WINDOWS} {WRITING_CALLS}"
_NOTE = """INSERT INTO written_files (workspace, id, conversation_id, user_name, skill_key, key, path)
    VALUES ($1, $2, $3, $4, $5, $6, $7)"""
_LAST_WRITES = """(
    SELECT $4::int AS sign, last.* FROM unnest($2::uuid[], $3::uuid[]) AS file (key, skill_key), LATERAL (
        SELECT id, user_name, skill_key FROM written_files
        WHERE workspace = $1 AND key BETWEEN file.key AND file.key AND skill_key = file.skill_key
        ORDER BY key DESC, id DESC LIMIT 1) AS last) AS last_writes"""
_COUNT = f"WITH periods AS ({add_to_periods(shares_of_files(_LAST_WRITES))}) SELECT ctid FROM periods WHERE is_empty"


class _Write(NamedTuple):
    id: UUID
    conversation_id: UUID
    user_name: str
    skill_key: UUID
    key: UUID
    path: str | None


async def note_written_files(connection: Connection, workspace: str, windows: Windows) -> None:
    calls = await connection.fetch(_FIND, workspace, *windows)
    call_ids = {row["id"] for row in (*calls, *await connection.fetch(_IN_WINDOWS, workspace, *windows))}
    if not call_ids:
        return
    noted = await connection.fetch(_NOTED, workspace, call_ids)
    fresh = await _writes_of(connection, workspace, calls, noted)
    touched = {(row["key"], row["skill_key"]) for row in noted} | {(write.key, write.skill_key) for write in fresh}

    await _count(connection, workspace, touched, sign=-1)
    await connection.execute(_FORGET, workspace, call_ids)
    await connection.executemany(_NOTE, [(workspace, *write) for write in fresh])
    await _count(connection, workspace, touched, sign=1)


async def misnoted(connection: Connection, workspace: str, calls: list[Record]) -> list[UUID]:
    """Those of these `WRITING_CALLS` whose files are not noted as they would be now."""
    noted = await connection.fetch(_NOTED, workspace, [call["id"] for call in calls])
    fresh = await _writes_of(connection, workspace, calls, noted)
    return sorted({write.id for write in {_Write(*row) for row in noted} ^ set(fresh)})


async def _count(connection: Connection, workspace: str, files: set[tuple[UUID, UUID]], *, sign: int) -> None:
    """Add each file, given with a skill's key, to the periods of its last write under that skill, or take it off."""
    if files and (empty := await connection.fetch(_COUNT, workspace, *zip(*files, strict=True), sign)):
        await connection.execute("DELETE FROM period_facts WHERE ctid = ANY($1)", [row["ctid"] for row in empty])


async def _writes_of(connection: Connection, workspace: str, calls: list[Record], noted: list[Record]) -> list[_Write]:
    known = defaultdict(list)
    for row in noted:
        known[row["id"]].append(row["key"])
    paths, writes = await _paths_by_call(connection, workspace, calls), []
    for call in calls:
        files: dict[UUID, str | None]
        if call["id"] in paths:
            key_of = partial(file_key, call["user_name"], call["conversation_id"])
            files = {key_of(path): jsondoc.printable(path[:MAX_PATH]) for path in paths[call["id"]]}
        else:  # once an input has expired, its files lose their names and keep their count
            files = dict.fromkeys(known.get(call["id"]) or [call["id"]])
        for key, path in files.items():
            writes.append(_Write(call["id"], call["conversation_id"], call["user_name"], call["skill_key"], key, path))
    return writes


async def _paths_by_call(connection: Connection, workspace: str, calls: list[Record]) -> dict[UUID, list[str]]:
    """A call's summary is its path, unless that was cut or is the first of a patch's."""
    summarised = [call for call in calls if call["input_summary"]]
    paths = {call["id"]: [call["input_summary"]] for call in summarised}
    unsure = [call for call in summarised if call["tool"].lower() in PATCH_TOOLS or call["input_summary"].endswith("…")]
    for start in range(0, len(unsure), _INPUTS_AT_ONCE):
        some = unsure[start : start + _INPUTS_AT_ONCE]
        inputs = await read_bodies(connection, workspace, [call["input_digest"] for call in some])
        for call in some:
            if input := inputs.get(call["input_digest"]):
                changes = file_changes(Tool(call["tool"], jsondoc.loads(input)))
                paths[call["id"]] = list(dict.fromkeys(change.path for change in changes if not change.deleted))
    return paths


def file_key(user: str, conversation_id: UUID, path: str) -> UUID:
    """Each user has a disk of their own, and a relative path means one file only within its conversation."""
    is_absolute = path.startswith(("/", "~", "\\")) or path[1:2] == ":"
    within = user if is_absolute else str(conversation_id)
    return UUID(bytes=hash_of("file", within, posixpath.normpath(path)))
