import html
import re

import pytest

from tests.artifacts.samples import (
    CAPTURED_CLIENTS,
    EXAMPLES,
    ODD_VALUES,
    SERVER_TOOL,
    hook_runs,
    preview,
    typed,
    with_each_field_replaced,
)
from toolledger.common.sightings import Tool
from toolledger.rules.artifacts import TYPES, describe, normalise
from toolledger.rules.artifacts.previews import render_preview

MARKUP = "<svg onload=\"document.title='ran'\">"


def content(page):
    return page.partition("<main")[2]


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", content(page))).split())


def resource(text, media_type="text/html"):
    return {"content": [{"type": "resource", "resource": {"uri": "ui://a", "mimeType": media_type, "text": text}}]}


def chart(shape, data, **fields):
    return content(preview(typed("chart", chart_type=shape, datasets=[{"label": "n", "data": data}], **fields)))


def percentages(page, element, attribute):
    return [float(value) for value in re.findall(rf'<{element}\b[^>]*? {attribute}="([\d.]+)%"', page)]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("text", "(keep < 4 °C)"),
        ("copy_paste_text", "sql Click to select all SELECT carrier"),
        ("table", "Brook & Sons 2875 2.4 11960 91.5 2027-06-30 No"),
        ("chart", "Mon Tue Wed Thu Fri Weekday Shipped Returned"),
        ("list", "Freezer alarm Incident What to do"),
        ("dashboard", "Dock scanners 3 hours degraded"),
        ("presentation_card", "currency CHF ready 186.4 waiting 240 Ship what is ready"),
        ("message", "error Row 88 has no SKU"),
        ("image", "1280 × 960"),
        ("audio", "Artist Alpine Freight dispatch"),
        ("video", "Type video/mp4"),
        ("form", "Carrier * Alpine Freight"),
        ("tool_result", "Type image/png Size 73 bytes"),
    ],
)
def test_each_type_is_drawn(kind, expected):
    shown = words(preview(EXAMPLES[kind]))

    assert expected in shown
    assert "does not fit" not in shown
    assert "leaves out" not in shown


@pytest.mark.parametrize("kind", TYPES[:-1])
def test_a_body_that_does_not_fit_its_type_is_shown_as_json(kind):
    shown = words(preview(typed(kind, surprise=7)))

    assert f"does not fit the type {kind}" in shown
    assert '"surprise" : 7' in shown


def test_a_section_that_does_not_fit_leaves_the_others_drawn_in_their_order():
    sections = [
        {"title": "B", "section_type": "chart", "data": {"oops": 1}, "layout": {"order": 2}},
        {"title": "A", "section_type": "text", "data": {"text": "fine"}, "layout": {"order": 1}},
    ]

    assert "A fine B This section does not fit" in words(preview(typed("dashboard", sections=sections)))


@pytest.mark.parametrize(
    "table",
    [
        {"columns": ["a", "b"], "rows": [[1, "x"], [10**30]]},
        {"columns": [{"name": "a"}, "b"], "items": [{"a": 1, "b": "x"}, {"a": 10**30}]},
        {"rows": [{"a": 10**30}, {"a": 1, "b": "x"}], "default_sort": {"column": "a", "order": "asc"}},
    ],
)
def test_a_table_takes_every_form_of_rows_and_columns(table):
    assert f"a b 1 x {10**30} — 2 rows" in words(preview(typed("table", **table)))


def test_bars_rise_and_fall_from_zero_and_a_missing_value_has_none():
    page = chart("bar", [10, None, -10, 5])

    assert percentages(page, "rect", "y") == [0, 50, 25]
    assert percentages(page, "rect", "height") == [50, 50, 25]


def test_a_missing_value_breaks_a_line():
    [path] = re.findall(r'class="stroke" d="([^"]*)"', chart("line", [1, 2, None, 3, 4]))

    assert path.count("M") == 2


def test_a_logarithmic_axis_spaces_powers_evenly_and_says_what_it_cannot_show():
    page = chart("line", [10, 100, 0, 1000, 10000], y_axis_type="logarithmic")

    assert percentages(page, "circle", "cy") == [75, 50, 25, 0]
    assert "cannot show 1 value" in page


def test_a_time_axis_spaces_points_by_their_time():
    page = chart("area", [1, 2, 3], x_axis_type="time", labels=["2026-03-01", "2026-03-02", "2026-03-11T00:00:00Z"])

    assert percentages(page, "circle", "cx") == [0, 10, 100]
    assert ">11 Mar<" in page


