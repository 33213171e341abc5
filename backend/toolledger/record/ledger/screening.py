"""Nothing is stored unscanned: every value of a report passes through here on its way to the writer."""

import logging
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple
from uuid import UUID

from msgspec.structs import astuple

from toolledger.common.errors import TooLarge
from toolledger.common.hashing import hash_of
from toolledger.common.ids import conversation_id, new_id
from toolledger.common.jsondoc import Json, canonical, printable
from toolledger.common.principal import Principal
from toolledger.common.sightings import EventKind, HookEvent, Kind, Sighting, Tool, Vantage
from toolledger.record.ledger.known_secrets import Spreads
from toolledger.record.ledger.labels import EVENT_LABELS, SIGHTING_LABELS, labelled, places_in
from toolledger.record.ledger.matching import bare_match_of, match_of
from toolledger.record.ledger.report import Entry, Report, ScreenedEvent, ScreenedSighting
from toolledger.record.ledger.sliced_bodies import screen_sliced
from toolledger.record.ledger.stored_sightings import BodyRef, Missing, StoredSighting
from toolledger.rules import artifacts
from toolledger.rules.artifacts.slices import Outline
from toolledger.rules.artifacts.summaries import MAX_SUMMARY
from toolledger.rules.scanning import MARKER, Finding, ScanFailed, Scanned, Scanner, Spread, count_secrets
from toolledger.store.bodies import Body
from toolledger.wires.prompts import split

MAX_KEPT_BYTES = 8 * 1024 * 1024
_SMALL_BYTES = 8 * 1024
"""Below this, starting a scan costs more than walking the value a second time."""

_Labels = dict[str | None, str | None]

log = logging.getLogger(__name__)


class Kept(NamedTuple):
    value: Json
    body: Body
    findings: Sequence[Finding]


