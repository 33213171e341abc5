"""What a client's planner works with: the user's files as they would be without toolledger, and the edits wanted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from toolledger.laptop.connect.draft import Draft
from toolledger.laptop.connect.server import Server


def client_directory(environ: Mapping[str, str], variable: str, default: str) -> Path:
    """Where a client keeps its settings: named by its own variable, or else under the home directory."""
    return Path(environ.get(variable) or Path.home() / default).expanduser().absolute()


@dataclass(slots=True, kw_only=True)
class Setup(Draft):
    server: Server
    gateway: bool
    tap: bool
    program: str
    """The full path of `toolledger`, which need not be on the client's PATH."""
    environ: Mapping[str, str]
    is_managed: bool = False
    """The system-wide hooks of `connect --managed` are in place."""
    added_servers: dict[str, str] = field(default_factory=dict)
    """The URLs, by name, that a local server's tap is to learn."""
    routed_providers: list[str] = field(default_factory=list)
    tapped_servers: list[str] = field(default_factory=list)
    wrapped_servers: list[str] = field(default_factory=list)
    to_do: dict[str, str] = field(default_factory=dict)
    """What the user must do before a vantage point works."""
    gaps: dict[str, list[str]] = field(default_factory=dict)
    """What undoes a vantage point in other projects."""
    trusted_commands: dict[str, str] = field(default_factory=dict)
    """By the hash under which the client noted its trust, each hook command that has since been replaced."""
    proxy_obstacle: str | None = None
    """Why the client itself cannot reach the server. Hooks can, as they run our own program."""

    @property
    def url(self) -> str:
        return self.server.connection.url

    @property
    def token(self) -> str:
        return self.server.connection.token

    def directory(self, variable: str, default: str) -> Path:
        return client_directory(self.environ, variable, default)

    def ask_user(self, step: str) -> None:
        self.to_do[self.vantage] = f"{self.to_do.get(self.vantage, '')} {step}".lstrip()
