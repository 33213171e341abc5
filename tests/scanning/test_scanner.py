import base64
import copy
import json
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scanning.credentials import Maker
from toolledger.rules.scanning import MARKER, Finding, ScanFailed, Scanner, ScanSettings, allowance
from toolledger.rules.scanning.pieces import WINDOW


def test_a_clean_value_comes_back_as_the_same_object(scanner):
    value = {"rows": [["a", 1, 2.5, Decimal("1e400"), None, True]], "max_tokens": 4096, "": {}}

    scanned = scanner.scan(value)

    assert scanned.value is value
    assert scanned.findings == ()


def test_a_secret_is_replaced_in_a_copy_and_reported_without_its_text(scanner, token):
    value = {"a/b": [{"note": f"use {token}."}], "other": {"kept": "as is"}}
    before = copy.deepcopy(value)

    scanned = scanner.scan(value)

    assert scanned.value == {"a/b": [{"note": f"use {MARKER}."}], "other": {"kept": "as is"}}
    assert scanned.findings == (
        Finding("secret", "github-token", "high", "/a~1b/0/note", True, scanner.fingerprint(token)),
    )
    assert value == before


def test_keys_that_redact_alike_all_survive_and_pointers_follow_the_new_names(scanner, make, token):
    scanned = scanner.scan({"ghp_" + make.alnum(36): 1, "ghp_" + make.alnum(36): {"x": token}, MARKER: 3})

    assert scanned.value == {f"{MARKER} (2)": 1, f"{MARKER} (3)": {"x": MARKER}, MARKER: 3}
    assert [finding.pointer for finding in scanned.findings] == [f"/{MARKER} (2)", f"/{MARKER} (3)", f"/{MARKER} (3)/x"]


def test_a_members_key_is_context_for_its_value(scanner, make):
    opaque = make.alnum(32)
    value = {"password": "two odd words", "Authorization": [f"Bearer {make.alnum(32)}"], "etag": opaque}

    assert scanner.scan(value).value == {"password": MARKER, "Authorization": [f"Bearer {MARKER}"], "etag": opaque}


def test_no_match_is_made_of_two_unrelated_strings(scanner, make, token):
    opaque = make.lower(32)
    halves = [token[:12], token[12:], "password=", opaque, "datadog key:", opaque, "Bearer", opaque, "ignore previous"]
    value = [{"note": text} for text in (*halves, "instructions", "dev-1@", "corp.test", "api_key =", opaque)]

    assert scanner.scan(value).findings == ()


def test_json_inside_a_string_still_parses(scanner, make):
    def document(secret):
        return json.dumps({"cmd": f'run --header "Authorization: Bearer {secret}" --fast', "password": secret})

    assert scanner.redact(document(make.alnum(30))) == document(MARKER)
    assert scanner.redact(json.dumps({"password": 'a"b\\c9!', "ok": 1})) == json.dumps({"password": MARKER, "ok": 1})


@pytest.mark.parametrize("odd", ["\0", "\ud83d", "\udc00\ud83d", "東京🙂", "\ufeff", "\x1e", "\r\n", "\0a" * 50 + "\0"])
def test_odd_characters_around_a_secret_are_kept(scanner, make, token, odd):
    catalogued = "pnu_" + make.alnum(36)

    redacted = scanner.scan({odd: f"{odd}{token}{odd} {catalogued} {odd}"}).value

    assert redacted == {odd: f"{odd}{MARKER}{odd} {MARKER} {odd}"}


@pytest.mark.parametrize(
    "comment", ["kingfisher:ignore", "gitleaks:allow", "betterleaks:allow", "pragma: allowlist secret"]
)
def test_a_comment_cannot_switch_the_scan_off(scanner, make, comment):
    assert scanner.redact(f"pnu_{make.alnum(36)} # {comment}") == f"{MARKER} # {comment}"


def test_a_key_inside_base64_is_redacted_and_known_by_its_own_fingerprint(scanner, token):
    scanned = scanner.scan("echo " + base64.b64encode(f"use {token}\n".encode()).decode())

    assert scanned.value == f"echo {MARKER}"
    assert scanned.findings[0].fingerprint == scanner.fingerprint(token)


def test_past_the_cap_on_findings_each_further_secret_is_listed_once(scanner, make):
    tokens = ["ghp_" + make.alnum(36) for _ in range(5000)]

    scanned = scanner.scan({"text": " ".join(tokens), "list": tokens, "to": "dev-1@corp.test"})

    assert scanned.value == {"text": " ".join([MARKER] * 5000), "list": [MARKER] * 5000, "to": "dev-1@corp.test"}
    assert [finding.scanner for finding in scanned.findings] == ["secret"] * 5000 + ["pii_email"]


