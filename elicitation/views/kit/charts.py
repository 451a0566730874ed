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
MARGIN, _LEAST_SPAN, _MOST_LABELS, _COLUMNS = 1.35, 6, 8, 36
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
    """Without `ends`, it spans all the traces. A % or + in `tickformat` puts that on each label."""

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
        if self.type == "log":
            both = [np.log(each.clip(1e-300)) for each in both]
        at, (low, high) = both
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
            fitting = (each for each in map(self.multiples, _STEPS) if len(each) <= _MOST_LABELS)
            return next(fitting, self.multiples([1])[::2])
        power = 10 ** math.floor(math.log10((high - low) / _MOST_TICKS or 1))
        step = next(n * power for n in (1, 2, 5, 10) if high - low <= _MOST_TICKS * n * power)
        return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]

    def multiples(self, steps: Sequence[float]) -> list[float]:
        """Return these steps times each power of ten, as far as they lie well within the axis."""
        values = np.outer(10.0 ** np.arange(-15, 16), steps).ravel()
        return values[np.abs(self.place(values) - 50) < 48].tolist()

    def _label(self, value: float) -> str:
        sign = when("+" in self.tickformat and value > 0, "+")
        return sign + (f"{about(100 * value, 6)}%" if "%" in self.tickformat else about(value, 6))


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


def log_axis(values: Sequence[float], span: float = 1) -> Axis:
    """Return an axis for a strip of these ratios. Its ends differ by at least the factor `span`."""
    low, high = min(values) / MARGIN, max(values) * MARGIN
    spare = math.sqrt(max(max(span, _LEAST_SPAN) * low / high, 1))
    return Axis("", (low / spare, high * spare), "log")


def _axis_of_ranges(named: Sequence[tuple[str, RelativeCost]]) -> Axis:
    return log_axis([end for _, c in named for end in ([c.known] if c.bound else c.interval)])


def _at(scale: Axis, value: float) -> str:
    return f"left:{scale.place(value).clip(0, 100)[0]}%"


def _ruler(scale: Axis) -> Markup:
    """Return a strip's labels, with a short mark at each other round value if they are few."""
    labels = [tag("span", text, style=f"left:{at}%") for at, text in scale.ticks()]
    marks = [tag("s", style=_at(scale, value)) for value in scale.multiples(range(1, 10))]
    return tag("div", *labels, *marks * (len(marks) < 36), kind="ticks", aria_hidden="true")


def piles(
    scale: Axis, costs: list[RelativeCost], median: RelativeCost, alt: str, own: RelativeCost | None
) -> Markup:
    """Draw a dot for each cost, and pile up those that would overlap."""
    columns: dict[int, list[RelativeCost]] = defaultdict(list)
    places = scale.place([cost.known for cost in costs])
    for cost, place in zip(costs, places.tolist(), strict=True):
        columns[round(place / 100 * _COLUMNS)].append(cost)
    tallest = max(map(len, columns.values()))
    rise = min(1, (_DOTS_HIGH - 1) / max(tallest - 1, 1))
    dots = []
    for pile in columns.values():
        left = _at(scale, sorted(cost.known for cost in pile)[len(pile) // 2])
        dots += [_dot(left, cost, row * rise) for row, cost in enumerate(pile)]
    height = f"--high:{1 + (tallest - 1) * rise:.2f}"
    line = tag("div", _middle(scale, median), *dots, kind="strip", style=height)
    yours = [tag("div", tag("span", "you", style=_at(scale, own.known)), kind="you")] if own else []
    return tag("div", line, _ruler(scale), *yours, kind="piles", role="img", aria_label=alt)


def ranges(named: Sequence[tuple[str, RelativeCost]], median: RelativeCost, alt: str) -> Markup:
    """Draw a line for each expert, with their cost and its range."""
    scale, cells = _axis_of_ranges(named), []
    for name, relative in named:
        dot = _dot(_at(scale, relative.known), relative)
        marks = _middle(scale, median), _bar(scale, relative), dot
        cells += [tag("span", name, title=name), tag("div", *marks, kind="strip")]
    ticks = tag("span"), _ruler(scale)
    return tag("div", *cells, *ticks, kind="ranges", role="img", aria_label=alt)


def cost_chart(named: Sequence[tuple[str, RelativeCost]]) -> Markup:
    """Draw each cost with its range. One that was not `asked` is marked as the owner's."""
    scale, cells = _axis_of_ranges(named), []
    for name, cost in named:
        figure, ends = words.figure(cost), words.ends(cost)
        if not cost.asked:
            figure, ends = price(cost.ratio), "stated"
        marks = _bar(scale, cost), tag("i", style=_at(scale, cost.known))
        shown = tag("span", tag("b", figure), " ", tag("small", when(ends, f"({ends})")))
        cells += [tag("span", name), shown, tag("div", *marks, kind="cost-bar")]
    return tag("div", *cells, _ruler(scale), kind="cost-chart")


def _bar(scale: Axis, cost: RelativeCost) -> Markup:
    """Where only one end of a range is known, the bar runs off the other side."""
    low, high = scale.place(cost.interval).clip(0, 100)
    low, high = low * (cost.bound != "at most"), 100 if cost.bound == "at least" else high
    return tag("u", style=f"left:{low}%;width:{high - low:.1f}%")


def _middle(scale: Axis, median: RelativeCost) -> Markup:
    return tag("b", style=_at(scale, median.known))


def _dot(left: str, relative: RelativeCost, row: float = 0) -> Markup:
    """Draw a dot or, if only a bound is known, an arrow towards the open side."""
    arrow = when(relative.bound, f' class="wm-{relative.bound}"'.replace("at ", "at-"))
    # A large panel has thousands of dots, and no text of a user's is in them.
    return Markup(f'<i{arrow} style="{left};--row:{row:.2f}"></i>')
