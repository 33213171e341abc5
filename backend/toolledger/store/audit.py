"""The audit trail: who changed a token, exported or erased, and when."""

from datetime import UTC, datetime

from toolledger.common.ids import new_id
from toolledger.common.jsondoc import printable
from toolledger.store import journal
from toolledger.store.database import Connection


async def record(connection: Connection, workspace: str, actor: str, action: str, detail: str = "") -> None:
    """Call it in the transaction of the act itself. `detail` is stored as given, so it must hold no unscanned text."""
    await journal.insert(
        connection,
        "audit_events",
        "INSERT INTO audit_events (workspace, id, actor, action, detail) VALUES ($1, $2, $3, $4, $5)",
        workspace,
        new_id(datetime.now(UTC)),
        printable(actor),
        action,
        printable(detail),
    )
