"""Ratios as dots along a line. It is plain HTML, so it fits a phone, prints, and loads at once."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from elicitation.search.interview import RelativeCost
from elicitation.views.kit import words
from elicitation.views.kit.markup import tag, when
from elicitation.views.kit.numerals import about, price

_MARGIN, _LEAST_SPAN, _MOST_TICKS, _COLUMNS = 1.35, 6, 8, 36
_STEPS = (1, 1.5, 2, 3, 5, 7), (1, 2, 3, 5), (1, 2, 5), (1, 3), (1,)
_DOTS_HIGH = 9
"""A taller pile of dots is squeezed to this height."""


@dataclass(frozen=True)
class LogScale:
    """A logarithmic scale: twice as much is the same step anywhere on it."""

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
            (found for found in map(self._round_values, _STEPS) if len(found) <= _MOST_TICKS),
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
