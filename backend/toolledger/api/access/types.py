"""The viewer, a token, and an entry of the audit trail."""

import shlex
from datetime import datetime
from enum import Enum

import strawberry
from strawberry import enum_value

from toolledger import auth
from toolledger.api.graph.context import Info
from toolledger.api.graph.fields import column, derived, row_id, row_time
from toolledger.auth import listing
from toolledger.auth.tokens import EXPIRY_WARNING
from toolledger.common import principal
from toolledger.store.tables.access import AuditEventRow, TokenRow


@strawberry.enum(description="What a token may do, within its workspace.")
class Role(Enum):
    CLIENT = enum_value("client", description="Records calls, and reads its own retained results.")
    REVIEWER = enum_value("reviewer", description="Reads the workspace.")
    ADMIN = enum_value("admin", description="Does all that, and manages tokens.")


@strawberry.enum(description="Whether a token still works.")
class TokenStatus(Enum):
    ACTIVE = enum_value("active", description="It works.")
    EXPIRING = enum_value("expiring", description=f"It works, and expires within {EXPIRY_WARNING.days} days.")
    UNUSED = enum_value("unused", description="An invitation that nobody has accepted yet.")
    EXPIRED = enum_value("expired", description="Its time is up.")
    REVOKED = enum_value("revoked", description="It was revoked, or its signing key was retired.")


@strawberry.type(description="The parts of commands that run from the viewer's terminal, quoted for a shell.")
class Commands:
    program: str = strawberry.field(description="`toolledger`, with its path for a viewer on the server's machine.")
    install: str = strawberry.field(description="The whole command that installs the client side.")
    url_option: str = strawberry.field(description="`--url` with this server's address.")
    workspace_option: str = strawberry.field(description="`--workspace`, which goes with `--url`.")
    data_dir_option: str | None = strawberry.field(description="`--data-dir`, for an admin on the server's machine.")
    viewer_options: str = strawberry.field(description="`--workspace` and `--user`, which go with `--data-dir`.")


@strawberry.type(description="Whose credential a request carries.")
class Viewer:
    user: str = strawberry.field(description="The user's name.")
    role: Role = strawberry.field(description="What the user may do.")
    workspace: str = strawberry.field(description="The one workspace that this request sees.")

    @strawberry.field(description="All that this browser is signed in to read, by name; for a token, its own.")
    def workspaces(self, info: Info) -> list[str]:
        headers = info.context.headers
        others = [] if auth.presented_token(headers) else info.context.services.auth.reviewed_workspaces(headers)
        return sorted({self.workspace, *others})

    @strawberry.field(description="How the viewer runs commands against this server.")
    def commands(self, info: Info) -> Commands:
        terminal, is_admin = info.context.terminal, info.context.viewer.role is principal.Role.ADMIN
        return Commands(
            program=terminal.program,
            install=terminal.install_command,
            url_option=shlex.join(["--url", terminal.url]),
            workspace_option=shlex.join(["--workspace", self.workspace]),
            data_dir_option=shlex.join(terminal.data_dir_option) if is_admin and terminal.data_dir else None,
            viewer_options=shlex.join(["--workspace", self.workspace, "--user", self.user]),
        )


@strawberry.type(description="A new token. This is the only time that it is shown.")
class IssuedToken:
    id: strawberry.ID = strawberry.field(description="Names the token in lists and in `revokeToken`.")
    token: str = strawberry.field(description="The credential itself.")
    expires_at: datetime = strawberry.field(description="When it stops working.")

    @classmethod
    def of(cls, issued: auth.IssuedToken) -> "IssuedToken":
        return cls(id=strawberry.ID(str(issued.id)), token=issued.token, expires_at=issued.expires_at)


@strawberry.type(description="A link that signs one browser in. This is the only time that it is shown.")
class Invitation:
    id: strawberry.ID = strawberry.field(description="Names it in `signIns` and in `revokeToken`.")
    url: str = strawberry.field(description="The link to send.")
    expires_at: datetime = strawberry.field(description="When it can no longer be accepted.")


@strawberry.type(description="What is known about a token or a sign-in. The credential itself is never stored.")
class Token:
    row: strawberry.Private[TokenRow]

    user: str = column("Whose token it is.", "user_name")
    role: Role = column("What it may do.")
    label: str | None = column("What a token is for, or how a sign-in was made.")
    last_used_at: datetime | None = column("Its last request, up to a minute behind; null if none is recorded.")
    issued_by: str = column("Who created it.")
    expires_at: datetime = column("When it stops working.")
    renewal_days: int | None = column("If it renews itself: how far ahead each use moves `expiresAt`.")
    revoked_at: datetime | None = column("Null unless it was revoked.")

    id = row_id("The token's id.")
    created_at = row_time("When it was created.")

    @derived("Whether it still works.")
    def status(self) -> TokenStatus:
        return TokenStatus(listing.status(self.row))


@strawberry.type(description="A change to credentials, a review, an export or an erasure.")
class AuditEvent:
    row: strawberry.Private[AuditEventRow]

    actor: str = column("Who did it: a token's user, or the login name behind a command.")
    action: str = column("What was done, such as token.created or token.revoked.")
    detail: str = column("What it was done to.")

    id = row_id("The entry's id.")
    created_at = row_time("When it was done.")
