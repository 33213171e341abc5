"""The lists of findings and of secrets."""

import asyncio
from typing import Annotated

import strawberry
from sqlmodel import col

from toolledger.api.findings.filters import FindingFilter
from toolledger.api.findings.loaders import select_findings
from toolledger.api.findings.repeats import is_no_repeat
from toolledger.api.findings.secrets import Secret, latest_of_each_secret
from toolledger.api.findings.types import Finding
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.loading import rows_by_key
from toolledger.api.graph.paging import After, Connection, First, connection, cursor_id, page, page_size
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import printable
from toolledger.store.tables.findings import FindingRow

MAX_PASTED_CHARACTERS = 20_000

Filter = Annotated[FindingFilter | None, strawberry.argument(description="Which findings to take.")]
Pasted = Annotated[str, strawberry.argument(description="The key. Send it in a POST, as a variable.")]


@strawberry.type
class FindingQueries:
    @strawberry.field(
        description="What the scanners found, newest first. What several sightings of a call found is listed once."
    )
    async def findings(
        self, info: Info, filter: Filter = None, first: First = None, after: After = None
    ) -> Connection[Finding]:
        where = filter or FindingFilter()
        matching = select_findings(info.context.workspace).where(*where.conditions(), is_no_repeat(where))
        return await page(info.context, matching, Finding, first, after)

    @strawberry.field(description="Findings grouped by fingerprint: each secret once, the last seen first.")
    async def secrets(
        self, info: Info, filter: Filter = None, first: First = None, after: After = None
    ) -> Connection[Secret]:
        size = page_size(first)
        rows = await latest_of_each_secret(info.context, filter or FindingFilter(), size + 1, cursor_id(after))
        return connection(rows, size, Secret)

    @strawberry.field(description="One secret; null where no finding has this fingerprint.")
    async def secret(
        self, info: Info, fingerprint: Annotated[str, strawberry.argument(description="As in `Finding.fingerprint`.")]
    ) -> Secret | None:
        return next(iter(await _secrets(info.context, [printable(fingerprint)])), None)

    @strawberry.field(description="The first of `lookUpSecrets`; null if there is none.")
    async def look_up_secret(self, info: Info, value: Pasted) -> Secret | None:
        return next(iter(await _look_up(info.context, value)), None)

    @strawberry.field(
        description="Each secret in a pasted text that has occurred anywhere. The text is not stored or logged."
    )
    async def look_up_secrets(self, info: Info, value: Pasted) -> list[Secret]:
        return await _look_up(info.context, value)


async def _look_up(context: Context, pasted: str) -> list[Secret]:
    if len(pasted) > MAX_PASTED_CHARACTERS:
        raise BadInput(f"a key to look up is limited to {MAX_PASTED_CHARACTERS:,} characters")
    return await _secrets(context, await asyncio.to_thread(context.services.scanner.fingerprints, pasted.strip()))


async def _secrets(context: Context, fingerprints: list[str]) -> list[Secret]:
    column = col(FindingRow.fingerprint)
    last = select_findings(context.workspace).order_by(col(FindingRow.id).desc()).limit(1)
    found = await rows_by_key(context, fingerprints, [column], lambda key: last.where(column == key))
    return [Secret(row=row) for fingerprint in fingerprints for row in found.get(fingerprint, ())]