@pytest.mark.parametrize("shape", ["pie", "doughnut"])
def test_a_round_chart_draws_only_positive_values(shape):
    page = chart(shape, [3, -5, None, 1])

    assert page.count('class="wedge') == 2
    assert re.findall(r"(\d+)%", page) == ["75", "25"]


@pytest.mark.parametrize("client", CAPTURED_CLIENTS)
def test_each_client_has_its_shell_shown_as_a_terminal(client):
    run = hook_runs(client, "builtin_success")[0]

    assert '<span class="command">sh hello.sh</span>hello from the shell\n</pre>' in preview(run.result, run.tool)


@pytest.mark.parametrize("client", sorted({*CAPTURED_CLIENTS} - {"codex"}))
def test_an_exit_code_is_shown_wherever_the_client_puts_it(client):
    run = hook_runs(client, "builtin_failure")[0]

    assert ">exit 3<" in preview(run.result, run.tool)


@pytest.mark.parametrize("client", sorted({*CAPTURED_CLIENTS} - {"codex"}))
def test_each_client_has_its_read_shown_as_the_file(client):
    run = hook_runs(client, "builtin_success")[1]

    assert "<code>The ledger counts each call once.</code>" in preview(run.result, run.tool)


def test_a_terminal_shows_colours_and_spells_out_what_would_overwrite_text():
    page = preview("\x1b[1;31mFAIL\x1b[0m\x1b[K a\r\n10%\r\x1b[2K100%\x08\n", Tool("bash", {"command": "make"}))

    assert '<span style="color:#f87171;font-weight:600">FAIL</span> a\n10%\\u000d\\u001b[2K100%\\u0008\n' in page


@pytest.mark.parametrize(
    ("tool", "reported"),
    [
        (Tool("Edit", {"old_string": "a\nb", "new_string": "a\nc"}), "done"),
        (Tool("Edit", {}), {"structuredPatch": [{"oldStart": 4, "newStart": 4, "lines": [" a", "-b", "+c"]}]}),
        (Tool("edit", {"oldString": "b", "newString": "c"}), "done"),
        (Tool("edit", {"edits": [{"oldText": "b", "newText": "c"}]}), "done"),
        (Tool("replace", {}), {"returnDisplay": {"fileDiff": "--- f\n+++ f\n@@ -1,1 +1,1 @@\n-b\n+c\n"}}),
        (
            Tool("write_file", {"content": "c\n"}),
            {"returnDisplay": {"originalContent": "b\n", "fileDiff": "--- f\n+++ f\n@@ -1,1 +1,1 @@\n-b\n+c\n"}},
        ),
        (Tool("edit", {}), {"details": {"diff": "-1 b\n+1 c", "patch": "--- f\n+++ f\n@@ -1,1 +1,1 @@\n-b\n+c\n"}}),
        (Tool("edit", {}), {"metadata": {"diff": "Index: f\n====\n--- f\n+++ f\n@@ -1,1 +1,1 @@\n-b\n+c\n"}}),
        (Tool("NotebookEdit", {"new_source": "c"}), {"old_source": "b", "new_source": "c"}),
        (Tool("apply_patch", "*** Begin Patch\n*** Update File: f\n@@\n-b\n+c\n*** End Patch\n"), "done"),
    ],
)
def test_an_edit_is_shown_as_a_diff(tool, reported):
    rows = re.findall(r'<tr class="(added|removed)">.*?<td>(.*?)</td>', preview(reported, tool))

    assert rows == [("removed", "b"), ("added", "c")]


def test_a_file_is_highlighted_and_keeps_its_line_numbers():
    page = preview("    41→def f():\n    42→    pass\n", Tool("Read", {"file_path": "/src/a.py"}))

    assert ">41\n42</pre>" in page
    assert '<span class="keyword">def</span>' in page


def test_markdown_is_rendered_and_its_html_stays_text():
    page = preview(f"# Notes\n\n{MARKUP} ![alt](https://example.com/a.png)", Tool("read", {"path": "a.md"}))

    assert "<h1>Notes</h1>" in page.partition("As Markdown")[2]
    assert not re.search("<svg|<img", page)


