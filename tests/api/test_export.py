import asyncio
import csv
import io
import json

import pytest

from tests.api.agents import github_token, sighting
from toolledger import api
from toolledger.api.export.formats import csv_lines
from toolledger.api.export.route import ROWS_A_STEP
from toolledger.common.principal import Principal, Role
from toolledger.server.app import App


def export(here, name="tool-calls", where=None, **params):
    return here.get(f"/api/export/{name}", filter=json.dumps(where), **params)


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


async def test_an_export_holds_every_row_of_the_filtered_list_in_both_formats(here):
    wanted = await here.record(*(sighting("Read", duration_ms=2.5) for _ in range(2 * ROWS_A_STEP + 1)))
    await here.record(sighting("Bash"))

    as_csv, as_lines = (export(here, where={"tool": "Read"}, format=form) for form in ("csv", "jsonl"))

    rows, lines = csv_rows(as_csv.text), [json.loads(line) for line in as_lines.text.splitlines()]
    assert [row["id"] for row in rows] == [line["id"] for line in lines] == wanted[::-1]
    assert (rows[0]["execution.durationMs"], lines[0]["execution"]["durationMs"]) == ("2.5", 2.5)
    assert (rows[0]["decision.verdict"], lines[0]["decision"]) == ("", None)
    assert as_csv.headers["content-disposition"] == 'attachment; filename="tool-calls.csv"'


async def test_text_stays_text_in_a_spreadsheet_and_unchanged_in_json(here):
    names = ["=2+3", "@SUM(1,2)", "\t+1", " -4", 'a "b",\nc']
    await here.record(*map(sighting, reversed(names)))

    assert [row["tool"] for row in csv_rows(export(here).text)] == [*(f"'{name}" for name in names[:4]), names[4]]
    assert [json.loads(line)["tool"] for line in export(here, format="jsonl").text.splitlines()] == names
    assert csv_lines([("n",), ("text",)], [{"n": -4, "text": "-4"}]) == b'-4,"\'-4"\r\n'


async def test_bodies_are_exported_on_request_however_much_they_add_up_to(here):
    text = "word " * 200_000
    await here.record(sighting(result=text, input={"big": 10**30}))
    here.server.sql(
        """INSERT INTO tool_calls SELECT (jsonb_populate_record(call, jsonb_build_object('id', uuidv7()))).*
           FROM tool_calls AS call, generate_series(1, 69) WHERE workspace = $1""",
        here.name,
    )

    lines = export(here, "artifacts", {"showAll": True}, format="jsonl", bodies="true").content.splitlines()

    last = json.loads(lines[-1])
    assert (len(lines), last["body"]["blocks"][0]["text"], last["call"]["input"]) == (70, text, {"big": 10**30})
    assert "body" not in csv_rows(export(here, "artifacts", {"showAll": True}).text)[0]


async def test_an_export_is_recorded_without_what_was_searched_for(here):
    token = github_token()
    assert export(here, where={"search": "hunter2", "tool": token, "user": "dev-1"}).status_code == 200

    [event] = here.server.sql("SELECT * FROM audit_events WHERE workspace = $1 AND action = 'export'", here.name)

    assert event["actor"] == "reviewer-1"
    assert event["detail"].startswith("tool-calls as csv")
    assert "dev-1" in event["detail"]
    assert token not in event["detail"]
    assert "hunter2" not in event["detail"]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("nothing", 404, "tool-calls"),
        ("tool-calls?format=xlsx", 400, "csv or jsonl"),
        ("tool-calls?user=dev-1", 400, "`filter`"),
        ("tool-calls?filter={", 400, "`filter` is not valid JSON"),
        ('tool-calls?filter={"usr":"dev-1"}', 400, "usr"),
        ('tool-calls?filter={"digest":"abc"}', 400, "hex digits"),
    ],
)
def test_a_bad_request_is_refused_before_the_file_begins(here, path, status, cause):
    response = here.get(f"/api/export/{path}")

    assert response.status_code == status
    assert cause in response.json()["error"]


@pytest.mark.parametrize("cause", ["revocation", "hang-up"])
async def test_an_export_stops_half_way_and_is_not_marked_as_whole(here, cause, caplog):
    await here.record(*(sighting(input={"number": number}) for number in range(2 * ROWS_A_STEP + 1)))
    issued = await here.services.auth.issue(Principal(here.name, "leaver", Role.REVIEWER), by="tests")
    headers = [(b"host", b"localhost"), (b"authorization", f"Bearer {issued.token}".encode())]
    scope = {"type": "http", "method": "GET", "path": "/api/export/tool-calls", "query_string": b"format=jsonl"}
    incoming, chunks = asyncio.Queue(), []

    async def send(message):
        if message["type"] == "http.response.body":
            chunks.append((message["body"].count(b"\n"), message["more_body"]))
            if cause == "revocation":
                await here.services.auth.revoke(here.name, by="tests", token_id=issued.id)
            else:
                incoming.put_nowait({"type": "http.disconnect"})

    app = App(here.services, [api.feature(here.services)])
    await app(scope | {"headers": headers, "state": {}}, incoming.get, send)

    assert chunks == [(ROWS_A_STEP, True)]
    assert [record.levelname for record in caplog.records] == (["WARNING"] if cause == "revocation" else [])


def test_a_client_cannot_export(here):
    assert here.get("/api/export/tool-calls", "client").status_code == 403


async def test_the_command_writes_a_whole_file_or_none(here, tmp_path):
    [call_id, _] = await here.record(sighting("Read"), sighting("Bash"))
    options = ("--workspace", here.name, "--where", "showAll=true", "--where")

    written = here.server.cli("export", "artifacts", *options, "tool=Read", "-o", tmp_path / "read.csv")
    refused = here.server.cli("export", "artifacts", *options, "tol=Read", "-o", tmp_path / "none.csv")

    assert written.returncode == 0, written.stderr
    assert [row["id"] for row in csv_rows((tmp_path / "read.csv").read_text())] == [call_id]
    assert refused.returncode == 1
    assert "tol" in refused.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["read.csv"]


async def test_the_command_keeps_a_files_link_and_mode_and_takes_a_token_as_it_was_saved(here, tmp_path):
    [call_id] = await here.record(sighting("Read"))
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    token = here.server.token("reviewer-1", "reviewer", here.name) + "\r\n"

    written = here.server.cli("export", "--token", token, "-o", link)

    assert written.returncode == 0, written.stderr
    assert [row["id"] for row in csv_rows(real.read_text())] == [call_id]
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
