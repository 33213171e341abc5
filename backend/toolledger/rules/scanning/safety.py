"""The safety scanners. They report, and change nothing."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass

import re2

from toolledger.rules.scanning.findings import Finding, Severity
from toolledger.rules.scanning.patterns import Pattern, PatternSet, compile_pattern
from toolledger.rules.scanning.pieces import windows_of

_OVERLAP = 1024


@dataclass(frozen=True, slots=True)
class _SafetyScanner:
    name: str
    severity: Severity
    pattern: Pattern
    rule_of: Callable[[bytes, int, int], str | None]
    """Names the rule that a match breaks, or gives None for a look-alike."""


def _jailbreak(phrases: Sequence[str]) -> _SafetyScanner:
    spellings = (r"[\s\x{a0}]+".join(map(re2.escape, phrase.split())) for phrase in phrases)
    listed = {
        " ".join(phrase.casefold().split()): "-".join(re.findall(r"\w+", phrase.casefold())) for phrase in phrases
    }

    def rule_of(view: bytes, start: int, end: int) -> str:
        return listed.get(" ".join(view[start:end].decode().casefold().split())) or "phrase"

    return _SafetyScanner("jailbreak", "medium", compile_pattern(f"(?i){'|'.join(spellings)}"), rule_of)


_FILE_TYPE = re.compile(rb"\.(?:png|jpe?g|gif|svg|webp|avif|js|mjs|ts|css|json|patch|service|socket|tgz)\Z")
NO_REPLY = re.compile(rb"(?i)(?:do[-_.]?not|no)[-_.]?reply[\w+-]{0,64}@|@(?:users\.)?noreply\.")
"""Such an address reaches no person. Clients put their own in every commit that they make."""
_URL_USER = re.compile(rb"://[^\s/\"',]*\Z")


def _email(view: bytes, start: int, end: int) -> str | None:
    is_address = not (
        view.startswith(b"git@", start)
        or NO_REPLY.search(view, start, end)
        or _FILE_TYPE.search(view, end - 8, end)
        or _URL_USER.search(view, max(start - 64, 0), start)
    )
    return "email" if is_address else None


_CARD_NETWORKS = re.compile(
    rb"(?P<visa>4\d{15})|(?P<mastercard>(?:5[1-5]|2[2-7])\d{14})|(?P<amex>3[47]\d{13})"
    rb"|(?P<discover>6(?:011|4[4-9]\d|5\d\d)\d{12})|(?P<jcb>35\d{14})|(?P<unionpay>62\d{14})"
)
_MORE_BEFORE = re.compile(rb"(?:\d\.|[0-9a-fA-F]{4}-)\Z")
_MORE_AFTER = re.compile(rb"[.-]\d|-[0-9a-fA-F]{4}")


def _card(view: bytes, start: int, end: int) -> str | None:
    digits = view[start:end].translate(None, b" -")
    network = _CARD_NETWORKS.fullmatch(digits)
    if not network or _MORE_BEFORE.search(view, max(start - 5, 0), start) or _MORE_AFTER.match(view, end):
        return None
    luhn = sum(sum(divmod((digit - ord("0")) << place % 2, 10)) for place, digit in enumerate(reversed(digits)))
    return network.lastgroup if luhn % 10 == 0 else None


class Safety:
    def __init__(self, jailbreak_phrases: Sequence[str]) -> None:
        email = compile_pattern(r"[\w.%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}\b")
        card = compile_pattern(r"\b(?:[2-6]\d{3}(?:[ -]?\d{4}){3}|3[47]\d\d[ -]?\d{6}[ -]?\d{5})\b")
        self._scanners = [
            *([_jailbreak(jailbreak_phrases)] if jailbreak_phrases else []),
            _SafetyScanner("pii_email", "low", email, _email),
            _SafetyScanner("pii_credit_card", "high", card, _card),
        ]
        self._set = PatternSet([scanner.pattern for scanner in self._scanners])

    def findings(self, text: str, skip: Container[str]) -> list[Finding]:
        """One finding for each rule that the text breaks."""
        views = windows_of(text, _OVERLAP)
        return list(dict.fromkeys(finding for view in views for _, finding in self.located(view, skip)))

    def located(self, view: bytes, skip: Container[str]) -> Iterator[tuple[int, Finding]]:
        """Findings with their offsets. No safety pattern can match across two pieces."""
        for index in self._set.occurring(view):
            scanner = self._scanners[index]
            if scanner.name not in skip:
                for match in scanner.pattern.finditer(view):
                    start, end = match.span()
                    if rule := scanner.rule_of(view, start, end):
                        yield start, Finding(scanner.name, rule, scanner.severity, "", False)
