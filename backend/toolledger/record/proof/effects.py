"""Checks what is derived from calls' effects: the keys that lists find calls by, and the files, hosts and projects."""

from collections import Counter
from collections.abc import Iterator, Sequence
from uuid import UUID

from asyncpg import Record

from toolledger.record.followers.rollup.targets import counted_for, folders_above, placing_of
from toolledger.record.proof.wording import row_name
from toolledger.store.call_effects import Derived, Target, decode_changes, keys_of, targets_of
from toolledger.store.database import Connection

_WITHOUT_KEY = """SELECT DISTINCT id FROM unnest($1::bigint[], $2::uuid[]) AS wanted (key, id)
    WHERE NOT EXISTS (SELECT FROM effect_keys WHERE (key, id) = (wanted.key, wanted.id) OFFSET 0)"""


class Targets(dict[tuple[str, str, str], tuple[int, bytes, bytes]]):
    """For each project, kind and name: how many calls, and the ids of the first and the last."""

    def add(self, target: tuple[str, str, str], calls: int, first: bytes, last: bytes) -> None:
        before, earliest, latest = self.get(target, (0, first, last))
        self[target] = before + calls, min(first, earliest), max(last, latest)


async def check_keys(connection: Connection, workspace: str, calls: Sequence[Record], targets: Targets) -> list[str]:
    """Also adds the calls to `targets`. A key too many does no harm, as readers check the call itself."""
    keys: list[int] = []
    ids: list[UUID] = []
    for call in calls:
        if call["effect_flags"] is None:  # from before an upgrade, and not derived yet
            continue
        derived, id = Derived(*map(call.__getitem__, Derived._fields)), call["id"]
        own = keys_of(workspace, derived)
        keys += own
        ids += [id] * len(own)
        for target in targets_of(derived):
            targets.add(target, 1, id.bytes, id.bytes)
    hidden = await connection.fetch(_WITHOUT_KEY, keys, ids)
    return [f"{row_name('tool_calls', id.bytes)} was taken out of the lists of its effects" for (id,) in hidden]


async def check_targets(connection: Connection, workspace: str, of_calls: Targets) -> list[str]:
    waiting = await connection.fetch("SELECT changes FROM target_changes WHERE workspace = $1", workspace)
    for (changes,) in waiting:  # not counted yet
        for project, kind, name, call_id, sign in decode_changes(changes):
            of_calls.add((project, kind, name), -sign, call_id.bytes, call_id.bytes)
    expected, files = Targets(), Counter[Target]()
    for fields, counts in of_calls.items():
        for target in counted_for(own := Target(*fields)):
            expected.add(target, *counts)
        if own.kind == "file" and counts[0] > 0:
            files.update(folders_above(own))
    stored = await connection.fetch("SELECT * FROM effect_targets WHERE workspace = $1", workspace)
    # Faults are kept, so they name a row by its key: its name is users' text, which an erasure must reach.
    return [
        f"the {target.kind} with the key {target.key(workspace)} in effect_targets differs from its calls"
        for target in _differing(workspace, stored, expected, files, with_ends=not waiting)
    ]


def _differing(
    workspace: str, stored: list[Record], expected: Targets, files: Counter[Target], *, with_ends: bool
) -> Iterator[Target]:
    for row in stored:
        target = Target(row["project"], row["kind"], row["name"])
        calls, *ends = expected.pop(target, (0, b"", b""))
        is_placed = all(row[column] == value for column, value in placing_of(workspace, target).items())
        has_ends = not with_ends or ends == [row["first_id"].bytes, row["last_id"].bytes]
        if not ((row["calls"], row["files"] or 0) == (calls, files[target]) and is_placed and has_ends):
            yield target
    yield from (Target(*target) for target, (calls, _, _) in expected.items() if calls)
