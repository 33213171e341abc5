from datetime import UTC, datetime, timedelta

import pytest

from tests.api.agents import github_token, sighting
from tests.ledger import agent_runs
from tests.support.processes import eventually
from toolledger.common.sightings import Decision, Kind, Vantage, Verdict
from toolledger.record.followers.review.decisions import MAX_DECIDED_AT_ONCE, MAX_NOTE_CHARACTERS
from toolledger.rules.scanning import MARKER

MANY = """mutation($ids: [ID!]!, $note: String) {
    reviewMany(ids: $ids, status: ACCEPTED, note: $note) { id status } }"""


def imported(says="ok", **ago):
    return sighting(result=says, vantage=Vantage.TRANSCRIPT, at=datetime.now(UTC) - timedelta(**ago))


def test_one_secret_is_one_item_wherever_it_shows_with_the_prompt_behind_it(inbox):
    key = github_token()
    inbox.hook("UserPromptSubmit", prompt=f"Deploy with {key}")
    inbox.run(f"deploy --with {key}", says=f"using {key}")
    inbox.run("cat notes", says=key, user="dev-2")
    inbox.ask_model(key, "another")

    evidence = "nodes { source user message call { prompt { excerpt } } }"
    [item] = inbox.items(f"title fingerprint occurrenceCount latest {{ source }} occurrences {{ {evidence} }}")

    assert item == {
        "title": "A secret was exposed: github-token",
        "fingerprint": inbox.services.scanner.fingerprint(key),
        "occurrenceCount": 4,
        "latest": {"source": "request"},
        "occurrences": item["occurrences"],
    }
    assert [tuple(one.values()) for one in item["occurrences"]["nodes"]] == [
        ("request", "dev-1", None, None),
        ("call", "dev-2", None, {"prompt": None}),
        ("call", "dev-1", None, {"prompt": {"excerpt": f"Deploy with {MARKER}"}}),
        ("message", "dev-1", f"Deploy with {MARKER}", None),
    ]
    assert inbox.events() == [("item.opened", "secret")]


async def test_samples_addresses_and_imported_calls_are_no_items(inbox):
    inbox.run("cat manual.md", says="postgresql://scott:tiger@localhost/test AKIAIOSFODNN7EXAMPLE")
    inbox.run("git commit -m 'Co-Authored-By: Claude <noreply@anthropic.com>'", says="dev-1@corp.test")
    await inbox.record(imported(minutes=1))

    assert inbox.items() == []
    assert len(inbox.ask('{ findings(filter: {scanner: "secret"}) { nodes { id } } }')["findings"]["nodes"]) == 2


def test_published_defaults_and_stock_examples_are_no_items(inbox):
    urls = "amqp://guest:guest@mq postgres://postgres:postgres@db/a redis://:foobared@db http://john:doe@proxy.test"
    inbox.run(says=f'{urls}\nMINIO_ROOT_PASSWORD=minioadmin\npassword="hunter2"\nsk_test_4eC39HqLyjWDarjtT1zdp7dc')
    inbox.run(says="amqp://guest:Zx81kq-Tr0ub4dor@mq")

    assert inbox.standings() == [("secret", "OPEN", 1)]


def test_items_are_ranked_by_harm_and_then_by_time_across_pages(inbox):
    inbox.run(says=(first := github_token()))
    inbox.run(says=(second := github_token()))
    inbox.run(says="DB_PASSWORD=Zx81kq-Tr0ub4dor")
    inbox.hook()
    inbox.settle()

    listed, after = [], None
    query = """query($after: String) { reviewItems(first: 1, after: $after) {
        edges { node { kind harm fingerprint } } pageInfo { endCursor } } }"""
    while (page := inbox.ask(query, after=after)["reviewItems"])["edges"]:
        listed, after = [*listed, page["edges"][0]["node"]], page["pageInfo"]["endCursor"]

    assert [(item["kind"], item["harm"]) for item in listed] == [*[("secret", 9)] * 2, ("secret", 6), ("unjudged", 3)]
    assert [item["fingerprint"] for item in listed[:2]] == list(
        map(inbox.services.scanner.fingerprint, (second, first))
    )
    assert inbox.ask('{ reviewCount(status: OPEN, filter: {kind: "secret"}) { count } }') == {
        "reviewCount": {"count": 3}
    }
    assert "`after`" in inbox.error(query, after="9.x")
    assert "one of secret, risk" in inbox.error('{ reviewItems(filter: {kind: "denied"}) { nodes { id } } }')


