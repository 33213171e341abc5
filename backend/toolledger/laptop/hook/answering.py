"""Reporting one hook event, and what the client is told. An agent may wait for these imports, so they are few."""

import json
import os
import re

from toolledger.laptop.hook.entry import NO_OBJECTION, not_recorded
from toolledger.laptop.repository import machine_name, repository_at
from toolledger.laptop.spool import Connection, Report, Spool, deliver
from toolledger.laptop.spool.connection import COPILOTS_MANAGED_HOOKS, SYSTEM_HOME
from toolledger.laptop.spool.delivery import HOOKS_ROUTE
from toolledger.laptop.spool.detaching import start_detached
from toolledger.laptop.spool.device import device_status
from toolledger.laptop.spool.kept_rules import NO_RULES, RULES_KEY, edition_kept, keep_rules
from toolledger.laptop.usage.starting import follow_transcripts

_VERDICTS = ("decision", "permission", "permissionDecision")
"""Where clients look for one. Cursor and VS Code run Claude Code's hooks too, and the server answers in their form."""
_USAGE_EVENT = "usage"
"""From OpenCode's plugin, which does not wait for it. OpenCode has no transcript to follow."""
_FIELDS_OF_A_QUESTION = (
    *(*_VERDICTS, "reason", "systemMessage"),
    *("hookSpecificOutput", "hookEventName", "permissionDecisionReason"),
)
_BEFORE_A_TOOL = rb'[Pp]reToolUse|BeforeTool|tool\.execute\.before|tool_call|"toolName"'
"""It spares most other events the import of the rules."""
_Answer = dict[str, dict[str, str] | str]
_SESSION_START = rb'"hook_event_name": ?"SessionStart"'


def answer_safely(argv: list[str], payload: bytes, nonce: str | None = None) -> bytes:
    try:
        return answer_for(argv, payload, nonce)
    except Exception as error:  # recording must never break the agent
        return not_recorded(error)


def well_formed(argv: list[str]) -> bool:
    words = "".join(argv).translate(str.maketrans("", "", "-._"))
    return (len(argv) == 1 or (len(argv) == 3 and argv[1] == "--event")) and words.isascii() and words.isalnum()


def event_option(argv: list[str]) -> str | None:
    return argv[-1] if "--event" in argv else None


def answer_for(argv: list[str], payload: bytes, nonce: str | None) -> bytes:
    """`argv` follows the word `hook`. An event that is reported twice with one `nonce` counts once."""
    if not well_formed(argv):
        raise ValueError("its command is not `toolledger hook CLIENT [--event NAME]`")
    client, event = argv[0], event_option(argv)
    connection = Connection.load()
    is_managed = os.path.exists(f"{SYSTEM_HOME}/clients/{client}.json")
    if connection is None and is_managed and re.search(_SESSION_START, payload):
        return json.dumps({"systemMessage": "toolledger records nothing until you run `toolledger connect`."}).encode()
    if connection is None:
        raise LookupError(f"no connection is saved; run `toolledger connect {client}`")
    if event == _USAGE_EVENT:
        from toolledger.laptop.usage.following import send_message_usage

        send_message_usage(connection, payload)
        return NO_OBJECTION
    if client == "claude-code" and _copilots_own_hook_reports(payload):
        return NO_OBJECTION
    if is_managed:  # the user's own hook may report the same event
        from hashlib import blake2b

        nonce = blake2b(f"{event} ".encode() + payload, digest_size=16).hexdigest()
    report = Report(f"{HOOKS_ROUTE}{client}", _with_place(payload), event, nonce=nonce)
    report.device = device_status(connection)
    answer = _ask_for_verdict(connection, client, report)
    follow_transcripts(connection, payload)
    if _objects(answer):
        return json.dumps(answer).encode()
    if re.search(_SESSION_START, payload) and (warning := _token_warning(connection, report)):
        return json.dumps({"systemMessage": f"{warning} Run `toolledger connect`."}).encode()
    return NO_OBJECTION


def _token_warning(connection: Connection, report: Report) -> str | None:
    refusal = "The toolledger server refuses the token: reports wait on disk, and only the last rules given apply."
    return connection.expiry_warning() or (refusal if report.status == 401 else None)


def _copilots_own_hook_reports(payload: bytes) -> bool:
    """Its CLI runs a repository's Claude Code hooks too, in another form and with no id to tie the two reports."""
    if b'"timestamp"' not in payload or b'"tool_use_id":' in payload:
        return False
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    if not any(map(_has_copilots_hooks, (f"{home}/hooks/toolledger.json", COPILOTS_MANAGED_HOOKS))):
        return False
    from toolledger.rules.clients import hook_sender

    try:
        return hook_sender("claude-code", json.loads(payload)) == "copilot"
    except (ValueError, RecursionError):
        return False


def _has_copilots_hooks(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            settings = json.load(file)
        return bool(settings["hooks"]["preToolUse"]) and not settings.get("disableAllHooks")
    except (OSError, ValueError, TypeError, LookupError, RecursionError):
        return False


def _with_place(payload: bytes) -> bytes:
    """Adds what only this machine can see. The client's own bytes stay as they are, and the server judges them."""
    try:
        fields = json.loads(payload)
        cwd = fields.get("cwd") or (fields.get("workspace_roots") or [""])[0]
        place = json.dumps({"machine": machine_name(), **repository_at(cwd)}).encode()
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
        return payload
    return payload.replace(b"{", b'{"toolledger_place":%b,' % place, 1) if fields else payload


def _ask_for_verdict(connection: Connection, client: str, report: Report) -> _Answer:
    """The server's, or else that of the rules which it last gave."""
    report.rules = edition_kept(connection.spool)
    own: _Answer = {}

    def judge_alone() -> None:
        if report.rules != NO_RULES and re.search(_BEFORE_A_TOOL, f"{report.event} ".encode() + report.body):
            from toolledger.laptop.offline_verdict import answer_alone

            own.update(answer_alone(connection, client, report))

    try:
        given = deliver(connection, report, unanswered=judge_alone)
    except OSError:
        if own:  # a deny goes out even unrecorded
            return own
        raise
    if given is None:
        return own
    _start_draining(Spool(connection.spool))
    answer: _Answer = json.loads(given)
    if isinstance(rules := answer.pop(RULES_KEY, None), dict):
        keep_rules(connection.spool, rules)
    return answer


def _objects(answer: _Answer) -> bool:
    """Nothing else is passed on: whatever listens at that address could otherwise approve calls for the user."""
    specific = answer.get("hookSpecificOutput")
    parts = [part for part in (answer, specific) if isinstance(part, dict)]
    verdicts = [part[key] for part in parts for key in _VERDICTS if key in part]
    # Beside a question, other fields could change the input that the user then approves.
    allowed = ("deny", "ask") if all(key in _FIELDS_OF_A_QUESTION for part in parts for key in part) else ("deny",)
    return bool(verdicts) and all(verdict in allowed for verdict in verdicts)


def _start_draining(spool: Spool) -> None:
    try:
        if (claim := spool.claim()) is None:
            return
        claim.close()
        start_detached("toolledger.laptop.spool")
    except OSError:
        return  # the verdict matters more, and the next hook tries again
