import base64
import html
import json
import re
from urllib.parse import quote, quote_plus

import pytest

from toolledger.rules.scanning import MARKER, KnownSecrets, Spread
from toolledger.rules.scanning.spread import MAX_KNOWN, KnownSecret

PASSWORD = 'Me@dow/la"rk42'


def taught(scanner, text):
    """As a later report knows it: from what the store holds, and nothing else."""
    spread = Spread()
    scanner.scan(text, spread)
    return Spread(KnownSecrets(KnownSecret(*known) for known in spread.found.by_digest.values()))


def test_a_secret_is_redacted_wherever_it_recurs_in_the_value(scanner):
    def edit(secret):
        return {"old_string": secret, secret: [f"x{secret}y"], "file": f"DB_PASSWORD='{secret}'"}

    scanned = scanner.scan(edit(PASSWORD))

    assert scanned.value == edit(MARKER)
    assert {(one.rule, one.fingerprint) for one in scanned.findings} == {("password", scanner.fingerprint(PASSWORD))}
    assert "dow" not in str(scanned.findings)


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda text: json.dumps(text)[1:-1],
        lambda text: quote(text, ""),
        lambda text: f"{text[:4]}\x1b[31m{text[4:]}",
    ],
)
def test_a_known_secret_is_redacted_in_later_text_however_it_is_spelled(scanner, spell):
    spread = taught(scanner, {"password": PASSWORD})

    assert scanner.scan(f"I used {spell(PASSWORD)}.", spread).value == f"I used {MARKER}."
    assert scanner.scan(f"I used {spell(PASSWORD)}.").findings == ()


@pytest.mark.parametrize(
    "password", ["Qp7$x&Lm<4!z", r"Zq8\w$Lm4pT<k", "correct horse battery9 staple", "839201746553"]
)
@pytest.mark.parametrize(
    "spell",
    [
        str,
        html.escape,
        quote_plus,
        pytest.param(lambda text: repr(text)[1:-1], id="repr"),
        pytest.param(lambda text: re.sub(r"\W", r"\\\g<0>", text), id="shell"),
        pytest.param(lambda text: quote(text, "!*'()"), id="encodeURIComponent"),
        pytest.param(lambda text: re.sub("%..", lambda code: code[0].lower(), quote(text)), id="lower-case codes"),
        pytest.param(lambda text: base64.b64encode(f"app:{text}".encode()).decode(), id="base64 with a user"),
    ],
)
def test_a_known_secret_is_redacted_as_shells_pages_and_urls_spell_it(scanner, password, spell):
    spread = taught(scanner, {"password": password})
    text, harmless = (f"I used {spell(word)} today" for word in (password, password[:-1] + "x"))

    scanned = scanner.scan(text, spread)

    assert scanned.value == f"I used {MARKER} today"
    assert [one.fingerprint for one in scanned.findings] == [scanner.fingerprint(password)]
    assert scanner.holds_known_in_json(json.dumps(text).encode(), spread)
    assert scanner.scan(harmless, spread).value == harmless


def test_a_secret_that_was_found_in_base64_is_known_decoded(scanner):
    spread = taught(scanner, f"kind: Secret\ndata:\n  main: {base64.b64encode(b'orbit-velvet42').decode()}\n")

    assert scanner.scan("orbit-velvet42", spread).value == MARKER


def test_a_line_of_a_known_private_key_is_redacted_alone(scanner, make):
    key = make.armoured("PRIVATE KEY", 600)

    assert scanner.scan(f"7: {key.splitlines()[5]}", taught(scanner, key)).value == f"7: {MARKER}"


@pytest.mark.parametrize(
    "word", ["postgres", "orbit42", "meadowlark", "orders_app", "12345678", "20240517", "1234567890"]
)
def test_a_short_or_ordinary_word_does_not_spread(scanner, word):
    assert scanner.redact(f"DB_PASSWORD={word}\nDB_USER={word}") == f"DB_PASSWORD={MARKER}\nDB_USER={word}"


def test_what_is_remembered_holds_none_of_the_text(scanner):
    spread = Spread()

    scanner.scan({"password": "Meadow-lark42"}, spread)

    assert {(one.length, one.shape) for one in spread.found.by_digest.values()} >= {(13, "aaaaaa_aaaa00")}
    assert "lark" not in str(spread.found.by_digest)


def test_the_newest_secrets_stay_known():
    known = KnownSecrets(KnownSecret(b"%d" % number, 8, "a", "password", "") for number in range(MAX_KNOWN + 1))

    assert (len(known.by_digest), b"0" in known.by_digest, b"1" in known.by_digest) == (MAX_KNOWN, False, True)


def test_what_was_pasted_leads_to_each_of_its_secrets(scanner, make):
    key_id, secret, key = "AKIA" + make.upper(16), make.base64(30), make.armoured("PRIVATE KEY", 600)
    header = "Authorization: Basic " + base64.b64encode(b"ci-runner:Meadow-lark42").decode()

    for stored, pasted in [
        (f"{key_id},{secret}", f"{key_id} {secret}"),
        (key, "\n".join(key.splitlines()[1:-1])),
        (header, "Meadow-lark42"),
        (header, header),
    ]:
        found = {finding.fingerprint for finding in scanner.scan(stored).findings}
        assert found
        assert found <= set(scanner.fingerprints(pasted))
