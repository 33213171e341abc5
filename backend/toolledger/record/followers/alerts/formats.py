"""A delivery's body: our own JSON for a webhook, and blocks for Slack. Pure."""

from collections.abc import Sequence
from html import escape
from typing import Any

from msgspec import to_builtins

from toolledger.common.ids import time_of
from toolledger.common.principal import console_path
from toolledger.record.followers.alerts.events import Alert
from toolledger.store.tables.alerts import DeliveryRow, DeliveryType, EventType

LISTED_IN_SLACK = 10

_TEST = "This is a test from toolledger. Alerts will arrive here."
_PREFIXES = {EventType.REOPENED.value: "Again: ", EventType.EXTENDED.value: "One more: "}
_SLACK_CHARACTERS = 590
"""Escaping makes a text five times as long at most, and Slack takes 3,000 characters."""


def webhook_body(delivery: DeliveryRow, alerts: Sequence[Alert], public_url: str) -> dict[str, Any]:
    own = {"workspace": delivery.workspace, "url": _page_of(delivery, public_url)}
    type: str
    data: Any
    if delivery.type == DeliveryType.EVENT:
        type, data = alerts[0].type, alerts[0]
    elif delivery.type == DeliveryType.DIGEST:
        type, data = "alerts.digest", own | {"count": delivery.event_count, "events": alerts}
    else:
        type, data = "alerts.test", own | {"title": _TEST}
    body: dict[str, Any] = to_builtins({"type": type, "timestamp": time_of(delivery.id), "data": data})
    return body


def slack_body(delivery: DeliveryRow, alerts: Sequence[Alert], public_url: str) -> dict[str, Any]:
    """Users' text goes only into `plain_text`, where Slack reads no markup, mention or link."""
    listed, page = alerts[:LISTED_IN_SLACK], _page_of(delivery, public_url)
    blocks = [block for alert in listed for block in (_heading(alert.url, _headline(alert)), _details(alert))]
    if delivery.event_count == 1:
        headline, page = _headline(alerts[0]), alerts[0].url
    elif delivery.type == DeliveryType.DIGEST:
        headline = f"{delivery.event_count:,} alerts in the workspace {delivery.workspace}"
        rest = delivery.event_count - len(listed)
        blocks = [_heading(page, headline), *blocks, *([_heading(page, f"and {rest:,} more")] if rest else [])]
    else:
        headline, blocks = _TEST, [_heading(page, _TEST)]
    return {"text": _linked(page, headline), "blocks": blocks, "unfurl_links": False}


FORMATS = {"webhook": webhook_body, "slack": slack_body}


def _page_of(delivery: DeliveryRow, public_url: str) -> str:
    return public_url + console_path(delivery.workspace, "alerts" if delivery.type == DeliveryType.TEST else "inbox")


def _headline(alert: Alert) -> str:
    return _PREFIXES.get(alert.type, "") + alert.title


def _heading(url: str, words: str) -> dict[str, Any]:
    return {"type": "section", "text": {"type": "mrkdwn", "text": f"*{_linked(url, words)}*", "verbatim": True}}


def _linked(url: str, words: str) -> str:
    return f"<{_escaped(url)}|{_escaped(words)}>"


def _details(alert: Alert) -> dict[str, Any]:
    names = (alert.workspace, alert.user, alert.client, alert.project, alert.server, alert.tool)
    text = _escaped(" ".join(" · ".join(filter(None, names)).split()))
    return {"type": "context", "elements": [{"type": "plain_text", "text": text, "emoji": False}]}


def _escaped(text: str) -> str:
    return escape(text[:_SLACK_CHARACTERS], quote=False)
