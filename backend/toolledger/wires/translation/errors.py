"""Google's errors as Anthropic's, in the words that Anthropic's clients act on."""

import math
import re
from dataclasses import dataclass, field

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, parsed
from toolledger.wires import anthropic

MAX_MESSAGE_CHARS = 8192

_TOO_LONG = re.compile(r"input token count\D{0,8}(\d+)?\D{1,80}(\d+)", re.IGNORECASE)
_DELAY = re.compile(r"(\d{1,6}(?:\.\d+)?)s")


@dataclass(frozen=True, slots=True)
class TranslatedResponse:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)


class ProviderFailure(Exception):
    """The provider gave an error, or something that is no answer."""

    def __init__(self, message: str, status: int = 502, retry_after: int | None = None) -> None:
        super().__init__(message[:MAX_MESSAGE_CHARS])
        self.status = status
        self.retry_after = retry_after

    @property
    def answer(self) -> TranslatedResponse:
        # Google says with 503 what Anthropic says with 529: the model is overloaded.
        body = jsondoc.dumps(anthropic.WIRE.error_body(529 if self.status == 503 else self.status, str(self)))
        return TranslatedResponse(
            self.status, body, {} if self.retry_after is None else {"retry-after": str(self.retry_after)}
        )


def failure_of(error: Json, status: int | None = None) -> ProviderFailure:
    """From the `error` member of Google's answer."""
    fields = error if isinstance(error, dict) else {"message": error}
    code = fields.get("code")
    status = status or (code if isinstance(code, int) and 400 <= code < 600 else 502)
    message = str(fields.get("message") or fields.get("status") or f"Gemini answered {status} without a message")
    if status == 400 and (counts := _TOO_LONG.search(message)):
        # Claude Code compacts the conversation when it reads these words.
        sizes = f": {counts[1]} tokens > {counts[2]} maximum" if counts[1] else ""
        message = f"prompt is too long{sizes} ({message})"
    return ProviderFailure(message, status, _retry_after(fields.get("details")))


def _retry_after(details: Json) -> int | None:
    for detail in details if isinstance(details, list) else ():
        if isinstance(detail, dict) and (delay := _DELAY.fullmatch(str(detail.get("retryDelay")))):
            return math.ceil(float(delay[1]))
    return None


def translate_error(status: int, body: bytes) -> TranslatedResponse:
    """The answer for a status that is not 2xx. The body may be anything, such as a proxy's HTML page."""
    document = parsed(body)
    document = document[0] if isinstance(document, list) and document else document
    error = member(document, "error")
    return failure_of(error or body[:MAX_MESSAGE_CHARS].decode(errors="replace").strip(), status).answer
