"""What the list of devices says, and to whom."""

import json
import os
from datetime import UTC, datetime, timedelta
from importlib.metadata import version

import pytest

from tests.api.agents import github_token, sighting
from tests.devices.conftest import FRIDAY, vantages
from tests.support.hooks import shell_call
from tests.support.machine import Machine
from tests.support.processes import eventually
from tests.support.replay import CAPTURES, Player, name_of
from tests.support.server import NOWHERE
from toolledger.common.places import Place
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import Kind, Vantage
from toolledger.laptop.spool import Report, Spool, drain
from toolledger.laptop.spool.delivery import keep
from toolledger.laptop.usage.following import FollowedSession
from toolledger.web.device_notes import PRECISION, DeviceNote, DeviceNotes, DeviceStatus

VERSIONS = {"claude-code": "2.1.358", "codex": "0.177.4", "gemini-cli": "0.72.0", "opencode": "1.19.5", "pi": "1.11.0"}


@pytest.fixture
def machine(tmp_path, fleet):
    machine = Machine(tmp_path / "home")
    machine.connect("claude-code", fleet.server, fleet.server.token(workspace=fleet.name))
    return machine


def test_a_machine_is_followed_from_connect_to_disconnect(fleet, machine):
    [connected] = fleet.devices()
    assert (connected["user"], connected["machine"], connected["state"]) == ("dev-1", os.uname().nodename, "WAITING")
    assert (connected["version"], vantages(connected)) == (version("toolledger"), {"claude-code": set()})

    machine.hook("claude-code", shell_call("one"))
    assert vantages(fleet.device(lambda one: one["state"] == "ACTIVE")) == {"claude-code": {"HOOK"}}

    machine.run("disconnect", "claude-code")
    assert fleet.device()["state"] == "DISCONNECTED"

    machine.connect("claude-code", fleet.server, fleet.server.token(workspace=fleet.name))
    assert fleet.device()["state"] == "ACTIVE"


def test_a_disconnect_that_the_server_missed_waits_in_the_spool(fleet, machine):
    saved, real = machine.home / ".toolledger/connection.json", machine.connection
    saved.write_text(saved.read_text().replace(real.url, NOWHERE))

    assert "could not be told" in machine.run("disconnect", "claude-code")

    drain(real)
    fleet.device(lambda one: one["state"] == "DISCONNECTED")


def test_the_spool_is_shown_as_last_told(fleet, machine):
    for link in (fleet.server.data_dir / "connections").iterdir():
        link.unlink()  # as if the server were on another machine
    connection = machine.connection
    for name in "ab":
        keep(connection, Report("/hooks/claude-code", json.dumps(shell_call(name)).encode()))
    Spool(connection.spool).count_lost()

    with Spool(connection.spool).claim():
        machine.hook("claude-code", shell_call("c"))
        eventually(lambda: fleet.devices()[0]["spool"] == {"waiting": 2, "lost": 1})
    drain(connection)

    assert [one["spool"] for one in fleet.devices() if one["machine"]] == [{"waiting": 0, "lost": 1}]


@pytest.mark.parametrize(
    "told", ["", "{", "[]", '{"machine": "m", "waiting": -1}', '{"machine": "m", "version": "<b>"}']
)
def test_what_was_not_told_or_cannot_be_read_is_unknown(fleet, told):
    fleet.hook_with(told)

    device = fleet.device()
    assert (device["machine"], device["version"], device["spool"], device["state"]) == (None, None, None, "ACTIVE")
    refused = fleet.server.http.post("/devices", content=told, headers=fleet.headers("client"))
    assert (refused.status_code, refused.json()["error"][:21]) == (400, "not a device's status")


