"""The requests in one client's file, each with the fullest counts that any line gives for it."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from toolledger.common.errors import BadInput
from toolledger.laptop.usage.claude_code import ClaudeCode
from toolledger.laptop.usage.codex import Codex
from toolledger.laptop.usage.copilot import Copilot
from toolledger.laptop.usage.gemini_cli import GeminiCli
from toolledger.laptop.usage.opencode import OpenCode
from toolledger.laptop.usage.pi import Pi
from toolledger.laptop.usage.reader import Metered, UsageReader, milliseconds_of
from toolledger.laptop.usage.reports import MAX_REPORT_REQUESTS, RequestUsage, UsageReport
from toolledger.rules.clients.fields import Fields
from toolledger.rules.clients.versions import as_version


class Meter:
    def __init__(self, path: Path = Path()) -> None:
        self._readers: list[UsageReader] = [Copilot(path), GeminiCli(path), Pi(path), OpenCode(), ClaudeCode(), Codex()]
        self._reader: UsageReader | None = None
        self._best: dict[str, Metered] = {}
        self._news: dict[str, None] = {}
        self._cwds: dict[str, str | None] = {}
        self._ends: defaultdict[str, int] = defaultdict(int)
        self._last_dated: Fields | None = None

    @property
    def client(self) -> str | None:
        return self._reader.client if self._reader else None

    def note(self, record: Fields) -> None:
        """Raises BadInput for a record whose usage cannot be read."""
        self._reader = self._reader or next((one for one in self._readers if one.recognises(record)), None)
        self._last_dated = record if record.value("timestamp") else self._last_dated
        try:
            for metered in self._reader.read(record) if self._reader else ():
                self._add(metered)
        except ValueError as error:
            raise BadInput(str(error)) from None

    def _add(self, new: Metered) -> None:
        request, session_id = new.request, new.session_id
        self._cwds[session_id] = self._cwds.get(session_id) or new.cwd
        self._ends[session_id] = max(self._ends[session_id], request.at)
        if not request.tokens:  # no request uses none, so these zeros stand for counts that never came
            new = new._replace(request=replace(request, usage=None))
        if known := self._best.get(request.id):
            fuller = max(known, new, key=lambda one: one.request.tokens).request
            new = known._replace(request=replace(fuller, at=min(request.at, known.request.at)))
        if new != known:
            self._best[request.id], self._news[request.id] = new, None

    def take_news(self) -> list[UsageReport]:
        """The requests that are new or have changed since the last call."""
        by_session = defaultdict[str, list[RequestUsage]](list)
        versions = {}
        for session_id, _, request, version in map(self._best.__getitem__, self._news):
            by_session[session_id].append(request)
            versions[session_id] = version
        self._news.clear()
        return [
            UsageReport(
                client=self.client or "",
                client_version=as_version(versions[session_id]),
                session_id=session_id,
                session_until=self._end_of(session_id),
                place={"cwd": self._cwds[session_id]},
                requests=requests[start : start + MAX_REPORT_REQUESTS],
            )
            for session_id, requests in by_session.items()
            for start in range(0, len(requests), MAX_REPORT_REQUESTS)
        ]

    def _end_of(self, session_id: str) -> int:
        """What follows a file's last request is of that request's session."""
        end = self._ends[session_id]
        with suppress(BadInput):
            if self._last_dated and end == max(self._ends.values()):
                return max(end, milliseconds_of(self._last_dated))
        return end
