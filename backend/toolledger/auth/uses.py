"""When each credential was last used, and the renewal that a use brings. A request only notes it in memory."""

import asyncio
import logging
import time
from datetime import UTC, datetime
from uuid import UUID

from cachetools import TTLCache

from toolledger.auth.tokens import Claims
from toolledger.common.errors import Unavailable
from toolledger.store.database import Database

PRECISION_SECONDS = 60
_PAUSE_SECONDS = 1

# Rows that another node holds are skipped, so two nodes cannot deadlock; that node is noting the same use.
_SAVE = """
    WITH used AS (
        SELECT workspace, id, at FROM tokens
        JOIN unnest($1::text[], $2::uuid[], $3::timestamptz[]) AS given (workspace, id, at) USING (workspace, id)
        FOR UPDATE OF tokens SKIP LOCKED)
    UPDATE tokens SET last_used_at = greatest(last_used_at, at) FROM used
    WHERE (tokens.workspace, tokens.id) = (used.workspace, used.id)
"""
# Once an hour is enough, as every node reads each renewal.
_RENEW = """
    WITH due AS (
        SELECT workspace, id FROM tokens
        JOIN unnest($1::text[], $2::uuid[]) AS given (workspace, id) USING (workspace, id)
        WHERE revoked_at IS NULL AND expires_at > now()
          AND expires_at < now() + renewal_days * interval '1 day' - interval '1 hour'
        FOR UPDATE OF tokens SKIP LOCKED)
    UPDATE tokens SET expires_at = now() + renewal_days * interval '1 day', renewed_at = clock_timestamp() FROM due
    WHERE (tokens.workspace, tokens.id) = (due.workspace, due.id)
"""

log = logging.getLogger(__name__)


class Uses:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._unsaved: dict[UUID, tuple[str, float]] = {}
        self._just_saved: TTLCache[UUID, bool] = TTLCache(float("inf"), PRECISION_SECONDS)

    def note(self, claims: Claims) -> None:
        self._unsaved[claims.id] = claims.principal.workspace, time.time()

    async def keep_saving(self) -> None:
        """A first use is saved at once, and further ones after `PRECISION_SECONDS`."""
        while True:
            await asyncio.sleep(_PAUSE_SECONDS)
            try:
                await self._save({key: use for key, use in self._unsaved.items() if key not in self._just_saved})
            except Unavailable:
                pass
            except Exception as error:
                log.warning("Tokens' last use was not saved: %s", error)
                await asyncio.sleep(PRECISION_SECONDS)

    async def _save(self, uses: dict[UUID, tuple[str, float]]) -> None:
        if not uses:
            return
        workspaces = [workspace for workspace, _ in uses.values()]
        times = [datetime.fromtimestamp(at, UTC) for _, at in uses.values()]
        async with self._database.transaction() as connection:
            await connection.execute(_SAVE, workspaces, list(uses), times)
            await connection.execute(_RENEW, workspaces, list(uses))
        for key, use in uses.items():
            self._just_saved[key] = True
            if self._unsaved[key] == use:
                del self._unsaved[key]
