import re
from pathlib import Path

from tests.api.agents import github_token, sighting
from toolledger.common.sightings import Decision, Kind, Vantage, Verdict
from toolledger.record.followers.search.words import Search, document_of

DOCS = Path(__file__).parents[2] / "docs"


async def test_each_provenance_query_answers_its_question(here):
    key, read = github_token(), {"tool": "Read", "input": {"file_path": "/srv/app/.env"}}
    _, leak, *_ = await here.record(
        sighting("Agent", {"description": "Find the key"}, spawned_agent_id="agent-1"),
        sighting(result=f"TOKEN={key}", agent_id="agent-1", call_id="c1", **read),
        sighting("drop", kind=Kind.START, call_id="c2", decision=Decision(Verdict.DENY, "tool_blocklist", "blocked")),
        sighting("drop", call_id="c2"),
        sighting("query", server="orders", vantage=Vantage.PROXY, call_id=None, execution_id="e1"),
        sighting("query", server="orders", call_id=None),
    )
    variables = here.call(leak, "artifact { id digest }")["artifact"]
    variables |= {"since": "2020-01-01T00:00:00Z", "key": key, "path": "app/.env"}

    queries = re.findall(
        r"```graphql\n(query (\w+).*?)```", (DOCS / "guides/query-provenance.md").read_text(), re.DOTALL
    )
    answers = {name: next(iter(here.ask(query, **variables).values())) for query, name in queries}

    def column(name, field):
        return [node[field] for node in answers.pop(name)["nodes"]]

    assert answers.pop("Origin")["provenance"]["toolUseId"] == "c1"
    assert [seen["vantage"] for seen in answers.pop("Sightings")["sightings"]] == ["HOOK"]
    assert column("Unattested", "tool") == ["query", "drop", "Read", "Agent"]
    assert column("Inferred", "tool") == ["query"]
    assert column("Denied", "ranAfterDeny") == [True]
    assert column("SameBody", "tool") == ["Read"]
    assert [place["call"]["tool"] for place in answers.pop("Leak")["places"]["nodes"]] == ["Read"]
    assert column("Touched", "spawnedBy") == [{"inputSummary": "Find the key"}]
    assert answers == {}


def test_the_examples_of_searches_hold():
    rows = re.findall(r"^\| `(.+?)` \|(.*)\|(.*)\|$", (DOCS / "console.md").read_text(), re.MULTILINE)

    assert rows
    for search, *cells in rows:
        for cell, is_found in zip(cells, (True, False), strict=True):
            for text in re.findall("`(.+?)`", cell):
                assert Search.of(search).matches(document_of([text])) == is_found, (search, text)
