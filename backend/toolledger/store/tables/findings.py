"""What the scanners found. No column holds the matched text."""

from uuid import UUID

from sqlalchemy import Index, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Label, OptionalLabel, Salt, Workspace, list_index


class FindingRow(SQLModel, table=True):
    __tablename__ = "findings"
    __table_args__ = (
        *(list_index("findings", name) for name in ("owner_id", "fingerprint", "scanner", "user_name", "rule")),
        *(
            Index(
                f"findings_in_{name}",
                "workspace",
                f"{name}_id",
                "fingerprint",
                postgresql_where=text(f"{name}_id IS NOT NULL"),
            )
            for name in ("call", "request")
        ),
        Index(
            "findings_at_gateway",
            "workspace",
            "fingerprint",
            postgresql_where=text("vantage = 'gateway' AND fingerprint IS NOT NULL"),
        ),
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    user_name: Label
    owner_id: UUID
    """The sighting, hook event or gateway request whose body was scanned."""
    subject: Label
    """Which of its bodies: input, result, prompt, reply, request or response."""
    vantage: Label
    """At the gateway, the text was also on its way to or from a provider."""
    call_id: UUID | None
    request_id: UUID | None
    scanner: Label
    rule: Label
    severity: Label
    pointer: Label
    redacted: bool
    fingerprint: OptionalLabel
    salt: Salt
