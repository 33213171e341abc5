"""The scan of one value, from its strings to the redacted copy."""

from bisect import bisect_right
from itertools import chain, islice
from pathlib import Path

from toolledger.common.hashing import hash_of
from toolledger.common.jsondoc import Json
from toolledger.rules.scanning.allowance import Allowance
from toolledger.rules.scanning.cleared import Cleared
from toolledger.rules.scanning.detectors import SecretDetector
from toolledger.rules.scanning.findings import MAX_FINDINGS, Finding, ScanFailed, Scanned
from toolledger.rules.scanning.fingerprints import fingerprint_of
from toolledger.rules.scanning.patterns import utf8
from toolledger.rules.scanning.pieces import WINDOW, Piece, data_of, piece_offsets, text_offset, windows_of
from toolledger.rules.scanning.redaction import Redactor
from toolledger.rules.scanning.safety import Safety
from toolledger.rules.scanning.secrets.sources import label_from_input
from toolledger.rules.scanning.settings import ScanSettings
from toolledger.rules.scanning.spread import LONGEST_SPELLING, Spread
from toolledger.rules.scanning.views import plain
from toolledger.rules.scanning.walk import Gatherer, Reading, Rewriter, joined_strings

RULES_EDITION = 2
"""Raise it when the rules or the catalogue find more than before. Servers then rescan what they hold."""

_ARMOUR = "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----"


class Scanner:
    """Safe to share between threads. `cache_dir` holds compiled rules, and never scanned text."""

    def __init__(self, settings: ScanSettings, *, fingerprint_key: bytes, cache_dir: Path) -> None:
        self._detector = SecretDetector(settings.compiled_patterns(), cache_dir)
        self._key = fingerprint_key
        self._safety = Safety(settings.jailbreak_phrases)
        self._cleared = Cleared()
        self.edition = f"{RULES_EDITION}-{hash_of(fingerprint_key, *settings.operator_patterns()).hex()[:12]}"
        """Changes with the built-in rules and the operator's patterns."""

    def scan(
        self, value: Json, spread: Spread | None = None, *, tool_input: Json = None, allowance: Allowance | None = None
    ) -> Scanned:
        """The value is never changed, and comes back as the same object when it holds no secret.

        `spread` learns the secrets that the rules find, and all that it knows are redacted too. `tool_input` is that
        of the call that the value belongs to. The slices of one larger value share an `allowance`.
        """
        spread, allowance = Spread() if spread is None else spread, allowance or Allowance()
        try:
            label = label_from_input(tool_input) if tool_input else ""
            redactor = Redactor(self._detector, self._key, allowance)
            scanned = _Scan(redactor, self._safety, self._cleared).run(label, value)
            if redactor.learned:
                spread.found = spread.found.adding(chain.from_iterable(redactor.learned.values()))
            if spread and self.holds_known(scanned.value, spread, allowance):
                redactor = Redactor(self._detector, self._key, allowance, spread)
                scanned = _Scan(redactor, self._safety, Cleared()).run(label, value)
            return scanned
        except BaseException as error:
            # A panic in native code is no Exception.
            if isinstance(error, KeyboardInterrupt | SystemExit | ScanFailed):
                raise
            cause = type(error).__name__
        # Raised out here so that the error, which may quote the value, is not attached to it.
        raise ScanFailed(f"the scanner failed ({cause}), so the content was not kept")

    def still_holds(self, earlier: Scanned, value: Json, spread: Spread, *, tool_input: Json) -> bool:
        """Whether an `earlier` scan of the value alone found no secret, and `scan` with these would find none."""
        if earlier.value is not value or (tool_input and label_from_input(tool_input)):
            return False
        return not (spread and self.holds_known(value, spread))

    def holds_known(self, value: Json, spread: Spread, allowance: Allowance | None = None) -> bool:
        """Whether a secret that `spread` knows occurs in the value. This is far quicker than a scan."""
        allowance = allowance or Allowance()
        for text in joined_strings(value):
            for data in windows_of(text, LONGEST_SPELLING):
                allowance.count(len(data))
                if self._holds_known(data, spread):
                    return True
        return False

    def holds_known_in_json(self, document: bytes, spread: Spread) -> bool:
        """The same for a value that is already spelled out."""
        starts = range(0, len(document), WINDOW)
        return any(self._holds_known(document[start : start + WINDOW + LONGEST_SPELLING], spread) for start in starts)

    def _holds_known(self, data: bytes, spread: Spread) -> bool:
        return any(spread.hits(self._key, plain(data).data))

    def clear(self, value: Json) -> None:
        """Note in one pass which strings are clean, ahead of many small scans. What they find stays the same."""
        scan = _Scan(Redactor(self._detector, self._key, Allowance()), self._safety, self._cleared)

        def survey(pieces: list[Piece]) -> None:
            if len(pieces[0][1]) <= WINDOW:
                scan.survey(pieces, set())

        try:
            Gatherer(survey, self._cleared.texts).gather("", value)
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
        found = self._fingerprints_found(secret)
        return found[0] if len(found) == 1 else fingerprint_of(self._key, utf8(secret))

    def fingerprints(self, pasted: str) -> list[str]:
        """Each that findings of what was pasted may have: it can be several secrets, or lack its armour or header."""
        found = self._fingerprints_found([pasted, "", _ARMOUR.format(pasted), "", f"Authorization: Basic {pasted}"])
        words = [pasted, *pasted.replace(",", " ").replace(":", " ").split()[:MAX_FINDINGS]]
        return list(dict.fromkeys([*found, *(fingerprint_of(self._key, utf8(word)) for word in words)]))

    def _fingerprints_found(self, value: Json) -> list[str]:
        return list(dict.fromkeys(one.fingerprint for one in self.scan(value).findings if one.fingerprint))


