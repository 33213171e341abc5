"""Rescanning a call: the names, inputs and results in its marks."""

from uuid import UUID

from asyncpg import Record
from msgspec.structs import replace

from toolledger import artifacts, jsondoc
from toolledger.ledger.labels import SIGHTING_LABELS
from toolledger.ledger.marks import Copy, Mark, decode_marks, marks_of
from toolledger.ledger.revision import Revision
from toolledger.ledger.screening import excerpt_of
from toolledger.upkeep.rescan.redaction import Redaction
from toolledger.upkeep.rescan.twins import Wanted

COLUMNS = "id, user_name, sightings, input_digest, input_summary, artifact_excerpt"


def bodies_of(row: Record) -> Wanted:
    marks = decode_marks(row["sightings"])
    inputs: dict[bytes, bytes | None] = {digest: None for mark in marks if (digest := _kept(mark.input))}
    return inputs | {digest: row["input_digest"] for mark in marks if (digest := _kept(mark.result))}


def owners_in(row: Record) -> list[UUID]:
    return [mark.id for mark in decode_marks(row["sightings"])]


def is_kept_whole(row: Record) -> bool:
    return not any(
        copy and copy.missing for mark in decode_marks(row["sightings"]) for copy in (mark.input, mark.result)
    )


def is_tainted(redaction: Redaction, row: Record) -> bool:
    return any(_mark(redaction, mark) != mark for mark in marks_of(row))


async def rewrite(redaction: Redaction, revision: Revision, row: Record) -> None:
    for mark in decode_marks(row["sightings"]):
        for subject, copy in (("input", mark.input), ("result", mark.result)):
            if twin := redaction.twins.get(_kept(copy) or b""):
                place = {"vantage": mark.vantage, "call_id": row["id"], "request_id": mark.request_id}
                revision.changes.add_findings(
                    revision.workspace, revision.user, mark.id, twin.secrets, subject=subject, **place
                )
    await revision.change_marks([row["id"]], lambda mark: _mark(redaction, mark))


def _kept(copy: Copy | None) -> bytes | None:
    return copy.digest if copy and not copy.missing else None


def _mark(redaction: Redaction, mark: Mark) -> Mark:
    labels = redaction.labels((name, getattr(mark, name)) for name in ("tool", "server", *SIGHTING_LABELS))
    return replace(mark, input=_copy(redaction, mark.input), result=_copy(redaction, mark.result), **labels)


def _copy(redaction: Redaction, copy: Copy | None) -> Copy | None:
    if copy and copy.missing:
        return replace(copy, excerpt=redaction.prose(copy.excerpt), title=redaction.prose(copy.title))
    if not (copy and (twin := redaction.twins.get(copy.digest or b""))):
        return copy
    secret_count = copy.secret_count + len(twin.secrets)
    copy = replace(copy, digest=twin.body.digest, size=len(twin.body.data), secret_count=secret_count)
    value = jsondoc.loads_kept(twin.body.data)
    if copy.type is None:
        return replace(copy, excerpt=excerpt_of(artifacts.summarise_input(value)))
    description = artifacts.describe(copy.type, value)
    return replace(copy, excerpt=excerpt_of(description.excerpt), title=excerpt_of(description.title))
