import random

import pytest

from tests.scanning.credentials import Maker
from toolledger.rules.scanning import Scanner, ScanSettings


@pytest.fixture(scope="session")
def rule_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("rules")


@pytest.fixture(scope="session")
def scanner(rule_cache):
    return Scanner(ScanSettings(), fingerprint_key=b"first key", cache_dir=rule_cache)


@pytest.fixture
def make():
    return Maker(random.Random(5))


@pytest.fixture
def token(make):
    return "ghp_" + make.alnum(36)
