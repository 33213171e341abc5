"""When a report is sent, kept or given up."""

from toolledger.spool.connection import Connection
from toolledger.spool.report import Report
from toolledger.spool.storage import Spool
from toolledger.spool.transport import send

SPOOL_ROUTE = "/spool"
ANSWER_SECONDS = 3.0
_LATE_ANSWER_SECONDS = 120.0
_NEVER_ACCEPTABLE = (400, 413)
_FAULT_OF_ONE_REPORT = 500


def deliver(connection: Connection, report: Report, seconds: float = ANSWER_SECONDS) -> bytes | None:
    """Return the server's answer. Without one in time, the report waits in the spool, unless it can never be accepted.

    Raises OSError only if the spool cannot be written.
    """
    status, answer = send(connection.url, connection.token, report.route, report.body, report.headers(), seconds)
    if status == 200:
        return answer
    if status not in _NEVER_ACCEPTABLE:
        keep(connection, report)
    return None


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
