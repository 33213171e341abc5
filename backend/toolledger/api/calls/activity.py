"""A call as its user saw it: its command and output, and its edits as diffs."""

import asyncio
from enum import Enum
from typing import Annotated, Any

import strawberry
from sqlmodel import col, select

from toolledger.api.graph.context import Context
from toolledger.api.graph.fields import column, derived
from toolledger.api.graph.loading import among
from toolledger.api.graph.scalars import JSON
from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.sightings import Tool
from toolledger.store.bodies import read_bodies
from toolledger.store.tables.calls import CallRow, kept_digest
from toolledger.store.tables.payloads import PayloadRow

MAX_READ_BYTES = 256 * 1024
MAX_SHOWN_LINES = 1000

Lines = Annotated[int, strawberry.argument(description="Lines of output to keep; each diff keeps twice as many.")]


@strawberry.enum(description="What a line of a diff is.")
class DiffLineKind(Enum):
    ADDED = strawberry.enum_value("added", description="Only in the new text.")
    REMOVED = strawberry.enum_value("removed", description="Only in the old text.")
    SAME = strawberry.enum_value("same", description="In both.")
    HUNK = strawberry.enum_value("hunk", description="No line of the file: it stands between two passages.")


@strawberry.type(description="One line of a diff.")
class DiffLine:
    row: strawberry.Private[Any]

    kind: DiffLineKind = column("What it is.")
    old: int | None = column("Its number in the old file; null where it has none, or the client gave none.")
    new: int | None = column("Its number in the new file, likewise.")
    tokens: JSON = column("Its text as `[class, text]` pairs. A class is null, or a word such as `keyword`.")


@strawberry.type(description="What a call's input changes in one file. It is an attempt if the call failed.")
class FileDiff:
    row: strawberry.Private[Any]

    path: str = column("As in the call's effects.")
    moved_from: str | None = column("The path that it had before, if it was moved.")
    deleted: bool = column("Whether the file was deleted.")
    added: int = column("Lines added.")
    removed: int | None = column("Lines removed; null where a whole file was replaced and nobody said what it held.")
    lines_left_out: int = column("How many lines follow `lines`.")

    @derived("The start of the diff.")
    def lines(self) -> list[DiffLine]:
        return [DiffLine(row=line) for line in self.row.lines]


@strawberry.type(description="The two ends of a call's output, without colour codes. Long lines are cut, and say so.")
class OutputEnds:
    row: strawberry.Private[Any]

    head: str = column("Its first lines, or all of them.")
    lines_left_out: int = column("How many lie between the two ends.")
    tail: str = column("Its last lines; empty where `head` has all.")


@strawberry.type(description="A call as its user saw it in the session.")
class Activity:
    row: strawberry.Private[Any]

    command: str | None = column("A shell call's command.")
    exit_code: JSON | None = column("A number, where the client stated one.")
    changes_left_out: int = column("How many files follow `changes`.")

    @derived(f"Null where the result has no text, is not kept, or is over {MAX_READ_BYTES >> 10} KiB.")
    def output(self) -> OutputEnds | None:
        return self.row.output and OutputEnds(row=self.row.output)

    @derived(f"The edits that the input spells out; none where it is over {MAX_READ_BYTES >> 10} KiB.")
    def changes(self) -> list[FileDiff]:
        return [FileDiff(row=change) for change in self.row.changes]


async def activity_of(context: Context, row: CallRow, lines: int) -> Activity:
    if not 1 <= lines <= MAX_SHOWN_LINES:
        raise BadInput(f"`lines` must be from 1 to {MAX_SHOWN_LINES:,}")
    input, body = await asyncio.gather(
        *(context.load(_small_body, digest) for digest in (row.input_digest, kept_digest(row)))
    )
    context.budget.spend_bytes(len(input or b"") + len(body or b""))

    def read() -> Any:
        # Its libraries take a while to load, and a node that only records never needs them.
        from toolledger.rules.artifacts.previews import activity

        tool = Tool(row.tool, jsondoc.loads(input or b"null"), row.server)
        result = jsondoc.loads_kept(body) if body else None
        return activity.activity_of(tool, result, client=row.client, cwd=row.cwd, room=lines)

    # One at a time, so that a page of calls takes one thread and stops when its time is up.
    async with context.drawing:
        if asyncio.get_running_loop().time() > context.budget.deadline:
            context.budget.run_out_of_time()
        return Activity(row=await asyncio.to_thread(read))


async def _small_body(context: Context, digests: list[bytes]) -> dict[bytes, bytes]:
    small = select(PayloadRow.digest, PayloadRow.size).where(
        PayloadRow.workspace == context.workspace,
        among(col(PayloadRow.digest), digests),
        PayloadRow.size <= MAX_READ_BYTES,
    )
    sizes = dict(await context.rows(small))
    context.budget.check_bytes(sum(sizes.values()))
    async with context.services.database.transaction() as connection:
        return await read_bodies(connection, context.workspace, list(sizes))
