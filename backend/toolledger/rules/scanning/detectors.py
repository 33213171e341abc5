"""Every source of secret hits behind one call, run over each view of the text."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from toolledger.rules.scanning import views
from toolledger.rules.scanning.catalogue import Catalogue
from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.patterns import Pattern, PatternSet
from toolledger.rules.scanning.pieces import PIECE_END, data_of_text
from toolledger.rules.scanning.secrets import GROUPS, TABLES
from toolledger.rules.scanning.secrets.rule import Rank
from toolledger.rules.scanning.views import View

_BASE64_LEVELS = 2
_FINDERS = tuple(chain(*GROUPS, TABLES))
_FIRST_TABLE = len(_FINDERS) - len(TABLES)
_SPELLINGS = (views.HAS_MARGIN, views.HAS_WEB_CODES, views.HAS_BASE64)
_MARGIN, _WEB_CODES, _BASE64 = range(len(_FINDERS), len(_FINDERS) + len(_SPELLINGS))


class SecretDetector:
    def __init__(self, operator_patterns: dict[str, Pattern], cache_dir: Path) -> None:
        self._catalogue = Catalogue(cache_dir)
        self._triggers = PatternSet(*([finder.trigger for finder in group] for group in (*GROUPS, TABLES)), _SPELLINGS)
        self._operator_patterns = operator_patterns

    def hits(self, data: bytes, base64_levels: int = _BASE64_LEVELS) -> list[Hit]:
        view = views.plain(data)
        present = self._triggers.occurring(view.data)
        hits = self._hits_in(view, present)
        if view.data is not data:  # an operator's pattern may spell out an escape
            hits += self._operator_hits(data)
        if _MARGIN in present and present[0] < _FIRST_TABLE:
            bare = views.without_margin(view)
            found = (index for index in self._triggers.occurring(bare.data) if index < _FIRST_TABLE)
            hits += (bare.in_original(hit) for index in found for hit in _FINDERS[index].hits(bare.data))
        if _WEB_CODES in present:
            decoded = views.without_web_codes(view)
            hits += self._hits_in(decoded, self._triggers.occurring(decoded.data))
        if _BASE64 in present and base64_levels:
            hits += map(view.in_original, self._base64_hits(view.data, base64_levels - 1))
        return hits

    def _hits_in(self, view: View, present: list[int]) -> list[Hit]:
        hits = [*self._catalogue.hits(view.data), *self._operator_hits(view.data)]
        for index in present:
            if index < len(_FINDERS):
                hits += _FINDERS[index].hits(view.data)
        return list(map(view.in_original, hits))

    def _base64_hits(self, data: bytes, levels: int) -> Iterator[Hit]:
        """A run that holds a secret goes whole."""
        for start, end, text in views.base64_texts(data):
            decoded = data_of_text(text.decode(errors="ignore"))
            for hit in self.hits(decoded, levels):
                secret = hit.secret or decoded[hit.start : hit.end]
                yield hit._replace(start=start, end=end, secret=secret, is_encoded=True)

    def _operator_hits(self, data: bytes) -> Iterator[Hit]:
        for name, pattern in self._operator_patterns.items():
            for match in pattern.finditer(data):
                # A match across pieces may hide one within a piece, so all of it counts and each is looked at alone.
                has_group = pattern.groups and match.start(1) >= 0 and PIECE_END.encode() not in match.group()
                start, end = match.span(1 if has_group else 0)
                if start < end:
                    yield Hit(start, end, name, Rank.OPERATOR)
