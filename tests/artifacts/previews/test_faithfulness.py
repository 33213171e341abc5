"""A preview draws the stored value: it changes no character, invents no status and drops nothing in silence."""

import html
import random
import re
from decimal import Decimal

import pytest

from tests.artifacts.previews.test_pages import chart, content, percentages, resource, words
from tests.artifacts.samples import EXAMPLES, SERVER_TOOL, hook_runs, preview, typed
from toolledger.common.sightings import Tool
from toolledger.rules.artifacts import TYPES, describe, normalise
from toolledger.rules.artifacts.previews import leftovers, render_preview
from toolledger.rules.artifacts.results import TYPE_KEY
from toolledger.rules.clients.claude_code import builtin_result

# These choose a view, so most rounds leave them alone.
STEERING = {"type", "chart_type", "section_type", "column_type", "x_axis_type", "layout", "mime_type", "name"}
SHOWN_BESIDE_THE_PREVIEW = {TYPE_KEY, "tool_name", "server_name", "is_error", "truncated"}
SHAPES = ("{}", "src/__{}__.py", "## {} *a* <b>&amp;", "Exit code: 1 {}", "a long name that starts like the rest {}")


def visible_text(page):
    shown = re.sub(r'<(?:input|textarea)[^>]*?(?:value|placeholder)="([^"]*)"[^>]*>', r"\1 ", content(page))
    return html.unescape(re.sub("<[^>]*>", "", re.sub("<title>.*?</title>", "", shown)))


class Scrambler:
    """Gives each string and number a value of its own, and adds and removes members and items."""

    def __init__(self, seed):
        self.rng, self.values = random.Random(seed), []

    def leaf(self, like=None):
        digits = self.rng.randrange(10**7, 10**8)
        numbers = (digits, -digits, digits * 10**14 + 1, digits + 0.25, Decimal(f"0.{digits}10"))
        is_text = self.rng.random() < (0.97 if type(like) is str else 0.1 if like else 0.5)
        self.values.append(self.rng.choice(SHAPES).format(digits) if is_text else self.rng.choice(numbers))
        return self.values[-1]

    def scrambled(self, node, key=None):
        chance = self.rng.random()
        if key in SHOWN_BESIDE_THE_PREVIEW or (key in STEERING and type(node) is str and chance < 0.9):
            return node
        if type(node) is dict:
            kept = {name: self.scrambled(child, name) for name, child in node.items() if self.rng.random() > 0.03}
            return kept | ({"surprise": [{"deep": self.leaf()}]} if chance < 0.3 else {})
        if type(node) is list:
            return [self.scrambled(child) for child in node + node[-1:] * (chance < 0.3 and key != "datasets")]
        return node if node is None or type(node) is bool else self.leaf(node)


def assert_all_is_shown(kind, body, tool):
    for seed in range(25):
        scrambler = Scrambler(seed)
        changed = scrambler.scrambled(body)
        shown = visible_text(
            render_preview(kind, changed, tool=tool.name, server=tool.server, input=tool.input, theme="auto")
        )
        lost = [value for value in scrambler.values if str(value) not in shown]
        assert (lost, "leaves out" in shown) == ([], False), seed


@pytest.mark.parametrize("kind", TYPES)
def test_every_number_and_string_of_a_body_within_the_limits_is_shown_unchanged(kind):
    assert_all_is_shown(kind, normalise(EXAMPLES[kind], SERVER_TOOL).body, SERVER_TOOL)


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini-cli", "opencode", "pi"])
def test_so_is_every_one_of_a_builtin_result(client):
    for run in hook_runs(client, "builtin_success") + hook_runs(client, "builtin_failure"):
        assert_all_is_shown("tool_result", normalise(run.result, run.tool).body, run.tool)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("kind", "key", "entry", "noun"),
    [
        ("table", "rows", lambda value: [value], "row"),
        ("list", "items", lambda value: {"title": value}, "item"),
        ("message", "messages", lambda value: {"text": value}, "message"),
        ("form", "fields", lambda value: {"label": value}, "field"),
        ("presentation_card", "sections", lambda value: {"content": value}, "section"),
        ("dashboard", "sections", lambda value: {"data": {"text": value}}, "section"),
    ],
)
def test_past_the_limits_the_notice_counts_exactly_what_is_not_shown(kind, key, entry, noun, seed):
    scrambler = Scrambler(seed)
    entries = [entry(scrambler.leaf()) for _ in range(scrambler.rng.randrange(502, 600))]

    shown = visible_text(preview(typed(kind, **{key: entries})))

    assert f"leaves out {sum(str(value) not in shown for value in scrambler.values)} {noun}s." in shown


