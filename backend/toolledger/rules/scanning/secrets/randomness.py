"""Tells generated text from names and words, by how likely each character is after the one before it."""

import re
import string
from functools import cache
from importlib.resources import files
from itertools import pairwise
from math import log2

SYMBOLS = f"{string.ascii_letters}0_".encode()
FOLDED = bytes(byte if bytes([byte]).isalpha() else ord("0" if bytes([byte]).isdigit() else "_") for byte in range(256))
"""All digits count as one symbol, and so does all punctuation."""

_HEX = re.compile(rb"[0-9a-f]{16}|[0-9A-F]{16}|(?i:[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-)")
_PUNCTUATION_BITS = 5


@cache
def _bits_as_written() -> dict[tuple[int, int], int]:
    """The table has a row for each symbol, with a hexadecimal digit for each that may follow: its surprise, in bits."""
    rows = files(__package__).joinpath("letter_pairs.txt").read_text().split()
    return {
        (first, second): int(bits, 16)
        for first, row in zip(SYMBOLS, rows, strict=True)
        for second, bits in zip(SYMBOLS, row, strict=True)
    }


def randomness(value: bytes) -> float:
    """The odds, in bits, that the value was drawn at random from its kinds of character rather than written."""
    folded = (value.lower() if value.isupper() else value).translate(FOLDED)
    digits, punctuation = folded.count(b"0"), folded.count(b"_")
    letters = len(folded) - digits - punctuation
    alphabet = (26 if value.islower() or value.isupper() else 52) + 10 * bool(digits)
    as_drawn = letters * log2(alphabet) + digits * log2(alphabet / 10) + punctuation * _PUNCTUATION_BITS
    return sum(map(_bits_as_written().__getitem__, pairwise(b"_" + folded))) - as_drawn


def is_random(value: bytes) -> bool:
    """Generated text gains about three bits a character, and names lose about one."""
    if len(set(value)) < 6 or not value.isascii():
        return False
    return bool(_HEX.search(value)) or randomness(value) > 0.9 * len(value)
