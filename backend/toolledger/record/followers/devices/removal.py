"""Devices under erasure, expiry and rescans. The caller says which to the journal."""

import asyncio
from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from toolledger.common.ids import conversation_id, first_id_at
from toolledger.record.followers.devices import FOLLOWER
from toolledger.record.followers.devices.device import Device
from toolledger.record.followers.devices.saving import load_devices
from toolledger.record.followers.following import take_turn
from toolledger.record.ledger.revision import workspaces_in
from toolledger.record.ledger.screening import Screen
from toolledger.store import journal
from toolledger.store.database import Database

_WITHOUT_CALLS = """SELECT user_name FROM (SELECT DISTINCT user_name FROM devices WHERE workspace = $1) AS own WHERE (
    SELECT true FROM tool_calls WHERE workspace = $1 AND user_name BETWEEN own.user_name AND own.user_name
    ORDER BY user_name, id LIMIT 1) IS NULL"""


async def erase_devices(database: Database, workspace: str, user: str) -> None:
    """For after the user's calls are gone, or the follower would bring them back."""
    async with database.transaction() as connection:
        await take_turn(connection, FOLLOWER, workspace)
        await connection.execute("DELETE FROM devices WHERE (workspace, user_name) = ($1, $2)", workspace, user)
        await journal.delete(connection, "silences", "(workspace, user_name) = ($1, $2)", workspace, user)


async def erase_emptied_devices(database: Database, workspace: str, session_id: str, erased: Collection[UUID]) -> None:
    """For after a session's conversations are erased: the devices of those of its users who have no call left."""
    async with database.transaction() as connection:
        users = await connection.fetch(_WITHOUT_CALLS, workspace)
    for (user,) in users:
        if conversation_id(user, session_id) in erased:
            await erase_devices(database, workspace, user)


async def expire_devices(database: Database, before: datetime) -> None:
    for workspace in {*await workspaces_in(database, "devices"), *await workspaces_in(database, "silences")}:
        async with database.transaction() as connection:
            await take_turn(connection, FOLLOWER, workspace)
            await connection.execute("DELETE FROM devices WHERE workspace = $1 AND seen_at < $2", workspace, before)
            await journal.delete(connection, "silences", "workspace = $1 AND id < $2", workspace, first_id_at(before))


async def rescan_devices(database: Database, screen: Screen, workspace: str, *, dry_run: bool) -> int:
    """Returns how many rows held a secret. Such a device goes, and its next report brings it back redacted."""

    def is_tainted(device: Device) -> bool:
        texts = device.machine, device.version, *(text for one in device.clients for text in (one.name, one.version))
        label = screen.labels(*texts)
        return any(label[text] != text for text in texts)

    async with database.transaction() as connection:
        await take_turn(connection, FOLLOWER, workspace)
        devices = await load_devices(connection, "workspace = $1", workspace)
        tainted = await asyncio.to_thread(list, (device.id for device in devices if is_tainted(device)))
        silences = await connection.fetch("SELECT id, machine FROM silences WHERE workspace = $1", workspace)
        label = screen.labels(*(machine for _, machine in silences))
        renamed = [(id, label[machine]) for id, machine in silences if label[machine] != machine]
        if not dry_run:
            await connection.execute("DELETE FROM devices WHERE workspace = $1 AND id = ANY($2)", workspace, tainted)
            for values in renamed:
                await journal.update(
                    connection, "silences", "machine = $3", "(workspace, id) = ($1, $2)", workspace, *values
                )
    return len(tainted) + len(renamed)
