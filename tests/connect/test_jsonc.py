"""Any document in any layout, edited at any place."""

import json
import random
from contextlib import suppress
from functools import reduce
from operator import getitem

from tests.faults.mutations import garbled
from toolledger.common.errors import BadInput
from toolledger.laptop.connect import jsonc
from toolledger.laptop.connect.files import SettingsFile

TEXTS = ["a", "", "//", "/*", "*/", ",]", '"', "\\", "é\u2028", "}"]
GAPS = ["", "", " ", "\n", "\n\t", "\r\n", ' // note "],\n', "/* note ,} */", "/* note\n// */"]


def any_value(rng, depth):
    kind = rng.randrange(3 if depth else 1)
    keys = rng.sample(TEXTS, rng.randrange(4))
    if kind == 1:
        return [any_value(rng, depth - 1) for _ in keys]
    return {key: any_value(rng, depth - 1) for key in keys} if kind else rng.choice([None, 1, -1.5e30, *TEXTS])


def spelled(value, rng):
    def gap():
        return rng.choice(GAPS)

    if isinstance(value, dict):
        ends, members = "{}", [f"{spelled(key, rng)}:{spelled(child, rng)}" for key, child in value.items()]
    elif isinstance(value, list):
        ends, members = "[]", [spelled(child, rng) for child in value]
    else:
        return gap() + json.dumps(value, ensure_ascii=False) + gap()
    return gap() + ends[0] + ",".join(members) + rng.choice(["", ","] if members else [""]) + gap() + ends[1] + gap()


def containers(value, path=()):
    if isinstance(value, dict | list):
        yield path
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from containers(value[key], (*path, key))


def test_an_edit_changes_one_member_and_an_addition_keeps_every_comment():
    rng = random.Random(1)
    for _ in range(3000):
        value = {"root": any_value(rng, 3)}
        text, path, new = spelled(value, rng), rng.choice(list(containers(value))), any_value(rng, 1)
        parent = reduce(getitem, path, value)
        keys = list(parent if isinstance(parent, dict) else range(len(parent)))
        action = rng.choice(["add", "replace", "remove"] if keys else ["add"])
        key = rng.choice(keys) if action != "add" else "new" if isinstance(parent, dict) else rng.randint(0, len(keys))

        if action == "remove":
            edited = jsonc.remove(text, (*path, key))
            del parent[key]
        else:
            edited = getattr(jsonc, action)(text, (*path, key), new)
            (parent.insert if action == "add" and isinstance(parent, list) else parent.__setitem__)(key, new)

        assert jsonc.parse(edited) == value, (text, action, path, key, edited)
        assert action != "add" or edited.count("note") == text.count("note")


def test_a_damaged_file_is_read_or_refused_with_a_cause(tmp_path):
    rng, path, read = random.Random(2), tmp_path / "settings.jsonc", 0
    for _ in range(1000):
        path.write_bytes(garbled(spelled({"root": any_value(rng, 3)}, rng).encode(), rng))
        with suppress(BadInput):
            read += isinstance(SettingsFile(path).get(), dict)

    assert 0 < read < 1000
