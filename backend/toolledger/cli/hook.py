"""`toolledger hook CLIENT`. An agent waits for it twice a tool call, so it runs before click is imported."""

import json
import re
import signal
import sys

from toolledger.laptop.repository import machine_name, repository_at
from toolledger.laptop.spool import Connection, Report, Spool, deliver
from toolledger.laptop.spool.delivery import HOOKS_ROUTE
from toolledger.laptop.spool.detaching import start_detached
from toolledger.laptop.spool.kept_rules import NO_RULES, RULES_KEY, edition_kept, keep_rules
from toolledger.laptop.usage.starting import follow_transcripts

INPUT_SECONDS = 5
USAGE = """\
Usage: toolledger hook CLIENT [--event NAME]

  Report one hook payload from standard input, and print {} or the client's deny or ask.
  While the server is away the report waits on disk, sealed, and the last rules apply.
  `toolledger connect` sets this up.

Options:
  --event NAME  The hook's name, for payloads that lack one.
"""
_NO_OBJECTION = b"{}"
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


def main(argv: list[str]) -> int:
    """`argv` follows the word `hook`. The status is never 2, which clients take as a deny."""
    if "--help" in argv:
        sys.stdout.write(USAGE)
        return 0
    if not _well_formed(argv):
        sys.stderr.write(USAGE)
        return 1
    try:
        answer = _report(argv[0], argv[2] if argv[1:] else None)
    except Exception as error:  # recording must never break the agent
        sys.stderr.write(f"toolledger: this hook was not recorded: {error}\n")
        answer = _NO_OBJECTION
    sys.stdout.buffer.write(answer + b"\n")
    return 0


def _well_formed(argv: list[str]) -> bool:
    words = "".join(argv).translate(str.maketrans("", "", "-._"))
    return (len(argv) == 1 or (len(argv) == 3 and argv[1] == "--event")) and words.isascii() and words.isalnum()


def _report(client: str, event: str | None) -> bytes:
    payload = _read_input()
    connection = Connection.load()
    if connection is None:
        raise LookupError(f"no connection is saved; run `toolledger connect {client}`")
    if event == _USAGE_EVENT:
        from toolledger.laptop.usage.following import send_message_usage

        send_message_usage(connection, payload)
        return _NO_OBJECTION
    answer = _ask_for_verdict(connection, client, Report(f"{HOOKS_ROUTE}{client}", _with_place(payload), event))
    follow_transcripts(connection, payload)
    if _objects(answer):
        return json.dumps(answer).encode()
    if re.search(_SESSION_START, payload) and (warning := connection.expiry_warning()):
        return json.dumps({"systemMessage": f"{warning} Run `toolledger connect {client}`."}).encode()
    return _NO_OBJECTION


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


def _read_input() -> bytes:
    def give_up(*_: object) -> None:
        raise TimeoutError(f"standard input was still open after {INPUT_SECONDS} s")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(INPUT_SECONDS)
    try:
        return sys.stdin.buffer.read()
    finally:
        signal.alarm(0)


def _start_draining(spool: Spool) -> None:
    try:
        if (claim := spool.claim()) is None:
            return
        claim.close()
        start_detached("toolledger.laptop.spool")
    except OSError:
        return  # the verdict matters more, and the next hook tries again
