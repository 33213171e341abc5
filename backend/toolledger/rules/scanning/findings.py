"""What a scan gives back."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from toolledger.common.errors import ToolledgerError
from toolledger.common.jsondoc import Json
from toolledger.common.markers import MARKER as MARKER

MAX_FINDINGS = 100
"""Listed for one value by each scanner. Past it, only the first place of each further secret is."""
MAX_SECRETS = 10_000
"""Different secrets listed for one value. Any more are redacted all the same."""

Severity = Literal["low", "medium", "high"]


class Finding(Struct, frozen=True):
    """Something that a scanner saw. It never holds the matched text."""

    scanner: str
    rule: str
    severity: Severity
    pointer: str
    """A JSON Pointer into the redacted value. A finding in an object's key points to that member."""
    redacted: bool
    fingerprint: str | None = None
    """For a secret, a keyed hash that is the same wherever that secret turns up."""


class Listing:
    """The findings of one value, as many as are listed."""

    def __init__(self) -> None:
        self._findings: dict[Finding, None] = {}
        self._counts: Counter[str] = Counter()
        self._fingerprints: set[str] = set()

    def has_room_for(self, finding: Finding) -> bool:
        if self._counts[finding.scanner] < MAX_FINDINGS:
            return True
        is_new_secret = finding.fingerprint is not None and finding.fingerprint not in self._fingerprints
        return is_new_secret and len(self._fingerprints) < MAX_SECRETS

    def add(self, finding: Finding) -> None:
        if self.has_room_for(finding) and finding not in self._findings:
            self._findings[finding] = None
            self._counts[finding.scanner] += 1
            if finding.fingerprint:
                self._fingerprints.add(finding.fingerprint)

    def redacted_first(self) -> tuple[Finding, ...]:
        return tuple(sorted(self._findings, key=lambda finding: not finding.redacted))


class Scanned(Struct, frozen=True):
    value: Json
    findings: tuple[Finding, ...] = ()


class ScanFailed(ToolledgerError):
    """The value was not scanned to its end, so it must not be kept."""


class Hit(NamedTuple):
    start: int
    end: int
    rule: str
    rank: int = 0
    """Of overlapping hits, the one with the lowest rank names the secret."""
    secret: bytes | None = None
    """What to fingerprint, where that is not the stretch itself."""
    fingerprint: str | None = None
    """Where the secret was known already."""
    is_encoded: bool = False
    """The stretch is a run of base64, with the secret somewhere inside."""


def count_secrets(findings: Sequence[Finding]) -> int:
    return sum(finding.scanner == "secret" for finding in findings)