class Screen:
    def __init__(self, scanner: Scanner, match_key: bytes, max_retained_bytes: int | None = None) -> None:
        self._scanner, self._match_key, self._max_retained_bytes = scanner, match_key, max_retained_bytes

    def keep(self, value: Json, spread: Spread | None = None, tool_input: Json = None) -> Kept:
        """The value without media or secrets, and its canonical bytes. Raises ScanFailed."""
        return self._scanned(artifacts.strip_media(value), spread, tool_input)

    def _scanned(self, value: Json, spread: Spread | None, tool_input: Json) -> Kept:
        scanned = self._scanner.scan(value, spread, tool_input=tool_input)
        return Kept(scanned.value, Body(canonical(scanned.value)), scanned.findings)

    def _sliced(self, outline: Outline, body: Json, spread: Spread) -> Kept:
        value, data, findings = screen_sliced(self._scanner, outline, body, spread)
        return Kept(value, Body(data), findings)

    def labels(self, *texts: str | None) -> _Labels:
        """What to store for each of these names and ids. Two that differ only in a secret stay different."""
        distinct = set(filter(None, texts))
        stored: _Labels = {None: None, "": None}
        stored.update(zip(distinct, map(printable, distinct), strict=True))
        # Under the name that a response gives a call's id, so that most are known to be clean already.
        if not (unknown := self._scanner.not_cleared("id", distinct)):
            return stored
        try:
            scanned = [one["id"] for one in self._scanner.scan([{"id": text} for text in unknown]).value]
        except ScanFailed:
            if len(unknown) > 1:  # the ids beside a name that cannot be scanned must still join the call
                return stored | {text: self.labels(text)[text] for text in unknown}
            scanned = ["[not scanned]"]
        for text, clean in zip(unknown, scanned, strict=True):
            if clean != text:
                stored[text] = printable(f"{clean}#{hash_of(self._match_key, text).hex()[:12]}")
        return stored

    def stored_key(self, delivery: bytes) -> bytes:
        return hash_of(self._match_key, delivery)

    def report(self, principal: Principal, report: Report, spreads: Spreads | None = None, size: int = 0) -> Entry:
        """`size` is about its bytes. If one part holds a secret that a later part made known, all is screened again."""
        sightings = report.all_sightings
        if len(sightings) > 1 and not report.request and size < _SMALL_BYTES * len(sightings):
            # One pass over an import's batch notes the clean strings, which the many small scans then skip.
            self._scanner.clear([{"id": tuple(_names_and_ids_in(report))}, *map(_values_of, sightings)])
        spreads = spreads or Spreads(principal.workspace, principal.user)
        entry = self._entry(principal, report, spreads)
        learned = spreads.learned()
        if learned and any(self._scanner.holds_known_in_json(body.data, learned) for body in entry.bodies.values()):
            entry = self._entry(principal, report, spreads)
        entry.secrets = spreads.rows() if learned else []
        return entry

    def _entry(self, principal: Principal, report: Report, spreads: Spreads) -> Entry:
        entry, label = Entry(principal, report.request), self.labels(*_names_and_ids_in(report))

        def spread_of(source: Sighting | HookEvent, thread: str | None = None) -> Spread:
            is_live = source.vantage is not Vantage.TRANSCRIPT
            return spreads.of_session(label[source.session_id] or thread, source.at, is_live=is_live)

        for sighting in report.sightings:
            spread = spread_of(sighting, sighting.thread)
            entry.sightings.append(self._sighting(entry, sighting, new_id(sighting.at), label, spread))
        for event in report.events:
            id = new_id(event.sighting.at if event.sighting else event.at)
            spread = spread_of(event, event.sighting.thread if event.sighting else None)
            if _says_more_than_its_call(event):
                entry.events.append(self._event(entry, event, id, label, spread))
            if event.sighting:
                entry.sightings.append(self._sighting(entry, event.sighting, id, label, spread))
        entry.places = list(places_in(principal.user, (*report.sightings, *report.events), label))
        if report.session_place:
            conversation, at, place = report.session_place
            entry.places.append((conversation, at, labelled(place, self.labels(*astuple(place)))))
        entry.weigh()
        return entry

    def judged_input(self, user: str, sighting: Sighting) -> tuple[Scanned | None, bytes]:
        """What governance needs to know about a call's input: its scan, unless that failed, and its match."""
        try:
            scanned = self._scanner.scan(sighting.tool.input)
        except ScanFailed:
            scanned = None
        return scanned, match_of(self._match_key, user, sighting.tool)

    def _sighting(self, entry: Entry, sighting: Sighting, id: UUID, label: _Labels, spread: Spread) -> ScreenedSighting:
        tool, shown = sighting.tool, _shown(sighting.tool, label)
        # A history's input is only the model's own call, replayed.
        lacks_input = sighting.lacks_input or sighting.kind is Kind.HISTORY
        input, kept_input = (None, None) if lacks_input else self._input(entry, sighting, spread)
        may_lack_result = sighting.kind in (Kind.INTENT, Kind.START) or "result" in sighting.partial_parts
        has_result = sighting.result is not None or not may_lack_result
        result, kept_result = self._result(entry, sighting, shown, spread) if has_result else (None, None)
        labels: dict[str, Any] = {name: label[getattr(sighting, name)] for name in SIGHTING_LABELS}
        delivery = self.stored_key(sighting.delivery)
        stored = StoredSighting(
            id=id,
            kind=sighting.kind,
            vantage=sighting.vantage,
            at=sighting.at,
            delivery=delivery,
            # A part of an input could be that of any call.
            match=delivery if input and input.is_partial else match_of(self._match_key, entry.principal.user, tool),
            tool=label.get(shown.name, shown.name) or "",
            server=label.get(shown.server, shown.server),
            runs_script=tool.runs_script,
            thread=sighting.thread,
            request_id=sighting.request_id,
            position=sighting.position,
            incomplete=sighting.incomplete,
            decision=sighting.decision,
            is_framed=sighting.is_framed,
            by_provider=sighting.by_provider,
            hints=sighting.hints,
            channel=sighting.channel,
            place=sighting.place and labelled(sighting.place, label),
            refusal=sighting.refusal,
            outcome=sighting.outcome,
            basis=sighting.basis,
            handle=sighting.handle,
            started_at=sighting.started_at,
            duration_ms=sighting.duration_ms,
            overflowed=sighting.overflowed,
            input=input,
            result=result,
            bare_match=bare_match_of(self._match_key, entry.principal.user, sighting),
            **labels,
        )
        return ScreenedSighting(
            stored,
            input_findings=kept_input.findings if kept_input else (),
            result_findings=kept_result.findings if kept_result else (),
            retained_body=kept_result.value if kept_result and sighting.retained else None,
        )

    def _kept_input(self, sighting: Sighting, spread: Spread) -> Kept:
        """Reuses the scan that judged it, unless the input holds a secret or media."""
        given, judged = sighting.tool.input, sighting.input_scan
        value = artifacts.strip_media(given)
        if isinstance(judged, Scanned) and self._scanner.still_holds(judged, value, spread, tool_input=given):
            return Kept(value, Body(canonical(value)), judged.findings)
        return self._scanned(value, spread, given)

    def _input(self, entry: Entry, sighting: Sighting, spread: Spread) -> tuple[BodyRef, Kept | None]:
        is_partial = "input" in sighting.partial_parts
        if is_partial and sighting.tool.input is None:
            return BodyRef(None, missing=Missing.NOT_SENT, is_partial=True), None
        try:
            kept = self._kept_input(sighting, spread)
        except ScanFailed as error:
            log.error("an input was refused: %s", error)
            return BodyRef(None, missing=Missing.SCAN_FAILED), None
        missing = _hold(entry, kept.body, whole=False)
        summary = excerpt_of(artifacts.summarise_input(kept.value))
        size, secret_count = len(kept.body.data), count_secrets(kept.findings)
        return BodyRef(kept.body.digest, size, missing, secret_count, summary, is_partial=is_partial), kept

    def _result(self, entry: Entry, sighting: Sighting, tool: Tool, spread: Spread) -> tuple[BodyRef, Kept | None]:
        outline = sighting.result if isinstance(sighting.result, Outline) else Outline(sighting.result)
        is_partial = "result" in sighting.partial_parts
        normalised = artifacts.normalise(outline.value, tool, is_partial=is_partial)
        try:
            if outline.sliced:
                kept = self._sliced(outline, normalised.body, spread)
            else:
                kept = self._scanned(normalised.body, spread, tool.input)
        except ScanFailed as error:
            log.error("a result was refused: %s", error)
            return BodyRef(
                None, missing=Missing.SCAN_FAILED, type=normalised.type, is_structured=normalised.is_structured
            ), None
        if sighting.retained and len(kept.body.data) > (self._max_retained_bytes or len(kept.body.data)):
            raise TooLarge("the result is larger than max_bytes in [tools.artifacts]")
        description = artifacts.describe(normalised.type, kept.value, outline.count)
        ref = BodyRef(
            digest=kept.body.digest,
            size=len(kept.body.data),
            missing=_hold(entry, kept.body, whole=sighting.retained),
            secret_count=count_secrets(kept.findings),
            excerpt=excerpt_of(description.excerpt),
            type=normalised.type,
            kind=artifacts.artifact_kind(tool, normalised),
            title=excerpt_of(description.title),
            rows=description.row_count,
            is_structured=normalised.is_structured,
            retained=sighting.retained,
            is_partial=is_partial,
        )
        return ref, kept

    def _event(self, entry: Entry, event: HookEvent, id: UUID, label: _Labels, spread: Spread) -> ScreenedEvent:
        principal, session_id = entry.principal, label[event.session_id]
        row: dict[str, Any] = {
            "workspace": principal.workspace,
            "id": id,
            "user_name": principal.user,
            "client": event.client,
            "vantage": event.vantage,
            **{column: label[getattr(event, field)] for column, field in EVENT_LABELS.items()},
            "kind": event.kind,
            "conversation_id": session_id and conversation_id(principal.user, session_id),
            "delivery_key": self.stored_key(event.delivery) if event.delivery and not event.sighting else None,
        }
        row["name"] = row["name"] or ""
        screened = ScreenedEvent(row, (), event.sighting is not None)
        if event.text:
            try:
                kept = self.keep(event.text, spread)
            except ScanFailed as error:
                log.error("a prompt or reply was refused: %s", error)
                return screened
            screened.findings = kept.findings
            row["kind"], row["text_excerpt"] = said_in(event.kind, kept.value)
            row["text_digest"] = None if _hold(entry, kept.body, whole=False) else kept.body.digest
        return screened


