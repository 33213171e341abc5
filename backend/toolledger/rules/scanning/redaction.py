"""Replaces the secrets in one text, a window at a time."""

from collections.abc import Iterator

from toolledger.rules.scanning.allowance import Allowance
from toolledger.rules.scanning.detectors import SecretDetector
from toolledger.rules.scanning.findings import MARKER, MAX_SECRETS, Finding, Hit
from toolledger.rules.scanning.fingerprints import fingerprint_of
from toolledger.rules.scanning.patterns import utf8
from toolledger.rules.scanning.pieces import WINDOW, data_of_text, text_offset
from toolledger.rules.scanning.samples import sample_fingerprints
from toolledger.rules.scanning.secrets.rule import Rank
from toolledger.rules.scanning.secrets.tables import lead_in
from toolledger.rules.scanning.spread import MAX_KNOWN, KnownSecret, Spread, spellings
from toolledger.rules.scanning.views import plain

_BEHIND = 512
_AHEAD = 4096
_MAX_PASSES = 4
_MAX_IN_ONE_RUN = 100

_Stretch = tuple[int, int, list[Hit]]
"""Where one marker goes, and the hits for the secrets that it stands for."""

Located = dict[tuple[int, Finding], None]
"""Findings in order, each with the number of separators before it."""


class Redactor:
    """For one scan. It also redacts what `known` holds, and gathers in `learned` what its rules find."""

    def __init__(self, detector: SecretDetector, key: bytes, allowance: Allowance, known: Spread | None = None) -> None:
        self._detector, self._key, self.allowance, self.known = detector, key, allowance, known
        self.learned: dict[bytes, list[KnownSecret]] = {}

    def hits(self, data: bytes) -> list[Hit]:
        hits = self._detector.hits(data)
        if self.known:
            view = plain(data)
            hits += map(view.in_original, self.known.hits(self._key, view.data))
        return hits

    def redact(self, label: str, text: str, separator: str = "") -> tuple[str, Located]:
        """Each `separator` stays, so a secret that spans several items leaves a marker in each.

        A redaction can bring a name next to another value, so text is scanned again until it stays the same.
        """
        findings: Located = {}
        for _ in range(_MAX_PASSES):
            redacted = self._pass(label, text, separator, findings)
            if redacted is text:
                return text, findings
            text = redacted
        return _markers(text, 0, len(text), separator), findings

    def _pass(self, label: str, text: str, separator: str, findings: Located) -> str:
        redacted, copied, counted, line = "", 0, 0, 0
        for stretches in self._windows(label, text):
            parts: list[str] = []
            for start, end, hits in stretches:
                parts += text[copied:start], _markers(text, start, end, separator)
                line += text.count(separator, counted, start) if separator else 0
                copied, counted = end, start
                if len(findings) < MAX_SECRETS:
                    findings.update(((line, self._finding(hit)), None) for hit in hits)
            # Appending grows the string in place, where a join of all the parts would hold a second copy.
            redacted += "".join(parts)
        if not copied:
            return text
        for start in range(copied, len(text), WINDOW):
            redacted += text[start : start + WINDOW]
        return redacted

    def _finding(self, hit: Hit) -> Finding:
        secret = hit.secret or b""
        fingerprint = hit.fingerprint or fingerprint_of(self._key, secret)
        # A key of a known format is found anywhere as it is. The lines of a private key are not.
        needs_spreading = hit.rank not in (Rank.FORMAT, Rank.KNOWN) or b"\n" in secret
        if needs_spreading and secret not in self.learned and len(self.learned) < MAX_KNOWN:
            self.learned[secret] = list(spellings(self._key, secret, hit.rule, fingerprint))
        is_sample = fingerprint in sample_fingerprints(self._key)
        return Finding("secret", hit.rule, "low" if is_sample else "high", "", True, fingerprint)

    def _windows(self, label: str, text: str) -> Iterator[list[_Stretch]]:
        """The secrets that start in each window, by character offset."""
        start, ahead, lead = 0, _AHEAD, ""
        while start < len(text):
            self.allowance.count(min(len(text), WINDOW))
            stop = start + WINDOW
            left, right = max(start - _BEHIND, 0), stop + ahead
            origin = left - len(lead)
            stretches = [
                (max(origin + first, start), origin + last, hits)
                for first, last, hits in self._stretches("" if left else label, lead + text[left:right])
                if origin + first < stop and origin + last > start
            ]
            end = stretches[-1][1] if stretches else 0
            if right < len(text) and end > right - _BEHIND:
                ahead *= 4  # the last secret may go on past what was read
                continue
            yield stretches
            start, ahead = max(stop, end), _AHEAD
            if start < len(text) and (stretches or lead):  # clean text is spared a second search for headers
                lead = lead_in(lead + text[left : start - _BEHIND])

    def _stretches(self, label: str, text: str) -> Iterator[_Stretch]:
        view, offset = data_of_text(text, label), text_offset(label)
        data = utf8(text)
        hits = []
        for hit in self.hits(view):
            start, end = max(hit.start - offset, 0), min(hit.end - offset, len(data))
            if start < end and view[offset + start : offset + end].strip(b"\0\n"):
                hits.append(hit._replace(start=start, end=end, secret=hit.secret or data[start:end]))
        byte = character = 0
        for start, end, overlapping in _merged(hits):
            first = character + _characters(data[byte:start])
            byte, character = end, first + _characters(data[start:end])
            yield first, character, _naming(overlapping)


def _markers(text: str, start: int, end: int, separator: str) -> str:
    return separator.join([MARKER] * (text.count(separator, start, end) + 1)) if separator else MARKER


_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def _characters(data: bytes) -> int:
    return len(data.translate(None, _CONTINUATION_BYTES))


def _merged(hits: list[Hit]) -> list[_Stretch]:
    """Overlapping hits share one marker."""
    merged: list[_Stretch] = []
    for hit in sorted(hits, key=lambda hit: hit.start):
        if merged and hit.start < merged[-1][1]:
            start, end, overlapping = merged[-1]
            overlapping.append(hit)
            merged[-1] = start, max(end, hit.end), overlapping
        else:
            merged.append((hit.start, hit.end, [hit]))
    return merged


def _naming(overlapping: list[Hit]) -> list[Hit]:
    """The hit that knows its secret best. A run of base64 may hold several secrets, and has one hit for each."""
    best, *others = sorted(overlapping, key=lambda hit: (not hit.is_encoded, hit.rank, hit.start - hit.end))
    named = [best]
    for hit in others[:_MAX_IN_ONE_RUN]:
        secret = hit.secret or b""
        if hit.is_encoded and not any(secret in (one.secret or b"") or (one.secret or b"") in secret for one in named):
            named.append(hit)
    return named