@pytest.mark.parametrize("capture", [one for one in CAPTURES if one.stem == "mcp_text"], ids=name_of)
def test_a_real_client_shows_its_version_and_vantage_points(fleet, upstreams, capture):
    client = capture.parent.name

    Player([fleet.server], upstreams, fleet.server.token(workspace=fleet.name)).play(capture)

    device = fleet.device(
        lambda one: vantages(one) == {client: {"GATEWAY", "HOOK", "PROXY"}} and one["clients"][0]["version"]
    )
    assert device["clients"][0]["version"] == VERSIONS[client]


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_without_the_gateway_the_version_comes_from_the_transcript(fleet, machine, tmp_path, client):
    [recorded] = CAPTURES[0].parents[2].glob(f"transcripts/{client}/builtin_failure/*.jsonl")
    usage = {"timestamp": "2027-01-02T12:06:00Z", "type": "token_usage_record", "payload": {"response_id": "r"}}
    (transcript := tmp_path / recorded.name).write_text(f"{recorded.read_text()}{json.dumps(usage)}\n")

    FollowedSession(machine.connection, transcript, tmp_path / "sent").report_news()

    fleet.device(
        lambda device: {one["name"]: one["version"] for one in device["clients"]}.get(client) == VERSIONS[client]
    )


async def test_every_vantage_point_is_listed_and_an_import_is_no_report(fleet):
    place = Place(cwd="/work", machine="laptop")
    await fleet.record(sighting(vantage=Vantage.TRANSCRIPT, place=place))
    assert (fleet.device()["state"], fleet.device()["lastReportedAt"]) == ("IMPORTED", None)

    await fleet.record(
        *(sighting(vantage=one, kind=Kind.INTENT if one is Vantage.GATEWAY else Kind.RUN) for one in Vantage)
    )

    fleet.device(lambda one: vantages(one) == {"claude-code": {vantage.name for vantage in Vantage}})


async def test_a_call_leaves_the_unknown_machine_once_its_own_is_known(fleet):
    await fleet.record(sighting(kind=Kind.INTENT, call_id="toolu_1"))
    assert fleet.device()["machine"] is None

    await fleet.record(sighting(call_id="toolu_1", place=Place(cwd="/work", machine="laptop")))

    assert vantages(fleet.device(lambda one: one["machine"])) == {"claude-code": {"GATEWAY", "HOOK"}}


async def test_the_list_is_filtered_and_paged_with_silent_devices_first(fleet):
    await fleet.worked_until(FRIDAY, user="silent")
    await fleet.heard(FRIDAY + timedelta(days=1), user="idle")
    await fleet.heard(datetime.now(UTC), user="active")
    await fleet.listen(FRIDAY, FRIDAY + timedelta(days=7))

    query = "query($after: String) { devices(first: 1, after: $after) { edges { cursor node { user state } } } }"
    listed, after = [], None
    while edges := fleet.ask(query, after=after)["devices"]["edges"]:
        listed.append(tuple(edges[0]["node"].values()))
        after = edges[0]["cursor"]

    assert listed == [("silent", "SILENT"), ("active", "ACTIVE"), ("idle", "IDLE")]
    assert fleet.devices(state="IDLE") == fleet.devices(user="idle") != []


def test_roles_and_workspaces_are_kept_apart(fleet):
    missing, server = "{ usersWithoutDevice }", fleet.server
    server.token("newcomer", workspace=fleet.name)
    fleet.hook_with({"machine": "laptop"})
    fleet.device()

    assert server.graphql(missing, workspace=fleet.name) == {"usersWithoutDevice": ["newcomer"]}
    assert "admin" in fleet.error(missing)
    assert fleet.post("{ devices { nodes { id } } }", "client").status_code == 403
    assert server.http.post("/devices", json={"machine": "laptop"}).status_code == 401
    assert server.graphql("{ devices { nodes { id } } }", workspace=f"{fleet.name}-2") == {"devices": {"nodes": []}}


def test_a_machines_name_is_scanned(fleet):
    key = github_token()

    fleet.hook_with({"machine": f"box {key}\0"})

    assert fleet.device()["machine"].startswith("box ")
    assert key not in repr(fleet.server.sql("SELECT devices::text FROM devices"))


def test_a_busy_device_is_saved_once_a_minute_unless_it_has_news():
    notes, principal = DeviceNotes(), Principal("w", "dev-1", Role.CLIENT)

    def is_saved(later, waiting):
        notes.add(principal, DeviceNote(user="dev-1", at=FRIDAY + later, status=DeviceStatus("m", waiting=waiting)))
        return bool(notes.take())

    second = timedelta(seconds=1)
    told = [(0 * second, 0), (second, 0), (2 * second, 5), (3 * second, 0), (PRECISION, 0), (2 * PRECISION, 0)]
    assert [is_saved(*one) for one in told] == [True, False, True, True, False, True]
