"""Results that the console shows as typed artifacts. Return one from a tool that is annotated `-> CallToolResult`.

Some clients show the model only a result's text, so that is the whole of the data unless a `summary` is given.
"""

import datetime
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal

from mcp_types import CallToolResult, TextContent

from toolledger.common import jsondoc
from toolledger.rules.artifacts.results import TYPE_KEY, TYPES

_COLUMN_TYPES = ((bool, "boolean"), (int, "integer"), (float | Decimal, "number"), (datetime.date, "date"))


def artifact(type: str, *, summary: str | None = None, **fields: Any) -> CallToolResult:
    """A result of any type, such as a dashboard or a form. Fields that are None are left out."""
    if type not in TYPES:
        raise ValueError(f"{type!r} is no artifact type; use one of {', '.join(TYPES)}")
    data = {name: value for name, value in fields.items() if value is not None}
    words = jsondoc.dumps(data).decode() if summary is None else summary
    return CallToolResult(content=[TextContent(text=words)], structured_content={TYPE_KEY: type} | data)


def text(content: str, *, title: str | None = None) -> CallToolResult:
    return artifact("text", summary=content, title=title, content=content)


def code(content: str, *, language: str | None = None, title: str | None = None) -> CallToolResult:
    return artifact("copy_paste_text", summary=content, title=title, language=language, content=content)


def table(
    rows: Iterable[Mapping[str, Any]],
    *,
    column_types: Mapping[str, str] | None = None,
    title: str | None = None,
    summary: str | None = None,
) -> CallToolResult:
    """Each column's type is that of its first value, unless `column_types` names another, such as currency or link."""
    items = [dict(row) for row in rows]
    samples: dict[str, Any] = {}
    for item in items:
        for name, value in item.items():
            if samples.get(name) is None:
                samples[name] = value
    types = {name: _column_type(sample) for name, sample in samples.items()} | dict(column_types or {})
    columns = [{"name": name, "column_type": column_type} for name, column_type in types.items()]
    return artifact("table", summary=summary, title=title, columns=columns, items=items)


def chart(
    labels: Sequence[str],
    series: Mapping[str, Sequence[float]],
    *,
    chart_type: Literal["line", "bar", "pie", "doughnut", "area"] = "line",
    title: str | None = None,
    summary: str | None = None,
) -> CallToolResult:
    """Each series has one number for each label."""
    datasets = [{"label": label, "data": list(numbers)} for label, numbers in series.items()]
    return artifact(
        "chart", summary=summary, title=title, chart_type=chart_type, labels=list(labels), datasets=datasets
    )


def item_list(items: Iterable[Mapping[str, Any]], *, summary: str | None = None) -> CallToolResult:
    """Each item has a `title`, and may have a `summary`, a `link` and a `category`."""
    entries = [{"summary": "", "link": ""} | dict(item) for item in items]
    return artifact("list", summary=summary, count=len(entries), items=entries)


def card(
    title: str, sections: Mapping[str, Any], *, subtitle: str | None = None, summary: str | None = None
) -> CallToolResult:
    """`sections` has each heading with its content."""
    parts = [{"heading": heading, "content": content} for heading, content in sections.items()]
    return artifact("presentation_card", summary=summary, title=title, subtitle=subtitle, sections=parts)


def message(words: str, level: Literal["info", "success", "warning", "error"] = "info") -> CallToolResult:
    return artifact("message", summary=words, messages=[{"level": level, "text": words}])


def _column_type(sample: Any) -> str:
    return next((name for kind, name in _COLUMN_TYPES if isinstance(sample, kind)), "string")
