"""Every page that is timed, as (name, the console's query, its variables)."""

from datetime import UTC, datetime, timedelta

from bench.actors import RARE_TERM
from bench.growth.effect_pages import effect_pages
from bench.growth.sessions import MODELS, PROJECTS, SKILLS
from bench.texts import WORDS
from toolledger.common.ids import time_of

_CALL_PAIRS = """user+tool user+state user+failed user+search rare_user+rare_tool rare_user+failed rare_user+search
    tool+failed tool+state tool+search rare_tool+secrets session+tool client+state server+failed skill+tool
    old_day+user old_day+tool old_day+search project+risk project+commands project+user"""
_ARTIFACT_FILTERS = """all user rare_user tool rare_tool server session skill source kind type failed secrets search
    rare_search old_day all+user all+tool project user+tool user+kind type+rare_user"""
_CONVERSATION_SORTS = "STARTED DURATION TURNS TOOL_CALLS EXECUTED ARTIFACTS ERRORS TOKENS COST ACTIVE_TIME"
_MIDDLE = """SELECT * FROM tool_calls WHERE workspace = 'default' AND id >= first_id_of($1::bigint / 60)
    AND request_id IS NOT NULL AND artifact_digest IS NOT NULL AND tool = 'Bash' ORDER BY id LIMIT 1"""
_COMMONEST_SECRET = """SELECT fingerprint FROM (SELECT fingerprint FROM findings WHERE fingerprint IS NOT NULL
    ORDER BY workspace, id LIMIT 20) AS some_findings GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1"""


