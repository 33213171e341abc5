"""Compares the keys and the rollup of effects with the calls that they come from."""

from collections import Counter
from collections.abc import AsyncIterator

from toolledger.record.followers.rollup.targets import counted_for, folders_above
from toolledger.store.call_effects import Derived, Target, decode_changes, keys_of, targets_of
from toolledger.store.database import Connection, Database

_CALLS_A_FETCH = 2_000
_CALLS = f"SELECT id, {', '.join(Derived._fields)} FROM tool_calls WHERE workspace = $1 AND effect_flags IS NOT NULL"
_MISSING_KEYS = """SELECT count(*) FROM unnest($1::bigint[], $2::uuid[]) AS wanted (key, id)
    WHERE NOT EXISTS (SELECT FROM effect_keys WHERE (key, id) = (wanted.key, wanted.id) OFFSET 0)"""


async def faults_in_effects(database: Database, workspace: str) -> AsyncIterator[str]:
    """A missing key would hide a call from a filter. One too many shows nothing, as readers check the call."""
    missing, counts = 0, Counter[Target]()
    async with database.transaction() as connection:
        await connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        cursor = await connection.cursor(_CALLS, workspace)
        while rows := await cursor.fetch(_CALLS_A_FETCH):
            calls = {id: Derived(*columns) for id, *columns in rows}
            counts.update(Target(*target) for call in calls.values() for target in targets_of(call))
            if keys := [(key, id) for id, call in calls.items() for key in keys_of(workspace, call)]:
                missing += await connection.fetchval(_MISSING_KEYS, *zip(*keys, strict=True))
        wrong = await _wrong_targets(connection, workspace, counts)
    if missing:
        yield f"{workspace}: {missing} keys of calls' effects are missing"
    if wrong:
        yield f"{workspace}: the rollup differs from a fresh count in {wrong} rows of files, hosts and other targets"


async def _wrong_targets(connection: Connection, workspace: str, counts: Counter[Target]) -> int:
    for (changes,) in await connection.fetch("SELECT changes FROM target_changes WHERE workspace = $1", workspace):
        for project, kind, name, _, sign in decode_changes(changes):  # the job has yet to count these
            counts[Target(project, kind, name)] -= sign
    calls, files = Counter[Target](), Counter[Target]()
    for target, count in counts.items():
        calls.update(dict.fromkeys(counted_for(target), count))
        if target.kind == "file" and count > 0:
            files.update(folders_above(target))
    expected = {(*one, one.key(workspace), one.scope(workspace), n, files[one]) for one, n in calls.items() if n}
    stored = await connection.fetch(
        "SELECT project, kind, name, key, scope, calls, COALESCE(files, 0) FROM effect_targets WHERE workspace = $1",
        workspace,
    )
    return len(expected.symmetric_difference(map(tuple, stored)))
