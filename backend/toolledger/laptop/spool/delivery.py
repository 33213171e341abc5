"""When a report is sent, kept or given up."""

from collections.abc import Callable
from contextlib import suppress

from toolledger.laptop.spool.connection import Connection
from toolledger.laptop.spool.device import DEVICES_ROUTE, device_status
from toolledger.laptop.spool.report import Report
from toolledger.laptop.spool.storage import Spool
from toolledger.laptop.spool.transport import send

SPOOL_ROUTE = "/spool"
HOOKS_ROUTE = "/hooks/"
ANSWER_SECONDS = 3.0
_LATE_ANSWER_SECONDS = 120.0
_SERVER_TAKES_BYTES = 64 * 1024 * 1024
_PROXY_TAKES_BYTES = 512 * 1024
"""A proxy in front of the server may take less: nginx takes 1 MiB unless told otherwise."""
_TOO_LARGE = 413
_NEVER_ACCEPTABLE = (400, _TOO_LARGE)
_FAULT_OF_ONE_REPORT = 500


def deliver(
    connection: Connection, report: Report, seconds: float = ANSWER_SECONDS, unanswered: Callable[[], object] = tuple
) -> bytes | None:
    """Return the server's answer. Without one in time, the report waits in the spool, unless it can never be accepted.

    `unanswered` is called before that, and may add to the report. Raises OSError only if the spool cannot be written.
    """
    for max_bytes in (_SERVER_TAKES_BYTES, _PROXY_TAKES_BYTES):
        _cut_to(report, max_bytes)
        status, answer = send(connection.url, connection.token, report.route, report.body, report.headers(), seconds)
        if status != _TOO_LARGE:
            break
    report.status = status
    if status == 200:
        return answer
    unanswered()
    if status in _NEVER_ACCEPTABLE:
        Spool(connection.spool).count_lost()
    else:
        keep(connection, report)
    return None


def _cut_to(report: Report, max_bytes: int) -> None:
    """A hook's report gives up its bulkiest parts, so that the call keeps its row and its verdict."""
    if len(report.body) > max_bytes and report.route.startswith(HOOKS_ROUTE):
        from toolledger.common.errors import BadInput
        from toolledger.common.jsonparts import marker_of, within_limits

        with suppress(BadInput):
            report.body = within_limits(report.body, marker_of(report.nonce.encode()), max_bytes)


def keep(connection: Connection, report: Report) -> None:
    Spool(connection.spool).add(report.sealed(connection.public_key), report.at)


def drain(connection: Connection) -> None:
    """Deliver what waits, oldest first, for as long as the server takes it. It may take minutes."""
    spool, headers = Spool(connection.spool), {"content-type": "application/octet-stream"}
    if (claim := spool.claim()) is None:
        return
    with claim:
        for name in spool.waiting():
            status, _ = send(
                connection.url, connection.token, SPOOL_ROUTE, spool.read(name), headers, _LATE_ANSWER_SECONDS
            )
            if status == 200 or status in _NEVER_ACCEPTABLE:
                spool.remove(name, lost=status != 200)
            elif status != _FAULT_OF_ONE_REPORT:
                return
    tell_status(connection)


def tell_status(connection: Connection, **changes: list[str]) -> None:
    report = Report(DEVICES_ROUTE, device_status(connection, **changes).encode())
    send(connection.url, connection.token, report.route, report.body, report.headers(), ANSWER_SECONDS)
