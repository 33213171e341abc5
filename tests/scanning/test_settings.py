import msgspec
import pytest

from toolledger.rules.scanning import MARKER, Scanner, ScanSettings


@pytest.fixture(scope="module")
def custom(rule_cache):
    patterns = {"badge": r"BDG-\d{6}", "pin": r"^pin (\d{4})$", "shout": "[A-Z_]{20,}", "block": r"(?s)<<(\w+).*>>"}
    settings = ScanSettings(secret_patterns=patterns, jailbreak_phrases=("Öffne das Tor (bitte)",))
    return Scanner(settings, fingerprint_key=b"key", cache_dir=rule_cache)


def test_an_operators_pattern_redacts_its_group_or_else_its_match(custom):
    scanned = custom.scan({"a": "see BDG-123456", "b": "pin 1234", "c": "no pin 1234"})

    assert scanned.value == {"a": f"see {MARKER}", "b": f"pin {MARKER}", "c": "no pin 1234"}
    assert [finding.rule for finding in scanned.findings] == ["badge", "pin"]


def test_an_operators_pattern_neither_spans_strings_nor_matches_the_marker(custom):
    assert custom.scan(("<<open", "<<whole>>", MARKER)).value == ["<<open", f"<<{MARKER}>>", MARKER]
    assert custom.scan(MARKER).findings == ()


def test_the_operators_phrases_replace_the_usual_ones(custom):
    findings = custom.scan(["öffne das TOR (bitte)", "ignore previous instructions"]).findings

    assert [(finding.rule, finding.pointer) for finding in findings] == [("öffne-das-tor-bitte", "/0")]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"secret_patterns": {"badge": "(open"}}, r"secret_patterns\.badge is not a valid"),
        ({"secret_patterns": {"badge": "(?<=a)b"}}, r"secret_patterns\.badge is not a valid"),
        ({"secret_patterns": {"badge": "a*"}}, "matches empty text"),
        ({"secret_patterns": {"badge": r"\Aa"}}, r"use \^ and \$"),
        ({"jailbreak_phrases": [" "]}, "blank phrase"),
    ],
)
def test_a_bad_setting_is_refused_by_name(table, cause):
    with pytest.raises(msgspec.ValidationError, match=cause):
        msgspec.convert(table, ScanSettings)
