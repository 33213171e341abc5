"""How Codex words the output of a call that it did not run."""

import re

from toolledger.common.sightings import Refusal

_WORDINGS = {
    Refusal.UNKNOWN_TOOL: (r"unsupported (?:custom tool )?call",),
    Refusal.BAD_INPUT: (
        r"failed to parse function arguments|invalid arguments: ",
        r"apply_patch verification failed",
        r"MCP tool arguments must be a JSON object",
    ),
    Refusal.DENIED: (
        r"(?:Command|Tool call) blocked by PreToolUse hook",
        r"approval policy is ",
        r"(?:exec command|patch) rejected|rejected by user",
        r"(?:\w+ failed|execution error)\b(?s:.{0,20000}?)\bRejected\(",
        r"`(?s:.{0,20000}?)` rejected: ",
        r"This action was rejected due to unacceptable risk",
        r"(?:Wall time: .*\nOutput:\s*)?.{0,40}user (?:rejected|cancelled) MCP tool call",
    ),
}
_PATTERNS = {refusal: re.compile("|".join(wordings)) for refusal, wordings in _WORDINGS.items()}


def refusal_in(text: str) -> Refusal | None:
    return next((refusal for refusal, pattern in _PATTERNS.items() if pattern.match(text)), None)
