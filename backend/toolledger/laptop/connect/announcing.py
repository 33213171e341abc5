"""Telling the server that a client was connected or disconnected, so that its silence is not misread."""

from contextlib import suppress

from toolledger.laptop.connect import PLANNERS
from toolledger.laptop.connect.changes import is_connected
from toolledger.laptop.spool import Connection, Report, deliver
from toolledger.laptop.spool.delivery import tell_status
from toolledger.laptop.spool.device import DEVICES_ROUTE, device_status


def announce_connected(client: str) -> None:
    """If the server does not hear it, the first hook tells it as much."""
    if connection := Connection.load():
        tell_status(connection, connected=[client])


def announce_disconnected(client: str) -> bool:
    """Returns whether the server has heard it. With the last client go those that only ran its hooks."""
    if connection := Connection.load():
        ended = [client] if any(map(is_connected, PLANNERS)) else list(PLANNERS)
        report = Report(DEVICES_ROUTE, device_status(connection, disconnected=ended).encode())
        with suppress(OSError):
            return deliver(connection, report) is not None
    return False
