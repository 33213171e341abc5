"""Rescanning a call: the names, inputs and results in its sightings."""

from uuid import UUID

from asyncpg import Record
from msgspec.structs import replace

from toolledger.common import jsondoc
from toolledger.record.ledger.labels import SIGHTING_LABELS
from toolledger.record.ledger.revision import Revision
from toolledger.record.ledger.screening import excerpt_of
from toolledger.record.ledger.stored_sightings import SIGHTING_COLUMNS, BodyRef, StoredSighting, sightings_of
from toolledger.record.upkeep.rescan.redacted_bodies import Wanted
from toolledger.record.upkeep.rescan.redaction import Redaction
from toolledger.rules import artifacts

COLUMNS = ", ".join((*SIGHTING_COLUMNS, "user_name"))


def bodies_of(row: Record) -> Wanted:
    sightings = sightings_of(row)
    inputs: dict[bytes, bytes | None] = {digest: None for sighting in sightings if (digest := _kept(sighting.input))}
    return inputs | {digest: row["input_digest"] for sighting in sightings if (digest := _kept(sighting.result))}


def owners_in(row: Record) -> list[UUID]:
    return [sighting.id for sighting in sightings_of(row)]


def is_kept_whole(row: Record) -> bool:
    return not any(ref and ref.missing for sighting in sightings_of(row) for ref in (sighting.input, sighting.result))


def is_tainted(redaction: Redaction, row: Record) -> bool:
    return any(_redacted_sighting(redaction, sighting) != sighting for sighting in sightings_of(row))


async def rewrite(redaction: Redaction, revision: Revision, row: Record) -> None:
    for sighting in sightings_of(row):
        for subject, ref in (("input", sighting.input), ("result", sighting.result)):
            if redacted := redaction.redacted_bodies.get(_kept(ref) or b""):
                place = {"vantage": sighting.vantage, "call_id": row["id"], "request_id": sighting.request_id}
                revision.changes.add_findings(
                    revision.workspace, revision.user, sighting.id, redacted.secrets, subject=subject, **place
                )
    await revision.change_sightings([row["id"]], lambda sighting: _redacted_sighting(redaction, sighting))


def _kept(ref: BodyRef | None) -> bytes | None:
    return ref.digest if ref and not ref.missing else None


def _redacted_sighting(redaction: Redaction, sighting: StoredSighting) -> StoredSighting:
    labels = redaction.labels((name, getattr(sighting, name)) for name in ("tool", "server", *SIGHTING_LABELS))
    return replace(
        sighting,
        input=_redacted_ref(redaction, sighting.input),
        result=_redacted_ref(redaction, sighting.result),
        place=sighting.place and redaction.place(sighting.place),
        **labels,
    )


def _redacted_ref(redaction: Redaction, ref: BodyRef | None) -> BodyRef | None:
    if ref and ref.missing:
        return replace(ref, excerpt=redaction.prose(ref.excerpt), title=redaction.prose(ref.title))
    if not (ref and (redacted := redaction.redacted_bodies.get(ref.digest or b""))):
        return ref
    secret_count = ref.secret_count + len(redacted.secrets)
    ref = replace(ref, digest=redacted.body.digest, size=len(redacted.body.data), secret_count=secret_count)
    value = jsondoc.loads_kept(redacted.body.data)
    if ref.type is None:
        return replace(ref, excerpt=excerpt_of(artifacts.summarise_input(value)))
    description = artifacts.describe(ref.type, value)
    return replace(ref, excerpt=excerpt_of(description.excerpt), title=excerpt_of(description.title))
