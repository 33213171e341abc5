import hashlib
import os

import pytest

from toolledger.common import zstd
from toolledger.store.packing import DICTIONARY, packed, unpacked

RESULT = b'{"blocks":[{"text":"Done.","type":"text"}],"is_error":false,"tool_name":"Bash","truncated":false}'


def test_the_dictionary_that_stores_depend_on_is_unchanged():
    digest = hashlib.sha256(DICTIONARY.read_bytes()).hexdigest()

    assert digest == "d3a98b1a2f126222ff480927817f2fbd0b118a978f9d3222cf771d5b99ccc258"


@pytest.mark.parametrize("data", [b"0", b'"a"', RESULT, RESULT * 3000, b"[" + os.urandom(999)], ids=len)
def test_packing_loses_nothing_and_adds_nothing(data):
    assert unpacked(packed(data)) == data
    assert len(packed(data)) <= len(data)


def test_a_short_result_shrinks_to_half():
    assert len(packed(RESULT)) <= len(RESULT) / 2


@pytest.mark.parametrize("damaged", [packed(RESULT)[:-1], packed(RESULT) + b" "], ids=["cut", "extended"])
def test_a_damaged_frame_is_left_as_it_is(damaged):
    assert unpacked(damaged) == damaged


def test_a_frame_that_needs_no_dictionary_is_read_too():
    assert unpacked(zstd.compress(RESULT * 20)) == RESULT * 20
