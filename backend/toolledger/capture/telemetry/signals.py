"""A span or a log record, and the steps by which a dialect makes a call, a prompt or usage of it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from operator import attrgetter
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.hashing import hash_of
from toolledger.common.ids import EPOCH
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import parsed, string
from toolledger.common.places import Place
from toolledger.common.sightings import Channel, EventKind, HookEvent, Kind, Outcome, Refusal, Sighting, Vantage
from toolledger.laptop.transcripts.entries import is_random
from toolledger.laptop.usage.reports import RequestUsage, UsageReport
from toolledger.rules.clients import framing_of, wire_tool
from toolledger.rules.clients.places import PLACE_MEMBER, place_in
from toolledger.rules.clients.results import as_result
from toolledger.wires.dialogue import Usage

Attributes: TypeAlias = dict[str, Json]

_TRACE_ID, _SPAN_ID = re.compile("[0-9a-f]{32}"), re.compile("[0-9a-f]{16}")
_SESSION_KEYS = ("gen_ai.conversation.id", "session.id", "conversation.id")
_EARLIEST_NS = 10**18  # in 2001
_end = attrgetter("end_ns")


class Signal(Struct, kw_only=True):
    name: str
    """A span's name, or a log record's event name."""
    scope: str
    resource: Attributes
    attributes: Attributes
    trace_id: str | None
    span_id: str | None = None
    parent_span_id: str | None = None
    start_ns: int = 0
    end_ns: int
    error: str | None = None
    """The message of a status that is an error."""
    events: dict[str, Attributes] = {}
    is_server: bool = False
    is_log_record: bool = False

    def text(self, *keys: str) -> str | None:
        return string(self.attributes, *keys)

    def required_text(self, *keys: str) -> str:
        if text := self.text(*keys):
            return text
        raise BadInput(f"{keys[0]} is missing")

    def count(self, *keys: str) -> int | None:
        """The first of these that is a whole number, or spells one."""
        texts = (str(self.attributes.get(key)).removesuffix(".0") for key in keys)
        return next((int(text) for text in texts if text.isascii() and text.isdigit() and len(text) < 16), None)

    def is_true(self, key: str) -> bool:
        return self.attributes.get(key) in (True, "true")

    @property
    def failure(self) -> str | None:
        """What the span says went wrong, if anything did."""
        if self.error is None and not self.text("error.type"):
            return None
        stated = next(filter(None, (string(event, "exception.message") for event in self.events.values())), None)
        return stated or self.error or self.text("error.type") or ""


class Input(NamedTuple):
    value: Json = None
    is_partial: bool = True


def input_in(arguments: Json) -> Input:
    """JSON that does not parse was cut at the sender's limit for an attribute."""
    if not isinstance(arguments, str):
        return Input(arguments, arguments is None)
    if not arguments.lstrip().startswith(("{", "[")):
        return Input(arguments, False)
    value = parsed(arguments)
    return Input(arguments) if value is None else Input(value, False)


