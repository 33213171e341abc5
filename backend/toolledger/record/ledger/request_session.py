"""The likely session of a request whose client names none. A hook that reports one of its calls has the last word."""

from datetime import datetime, timedelta

from toolledger.common.ids import first_id_at
from toolledger.common.principal import Principal
from toolledger.store.database import Connection

_PROMPT_TO_REQUEST = timedelta(minutes=1)


async def session_of_thread(connection: Connection, principal: Principal, thread: str) -> str | None:
    """That of the request before."""
    session: str | None = await connection.fetchval(
        """SELECT session_id FROM (
               SELECT * FROM ai_requests WHERE (workspace, thread) = ($1, $2)
               ORDER BY workspace DESC, thread DESC, id DESC LIMIT 100) AS recent
           WHERE user_name = $3 AND status <> 'rejected' LIMIT 1""",
        principal.workspace,
        thread,
        principal.user,
    )
    return session


async def session_of_prompt(
    connection: Connection, principal: Principal, client: str, prompt: str, at: datetime
) -> str | None:
    """That in which a hook has just reported this prompt, if there is only one."""
    found = await connection.fetch(
        """SELECT session_id, text_excerpt FROM plugin_usage_events
           WHERE (workspace, user_name, client, kind) = ($1, $2, $3, 'prompt')
             AND id BETWEEN $4 AND $5 AND text_excerpt IS NOT NULL""",
        principal.workspace,
        principal.user,
        client,
        first_id_at(at - _PROMPT_TO_REQUEST),
        first_id_at(at + timedelta(seconds=1)),
    )
    sessions = {session for session, excerpt in found if prompt.startswith(" ".join(excerpt.split()))}
    return sessions.pop() if len(sessions) == 1 else None