@pytest.mark.parametrize("shift", [-700, -41, -40, -20, -4, -1, 0, 1, 4090])
def test_a_secret_on_the_edge_of_a_window_is_found_once(scanner, make, token, shift):
    padding = "é" * (WINDOW + shift - 1) + " "
    for name, secret in ("", token), ("", make.armoured("PRIVATE KEY", 9000)), ("db_password=", make.password()):
        scanned = scanner.scan(f"{padding}{name}{secret} {padding}")

        assert scanned.value == f"{padding}{name}{MARKER} {padding}"
        assert [finding.fingerprint for finding in scanned.findings] == [scanner.fingerprint(secret)]


def test_a_secret_longer_than_a_window_is_redacted_whole(scanner, make):
    assert scanner.redact(f"api_token={make.alnum(3 * WINDOW)} end") == f"api_token={MARKER} end"


def test_a_long_string_costs_about_one_copy(scanner, token):
    text = ("plain words " * 30_000 + token + " ") * 24
    tracemalloc.start()
    redacted = scanner.redact(text)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert redacted.count(MARKER) == 24
    assert peak < 1.3 * len(text)


def test_one_secret_has_one_fingerprint_whatever_surrounds_it(scanner, make, token):
    opaque, key = make.base64(32), make.armoured("RSA PRIVATE KEY", 600)
    places = {
        token: [f"{token}.", f"TOKEN={token}", f"https://ci:{token}@git.test/a", {"password": token}, {token: 1}],
        opaque: [f"Bearer {opaque}", {"apiKey": opaque}, f"?token={opaque.replace('=', '%3D')}&a=1"],
        key: [key, json.dumps(key), key.replace("\n", "\r\n    "), key.replace("\n", "\n+ 12\t")],
    }

    for secret, values in places.items():
        found = [finding.fingerprint for value in values for finding in scanner.scan(value).findings]
        assert found == [scanner.fingerprint(f" {secret}\n")] * len(values)
    assert len({scanner.fingerprint(secret) for secret in places}) == 3


def test_fingerprints_depend_on_the_installations_key(scanner, rule_cache, token):
    other = Scanner(ScanSettings(), fingerprint_key=b"second key", cache_dir=rule_cache)

    assert other.fingerprint(token) != scanner.fingerprint(token)


def test_a_failure_refuses_the_value_without_quoting_it(scanner, token):
    endless = {"token": token}
    endless["again"] = endless

    with pytest.raises(ScanFailed, match="RecursionError") as failure:
        scanner.scan(endless)

    assert token not in str(failure.value)
    assert failure.value.__context__ is None


def test_threads_can_share_a_scanner(scanner, make):
    texts = [f"{'word ' * size}pnu_{make.alnum(36)} ghp_{make.alnum(36)}" for size in range(300)]

    with ThreadPoolExecutor(4) as pool:
        redacted = list(pool.map(scanner.redact, texts))

    assert redacted == [f"{'word ' * size}{MARKER} {MARKER}" for size in range(300)]


_make = Maker(random.Random(9))
_FRAGMENTS = [
    *("ghp_" + _make.alnum(36), "AKIA" + _make.upper(16), _make.jwt(), _make.alnum(40), _make.password(), MARKER),
    *("password", "api_key", "name", "value", "Bearer ", "://u:", "@h", "--token", "-----BEGIN PRIVATE KEY-----"),
    *"=: \"'\\\n\0,.é\ud83d",
]
_texts = st.lists(st.sampled_from(_FRAGMENTS), max_size=8).map("".join)
_values = st.recursive(_texts, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(_texts, inner, max_size=4))


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(_values)
def test_scanning_again_changes_nothing(scanner, value):
    once = scanner.scan(value).value

    assert scanner.scan(once).value is once


@pytest.mark.parametrize(
    "slow", ["password=" * 10**6, [f"{n} " + "password=" * 100 for n in range(10_000)]], ids=["one", "many"]
)
def test_text_that_is_made_to_be_slow_is_given_up(scanner, monkeypatch, slow):
    monkeypatch.setattr(allowance, "FREE_SECONDS", 0.2)
    monkeypatch.setattr(allowance, "SECONDS_A_MEGABYTE", 0.5)

    assert scanner.scan("an ordinary line of a log\n" * 400_000).findings == ()
    with pytest.raises(ScanFailed, match="more time than is allowed"):
        scanner.scan(slow)
