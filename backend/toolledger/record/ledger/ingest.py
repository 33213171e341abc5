"""The one path by which anything reaches the ledger."""

from collections.abc import Callable
from contextlib import suppress
from typing import Self

from toolledger.common.errors import Unavailable
from toolledger.common.offload import offload
from toolledger.common.principal import Principal
from toolledger.common.sightings import Decision, Sighting
from toolledger.config.retention import RetainedResults
from toolledger.record.ledger.hindsight import review
from toolledger.record.ledger.known_secrets import SecretMemory, Spreads
from toolledger.record.ledger.report import Entry, Placed, Receipt, Report
from toolledger.record.ledger.retained import Retained
from toolledger.record.ledger.screening import Screen
from toolledger.record.ledger.tool_definitions import ToolDefinitions
from toolledger.record.ledger.writer import Writer
from toolledger.rules.governance import Chain, Proposal
from toolledger.rules.scanning import Scanner
from toolledger.store.bodies import stage
from toolledger.store.database import Database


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
        self.tool_definitions = ToolDefinitions(database, self.screen)
        self._database, self.chain = database, chain
        self._writer = Writer(database, on_commit)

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

    async def judge(
        self, principal: Principal, sighting: Sighting, *, size: int = 0, late: bool = False, can_ask: bool = False
    ) -> Decision:
        """Run the governance chain. The scan of the input stays on the sighting, so that recording can reuse it."""
        scanned, match = await offload(size, lambda: self.screen.judged_input(principal.user, sighting))
        sighting.input_scan = scanned
        # In an input that was cut, names have come apart from their values, so a scan proves nothing.
        findings = scanned.findings if scanned and "input" not in sighting.cut_parts else None
        return await self.chain.judge(Proposal(principal, sighting, findings, match, late, can_ask))

    async def spreads(self, principal: Principal) -> Spreads:
        """The user's known secrets, for one report. An outage is not waited out, as a deny must go out even then."""
        user = principal.workspace, principal.user
        return self.secrets.as_last_read(*user) if self._writer.refusal else await self.secrets.up_to_date(*user)

    async def record(self, principal: Principal, report: Report, *, size: int = 0, persistent: bool = False) -> Receipt:
        """Screen a report of about `size` bytes, and return once it is committed. Raises Unavailable in an outage.

        Set `persistent` where nobody will send the report again: it is then still recorded when the outage ends.
        """
        spreads = report.spreads or await self.spreads(principal)
        entry = await offload(size, lambda: self.screen.report(principal, report, spreads, size))
        if entry.secrets:
            spreads.known.add(entry.secrets)
        await review(self.chain, entry, report.all_sightings)
        retains = any(sighting.retained for sighting in report.sightings)
        if retains:
            await self.retained.expire()  # or an equal result that is past its age would take the new one with it
        if entry.large:
            await self._stage(entry)
        row_ids = await self._writer.submit(entry, persistent=persistent)
        if retains:
            await self.retained.enforce()
        return Receipt([Placed(row_ids.get(s.stored.id), s.stored.result, s.retained_body) for s in entry.sightings])

    async def _stage(self, entry: Entry) -> None:
        """An outage here leaves the rest to the writer, which refuses the entry or stages it when it can."""
        with suppress(Unavailable):
            for body in entry.large:
                async with self._database.transaction() as connection:
                    await stage(connection, entry.principal.workspace, body)
                entry.note_staged(body)
