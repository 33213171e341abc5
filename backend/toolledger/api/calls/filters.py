"""The one filter on the ledger, shared by both lists, the export and the live tail."""

from collections.abc import Iterator
from enum import Enum

import strawberry
from sqlalchemy import Boolean, ColumnElement, Text, any_, func, literal, literal_column, true
from sqlmodel import col, select

from toolledger.api.analysis.counts import CallCount
from toolledger.api.calls.effects import EffectFilter, names_changed_file
from toolledger.api.calls.runs import Ran
from toolledger.api.graph.enums import CallState, Correlation, Source, Verdict
from toolledger.api.graph.fields import optional, switch
from toolledger.api.graph.paging import TimeRange
from toolledger.api.graph.scalars import parse_digest, parse_id
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import printable
from toolledger.record.followers.rollup.counts import BYPASSED, CALLS
from toolledger.record.ledger.keys import id_key
from toolledger.rules.effects import Risk
from toolledger.store.call_effects import file_key, flag_key, risk_key
from toolledger.store.tables.calls import RAN, UNJUDGED, CallKeyRow, CallRow
from toolledger.store.tables.columns import same_text
from toolledger.store.tables.effects import SENT_AFTER_SECRET, Flag

Condition = ColumnElement[bool]

_FLAG_OF_COUNT = {CallCount.HOST_CALLS: Flag.HOST, CallCount.PACKAGE_CALLS: Flag.PACKAGE}


@strawberry.enum(description="What an artifact counts as.")
class ArtifactKind(Enum):
    FILE = strawberry.enum_value("file", description="A file that a builtin tool read or changed.")
    UI = strawberry.enum_value("ui", description="An MCP result with a user interface resource.")
    CARD = strawberry.enum_value("card", description="An MCP result of a known type, such as a table.")
    BODY = strawberry.enum_value("body", description="Any other structured MCP result.")


