"""The bounds on a scan, at the limit and one past it."""

import pytest

from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from toolledger.rules.scanning import MARKER, Scanner, ScanSettings
from toolledger.rules.scanning.cleared import _ENTRY_BYTES, MAX_CLEARED_BYTES, Cleared
from toolledger.rules.scanning.findings import MAX_FINDINGS
from toolledger.rules.scanning.pieces import WINDOW
from toolledger.rules.scanning.redaction import _AHEAD, _MAX_PASSES
from toolledger.rules.scanning.secrets.rule import SAMPLE


@pytest.fixture(scope="module")
def custom(rule_cache):
    patterns = {"block": "<<(tag)-*>>", "chain": "(@)[^@]*!"}
    return Scanner(ScanSettings(secret_patterns=patterns), fingerprint_key=b"key", cache_dir=rule_cache)


def test_places_listed_for_one_secret(scanner, token):
    scanned = scanner.scan([token] * (MAX_FINDINGS + 1))

    assert scanned.value == [MARKER] * (MAX_FINDINGS + 1)
    assert [finding.pointer for finding in scanned.findings] == [f"/{place}" for place in range(MAX_FINDINGS)]


def test_how_far_past_a_window_an_operators_pattern_may_reach(custom):
    def is_found(beyond):
        return MARKER in custom.redact(" " * (WINDOW - len("<<tag")) + "<<tag" + ">>".rjust(beyond, "-") + " " * WINDOW)

    assert (is_found(_AHEAD), is_found(_AHEAD + 1)) == (True, False)


def test_a_password_with_spaces(scanner, make):
    words = " ".join(make.lower(15) for _ in range(SAMPLE // 16)) + "xy"

    assert scanner.redact(f'password = "{words[:SAMPLE]}"') == f'password = "{MARKER}"'
    assert scanner.redact(f'password = "{words[: SAMPLE + 1]}"') == f'password = "{MARKER}{words[15 : SAMPLE + 1]}"'


def test_passes_over_one_string(custom):
    """Each pass finds only the last sign that is left, and the last pass has to find nothing."""
    changing = _MAX_PASSES - 1

    assert custom.redact("kept " + "@" * changing + "!") == "kept " + MARKER * changing + "!"
    assert custom.redact("kept " + "@" * (changing + 1) + "!") == MARKER


@pytest.mark.parametrize(("more", "remembered"), [(0, 2), (1, 0)])
def test_clean_strings_remembered(more, remembered):
    cleared = Cleared()

    cleared.add([("", "a", "")])
    cleared.add([("", "b" * (MAX_CLEARED_BYTES - 2 * _ENTRY_BYTES - 4 * "".__sizeof__() - len("a") + more), "")])

    assert len(cleared.texts[""]) == remembered
