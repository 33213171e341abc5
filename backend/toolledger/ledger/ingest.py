"""The one path by which anything reaches the ledger."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Self, TypeVar

from toolledger.config.retention import RetainedResults
from toolledger.errors import Unavailable
from toolledger.governance import Chain, Proposal
from toolledger.jsondoc import Json
from toolledger.ledger.hindsight import review
from toolledger.ledger.known_secrets import SecretMemory, Spreads
from toolledger.ledger.report import Entry, Placed, Receipt, Report
from toolledger.ledger.retained import Retained
from toolledger.ledger.screening import Screen, small_values_of
from toolledger.ledger.writer import Writer
from toolledger.principal import Principal
from toolledger.scanning import Scanner
from toolledger.sightings import Decision, Sighting
from toolledger.store.bodies import stage
from toolledger.store.database import Database

T = TypeVar("T")

INLINE_BYTES = 32 * 1024
"""Work on less than this is quicker than the hand-over to a thread."""
HEAVY_BYTES = 4 * 1024 * 1024
"""Work on more than this is done one piece at a time, which bounds the memory that it takes."""


class _Pass:
    """Values to clear together. It takes no more once it has run, or would hold up the loop."""

    def __init__(self) -> None:
        self._values: list[Json] = []
        self._size, self.is_closed = 0, False

    def add(self, values: list[Json], size: int) -> None:
        self._values += values
        self._size += size
        self.is_closed = self._size > INLINE_BYTES

    def run(self, scanner: Scanner) -> None:
        values, self._values, self.is_closed = self._values, [], True
        if len(values) > 1:  # a lone value's own scan is that pass
            scanner.clear(values)


class Ledger:
    def __init__(
        self,
        database: Database,
        scanner: Scanner,
        chain: Chain,
        *,
        match_key: bytes,
        on_commit: Callable[[str], None],
        bounds: RetainedResults,
        alone: bool = False,
    ) -> None:
        self.retained = Retained(database, bounds)
        self.screen = Screen(scanner, match_key, bounds.max_bytes)
        self.secrets = SecretMemory(database, alone=alone)
        self._database, self._scanner, self._chain = database, scanner, chain
        self._writer = Writer(database, on_commit)
        self._heavy = asyncio.Lock()
        self._shared_pass = _Pass()

    async def __aenter__(self) -> Self:
        await self._writer.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.secrets.close()
        await self._writer.stop()

    @property
    def available(self) -> bool:
        return self._writer.refusal is None and not self._writer.found_disk_full

    def require_available(self) -> None:
        """Raise Unavailable, with the cause, while nothing can be recorded."""
        if refusal := self._writer.refusal:
            raise refusal

    async def compute(self, size: int, work: Callable[[], T]) -> T:
        """Do CPU work on `size` bytes without holding up other requests."""
        if size <= INLINE_BYTES:
            if not self._writer.is_busy:
                return work()
            # Under load all requests take one short step each. The writer then keeps PostgreSQL at work meanwhile,
            # and the processor runs the same code many times over, which is a tenth to a quarter quicker.
            await asyncio.sleep(0)
            result = work()
            await asyncio.sleep(0)
            return result
        if size <= HEAVY_BYTES:
            return await asyncio.to_thread(work)
        async with self._heavy:
            return await asyncio.to_thread(work)

    async def scan(self, size: int, values: list[Json], work: Callable[[], T]) -> T:
        """Like `compute`, for work that will scan each of these small values.

        Starting a scan is most of its cost, so one pass over them all first notes the strings that are clean. Under
        load, the requests of one step of the loop share that pass.
        """
        if self._shared_pass.is_closed:
            self._shared_pass = _Pass()
        first = self._shared_pass if size <= INLINE_BYTES and self._writer.is_busy else _Pass()
        first.add(values, size)

        def after_pass() -> T:
            first.run(self._scanner)
            return work()

        return await self.compute(size, after_pass)

    async def judge(self, principal: Principal, sighting: Sighting, *, size: int = 0, late: bool = False) -> Decision:
        """Run the governance chain. The decision is stored with the sighting that carries it."""
        findings, match = await self.scan(
            size, [sighting.tool.input], lambda: self.screen.judged_input(principal.user, sighting)
        )
        findings = None if "input" in sighting.cut_parts else findings  # its names have come apart from their values
        return await self._chain.judge(Proposal(principal, sighting, findings, match, late))

    async def spreads(self, principal: Principal) -> Spreads:
        """For one report. An outage is not waited out, as a deny must go out even then."""
        user = principal.workspace, principal.user
        return self.secrets.as_last_read(*user) if self._writer.refusal else await self.secrets.up_to_date(*user)

    async def record(self, principal: Principal, report: Report, *, size: int = 0, persistent: bool = False) -> Receipt:
        """Screen a report of about `size` bytes, and return once it is committed. Raises Unavailable in an outage.

        Set `persistent` where nobody will send the report again: it is then still recorded when the outage ends.
        """
        spreads = report.spreads or await self.spreads(principal)
        small = small_values_of(report, size)
        entry = await self.scan(size, small, lambda: self.screen.report(principal, report, spreads))
        if entry.secrets:
            spreads.known.add(entry.secrets)
        await review(self._chain, entry, report.all_sightings)
        retains = any(sighting.retained for sighting in report.sightings)
        if retains:
            await self.retained.expire()  # or an equal result that is past its age would take the new one with it
        if entry.large:
            await self._stage(entry)
        homes = await self._writer.submit(entry, persistent=persistent)
        if retains:
            await self.retained.enforce()
        return Receipt([Placed(homes.get(s.mark.id), s.mark.result, s.retained_body) for s in entry.sightings])

    async def _stage(self, entry: Entry) -> None:
        """An outage here leaves the rest to the writer, which refuses the entry or stages it when it can."""
        with suppress(Unavailable):
            for body in entry.large:
                async with self._database.transaction() as connection:
                    await stage(connection, entry.principal.workspace, body)
                entry.note_staged(body)
