"""Replaces the secrets in one string, a window at a time."""

import hmac
import re
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

from toolledger.scanning.allowance import Allowance
from toolledger.scanning.detectors import SecretDetector
from toolledger.scanning.findings import MARKER, MAX_SECRETS, Finding, Hit
from toolledger.scanning.patterns import utf8
from toolledger.scanning.rules.tables import lead_in
from toolledger.scanning.views import WINDOW, text_offset, view_of

_BEHIND = 512
_AHEAD = 4096
_MAX_PASSES = 4
_MAX_FINGERPRINTED = 32 * 1024
_LAYOUT = re.compile(rb"\\+[nrt]?|[\s\"'`]")

_Secret = tuple[int, int, str, bytes]
"""Where it starts and ends, the rule that names it, and the bytes that identify it."""


class Redactor:
    def __init__(self, detector: SecretDetector, fingerprint_key: bytes) -> None:
        self._detector = detector
        self._key = fingerprint_key

    def fingerprint(self, secret: bytes) -> str:
        """Line breaks, quoting, escapes and a sentence's punctuation are no part of a secret."""
        bare = _LAYOUT.sub(b"", unquote_to_bytes(secret[:_MAX_FINGERPRINTED])).rstrip(b".,;:!?=")
        return hmac.digest(self._key, bare, "sha256")[:16].hex()

    def redact(self, label: str, text: str, allowance: Allowance) -> tuple[str, list[Finding]]:
        """A redaction can bring a name next to another value, so text is scanned again until it stays the same."""
        findings: dict[str, Finding] = {}
        for _ in range(_MAX_PASSES):
            redacted = self._pass(label, text, findings, allowance)
            if redacted is text:
                return text, list(findings.values())
            text = redacted
        return MARKER, list(findings.values())

    def _pass(self, label: str, text: str, findings: dict[str, Finding], allowance: Allowance) -> str:
        redacted, copied = "", 0
        for secrets in self._windows(label, text, allowance):
            parts: list[str] = []
            for start, end, rule, secret in secrets:
                parts += text[copied:start], MARKER
                copied = end
                if len(findings) < MAX_SECRETS:
                    fingerprint = self.fingerprint(secret)
                    findings.setdefault(fingerprint, Finding("secret", rule, "high", "", True, fingerprint))
            # Appending grows the string in place, where a join of all the parts would hold a second copy.
            redacted += "".join(parts)
        if not copied:
            return text
        for start in range(copied, len(text), WINDOW):
            redacted += text[start : start + WINDOW]
        return redacted

    def _windows(self, label: str, text: str, allowance: Allowance) -> Iterator[list[_Secret]]:
        """The secrets that start in each window, by character offset."""
        start, ahead, lead = 0, _AHEAD, ""
        while start < len(text):
            allowance.count(min(len(text), WINDOW))
            stop = start + WINDOW
            left, right = max(start - _BEHIND, 0), stop + ahead
            origin = left - len(lead)
            secrets = [
                (max(origin + first, start), origin + last, rule, secret)
                for first, last, rule, secret in self._secrets("" if left else label, lead + text[left:right])
                if origin + first < stop and origin + last > start
            ]
            end = secrets[-1][1] if secrets else 0
            if right < len(text) and end > right - _BEHIND:
                ahead *= 4  # the last secret may go on past what was read
                continue
            yield secrets
            start, ahead = max(stop, end), _AHEAD
            if start < len(text) and (secrets or lead):  # clean text is spared a second search for headers
                lead = lead_in(lead + text[left : start - _BEHIND])

    def _secrets(self, label: str, text: str) -> Iterator[_Secret]:
        view, offset = view_of([(label, text)]), text_offset(label)
        data = utf8(text)
        clipped = (
            hit._replace(start=max(hit.start - offset, 0), end=min(hit.end - offset, len(data)))
            for hit in self._detector.hits(view)
        )
        hits = [
            hit for hit in clipped if hit.start < hit.end and view[offset + hit.start : offset + hit.end].strip(b"\0\n")
        ]
        byte = character = 0
        for start, end, best in _merged(hits):
            first = character + _characters(data[byte:start])
            byte, character = end, first + _characters(data[start:end])
            yield first, character, best.rule, best.secret or data[best.start : best.end]


_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def _characters(data: bytes) -> int:
    return len(data.translate(None, _CONTINUATION_BYTES))


def _merged(hits: list[Hit]) -> list[tuple[int, int, Hit]]:
    """Overlapping hits share one marker."""
    merged: list[tuple[int, int, Hit]] = []
    for hit in sorted(hits):
        if merged and hit.start < merged[-1][1]:
            start, end, best = merged[-1]
            merged[-1] = start, max(end, hit.end), min(best, hit, key=lambda h: (h.rank, h.start - h.end))
        else:
            merged.append((hit.start, hit.end, hit))
    return merged
