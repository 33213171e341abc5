import base64
import hashlib
from decimal import Decimal

import pytest

from tests.api.agents import github_token, sighting, table_result
from toolledger.common import jsondoc
from toolledger.common.sightings import Vantage
from toolledger.rules.scanning import ScanFailed

ARTIFACTS = "query($where: ArtifactFilter) { artifacts(filter: $where) { nodes { id } } }"


def served(result, **fields):
    return sighting("query", server="orders", vantage=Vantage.PROXY, result=result, **fields)


async def artifact_of(here, run, fields):
    [call_id] = await here.record(run)
    return here.call(call_id, f"artifact {{ {fields} }}")["artifact"]


def read(here, digest, role="reviewer", user=None, **params):
    return here.get(f"/api/workspaces/{here.name}/tool-artifacts/art_{digest}", role, user, **params)


async def test_the_list_shows_structured_results_unless_all_are_asked_for(here):
    table, text = await here.record(served(table_result([{"id": 1}])), sighting())

    assert here.ask(ARTIFACTS)["artifacts"]["nodes"] == [{"id": table}]
    assert here.ask(ARTIFACTS, where={"showAll": True})["artifacts"]["nodes"] == [{"id": text}, {"id": table}]


async def test_a_body_and_an_input_reach_the_answer_without_loss(here):
    odd = {"k\x00": "a\x00b \ud83d", "doc": "\\u0000", "big": 10**60 + 1, "long": Decimal("0.12345678901234567890123")}
    await here.record(served({"content": [], "structuredContent": odd}, input=odd))

    answer = here.post("{ artifacts { nodes { body digest sizeBytes call { input } } } }")

    [artifact] = jsondoc.loads(answer.content)["data"]["artifacts"]["nodes"]
    assert artifact["body"]["structured_content"] == artifact["call"]["input"] == odd
    stored = jsondoc.canonical(artifact["body"])
    assert (artifact["digest"], artifact["sizeBytes"]) == (hashlib.sha256(stored).hexdigest(), len(stored))


async def test_a_body_over_1_mib_is_left_to_paged_reads_and_one_over_the_ceiling_says_why_it_is_gone(here):
    fields = "body uri bodyMissing previewUrl digest"
    large = await artifact_of(here, sighting(result="word " * 300_000), fields)
    huge = await artifact_of(here, sighting(result="word " * 1_700_000), fields)

    assert (large["body"], large["bodyMissing"]) == (None, None)
    assert large["uri"] == f"toolledger://tool-artifacts/art_{large['digest']}"
    assert (huge["body"], huge["uri"], huge["previewUrl"], huge["bodyMissing"]) == (None, None, None, "TOO_LARGE")
    assert read(here, huge["digest"]).status_code == 404


async def test_a_result_that_could_not_be_scanned_has_no_body_and_says_so(here, monkeypatch):
    scan = here.services.scanner.scan

    def fail_on_poison(value, *arguments, **options):
        if "poison" in str(value):
            raise ScanFailed("the scanner broke")
        return scan(value, *arguments, **options)

    monkeypatch.setattr(here.services.scanner, "scan", fail_on_poison)
    [call_id] = await here.record(sighting(input="poison", result="poison"))

    call = here.call(call_id, "input inputMissing artifact { body uri bodyMissing digest sizeBytes }")

    assert (call["input"], call["inputMissing"]) == (None, "SCAN_FAILED")
    assert list(call["artifact"].values()) == [None, None, "SCAN_FAILED", hashlib.sha256().hexdigest(), 0]


async def test_every_artifact_has_its_bodys_findings_and_none_of_the_inputs(here):
    token = github_token()
    await here.record(*(sighting(input={"note": github_token()}, result=f"key {token}") for _ in range(2)))

    for call in here.calls("inputFindings { pointer } artifact { findings { scanner pointer redacted } }"):
        assert call["inputFindings"] == [{"pointer": "/note"}]
        assert call["artifact"]["findings"] == [{"scanner": "secret", "pointer": "/blocks/0/text", "redacted": True}]


