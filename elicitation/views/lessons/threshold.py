from collections.abc import Iterator

import numpy as np

from elicitation.study.rules.sensitivity import NAMED
from elicitation.views.kit import charts
from elicitation.views.kit.markup import Block, note
from elicitation.views.kit.numerals import percent
from elicitation.views.lessons.lesson import Knob, Lesson
from metrics import Confusion, named_metric

CHANCES = np.array([0.27, 0.04, 0.58, 0.13, 0.86, 0.37, 0.08, 0.46, 0.2, 0.33])
_EVERY_RULE = (np.arange(2 ** len(CHANCES))[:, None] >> np.arange(len(CHANCES))) & 1


def draw(metric: str) -> Iterator[Block]:
    chosen, flags, clears = named_metric(metric), _EVERY_RULE, 1 - _EVERY_RULE
    others = 1 - CHANCES
    values = chosen(Confusion(flags @ CHANCES, flags @ others, clears @ CHANCES, clears @ others))
    flagged, best = flags[np.nanargmax(values)] == 1, float(np.nanmax(values))
    delta = chosen.threshold(float(CHANCES.mean()), best).delta
    kinds = np.arange(1, len(CHANCES) + 1)
    traces = [
        charts.bars(
            kinds[flagged], CHANCES[flagged], "Flagged by the best of all", charts.ORANGE, (), "/"
        ),
        charts.bars(kinds[~flagged], CHANCES[~flagged], "Not flagged", charts.GREY),
        charts.line([0.4, 10.6], [delta] * 2, "The theorem's threshold", charts.GREEN, "dash"),
    ]
    agree = "exactly" if np.array_equal(flagged, delta <= CHANCES) else "not"
    said = (
        f"Of all {len(flags):,} ways to flag, the best has {NAMED[metric]} {best:.3f} and flags "
        f"{flagged.sum()} kinds. They are {agree} the ones above the line, at {percent(delta, 3)}."
    )
    axes = (
        charts.axis("Kind of case", dtick=1, showgrid=False),
        charts.axis("Chance of being positive", (0, 1), tickformat=".0%"),
    )
    yield charts.chart(said, traces, *axes).update_layout(barmode="overlay")
    yield note(said, "info")


_METRICS = {name: NAMED[name] for name in ("accuracy", "f0.5", "f1", "jaccard", "am", "f2")}
LESSON = Lesson(
    "Every such metric is a threshold",
    "With ten kinds of case there are 1,024 ways to choose which to flag. Try them all, and the "
    "winner always flags the kinds whose chance is above some line. Only the line depends on the "
    "metric.",
    (Knob("metric", "Metric", _METRICS, "f1"),),
    draw,
    r"""
Write the metric as
$\dfrac{c_0 + c_1\,\mathrm{TP} + c_2\,\gamma}{d_0 + d_1\,\mathrm{TP} + d_2\,\gamma}$, where $\gamma$
is the share flagged, and let $L^*$ be its best value. By Theorem 2 of Koyejo, Natarajan, Ravikumar
and Dhillon (2014), the best classifier compares $\eta(x) = P(y=1 \mid x)$ with

$$\delta^* = \frac{d_2 L^* - c_2}{c_1 - d_1 L^*},$$

and flags above it if $c_1 > d_1 L^*$. That is $1/2$ for accuracy, the prevalence for AM, and half
the best value for $F_1$.
""",
)
