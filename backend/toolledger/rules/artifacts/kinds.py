"""Which results count as files, and which as cards."""

from typing import Literal

from toolledger.common.sightings import Tool
from toolledger.rules.artifacts.results import TOOL_RESULT, Normalised
from toolledger.rules.effects import Action, file_path, tools_that

ArtifactKind = Literal["file", "ui", "card", "body"]

READ_TOOLS = tools_that(Action.READ)
WRITE_TOOLS = tools_that(Action.WRITE)
EDIT_TOOLS = tools_that(Action.EDIT)
PATCH_TOOLS = tools_that(Action.PATCH)


def artifact_kind(tool: Tool, normalised: Normalised) -> ArtifactKind | None:
    """`file` counts in files, the other kinds in cards, and None in neither."""
    if tool.server is None:
        return "file" if file_path(tool) else None
    if normalised.has_ui_resource:
        return "ui"
    if normalised.type != TOOL_RESULT:
        return "card"
    return "body" if normalised.is_structured else None
