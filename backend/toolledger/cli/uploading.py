"""Sending transcripts' entries to a server: in batches, while the next ones are read."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from toolledger.common.errors import ToolledgerError
from toolledger.common.jsonfields import parsed, string_at
from toolledger.laptop.spool import Connection
from toolledger.laptop.spool.transport import NO_ANSWER, send
from toolledger.laptop.transcripts.entries import IMPORT_ROUTE, MAX_BATCH_ENTRIES, ImportReceipt

BATCH_BYTES = 1024 * 1024
"""A larger entry travels alone."""
IN_FLIGHT = 2
"""The server scans one batch while it commits the other."""
ANSWER_SECONDS = 120.0
RETRY_PAUSES = (0.5, 1, 2, 4, 8)
_PASSING_FAULTS = (NO_ANSWER, 429, 502, 503, 504)


class Line(NamedTuple):
    path: Path
    number: int
    entry: bytes
    waits: bool = False
    """It is sent only once all before it are recorded."""
    route: str = IMPORT_ROUTE


@dataclass(slots=True)
class Tally:
    recorded: int = 0
    new_calls: int = 0
    new_requests: int = 0
    corrected: int = 0


def upload(connection: Connection, lines: Iterable[Line], on_refusal: Callable[[Path, int, str], None]) -> Tally:
    tally = Tally()
    sent: deque[tuple[list[Line], Future[ImportReceipt]]] = deque()

    def settle_all_but(count: int) -> None:
        while len(sent) > count:
            batch, future = sent.popleft()
            answer = future.result()
            tally.recorded += len(batch) - len(answer.refused)
            tally.new_calls += answer.new_calls
            tally.new_requests += answer.new_requests
            tally.corrected += answer.corrected
            for place, cause in answer.refused:
                on_refusal(batch[place].path, batch[place].number, cause)

    with ThreadPoolExecutor(IN_FLIGHT) as pool:
        for batch in _batches(lines):
            settle_all_but(0 if batch[0].waits else IN_FLIGHT - 1)
            sent.append((batch, pool.submit(_post, connection, batch)))
        settle_all_but(0)
    return tally


def _batches(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Each batch is for one route."""
    batches, sizes = defaultdict[str, list[Line]](list), Counter[str]()
    for line in lines:
        route, batch = line.route, batches[line.route]
        if batch and (line.waits or len(batch) == MAX_BATCH_ENTRIES or sizes[route] + len(line.entry) > BATCH_BYTES):
            yield batches.pop(route)
            del sizes[route]
        batches[route].append(line)
        sizes[route] += len(line.entry) + 1
    yield from (batches[route] for route in sorted(batches))


def _post(connection: Connection, batch: list[Line]) -> ImportReceipt:
    """A batch that arrives twice changes nothing, so it is safe to send again."""
    body, headers = b"\n".join(line.entry for line in batch), {"content-type": "application/jsonl"}
    for pause in (0, *RETRY_PAUSES):
        time.sleep(pause)
        status, answer = send(connection.url, connection.token, batch[0].route, body, headers, ANSWER_SECONDS)
        if status not in _PASSING_FAULTS:
            break
    if status == 413:  # a proxy in front of the server may have a lower limit
        return ImportReceipt(
            0, [(place, "too large for the server, or for a proxy before it") for place in range(len(batch))]
        )
    try:
        return msgspec.json.decode(answer, type=ImportReceipt)
    except msgspec.DecodeError:
        error = string_at(parsed(answer), "error")
        cause = f"answered {status}: {error or 'not like a toolledger server'}" if status else "does not answer"
        raise ToolledgerError(f"{connection.url} {cause}. What was sent is kept; import again to go on.") from None
