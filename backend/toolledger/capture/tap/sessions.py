"""Which client an MCP session belongs to. Gemini CLI and Pi say so only as they begin it, maybe at another node."""

from datetime import UTC, datetime, timedelta

from cachetools import LRUCache

from toolledger.store.database import Database

SESSION_DAYS = 30
_CACHED_SESSIONS = 10_000


class SessionClients:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached: LRUCache[bytes, str | None] = LRUCache(_CACHED_SESSIONS)

    async def add(self, workspace: str, scope: bytes, client: str) -> None:
        """`client` is our name for it, never the sender's text."""
        self._cached[scope] = client
        async with self._database.transaction() as connection:
            await connection.execute(
                """INSERT INTO mcp_sessions (workspace, scope, client, due_at) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (workspace, scope) DO UPDATE SET client = excluded.client, due_at = excluded.due_at""",
                *(workspace, scope, client, datetime.now(UTC) + timedelta(days=SESSION_DAYS)),
            )

    async def client_of(self, workspace: str, scope: bytes) -> str | None:
        if scope not in self._cached:
            async with self._database.transaction() as connection:
                statement = "SELECT client FROM mcp_sessions WHERE (workspace, scope) = ($1, $2)"
                client: str | None = await connection.fetchval(statement, workspace, scope)
            self._cached[scope] = client
            return client
        return self._cached[scope]
