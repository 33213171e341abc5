"""What a scanner remembers as clean never changes what it finds."""

import random
import secrets

from tests.scanning.corpus import samples
from toolledger.rules.scanning import MARKER, Scanner, ScanSettings
from toolledger.rules.scanning.cleared import MAX_CLEARED_BYTES, Cleared
from toolledger.rules.scanning.findings import MAX_FINDINGS


def test_a_string_that_was_clean_under_one_name_is_a_secret_under_another(scanner):
    word = secrets.token_hex(16)

    assert scanner.scan({"id": word, "text": word}).findings == ()
    assert scanner.scan({"password": word}).value == {"password": MARKER}


def test_clearing_ahead_leaves_secrets_and_findings_as_they_are(scanner, rule_cache):
    value = {"rows": ["plain", {"password": secrets.token_hex(16)}, "write to dev-1@example.com", "also plain"]}
    fresh = Scanner(ScanSettings(), fingerprint_key=b"first key", cache_dir=rule_cache)

    scanner.clear(value)

    assert scanner.scan(value) == scanner.scan(value) == fresh.scan(value)
    assert [finding.scanner for finding in scanner.scan(value).findings] == ["secret", "pii_email"]


UNFINISHED = [
    'password = "',
    "<table><tr><th>a</th><td>",
    "a,b\n1,2",
    "QUJD" * 30,
    "algolia key",
    "https://app:",
    "\\",
    "x = [",
]


def test_what_others_sent_to_the_same_pass_hides_no_secret(rule_cache):
    rng = random.Random(1)
    shared, alone = (Scanner(ScanSettings(), fingerprint_key=b"first key", cache_dir=rule_cache) for _ in range(2))
    values = [sample.value for sample in rng.sample(list(samples(1)), 1500)]

    for start in range(0, len(values), 30):
        shared.clear([[f"{rng.random()} {rng.choice(UNFINISHED)}", value] for value in values[start : start + 30]])

    assert [value for value in values if shared.scan(value) != alone.scan(value)] == []


def test_text_that_a_full_list_of_findings_passed_over_is_not_taken_for_clean(scanner):
    texts = [f"dev-{number}@example.com {'word ' * 200}" for number in range(5 * MAX_FINDINGS)]

    assert len(scanner.scan(texts).findings) == MAX_FINDINGS
    assert [finding.rule for finding in scanner.scan([texts[-1]]).findings] == ["email"]


def test_the_memory_starts_anew_when_it_is_full():
    cleared, size = Cleared(), MAX_CLEARED_BYTES // 10

    held = []
    for number in range(25):
        cleared.add([("", str(number).ljust(size), "")])
        held.append(len(cleared.texts[""]))

    assert (max(held), min(held[1:])) == (9, 0)