class _Scan:
    """Reads a value's pieces, and then rewrites it if any of them has findings."""

    def __init__(self, redactor: Redactor, safety: Safety, cleared: Cleared) -> None:
        self._redactor, self._safety, self._cleared = redactor, safety, cleared
        self._readings: dict[Piece, Reading] = {}
        self._listed: dict[str, int] = {}

    def run(self, label: str, value: Json) -> Scanned:
        Gatherer(self._read, self._cleared.texts).gather(label, value)
        if not self._readings:
            return Scanned(value)
        rewriter = Rewriter(self._readings)
        redacted = rewriter.rewrite(label, value)
        return Scanned(redacted, rewriter.findings.redacted_first())

    def _read(self, pieces: list[Piece]) -> None:
        self._redactor.allowance.count(WINDOW)
        full = {scanner for scanner, count in self._listed.items() if count >= MAX_FINDINGS}
        suspects, unsafe = self.survey(pieces, full) if len(pieces[0][1]) <= WINDOW else ({0}, {0})
        for index in sorted(suspects | unsafe):
            piece = label, text, separator = pieces[index]
            if piece in self._readings:
                continue
            text, findings = self._redactor.redact(label, text, separator) if index in suspects else (text, {})
            if index in unsafe:
                findings.update(dict.fromkeys(self._safety_findings(text, separator, full)))
            if findings:
                self._readings[piece] = Reading(text, findings)
                for _, finding in findings:
                    self._listed[finding.scanner] = self._listed.get(finding.scanner, 0) + 1

    def _safety_findings(self, text: str, separator: str, full: set[str]) -> list[tuple[int, Finding]]:
        findings = self._safety.findings(text, full)
        if not (separator and findings):
            return [(0, finding) for finding in findings]
        lines = enumerate(text.split(separator))
        return list(
            islice(((at, one) for at, line in lines for one in self._safety.findings(line, full)), MAX_FINDINGS)
        )

    def survey(self, pieces: list[Piece], full: set[str]) -> tuple[set[int], set[int]]:
        """One pass over many pieces: which may hold a secret, and which have safety findings.

        Those are then scanned alone, so that no secret is made up of parts of two strings.
        """
        data = data_of(pieces)
        hits, located = self._redactor.hits(data), list(self._safety.located(data, full))
        suspects: set[int] = set()
        unsafe: set[int] = set()
        if hits or located:
            starts = piece_offsets(pieces)
            for hit in hits:
                suspects.update(range(bisect_right(starts, hit.start) - 1, bisect_right(starts, hit.end - 1)))
            for offset, _ in located:
                index = bisect_right(starts, offset) - 1
                if offset >= starts[index] + text_offset(pieces[index][0]):
                    unsafe.add(index)
        if not full:
            found = suspects | unsafe
            self._cleared.add([piece for index, piece in enumerate(pieces) if index not in found] if found else pieces)
        return suspects, unsafe
