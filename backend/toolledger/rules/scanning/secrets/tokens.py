"""Tokens that say what they are. Lengths are left open, since vendors change them."""

import re

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.secrets.randomness import is_random
from toolledger.rules.scanning.secrets.rule import SAMPLE, Rank, Rule, captured
from toolledger.rules.scanning.secrets.shapes import is_filler, starts_a_word

_ALNUM = r"[A-Za-z0-9]"
_URLSAFE = r"[A-Za-z0-9_-]"
_BASE64 = r"[A-Za-z0-9+/=_-]"
_HEX = r"[0-9a-f]"

# The rule's name, the prefix, the characters after it, and how many there are at least. Longer prefixes come first.
_PREFIXED = (
    ("anthropic-api-key", r"sk-ant-", _URLSAFE, 20),
    ("openrouter-api-key", r"sk-or-v1-", _ALNUM, 32),
    ("openai-api-key", r"sk-(?:proj|svcacct|admin|None)-", _URLSAFE, 20),
    ("secret-key", r"sk-", _URLSAFE, 24),
    ("stripe-secret-key", r"[sr]k_(?:live|test|prod)_", _ALNUM, 16),
    ("secret-key", r"sk_", _ALNUM, 32),
    ("webhook-signing-secret", r"whsec_", r"[A-Za-z0-9+/=]", 24),
    ("github-token", r"gh[pousr]_", _ALNUM, 20),
    ("github-token", r"github_pat_", r"\w", 30),
    ("gitlab-token", r"gl(?:pat|dt|rt|ptt|cbt|oas|soat|ft|imt|agent|ffct)-", _URLSAFE, 18),
    ("slack-token", r"(?:xoxe\.)?(?:xox[abcdeoprs]|xapp)-", _URLSAFE, 18),
    ("google-api-key", r"AIza", _URLSAFE, 33),
    ("google-oauth-secret", r"GOCSPX-", _URLSAFE, 20),
    ("google-access-token", r"ya29\.(?:c\.)?", _URLSAFE, 24),
    ("google-refresh-token", r"1//0", _URLSAFE, 36),
    ("aws-bedrock-key", r"ABSK|bedrock-api-key-", r"[A-Za-z0-9+/=]", 60),
    ("aws-session-token", r"IQoJb3JpZ2lu|FwoGZXIvYXdz|FQoGZXIvYXdz", r"[A-Za-z0-9+/=]", 60),
    ("alibaba-access-key-id", r"LTAI", _ALNUM, 16),
    ("huggingface-token", r"hf_|api_org_", _ALNUM, 30),
    ("groq-api-key", r"gsk_", _ALNUM, 32),
    ("xai-api-key", r"xai-", _ALNUM, 40),
    ("perplexity-api-key", r"pplx-", _ALNUM, 32),
    ("replicate-token", r"r8_", _ALNUM, 32),
    ("nvidia-api-key", r"nvapi-", _URLSAFE, 32),
    ("pinecone-api-key", r"pcsk_", r"\w", 32),
    ("langsmith-key", r"lsv2_(?:pt|sk)_", r"\w", 32),
    ("tavily-api-key", r"tvly-(?:dev-|prod-)?", _ALNUM, 24),
    ("npm-token", r"npm_", _ALNUM, 30),
    ("pypi-token", r"pypi-Ag", _URLSAFE, 30),
    ("rubygems-key", r"rubygems_", _HEX, 32),
    ("nuget-api-key", r"oy2", r"[a-z0-9]", 43),
    ("docker-token", r"dckr_[po]at_", _URLSAFE, 20),
    ("artifactory-token", r"AKCp|cmVmdGtu", _ALNUM, 50),
    ("sendgrid-api-key", r"SG\.[\w-]{16,32}\.", _URLSAFE, 16),
    ("mailgun-api-key", r"key-", _HEX, 32),
    ("brevo-api-key", r"x(?:key|smtp)sib-", _URLSAFE, 40),
    ("resend-api-key", r"re_[A-Za-z0-9]{8}_", _ALNUM, 20),
    ("twilio-api-key", r"SK", _HEX, 32),
    ("shopify-token", r"shp(?:at|ca|pa|ss)_", _ALNUM, 30),
    ("square-token", r"sq0(?:atp|csp)-", _URLSAFE, 20),
    ("braintree-token", r"access_token\$(?:production|sandbox)\$[a-z0-9]{16}\$", _HEX, 32),
    ("digitalocean-token", r"do[opr]_v1_", _ALNUM, 40),
    ("heroku-api-key", r"HRKU-", _URLSAFE, 30),
    ("netlify-token", r"nf[pcoub]_", _ALNUM, 32),
    ("fly-token", r"fo1_|fm[12][ar]?_", _BASE64, 40),
    ("supabase-key", r"sbp_|sb_secret_", _URLSAFE, 24),
    ("planetscale-token", r"pscale_(?:tkn|pw|oauth)_", _URLSAFE, 24),
    ("databricks-token", r"dapi", _HEX, 32),
    ("vault-token", r"hv[sbr]\.", _URLSAFE, 24),
    ("doppler-token", r"dp\.(?:pt|ct|sa|scim|audit|st(?:\.[a-z0-9_-]{2,35})?)\.", _ALNUM, 32),
    ("pulumi-token", r"pul-", _HEX, 40),
    ("tailscale-key", r"tskey-", _URLSAFE, 20),
    ("age-secret-key", r"AGE-SECRET-KEY-1", _ALNUM, 40),
    ("1password-token", r"ops_eyJ", _BASE64, 40),
    ("grafana-token", r"glsa_|glc_|eyJrIjoi", _BASE64, 30),
    ("sentry-token", r"sntry[su]_", _BASE64, 40),
    ("new-relic-key", r"NR(?:AK|II|AA|JS)-", _URLSAFE, 19),
    ("sonar-token", r"sq[upa]_", _HEX, 40),
    ("circleci-token", r"CCI(?:PAT|PRJ)_", r"\w", 40),
    ("buildkite-token", r"bk[ua]a_", _ALNUM, 40),
    ("atlassian-token", r"AT[AC]TT3", r"[A-Za-z0-9=_-]", 40),
    ("linear-api-key", r"lin_(?:api|oauth)_", _ALNUM, 32),
    ("notion-token", r"ntn_|secret_", _ALNUM, 40),
    ("figma-token", r"figd_", _URLSAFE, 30),
    ("postman-api-key", r"PMAK-", _URLSAFE, 40),
    ("hubspot-token", r"pat-(?:na|eu)\d-", r"[0-9a-f-]", 36),
    ("posthog-api-key", r"phx_", _ALNUM, 32),
    ("dropbox-token", r"sl\.(?:u\.)?", _URLSAFE, 100),
    ("facebook-token", r"EAA[A-Z]", _ALNUM, 80),
    ("ebay-token", r"v\^1\.1#i\^1#", r"[A-Za-z0-9+/=#^]", 60),
    ("ebay-token", r"AgAAAA\*\*AQAAAA\*\*", r"[A-Za-z0-9+/=*]", 60),
    ("airtable-token", r"pat[A-Za-z0-9]{14}\.", _HEX, 64),
    # The catalogue has these too, but reports each only beside its account's id or host.
    ("salesforce-token", r"00D[A-Za-z0-9]{12,15}!", r"[A-Za-z0-9._-]", 60),
    ("ramp-client-secret", r"ramp_sec_", _ALNUM, 40),
    ("aikido-client-secret", r"AIK_SECRET_", _ALNUM, 40),
    ("canva-client-secret", r"cnvca", _URLSAFE, 40),
    ("packagist-token", r"packagist_(?:ort|out|acs)_", _HEX, 60),
    ("mongodb-atlas-secret", r"mdb_sa_sk_", _URLSAFE, 40),
    ("mapbox-token", r"sk\.eyJ[\w-]{20,200}\.", _URLSAFE, 20),
)

