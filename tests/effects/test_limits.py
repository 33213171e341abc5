"""No input raises an error, and none takes more than its share of work."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.effects.test_commands import LINES, doings
from toolledger.common.sightings import Tool
from toolledger.rules import effects
from toolledger.rules.effects import Action, Unknown
from toolledger.rules.effects.notes import MAX_EFFECTS, MAX_TARGET

WORDS = sorted({word for line in LINES for word in line.rpartition(" =>")[0].replace("⏎", " ").split()})
KEYS = ("command", "path", "paths", "edits", "changes", "url", "content", "workdir", "action", "query")
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters(codec=None)) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=6,
)


def is_storable(found):
    texts = [target for _, target in found.effects] + [words for _, words in found.risks]
    return all(0 < len(text) <= MAX_TARGET and b"\0" not in text.encode() for text in texts)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*WORDS, "\n", "''", "\0", "\ud800"]), max_size=12))
def test_any_words_make_effects_that_can_be_stored(words):
    assert is_storable(doings(" ".join(words)))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([*sorted(effects.tools_that(*set(Action) - {Action.NONE})), "run_query", "move_file"]), JSON)
def test_any_input_makes_effects_that_can_be_stored(name, input):
    assert is_storable(effects.of_call(Tool(name, input), "/home/dev/app"))


@pytest.mark.parametrize(
    "rest",
    [
        "$(" * 5000 + ")" * 5000,
        "sudo " * 5000 + "id",
        "eval " * 5000 + "id",
        "true; " * 10_000,
        "a=xx; " + "a=$a$a; " * 100,
        "echo " + "{a,b}" * 100,
        "for a in 1 2 3 4; do " * 15 + "id" + "; done" * 15,
        "echo 'sh x' > x; sh x",
        "cat <<E " * 20_000,
    ],
    ids=lambda rest: rest[:20],
)
def test_what_comes_before_too_much_work_is_kept(rest):
    found = doings(f"git push -f\n{rest}")

    assert found.unknown is Unknown.TOO_LARGE
    assert "history-rewrite" in found.risk_names


@pytest.mark.parametrize(
    "padding", ["true && " * 1000, "true | " * 1000, "cat <<'E'\n" + "a | b\n" * 50_000 + "E\n"], ids=len
)
def test_a_long_command_is_read_to_its_end(padding):
    assert doings(f"{padding}git push -f").risk_names == ["history-rewrite"]


def test_a_risk_is_raised_for_an_effect_that_is_not_listed():
    found = doings("cat " + " ".join(map(str, range(MAX_EFFECTS))) + " .env")

    assert (len(found.effects), found.unknown, found.risk_names) == (MAX_EFFECTS, Unknown.TOO_MANY, ["credential-file"])
