"""The scan of one value, from its strings to the redacted copy."""

from bisect import bisect_right
from functools import partial
from pathlib import Path

from toolledger.hashing import hash_of
from toolledger.jsondoc import Json
from toolledger.scanning.allowance import Allowance
from toolledger.scanning.cleared import Cleared
from toolledger.scanning.detectors import SecretDetector
from toolledger.scanning.findings import MAX_FINDINGS, Finding, ScanFailed, Scanned
from toolledger.scanning.patterns import utf8
from toolledger.scanning.redaction import Redactor
from toolledger.scanning.safety import Safety
from toolledger.scanning.settings import ScanSettings
from toolledger.scanning.views import WINDOW, Piece, piece_offsets, text_offset, view_of
from toolledger.scanning.walk import Gatherer, Reading, Rewriter

RULES_EDITION = 2
"""Raise it when the rules or the catalogue find more than before. Servers then rescan what they hold."""


class Scanner:
    """Safe to share between threads. `cache_dir` holds compiled rules, and never scanned text."""

    def __init__(self, settings: ScanSettings, *, fingerprint_key: bytes, cache_dir: Path) -> None:
        self._detector = SecretDetector(settings.compiled_patterns(), cache_dir)
        self._redactor = Redactor(self._detector, fingerprint_key)
        self._safety = Safety(settings.jailbreak_phrases)
        self._cleared = Cleared()
        self.edition = f"{RULES_EDITION}-{hash_of(fingerprint_key, *settings.operator_patterns()).hex()[:12]}"
        """Changes with the built-in rules and the operator's patterns."""

    def scan(self, value: Json, allowance: Allowance | None = None) -> Scanned:
        """The value is never changed, and comes back as the same object when it holds no secret.

        The slices of one larger value share an `allowance`.
        """
        try:
            readings: dict[Piece, Reading] = {}
            Gatherer(partial(self._read, readings, {}, allowance or Allowance()), self._cleared.texts).gather(value)
            if not readings:
                return Scanned(value)
            rewriter = Rewriter(readings)
            redacted = rewriter.rewrite("", value)
            return Scanned(redacted, rewriter.findings.redacted_first())
        except BaseException as error:
            # A panic in native code is no Exception.
            if isinstance(error, KeyboardInterrupt | SystemExit | ScanFailed):
                raise
            cause = type(error).__name__
        # Raised out here so that the error, which may quote the value, is not attached to it.
        raise ScanFailed(f"the scanner failed ({cause}), so the content was not kept")

    def clear(self, value: Json) -> None:
        """Note in one pass which strings are clean, ahead of many small scans. What they find stays the same."""

        def survey(pieces: list[Piece]) -> None:
            if len(pieces[0][1]) <= WINDOW:
                self._survey(pieces, set())

        try:
            Gatherer(survey, self._cleared.texts).gather(value)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException:  # the scan of the value at fault will fail in its turn
            return

    def not_cleared(self, label: str, texts: set[str]) -> set[str]:
        """Those that a scan would have to read."""
        return texts - self._cleared.texts.get(label, set())

    def redact(self, text: str) -> str:
        redacted: str = self.scan(text).value
        return redacted

    def fingerprint(self, secret: str) -> str:
        """The fingerprint in this secret's findings. It may be pasted with what surrounds it, such as `Bearer `."""
        _, findings = self._redactor.redact("", secret, Allowance())
        found = findings[0].fingerprint if len(findings) == 1 else None
        return found or self._redactor.fingerprint(utf8(secret))

    def _read(
        self, readings: dict[Piece, Reading], listed: dict[str, int], allowance: Allowance, pieces: list[Piece]
    ) -> None:
        allowance.count(WINDOW)
        full = {scanner for scanner, count in listed.items() if count >= MAX_FINDINGS}
        suspects, unsafe = self._survey(pieces, full) if len(pieces[0][1]) <= WINDOW else ({0}, {})
        for index in sorted(suspects.union(unsafe)):
            piece = label, text = pieces[index]
            if piece in readings:
                continue
            if index in suspects:
                text, findings = self._redactor.redact(label, text, allowance)
                findings += self._safety.findings(text, full)
            else:
                findings = list(unsafe[index])
            if findings:
                readings[piece] = Reading(text, [one for one in findings if one.redacted or one.scanner not in full])
                for finding in findings:
                    listed[finding.scanner] = listed.get(finding.scanner, 0) + 1

    def _survey(self, pieces: list[Piece], full: set[str]) -> tuple[set[int], dict[int, dict[Finding, None]]]:
        """One pass over many pieces: which may hold a secret, and the safety findings of each.

        A suspect is then scanned alone, so that no secret is made up of parts of two strings.
        """
        view = view_of(pieces)
        hits, located = self._detector.hits(view), list(self._safety.located(view, full))
        suspects: set[int] = set()
        unsafe: dict[int, dict[Finding, None]] = {}
        if hits or located:
            starts = piece_offsets(pieces)
            for hit in hits:
                suspects.update(range(bisect_right(starts, hit.start) - 1, bisect_right(starts, hit.end - 1)))
            for offset, finding in located:
                index = bisect_right(starts, offset) - 1
                if offset >= starts[index] + text_offset(pieces[index][0]):
                    unsafe.setdefault(index, {})[finding] = None
        if not full:
            found = suspects.union(unsafe)
            self._cleared.add([piece for index, piece in enumerate(pieces) if index not in found] if found else pieces)
        return suspects, unsafe
