"""The five charts as inline SVG.

Shapes are placed in percentages, so a chart fills any width while its text keeps its size.
"""

import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby

import htpy as h
from msgspec import Struct

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, as_text, member, string
from toolledger.rules.artifacts.previews.budget import MAX_CHARACTERS, Budget, visible
from toolledger.rules.artifacts.previews.parts import (
    Misfit,
    empty,
    folded,
    heading,
    muted,
    needed_array,
    needed_objects,
)
from toolledger.rules.artifacts.previews.scales import (
    Scale,
    linear_scale,
    logarithmic_scale,
    number,
    time_ticks,
    x_places,
)
from toolledger.rules.artifacts.summaries import counted

MAX_SERIES = 10
MAX_POINTS = 1000
MAX_BARS = 200
MAX_SLICES = 10

_SHAPES = {"bar": "bar", "column": "bar", "pie": "pie", "doughnut": "doughnut", "donut": "doughnut", "area": "area"}
_MAX_DOTS = 40
_MAX_TICK_TEXT = 18
_MAX_WRAPPED_TICKS = 4
_CHARACTER_WIDTH = 6.4
_WIDTHS = (160, 260, 400, 600, 900)
"""The plot widths at which style.css reveals the tick classes w0 to w4."""


class _Series(Struct, frozen=True):
    name: str
    colour: str
    values: list[float | None]
    given: list[Json]

    def text(self, index: int) -> str:
        """A value as it was sent."""
        return visible(as_text(self.given[index], 40))

    def tip(self, index: int, label: str) -> h.Element:
        return h.title[f"{self.name[:40]} · {label[:100]}: {self.text(index)}"]


def titled_chart(budget: Budget, body: Json) -> h.Node:
    return [heading(budget, body), chart(budget, body)]


