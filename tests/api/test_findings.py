import base64
import csv
import random

import pytest

from tests.api.agents import github_token, sighting
from toolledger.common.sightings import Kind

SECRETS = """query($where: FindingFilter, $first: Int, $after: String) {
    secrets(filter: $where, first: $first, after: $after) {
        nodes { fingerprint latest { user } spread { count users reachedProvider explanation } }
        pageInfo { hasNextPage endCursor } } }"""
LOOK_UP = """query($value: String!, $after: String) { lookUpSecret(value: $value) {
    places(first: 2, after: $after) { nodes { subject call { id } } pageInfo { hasNextPage endCursor } } } }"""


async def test_findings_are_listed_newest_first_and_filtered(here):
    await here.record(sighting(result=f"key {github_token()}"))
    await here.record(sighting(input="write to dev-2@example.org"), user="dev-2")

    def found(**where):
        query = "query($where: FindingFilter) { findings(filter: $where) { nodes { user subject } } }"
        return [tuple(row.values()) for row in here.ask(query, where=where)["findings"]["nodes"]]

    assert found() == [("dev-2", "input"), ("dev-1", "result")]
    assert found(scanner="secret") == found(severity="high") == found(subject="result") == [("dev-1", "result")]
    assert found(user="dev-2", vantage="HOOK") == [("dev-2", "input")]
    assert found(until="2020-01-01T00:00:00Z") == []


async def test_a_secret_is_one_row_that_says_whether_a_provider_has_had_it(here):
    sent, kept = github_token(), github_token()
    await here.record(sighting(result=sent), sighting(result=kept))
    await here.record(sighting(kind=Kind.INTENT, input=sent), user="dev-2")

    newer, older = here.ask(SECRETS)["secrets"]["nodes"]
    of_one_user = here.ask(SECRETS, where={"user": "dev-1"})["secrets"]["nodes"]

    assert list(newer["spread"].values())[:3] == [2, ["dev-1", "dev-2"], True]
    assert list(older["spread"].values())[:3] == [1, ["dev-1"], False]
    assert "does not mean that it is contained" in older["spread"]["explanation"]
    assert [secret["fingerprint"] for secret in of_one_user] == [older["fingerprint"], newer["fingerprint"]]


@pytest.mark.parametrize("count", [30, 330], ids=["few", "many"])
async def test_paging_lists_each_secret_once_by_when_it_was_last_seen(here, count):
    tokens = [github_token() for _ in range(count)]
    await here.record(*(sighting(result="\n".join(tokens[n::5])) for n in range(5)), sighting(result=tokens[5]))
    seen, page = [], {"pageInfo": {"hasNextPage": True, "endCursor": None}}

    while page["pageInfo"]["hasNextPage"]:
        page = here.ask(SECRETS, first=count // 3, after=page["pageInfo"]["endCursor"])["secrets"]
        seen += [secret["fingerprint"] for secret in page["nodes"]]

    fingerprints = [here.services.scanner.fingerprint(token) for token in tokens]
    assert sorted(seen) == sorted(fingerprints)
    assert seen[0] == fingerprints[5]


async def test_a_pasted_key_leads_to_every_place_and_is_not_logged(here):
    token = github_token()
    calls = await here.record(sighting(input=token), sighting(result=f"a {token}"), sighting(result=f"b {token}"))

    first = here.ask(LOOK_UP, value=f" Bearer {token}\n")["lookUpSecret"]["places"]
    rest = here.ask(LOOK_UP, value=token, after=first["pageInfo"]["endCursor"])["lookUpSecret"]["places"]
    here.post(f'{{ lookUpSecret(value: "{token}") {{ noSuchField }} }}')

    assert [place["call"]["id"] for place in first["nodes"] + rest["nodes"]] == calls[::-1]
    assert not rest["pageInfo"]["hasNextPage"]
    assert here.ask(LOOK_UP, value=github_token()) == here.ask(LOOK_UP, value="") == {"lookUpSecret": None}
    assert token not in here.server.log


async def test_a_call_is_one_place_however_many_sightings_saw_the_key(here):
    token = github_token()
    call = {"tool_use_id": "toolu_1", "tool_input": {"command": f"mail dev-2@example.org {token}"}}
    here.hook("PreToolUse", **call)
    here.hook("PostToolUse", **call, tool_response={"stdout": token, "stderr": token})

    [secret] = here.ask(SECRETS)["secrets"]["nodes"]
    places = here.ask(LOOK_UP, value=token)["lookUpSecret"]["places"]["nodes"]
    findings = here.ask("{ findings { nodes { scanner subject } } }")["findings"]["nodes"]

    assert (secret["spread"]["count"], len(places)) == (1, 1)
    assert sorted(tuple(finding.values()) for finding in findings) == [
        ("pii_email", "input"),
        ("secret", "input"),
        ("secret", "result"),
        ("secret", "result"),
    ]


async def test_a_filter_finds_a_later_sighting_of_a_call(here):
    token = github_token()
    await here.record(sighting(kind=Kind.INTENT, input=token, call_id="c"), sighting(input=token, call_id="c"))

    for vantage in ("GATEWAY", "HOOK", None):
        query = "query($where: FindingFilter) { findings(filter: $where) { nodes { id } } }"
        assert len(here.ask(query, where={"vantage": vantage})["findings"]["nodes"]) == 1


async def test_whatever_a_pasted_text_stands_for_is_found(here):
    first, second, password = github_token(), github_token(), "Tr0ub4dor-and-3x"
    body = base64.encodebytes(random.Random(1).randbytes(570)).decode()
    basic = base64.b64encode(f"admin:{password}".encode()).decode()
    pem = f"-----BEGIN RSA PRIVATE KEY-----\n{body}-----END RSA PRIVATE KEY-----"
    await here.record(*(sighting(result=text) for text in (first, second, f"Authorization: Basic {basic}", pem)))

    def found(value):
        return len(here.ask("query($v: String!) { lookUpSecrets(value: $v) { rule } }", v=value)["lookUpSecrets"])

    assert [found(text) for text in (f"{first}\n{second}", password, basic, body, pem, "none")] == [2, 1, 1, 1, 1, 0]


async def test_secrets_are_exported_with_their_spread(here):
    token = github_token()
    await here.record(sighting(result=token), sighting(result=token), sighting(result="dev-2@example.org"))

    [row] = csv.DictReader(here.get("/api/export/secrets").text.splitlines())

    assert (row["spread.count"], row["spread.users"], row["spread.reachedProvider"]) == ("2", '["dev-1"]', "false")
