"""Secrets that Kingfisher knows, and by itself would not report."""

import pytest

from toolledger.scanning import MARKER


@pytest.mark.parametrize(
    ("prefix", "length"), [("00D8c000004Xk2P!", 96), ("ramp_sec_", 48), ("AIK_SECRET_", 64), ("cnvca", 51)]
)
def test_a_key_is_found_without_its_accounts_id(scanner, make, prefix, length):
    assert scanner.redact(f"I pasted {prefix}{make.alnum(length)} here") == f"I pasted {MARKER} here"


def test_a_packagist_token_is_found_without_its_host(scanner, make):
    assert scanner.redact(f"I pasted packagist_ort_{make.hex(68)} here") == f"I pasted {MARKER} here"


def test_the_hidden_half_of_a_pair_is_redacted(scanner, make):
    assert scanner.redact(f"exoscale = {make.alnum(43)}\n") == f"exoscale = {MARKER}\n"
