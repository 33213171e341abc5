import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolledger.common.errors import TooLarge
from toolledger.wires.sse import Frame, FrameReader, data_in, split_frames

TOKENS = [b"\n", b"\r", b"\r\n", b"\n\n", b"data: ", b"data:", b"data", b"event: e", b": ping", b"x", "é".encode()]
STREAMS = st.lists(st.sampled_from(TOKENS), max_size=30).map(b"".join)


def read(chunks):
    reader = FrameReader()
    return [frame for chunk in chunks for frame in reader.feed(chunk)], reader.rest


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_every_line_ending_of_the_standard_is_read(ending):
    stream = b"\xef\xbb\xbfevent: a\ndata: 1\ndata:2\n\n: keep-alive\n\ndata\n\n".replace(b"\n", ending)

    frames, _ = read([stream])

    assert [(frame.event, frame.data) for frame in frames] == [("a", b"1\n2"), (None, None), (None, b"")]


@settings(derandomize=True, max_examples=400)
@given(STREAMS, st.integers(1, 5))
def test_any_cut_gives_the_same_data_and_loses_no_byte(stream, step):
    whole, _ = read([stream])
    cut, rest = read([stream[start : start + step] for start in range(0, len(stream), step)])

    assert [f.data for f in cut if f.data is not None] == [f.data for f in whole if f.data is not None]
    assert b"".join(frame.raw for frame in cut) + rest == stream


@settings(derandomize=True, max_examples=400)
@given(STREAMS)
def test_the_quick_reading_of_a_block_agrees_with_the_full_one(stream):
    block = stream + b"\n\n"

    assert data_in(block) == [frame.data for frame in split_frames(block) if frame.data is not None]


def test_a_frame_that_never_ends_is_refused_at_the_limit():
    reader = FrameReader(limit=100)
    reader.feed(b"data: " + b"x" * 90)

    with pytest.raises(TooLarge):
        reader.feed(b"x" * 10)


def test_other_data_keeps_the_rest_of_a_frame():
    assert Frame(b"id: 7\r\ndata: a\r\ndata: b\r\n\r\n").with_data(b"c") == b"id: 7\ndata: c\n\n"
