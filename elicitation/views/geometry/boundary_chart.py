"""The feasible set, with rules, level lines and a range of angles drawn on it."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any, Self

import numpy as np
import plotly.graph_objects as go

from elicitation.study.wording import Wording
from elicitation.views.kit import charts
from elicitation.views.kit.numerals import amount
from metrics import Boundary, Confusion, LinearMetric, RatioMetric

COORDINATES = {"counts": "Counts (TP, TN)", "roc": "ROC", "pr": "Precision and recall"}
_PLACES: dict[str, Callable[[Confusion], tuple[Any, Any]]] = {
    "counts": lambda c: (c.tp, c.tn),
    "roc": lambda c: (c.false_alarm_rate, c.recall),
    "pr": lambda c: (c.recall, c.precision),
}


class BoundaryChart:
    """Add what is wanted, then `draw`. Counts are out of `total` cases."""

    def __init__(
        self,
        boundaries: Mapping[str | None, Boundary],
        wording: Wording,
        total: float = 1000,
        coordinates: str = "counts",
    ) -> None:
        self._wording, self._total, self._coordinates = wording, total, coordinates
        self._behind: list[charts.Trace] = []
        self._marks: list[charts.Trace] = []
        self._described: list[str] = []
        self._whole = next(iter(boundaries.values())).upper[0].per(total)
        styles = zip(cycle((charts.BLUE, charts.PINK, charts.YELLOW)), cycle(charts.DASHES))
        for (name, boundary), (colour, dash) in zip(boundaries.items(), styles, strict=False):
            if len(boundaries) == 1:
                around = Confusion(*map(np.append, boundary.upper, boundary.lower))
                self._behind.append(charts.area(*self._path(around), "Possible systems"))
            label = name if name and len(boundaries) > 1 else ""
            self._behind.append(charts.line(*self._path(boundary.upper), label, colour, dash))

    def mark(self, name: str, rule: Confusion) -> Self:
        colours = (charts.GREEN, charts.ORANGE, charts.GREY, charts.PINK, charts.YELLOW)
        style = len(self._marks) % len(colours)
        self._described.append(f"{name}: {self._errors(rule)}")
        self._marks.append(
            charts.dots(
                *self._place(rule),
                name,
                colours[style],
                charts.SYMBOLS[style],
                12 if self._marks else 17,  # The first can be seen behind another.
                hover=self._described[-1:],
            )
        )
        return self

    def level_line(self, name: str, ratio: float, through: Confusion, faint: bool = False) -> Self:
        """The systems that are as good as `through`, where a miss costs `ratio` false alarms."""
        style = (charts.GREY, "dot", 1.2) if faint else (charts.GREEN, "dash", 2)
        self._behind.append(charts.line(*self._path(self._level(ratio, through)), name, *style))
        return self

    def level_lines(self, metric: RatioMetric, best: Confusion) -> Self:
        """A metric's lines through points from its best rule down to the always-wrong one."""
        best = best.per(self._total)
        for left in (0.87, 0.74, 0.6, 0.45, 0.3):
            through = self._system(best.tp * left, best.tn * left)
            self.level_line("", metric.cost_ratio_at(through), through, faint=True)
        return self

    def segment(self, name: str, ends: Confusion) -> Self:
        line = charts.line(*self._path(ends), name, charts.PINK)
        self._behind += [line, charts.dots(*self._place(ends), colour=charts.PINK, size=9)]
        return self

    def angles(self, name: str, boundary: Boundary, low: float, high: float) -> Self:
        """The fan of lines with cost ratios from `low` to `high`, where the middle one touches."""
        pivot = boundary.best(LinearMetric.from_costs((low * high) ** 0.5, 1)).confusion
        ratios = np.geomspace(low, high, 25)
        ends = np.array([list(self._level(ratio, pivot)) for ratio in ratios])
        centre = np.array([list(pivot.per(self._total))])
        fan = np.concatenate([centre, ends[:, :, 0], centre, ends[:, :, 1], centre])
        self._behind.append(charts.area(*self._place(Confusion(*fan.T)), name, charts.GREEN, 0.25))
        return self

    def choices(self, rules: Confusion, labels: Sequence[str], values: Sequence[Any]) -> Self:
        """Points that can be clicked. A click gives back the point's entry in `values`."""
        hover = [f"{label}: {self._errors(rules[i])}" for i, label in enumerate(labels)]
        trace = charts.dots(*self._place(rules), size=7, hover=hover)
        self._behind.append(trace | {"customdata": list(values)})
        return self

    def draw(self, zoom: bool = False, height: int = 420) -> go.Figure:
        """With `zoom`, the axes close in on the marks."""
        per = f"per {self._wording.case.count(self._total)}"
        titles, tops = {
            "counts": (
                (f"Found, {per}", "Rightly cleared"),
                (self._whole.positives, self._whole.negatives),
            ),
            "roc": (("False alarm rate", "Recall (share found)"), (1, 1)),
            "pr": (("Recall (share found)", "Precision (share of flags that are right)"), (1, 1)),
        }[self._coordinates]
        axes = []
        for key, title, top in zip("xy", titles, tops, strict=True):
            low, high, marked = 0.0, top, np.array([mark[key][0] for mark in self._marks])
            if zoom and np.isfinite(marked).any():
                far = 2.5 * (top - np.nanmin(marked)) + 0.12 * top
                low = max(top - far, 0) if self._coordinates == "counts" else 0
            margin = 0.03 * (high - low)
            axes.append(charts.axis(title, (low - margin, high + margin), tickformat=",~r"))
        alt = ". ".join(["The boundary of possible systems", *self._described]) + "."
        return charts.chart(alt, self._behind + self._marks, axes[0], axes[1], height)

    def _system(self, tp: Any, tn: Any) -> Confusion:
        return Confusion(tp, self._whole.negatives - tn, self._whole.positives - tp, tn)

    def _level(self, ratio: float, through: Confusion) -> Confusion:
        """The two ends of a level line, where it leaves the box of all confusions."""
        c, ratio = through.per(self._total), float(np.clip(np.nan_to_num(ratio), 1e-9, 1e9))
        steps = np.array([-min(c.tp, c.fp / ratio), min(c.fn, c.tn / ratio)])
        return self._system(c.tp + steps, c.tn - ratio * steps)

    def _place(self, rules: Confusion) -> tuple[Any, Any]:
        return _PLACES[self._coordinates](rules.per(self._total))

    def _path(self, corners: Confusion) -> tuple[Any, Any]:
        if self._coordinates != "pr":
            return self._place(corners)
        # A straight edge is a curve in precision and recall.
        places = np.arange(len(corners.tp))
        along = np.linspace(0, places[-1], max(40, 6 * places[-1] + 1))
        x, y = self._place(Confusion(*(np.interp(along, places, cell) for cell in corners)))
        return x[np.isfinite(y)], y[np.isfinite(y)]

    def _errors(self, rule: Confusion) -> str:
        c, wording = rule.per(self._total), self._wording
        return f"{amount(c.fn)} {wording.miss.many}, {amount(c.fp)} {wording.false_alarm.many}"
