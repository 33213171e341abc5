"""Writes the table by which the scanner tells names and words from generated text.

    python scripts/count_letter_pairs.py DIRECTORY ... > backend/toolledger/rules/scanning/secrets/letter_pairs.txt

It counts which character follows which in the distinct names and words of the source files and manuals under each
directory. The table in use was made from Python's standard library, .venv and frontend/node_modules.
"""

import math
import re
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

from toolledger.rules.scanning.secrets.randomness import FOLDED, SYMBOLS

NAME = re.compile(rb"(?<![\w+/\\])[A-Za-z][\w-]{5,40}(?![\w+/=])")
SUFFIXES = {".py", ".pyi", ".ts", ".md", ".rst"}
LEAST_FILES = 2
"""What only one file holds is often a hash or a sample key."""


def main(directories: list[str]) -> None:
    files = (path for one in directories for path in Path(one).rglob("*") if path.suffix in SUFFIXES and path.is_file())
    names = Counter(name for path in files for name in set(NAME.findall(path.read_bytes())))
    written = (name for name, count in names.items() if count >= LEAST_FILES and not re.search(rb"(\d+\D+){3}", name))
    pairs = Counter(pair for name in written for pair in pairwise(b"_" + name.translate(FOLDED)))
    for first in SYMBOLS:
        counts = [pairs[first, second] + 1 for second in SYMBOLS]
        print("".join(f"{min(round(math.log2(sum(counts) / count)), 15):x}" for count in counts))


if __name__ == "__main__":
    main(sys.argv[1:])