class Batch:
    """The signals of one request. A span's relatives are mostly among them, but need not be."""

    def __init__(self, signals: Sequence[Signal], now: datetime, servers: Iterable[str]) -> None:
        self.signals, self._now, self._servers = signals, now, list(servers)

    @cached_property
    def _by_parent(self) -> dict[tuple[str | None, str | None], list[Signal]]:
        children = defaultdict(list)
        for signal in self.signals:
            children[signal.trace_id, signal.parent_span_id].append(signal)
        return children

    @cached_property
    def _by_id(self) -> dict[tuple[str | None, str | None], Signal]:
        return {(signal.trace_id, signal.span_id): signal for signal in self.signals if signal.span_id}

    @cached_property
    def _by_trace(self) -> dict[str | None, list[Signal]]:
        traces = defaultdict(list)
        for signal in sorted(self.signals, key=_end):
            traces[signal.trace_id].append(signal)
        return traces

    def ended_before(self, span: Signal) -> Iterator[Signal]:
        """The spans of its trace, the latest first."""
        trace = self._by_trace[span.trace_id]
        return (trace[place] for place in reversed(range(bisect_right(trace, span.start_ns, key=_end))))

    def children_of(self, span: Signal) -> list[Signal]:
        return self._by_parent.get((span.trace_id, span.span_id), [])

    def ancestry_of(self, signal: Signal) -> Iterator[Signal]:
        """The signal, its parent and so on, as far as they are here."""
        found: Signal | None = signal
        for _ in range(64):  # ids may run in a circle
            if found is None:
                return
            yield found
            found = self._by_id.get((signal.trace_id, found.parent_span_id))

    def session_of(self, signal: Signal) -> str | None:
        sessions = (span.text(*_SESSION_KEYS) for span in self.ancestry_of(signal))
        return next(filter(None, sessions), None) or string(signal.resource, *_SESSION_KEYS)

    def time_of(self, signal: Signal) -> datetime:
        if not _EARLIEST_NS < signal.end_ns < 2**64:
            raise BadInput("its time is missing, or is not in nanoseconds")
        if not signal.is_log_record and not (
            _TRACE_ID.fullmatch(signal.trace_id or "") and _SPAN_ID.fullmatch(signal.span_id or "")
        ):
            raise BadInput("its trace id must have 16 bytes, and its span id 8")
        return min(EPOCH + timedelta(microseconds=signal.end_ns // 1000), self._now)

    def call(
        self,
        signal: Signal,
        name: str,
        input: Input,
        *,
        outcome: Outcome | Refusal | None,
        client: str | None = None,
        server: str | None = None,
        namespace: str | None = None,
        call_id: str | None = None,
        result: Json = None,
        result_is_partial: bool = False,
        channel: Channel = Channel.SPAN,
    ) -> HookEvent:
        """Without an `outcome`, it is not known to have run. `client` is given for one whose hooks we know.

        The `name` is the model's for the tool, and a `server` helps to split it.
        """
        tool = wire_tool(client, name, input.value, namespace=namespace, servers=[server] if server else self._servers)
        partial: list[Literal["input", "result"]] = ["input"] if input.is_partial else []
        if result is None or result_is_partial:
            partial.append("result")
        if result is not None:
            result = as_result(document if isinstance(document := parsed(result), dict | list) else result)
            failed = outcome is Outcome.FAILED or result.get("isError") is True
            outcome = framing_of(client, tool, result, failed) or (Outcome.FAILED if failed else outcome)
            result = result | {"isError": True} if failed or outcome is Outcome.FAILED else result
        event = self._event(signal, EventKind.TOOL, client)
        event.call_id = call_id
        event.sighting = run = Sighting(
            kind=Kind.RUN if outcome else Kind.START,
            vantage=Vantage.TELEMETRY,
            channel=Channel.LOG_RECORD if signal.is_log_record else channel,
            at=event.at,
            tool=tool,
            delivery=_identity_of(signal),
            client=event.client,
            session_id=event.session_id,
            thread=signal.trace_id if _TRACE_ID.fullmatch(signal.trace_id or "") else None,
            trace_id=signal.trace_id,
            span_id=signal.span_id,
            parent_span_id=signal.parent_span_id if call_id or channel.is_mcp else None,
            place=event.place,
            call_id=call_id,
            result=result,
            outcome=outcome if isinstance(outcome, Outcome) else Outcome.FAILED if outcome else Outcome.UNKNOWN,
            duration_ms=_duration_ms(signal) if outcome else None,
            partial_parts=tuple(partial),
        )
        run.refuse(outcome if isinstance(outcome, Refusal) else None)
        return event

    def prompt(self, signal: Signal, client: str, text: str) -> HookEvent:
        event = self._event(signal, EventKind.PROMPT, client)
        event.text, event.delivery = text, _identity_of(signal)
        return event

    def usage(
        self,
        signal: Signal,
        counts: Usage,
        *,
        response_id: str | None,
        provider: str | None,
        model: str | None,
        client: str | None = None,
    ) -> UsageReport:
        """Two spans that name one response are one request, as are a span and the client's own record."""
        at, is_named = self.time_of(signal), bool(response_id and is_random(response_id))
        try:
            request = RequestUsage(
                id=response_id if response_id and is_named else f"{signal.trace_id} {signal.span_id}",
                is_response_id=is_named,
                at=(at - EPOCH) // timedelta(milliseconds=1),
                provider=provider,
                model=model,
                usage=counts,
            )
        except ValueError as error:
            raise BadInput(str(error)) from None
        session_id = self.session_of(signal) or signal.trace_id or ""
        return UsageReport(client=client or _service_of(signal), session_id=session_id, requests=[request])

    def _event(self, signal: Signal, kind: EventKind, client: str | None) -> HookEvent:
        return HookEvent(
            name=signal.name,
            kind=kind,
            at=self.time_of(signal),
            client=client or _service_of(signal),
            vantage=Vantage.TELEMETRY,
            session_id=self.session_of(signal),
            place=_place_of(signal.resource),
        )


Fact: TypeAlias = HookEvent | UsageReport


class Dialect(NamedTuple):
    recognises: Callable[[Signal], bool]
    """The first dialect that does gets the signal, even if it finds nothing in it."""
    read: Callable[[Signal, Batch], Fact | None]


def usage_of(*, prompt: int, output: int, cache_read: int, cache_write: int, is_long_lived: bool = False) -> Usage:
    """The conventions count cached tokens in the prompt's. A smaller prompt shows a sender that does not."""
    cached = cache_read + cache_write
    return Usage(
        input=prompt - cached if prompt >= cached else prompt,
        output=output,
        cache_read=cache_read,
        cache_write=cache_write,
        long_cache_write=cache_write if is_long_lived else 0,
    )


def _service_of(signal: Signal) -> str:
    return string(signal.resource, "service.name") or "unknown_service"


def _place_of(resource: Attributes) -> Place | None:
    added = {
        "machine": resource.get("host.name"),
        "remote": resource.get("vcs.repository.url.full"),
        "branch": resource.get("vcs.ref.head.name"),
    }
    return place_in({"cwd": resource.get("process.working_directory"), PLACE_MEMBER: added})


def _identity_of(signal: Signal) -> bytes:
    """A log record has no id, so it is known by all that it says."""
    if signal.is_log_record:
        return hash_of(str(signal.end_ns), jsondoc.canonical(signal.attributes))
    return hash_of(signal.trace_id or "", signal.span_id or "")


def _duration_ms(signal: Signal) -> float | None:
    if signal.is_log_record:
        return signal.count("duration_ms")
    return round((signal.end_ns - signal.start_ns) / 1e6, 3) if 0 < signal.start_ns <= signal.end_ns else None
