"""Charts that need no script, so they show alike in the app, the report, a notebook and in print.

Text and dots are HTML, placed in percent, and keep their size on any screen. Lines and areas are
one SVG that is stretched behind them. The colours are Okabe and Ito's.
"""

from __future__ import annotations

import math
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, Literal

import numpy as np
from markupsafe import Markup

from elicitation.search.interview import RelativeCost
from elicitation.views.kit import words
from elicitation.views.kit.markup import sentence_case, tag, when
from elicitation.views.kit.numerals import about, price

BLUE, ORANGE, GREEN, PINK, YELLOW = "#2b8cce", "#e06a10", "#009e73", "#cc79a7", "#d9a400"
GREY = "#8a8f98"
_DASHES = {"solid": "none", "dash": "8 6", "dot": "2 4"}
_MOST_TICKS = 6
_MARGIN, _LEAST_SPAN, _MOST_LABELS, _COLUMNS = 1.35, 6, 8, 36
_STEPS = (1, 1.5, 2, 3, 5, 7), (1, 2, 3, 5), (1, 2, 5), (1, 3), (1,)
_DOTS_HIGH = 9
"""A taller pile of dots is squeezed to this height."""


@dataclass(frozen=True, eq=False)
class Trace:
    """`style` is a line's dashes or a dot's symbol. `size` is in pixels, or an area's opacity."""

    shape: Literal["line", "area", "dots"]
    x: Any
    y: Any
    name: str
    colour: str
    style: str
    size: float
    hover: Sequence[str] = ()


def line(
    x: Any, y: Any, name: str = "", colour: str = BLUE, dash: str = "solid", width: float = 2.5
) -> Trace:
    return Trace("line", x, y, name, colour, dash, width)


def area(x: Any, y: Any, name: str = "", colour: str = BLUE, alpha: float = 0.14) -> Trace:
    return Trace("area", x, y, name, colour, "solid", alpha)


def dots(
    x: Any,
    y: Any,
    name: str = "",
    colour: str = BLUE,
    symbol: str = "circle",
    size: float = 13,
    hover: Sequence[str] = (),
) -> Trace:
    """A `symbol` is "circle", "square", "diamond" or "x", and may end in "-open"."""
    return Trace("dots", x, y, name, colour, symbol, size, hover)


@dataclass(frozen=True)
class Axis:
    """Without `ends` it holds all the traces. A `tickformat` with % or + shows those signs."""

    title: str
    ends: Sequence[float] | None = None
    type: Literal["linear", "log"] = "linear"
    tickformat: str = ""
    tickvals: Sequence[float] = ()
    ticktext: Sequence[str] = ()
    showgrid: bool = True

    def holding(self, values: Sequence[Any]) -> Axis:
        if self.ends is not None:
            return self
        low, high = (end(np.hstack(values)) for end in (np.nanmin, np.nanmax))
        margin = 0.06 * (high - low) or 1
        return replace(self, ends=(low - margin, high + margin))

    def place(self, values: Any) -> np.ndarray:
        """Return where values lie, from 0 at the axis's start to 100 at its end."""
        both = [np.atleast_1d(np.asarray(each, dtype=float)) for each in (values, self.ends)]
        at, (low, high) = (
            [np.log(each.clip(1e-300)) for each in both] if self.type == "log" else both
        )
        return (100 * (at - low) / ((high - low) or 1)).round(2)

    def ticks(self) -> list[tuple[float, str]]:
        """Return each tick's place and label."""
        values = self.tickvals or self._round_values()
        labels = self.ticktext or list(map(self._label, values))
        return list(zip(self.place(values).tolist(), labels, strict=True))

    def _round_values(self) -> list[float]:
        assert self.ends is not None
        low, high = self.ends
        if self.type == "log":
            every = np.outer(10.0 ** np.arange(-9, 10), [1, 2, 5] if high < 300 * low else [1])
            return every[(every >= low) & (every <= high)].tolist()
        power = 10 ** math.floor(math.log10((high - low) / _MOST_TICKS or 1))
        step = next(n * power for n in (1, 2, 5, 10) if high - low <= _MOST_TICKS * n * power)
        return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]

    def _label(self, value: float) -> str:
        sign = when("+" in self.tickformat and value > 0, "+")
        return sign + (f"{about(100 * value, 6)}%" if "%" in self.tickformat else about(value, 6))


axis = Axis


