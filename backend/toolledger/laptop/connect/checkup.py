"""Which vantage points work on this machine, and how to mend the rest."""

import os
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from toolledger.common.errors import BadInput, Unauthenticated, Unavailable
from toolledger.laptop.connect import PLANNERS
from toolledger.laptop.connect.changes import Record, connecting, is_managed, record_of
from toolledger.laptop.connect.server import ANSWER_SECONDS, Server, describe
from toolledger.laptop.connect.setup import Setup
from toolledger.laptop.hook.launcher import launcher_works
from toolledger.laptop.spool import Connection, Spool
from toolledger.laptop.spool.transport import NO_ANSWER, send
from toolledger.rules.clients import CLIENTS

_PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'
_MCP_HEADERS = {"content-type": "application/json", "accept": "application/json, text/event-stream"}


class Health(StrEnum):
    OK = "ok"
    OFF = "off"
    WARNING = "warning"
    BROKEN = "broken"


class Check(NamedTuple):
    section: str
    subject: str
    health: Health
    detail: str


def check_connection() -> Iterator[Check]:
    server = Server.saved()
    if server is None:
        yield Check("Connection", "clients", Health.OFF, "none is connected; run `toolledger connect`")
        return
    server, trouble = _reach(server)
    who = f"{server.connection.url}, as {server.offer.user} in the workspace {server.offer.workspace}"
    yield Check("Connection", "server", Health.BROKEN if trouble else Health.OK, trouble or who)
    if warning := server.connection.expiry_warning():
        yield Check("Connection", "token", Health.WARNING, f"{warning} Run `toolledger connect`.")
    yield _check_spool(Spool(server.connection.spool))
    for client in PLANNERS:
        try:
            if record := record_of(client):
                yield from _check_client(client, record, server, up=not trouble)
            elif PLANNERS[client].trace(os.environ):
                unrecorded = Health.OFF, f"it is installed and not recorded; run `toolledger connect {client}`"
                state = _hooks(not trouble, managed=True) if is_managed(client) else unrecorded
                yield Check(CLIENTS[client].title, "hooks", *state)
        except BadInput as error:
            yield Check(CLIENTS[client].title, "settings", Health.BROKEN, str(error))


def _reach(saved: Server) -> tuple[Server, str | None]:
    connection = saved.connection
    try:
        server = describe(connection.url, connection.token)
    except Unavailable as error:
        return saved, f"{error}; start it with `toolledger serve`, or run `toolledger connect` again if it has moved"
    except Unauthenticated as error:
        return saved, f"{error}; run `toolledger connect` to sign in again"
    recording = _status(connection, "/healthz") == 200
    return server, None if recording else f"{connection.url} answers but cannot record; see the server's log"


def _status(connection: Connection, route: str, body: bytes | None = None) -> int:
    return send(connection.url, connection.token, route, body, _MCP_HEADERS, ANSWER_SECONDS)[0]


def _check_spool(spool: Spool) -> Check:
    waiting, lost = len(spool.waiting()), spool.lost()
    detail = f"{waiting} report(s) wait for the server" if waiting else "no report waits"
    if lost:
        detail += f"; {lost} were lost, as the spool was full or the server could not read them"
    return Check("Connection", "spool", Health.WARNING if waiting or lost else Health.OK, detail)


def _check_client(client: str, record: Record, server: Server, *, up: bool) -> Iterator[Check]:
    title, again = CLIENTS[client].title, f"toolledger connect {client}"
    setup, change = connecting(client, server, gateway=record.gateway, tap=record.tap, launcher=record.has_launcher)
    stale = {edit.vantage for edit in [*change.added, *change.removed]}
    if record.has_launcher and not launcher_works():
        stale.add("hooks")
    states = {
        "hooks": _hooks(up, managed=setup.is_managed),
        "gateway": _gateway(setup, up, again),
        "tap": _tap(setup, up, again),
    }
    for vantage, state in states.items():
        if vantage in stale:
            state = Health.BROKEN, f"its settings are missing or out of date; run `{again}`"
        elif step := setup.to_do.get(vantage):
            state = Health.BROKEN, step
        elif state[0] is Health.OK and setup.gaps.get(vantage):
            state = Health.WARNING, f"{state[1]}, but not in every project"
        yield Check(title, vantage, *state)
        yield from (Check(title, "", Health.WARNING, gap) for gap in setup.gaps.get(vantage, ()))
    yield from (Check(title, "note", Health.WARNING, note) for note in setup.notes)


def _hooks(up: bool, *, managed: bool) -> tuple[Health, str]:
    return (
        (Health.OK, "installed for all users" if managed else "installed")
        if up
        else (Health.WARNING, "reports wait on disk, and only the last rules given apply")
    )


def _gateway(setup: Setup, up: bool, again: str) -> tuple[Health, str]:
    if not setup.routed_providers:
        return Health.OFF, "no provider goes through it" if setup.gateway else f"`{again} --gateway` turns it on"
    if not up:
        return Health.BROKEN, f"the model is out of reach until the server is back, or after `{again} --no-gateway`"
    return Health.OK, f"requests on the {', '.join(dict.fromkeys(setup.routed_providers))} wire"


def _tap(setup: Setup, up: bool, again: str) -> tuple[Health, str]:
    if not setup.tap:
        return Health.OFF, f"`{again} --tap` turns it on"
    if setup.tapped_servers and not up:
        return Health.BROKEN, f"HTTP servers are out of reach until the server is back, or after `{again} --no-tap`"
    dead = (NO_ANSWER, 404, 502, 504)
    if silent := [n for n in setup.tapped_servers if _status(setup.server.connection, f"/mcp/{n}", _PING) in dead]:
        return Health.BROKEN, f"the tap gets no answer from {', '.join(silent)}; check that it is running"
    return Health.OK, ", ".join([*setup.tapped_servers, *setup.wrapped_servers]) or "no MCP server to record yet"
