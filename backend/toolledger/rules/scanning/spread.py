"""A secret that was found once is redacted wherever it recurs, with or without its name.

It is remembered without its text: by its length, a keyed hash, and its *shape*, which says only where its letters,
digits and other characters stand. The shape finds the few places that are worth hashing.
"""

import hmac
import re
import string
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote, quote_plus, unquote_to_bytes

from toolledger.common.hashing import hash_of
from toolledger.rules.scanning import views
from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.patterns import Pattern, compile_pattern
from toolledger.rules.scanning.secrets.randomness import is_random
from toolledger.rules.scanning.secrets.rule import Rank

MAX_KNOWN = 2_000
"""Spellings of secrets that one set holds. The newest stay."""

LONGEST_SPELLING = 4096
_SHORTEST, _SHORTEST_NUMBER, _SHAPE_BYTES = 8, 10, 32
_CLASSES = {**dict.fromkeys(string.ascii_letters, "a"), **dict.fromkeys(string.digits, "0"), "\n": "n", "\0": "n"}
_SHAPES = "".join(_CLASSES.get(chr(byte), "_") for byte in range(256)).encode()
_LETTER_AND_DIGIT = re.compile(rb"(?=.*[A-Za-z])(?=.*\d)")
_PASSPHRASE = re.compile(rb"(?:[A-Za-z]{3,}[ .-]){3,}[A-Za-z]{3,}|\w*[A-Za-z]\w*[!@#$%^&*]\S*")
_BASE64 = re.compile(rb"(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/=]{4}")


class KnownSecret(NamedTuple):
    """One spelling of a secret."""

    digest: bytes
    length: int
    shape: str
    rule: str
    fingerprint: str


def spellings(key: bytes, secret: bytes, rule: str, fingerprint: str) -> Iterator[KnownSecret]:
    """Those in which it may come back. A private key comes back a line at a time."""
    forms = set(secret.split(b"\n")) if b"\n" in secret else {secret, unquote_to_bytes(secret)}
    if _BASE64.fullmatch(secret):
        with suppress(ValueError):
            decoded = b64decode(secret).rstrip(b"\n")
            if decoded.decode().isprintable():
                forms.add(decoded.partition(b":")[2] or decoded)
    forms = set(filter(_is_distinctive, forms))
    if b"\n" not in secret:
        forms |= {spelled for form in forms for spelled in _encodings(form)}
    for form in sorted(forms):
        yield KnownSecret(
            _digest(key, form), len(form), form[:_SHAPE_BYTES].translate(_SHAPES).decode(), rule, fingerprint
        )


def _encodings(form: bytes) -> tuple[bytes, ...]:
    """These cover what no view undoes: a short run of base64, a `+` for a space, and codes beyond ASCII."""
    return quote(form, "").encode(), quote_plus(form).encode(), b64encode(form)


def _is_distinctive(form: bytes) -> bool:
    """A short or ordinary word would take harmless text with it."""
    if not _SHORTEST <= len(form) <= LONGEST_SPELLING or b"\0" in form:
        return False
    if form.isdigit():  # not a date, and not a run such as 1234567890
        return len(form) >= _SHORTEST_NUMBER and len({(after - before) % 10 for before, after in pairwise(form)}) > 3
    return bool(_LETTER_AND_DIGIT.match(form) or _PASSPHRASE.fullmatch(form)) or (len(form) >= 12 and is_random(form))


def _digest(key: bytes, form: bytes) -> bytes:
    return hmac.digest(key, b"spread:" + form, "sha256")[:16]


class KnownSecrets:
    """It never changes, so threads can share it."""

    def __init__(self, secrets: Iterable[KnownSecret] = ()) -> None:
        self.by_digest = {secret.digest: secret for secret in list(secrets)[-MAX_KNOWN:]}

    def adding(self, secrets: Iterable[KnownSecret]) -> "KnownSecrets":
        new = [secret for secret in secrets if secret.digest not in self.by_digest]
        return KnownSecrets([*self.by_digest.values(), *new]) if new else self

    def hits(self, key: bytes, view: bytes) -> Iterator[Hit]:
        shapes, position = view.translate(_SHAPES), 0
        while found := self._any_shape.search(shapes, position):
            start = found.start()
            for length, known in self._shapes_by_length.items():
                is_alike = shapes[start : start + min(length, _SHAPE_BYTES)] in known
                if is_alike and (secret := self.by_digest.get(_digest(key, view[start : start + length]))):
                    yield Hit(start, start + length, secret.rule, Rank.KNOWN, fingerprint=secret.fingerprint)
            position = start + 1

    @cached_property
    def _shapes_by_length(self) -> dict[int, set[bytes]]:
        shapes: dict[int, set[bytes]] = {}
        for secret in self.by_digest.values():
            shapes.setdefault(secret.length, set()).add(secret.shape.encode())
        return shapes

    @cached_property
    def _any_shape(self) -> Pattern:
        return compile_pattern("|".join(sorted({secret.shape for secret in self.by_digest.values()})))


class Spread:
    """What the scans of one report, or of one conversation's rescan, know: earlier secrets, and those they find."""

    def __init__(self, *earlier: KnownSecrets) -> None:
        self._earlier = [known for known in earlier if known.by_digest]
        self.found = KnownSecrets()

    def __bool__(self) -> bool:
        return bool(self._earlier or self.found.by_digest)

    @property
    def identity(self) -> bytes:
        """Equal where two know the same secrets, and empty for none."""
        digests = {digest for known in (*self._earlier, self.found) for digest in known.by_digest}
        return hash_of(*sorted(digests)) if digests else b""

    def hits(self, key: bytes, plain: bytes) -> Iterator[Hit]:
        """In the text of a plain view. A secret may itself hold what looks like an escape, so each reading counts."""
        view = views.View(plain)
        unescaped = views.without_backslashes(view)
        for reading in dict.fromkeys([view, unescaped, views.without_web_codes(unescaped)]):
            yield from map(reading.in_original, self._verbatim_hits(key, reading.data))
        for start, end, text in views.base64_texts(plain):
            for hit in self._verbatim_hits(key, text):
                yield hit._replace(start=start, end=end, secret=text[hit.start : hit.end], is_encoded=True)

    def _verbatim_hits(self, key: bytes, text: bytes) -> Iterator[Hit]:
        for known in (*self._earlier, self.found):
            if known.by_digest:
                yield from known.hits(key, text)
