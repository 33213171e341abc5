"""What this machine says of itself: with each hook, after a spool is emptied, and at `connect` and `disconnect`."""

import json
import os
from contextlib import suppress

from toolledger.common.version import VERSION
from toolledger.laptop.repository import machine_name
from toolledger.laptop.spool.connection import Connection
from toolledger.laptop.spool.storage import Spool

DEVICES_ROUTE = "/devices"


def device_status(connection: Connection, **changes: list[str]) -> str:
    """JSON that fits in a header. What cannot be read is left out."""
    status: dict[str, object] = {"machine": machine_name(), "version": VERSION, **changes}
    with suppress(OSError):
        status["waiting"], status["lost"] = Spool(connection.spool).counts()
    with suppress(OSError):
        status["installation"] = os.stat(os.path.dirname(os.path.dirname(connection.spool))).st_ino  # ~/.toolledger
    return json.dumps(status)