async def test_a_preview_is_inert_html_in_the_theme_that_is_asked_for(here):
    markup = "<svg onload=\"document.title='ran'\">"
    url = (await artifact_of(here, served(table_result([{"note": markup}])), "previewUrl"))["previewUrl"]

    response = here.get(url, theme="dark")

    assert response.headers["content-type"].startswith("text/html")
    assert {"default-src 'none'", "sandbox"} <= set(response.headers["content-security-policy"].split("; "))
    assert 'data-theme="dark"' in response.text
    assert "&lt;svg onload" in response.text
    assert here.get(url, theme="pink").status_code == 400
    assert here.get(url, "client", "dev-1").status_code == 403
    assert here.server.http.get(url).status_code == 401


async def test_pages_join_into_the_bytes_whose_digest_is_the_id(here):
    artifact = await artifact_of(here, served(table_result([{"city": "東京🙂" * 50}] * 700)), "digest sizeBytes uri")
    data, page = b"", {"eof": False, "next_offset": 0}

    while not page["eof"]:
        page = read(here, artifact["digest"], offset=page["next_offset"], limit=50_001).json()
        data += base64.b64decode(page["data_base64"])
        assert page["next_offset"] == page["offset"] + page["bytes"] == len(data)

    assert hashlib.sha256(data).hexdigest() == artifact["digest"] == page["artifact"]["sha256"]
    assert (page["total_bytes"], page["artifact"]["uri"]) == (artifact["sizeBytes"], artifact["uri"])


@pytest.mark.parametrize("words", [20_000, 60_000], ids=["one row", "chunks"])
async def test_a_range_is_served_or_refused_and_never_clamped(here, words):
    digest, size = (await artifact_of(here, sighting(result="word " * words), "digest sizeBytes")).values()

    assert read(here, digest).json()["bytes"] == read(here, digest, limit=0).json()["bytes"] == 65_536
    at_end = read(here, digest, offset=size).json()
    assert (at_end["bytes"], at_end["data_base64"], at_end["eof"]) == (0, "", True)
    for bad in (
        "limit=65537",
        "limit=-1",
        "offset=-1",
        f"offset={size + 1}",
        f"offset={10**25}",
        "limit=1.5",
        "offset=x",
    ):
        name, value = bad.split("=")
        response = read(here, digest, **{name: value})
        assert response.status_code == 400, bad
        assert name in response.json()["error"]
    assert read(here, digest.upper()).status_code == read(here, digest[1:]).status_code == 400


async def test_a_client_reads_only_its_own_retained_results(here):
    retained = (await artifact_of(here, served(table_result([{"id": 1}]), retained=True), "digest"))["digest"]
    ordinary = (await artifact_of(here, sighting(), "digest"))["digest"]
    route = f"/api/workspaces/{here.name}/tool-artifacts/art_{retained}"

    refusals = [
        read(here, retained, "client", "dev-2"),
        read(here, ordinary, "client", "dev-1"),
        read(here, "0" * 64),
        here.get(route.replace(here.name, "elsewhere")),
    ]

    assert read(here, retained, "client", "dev-1").status_code == read(here, ordinary).status_code == 200
    assert {(response.status_code, response.text) for response in refusals} == {(404, '{"error":"no such artifact"}')}
    assert here.server.http.get(route).status_code == 401


@pytest.mark.parametrize(
    ("words", "damage"),
    [
        (10, "UPDATE artifact_payloads SET body = 'other' WHERE workspace = $1"),
        (60_000, "UPDATE artifact_payload_chunks SET data = set_byte(data, 9, 0) WHERE workspace = $1"),
        (60_000, "DELETE FROM artifact_payload_chunks WHERE workspace = $1"),
    ],
)
async def test_damaged_bytes_are_never_served(here, words, damage):
    digest = (await artifact_of(here, sighting(result="word " * words), "digest"))["digest"]
    here.server.sql(damage, here.name)

    assert read(here, digest).status_code == 502
    assert "do not match their digest" in here.error("{ toolCalls { nodes { artifact { body } } } }")
