"""Redacts secrets from a JSON value, then runs the safety scanners over what is left.

A scan has three steps:

1. Structure gives each string a *label*, the name that it stands under. Label and string are a *piece*. An array of
   lines is one piece (`walk`, `lines`, `rules.labels`).
2. Rules read each piece in its *views*, which undo escapes, colours, margins and encodings (`views`, `rules`). A *hit*
   is a stretch that one rule matched.
3. What was found *spreads*: it is also redacted wherever it recurs (`spread`).
"""

from toolledger.rules.scanning.findings import MARKER, Finding, ScanFailed, Scanned, count_secrets
from toolledger.rules.scanning.scanner import Scanner
from toolledger.rules.scanning.settings import ScanSettings
from toolledger.rules.scanning.spread import KnownSecret, KnownSecrets, Spread

__all__ = [
    "MARKER",
    "Finding",
    "KnownSecret",
    "KnownSecrets",
    "ScanFailed",
    "ScanSettings",
    "Scanned",
    "Scanner",
    "Spread",
    "count_secrets",
]
