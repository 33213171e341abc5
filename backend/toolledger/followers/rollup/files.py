"""Notes the files that calls wrote under a skill. They are no sum, as a file that is written twice is one file."""

import posixpath
from collections import defaultdict
from uuid import UUID

from asyncpg import Record

from toolledger import jsondoc
from toolledger.artifacts.kinds import PATCH_TOOLS, written_paths
from toolledger.followers.rollup.counts import WROTE_UNDER_A_SKILL
from toolledger.followers.rollup.sql import in_window, probe, rendered
from toolledger.followers.rollup.windows import WINDOWS, Windows
from toolledger.hashing import hash_of
from toolledger.sightings import Tool
from toolledger.store.bodies import read_bodies
from toolledger.store.database import Connection

MAX_PATH = 1_000
_INPUTS_AT_ONCE = 20

WRITES_IN_WINDOWS = f"""FROM windows, LATERAL {in_window("tool_calls", where=rendered(WROTE_UNDER_A_SKILL))}
    WHERE EXISTS (SELECT FROM {probe("plugin_usage_events", "windows.conversation_id", "skill IS NOT NULL")})"""

_FORGET = f"""WITH {WINDOWS} DELETE FROM written_files
    WHERE ctid = ANY(ARRAY(SELECT written_files.ctid FROM windows, LATERAL {in_window("written_files")}))
    RETURNING id, key"""
_FIND = f"""WITH {WINDOWS}
    SELECT id, windows.conversation_id, windows.user_name, skill, tool, input_summary, input_digest
    {WRITES_IN_WINDOWS}"""
_NOTE = """INSERT INTO written_files (workspace, id, conversation_id, user_name, skill_key, key, path)
    VALUES ($1, $2, $3, $4, name_key($5), $6, $7)
    ON CONFLICT (workspace, id, key) DO UPDATE SET
        conversation_id = excluded.conversation_id, skill_key = excluded.skill_key"""


async def note_written_files(connection: Connection, workspace: str, windows: Windows) -> None:
    known = defaultdict(list)
    for call_id, key in await connection.fetch(_FORGET, workspace, *windows):
        known[call_id].append(key)
    calls = await connection.fetch(_FIND, workspace, *windows)
    paths, rows = await _paths_by_call(connection, workspace, calls), []
    for call in calls:
        files: dict[UUID, str | None]
        if call["id"] in paths:
            files = {_key_of(call, path): jsondoc.printable(path[:MAX_PATH]) for path in paths[call["id"]]}
        else:  # once an input has expired, its files lose their names and keep their count
            files = dict.fromkeys(known.get(call["id"]) or [call["id"]])
        place = workspace, call["id"], call["conversation_id"], call["user_name"], call["skill"]
        rows += [(*place, *file) for file in files.items()]
    if rows:
        await connection.executemany(_NOTE, rows)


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
                paths[call["id"]] = written_paths(Tool(call["tool"], jsondoc.loads(input)))
    return paths


def _key_of(call: Record, path: str) -> UUID:
    """Each user has a disk of their own, and a relative path means one file only within its conversation."""
    is_absolute = path.startswith(("/", "~", "\\")) or path[1:2] == ":"
    within = call["user_name"] if is_absolute else str(call["conversation_id"])
    return UUID(bytes=hash_of("file", within, posixpath.normpath(path)))