def chart(budget: Budget, body: Json) -> h.Node:
    datasets = needed_objects(body, "datasets", "data")
    if member(body, "labels") is not None:
        needed_array(body, "labels")
    shape = _SHAPES.get(string(body, "chart_type") or "", "line")
    is_round = shape in ("pie", "doughnut")
    datasets = list(budget.take(datasets, "dataset", limit=1 if is_round else MAX_SERIES))
    given = array(body, "labels")
    count = max([len(given), *(len(needed_array(dataset, "data")) for dataset in datasets)])
    limit, nodes = (MAX_BARS, 4 * len(datasets)) if shape == "bar" else (MAX_POINTS, 1 + len(datasets) // 2)
    indices = list(budget.take(range(count), "point", nodes=nodes, limit=limit))
    labels = [given[index] if index < len(given) else "(no label)" if given else index + 1 for index in indices]
    series = [_series(budget, dataset, position, len(labels)) for position, dataset in enumerate(datasets)]
    if not any(value is not None for one in series for value in one.values):
        if any(value is not None for dataset in datasets for value in dataset["data"][: len(labels)]):
            raise Misfit("“data” holds no numbers")
        return empty("No data")
    drawn = (
        _round_chart(budget, shape, labels, series[0]) if is_round else _axis_chart(budget, shape, body, labels, series)
    )
    budget.account_for(body, "labels")
    return [drawn, folded("Data", _data(budget, labels, series))]


def _series(budget: Budget, dataset: Json, position: int, count: int) -> _Series:
    given = dataset["data"][:count]
    given += [None] * (count - len(given))
    name = budget.field(dataset, "label", 100) or f"Series {position + 1}"
    budget.account_for(dataset, "data")
    return _Series(name, f"c{position}", list(map(number, given)), given)


def _data(budget: Budget, labels: list[Json], series: list[_Series]) -> h.Element:
    """Each label and value as it was sent, in text: a table of that many cells would be too heavy."""
    rows = [["", *(one.name for one in series)]]
    rows += [
        [budget.text(label), *(budget.text(one.given[index]) for one in series)] for index, label in enumerate(labels)
    ]
    widths = [
        min(max(map(len, column)), MAX_CHARACTERS // len(rows) // len(rows[0])) for column in zip(*rows, strict=True)
    ]
    lines = ("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
    return h.pre(".code", tabindex="0")[h.code["\n".join(lines)]]


def _name(label: Json) -> str:
    """The start of a label, all of which is in the chart's data."""
    name = as_text(label, 101)
    return visible(name if len(name) <= 100 else name[:99] + "…")


def _axis_chart(budget: Budget, shape: str, body: Json, labels: list[Json], series: list[_Series]) -> h.Node:
    values = [value for one in series for value in one.values if value is not None]
    if body.get("y_axis_type") == "logarithmic":
        scale = logarithmic_scale(values)
    else:
        scale = linear_scale(values, from_zero=shape != "line")
    measured, names = x_places(labels, body.get("x_axis_type")), list(map(_name, labels))
    ticks = _shortened((measured and body.get("x_axis_type") == "time" and time_ticks(labels)) or names)
    places = measured if measured and shape != "bar" else [(i + 0.5) / len(names) for i in range(len(names))]
    if shape == "bar":
        marks = list(_bars(series, scale, places, names))
    else:
        marks = [_line(budget, one, scale, places, names, filled=shape == "area") for one in series]

    is_crowded = not measured and len(ticks) * _tick_width(ticks) > _WIDTHS[1]
    is_wrapped = len(ticks) <= _MAX_WRAPPED_TICKS and not measured and (is_crowded or ticks != names)
    is_slanted = is_crowded and not is_wrapped and len(ticks) <= _MAX_DOTS
    left = max(map(len, scale.labels())) * _CHARACTER_WIDTH + 14
    bottom = 6 if is_wrapped else 26 + is_slanted * _tick_width(ticks) * 0.5
    hidden = sum(value <= 0 for value in values) if scale.is_logarithmic else 0
    return h.figure(".chart")[
        muted(budget.field(body, "y_axis_label")),
        h.div(".plot", style=f"margin: 12px 20px {bottom:.0f}px {left:.0f}px")[
            h.svg(role="img", aria_label=f"{shape.capitalize()} chart of {', '.join(one.name for one in series)}")[
                list(_y_ticks(scale)), marks, not is_wrapped and list(_x_ticks(budget, places, ticks, is_slanted))
            ]
        ],
        is_wrapped and h.div(".bands", style=f"margin: 0 20px 0 {left:.0f}px")[[h.span[name] for name in names]],
        h.div(".x-title")[muted(budget.field(body, "x_axis_label"))],
        h.ul(".legend")[[h.li[h.i(class_=one.colour), one.name] for one in series]],
        muted(f"A logarithmic axis cannot show {counted(hidden, 'value')} of zero or less." if hidden else ""),
    ]


def _percent(share: float) -> str:
    return f"{100 * share:.2f}%"


def _y_ticks(scale: Scale) -> Iterator[h.Node]:
    for tick, label in zip(scale.ticks, scale.labels(), strict=True):
        y = _percent(1 - (scale.place(tick) or 0))
        yield h.line(class_="rule" if tick else "baseline", x1="0", x2="100%", y1=y, y2=y)
        yield h.text(".y-tick", x="-8", y=y, dy="4")[label]


def _shortened(names: list[str]) -> list[str]:
    """Long names lose their end, or else their start, so that those which differ still do."""
    room = _MAX_TICK_TEXT - 1
    for kept, form in ((slice(room), "{}…"), (slice(-room, None), "…{}")):
        short = [name if len(name) <= _MAX_TICK_TEXT else form.format(name[kept]) for name in names]
        if len(set(short)) == len(set(names)):
            return short
    return [f"{position}. {name}"[:room] + "…" for position, name in enumerate(names, start=1)]


def _tick_width(names: list[str]) -> float:
    return max(map(len, names)) * _CHARACTER_WIDTH + 12


def _x_ticks(budget: Budget, places: list[float], names: list[str], is_slanted: bool) -> Iterator[h.Node]:
    """Each label is classed by the narrowest plot in which it has room."""
    needed = 20 if is_slanted else _tick_width(names)
    drawn: dict[int, float] = {}
    for level, width in enumerate(_WIDTHS):
        stride = 2 ** max(0, math.ceil(math.log2(needed * len(names) / width)))
        for index in range(0, len(names), stride):
            has_room = all(abs(places[index] - other) * width >= 0.8 * needed for other in drawn.values())
            if has_room and budget.spend(1):
                drawn[index] = places[index]
                classes = ["x-tick", f"w{level}", is_slanted and "slanted"]
                yield h.text(class_=classes, x=_percent(places[index]), y="100%", dy="18")[names[index]]


def _bars(series: list[_Series], scale: Scale, places: list[float], names: list[str]) -> Iterator[h.Node]:
    width = min(0.72 / len(places) / len(series), 0.12)
    base = scale.place(0) or 0
    for position, one in enumerate(series):
        for index, value in enumerate(one.values):
            if (top := scale.place(value)) is not None:
                yield h.rect(
                    class_=one.colour,
                    x=_percent(places[index] + (position - len(series) / 2 + 0.04) * width),
                    y=_percent(1 - max(top, base)),
                    width=_percent(width * 0.92),
                    height=_percent(abs(top - base)),
                    rx="2",
                )[one.tip(index, names[index])]


def _line(budget: Budget, one: _Series, scale: Scale, places: list[float], names: list[str], *, filled: bool) -> h.Node:
    """A missing value leaves a gap; a point with a gap on both sides is drawn as a dot."""
    heights = [scale.place(value) for value in one.values]
    ordered = sorted(range(len(places)), key=places.__getitem__)
    runs = [list(run) for is_known, run in groupby(ordered, lambda index: heights[index] is not None) if is_known]
    base = f"{1000 * (1 - (scale.place(0) or 0)):.0f}"
    stroke = area = ""
    dots = []
    for run in runs:
        points = [(places[index], 1 - (heights[index] or 0)) for index in run]
        path = " ".join(f"{1000 * x:.1f},{1000 * y:.1f}" for x, y in points)
        stroke += f"M{path}"
        area += f"M{path}V{base}H{1000 * points[0][0]:.1f}Z"
        if (len(places) <= _MAX_DOTS or len(run) == 1) and budget.spend(4 * len(run)):
            dots += [
                h.circle(cx=_percent(x), cy=_percent(y), r="3")[one.tip(index, names[index])]
                for index, (x, y) in zip(run, points, strict=True)
            ]
    return h.g(class_=one.colour)[
        h.svg(viewBox="0 0 1000 1000", preserveAspectRatio="none")[
            filled and h.path(".area", d=area), h.path(".stroke", d=stroke)
        ],
        dots,
    ]


def _round_chart(budget: Budget, shape: str, labels: list[Json], series: _Series) -> h.Node:
    slices = [
        (_name(label), Decimal(str(series.given[index])), series.text(index))
        for index, (label, value) in enumerate(zip(labels, series.values, strict=True))
        if value and value > 0
    ]
    skipped = len(labels) - len(slices)
    if not slices:
        return empty("No positive values to draw")
    total = sum(value for _, value, _ in slices)
    if len(slices) > MAX_SLICES:
        slices.sort(key=lambda entry: -entry[1])
        rest = sum((value for _, value, _ in slices[MAX_SLICES - 1 :]), Decimal())
        slices[MAX_SLICES - 1 :] = [(f"{len(slices) - MAX_SLICES + 1:,} others", rest, f"{rest:f}")]
    wedges, legend = [], []
    start = 0.0
    for position, (name, value, text) in enumerate(budget.take(slices, "slice", nodes=7)):
        share = float(value / total)
        wedges.append(h.path(class_=f"wedge c{position}", d=_wedge(start, share))[h.title[f"{name}: {text}"]])
        percent = "<1%" if share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
        legend.append(h.li[h.i(class_=f"c{position}"), h.span[name], h.b[text], h.small[percent]])
        start += share
    sum_text = f"{total:,f}"
    size = min(20, 180 // len(sum_text))
    hole = [h.circle(".hole", r="62"), h.text(".total", y=size // 3, style=f"font-size: {size}px")[sum_text]]
    return h.figure(".chart.round")[
        h.svg(viewBox="-102 -102 204 204", role="img", aria_label=f"{shape.capitalize()} chart of {series.name}")[
            wedges, shape == "doughnut" and hole
        ],
        h.div[
            muted(series.name),
            h.ul(".legend")[legend],
            muted(f"Not drawn: {counted(skipped, 'value')} missing or not positive." if skipped else ""),
        ],
    ]


def _wedge(start: float, share: float) -> str:
    """Two arcs, since one cannot make a whole circle."""
    turns = (start, start + share / 2, start + share)
    first, middle, last = (f"{100 * math.sin(t * math.tau):.2f},{-100 * math.cos(t * math.tau):.2f}" for t in turns)
    return f"M{'0,0L' * (share < 1)}{first}A100,100 0 0 1 {middle}A100,100 0 0 1 {last}Z"
