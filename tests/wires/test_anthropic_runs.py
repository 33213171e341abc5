import json
import random

import pytest

from tests.support import streams as s
from tests.wires.test_response import read
from toolledger.wires.anthropic_runs import folded

FIELDS = [("text_delta", "text"), ("input_json_delta", "partial_json"), ("thinking_delta", "thinking")]
FRAGMENTS = [
    *(b"plain", b"", b" ", "Grüß 🙂".encode(), rb"\n\n", rb"\"}}", rb"\\", rb"\ud83d", rb"\ude42", b"} }"),
    *(rb"\x", rb"\u12", b"\\", b"\t", b'a","more":"b', b'"}}\n'),
]


def delta(fragment, index=0, field=FIELDS[0], padding=0):
    head = '{{"type":"content_block_delta","index":{},"delta":{{"type":"{}","{}":"'.format(index, *field)
    return b'event: content_block_delta\ndata: %b%b"}%b}\n\n' % (head.encode(), fragment, b" " * padding)


def test_each_run_becomes_one_event():
    text = [delta(word, padding=len(word)) for word in (b"One ", rb"\"two\" ", b"")]
    arguments = [delta(part, 1, FIELDS[1]) for part in (b"[1,", b"2]")]

    assert folded(b"".join(text + arguments)) == delta(rb"One \"two\" ") + delta(b"[1,2]", 1, FIELDS[1])


def test_events_with_spaces_between_their_members_are_folded_too():
    def block(*texts):
        return b"".join(s.anthropic_block(0, {"type": "text"}, *({"type": "text_delta", "text": t} for t in texts)))

    assert folded(block("a", "b", "c")) == block("abc")


@pytest.mark.parametrize("seed", range(20))
def test_a_burst_reads_as_its_events_do_one_by_one(seed):
    rng = random.Random(seed)
    fragments = FRAGMENTS + [b"\xf0\x9f", b"\x99\x82"] * (seed % 4 == 0)
    frames = [s.anthropic_block(index, {"type": "text", "text": ""})[0] for index in range(2)]
    for _ in range(40):
        index, field = rng.choice([0, 0, 1, 1, 2, "00"]), rng.choice([*FIELDS, ("signature_delta", "signature")])
        before = rng.choice([b"", b"", b"", b"data: 1\n", b": note\n", b"x", s.frame({"type": "ping"})])
        run = [delta(rng.choice(fragments), index, field, rng.randrange(3)) for _ in range(rng.randrange(1, 6))]
        frames += [before + run[0], *run[1:]]
    stream = s.anthropic_around(*frames)

    at_once = read("anthropic", [b"".join(stream)])

    assert at_once == read("anthropic", stream)
    assert json.dumps(at_once.document).count("plain") > 0
