"""Each limit of a preview: all is drawn at the limit, and one past it the page says what it left out."""

import re
from itertools import count
from types import SimpleNamespace

import pytest

from tests.artifacts.samples import SERVER_TOOL, preview, typed
from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from toolledger.common.sightings import Tool
from toolledger.rules.artifacts.previews import budget, builtin_tools, cards, charts, code, diffs, markup, tables
from toolledger.rules.artifacts.previews.dashboards import MAX_SECTIONS
from toolledger.rules.artifacts.previews.tool_results import MAX_BLOCKS


def drawn(kind, **fields):
    return preview(typed(kind, **fields))


def resource(text, media_type):
    return preview({"content": [{"type": "resource", "resource": {"uri": "a", "mimeType": media_type, "text": text}}]})


def as_json(value):
    return preview({"content": [], "structuredContent": {"value": value}})


def chart(shape, points, datasets=1):
    return drawn("chart", chart_type=shape, datasets=[{"data": [1] * points}] * datasets)


def left_out(page):
    notice = re.search("leaves out (.*?)[.]", page)
    return notice and notice[1]


SECTION = {"section_type": "text", "data": {"text": "a"}}
EDIT = {"old_string": "a", "new_string": "b"}
CUTS = {
    "passage": (budget.MAX_PASSAGE, "character", lambda n: drawn("text", content="a" * n)),
    "cell": (budget.MAX_LABEL, "character", lambda n: drawn("table", rows=[["a" * n]])),
    "label": (budget.MAX_LABEL, "character", lambda n: drawn("text", title="a" * n, content="a")),
    "characters in a page": (
        budget.MAX_CHARACTERS,
        "character",
        lambda n: preview(["a" * (n // 4)] * 3 + ["a" * (n - n // 4 * 3)], SERVER_TOOL),
    ),
    "code": (code.MAX_LINES, "line", lambda n: drawn("copy_paste_text", content="a\n" * n)),
    "terminal": (code.MAX_LINES, "line", lambda n: preview("a\n" * n, Tool("Bash"))),
    "diff": (code.MAX_LINES, "line", lambda n: preview("ok", Tool("Edit", {"new_string": "a\n" * n}))),
    "edits": (builtin_tools._MAX_EDITS, "edit", lambda n: preview("ok", Tool("Edit", {"edits": [EDIT] * n}))),
    "html": (markup.MAX_MARKUP, "character", lambda n: resource("a" * n, "text/html")),
    "markdown": (markup.MAX_MARKUP, "character", lambda n: resource("a" * n, "text/markdown")),
    "rows": (tables.MAX_ROWS, "row", lambda n: drawn("table", rows=[[1]] * n)),
    "columns": (tables.MAX_COLUMNS, "column", lambda n: drawn("table", rows=[[1] * n])),
    "datasets": (charts.MAX_SERIES, "dataset", lambda n: chart("line", 3, n)),
    "points": (charts.MAX_POINTS, "point", lambda n: chart("line", n, charts.MAX_SERIES)),
    "bars": (charts.MAX_BARS, "point", lambda n: chart("bar", n, charts.MAX_SERIES)),
    "sections": (MAX_SECTIONS, "section", lambda n: drawn("dashboard", sections=[SECTION] * n)),
    "blocks": (MAX_BLOCKS, "block", lambda n: preview(["a"] * n)),
    "items": (cards.MAX_ENTRIES, "item", lambda n: drawn("list", items=["a"] * n)),
    "messages": (cards.MAX_ENTRIES, "message", lambda n: drawn("message", messages=[{"text": "a"}] * n)),
    "fields": (cards.MAX_ENTRIES, "field", lambda n: drawn("form", fields=[{"name": "a"}] * n)),
    "json members": (code._MAX_JSON_MEMBERS, "item", lambda n: as_json([1] * n)),
    "json string": (code._MAX_JSON_STRING, "character", lambda n: as_json("a" * n)),
}


@pytest.mark.parametrize(("limit", "noun", "page_of"), CUTS.values(), ids=CUTS)
def test_only_what_is_past_a_limit_is_left_out(limit, noun, page_of):
    assert left_out(page_of(limit)) is None
    assert left_out(page_of(limit + 1)) == f"1 {noun}"


def test_a_table_that_is_both_long_and_wide_stops_at_the_elements_of_a_page():
    fitting = (budget.MAX_NODES - tables.MAX_COLUMNS) // (2 * tables.MAX_COLUMNS + 1)

    whole, cut = (drawn("table", rows=[["a"] * tables.MAX_COLUMNS] * rows) for rows in (fitting, fitting + 1))

    assert (left_out(whole), left_out(cut)) == (None, "1 row")
    assert len(re.findall("<[a-z]", cut)) == pytest.approx(budget.MAX_NODES, rel=0.02)


def test_a_table_is_sorted_only_if_all_its_rows_are_shown():
    def is_sorted(rows):
        return (
            "aria-sort=" in drawn("table", rows=[{"a": 1}] * rows, default_sort={"column": "a"}).partition("<main")[2]
        )

    assert (is_sorted(tables.MAX_ROWS), is_sorted(tables.MAX_ROWS + 1)) == (True, False)


def test_the_last_slices_are_summed():
    whole, summed = chart("pie", charts.MAX_SLICES), chart("pie", charts.MAX_SLICES + 1)

    assert whole.count('class="wedge') == summed.count('class="wedge') == charts.MAX_SLICES
    assert ("others" in whole, "2 others: 2" in summed) == (False, True)


@pytest.mark.parametrize(("tag", "limit"), [("<br>", markup.MAX_TAGS), ("<b>", markup._MAX_OPEN_TAGS)])
def test_intricate_markup_is_shown_as_its_source(tag, limit):
    assert "too intricate" not in resource(tag * limit, "text/html")
    assert "too intricate" in resource(tag * (limit + 1), "text/html")


def test_json_below_the_deepest_level_is_one_line():
    def levels_laid_out(levels):
        value = 1
        for _ in range(levels - 1):
            value = {"a": value}
        return as_json(value).count('<span class="key">')

    assert levels_laid_out(code._MAX_JSON_DEPTH) == levels_laid_out(code._MAX_JSON_DEPTH + 1) == code._MAX_JSON_DEPTH


def keywords_in(source):
    return drawn("copy_paste_text", content=source, language="python").count('<span class="keyword">')


def test_code_with_a_long_line_is_plain():
    assert keywords_in("pass".ljust(code._MAX_HIGHLIGHTED_LINE)) == 1
    assert keywords_in("pass".ljust(code._MAX_HIGHLIGHTED_LINE + 1)) == 0


def test_code_is_plain_from_where_the_time_for_highlighting_ran_out(monkeypatch):
    monkeypatch.setattr(code, "time", SimpleNamespace(thread_time=count(step=code._HIGHLIGHT_SECONDS / 16).__next__))

    assert keywords_in("pass\n" * 8) == keywords_in("pass\n" * 9) == 8


def test_the_sides_of_a_long_edit_are_not_compared():
    def lines_removed(lines):
        same = "".join(f"line {number}\n" for number in range(lines - 1))
        return preview("ok", Tool("Edit", {"old_string": f"{same}a", "new_string": f"{same}b"})).count('"removed"')

    assert lines_removed(diffs._MAX_COMPARED_LINES) == 1
    assert lines_removed(diffs._MAX_COMPARED_LINES + 1) == diffs._MAX_COMPARED_LINES + 1