def _says_more_than_its_call(event: HookEvent) -> bool:
    """That a hook fired is news. Any other entry for a call would only repeat its sighting."""
    return event.vantage is Vantage.HOOK or not event.sighting or bool(event.skill or event.text)


def _names_and_ids_in(report: Report) -> set[str]:
    texts = chain(*map(_texts_of, report.all_sightings), *map(_texts_of_event, report.events))
    places = {sighting.place for sighting in report.all_sightings} | {event.place for event in report.events}
    texts = chain(texts, *map(astuple, filter(None, places)))
    return set(filter(None, texts))


_labels_of = attrgetter(*SIGHTING_LABELS)
_texts_of_event = attrgetter(*EVENT_LABELS.values())


def _texts_of(sighting: Sighting) -> tuple[str | None, ...]:
    return sighting.tool.name, sighting.tool.server, _whole_name(sighting.tool), *_labels_of(sighting)


def _values_of(sighting: Sighting) -> Json:
    return sighting.tool.input, sighting.result.value if isinstance(sighting.result, Outline) else sighting.result


def _whole_name(tool: Tool) -> str | None:
    return tool.server and f"{tool.server}_{tool.name}"


def _shown(tool: Tool, label: _Labels) -> Tool:
    """Splitting a client's `server_tool` can cut a secret into two parts that each look harmless."""
    whole = label[_whole_name(tool)] or ""
    was_cut = whole.count(MARKER) > f"{label[tool.server]}{label[tool.name]}".count(MARKER)
    return Tool(whole, tool.input, MARKER) if was_cut else tool


def _hold(entry: Entry, body: Body, *, whole: bool) -> Missing | None:
    if len(body.data) > MAX_KEPT_BYTES and not whole:
        return Missing.TOO_LARGE
    entry.bodies[body.digest] = body
    return None


def said_in(kind: EventKind, text: str) -> tuple[EventKind, str | None]:
    """A scanned message's true kind, and its excerpt. A prompt's is the start of what was typed."""
    if kind is not EventKind.PROMPT:
        return kind, excerpt_of(text)
    typed, injected = split(text)
    return EventKind.NOTICE if injected and not typed else kind, excerpt_of(typed or text if injected else text)


def excerpt_of(text: str | None) -> str | None:
    return printable(text[:MAX_SUMMARY]) if text else None