class Places:
    """Rows in the middle of a store. They are copies of the same rows at every size."""

    def __init__(self, product, facts, hours):
        self.ends = datetime.fromtimestamp(facts.ends_at, UTC)
        [self.call] = product.sql(_MIDDLE, facts.ends_at - (hours // 2 + 1) * 3600 + 1800)
        self.at, self.secret = time_of(self.call["id"]), product.value(_COMMONEST_SECRET)
        self.cursors = {}
        for name, field in _DEEP.items():
            query = f"query($until: DateTime) {{ {field}(filter: {{until: $until}}) {{ pageInfo {{ endCursor }} }} }}"
            self.cursors[name] = product.graphql(query, {"until": self.at.isoformat()})[field]["pageInfo"]["endCursor"]

    def last(self, days):
        return {"since": (self.ends - timedelta(days)).isoformat(), "until": self.ends.isoformat()}


_DEEP = {"ToolCalls": "toolCalls", "Artifacts": "artifacts", "Requests": "requests", "Findings": "findings"}
_DEEP["Conversations"] = "conversations"


def _filters(places):
    call = places.call
    return {
        "user": {"user": "dev-1"},
        "rare_user": {"user": "dev-16"},
        "absent_user": {"user": "dev-0"},
        "session": {"sessionId": call["session_id"]},
        "client": {"client": "codex"},
        "old_day": {"since": (places.at - timedelta(1)).isoformat(), "until": places.at.isoformat()},
        "conversation": {"conversationId": str(call["conversation_id"])},
        "failed": {"failedOnly": True},
        "skill": {"skill": SKILLS[1]},
        "tool": {"tool": "Bash"},
        "rare_tool": {"tool": "tool45"},
        "server": {"server": "github"},
        "builtin": {"builtin": True},
        "state": {"state": "UNATTESTED"},
        "intended": {"state": "INTENDED"},
        "inferred": {"correlation": "INFERRED"},
        "denied": {"verdict": "DENY"},
        "secrets": {"withSecrets": True},
        "retained": {"retainedOnly": True},
        "bypassed": {"counted": "BYPASSED"},
        "source": {"source": "PROXY"},
        "kind": {"kind": "FILE"},
        "type": {"type": "table"},
        "call_id": {"toolUseId": call["tool_use_id"]},
        "request": {"requestId": str(call["request_id"])},
        "digest": {"digest": call["artifact_digest"].hex()},
        "project": {"project": PROJECTS[0]},
        "rare_project": {"project": PROJECTS[12]},
        "absent_project": {"project": "none"},
        "risky": {"counted": "RISKY"},
        "risk": {"risk": "history-rewrite"},
        "absent_risk": {"risk": "publish"},
        "sent_after_secret": {"sentAfterSecret": True},
        "commands": {"counted": "COMMANDS"},
        "file_changes": {"counted": "FILE_CHANGES"},
        "file": {"project": PROJECTS[0], "file": f"src/{WORDS[0]}/{WORDS[0]}.py"},
        "program": {"effect": {"kind": "PROGRAM", "target": "git"}},
        "absent_target": {"effect": {"target": "/nowhere"}},
        "host_glob": {"effect": {"kind": "HOST", "target": "up.*"}},
        "path_glob": {"effect": {"target": "*/tests/*.py"}},
        "search": {"search": WORDS[20]},
        "uncommon_search": {"search": WORDS[3001]},
        "two_word_search": {"search": f"{WORDS[300]} {WORDS[301]}"},
        "rare_search": {"search": RARE_TERM},
        "absent_search": {"search": "qqqnowhere"},
    }


def _lists(places):
    filters = _filters(places)
    of_calls = " ".join(filters) + " " + _CALL_PAIRS
    filters |= {"all": {"showAll": True}, "model": {"model": MODELS[2]}, "provider": {"provider": "anthropic"}}
    filters |= {"scanner": {"scanner": "secret"}, "vantage": {"vantage": "GATEWAY"}, "30_days": places.last(30)}
    filters |= {"errors": {"withErrors": True}, "denials": {"withDenials": True}, "not_empty": {"hideEmpty": True}}
    filters["risks"] = {"withRisks": True}
    for query, names in {
        "ToolCalls": of_calls,
        "Artifacts": _ARTIFACT_FILTERS,
        "Requests": "user rare_user session conversation model provider failed old_day user+model rare_user+model "
        "project rare_project absent_project",
        "Findings": "user rare_user scanner vantage old_day project absent_project",
        "Secrets": "user rare_user old_day project",
        "Conversations": "user rare_user session client model skill search errors denials not_empty user+errors "
        "project rare_project risks",
        "Skills": "user 30_days project",
    }.items():
        yield query, query, {}
        for name in names.split():
            merged = {key: value for part in name.split("+") for key, value in filters[part].items()}
            yield f"{query}: {name.replace('_', ' ').replace('+', ' + ')}", query, {"filter": merged}
        if query in places.cursors:
            yield f"{query}: a deep page", query, {"after": places.cursors[query]}


def pages(places):
    yield from _lists(places)
    yield from effect_pages(places)
    for name, where in {"open": {}, "kind": {"kind": "secret"}, "absent project": {"project": "nowhere"}}.items():
        yield f"Inbox: {name}", "Inbox", {"status": "OPEN", "filter": where}
    yield "Devices", "Devices", {}
    for sort in _CONVERSATION_SORTS.split():
        yield f"Conversations: by {sort.lower()}", "Conversations", {"sort": sort}
    for name, where in {"1 day": places.last(1), "30 days": places.last(30), "user": {"user": "dev-1"}}.items():
        yield f"Conversations: {name}, by cost", "Conversations", {"filter": where, "sort": "COST"}
        for query in ("LeadingConversations", "LeadingSkills"):
            yield f"{query}: {name}", query, {"filter": where, "first": 6}
    for name, when in {"1 day": places.last(1), "30 days": places.last(30), "all time": {}}.items():
        yield f"Overview: {name}", "Overview", when | {"timeZone": "Europe/Zurich"}
        for split in ("MODEL", "USER"):
            yield f"Usage: {name}, by {split.lower()}", "Usage", when | {"timeZone": "Europe/Zurich", "splitBy": split}
    of_one_user = places.last(30) | {"user": "dev-1", "timeZone": "Europe/Zurich", "splitBy": "MODEL"}
    yield "Usage: 30 days, one user", "Usage", of_one_user
    for field in ("USER", "SESSION", "TOOL"):
        yield f"Suggestions: {field.lower()}", "Suggestions", {"field": field, "text": "e"}
    call, request, conversation = (str(places.call[name]) for name in ("id", "request_id", "conversation_id"))
    for query, variables in {
        "ToolCall": {"id": call},
        "Artifact": {"id": call},
        "Request": {"id": request},
        "RequestBodies": {"id": request},
        "SessionArtifacts": {"conversationId": conversation, "first": 50},
        "Conversation": {"id": conversation, "first": 100},
        "Trace": {"id": conversation, "first": 200},
        "Secret": {"fingerprint": places.secret},
    }.items():
        yield f"Detail: {query}", query, variables
