"""`[[alerts]]`: where alerts go. Addresses and signing secrets stay in the environment, as both are credentials."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta

from toolledger.common.principal import WORKSPACE_NAME
from toolledger.common.settings import Section
from toolledger.rules.review import Kind

_Variable = Annotated[str, Meta(pattern=r"\A[A-Za-z_][A-Za-z0-9_]{0,99}\Z")]
_Workspace = Annotated[str, Meta(pattern=rf"\A{WORKSPACE_NAME}\Z")]


class AlertSettings(Section):
    url_env: _Variable
    on: Annotated[tuple[Kind, ...], Meta(min_length=1)] = (Kind.SECRET, Kind.RISK, Kind.BYPASS, Kind.TOOL_CHANGED)
    format: Literal["webhook", "slack"] = "webhook"
    secret_env: _Variable | None = None
    name: Annotated[str, Meta(pattern=r"\A[\w .-]{1,100}\Z")] | None = None
    workspaces: Annotated[tuple[_Workspace, ...], Meta(min_length=1)] | None = None
    """None for all."""

    def __post_init__(self) -> None:
        if self.format == "webhook" and not self.secret_env:
            raise ValueError("a webhook is signed, so `secret_env` must name the variable that holds its secret")

    @property
    def destination(self) -> str:
        """What the outbox and the console know it by."""
        return self.name or self.url_env

    def serves(self, workspace: str) -> bool:
        return self.workspaces is None or workspace in self.workspaces


def check_destinations(alerts: Iterable[AlertSettings]) -> None:
    for name, count in Counter(alert.destination for alert in alerts).items():
        if count > 1:
            raise ValueError(f"{count} `[[alerts]]` are known as {name}; give each its own `name`")
