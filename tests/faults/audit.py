"""How every fault ends: what was acknowledged is compared with the ledger, and the store with itself."""

import re
from collections import Counter

from tests.faults.load import SECRET, result_of
from tests.support.processes import eventually
from toolledger.common import jsondoc
from toolledger.rules.scanning import MARKER
from toolledger.store.packing import unpacked

_CALLS = """SELECT call.*, request.status, coalesce(payload.body, (
        SELECT string_agg(data, '' ORDER BY number) FROM artifact_payload_chunks AS chunk
        WHERE (chunk.workspace, chunk.digest) = (call.workspace, call.artifact_digest))) AS body
    FROM tool_calls AS call
    LEFT JOIN ai_requests AS request ON (request.workspace, request.id) = (call.workspace, call.request_id)
    LEFT JOIN artifact_payloads AS payload ON (payload.workspace, payload.digest) = (call.workspace, artifact_digest)
    WHERE call.workspace = $1"""


def id_of(row):
    return row["tool_use_id"] or re.search(r"tap-\w+", row["input_summary"])[0]


def calls_in(server, workspace):
    rows = server.sql(_CALLS, workspace)
    assert [id for id, count in Counter(map(id_of, rows)).items() if count > 1] == [], "counted twice"
    return {id_of(row): row for row in rows}


def audit(server, load, *, at_once=False):
    """Without `at_once` it waits, as a tool that ran during an outage is answered first and recorded after it."""
    assert load.surprises == []
    if not at_once:
        eventually(lambda: load.acknowledged <= calls_in(server, load.workspace).keys())
    calls = calls_in(server, load.workspace)
    assert load.acknowledged - calls.keys() == set(), "lost"
    for id, row in calls.items():
        _assert_whole(id, row, id in load.acknowledged)
    [(events,)] = server.sql("SELECT count(*) FROM plugin_usage_events WHERE workspace = $1", load.workspace)
    assert events == sum(id.startswith(("hook", "large")) for id in calls)
    assert_sound(server)
    return calls


def _assert_whole(id, row, is_acknowledged):
    if id.startswith("gateway"):
        assert row["status"] == "completed" if is_acknowledged else row["status"], id
    elif is_acknowledged or not id.startswith("tap"):
        assert jsondoc.dumps(result_of(id).replace(SECRET, MARKER)) in unpacked(row["body"]), id
        assert row["secret_count"] == 1, id


def assert_sound(server):
    tables = [name for (name,) in server.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    holding = " UNION ALL ".join(
        f"SELECT '{table}' FROM {table} AS row WHERE strpos(lower(row::text), $1) + strpos(row::text, $2) > 0"
        for table in tables
    )
    assert server.sql(holding, SECRET[4:].lower(), SECRET[4:].encode().hex()) == [], "stored unscanned"
    assert not any(SECRET[4:] in body for body in server.stored_bodies()), "stored unscanned"
    sightings = server.sql("SELECT sightings FROM tool_calls")
    assert not any(SECRET[4:].encode() in unpacked(stored) for (stored,) in sightings), "stored unscanned"
    assert SECRET not in server.log
    doctor = server.cli("doctor", "--store", *(["--database-url", server.database_url] if server.database_url else []))
    assert (doctor.returncode, doctor.stdout) == (0, "The store is sound.\n"), doctor.stdout + doctor.stderr
