"""Rescanning the inbox's own texts: reviewers' notes and tools' definitions."""

import asyncio
from contextlib import suppress

from toolledger.common import jsondoc
from toolledger.record.ledger.revision import Selection
from toolledger.record.ledger.tool_definitions import stored_form
from toolledger.rules.scanning import ScanFailed
from toolledger.store import journal
from toolledger.web.services import Services

_OWN = "(workspace, id) = ($1, $2)"
# A form that differed from another only in what is now redacted stays, under its old digest.
_REDEFINE = """server = $3, tool = $4, definition = $5, digest = CASE WHEN EXISTS (
    SELECT FROM tool_definitions WHERE (workspace, lineage, digest) = ($1, stored.lineage, $6))
    THEN digest ELSE $6 END"""


async def rescan_review(services: Services, workspace: str, *, dry_run: bool) -> int:
    """Returns how many rows changed, or would."""
    with journal.because(journal.Reason.RESCANNED):
        notes = await _rescan_notes(services, workspace, dry_run)
        return notes + await _rescan_definitions(services, workspace, dry_run)


async def _rescan_notes(services: Services, workspace: str, dry_run: bool) -> int:
    changed = 0
    async for rows in Selection("review_decisions", workspace, "note IS NOT NULL").batches(
        services.database, "id, note"
    ):
        for id, note in rows:
            with suppress(ScanFailed):
                if (redacted := services.scanner.redact(note)) == note:
                    continue
                changed += 1
                if not dry_run:
                    async with services.database.transaction() as connection:
                        await journal.update(connection, "review_decisions", "note = $3", _OWN, workspace, id, redacted)
    return changed


async def _rescan_definitions(services: Services, workspace: str, dry_run: bool) -> int:
    changed, screen = 0, services.ledger.screen
    definitions = Selection("tool_definitions", workspace)
    async for rows in definitions.batches(services.database, "id, server, tool, definition, digest"):
        for id, server, tool, definition, digest in rows:
            label, form = screen.labels(server, tool), {"definition": None, "digest": digest}
            if definition:
                form = await asyncio.to_thread(stored_form, screen, jsondoc.loads_kept(definition))
            if (redacted := (label[server], label[tool] or "", form["definition"])) == (server, tool, definition):
                continue
            changed += 1
            if not dry_run:
                async with services.database.transaction() as connection:
                    values = workspace, id, *redacted, form["digest"]
                    await journal.update(connection, "tool_definitions", _REDEFINE, _OWN, *values)
    return changed