def chart(alt: str, traces: Sequence[Trace], x: Axis, y: Axis, height: int = 400) -> Markup:
    """`alt` says what the chart shows to someone who cannot see it."""
    x, y = x.holding([each.x for each in traces]), y.holding([each.y for each in traces])
    across = [tag("span", text, kind="below", style=f"left:{at}%") for at, text in x.ticks()]
    up = [tag("span", text, kind="beside", style=f"bottom:{at}%") for at, text in y.ticks()]
    marks = [dot for trace in traces if trace.shape == "dots" for dot in _dots(trace, x, y)]
    picture = b64encode(_svg(traces, x, y).encode()).decode()
    margin = max((len(text) for _, text in y.ticks()), default=0) + 1.5
    style = (
        f"height:{(height - 100) / 16}rem;margin-left:{margin}ch;"
        f"background-image:url(data:image/svg+xml;base64,{picture})"
    )
    return tag(
        "figure",
        tag("p", alt, kind="unseen"),
        tag("figcaption", *(_key(trace) for trace in traces if trace.name)),
        tag("div", sentence_case(y.title), kind="axis-title"),
        tag("div", *across, *up, *marks, kind="frame", style=style, aria_hidden="true"),
        tag("div", sentence_case(x.title), kind="axis-title across"),
        kind="chart",
    )


def is_chart(block: Markup) -> bool:
    return block.startswith(Markup('<figure class="wm-chart"'))


def _svg(traces: Sequence[Trace], x: Axis, y: Axis) -> Markup:
    """The grid, the areas and the lines, in a square of 100 by 100."""
    grid = [f"M{at} 0V100" for at, _ in x.ticks() if x.showgrid]
    grid += [f"M0 {100 - at}H100" for at, _ in y.ticks() if y.showgrid]
    even = {"fill": "none", "vector_effect": "non-scaling-stroke"}
    shapes = [tag("path", d="".join(grid), stroke=GREY, opacity=0.25, **even)]
    for trace in traces:
        corners = np.c_[x.place(trace.x), 100 - y.place(trace.y)]
        points = " ".join(f"{a:g},{b:g}" for a, b in corners[np.isfinite(corners).all(axis=1)])
        if trace.shape == "area":
            shapes.append(tag("polygon", points=points, fill=trace.colour, opacity=trace.size))
        elif trace.shape == "line":
            pen = {"stroke_width": trace.size, "stroke_dasharray": _DASHES[trace.style]}
            shapes.append(tag("polyline", points=points, stroke=trace.colour, **pen, **even))
    frame = {"viewBox": "0 0 100 100", "preserveAspectRatio": "none"}
    return tag("svg", *shapes, xmlns="http://www.w3.org/2000/svg", **frame)


def _dots(trace: Trace, x: Axis, y: Axis) -> Iterator[Markup]:
    kind = f"mark {trace.style.replace('-', ' ')}"
    for left, bottom, text in zip_longest(x.place(trace.x), y.place(trace.y), trace.hover):
        if 0 <= left <= 100 and 0 <= bottom <= 100:
            style = f"left:{left}%;bottom:{bottom}%;width:{trace.size}px;color:{trace.colour}"
            yield tag("i", kind=kind, style=style, title=text or "")


def _key(trace: Trace) -> Markup:
    shape = {"dots": "mark", "line": "line-key", "area": "area-key"}[trace.shape]
    kind = f"{shape} {trace.style.replace('-', ' ')}"
    return tag("span", tag("i", kind=kind, style=f"color:{trace.colour}"), trace.name)


