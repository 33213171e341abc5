"""A seeded corpus of made-up credentials in ordinary surroundings.

    python -m tests.scanning.corpus [SEED] [DIRECTORY ...]

prints how many the scanner finds, and what it redacts in the files under each directory.
"""

import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tests.scanning.credentials import NAMED, SELF_EVIDENT, Maker
from tests.scanning.surroundings import ANYWHERE, CARRIED, UNDER_A_NAME
from toolledger.rules.scanning import Scanner, ScanSettings

SHORTEST_REMNANT = 6


class Sample(NamedTuple):
    kind: str
    surrounding: str
    secret: str
    value: object


def samples(seed):
    make = Maker(random.Random(seed))
    for kind, credential in SELF_EVIDENT.items():
        for surrounding, place in (ANYWHERE | UNDER_A_NAME).items():
            secret = credential(make)
            yield Sample(kind, surrounding, secret, place("SETTING", secret))
    for kind, credential in NAMED.items():
        for surrounding, place in UNDER_A_NAME.items():
            secret = credential(make)
            yield Sample(kind, surrounding, secret, place(kind, secret))
    for kind, (credential, template) in CARRIED.items():
        for surrounding, place in ANYWHERE.items():
            secret = credential(make)
            yield Sample(kind, surrounding, secret, place("SETTING", template.replace("§", secret)))


def is_gone(sample, scanned):
    """No stretch of the secret is left, other than what its surroundings hold anyway."""
    before, after = (json.dumps(value, ensure_ascii=False) for value in (sample.value, scanned.value))
    lines = [line for line in sample.secret.splitlines() if not line.startswith("-----")]
    for line in lines:
        before = before.replace(line, "")
    stretches = (line[at : at + SHORTEST_REMNANT] for line in lines for at in range(len(line) - SHORTEST_REMNANT + 1))
    return bool(scanned.findings) and not any(part in after and part not in before for part in stretches)


def missed(scanner, corpus):
    return [sample for sample in corpus if not is_gone(sample, scanner.scan(sample.value))]


def text_files(directory):
    for path in sorted(Path(directory).rglob("*")):
        if path.is_file() and not path.is_symlink():
            try:
                yield path, path.read_text()
            except UnicodeDecodeError:
                continue


def main(seed="1", *directories):
    with tempfile.TemporaryDirectory() as cache:
        scanner = Scanner(ScanSettings(), fingerprint_key=b"corpus", cache_dir=Path(cache))
    corpus = list(samples(int(seed)))
    misses = missed(scanner, corpus)
    print(f"{len(corpus) - len(misses)} of {len(corpus)} found, of {len({sample.kind for sample in corpus})} kinds")
    for sample in misses:
        print(f"  missed {sample.kind} in {sample.surrounding}")
    for directory in directories:
        totals = Counter()
        for path, text in text_files(directory):
            rules = [finding.rule for finding in scanner.scan(text).findings if finding.redacted]
            totals.update(files=1, characters=len(text), redacted_files=bool(rules))
            if rules:
                print(f"  {path}: {', '.join(sorted(set(rules)))}")
        print(directory, dict(totals))


if __name__ == "__main__":
    main(*sys.argv[1:])
