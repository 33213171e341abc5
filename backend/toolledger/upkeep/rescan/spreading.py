"""A secret that a conversation has just learned is also removed from what it recorded earlier."""

from uuid import UUID

from toolledger.jsondoc import Json
from toolledger.ledger.changes import Changes
from toolledger.ledger.known_secrets import Spreads, known_secret_in
from toolledger.ledger.lookup import lock_users
from toolledger.scanning import KnownSecrets, Scanned, Spread
from toolledger.scanning.spread import MAX_KNOWN
from toolledger.store.database import Database
from toolledger.store.tables.known_secrets import NO_CONVERSATION, KnownSecretRow
from toolledger.upkeep.rescan.rows import Rescan
from toolledger.upkeep.rescan.twins import Tally
from toolledger.web.services import Services

PAUSE_SECONDS = 1

_WAITING = "SELECT DISTINCT workspace, user_name, conversation_id FROM known_secrets WHERE is_new LIMIT 100"
_OWN = "(workspace, user_name, conversation_id) = ($1, $2, $3)"


async def spread_back(services: Services, tally: Tally | None = None) -> bool:
    """Returns whether there was anything to do."""
    async with services.database.transaction() as connection:
        waiting = await connection.fetch(_WAITING)
    for workspace, user, conversation in waiting:
        await _spread_through(services, workspace, user, conversation, tally or Tally())
    return bool(waiting)


async def _spread_through(services: Services, workspace: str, user: str, conversation: UUID, tally: Tally) -> None:
    owner, scanner, changed_before = (workspace, user, conversation), services.scanner, tally.rows_changed
    async with services.database.transaction() as connection:
        rows = await connection.fetch(
            f"SELECT * FROM known_secrets WHERE {_OWN} AND is_new LIMIT $4", *owner, MAX_KNOWN
        )
    known = KnownSecrets(map(known_secret_in, rows))

    def scan(value: Json, tool_input: Json) -> Scanned:
        is_tainted = scanner.holds_known(value, spread := Spread(known))
        return scanner.scan(value, spread, tool_input=tool_input) if is_tainted else Scanned(value)

    if conversation != NO_CONVERSATION:
        await Rescan(services, workspace, scan, tally).conversation(user, conversation)
    async with services.database.transaction() as connection:
        done = f"UPDATE known_secrets SET is_new = false WHERE {_OWN} AND digest = ANY($4)"
        await connection.execute(done, *owner, list(known.by_digest))
    if tally.rows_changed > changed_before:
        services.live.publish(workspace)


async def save_learned(database: Database, workspace: str, user: str, spreads: Spreads) -> None:
    if rows := spreads.rows():
        spreads.known.add(rows)
        changes = Changes()
        for row in rows:
            changes.insert(KnownSecretRow, row)
        async with database.transaction() as connection:
            await connection.execute(lock_users([(workspace, user)]))
            await changes.write(connection)
