"""What is added to a screened sighting: a policy's objection that came too late, and the loss of a body."""

from collections.abc import Sequence

from msgspec.structs import replace

from toolledger.common.sightings import Kind, Sighting, Verdict
from toolledger.record.ledger.report import Entry
from toolledger.record.ledger.stored_sightings import Missing
from toolledger.rules.governance import Chain, Proposal


async def review(chain: Chain, entry: Entry, sightings: Sequence[Sighting]) -> None:
    """Judge each input that nobody asked about. The row shows an objection unless a verdict came in time."""
    for sighting, screened in zip(sightings, entry.sightings, strict=True):
        stored = screened.stored
        is_judged = stored.decision or _is_copy(sighting)
        if stored.input and stored.input.missing is not Missing.NOT_SENT and not is_judged:
            findings = screened.input_findings if stored.input.digest else None
            decision = await chain.judge(Proposal(entry.principal, sighting, findings, stored.match, late=True))
            if decision.verdict is not Verdict.ALLOW:
                stored = replace(stored, decision=decision)
        for part in sighting.cut_parts:
            if ref := getattr(stored, part):
                stored = replace(stored, **{part: replace(ref, missing=ref.missing or Missing.TOO_LARGE)})
        screened.stored = stored


def _is_copy(sighting: Sighting) -> bool:
    """The whole of a result that overflowed, which is no call of its own."""
    return sighting.kind is Kind.RUN and sighting.retained and sighting.parent_id is not None
