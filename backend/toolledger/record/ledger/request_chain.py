"""The chain of nodes in which gateway requests share their messages.

A request repeats its conversation, so its messages are kept as a chain of nodes that it shares with the requests
before it. Each request adds one node at most: the messages between the end of the model's last turn and the end of
the latest one that is stored already. The database alone says which that is, so no cache can be wrong about it.
"""

import hashlib
from collections.abc import Sequence

from toolledger.common.hashing import hash_of
from toolledger.record.ledger.changes import Changes
from toolledger.store import journal
from toolledger.store.database import Connection
from toolledger.store.tables.requests import NodeRow, RequestRow, digests_in

TURNS_SEARCHED = 4
"""How far back a stored node is looked for. Without one the chain starts anew, which costs 32 bytes a message."""

NodeKeys = list[tuple[int, bytes]]
"""The ends of the model's latest turns, each with the key that a node ending there has."""
StoredNodes = set[tuple[str, bytes]]
"""Workspaces and keys."""


def node_keys(user: str, messages: Sequence[bytes], turn_ends: Sequence[int]) -> NodeKeys:
    if not (messages and turn_ends):
        return []
    keys, start, state = [], 0, hashlib.sha256(hash_of(user))
    for end in turn_ends[-TURNS_SEARCHED:]:
        state.update(b"".join(messages[start:end]))
        keys.append((end, state.digest()[:16]))
        start = end
    return keys


async def stored_nodes(connection: Connection, wanted: list[tuple[str, bytes]]) -> StoredNodes:
    if not wanted:
        return set()
    rows = await connection.fetch(
        """SELECT node.* FROM unnest($1::text[], $2::bytea[]) AS wanted (workspace, key),
           LATERAL (SELECT workspace, key FROM ai_request_nodes
                    WHERE (workspace, key) = (wanted.workspace, wanted.key) LIMIT 1) AS node""",
        *zip(*wanted, strict=True),
    )
    return {(row["workspace"], row["key"]) for row in rows}


def extend(changes: Changes, workspace: str, messages: Sequence[bytes], keys: NodeKeys, stored: StoredNodes) -> int:
    """Store the node of the last key, unless it is stored. Returns how many messages were in the chain before."""
    start, parent = next(((end, key) for end, key in reversed(keys) if (workspace, key) in stored), (0, None))
    if keys and start < keys[-1][0]:
        end, key = keys[-1]
        packed = b"".join(messages[start:end])
        changes.insert(NodeRow, {"workspace": workspace, "key": key, "parent": parent, "messages": packed})
        stored.add((workspace, key))
    return start


async def read_messages(connection: Connection, row: RequestRow) -> list[bytes]:
    """The digest of each of the request's messages, in order."""
    chain = await connection.fetchval(
        """WITH RECURSIVE chain AS (
               SELECT parent, messages, 0 AS depth FROM ai_request_nodes WHERE (workspace, key) = ($1, $2)
               UNION ALL
               SELECT node.parent, node.messages, depth + 1 FROM chain, LATERAL (
                   SELECT * FROM ai_request_nodes WHERE (workspace, key) = ($1, chain.parent) LIMIT 1) AS node)
           SELECT string_agg(messages, '' ORDER BY depth DESC) FROM chain""",
        row.workspace,
        row.node,
    )
    return digests_in(chain) + digests_in(row.turn)


async def prune(connection: Connection, workspace: str, keys: set[bytes]) -> list[bytes]:
    """Delete these nodes and their ancestors, as far as nothing uses them. Returns their messages' digests."""
    digests: list[bytes] = []
    while keys:
        nodes = await connection.fetch(
            """DELETE FROM ai_request_nodes AS node WHERE workspace = $1 AND key = ANY($2)
                 AND NOT EXISTS (SELECT FROM ai_requests AS request
                                 WHERE (request.workspace, request.node) = ($1, node.key))
                 AND NOT EXISTS (SELECT FROM ai_request_nodes AS child
                                 WHERE (child.workspace, child.parent) = ($1, node.key))
               RETURNING workspace, salt, parent, messages""",
            workspace,
            list(keys),
        )
        await journal.note_removed(connection, "ai_request_nodes", nodes)
        digests += [digest for node in nodes for digest in digests_in(node["messages"])]
        keys = {node["parent"] for node in nodes} - {None}
    return digests
