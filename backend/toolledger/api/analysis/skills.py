"""What was done under each skill."""

from enum import Enum
from typing import Annotated, Any

import strawberry
from sqlalchemy import ColumnElement, Select, Uuid, cast, exists, func, select
from sqlmodel import col
from strawberry import enum_value

from toolledger.api.analysis.counts import Counts, or_zero
from toolledger.api.analysis.files import FILES_WRITTEN, WrittenFile, select_files
from toolledger.api.analysis.periods import Minutes, sums
from toolledger.api.analysis.sorting import Ascending, sorted_page
from toolledger.api.graph.context import Info
from toolledger.api.graph.fields import column, derived, optional
from toolledger.api.graph.paging import After, Connection, First, TimeRange
from toolledger.api.graph.scalars import BigInt
from toolledger.common.jsondoc import printable
from toolledger.record.followers.rollup.totals import PERIOD_COUNTS
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.rollups import COUNTS, conversation_skill_facts, slice_facts, written_files


@strawberry.type(description="A skill. Calls and requests count for the last one that their session invoked.")
class Skill:
    row: strawberry.Private[Any]

    name: str = column("As in `ToolCallFilter.skill`.")
    conversations: BigInt = column("Conversations with any activity under it in the time range.")
    files_written: BigInt = column("Distinct files that were written under it: the rows of `writtenFiles`.")

    @derived("What was done under it.")
    def counts(self) -> Counts:
        return Counts(row=self.row)


@strawberry.enum(description="What to sort skills by.")
class SkillSort(Enum):
    USES = enum_value("skill_uses", description="`Counts.skillUses`.")
    CONVERSATIONS = enum_value("conversations", description="`Skill.conversations`.")
    CALLS = enum_value("calls", description="`Counts.calls`.")
    TOOL_CALLS = enum_value("tool_calls", description="`Counts.toolCalls`.")
    EXECUTED = enum_value("executed", description="`Counts.executed`.")
    ARTIFACTS = enum_value("artifacts", description="`Counts.artifacts`.")
    FILES = enum_value("files", description="`Counts.files`.")
    FILES_WRITTEN = enum_value("files_written", description="`Skill.filesWritten`.")
    CARDS = enum_value("cards", description="`Counts.cards`.")
    FAILED = enum_value("failed", description="`Counts.failed`.")
    TOKENS = enum_value("tokens", description="`Counts.tokens`.")
    COST = enum_value("cost_microdollars", description="`Counts.costMicrodollars`.")


@strawberry.input(description="Narrows what is counted for skills. The time range is widened to whole minutes.")
class SkillFilter(TimeRange):
    user: str | None = optional("Only what this user did.")
    skill: str | None = optional("Only this skill.")
    project: str | None = optional("Only what was done in this project.")

    def of_files(self, workspace: str) -> list[ColumnElement[bool]]:
        files = written_files.c
        conditions = [files.workspace == workspace, *Minutes.of(self).hold_id(files.id)]
        if self.user:
            conditions.append(files.user_name == printable(self.user))
        if self.skill is not None:
            conditions.append(files.skill_key == func.name_key(printable(self.skill)))
        if self.project is not None:
            project = select(col(CallRow.project)).where(
                col(CallRow.workspace) == workspace, col(CallRow.id) == files.id
            )
            conditions.append(project.scalar_subquery() == printable(self.project))
        return conditions


Where = Annotated[SkillFilter | None, strawberry.argument(description="What to count.")]


def used_within(minutes: Minutes, project: str | None = None) -> ColumnElement[bool]:
    """Whether a row of `conversation_skill_facts` has anything in the range."""
    uses, slices = conversation_skill_facts.c, slice_facts.c
    same = slices.workspace == uses.workspace, slices.owner == uses.conversation_id, slices.skill.is_not(None)
    there = [] if project is None else [slices.project == printable(project)]
    return exists().where(*same, *there, func.name_key(slices.skill) == uses.key, *minutes.hold_slice(slices.slice))


def _select_files_written(workspace: str, where: SkillFilter) -> Select[Any]:
    """Each `skill_key` with its number of distinct `files`."""
    minutes, skill_key = Minutes.of(where), written_files.c.skill_key
    # Periods hold only a file's last write in any project, which may come after the range.
    if minutes.end is not None or where.project is not None:
        counted: Select[Any] = Select(skill_key, FILES_WRITTEN.label("files"))
        return counted.where(*where.of_files(workspace)).group_by(skill_key)
    periods = sums(workspace, "file", minutes.edges, ["files"], user=where.user).subquery()
    return Select(cast(periods.c.name, Uuid).label("skill_key"), periods.c.files)


def _select_skills(workspace: str, where: SkillFilter) -> Select[Any]:
    minutes, uses = Minutes.of(where), conversation_skill_facts.c
    skills = sums(workspace, "skill", minutes.edges, PERIOD_COUNTS, user=where.user, project=where.project).subquery()
    conversations: Any = skills.c.conversations
    # Periods count a conversation where it was last under the skill, and for no project.
    if (uncounted_from := minutes.end if where.project is None else minutes.start or 0) is not None:
        is_uncounted = uses.last_slice >= uncounted_from
        later = uses.workspace == workspace, uses.key == skills.c.key, is_uncounted
        whose = [uses.user_name == printable(where.user)] if where.user else []
        conversations += (
            select(func.count()).where(*later, *whose, used_within(minutes, where.project)).scalar_subquery()
        )
    files = _select_files_written(workspace, where).subquery()
    statement: Select[Any] = Select(
        *(skills.c.key.label("id"), skills.c.name, *skills.c[COUNTS]),
        *(conversations.label("conversations"), or_zero(files.c.files).label("files_written")),
    )
    statement = statement.select_from(skills.outerjoin(files, files.c.skill_key == skills.c.key))
    return statement if where.skill is None else statement.where(skills.c.name == printable(where.skill))


@strawberry.type
class SkillQueries:
    @strawberry.field(description="Skills with anything to count, the highest first. It trails by a few seconds.")
    async def skills(
        self,
        info: Info,
        filter: Where = None,
        sort: Annotated[SkillSort, strawberry.argument(description="What to sort by.")] = SkillSort.USES,
        ascending: Ascending = False,
        first: First = None,
        after: After = None,
    ) -> Connection[Skill]:
        skills = _select_skills(info.context.workspace, filter or SkillFilter())
        by = skills.selected_columns[str(sort.value)]
        return await sorted_page(info.context, [(skills, by)], Skill, first, after, ascending=ascending)

    @strawberry.field(description="The files that were written under a skill, the latest first.")
    async def written_files(
        self, info: Info, filter: Where = None, first: First = None, after: After = None
    ) -> Connection[WrittenFile]:
        files = select_files(*(filter or SkillFilter()).of_files(info.context.workspace))
        by = files.selected_columns.last_written
        return await sorted_page(info.context, [(files, by)], WrittenFile, first, after, ascending=False)
