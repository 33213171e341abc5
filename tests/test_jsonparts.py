import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolledger.common import jsondoc
from toolledger.common.jsonparts import LEFT_OUT, MAX_STAND_IN_BYTES, marker_of, within_limits, without_stand_ins

MARKER = marker_of(b"nonce")
TEXTS = st.text('ab "\\[]{},:\né', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


def read(data, max_bytes=2**26):
    return jsondoc.loads(within_limits(data, MARKER, max_bytes))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(VALUES, VALUES, TEXTS, st.sampled_from([None, 1]))
def test_only_the_member_that_is_too_deep_is_lost_and_its_strings_can_be_judged(before, after, text, indent):
    report = {"a": before, "input": {"b": after, "deep": "DEEP", "c": before}, "z": after}
    deep = "[" * 3000 + json.dumps([text, before]) + "]" * 3000

    value = read(json.dumps(report, indent=indent).replace('"DEEP"', deep).encode())

    assert f"\n{text}\n" in value["input"]["deep"]
    report["input"]["deep"] = LEFT_OUT
    assert without_stand_ins(value, MARKER) == report


@pytest.mark.parametrize("letters", ["\\", "a\0"])
def test_a_member_that_is_too_large_keeps_both_ends_for_judging(letters):
    data = json.dumps({"id": 1, "text": f"first\n{letters * 2 * MAX_STAND_IN_BYTES}\nlast"}).encode()

    value = read(data, 2 * MAX_STAND_IN_BYTES)

    assert value["id"] == 1
    assert value["text"].startswith(f"{MARKER}first\n")
    assert value["text"].split()[-1] == "last"
