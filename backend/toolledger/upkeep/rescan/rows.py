"""Points rows at redacted twins, and redacts the names and excerpts that rows hold themselves."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any
from uuid import UUID

from asyncpg import Record
from msgspec.structs import replace

from toolledger import artifacts, jsondoc
from toolledger.ids import conversation_id
from toolledger.ledger.marks import LABELS, Copy, Mark, decode_marks, marks_of
from toolledger.ledger.revision import CALLS, EVENTS, REQUESTS, Revision, Selection, revise
from toolledger.ledger.screening import excerpt_of
from toolledger.sightings import Vantage
from toolledger.store.bodies import read_bodies
from toolledger.upkeep.columns import DIGEST_COLUMNS, LABEL_COLUMNS, PROSE_COLUMNS
from toolledger.upkeep.rescan.twins import Twins, move_references, swapped
from toolledger.web.services import Services

_CUT_FROM = 150
"""An excerpt this long may end inside a secret, where no rule would know it."""


class Rewriter:
    def __init__(self, services: Services, workspace: str, twins: Twins, *, dry_run: bool) -> None:
        self._database, self._scanner, self._screen = services.database, services.scanner, services.ledger.screen
        self._workspace, self._twins, self._dry_run = workspace, twins, dry_run
        self._tainted_conversations: set[UUID] = set()

    async def rewrite_all(self) -> int:
        """Returns how many rows changed, or would."""
        changed = await self._rewrite(CALLS, self._call_is_tainted, self._rewrite_calls)
        for table in (EVENTS, REQUESTS, "findings"):
            changed += await self._rewrite(table, self._updates, self._rewrite_rows)
        return changed

    async def _rewrite(
        self,
        table: str,
        is_tainted: Callable[[str, Record], object],
        rewrite: Callable[[str, Revision, list[UUID]], Awaitable[None]],
    ) -> int:
        changed = 0
        async for rows in Selection(table, self._workspace).batches(self._database, "*"):
            tainted = [row for row in rows if is_tainted(table, row)]
            changed += len(tainted)
            if not self._dry_run:
                await revise(
                    self._database, self._workspace, tainted, lambda revision, ids: rewrite(table, revision, ids)
                )
        return changed

    def _call_is_tainted(self, _table: str, row: Record) -> bool:
        return any(self._mark(mark, {}) != mark for mark in marks_of(row))

    async def _rewrite_calls(self, table: str, revision: Revision, ids: list[UUID]) -> None:
        for call in await revision.rows(table, ids, "id, sightings"):
            wanted = set()
            for mark in decode_marks(call["sightings"]):
                for subject, copy in (("input", mark.input), ("result", mark.result)):
                    if copy and copy.digest in self._twins and not copy.missing:
                        wanted.add(self._twins[copy.digest].digest)
                        place = {"vantage": mark.vantage, "call_id": call["id"], "request_id": mark.request_id}
                        self._add_findings(revision, mark.id, copy.digest, subject=subject, **place)
            bodies = await read_bodies(revision.connection, self._workspace, wanted)
            await revision.change_marks([call["id"]], lambda mark: self._mark(mark, bodies))  # noqa: B023

    def _mark(self, mark: Mark, bodies: Mapping[bytes, bytes]) -> Mark:
        labels = self._labels((name, getattr(mark, name)) for name in ("tool", "server", *LABELS))
        return replace(mark, input=self._copy(mark.input, bodies), result=self._copy(mark.result, bodies), **labels)

    def _copy(self, copy: Copy | None, bodies: Mapping[bytes, bytes]) -> Copy | None:
        if copy is None:
            return None
        if copy.missing or not (twin := self._twins.get(copy.digest or b"")):
            return replace(copy, excerpt=self._prose(copy.excerpt), title=self._prose(copy.title))
        copy = replace(copy, digest=twin.digest, size=twin.size, secret_count=copy.secret_count + len(twin.secrets))
        value = jsondoc.loads_kept(bodies.get(twin.digest, b"null"))
        if copy.type is None:
            return replace(copy, excerpt=excerpt_of(artifacts.summarise_input(value)))
        description = artifacts.describe(copy.type, value)
        return replace(copy, excerpt=excerpt_of(description.excerpt), title=excerpt_of(description.title))

    def _updates(self, table: str, row: Record) -> dict[str, Any]:
        updates: dict[str, Any] = self._labels((name, row[name]) for name in LABEL_COLUMNS.get(table, ()))
        if "session_id" in updates:
            updates["conversation_id"] = conversation_id(row["user_name"], updates["session_id"])
        for name in DIGEST_COLUMNS.get(table, ()):
            if row[name] and (digests := swapped(self._twins, row[name])) != row[name]:
                updates[name] = digests
                self._tainted_conversations.add(row["conversation_id"])
        for name in PROSE_COLUMNS[table]:
            text = self._prose(row[name])
            # A request's prompt can come from any earlier message of its conversation.
            is_near = "text_digest" in updates or (
                name == "prompt" and row["conversation_id"] in self._tainted_conversations
            )
            if text and is_near and len(row[name]) >= _CUT_FROM:
                text = text.rpartition(" ")[0]
            if text != row[name]:
                updates[name] = text
        return updates

    async def _rewrite_rows(self, table: str, revision: Revision, ids: list[UUID]) -> None:
        for row in await revision.rows(table, ids):
            if not (updates := self._updates(table, row)):
                continue
            found = set()
            for name in updates.keys() & DIGEST_COLUMNS.get(table, ()):
                for digest in move_references(revision.changes, self._workspace, self._twins, row[name]):
                    if digest not in found:
                        self._add_findings(revision, row["id"], digest, **_place(table, name, row))
                    found.add(digest)
            if table == REQUESTS:
                updates["secret_count"] = row["secret_count"] + sum(len(self._twins[one].secrets) for one in found)
            if table != "findings":
                for conversation in {row["conversation_id"], updates.get("conversation_id", row["conversation_id"])}:
                    revision.changes.touch(self._workspace, revision.user, conversation, row["id"])
            assignments = ", ".join(f"{name} = ${number}" for number, name in enumerate(updates, start=3))
            statement = f"UPDATE {table} SET {assignments} WHERE (workspace, id) = ($1, $2)"
            await revision.connection.execute(statement, self._workspace, row["id"], *updates.values())

    def _add_findings(self, revision: Revision, owner_id: UUID, original: bytes, **place: Any) -> None:
        revision.changes.add_findings(self._workspace, revision.user, owner_id, self._twins[original].secrets, **place)

    def _labels(self, named: Iterable[tuple[str, str | None]]) -> dict[str, Any]:
        """Only those that change."""
        present = {name: text for name, text in named if text}
        stored = self._screen.labels(*present.values())
        return {name: stored[text] for name, text in present.items() if stored[text] != text}

    def _prose(self, text: str | None) -> str | None:
        return text and self._scanner.redact(text)


def _place(table: str, column: str, row: Record) -> dict[str, Any]:
    if table == EVENTS:
        return {"subject": row["kind"], "vantage": row["vantage"]}
    subject = "response" if column == "response_digest" else "request"
    return {"subject": subject, "vantage": Vantage.GATEWAY, "request_id": row["id"]}