_MORE_BASE64 = re.compile(rb"[+/][A-Za-z0-9+/]{40}")


def _prefixed(name: str, prefix: str, characters: str, least: int) -> Rule:
    pattern = re.compile(f"(?:{prefix})({characters}{{{least},}})".encode())

    def read(view: bytes, start: int) -> Hit | None:
        sample = pattern.match(view, start, start + 2 * SAMPLE) if starts_a_word(view, start) else None
        if not sample or not _is_generated(sample[1][:SAMPLE], sample.start(1) - start):
            return None
        end = (pattern.match(view, start) or sample).end()
        return None if _MORE_BASE64.match(view, end) else Hit(start, end, name, Rank.FORMAT)

    return Rule(f"(?:{prefix}){characters}{{{min(least, 12)}}}", read)


_UNLIKE_WORDS = re.compile(rb"[A-Za-z]\d+[A-Za-z]|[a-z][A-Z]{2}|[A-Z0-9]{18}")


def _is_generated(body: bytes, prefix_length: int) -> bool:
    """The longer the prefix, the less proof it takes."""
    return not is_filler(body) and (is_random(body) or (prefix_length > 3 and bool(_UNLIKE_WORDS.search(body))))


def _shaped(name: str, trigger: str, pattern: bytes) -> Rule:
    return captured(name, Rank.FORMAT, trigger, pattern, lambda value: not is_filler(value))


