"""What the readers of the clients' records share."""

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple, Protocol

from toolledger.common.jsondoc import Json
from toolledger.laptop.transcripts.records import time_of
from toolledger.laptop.usage.reports import RequestUsage
from toolledger.rules.clients.fields import Fields


class Metered(NamedTuple):
    session_id: str
    cwd: str | None
    request: RequestUsage
    client_version: Json = None


class UsageReader(Protocol):
    client: str

    def recognises(self, record: Fields) -> bool: ...

    def read(self, record: Fields) -> Iterable[Metered]:
        """Gets the lines in the file's order, and may give a request more than once. Raises BadInput or ValueError."""


def milliseconds_of(record: Fields) -> int:
    return round(time_of(record) * 1000)


def microdollars(dollars: Json) -> int | None:
    """Clients write 0 where they know no price."""
    return round(dollars * 10**6) if type(dollars) in (int, float, Decimal) and 0 < dollars < 10**6 else None
