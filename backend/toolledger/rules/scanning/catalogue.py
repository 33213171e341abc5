"""Kingfisher's catalogue of vendors' key formats."""

from collections.abc import Iterator
from pathlib import Path

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.secrets.rule import SAMPLE, Rank
from toolledger.rules.scanning.secrets.shapes import is_filler, starts_a_word

_PUNCTUATION = bytes(ord(" ") if byte > 127 or byte in b"\0\x1b\x1e,)]}<&!?*" else byte for byte in range(256))

# Ours do these jobs, and take neither code nor placeholders for a secret.
_REPLACED = frozenset(
    ("private-key", "generic-credential-uri", "mongodb-connection-string", "curl-auth-user", "curl-auth-header", "jwt")
)
# The catalogue hides what only helps it to confirm another key. Most such values are ids, but these are secrets.
_HIDDEN_SECRETS = frozenset(
    ("alibaba-sts-security-token", "exoscale-api-secret", "polymarket-api-secret", "polymarket-passphrase")
)


class Catalogue:
    def __init__(self, cache_dir: Path) -> None:
        import kingfisher_sdk  # a laptop reads this package's settings, and does not have the library

        # It is given no validator, so it never uses the network, and no policy, so it obeys no "ignore" comments.
        self._scanner = kingfisher_sdk.Scanner(kingfisher_sdk.Rules(cache_dir=cache_dir), base64=False)

    def hits(self, view: bytes) -> Iterator[Hit]:
        # Its rules want white space around a key, so its copy has that in place of punctuation.
        spaced = view.translate(_PUNCTUATION).replace(b". ", b"  ").replace(b".\n", b" \n")
        for found in self._scanner.scan(spaced):
            name = found.rule_id.partition(".")[2].removeprefix("secrets/").partition(".")[0]
            start, end = found.location["start_offset"], found.location["end_offset"]
            if not (found.visible or name in _HIDDEN_SECRETS) or name in _REPLACED or b"\0" in view[start:end]:
                continue
            if start < end and not is_filler(found.secret.encode()[:SAMPLE]) and starts_a_word(view, start):
                yield Hit(start, end, name, Rank.CATALOGUE)