@strawberry.input(description="Narrows the ledger. A row must meet every condition that is given.")
class ToolCallFilter(TimeRange):
    user: str | None = optional("Whose token recorded the call.")
    session_id: str | None = optional("The client's session id.")
    conversation_id: strawberry.ID | None = optional("One user's session, or one thread at the gateway.")
    tool_use_id: str | None = optional("The client's or provider's id for the call.")
    tool: str | None = optional("The tool's own name, in full.")
    server: str | None = optional("The MCP server's name.")
    builtin: bool | None = optional("True for calls that name no MCP server, false for the others.")
    client: str | None = optional("Such as claude-code or codex.")
    skill: str | None = optional("The skill that the call is attributed to.")
    agent_id: str | None = optional("The sub-agent that made the call.")
    project: str | None = optional("As in `ToolCall.project`.")
    branch: str | None = optional("The git branch.")
    machine: str | None = optional("The name of the client's machine.")
    effect: EffectFilter | None = optional("One of its effects.")
    risk: str | None = optional("One of its risks, such as history-rewrite.")
    file: str | None = optional("A path in the tree of `project`: the calls that changed it, without attempts.")
    sent_after_secret: bool = switch("Only calls that send data out after their session met a secret.")
    request_id: strawberry.ID | None = optional("The request in whose response the model asked for the call.")
    parent_id: strawberry.ID | None = optional("The call that it ran inside, or overflowed from.")
    state: CallState | None = optional("How much of the call was seen.")
    ran: Ran | None = optional("Whether it ran.")
    unjudged: bool | None = optional("Whether it ran or got a result with no policy asked beforehand.")
    correlation: Correlation | None = optional("How surely its sightings were joined.")
    verdict: Verdict | None = optional("The governance chain's answer.")
    failed_only: bool = switch("Only calls that failed, or whose result is an error.")
    with_secrets: bool = switch("Only calls with a secret in the input or the artifact.")
    retained_only: bool = switch("Only results that overflowed, and are still kept whole.")
    bypassed: bool | None = optional("Whether it ran unattested in a session that used the gateway.")
    counted: CallCount | None = optional("Only the calls that this count takes in.")
    source: Source | None = optional("Where the artifact was seen.")
    kind: ArtifactKind | None = optional("What the artifact counts as.")
    is_file: bool | None = optional("Whether the artifact counts as a file.")
    type: str | None = optional("The artifact's type, such as table.")
    digest: str | None = optional("The artifact's digest: finds the same body elsewhere.")
    search: str | None = optional("Words, paths or identifiers that the input or the result must all contain.")

    def conditions(self, workspace: str) -> Iterator[Condition]:
        """All but `search`, which takes statements of its own."""
        yield from self.during(col(CallRow.id))
        for name in ("session_id", "tool", "server", "skill", "agent_id", "project"):
            if (text := getattr(self, name)) is not None:
                yield same_text(getattr(CallRow, name), text)
        for column, text in (
            (CallRow.user_name, self.user),
            (CallRow.client, self.client),
            (CallRow.branch, self.branch),
            (CallRow.machine, self.machine),
            (CallRow.artifact_type, self.type),
        ):
            if text is not None:
                yield col(column) == printable(text)
        for name, label in (
            ("conversation_id", "conversationId"),
            ("request_id", "requestId"),
            ("parent_id", "parentId"),
        ):
            if (text := getattr(self, name)) is not None:
                yield getattr(CallRow, name) == parse_id(text, label)
        for name, member in (
            ("state", self.state),
            ("correlation", self.correlation),
            ("verdict", self.verdict),
            ("artifact_source", self.source),
            ("artifact_kind", self.kind),
        ):
            if member is not None:
                yield getattr(CallRow, name) == member.value
        if self.ran is not None:
            yield literal_column(RAN[str(self.ran.value)], Boolean)
        if self.unjudged is not None:
            yield literal_column(UNJUDGED if self.unjudged else f"NOT {UNJUDGED}", Boolean)
        if self.digest is not None:
            yield col(CallRow.artifact_digest) == parse_digest(self.digest)
        if self.tool_use_id is not None:
            yield from _has_tool_use_id(workspace, printable(self.tool_use_id))
        if self.builtin is not None:
            yield col(CallRow.server).is_(None) if self.builtin else col(CallRow.server).is_not(None)
        if self.is_file is not None:
            kind, file = col(CallRow.artifact_kind), ArtifactKind.FILE.value
            yield kind == file if self.is_file else kind.is_distinct_from(file)
        if self.failed_only:
            yield CALLS["failed"]
        if self.retained_only:
            yield CALLS["overflowed"]
        if self.with_secrets:
            yield CALLS["with_secrets"]
        if self.only_bypassed:
            yield BYPASSED
        if self.bypassed is False:
            yield ~BYPASSED
        if self.counted and self.counted is not CallCount.BYPASSED:
            yield CALLS[str(self.counted.value)]
        yield from self._of_effects()

    def _of_effects(self) -> Iterator[Condition]:
        if self.risk not in (None, *Risk):
            raise BadInput(f"`risk` must be one of {', '.join(Risk)}")
        if self.effect is not None:
            yield self.effect.condition()
        if self.risk == Risk.SECRET_THEN_SEND or self.sent_after_secret:
            yield literal_column(SENT_AFTER_SECRET, Boolean)
        if self.risk not in (None, Risk.SECRET_THEN_SEND):
            yield literal(self.risk, Text) == any_(col(CallRow.risks))
        if self.file is not None:
            yield CALLS["file_changes"] & names_changed_file(printable(self.file))
            if self.project is None:
                yield col(CallRow.project).is_(None)

    def effect_keys(self, workspace: str) -> list[int]:
        """Keys of `effect_keys`, one of which each matching call has. The rarest sort of key that applies is taken."""
        if self.file is not None:
            return [file_key(workspace, printable(self.project or ""), printable(self.file))]
        if self.risk == Risk.SECRET_THEN_SEND or self.sent_after_secret:
            return [flag_key(workspace, Flag.SENDS_DATA)]
        if self.risk is not None:
            return [risk_key(workspace, self.risk)]
        if self.counted is CallCount.RISKY:
            return [risk_key(workspace), flag_key(workspace, Flag.SENDS_DATA)]
        if keys := self.effect and self.effect.keys(workspace):
            return keys
        flag = self.counted and _FLAG_OF_COUNT.get(self.counted)
        return [flag_key(workspace, flag)] if flag else []

    @property
    def only_bypassed(self) -> bool:
        return bool(self.bypassed) or self.counted is CallCount.BYPASSED


@strawberry.input(description="Narrows the artifacts. A row must meet every condition that is given.")
class ArtifactFilter(ToolCallFilter):
    show_all: bool = switch("False lists structured results only.")

    def conditions(self, workspace: str) -> Iterator[Condition]:
        yield from super().conditions(workspace)
        yield col(CallRow.artifact_sighting_id).is_not(None) if self.show_all else col(CallRow.is_structured) == true()


def _has_tool_use_id(workspace: str, stored_id: str) -> Iterator[Condition]:
    targets = select(CallKeyRow.target).where(CallKeyRow.workspace == workspace, CallKeyRow.key == id_key(stored_id))
    yield col(CallRow.id) == any_(func.array(targets.scalar_subquery()))
    yield col(CallRow.tool_use_id) == stored_id
