"""What is added to a screened sighting: a policy's objection that came too late, and the loss of a body."""

from collections.abc import Sequence

from msgspec.structs import replace

from toolledger.governance import Chain, Proposal
from toolledger.ledger.marks import Missing
from toolledger.ledger.report import Entry
from toolledger.sightings import Kind, Sighting, Verdict


async def review(chain: Chain, entry: Entry, sightings: Sequence[Sighting]) -> None:
    """Judge each input that nobody asked about. The row shows an objection unless a verdict came in time."""
    for sighting, screened in zip(sightings, entry.sightings, strict=True):
        mark = screened.mark
        if mark.input and not (mark.decision or _is_copy(sighting)):
            findings = screened.input_findings if mark.input.digest else None
            decision = await chain.judge(Proposal(entry.principal, sighting, findings, mark.match, late=True))
            if decision.verdict is not Verdict.ALLOW:
                mark = replace(mark, decision=decision)
        for part in sighting.cut_parts:
            if copy := getattr(mark, part):
                mark = replace(mark, **{part: replace(copy, missing=copy.missing or Missing.TOO_LARGE)})
        screened.mark = mark


def _is_copy(sighting: Sighting) -> bool:
    """The whole of a result that overflowed, which is no call of its own."""
    return sighting.kind is Kind.RUN and sighting.retained and sighting.parent_id is not None