def test_html_keeps_its_structure_and_loses_whatever_acts():
    source = (
        f'<h2 onclick="x()" style="color: teal; position: fixed">Hi</h2><script>x()</script>{MARKUP}'
        '<a href="javascript:x()">a</a><a href="/admin">b</a><img src="a.png"><meta http-equiv="refresh" content="0">'
    )

    drawn = content(preview(resource(source))).partition("<details>")[0]

    assert '<h2 style="color: teal;">Hi</h2>' in drawn
    assert not re.search(r"x\(\)|href|<img|<meta|<svg", drawn)


@pytest.mark.parametrize("kind", TYPES)
def test_no_field_can_add_markup_or_a_link_that_is_not_http(kind):
    body = normalise(EXAMPLES[kind], SERVER_TOOL).body

    for changed in with_each_field_replaced(body, f'javascript:">{MARKUP}'):
        page = render_preview(kind, changed, tool=MARKUP, server=MARKUP, input=MARKUP, theme="auto")
        assert not re.search('<svg onload|href="javascript', page)


def odd_cases():
    for kind in TYPES:
        body = normalise(EXAMPLES[kind], SERVER_TOOL).body
        if kind == "dashboard":
            yield from ((kind, {"sections": [section]}) for section in body["sections"])
        else:
            yield kind, body
    for axis in ("time", "logarithmic"):
        yield "chart", {"labels": [2e9, 3e9], "datasets": [{"data": [1, 2]}], "x_axis_type": axis, "y_axis_type": axis}


@pytest.mark.parametrize(("kind", "body"), list(odd_cases()))
def test_any_value_in_any_field_gives_a_page(kind, body):
    for odd in ODD_VALUES:
        for changed in with_each_field_replaced(body, odd):
            page = render_preview(kind, changed, tool="t", server="s", input=None, theme="dark")
            assert page.encode().endswith(b"</html>")
            assert len(describe(kind, changed).excerpt or "") <= 160


@pytest.mark.parametrize("tool", ["Bash", "exec", "Read", "Write", "Edit", "apply_patch", "Agent"])
def test_any_value_in_a_builtin_call_gives_a_page(tool):
    call = {
        "input": {"command": ["a"], "file_path": "a.py", "content": "a", "edits": [{"oldText": "a"}], "code": "a"},
        "data": {
            "exit": 1,
            "file": {"content": "a", "startLine": 1},
            "structuredPatch": [{"oldStart": 1, "lines": ["+"]}],
        },
    }
    for odd in ODD_VALUES:
        for changed in list(with_each_field_replaced(call, odd))[1:]:
            page = preview({"structuredContent": changed["data"]}, Tool(tool, changed["input"]))
            assert page.encode().endswith(b"</html>")


TINY = [{"a": 1}] * 400_000
LINE = "<&> " * 1_500_000


@pytest.mark.parametrize(
    ("result", "tool", "left_out"),
    [
        (typed("table", rows=TINY), SERVER_TOOL, "399,500 rows"),
        (typed("table", rows=[list(range(500))] * 500), SERVER_TOOL, "450 columns"),
        (typed("list", items=TINY), SERVER_TOOL, "399,500 items"),
        (typed("chart", datasets=[{"data": list(range(50_000))}] * 12), SERVER_TOOL, "2 datasets and 49,000 points"),
        (
            typed("dashboard", sections=EXAMPLES["dashboard"]["structuredContent"]["sections"] * 99),
            SERVER_TOOL,
            "sections",
        ),
        (typed("text", content=LINE), SERVER_TOOL, "5,936,000 characters"),
        (typed("form", surprise=TINY), SERVER_TOOL, "399,500 items"),
        ({"structuredContent": [TINY[:500]] * 800}, SERVER_TOOL, "items"),
        (["a"] * 100_000, SERVER_TOOL, "99,800 blocks"),
        (resource("<b>" * 500_000), SERVER_TOOL, "characters"),
        (
            resource("[a]: https://example.com/" + "a" * 20_000 + "\n\n" + "[a] " * 9000, "text/markdown"),
            SERVER_TOOL,
            "char",
        ),
        (LINE, Tool("Read", {"file_path": "a.js"}), "characters"),
        ("\x1b[31ma\x1b[0mb\n" * 500_000, Tool("Bash"), "lines"),
        ("ok", Tool("Edit", {"old_string": "a\n" * 200_000, "new_string": LINE}), "198,001 lines"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_large_body_gives_a_small_page_that_says_what_it_left_out(result, tool, left_out):
    page = preview(result, tool)

    assert len(page.encode()) < 1_500_000
    assert len(re.findall("<[a-z]", page)) < 25_000
    assert left_out in re.search("leaves out (.*?)[.]", page)[1]
