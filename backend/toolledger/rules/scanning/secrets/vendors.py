"""Keys of no known format that have only their vendor's name before them, as in `stripe,…`."""

import re

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.secrets.rule import Rank, Rule, captured
from toolledger.rules.scanning.secrets.shapes import is_token, starts_a_word

# No code hosts or registries: what follows their names is a commit or a digest, and their keys have prefixes.
_VENDORS = (
    "adafruit|adobe|airtable|algolia|alibaba|anthropic|asana|assemblyai|atlassian|auth0|aws|azure|beamer|bittrex"
    "|braintree|browserstack|clickhouse|cloudflare|cloudinary|codecov|cohere|coinbase|confluent|contentful|datadog"
    "|deepgram|deepseek|discord|dropbox|ebay|elevenlabs|etsy|fastly|finnhub|flickr|gemini|heroku|hubspot|intercom"
    "|kraken|kucoin|lark|launchdarkly|linkedin|looker|mailchimp|mailgun|mapbox|mattermost|messagebird|miro|mistral"
    "|netlify|newrelic|okta|openai|pagerduty|paypal|plaid|plivo|postmark|rapidapi|razorpay|sendbird|sendgrid|shopify"
    "|slack|snowflake|snyk|squarespace|stripe|sumologic|twilio|twitch|twitter|typeform|upstash|vercel|wiz|yandex"
    "|zendesk|zoho"
)
_LEAD = rf"""(?i)(?:{_VENDORS})(?:["']? *[,;|:=\t] *["']?|\w{{0,12}}\(["'])"""

_ID = re.compile(rb"[a-z]{2,8}_|chatcmpl-|[A-Z]{2}[0-9a-f]{32}\Z|[0-9a-f]{8}-[0-9a-f]{4}-|sha\d|0x")
_UNBROKEN = re.compile(rb"[A-Za-z0-9]{14}")


def _is_key(value: bytes) -> bool:
    """Neither one of the vendor's ids nor a model's name."""
    return is_token(value) and bool(_UNBROKEN.search(value)) and not _ID.match(value)


_KEY = captured("vendor-key", Rank.NAME, rf"{_LEAD}[\w+/-]{{20}}", rf"{_LEAD}([\w+/-]+=*)".encode(), _is_key)


def _read(view: bytes, start: int) -> Hit | None:
    return _KEY.read(view, start) if starts_a_word(view, start) else None


RULES = (Rule(_KEY.trigger, _read),)
