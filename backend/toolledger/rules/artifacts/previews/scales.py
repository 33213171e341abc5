"""Where a chart's values fall on its axes, from 0 to 1, and which ticks mark them."""

import math
from datetime import UTC, datetime, time
from decimal import Decimal
from itertools import pairwise

from msgspec import Struct

from toolledger.common.jsondoc import Json

_LARGEST = 1e100
_STEPS = 5
_DAY = 86_400


class Scale(Struct, frozen=True):
    ticks: list[float]
    is_logarithmic: bool = False

    def place(self, value: float | None) -> float | None:
        low, high = self.ticks[0], self.ticks[-1]
        if value is None or (self.is_logarithmic and value <= 0):
            return None
        if self.is_logarithmic:
            return math.log(value / low) / math.log(high / low)
        return (value - low) / (high - low)

    def labels(self) -> list[str]:
        """As short as they can be and still differ."""
        short = [_compact(tick) for tick in self.ticks]
        return short if len(set(short)) == len(short) else [f"{tick:,.12g}" for tick in self.ticks]


def number(value: Json) -> float | None:
    """None for whatever cannot be drawn."""
    if type(value) not in (int, float, Decimal, str):
        return None
    try:
        result = float(value)
    except (ValueError, OverflowError):
        return None
    if not abs(result) <= _LARGEST:
        return None
    return result if abs(result) >= 1 / _LARGEST else 0.0


def linear_scale(values: list[float], *, from_zero: bool) -> Scale:
    low, high = min(values, default=0), max(values, default=0)
    is_flat = high - low <= 1e-9 * max(abs(low), abs(high))
    if from_zero or is_flat or 0 < low < high / 2:
        low, high = min(low, 0), max(high, 0)
    if low == high:
        high = 1
    rough = (high - low) / _STEPS
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
    if all(value.is_integer() for value in values):
        step = max(step, 1)
    return Scale([index * step for index in range(math.floor(low / step), math.ceil(high / step) + 1)])


def logarithmic_scale(values: list[float]) -> Scale:
    exponents = [math.log10(value) for value in values if value > 0] or [0]
    # The lowest value stays above the axis, so that its bar has a height.
    low = math.ceil(min(exponents)) - 1
    high = math.ceil(max(exponents))
    stride = math.ceil((high - low) / (_STEPS + 1))
    return Scale([10.0**exponent for exponent in range(low, high + stride, stride)], is_logarithmic=True)


def x_places(labels: list[Json], kind: Json) -> list[float] | None:
    """For labels that are times or rising numbers. Others are categories, as the versions "3.9" and "3.10" are."""
    if kind == "time":
        values = [moment.timestamp() if moment else None for moment in map(_moment, labels)]
    elif kind in ("linear", "logarithmic") or (kind != "category" and str not in map(type, labels)):
        values = list(map(number, labels))
    else:
        return None
    known = [value for value in values if value is not None and (value > 0 or kind != "logarithmic")]
    if len(known) < len(values) or (kind != "time" and any(left >= right for left, right in pairwise(known))):
        return None
    if kind == "logarithmic":
        known = [math.log(value) for value in known]
    low, span = min(known), max(known) - min(known)
    return [(value - low) / span for value in known] if span else None


def time_ticks(labels: list[Json]) -> list[str] | None:
    """Short names for the labels of a time axis, each by its own clock. None where they are short as sent."""
    if all(type(label) is str and len(label) <= len("2000-01-01") for label in labels):
        return None
    moments = list(filter(None, map(_moment, labels)))
    span = (max(moments) - min(moments)).total_seconds()
    has_time_of_day = any(moment.time() != time() for moment in moments)
    zone = "" if all(type(label) is str for label in labels) else " UTC"
    return [_tick(moment, span, has_time_of_day) + zone for moment in moments]


def _moment(label: Json) -> datetime | None:
    """From ISO 8601, or from seconds or milliseconds since 1970."""
    if type(label) is str:
        try:
            moment = datetime.fromisoformat(label + "-01" if len(label) == len("2000-01") else label)
        except ValueError:
            return None
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    count = number(label)
    if count is None or not 1e8 <= count < 1e14:
        return None
    return datetime.fromtimestamp(count if count < 1e11 else count / 1000, UTC)


def _tick(moment: datetime, span: float, has_time_of_day: bool) -> str:
    if span < _DAY and has_time_of_day:
        return f"{moment:%H:%M:%S}" if span < 600 else f"{moment:%H:%M}"
    day = f"{moment.day} {moment:%b}"
    if span > 180 * _DAY:
        return f"{day} {moment.year}"
    return f"{day} {moment:%H:%M}" if has_time_of_day and span < 7 * _DAY else day


def _compact(value: float) -> str:
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1000 * size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"
