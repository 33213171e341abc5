"""A secret that a conversation has just learned is also removed from what it recorded earlier."""

from datetime import timedelta
from uuid import UUID

from asyncpg import Record

from toolledger.common.ids import first_id_at
from toolledger.common.jsondoc import Json
from toolledger.record.ledger.changes import Changes
from toolledger.record.ledger.known_secrets import Spreads, known_secret_in
from toolledger.record.ledger.lookup import lock_users
from toolledger.record.ledger.revision import CALLS
from toolledger.record.upkeep.rescan.redacted_bodies import Tally
from toolledger.record.upkeep.rescan.rows import Rescan
from toolledger.rules.scanning import KnownSecrets, Scanned, Spread
from toolledger.rules.scanning.spread import MAX_KNOWN
from toolledger.store.database import Database
from toolledger.store.tables.known_secrets import NO_CONVERSATION, KnownSecretRow
from toolledger.web.services import Services

PAUSE_SECONDS = 1

_WAITING = "SELECT DISTINCT workspace, user_name, conversation_id FROM known_secrets WHERE is_new LIMIT 100"
_FOUND_IN = """SELECT DISTINCT call_id FROM unnest($3::uuid[], $4::uuid[]) AS moment(low, high), findings
               WHERE (workspace, user_name) = ($1, $2) AND id BETWEEN low AND high AND call_id IS NOT NULL"""
_MILLISECOND = timedelta(milliseconds=1)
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

    rescan = Rescan(services, workspace, scan, tally)
    if conversation != NO_CONVERSATION:
        await rescan.conversation(user, conversation)
    else:  # the call that showed the secret may have held it since its start
        await rescan.rows(CALLS, await _calls_with_findings_at(services.database, workspace, user, rows))
    async with services.database.transaction() as connection:
        done = f"UPDATE known_secrets SET is_new = false WHERE {_OWN} AND digest = ANY($4)"
        await connection.execute(done, *owner, list(known.by_digest))
    if tally.rows_changed > changed_before:
        services.live.publish(workspace)


async def _calls_with_findings_at(database: Database, workspace: str, user: str, secrets: list[Record]) -> list[UUID]:
    moments = list({secret["seen_at"] for secret in secrets})
    bounds = ([first_id_at(moment + offset) for moment in moments] for offset in (-_MILLISECOND, _MILLISECOND))
    async with database.transaction() as connection:
        return [row["call_id"] for row in await connection.fetch(_FOUND_IN, workspace, user, *bounds)]


async def save_learned(database: Database, workspace: str, user: str, spreads: Spreads) -> None:
    if rows := spreads.rows():
        spreads.known.add(rows)
        changes = Changes()
        for row in rows:
            changes.insert(KnownSecretRow, row)
        async with database.transaction() as connection:
            await connection.execute(lock_users([(workspace, user)]))
            await changes.write(connection)
