"""The projects that have calls."""

from datetime import datetime
from typing import Any

import strawberry
from sqlmodel import col, select

from toolledger.api.effects.rows import TARGETS, Search, page_by, select_rows
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import column, derived
from toolledger.api.graph.paging import MAX_PAGE, First
from toolledger.api.graph.scalars import BigInt
from toolledger.common.ids import time_of
from toolledger.common.places import project_meant
from toolledger.common.principal import Role
from toolledger.store.call_effects import Target
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.columns import same_text
from toolledger.store.tables.effects import SessionPlaceRow


@strawberry.type(description="A repository with all its clones and worktrees, or a folder that is in none.")
class Project:
    row: strawberry.Private[Any]

    name: str = column("The remote as host/owner/name, or else the folder's path.")
    calls: BigInt = column("Of all time.")

    @derived("The time of its latest call.")
    def last_activity_at(self) -> datetime:
        return time_of(self.row.last_id)


def conversations_of(workspace: str, project: str) -> AnySelect:
    began_there = same_text(SessionPlaceRow.project, project)
    return select(col(SessionPlaceRow.id)).where(SessionPlaceRow.workspace == workspace, began_there)


async def _projects(context: Context, search: str | None, first: int | None) -> list[Project]:
    workspace = context.workspace
    rows = select_rows(workspace, search=search).where(TARGETS.scope == Target("", "project", "").scope(workspace))
    return (await page_by(context, rows, "last_id", Project, first, None)).nodes


async def project_named(context: Context, name: str) -> str:
    """A client token may not learn which projects there are."""
    if not name or context.viewer.role is Role.CLIENT:
        return name
    return project_meant(name, [project.row.name for project in await _projects(context, name, MAX_PAGE)])


@strawberry.type
class ProjectQueries:
    @strawberry.field(description="Projects, the latest active first. The list trails by a few seconds.")
    async def projects(self, info: Info, search: Search = None, first: First = None) -> list[Project]:
        return await _projects(info.context, search, first)
