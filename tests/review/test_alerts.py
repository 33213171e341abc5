import base64
import os
import time
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.api.agents import github_token
from tests.review.inbox import Inbox
from tests.support.processes import eventually
from tests.support.provider import HANG, Provider
from tests.support.server import toolledger
from toolledger.common.errors import BadInput
from toolledger.config import load_config
from toolledger.record.followers.alerts.gathering import MAX_SINGLES_A_MINUTE, next_digest_at
from toolledger.record.followers.alerts.receivers import Answer, Receiver
from toolledger.record.followers.alerts.sending import MAX_BACKOFF, backoff

SECRET = "whsec_" + base64.b64encode(os.urandom(32)).decode()
WEBHOOK = '[[alerts]]\non = ["secret"]\nurl_env = "ALERT_URL"\nsecret_env = "ALERT_SECRET"\n'
SLACK = '[[alerts]]\nname = "chat"\nformat = "slack"\nurl_env = "SLACK_URL"\nworkspaces = ["chatty"]\n'
DELIVERIES = "{ alertDeliveries { nodes { id destination type state attempts answer eventCount event { kind } } } }"
TEST = "mutation($name: String!) { sendTestAlert(destination: $name) { state } }"


class Listener(Provider):
    """It takes each message for which no other answer is scripted."""

    def answer_to(self, received):
        return super().answer_to(received) if self.answers.qsize() else (200, {}, ())

    def of(self, inbox):
        return [received for received in self.received if inbox.name.encode() in received.body]


@pytest.fixture(scope="module")
def webhook():
    with Listener() as listener:
        yield listener


@pytest.fixture(scope="module")
def slack():
    with Listener() as listener:
        yield listener


@pytest.fixture(scope="module")
def env(webhook, slack):
    return {"ALERT_URL": f"{webhook.url}/in?key=hush", "ALERT_SECRET": SECRET, "SLACK_URL": f"{slack.url}/T0/B0/hush"}


@pytest.fixture(scope="module")
def alerting(new_server, env):
    with new_server(WEBHOOK + SLACK, env=env) as server:
        yield server


@pytest.fixture
def inbox(alerting, workspace):
    return Inbox(alerting, None, workspace)


def deliveries(inbox):
    return inbox.server.graphql(DELIVERIES, workspace=inbox.name)["alertDeliveries"]["nodes"]


def ended(inbox):
    return eventually(lambda: (all_ := deliveries(inbox)) and all(one["state"] != "PENDING" for one in all_) and all_)


def verified(received):
    return Webhook(SECRET).verify(received.body, received.headers)


def test_a_webhook_is_signed_and_has_a_link_and_the_feeds_fields_and_no_secret(inbox, webhook):
    inbox.hook(tool_input={"command": f"deploy {(key := github_token())}"})  # also unjudged, which it does not want

    [delivery] = ended(inbox)
    [received] = webhook.of(inbox)
    alert, [item] = verified(received), inbox.items(kind="secret")

    assert received.headers["webhook-id"] == f"msg_{delivery['id'].replace('-', '')}"
    assert (delivery["state"], delivery["answer"], delivery["event"]) == ("SENT", "200 OK", {"kind": "secret"})
    assert alert["type"] == "item.opened"
    assert alert["data"]["url"] == f"{inbox.server.url}/admin/@{inbox.name}/inbox?item={item['id']}"
    names = ("id", "type", "kind", "title", "harm", "url", "user", "client", "tool")
    assert tuple(alert["data"][name] for name in names) in inbox.events(" ".join(names))
    assert key.encode() not in received.body
    assert b"deploy" not in received.body
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(received.body.replace(b"dev-1", b"dev-2"), received.headers)


def test_in_slack_a_users_text_is_no_mention_markup_or_link(alerting, slack):
    inbox = Inbox(alerting, None, "chatty")
    inbox.run(says=github_token(), tool_name="<!channel> *hi*\n<http://127.0.0.1:9|safe> &amp;")

    assert {one["destination"] for one in ended(inbox)} == {"ALERT_URL", "chat"}
    [message] = [received.json() for received in slack.received]
    [item] = inbox.items()

    link, details = message["blocks"]
    url = f"{alerting.url}/admin/@chatty/inbox?item={item['id']}"
    assert message["text"] == link["text"]["text"].strip("*") == f"<{url}|A secret was exposed: github-token>"
    tool = "&lt;!channel&gt; *hi* &lt;http://127.0.0.1:9|safe&gt; &amp;amp;"
    assert details["elements"] == [
        {"type": "plain_text", "text": f"chatty · dev-1 · claude-code · {tool}", "emoji": False}
    ]


def test_a_refusal_is_tried_again_under_one_id_and_a_redirect_is_not_followed(inbox, webhook):
    webhook.answer({}, 503)
    webhook.answer({}, 307, {"location": f"{webhook.url}/elsewhere"})
    inbox.run(says=github_token())

    [delivery] = ended(inbox)

    assert (delivery["state"], delivery["attempts"]) == ("SENT", 3)
    assert len({(one.path, one.headers["webhook-id"], one.body) for one in webhook.of(inbox) if verified(one)}) == 1
    assert "hush" not in inbox.server.log