def test_fields_that_no_view_draws_are_named_and_their_cuts_are_marked():
    long, many = "a" * (leftovers.MAX_LEFTOVER_TEXT + 1), list(range(leftovers.MAX_LEFTOVERS))

    shown = words(preview(typed("text", content="hi", note=long, counts=many)))

    assert "Other fields: note, counts /note aaa" in shown
    assert "… and 1 more character" in shown
    assert shown.endswith("… and 1 more value")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"columns": ["a"], "rows": [["x", "y"]]}, "a 2 x y 1 row"),
        ({"columns": ["a"], "items": [{"a": "x", "b": "y"}]}, "a b x y 1 row"),
        ({"columns": [{"name": "a", "column_type": "percentage"}], "rows": [[0.97]]}, "a (percentage) 0.97 1 row"),
        ({"columns": [{"name": "year", "column_type": "integer"}], "rows": [[2026]]}, "year 2026 1 row"),
    ],
)
def test_a_table_has_a_column_for_every_cell_and_keeps_its_digits(table, expected):
    assert expected in words(preview(typed("table", **table)))


@pytest.mark.parametrize("kind", ["select", "radio"])
@pytest.mark.parametrize(("default", "chosen"), [(None, []), ("b", ["b"]), ("other", [])])
def test_a_form_lists_every_option_and_chooses_only_the_default(kind, default, chosen):
    page = preview(
        typed("form", fields=[{"name": "n", "type": kind, "options": ["a", {"value": "b"}], "default": default}])
    )

    assert "n a b" in words(page)
    assert re.findall(r"checked>(\w+)", content(page)) == chosen


def ticks(page):
    return re.findall(r'<text class="x-tick[^>]*>([^<]*)', page)


def test_days_are_named_by_their_own_clock():
    labels = ["2026-03-01T00:00:00+01:00", "2026-03-02T00:00:00+01:00"]

    assert ticks(chart("line", [1, 2], x_axis_type="time", labels=labels)) == ["1 Mar", "2 Mar"]


@pytest.mark.parametrize("axis", [None, "linear"])
def test_versions_keep_their_order(axis):
    places = percentages(chart("line", [1, 2, 3], labels=["3.9", "3.10", "3.11"], x_axis_type=axis), "circle", "cx")

    assert places == [16.67, 50, 83.33]


def test_a_value_beyond_the_labels_gets_none_made_up():
    assert ticks(chart("bar", [1, 2], labels=["3.9"])) == ["3.9", "(no label)"]


def test_a_total_is_exact():
    assert ">13,350,000.3<" in chart("doughnut", [13_000_000.1, 350_000.2])


@pytest.mark.parametrize(
    "pattern",
    ["{} is the name of a depot", "the depot with the name {}", "the depot of the firm {} in the north of town"],
)
def test_long_names_are_whole_where_they_are_few_and_never_cut_alike(pattern):
    few, many = ([pattern.format(letter) for letter in letters] for letters in ("ABC", "ABCDEFGH"))

    assert "".join(f"<span>{name}</span>" for name in few) in chart("bar", [1] * 3, labels=few)
    assert len(set(ticks(chart("bar", [1] * 8, labels=many)))) == 8


LOOK_ALIKES = [
    "Exit code: 1",
    "Exit code 1\nof the last job",
    "Script: a.sh\nOutput:\nb",
    "Exit code: 1\nWall time: 0 seconds\nOutput:\nb",
    "a\n\nCommand exited with code 1",
]


@pytest.mark.parametrize("tool", ["Bash", "bash"])
@pytest.mark.parametrize("output", LOOK_ALIKES)
def test_what_a_successful_command_prints_is_no_status(tool, output):
    for result in (output, {"stdout": output}):
        page = preview(result, Tool(tool))

        assert f'<pre class="terminal">{output}\n</pre>' in page
        assert ">exit " not in page
        assert describe("tool_result", normalise(result, Tool(tool)).body).excerpt == " ".join(output.split())


