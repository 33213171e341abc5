"""The viewer, a token, and an entry of the audit trail."""

from datetime import datetime
from enum import Enum

import strawberry
from strawberry import enum_value

from toolledger.api.graph.fields import column, derived, row_id, row_time
from toolledger.auth import listing
from toolledger.auth.tokens import EXPIRY_WARNING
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
    EXPIRED = enum_value("expired", description="Its time is up.")
    REVOKED = enum_value("revoked", description="It was revoked, or its signing key was retired.")


@strawberry.type(description="Whose credential a request carries.")
class Viewer:
    user: str = strawberry.field(description="The user's name.")
    role: Role = strawberry.field(description="What the user may do.")
    workspace: str = strawberry.field(description="The one workspace that the user sees.")


@strawberry.type(description="A new token. This is the only time that it is shown.")
class IssuedToken:
    id: strawberry.ID = strawberry.field(description="Names the token in lists and in `revokeToken`.")
    token: str = strawberry.field(description="The credential itself.")
    expires_at: datetime = strawberry.field(description="When it stops working.")


@strawberry.type(description="What is known about a token. The credential itself is never stored.")
class Token:
    row: strawberry.Private[TokenRow]

    user: str = column("Whose token it is.", "user_name")
    role: Role = column("What it may do.")
    issued_by: str = column("Who created it.")
    expires_at: datetime = column("When it stops working.")
    revoked_at: datetime | None = column("Null unless it was revoked.")

    id = row_id("The token's id.")
    created_at = row_time("When it was created.")

    @derived("Whether it still works.")
    def status(self) -> TokenStatus:
        return TokenStatus(listing.status(self.row))


@strawberry.type(description="A change to credentials, an export or an erasure.")
class AuditEvent:
    row: strawberry.Private[AuditEventRow]

    actor: str = column("Who did it: a token's user, or the login name behind a command.")
    action: str = column("What was done, such as token.created or token.revoked.")
    detail: str = column("What it was done to.")

    id = row_id("The entry's id.")
    created_at = row_time("When it was done.")
