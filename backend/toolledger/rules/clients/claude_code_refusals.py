"""How Claude Code words the error of a call that it did not run."""

import re

from toolledger.common.sightings import Refusal

_WRAPPED = r"(?:<tool_use_error>)?(?:Error: )?"
_WORDINGS = {
    Refusal.UNKNOWN_TOOL: ("No such tool available",),
    Refusal.INCOMPLETE: (
        r"The user doesn.t want to take this action right now",
        r"A PreToolUse hook deferred this call",
    ),
    Refusal.DENIED: (
        r"The user doesn.t want to proceed.{0,300}[Tt]he user said:",
        r"The agent proposed a plan that was rejected",
        r"User (?:rejected tool use|aborted)|Denied by (?:user|Bash prompt rule)",
        r"Permission (?:to use|for this|to (?:read|edit) .* has been denied|prompt was aborted)",
        r"Claude requested permissions? ",
        r"Tool (?:permission request failed|use is not allowed during compaction)",
        r"This (?:Bash )?command (?:requires approval|contains multiple operations|uses shell operators)",
        r".{0,1000} was blocked\. For security, Claude Code may only",
        r"(?:Compound c|C)ommands? (?:contains|that change directories|with cd)\b",
        r"Dangerous \w+ operation detected|sed command requires approval",
        r"File is (?:in a directory that is denied|covered by a Read deny rule)",
        r"Skill execution blocked by permission rules",
        r"(?:Hook )?PreToolUse:|\S+ operation blocked by hook",
        r"Execution stopped by (?:PreToolUse )?hook|Blocked by hook",
    ),
    Refusal.BAD_INPUT: (
        r"InputValidationError",
        # Early versions did not wrap a failed check of the input.
        r"String to replace not found|Found \d+ matches of the string to replace|No changes to make: old_string",
        r"File has (?:not been read yet|been modified since read)",
    ),
}
_PATTERNS = {refusal: re.compile(f"{_WRAPPED}(?:{'|'.join(wordings)})") for refusal, wordings in _WORDINGS.items()}
_FAILED_CHECK = re.compile(r"<tool_use_error>(?!Error calling tool)")
_REJECTION = re.compile(r"The user doesn.t want to proceed")
_CUT_OFF = re.compile(
    _WRAPPED + r"(?:\[Request interrupted by user|\[Tool result missing due to|Interrupted: the response"
    r"|Cancelled: parallel tool call|Sibling tool call errored|Streaming fallback)"
)


def refusal_in(text: str) -> Refusal | None:
    """For the text of a result that is marked as an error."""
    if known := next((refusal for refusal, pattern in _PATTERNS.items() if pattern.match(text)), None):
        return known
    return Refusal.BAD_INPUT if _FAILED_CHECK.match(text) and not is_cut_off(text) else None


def is_rejection(text: str) -> bool:
    """The user said no when asked, or else pressed Ctrl-C while it ran: the model is told the same."""
    return _REJECTION.match(text) is not None


def is_cut_off(text: str) -> bool:
    """These words are the same for a call that was running and for one that was still waiting."""
    return _CUT_OFF.match(text) is not None