GEMINI = "Output: a\nExit Code: 1\nProcess Group PGID: 7"
CODEX = "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\nExit code: 1"


@pytest.mark.parametrize(
    ("client", "tool", "result", "status"),
    [
        ("codex", "exec_command", CODEX, ["0"]),
        ("codex", "Bash", {"content": ["Exit code 1\na"], "isError": True}, []),
        ("opencode", "bash", {"content": ["a\n\nCommand exited with code 1"], "isError": True}, []),
        ("gemini-cli", "run_shell_command", {"content": [GEMINI], "isError": True}, ["1"]),
        ("gemini-cli", "run_shell_command", GEMINI, []),
    ],
)
def test_a_status_comes_only_from_the_clients_own_framing(client, tool, result, status):
    assert re.findall(r">exit (\d+)<", preview(result, Tool(tool), client=client)) == status


@pytest.mark.parametrize("tool", [SERVER_TOOL, Tool("Grep"), Tool("Agent")])
@pytest.mark.parametrize("text", ["## main...origin/main\n M src/__init__.py", "<html><p>a</p><!-- b --></html>"])
def test_text_is_shown_as_it_is_in_a_fixed_font(tool, text):
    assert f'<pre class="code wrapped"><code>{html.escape(text)}</code>' in preview(text, tool)


def test_a_file_whose_lines_start_with_numbers_keeps_them():
    assert "1: a\n2: b" in visible_text(preview("1: a\n2: b", Tool("read", {"path": "steps"})))


def test_a_part_of_a_file_keeps_its_line_numbers():
    result = builtin_result({"type": "text", "file": {"content": "1\ta\n2\tb", "startLine": 41}})

    page = preview(result, Tool("Read", {"file_path": "rows"}))

    assert ">41\n42</pre>" in page
    assert "1\ta\n2\tb" in page


FILE = "".join(f"this is line {number} of the file\n" for number in range(400))
ADDED = "@@ -0,0 +1,400 @@\n" + "".join(f"+{line}\n" for line in FILE.splitlines())


@pytest.mark.parametrize(
    ("tool", "result"),
    [
        ("Write", builtin_result({"type": "create", "content": FILE, "structuredPatch": []})),
        ("write", "Wrote file successfully."),
        (
            "write_file",
            {
                "llmContent": f"Here is the updated code:\n{FILE}",
                "returnDisplay": {"fileDiff": ADDED, "originalContent": "", "newContent": FILE},
            },
        ),
    ],
)
def test_a_new_file_is_drawn_once_and_whole(tool, result):
    shown = visible_text(preview(result, Tool(tool, {"file_path": "a.txt", "content": FILE})))

    assert (shown.count("line 1 of"), shown.count("line 399 of")) == (1, 1)
    assert "leaves out" not in shown


@pytest.mark.parametrize(("old", "new"), [("a\r\nb", "a\nb"), ("a", "a\n"), ("a\x0cb", "a\nb")])
def test_an_edit_of_line_ends_alone_is_a_change(old, new):
    assert 'class="added"' in preview("ok", Tool("Edit", {"old_string": old, "new_string": new}))


@pytest.mark.parametrize("hidden", ["\u202e", "\u200b", "\u200d", "\x9b", "\r", "\x08", "\U000e0041"])
def test_a_hidden_character_is_spelled_out_in_every_view(hidden):
    text = f"a{hidden}b"
    pages = [
        preview(text),
        preview(text, Tool("Bash", {"command": text})),
        preview(text, Tool("Read", {"file_path": "a.md"})),
        preview("ok", Tool("Edit", {"new_string": text})),
        preview(resource(text, "text/markdown")),
        preview(typed("table", rows=[{text: text}], **{text: text})),
        chart("pie", [1], labels=[text]),
    ]

    for page in pages:
        assert hidden not in page
        assert re.search(r"a\\u[{\w}]+b", page)


def test_an_entity_hides_nothing_and_an_emoji_stays_whole():
    assert "<p>a\\u202eb 👩\u200d🔬</p>" in preview(resource("<p>a&#x202e;b 👩\u200d🔬</p>"))
