"""Checks that the inbox shows what reviewers decided. An item opens again by itself, but only a decision closes it."""

from toolledger.store.database import Connection

_UNDECIDED = """SELECT COALESCE(item.id, item_id), item.status FROM (
        SELECT DISTINCT ON (item_id) item_id, status FROM review_decisions WHERE workspace = $1
        ORDER BY item_id, id DESC) AS decision
    FULL JOIN (SELECT id, status FROM review_items WHERE workspace = $1) AS item ON item.id = item_id
    WHERE item.id IS NULL OR (item.status <> 'open' AND item.status IS DISTINCT FROM decision.status)"""


async def check_reviews(connection: Connection, workspace: str) -> list[str]:
    return [
        f"the review item {id} " + (f"is {status}, which nobody decided" if status else "was removed after a decision")
        for id, status in await connection.fetch(_UNDECIDED, workspace)
    ]