@pytest.mark.parametrize(
    ("decision", "status", "told"),
    [("RESOLVED", "OPEN", [("item.reopened", "secret")]), ("ACCEPTED",) * 2 + ([],), ("FALSE_POSITIVE",) * 2 + ([],)],
)
def test_only_a_resolved_item_opens_again_when_it_recurs(inbox, decision, status, told):
    inbox.run(says=(key := github_token()))
    inbox.review(*inbox.items(), decision)

    inbox.run(says=key)

    assert inbox.standings() == [("secret", status, 2)]
    assert inbox.items("reopened") == [{"reopened": status == "OPEN"}]
    assert inbox.events() == [("item.opened", "secret"), *told]


def test_a_note_on_an_open_item_does_not_make_it_a_reopened_one(inbox):
    inbox.hook()
    inbox.review(*inbox.items(), "OPEN", "Asked dev-1")

    assert inbox.items("reopened decisions { note }") == [{"reopened": False, "decisions": [{"note": "Asked dev-1"}]}]


async def test_old_history_raises_items_and_no_events_and_reopens_nothing(inbox):
    key = github_token()
    await inbox.record(imported(key, days=3), imported(github_token(), hours=2))
    [_, item] = inbox.items()
    inbox.review(item, "RESOLVED")

    await inbox.record(imported(key, days=2))

    assert inbox.standings() == [("secret", "OPEN", 1), ("secret", "RESOLVED", 2)]
    assert inbox.events() == []


async def test_an_item_from_old_history_is_told_of_when_it_first_happens_live(inbox):
    await inbox.record(imported(key := github_token(), days=3))
    inbox.settle()
    inbox.run(says=key)

    assert inbox.events() == [("item.opened", "secret")]


async def test_a_decision_survives_the_merge_of_its_calls(inbox):
    def seen(kind, vantage, **keys):
        return sighting("echo", {"text": f"{vantage} {key}"}, server="rig", kind=kind, vantage=vantage, **keys)

    key, allowed = github_token(), Decision(Verdict.ALLOW)
    await inbox.record(seen(Kind.START, Vantage.HOOK, call_id="c1", decision=allowed))
    await inbox.record(seen(Kind.START, Vantage.PROXY, call_id=None, execution_id="exec_1", decision=allowed))
    [item] = inbox.items()
    assert item["occurrenceCount"] == 2
    inbox.review(item, "RESOLVED", "Replaced")

    await inbox.record(seen(Kind.RUN, Vantage.HOOK, call_id="c1", execution_id="exec_1"))

    assert len(inbox.ids()) == 1
    assert inbox.items("id status occurrenceCount decisions { note }") == [
        {"id": item["id"], "status": "RESOLVED", "occurrenceCount": 1, "decisions": [{"note": "Replaced"}]}
    ]
    assert inbox.events("callId") == [(*inbox.ids(),)]


def test_accepting_a_tool_without_a_hook_does_not_hide_a_hook_that_is_off(inbox):
    inbox.hook(tool_name="write_stdin")
    inbox.review(*inbox.items(), "ACCEPTED")

    for tool in ("write_stdin", "Bash", "Read"):
        inbox.hook(tool_name=tool)

    assert inbox.standings() == [("unjudged", "OPEN", 2), ("unjudged", "ACCEPTED", 2)]
    assert inbox.events() == [("item.opened", "unjudged")] * 2