def _ending(name: str, trigger: str, head: bytes, tail: bytes) -> Rule:
    """For a token whose mark is not at its start: `head` is what comes before the trigger."""
    before, after = re.compile(rb"(?:%s)\Z" % head), re.compile(tail)

    def read(view: bytes, start: int) -> Hit | None:
        last = after.match(view, start)
        first = last and before.search(view, max(start - 48, 0), start)
        if not last or not first or not is_random(view[first.start() : last.end()][:SAMPLE]):
            return None
        return Hit(first.start(), last.end(), name, Rank.FORMAT)

    return Rule(trigger, read)


_AWS_KEY_ID = re.compile(rb"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])")
_AWS_SECRET = re.compile(rb"(?<![A-Za-z0-9/+])[A-Za-z0-9/+]{40}(?![A-Za-z0-9/+=])")


def _aws_key_id(view: bytes, start: int) -> Hit | None:
    match = _AWS_KEY_ID.match(view, start)
    if not match or not starts_a_word(view, start) or is_filler(match[0]):
        return None
    return Hit(start, match.end(), "aws-access-key-id", Rank.FORMAT)


def _aws_secret_after_its_id(view: bytes, start: int) -> Hit | None:
    match = _AWS_SECRET.search(view, start + 20, start + 160)
    if not match or match.end() == start + 160 or b"\x1e" in view[start : match.start()]:
        return None
    is_secret = is_random(match[0]) and not match[0].islower() and not is_filler(match[0])
    return Hit(*match.span(), "aws-secret-access-key", Rank.CARRIER) if is_secret else None


_CLICKHOUSE_SECRET = re.compile(rb"4b1d(?![0-9a-f]{38})[A-Za-z0-9]{38}(?![A-Za-z0-9]|[+/][A-Za-z0-9+/]{20})")


def _clickhouse_secret(view: bytes, start: int) -> Hit | None:
    """One hash in 65,536 has the same prefix, so the length is fixed and plain hexadecimal is no key."""
    match = _CLICKHOUSE_SECRET.match(view, start)
    if not match or not starts_a_word(view, start) or is_filler(match[0]):
        return None
    return Hit(start, match.end(), "clickhouse-cloud-secret", Rank.FORMAT)


_EBAY_SECRET = r"(?:PRD|SBX)-[0-9a-f]{8,12}(?:-[0-9a-f]{4}){3}-[0-9a-f]{4,12}"
_AWS_TRIGGER = r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}"

RULES = (
    *(_prefixed(*row) for row in _PREFIXED),
    Rule(_AWS_TRIGGER, _aws_key_id),
    Rule(_AWS_TRIGGER, _aws_secret_after_its_id),
    _shaped(
        "jwt",
        r"eyJ[\w-]{8}",
        rb"eyJ[\w-]{8,2000}+={0,2}\.(?:eyJ[\w-]{4,}+={0,2}(?:\.[\w-]++)?|[\w-]*+(?:\.[\w-]{8,}+){3})",
    ),
    _shaped("slack-webhook", r"hooks\.slack\.com/", rb"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{24,})"),
    _shaped("discord-webhook", r"\.com/api/webhooks/\d", rb"\.com/api/webhooks/\d{1,24}/([\w-]{40,})"),
    _ending("telegram-bot-token", r":AA[\w-]{32}", rb"\d{8,12}", rb":AA[\w-]{32,}"),
    _ending("discord-bot-token", r"\.[\w-]{6}\.[\w-]{27}", rb"[MNO][\w-]{22,27}", rb"\.[\w-]{6}\.[\w-]{27,}"),
    _ending("mailchimp-api-key", r"-us\d\d?\b", rb"(?<![0-9a-f])[0-9a-f]{32}", rb"-us\d\d?"),
    _ending("terraform-token", r"\.atlasv1\.", rb"[A-Za-z0-9]{14}", rb"\.atlasv1\.[\w=-]{40,}"),
    # The catalogue reports these only beside their account's id.
    Rule(r"4b1d[A-Za-z0-9]{12}", _clickhouse_secret),
    _shaped("ebay-client-secret", r"(?:PRD|SBX)-[0-9a-f]{8}", _EBAY_SECRET.encode()),
    _ending("tableau-token", r"==:[A-Za-z0-9]{12}", rb"[A-Za-z0-9+/]{22}", rb"==:[A-Za-z0-9]{32}\b"),
    _ending("azure-client-secret", r"Q~[\w~.-]{30}", rb"[\w~.-]{3}\d", rb"Q~[\w~.-]{30,33}[\w~-]"),
)
