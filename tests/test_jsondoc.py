import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.ids import first_id_at, new_id, time_of

texts = st.text(st.characters() | st.sampled_from('\0\ud83d\\"'))
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None)
@given(values)
def test_any_value_survives_a_round_trip(value):
    sent = json.dumps(value).encode()

    assert json.loads(jsondoc.canonical(jsondoc.loads(sent))) == json.loads(sent)


@pytest.mark.parametrize("number", [b"1.10", b"0.12345678901234567890123", b"9" * 30, b"9" * 5000, b"1E+400", b"-0.5"])
def test_numbers_keep_every_digit(number):
    assert jsondoc.canonical(jsondoc.loads(b"[%b]" % number)) == b"[%b]" % number


def test_canonical_form_is_the_same_with_or_without_a_lone_surrogate():
    assert jsondoc.canonical({"b": "é\n", "a": [1]}) == '{"a":[1],"b":"é\\n"}'.encode()
    assert jsondoc.canonical({"b": "é\n\ud83d", "a": [1]}) == '{"a":[1],"b":"é\\n\\ud83d"}'.encode()


@pytest.mark.parametrize("text", [b"NaN", b"[1e99999999999999999999]", b'{"a":1} x'])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(BadInput):
        jsondoc.loads(text)


def test_nesting_is_refused_just_past_the_limit():
    assert jsondoc.loads("[" * jsondoc.MAX_DEPTH + "]" * jsondoc.MAX_DEPTH)
    with pytest.raises(BadInput, match="nested deeper"):
        jsondoc.loads("[" * (jsondoc.MAX_DEPTH + 1) + "]" * (jsondoc.MAX_DEPTH + 1))


def test_an_id_holds_its_time_to_the_microsecond():
    at = datetime(2027, 3, 1, 12, 0, 0, 999_999, UTC)

    assert time_of(new_id(at)) == at
    assert first_id_at(at) <= new_id(at) < first_id_at(at + timedelta(microseconds=1))
