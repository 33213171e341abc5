"""What a client reported of one of its own tools' runs, read alike for every client."""

from typing import NamedTuple

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string
from toolledger.rules.artifacts.framing import Framed, unframed
from toolledger.rules.artifacts.previews import diffs

_DETAIL_KEYS = ("metadata", "details", "returnDisplay")


class Reported(NamedTuple):
    text: str
    """What the model was told."""
    result: Framed
    facts: dict[str, Json]
    """The client's own record, without the nesting that differs between clients."""
    failed: bool

    def streams(self) -> tuple[Framed, str]:
        """A command's output with its exit code, and what it wrote to stderr besides."""
        result, facts = self.result, self.facts
        code = next((facts[key] for key in ("exit_code", "exitCode", "exit") if type(facts.get(key)) is int), None)
        stdout, stderr = string(facts, "stdout") or "", string(facts, "stderr") or ""
        # The text for the model usually repeats both streams.
        if result.output.strip() in ("", f"{stdout.rstrip()}\n{stderr}".strip()):
            result = result._replace(output=stdout)
        elif stderr in result.output:
            stderr = ""
        return result if code is None else result._replace(exit_code=code), stderr

    def diff(self) -> tuple[list[str], list[str]]:
        """The client's own diff of an edit, which has line numbers, and the texts that it was read from."""
        if hunks := array(self.facts, "structuredPatch"):
            lines = diffs.hunk_lines(hunks)
            return lines, lines
        unified = string(self.facts, "fileDiff", "patch", "diff") or ""
        return (diffs.patch_lines(unified), [unified]) if "@@ -" in unified else ([], [])


def is_text(block: Json) -> bool:
    return member(block, "type") == "text" and type(block.get("text")) is str


def texts_of(body: Json) -> list[str]:
    return [block["text"] for block in array(body, "blocks") if is_text(block)]


def reported(body: Json, tool: str, client: str | None) -> Reported:
    data, failed = member(body, "structured_content"), member(body, "is_error") is True
    facts = dict(data) if type(data) is dict else {}
    for key in _DETAIL_KEYS:
        if type(facts.get(key)) is dict:
            facts = facts[key] | facts
    text = "\n".join(texts_of(body)) or string(facts, "output", "llmContent") or (data if type(data) is str else "")
    # The call may have another name than this copy of its result, which is framed as its own name says.
    return Reported(
        text, unframed(text, string(body, "tool_name") or tool, failed=failed, client=client), facts, failed
    )
