"""Keeps `effect_targets`: each project with its changed files, folders, hosts, packages and programs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from toolledger.record.followers.following import take_turn
from toolledger.record.followers.rollup.sql import BY_INDEX
from toolledger.store.call_effects import Target, TargetChange, decode_changes, effect_key, file_key
from toolledger.store.database import Connection, Database
from toolledger.store.tables.columns import INDEXED_CHARACTERS

TRANSACTIONS_A_BATCH = 500
_BYTES_A_BATCH = 1024 * 1024

_TAKE = f"""DELETE FROM target_changes WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM (
        SELECT ctid, sum(length(changes)) OVER (ORDER BY id) - length(changes) AS earlier_bytes
        FROM target_changes WHERE workspace = $1 ORDER BY id LIMIT {TRANSACTIONS_A_BATCH}) AS oldest
    WHERE earlier_bytes < {_BYTES_A_BATCH})) RETURNING changes"""
_PUT = """INSERT INTO effect_targets SELECT * FROM unnest($1::effect_targets[]) ON CONFLICT (key) DO UPDATE
    SET calls = excluded.calls, files = excluded.files, first_id = excluded.first_id, last_id = excluded.last_id"""


def _ends(rows: str, id: str = "id") -> str:
    return (
        f"SELECT (SELECT {id} FROM {rows} ORDER BY {id} LIMIT 1), (SELECT {id} FROM {rows} ORDER BY {id} DESC LIMIT 1)"
    )


_ENDS_OF_KEY = _ends("effect_keys WHERE key = $1")
_ENDS_OF_KEY_IN_PROJECT = _ends("""effect_keys WHERE key = $1 AND id BETWEEN $4 AND $5 AND $3 = (
    SELECT project FROM tool_calls WHERE (workspace, id) = ($2, effect_keys.id))""")
_ENDS_OF_PROJECT = _ends(f"""tool_calls WHERE workspace = $1 AND project = $2 AND project IS NOT NULL
    AND left(project, {INDEXED_CHARACTERS}) = left($2, {INDEXED_CHARACTERS})""")
_ENDS_OF_FOLDER = """SELECT (array_agg(first_id ORDER BY first_id))[1], (array_agg(last_id ORDER BY last_id DESC))[1]
    FROM effect_targets WHERE scope = $1"""


@dataclass(slots=True)
class _Difference:
    calls: int = 0
    files: int = 0
    added: set[UUID] = field(default_factory=set)
    removed: set[UUID] = field(default_factory=set)


async def count_targets(database: Database, workspace: str) -> bool:
    """One batch. Returns whether there may be more to do."""
    async with database.transaction() as connection:
        await take_turn(connection, "targets", workspace)
        await connection.execute(f"{BY_INDEX}; SET LOCAL synchronous_commit = off")  # a lost run is done again
        taken = await connection.fetch(_TAKE, workspace)
        if differences := _differences([change for row in taken for change in decode_changes(row["changes"])]):
            await _apply(connection, workspace, differences)
        return bool(taken)


def _differences(changes: list[TargetChange]) -> dict[Target, _Difference]:
    found: dict[Target, _Difference] = {}
    for project, kind, name, call_id, sign in changes:
        for target in counted_for(Target(project, kind, name)):
            difference = found.get(target) or found.setdefault(target, _Difference())
            difference.calls += sign
            (difference.added if sign > 0 else difference.removed).add(call_id)
    return found


def counted_for(target: Target) -> Iterator[Target]:
    yield target
    if target.kind == "file":
        yield from folders_above(target)
    elif target.project:
        yield target._replace(project="")


def folders_above(target: Target) -> Iterator[Target]:
    while target.name:
        yield (target := target.folder)


async def _apply(connection: Connection, workspace: str, differences: dict[Target, _Difference]) -> None:
    keys = {target: target.key(workspace) for target in differences}
    stored = await connection.fetch("SELECT * FROM effect_targets WHERE key = ANY($1)", list(keys.values()))
    rows: dict[int, dict[str, Any]] = {row["key"]: dict(row) for row in stored}
    in_doubt = []
    # A folder comes after all that is in it.
    for target in sorted(differences, key=lambda one: (one.kind == "folder", -len(one.name))):
        difference = differences[target]
        ids = difference.added or difference.removed
        row = rows.setdefault(keys[target], _new_row(workspace, target, min(ids)))
        was_there = row["calls"] > 0
        row["calls"] += difference.calls
        row["first_id"], row["last_id"] = min(row["first_id"], *ids), max(row["last_id"], *ids)
        if target.kind == "folder":
            row["files"] += difference.files
        elif target.kind == "file":
            for folder in folders_above(target):
                differences[folder].files += (row["calls"] > 0) - was_there
        if row["calls"] > 0 and not difference.removed.isdisjoint((row["first_id"], row["last_id"])):
            in_doubt.append(target)
    await connection.execute(_PUT, [row for row in rows.values() if row["calls"]])
    if empty := [key for key, row in rows.items() if not row["calls"]]:
        await connection.execute("DELETE FROM effect_targets WHERE key = ANY($1)", empty)
    for target in in_doubt:
        first, last = await _ends_of(connection, workspace, target, rows[keys[target]])
        if first:  # or else its last calls have just gone too, and the next batch says so
            update = "UPDATE effect_targets SET first_id = $2, last_id = $3 WHERE key = $1"
            await connection.execute(update, keys[target], first, last)


def placing_of(workspace: str, target: Target) -> dict[str, int | None]:
    """The columns by which lists find a target's row."""
    return {
        "key": target.key(workspace),
        "scope": target.scope(workspace),
        "tree": Target(target.project, "folder", "").key(workspace) if target.kind == "file" else None,
    }


def _new_row(workspace: str, target: Target, call_id: UUID) -> dict[str, Any]:
    return target._asdict() | {
        **placing_of(workspace, target),
        "workspace": workspace,
        "calls": 0,
        "files": 0 if target.kind == "folder" else None,
        "first_id": call_id,
        "last_id": call_id,
    }


async def _ends_of(connection: Connection, workspace: str, target: Target, row: dict[str, Any]) -> Any:
    """Its first and its last call, now that one of those is gone."""
    project, kind, name = target
    if kind == "project":
        return await connection.fetchrow(_ENDS_OF_PROJECT, workspace, name)
    if kind == "folder":
        return await connection.fetchrow(_ENDS_OF_FOLDER, row["key"])
    if kind == "file":
        return await connection.fetchrow(_ENDS_OF_KEY, file_key(workspace, project, name))
    key = effect_key(workspace, kind, name)
    if not project:
        return await connection.fetchrow(_ENDS_OF_KEY, key)
    return await connection.fetchrow(_ENDS_OF_KEY_IN_PROJECT, key, workspace, project, row["first_id"], row["last_id"])
