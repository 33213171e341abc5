"""Secrets that Kingfisher knows, and by itself would not report."""

import pytest

from tests.scanning.surroundings import ANYWHERE
from toolledger.rules.scanning import MARKER


@pytest.mark.parametrize(
    ("prefix", "length"), [("00D8c000004Xk2P!", 96), ("ramp_sec_", 48), ("AIK_SECRET_", 64), ("cnvca", 51)]
)
def test_a_key_is_found_without_its_accounts_id(scanner, make, prefix, length):
    assert scanner.redact(f"I pasted {prefix}{make.alnum(length)} here") == f"I pasted {MARKER} here"


def test_a_packagist_token_is_found_without_its_host(scanner, make):
    assert scanner.redact(f"I pasted packagist_ort_{make.hex(68)} here") == f"I pasted {MARKER} here"


def test_the_hidden_half_of_a_pair_is_redacted(scanner, make):
    assert scanner.redact(f"exoscale = {make.alnum(43)}\n") == f"exoscale = {MARKER}\n"


@pytest.mark.parametrize("surrounding", ANYWHERE)
def test_a_secret_that_the_catalogue_wants_in_a_pair_is_found_alone(scanner, make, surrounding):
    secrets = [
        "4b1d" + make.alnum(38),
        "PRD-" + "-".join(map(make.hex, (12, 4, 4, 4, 4))),
        "SBX-" + "-".join(map(make.hex, (12, 4, 4, 4, 4))),
        "PRD-" + make.uuid(),
        "v^1.1#i^1#r^0#p^1#I^3#f^0#t^" + make.base64(900),
        "AgAAAA**AQAAAA**" + f"{make.alnum(6)}**{make.base64(600)}",
        "mdb_sa_sk_" + make.urlsafe(40),
        f"{make.base64(16)}:{make.alnum(32)}",
    ]
    place = ANYWHERE[surrounding]

    assert [scanner.scan(place("", secret)).value for secret in secrets] == [place("", MARKER)] * len(secrets)


def test_hashes_and_ids_that_begin_like_those_secrets_are_left_alone(scanner, make):
    texts = [*("4b1d" + make.hex(length) for length in (28, 36, 38, 60)), f"shop-app-PRD-{make.hex(9)}-{make.hex(8)}"]

    assert scanner.scan(texts).value == texts


@pytest.mark.parametrize("row", ["{},{}", '7,"{}","{}",live', "{}\t{}", "| {} | {} |", "{}; {}", "{} = {}"])
def test_a_key_after_its_vendors_name_is_redacted(scanner, make, row):
    for vendor, key in ("stripe", make.alnum(32)), ("Datadog", make.hex(32)), ("algolia", make.hex(32)):
        assert scanner.redact(row.format(vendor, key)) == row.format(vendor, MARKER)


def test_ids_and_models_after_a_vendors_name_are_left_alone(scanner, make):
    rows = [
        f"stripe,ch_{make.alnum(24)}",
        f"stripe,{make.uuid()}",
        f"twilio,SM{make.hex(32)}",
        f"openai,chatcmpl-{make.alnum(29)}",
        f"github,{make.hex(40)}",
        f"laws,{make.hex(32)}",
        "mistral,Mixtral-8x7B-Instruct-v01",
    ]

    assert scanner.scan(rows).value == rows