async def test_a_bypass_is_an_item_until_its_intent_turns_up(inbox):
    inbox.ask_model("Go")
    inbox.run(tool_use_id="c1")
    inbox.hook("Stop", last_assistant_message="Done")
    assert eventually(inbox.standings) == [("bypass", "OPEN", 1)]

    await inbox.record(sighting(kind=Kind.INTENT, call_id="c1", request_id=agent_runs.intent().request_id))

    assert (inbox.items(), inbox.events()) == ([], [])


async def test_a_denied_call_is_one_event_and_no_item(inbox):
    denial = Decision(Verdict.DENY, "tool_blocklist", "It is listed.")
    await inbox.record(sighting(kind=Kind.START, call_id="c1", decision=denial))
    inbox.settle()
    await inbox.record(sighting(kind=Kind.HISTORY, call_id="c1"))

    url = f"{inbox.server.url}/admin/@{inbox.name}/tool-calls/{inbox.ids()[0]}"
    assert inbox.items() == []
    assert inbox.events("type title url") == [
        (
            "call.denied",
            "A call was denied: tool_blocklist",
            url,
        )
    ]


def test_decisions_in_bulk_are_all_or_nothing_and_each_is_on_the_record(inbox):
    inbox.run(says=f"{github_token()} {github_token()}")
    ids = [item["id"] for item in inbox.items()]
    stranger = "00000000-0000-7000-8000-000000000000"

    assert f"no review item {stranger}" in inbox.error(MANY, ids=[*ids, stranger])
    assert f"{MAX_NOTE_CHARACTERS:,} characters" in inbox.error(MANY, ids=ids, note="n" * (MAX_NOTE_CHARACTERS + 1))
    too_many = [f"{stranger[:-4]}{number:04}" for number in range(MAX_DECIDED_AT_ONCE + 1)]
    assert f"at most {MAX_DECIDED_AT_ONCE}" in inbox.error(MANY, ids=too_many)
    assert inbox.post(MANY, "client", ids=ids).status_code == 403
    assert len(inbox.items(status="OPEN")) == 2

    decided = inbox.ask(MANY, ids=ids, note=f"Now {github_token()}\0")["reviewMany"]

    assert decided == [{"id": id, "status": "ACCEPTED"} for id in ids]
    decision = {"actor": "reviewer-1", "status": "ACCEPTED", "note": f"Now {MARKER}\\u0000"}
    assert inbox.items("decisions { actor status note }") == [{"decisions": [decision]}] * 2
    trail = inbox.server.graphql("{ auditEvents { nodes { actor action detail } } }", workspace=inbox.name)
    assert {(one["actor"], one["detail"]) for one in trail["auditEvents"]["nodes"] if one["action"] == "review"} == {
        ("reviewer-1", f"accepted: A secret was exposed: github-token (item {id})") for id in ids
    }


def test_the_subscription_and_the_feed_give_the_same_events_without_gaps(inbox):
    fields = "cursor events { id kind item { status } }"
    subscription = f"subscription($after: String) {{ alertEventsRaised(after: $after) {{ {fields} }} }}"
    inbox.hook()
    inbox.settle()

    with inbox.subscribe(subscription) as (_, receive):
        start = receive()["data"]["alertEventsRaised"]
        inbox.run(says=github_token())
        live = receive()["data"]["alertEventsRaised"]
    with inbox.subscribe(subscription, after=start["cursor"]) as (_, receive):
        resumed = receive()["data"]["alertEventsRaised"]
    feed = f"query($after: String) {{ alertEvents(after: $after) {{ {fields} }} }}"

    assert start["events"] == []
    assert [(event["kind"], event["item"]) for event in live["events"]] == [("secret", {"status": "OPEN"})]
    assert resumed == live == inbox.ask(feed, after=start["cursor"])["alertEvents"]
    assert inbox.ask(feed, after=live["cursor"])["alertEvents"] == live | {"events": []}
