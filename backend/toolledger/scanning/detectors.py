"""Every source of secret hits, behind one call: our rules, the operator's patterns, and Kingfisher's catalogue."""

from collections.abc import Iterator
from pathlib import Path

import kingfisher_sdk

from toolledger.scanning.escapes import Unescaped, has_escapes
from toolledger.scanning.findings import Hit
from toolledger.scanning.patterns import Pattern, PatternSet, compile_pattern
from toolledger.scanning.rules import RULES, html_tables, tables
from toolledger.scanning.rules.rule import SAMPLE, Rank, Rule
from toolledger.scanning.rules.shapes import is_filler, starts_a_word
from toolledger.scanning.views import PIECE_END

_TABLES = (tables, html_tables)
_TRIGGER_TAIL = 16
"""A trigger reads this far into a value, where the next one may start."""

_PUNCTUATION = bytes(ord(" ") if byte > 127 or byte in b"\0\x1b,)]}<&!?*" else byte for byte in range(256))
_PAIRS = ((b"\\", b"\\n", b" \n"), (b".", b". ", b"  "), (b".", b".\n", b" \n"))

# Ours do these jobs, and take neither code nor placeholders for a secret.
_REPLACED = frozenset(
    ("private-key", "generic-credential-uri", "mongodb-connection-string", "curl-auth-user", "curl-auth-header", "jwt")
)
# The catalogue hides what only helps it to confirm another key. Most such values are ids, but these are secrets.
_HIDDEN_SECRETS = frozenset(
    ("alibaba-sts-security-token", "exoscale-api-secret", "polymarket-api-secret", "polymarket-passphrase")
)


class SecretDetector:
    def __init__(self, operator_patterns: dict[str, Pattern], cache_dir: Path) -> None:
        # It is given no validator, so it never uses the network, and no policy, so it obeys no "ignore" comments.
        self._catalogue = kingfisher_sdk.Scanner(kingfisher_sdk.Rules(cache_dir=cache_dir))
        self._triggers = [compile_pattern(rule.trigger) for rule in RULES]
        self._set = PatternSet([*self._triggers, *(form.TRIGGER for form in _TABLES)])
        self._operator_patterns = operator_patterns

    def hits(self, view: bytes) -> list[Hit]:
        if not has_escapes(view):
            return self._hits_as_spelled(view)
        plain = Unescaped(view)
        hits = [*self._hits_as_spelled(view), *map(plain.in_original, self._hits_as_spelled(plain.view))]
        # Of two for one stretch the plain one stays, so a secret has one fingerprint however it is spelled.
        return list({(hit.start, hit.end, hit.rule): hit for hit in hits}.values())

    def _hits_as_spelled(self, view: bytes) -> list[Hit]:
        hits = self._catalogue_hits(view)
        for index in self._set.occurring(view):
            if index < len(RULES):
                hits += _rule_hits(RULES[index], self._triggers[index], view)
            else:
                hits += _TABLES[index - len(RULES)].column_hits(view)
        for name, pattern in self._operator_patterns.items():
            hits += _operator_hits(name, pattern, view)
        return hits

    def _catalogue_hits(self, view: bytes) -> list[Hit]:
        hits = []
        for found in self._catalogue.scan(_spaced(view)):
            name = found.rule_id.partition(".")[2].removeprefix("secrets/").partition(".")[0]
            start, end = found.location["start_offset"], found.location["end_offset"]
            if not (found.visible or name in _HIDDEN_SECRETS) or name in _REPLACED or b"\0" in view[start:end]:
                continue
            secret = found.secret.encode()
            if not is_filler(secret[:SAMPLE]) and (found.is_base64_encoded or starts_a_word(view, start)):
                hits.append(Hit(start, end, name, Rank.CATALOGUE, secret if found.is_base64_encoded else None))
        return hits


def _spaced(view: bytes) -> bytes:
    """The catalogue's rules want white space around a key, so its copy has that in place of punctuation."""
    spaced = view.translate(_PUNCTUATION)
    for mark, pair, blanked in _PAIRS:
        if mark in spaced:  # one byte is found far more quickly than two
            spaced = spaced.replace(pair, blanked)
    return spaced


def _rule_hits(rule: Rule, trigger: Pattern, view: bytes) -> Iterator[Hit]:
    position = 0
    while candidate := trigger.search(view, position):
        start, end = candidate.span()
        if hit := rule.read(view, start):
            yield hit
        position = max(start + 2, hit.end if hit else end - _TRIGGER_TAIL)


def _operator_hits(name: str, pattern: Pattern, view: bytes) -> Iterator[Hit]:
    for match in pattern.finditer(view):
        # A match across pieces may hide one within a piece, so all of it counts and each piece is looked at alone.
        has_group = pattern.groups and match.start(1) >= 0 and PIECE_END.encode() not in match.group()
        yield Hit(*match.span(1 if has_group else 0), name, Rank.OPERATOR)
