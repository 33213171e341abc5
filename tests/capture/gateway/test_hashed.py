"""A request's hashes do not depend on the request before."""

import json
import random
from hashlib import sha256
from types import SimpleNamespace

import pytest

from tests.ledger.conftest import ledger, open_ledger, scanner  # noqa: F401
from toolledger.capture.gateway.hashed import BLOCK_BYTES, REMEMBERED_BYTES, Hasher
from toolledger.wires.request import split_request
from toolledger.wires.table import WIRES


def asked(body, wire="anthropic", session="s-1"):
    endpoint = SimpleNamespace(wire=WIRES[wire])
    return SimpleNamespace(body=body, parts=split_request(endpoint.wire, body), endpoint=endpoint, session=session)


def hashes(hashed):
    return hashed.digest.value, [source.key for source in (*hashed.messages, *hashed.system, *hashed.others)]


@pytest.mark.parametrize("seed", range(5))
async def test_a_conversation_that_grows_shrinks_and_changes_is_hashed_as_if_anew(ledger, seed):  # noqa: F811
    rng, hasher, texts = random.Random(seed), Hasher(ledger), ["a" * BLOCK_BYTES]

    for _ in range(60):
        if (step := rng.random()) < 0.6:
            texts.append(rng.choice("abc") * rng.randrange(BLOCK_BYTES))
        elif step < 0.8:
            del texts[rng.randint(1, len(texts)) :]
        else:
            text = texts[index := rng.randrange(len(texts))]
            texts[index] = text[:-1] + rng.choice("xyz")
        others = dict.fromkeys(rng.sample(["system", "tools"], rng.randrange(3)), "the same")
        body = json.dumps({"messages": [{"role": "user", "content": text} for text in texts]} | others).encode()
        body += b" " * (rng.choice([0, BLOCK_BYTES - len(body) % BLOCK_BYTES]))
        request = asked(body, rng.choice(["anthropic", "anthropic", "chat"]))

        found = hashes(await hasher.hashed(request))

        assert found == hashes(await Hasher(ledger).hashed(request))
        assert found[0] == sha256(body).digest()


@pytest.mark.parametrize(("others", "is_remembered"), [(8, True), (20, False)])
async def test_requests_remembered(ledger, others, is_remembered):  # noqa: F811
    hasher, body = Hasher(ledger), json.dumps({"messages": ["a" * (REMEMBERED_BYTES // 16)]}).encode()
    [first] = (await hasher.hashed(asked(body))).messages

    for number in range(others):
        await hasher.hashed(asked(body, session=number))

    [again] = (await hasher.hashed(asked(body))).messages
    assert (again.key == first.key, again.key is first.key) == (True, is_remembered)


async def test_a_short_body_of_very_many_messages_is_too_heavy_to_remember(ledger):  # noqa: F811
    hasher, body = Hasher(ledger), json.dumps({"messages": [1] * 30_000}).encode()

    first, again = [(await hasher.hashed(asked(body))).messages[0] for _ in range(2)]

    assert again.key is not first.key
