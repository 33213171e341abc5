"""`POST /imports`: a batch of entries from a client's transcripts, one a line."""

from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

from litestar import Response, get, post

from toolledger.common import jsondoc
from toolledger.common.build import build_id
from toolledger.common.errors import BadInput, NotFound, TooLarge
from toolledger.common.hashing import hash_of
from toolledger.common.ids import time_of
from toolledger.common.offload import offload
from toolledger.laptop.transcripts.entries import IMPORT_ROUTE, MAX_BATCH_ENTRIES, STATE_ROUTE, Entry, ImportReceipt
from toolledger.record.ledger import Report
from toolledger.record.ledger.already_reported import without_repeats
from toolledger.record.ledger.corrections import ImportedEntry, correct
from toolledger.web.feature import Feature
from toolledger.web.handlers import InjectedPrincipal, InjectedServices, Request, json_response, read_body
from toolledger.web.services import Services

# Another store, a restored one, a migration or an erasure.
_STORE_STATE = """SELECT concat_ws(' ', (SELECT lineage FROM change_feed), (SELECT version_num FROM toolledger_schema),
    (SELECT count(*) FROM audit_events WHERE workspace = $1 AND action = 'erasure'))"""
_CODE = f"{build_id()} {version('genai-prices')}"
"""Read as the server starts, since an upgrade changes the files under a server that still runs."""


def feature(_: Services) -> Feature:
    return Feature(handlers=[import_entries, show_state])


@get(STATE_ROUTE)
async def show_state(services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    """The state changes with all that could make a second import of the same file record more than the first."""
    async with services.database.transaction() as connection:
        stored = await connection.fetchval(_STORE_STATE, client.workspace)
    state = hash_of(stored, repr(services.config.retention), _CODE)
    return json_response({"state": state.hex()})


@post(IMPORT_ROUTE)
async def import_entries(request: Request, services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    ledger = services.ledger
    ledger.require_available()
    body = await read_body(request)
    imported, refused = await offload(len(body), partial(_read, services, body))
    events = await without_repeats(services.database, ledger.screen, client, [one.event for one in imported])
    news = {event.delivery for event in events}
    imported = [one._replace(is_repeat=one.event.delivery not in news) for one in imported]
    corrected = await correct(services.database, ledger.screen, client, imported)
    placed = (await ledger.record(client, Report(events=events), size=len(body))).sightings if events else []
    # A row's id holds the time of the sighting that made it.
    runs = zip((event for event in events if event.sighting), placed, strict=True)
    new_calls = sum(place.call_id is not None and time_of(place.call_id) == event.at for event, place in runs)
    return json_response(ImportReceipt(new_calls, refused, corrected))


def _read(services: Services, body: bytes) -> tuple[list[ImportedEntry], list[tuple[int, str]]]:
    jsondoc.check_count(body)
    lines = body.rstrip().split(b"\n", MAX_BATCH_ENTRIES)
    if len(lines) > MAX_BATCH_ENTRIES:
        raise TooLarge(f"a batch holds at most {MAX_BATCH_ENTRIES} entries")
    imported, refused = [], []
    now, servers = datetime.now(UTC), list(services.server_names)
    for place, line in enumerate(lines):
        try:
            entry = Entry.decoded(line)
            until = now.timestamp() if entry.session_until is None else min(entry.session_until, now.timestamp())
            imported.append(ImportedEntry(entry.event(now, servers), datetime.fromtimestamp(until, UTC)))
        except (BadInput, NotFound) as error:
            refused.append((place, str(error)))
    return imported, refused