@dataclass(frozen=True)
class LogScale:
    """The scale of a strip of ratios: twice as much is the same step anywhere on it."""

    low: float
    high: float

    @classmethod
    def around(cls, values: Sequence[float], span: float = 1) -> LogScale:
        """Return a scale that holds these values. Its ends differ by at least the factor `span`."""
        low, high = min(values) / _MARGIN, max(values) * _MARGIN
        spare = math.sqrt(max(max(span, _LEAST_SPAN) * low / high, 1))
        return cls(low / spare, high * spare)

    @classmethod
    def of_ranges(cls, costs: Sequence[RelativeCost]) -> LogScale:
        return cls.around([end for c in costs for end in ([c.known] if c.bound else c.interval)])

    @property
    def span(self) -> float:
        return self.high / self.low

    def place(self, value: float) -> float:
        """From 0 at the left end to 1 at the right."""
        return min(max(math.log(value / self.low) / math.log(self.span), 0), 1)

    def at(self, value: float) -> str:
        return f"left:{self.place(value):.1%}"

    def ticks(self) -> Markup:
        """A number at as many round values as fit, and a short mark at the others."""
        values = next(
            (found for found in map(self._round_values, _STEPS) if len(found) <= _MOST_LABELS),
            self._round_values((1,))[::2],
        )
        labels = [tag("span", about(value), style=self.at(value)) for value in values]
        between = self._round_values(range(1, 10)) if self.span < 1e4 else []
        marks = [tag("s", style=self.at(value)) for value in between]
        return tag("div", *labels, *marks, kind="ticks", aria_hidden="true")

    def _round_values(self, steps: Sequence[float]) -> list[float]:
        powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)))
        values = (step * 10.0**power for power in powers for step in steps)
        return [value for value in values if 0.02 < self.place(value) < 0.98]


def piles(
    scale: LogScale,
    relative_costs: Sequence[RelativeCost],
    median: RelativeCost,
    alt: str,
    own: RelativeCost | None = None,
) -> Markup:
    """A dot for each cost. Those that would overlap are piled up."""
    columns: dict[int, list[RelativeCost]] = defaultdict(list)
    for relative in relative_costs:
        columns[round(scale.place(relative.known) * _COLUMNS)].append(relative)
    tallest = max(map(len, columns.values()))
    rise = min(1, (_DOTS_HIGH - 1) / max(tallest - 1, 1))
    dots = []
    for pile in columns.values():
        middle = sorted(relative.known for relative in pile)[len(pile) // 2]
        dots += [_dot(scale.at(middle), relative, row * rise) for row, relative in enumerate(pile)]
    height = f"--high:{1 + (tallest - 1) * rise:.2f}"
    line = tag("div", _middle(scale, median), *dots, kind="strip", style=height)
    yours = [tag("div", tag("span", "you", style=scale.at(own.known)), kind="you")] if own else []
    return tag("div", line, scale.ticks(), *yours, kind="piles", role="img", aria_label=alt)


def ranges(named: Sequence[tuple[str, RelativeCost]], median: RelativeCost, alt: str) -> Markup:
    """A line for each expert, with their cost and its range."""
    scale, cells = LogScale.of_ranges([cost for _, cost in named]), []
    for name, relative in named:
        dot = _dot(scale.at(relative.known), relative)
        marks = _middle(scale, median), _bar(scale, relative), dot
        cells += [tag("span", name, title=name), tag("div", *marks, kind="strip")]
    ticks = tag("span"), scale.ticks()
    return tag("div", *cells, *ticks, kind="ranges", role="img", aria_label=alt)


def cost_chart(named: Sequence[tuple[str, RelativeCost]]) -> Markup:
    """A line for each cost, with its figure and its range. One that was not `asked` was stated."""
    scale, cells = LogScale.of_ranges([cost for _, cost in named]), []
    for name, cost in named:
        figure, ends = words.figure(cost), words.ends(cost)
        if not cost.asked:
            figure, ends = price(cost.ratio), "stated"
        marks = _bar(scale, cost), tag("i", style=scale.at(cost.known))
        shown = tag("span", tag("b", figure), " ", tag("small", when(ends, f"({ends})")))
        cells += [tag("span", name), shown, tag("div", *marks, kind="cost-bar")]
    return tag("div", *cells, scale.ticks(), kind="cost-chart")


def _bar(scale: LogScale, cost: RelativeCost) -> Markup:
    """Where only one end of a range is known, the bar runs off the other side."""
    low = 0 if cost.bound == "at most" else scale.place(cost.interval[0])
    high = 1 if cost.bound == "at least" else scale.place(cost.interval[1])
    return tag("u", style=f"left:{low:.1%};width:{high - low:.1%}")


def _middle(scale: LogScale, median: RelativeCost) -> Markup:
    return tag("b", style=scale.at(median.known))


def _dot(left: str, relative: RelativeCost, row: float = 0) -> Markup:
    """A bound is an arrow, which points the way that is open."""
    arrow = when(relative.bound, f' class="wm-{relative.bound}"'.replace("at ", "at-"))
    # A large panel has thousands of dots, and no text of a user's is in them.
    return Markup(f'<i{arrow} style="{left};--row:{row:.2f}"></i>')