def test_a_storm_becomes_digests_that_leave_no_event_out(inbox, webhook):
    for _ in range(3):
        inbox.run(says=" ".join(github_token() for _ in range(4 * MAX_SINGLES_A_MINUTE)))
        inbox.settle()

    eventually(lambda: sum(one["eventCount"] for one in ended(inbox)) == 12 * MAX_SINGLES_A_MINUTE)
    digests = [verified(received) for received in webhook.of(inbox)]

    assert len(digests) <= 3
    assert {digest["type"] for digest in digests} == {"alerts.digest"}
    assert {(event["id"],) for digest in digests for event in digest["data"]["events"]} == set(inbox.events("id"))


@pytest.mark.parametrize(
    ("sent", "due"), [([0], 2), ([0, 2, 6], 14), (range(0, 600, 61), 609), ([0, 2, 6, 14, 30, 62, 200], 202)]
)
def test_digests_come_ever_more_slowly_until_their_storm_is_over(sent, due):
    start = datetime(2027, 1, 1, tzinfo=UTC)

    assert next_digest_at([start + timedelta(seconds=at) for at in sent]) == start + timedelta(seconds=due)


def test_what_is_erased_before_it_gets_through_is_not_sent(inbox, webhook):
    webhook.answer({}, 429, {"retry-after": "3600"})
    inbox.run(says=github_token())
    eventually(lambda: [one for one in deliveries(inbox) if one["answer"]])

    inbox.erase(*inbox.ids())
    inbox.settle()
    inbox.server.sql("UPDATE alert_deliveries SET due_at = now() WHERE workspace = $1", inbox.name)

    assert [one["state"] for one in ended(inbox)] == ["DROPPED"]
    assert len(webhook.of(inbox)) == 1


def test_admins_see_their_workspaces_destinations_without_addresses_and_can_send_a_test(inbox, webhook):
    listed = inbox.post("{ alertDestinations { name format on lastDelivery { id } } }", "admin").json()["data"]
    assert listed["alertDestinations"] == [
        {"name": "ALERT_URL", "format": "webhook", "on": ["secret"], "lastDelivery": None}
    ]
    for query in (DELIVERIES, TEST, "{ alertDestinations { name } }"):
        assert "admin" in inbox.error(query, name="ALERT_URL")
    for name in ("chat", webhook.url):
        assert "has that name" in inbox.post(TEST, "admin", name=name).json()["errors"][0]["message"]

    webhook.answer({}, 404)
    inbox.post(TEST, "admin", name="ALERT_URL")

    assert [(one["type"], one["state"], one["answer"]) for one in ended(inbox)] == [("test", "FAILED", "404 Not Found")]
    assert verified(*webhook.of(inbox))["type"] == "alerts.test"


@pytest.mark.slow
def test_after_a_crash_in_mid_delivery_the_other_nodes_send_it_once_under_its_id(start_server, env, webhook, workspace):
    first = start_server(WEBHOOK, env=env)
    inbox = Inbox(first, None, workspace)
    inbox.hook()
    inbox.settle()  # so the first node has the jobs
    others = [start_server(WEBHOOK, env=env, database_url=first.database_url) for _ in range(2)]
    webhook.stream(HANG, status=None)
    inbox.run(says=github_token())
    eventually(lambda: webhook.of(inbox))

    first.kill()

    [delivery] = ended(Inbox(others[0], None, workspace))
    time.sleep(2)
    assert (delivery["state"], delivery["attempts"]) == ("SENT", 2)
    assert [one.headers["webhook-id"] for one in webhook.of(inbox)] == [f"msg_{delivery['id'].replace('-', '')}"] * 2


def test_the_wait_doubles_up_to_its_limit_and_heeds_the_receiver():
    refusal = Answer(False, "503")

    assert [backoff(attempts, refusal).seconds for attempts in (1, 2, 3, 4)] == [1, 2, 4, 8]
    assert backoff(1, refusal._replace(retry_after_seconds=30)).seconds == 30
    assert backoff(10_000, refusal) == backoff(1, refusal._replace(retry_after_seconds=10**9)) == MAX_BACKOFF


@pytest.mark.parametrize(
    ("config", "variables", "cause"),
    [
        (WEBHOOK.replace('"secret"', '"secrets"'), {}, "did you mean `secret`"),
        ('[[alerts]]\nurl_env = "ALERT_URL"', {}, "`secret_env` must name"),
        (WEBHOOK * 2, {}, "give each its own `name`"),
        (WEBHOOK, {"ALERT_URL": ""}, "url_env names ALERT_URL"),
        (WEBHOOK, {"ALERT_URL": "http://[hush"}, "url_env names ALERT_URL"),
        (WEBHOOK, {"ALERT_SECRET": "hush hush"}, "secret_env names ALERT_SECRET"),
    ],
)
def test_a_wrong_setting_is_refused_by_name_and_without_its_value(tmp_path, monkeypatch, env, config, variables, cause):
    (tmp_path / "toolledger.toml").write_text(config)
    for name, value in (env | variables).items():
        monkeypatch.setenv(name, value)

    with pytest.raises(BadInput, match=cause) as refusal:
        Receiver(*load_config(None, tmp_path).alerts)

    assert "hush" not in str(refusal.value)


@pytest.mark.slow
def test_a_server_without_its_alerts_address_does_not_start(tmp_path, database_url):
    (tmp_path / "toolledger.toml").write_text(SLACK)

    done = toolledger("serve", "--data-dir", tmp_path, "--database-url", database_url, "--port", 0, timeout=120)

    assert done.returncode == 1
    assert "url_env names SLACK_URL" in done.stderr
    assert "Traceback" not in done.stderr
