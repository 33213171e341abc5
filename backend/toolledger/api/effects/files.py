"""The files that calls changed, as a tree for each project and as one list."""

import posixpath
from datetime import datetime
from typing import Annotated, Any

import strawberry
from sqlalchemy import Boolean, literal_column

from toolledger.api.calls.loaders import call_by_id
from toolledger.api.calls.types import ToolCall, call_or_none
from toolledger.api.effects.rows import TARGETS, Search, Since, page_by, select_rows
from toolledger.api.graph.context import Info
from toolledger.api.graph.fields import column, derived
from toolledger.api.graph.paging import After, Connection, First
from toolledger.api.graph.scalars import BigInt
from toolledger.common.ids import time_of
from toolledger.common.jsondoc import printable
from toolledger.store.call_effects import Target
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.effects import IS_FILE


@strawberry.type(description="A file that calls wrote or deleted, or a folder above one. Attempts are left out.")
class FileEntry:
    row: strawberry.Private[Any]

    path: str = column("From the project's root, or absolute outside it. As in `ToolCallFilter.file`.", "name")
    changes: BigInt = column("The calls of all time that changed it. For a folder, the sum over its files.", "calls")

    @derived("Null for calls whose project is not known.")
    def project(self) -> str | None:
        return self.row.project or None

    @derived("The last part of its path.")
    def name(self) -> str:
        return str(posixpath.basename(self.row.name) or self.row.name)

    @derived("Whether `files` lists more beneath it. A folder that was deleted whole is an entry like a file.")
    def is_folder(self) -> bool:
        return bool(self.row.kind == "folder")

    @derived("The changed files of all time that are beneath a folder; 1 for a file.")
    def files(self) -> BigInt:
        return BigInt(1 if self.row.files is None else self.row.files)

    @derived("The time of the first change that the ledger holds.")
    def first_changed_at(self) -> datetime:
        return time_of(self.row.first_id)

    @derived("The time of the latest.")
    def last_changed_at(self) -> datetime:
        return time_of(self.row.last_id)

    @strawberry.field(description="The call that changed it last; null if that has just been erased.")
    async def last_call(self, info: Info) -> ToolCall | None:
        return call_or_none(await info.context.load(call_by_id, self.row.last_id))


def select_changed_files(
    workspace: str, project: str | None, since: datetime | None, search: str | None = None
) -> AnySelect:
    files = select_rows(workspace, since, search).where(literal_column(IS_FILE, Boolean))
    return files if project is None else files.where(TARGETS.tree == _folder_key(workspace, project, ""))


def _folder_key(workspace: str, project: str, folder: str) -> int:
    return Target(printable(project), "folder", printable(folder)).key(workspace)


@strawberry.type
class FileQueries:
    @strawberry.field(description="What is in one folder of a project, last changed first. It trails by a few seconds.")
    async def files(
        self,
        info: Info,
        project: Annotated[str, strawberry.argument(description="Whose tree; empty for calls without a project.")],
        folder: Annotated[str, strawberry.argument(description="A folder's `path`; empty for the top.")] = "",
        since: Since = None,
        first: First = None,
        after: After = None,
    ) -> Connection[FileEntry]:
        workspace = info.context.workspace
        rows = select_rows(workspace, since).where(TARGETS.scope == _folder_key(workspace, project, folder))
        return await page_by(info.context, rows, "last_id", FileEntry, first, after)

    @strawberry.field(description="Changed files in any folder, last changed first. It trails by a few seconds.")
    async def changed_files(
        self,
        info: Info,
        project: Annotated[str | None, strawberry.argument(description="Only this project's.")] = None,
        since: Since = None,
        search: Search = None,
        first: First = None,
        after: After = None,
    ) -> Connection[FileEntry]:
        rows = select_changed_files(info.context.workspace, project, since, search)
        return await page_by(info.context, rows, "last_id", FileEntry, first, after)
