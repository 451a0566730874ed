from collections.abc import Iterator

import numpy as np

from elicitation.study.wording import Wording
from elicitation.views.geometry.boundary_chart import BoundaryChart
from elicitation.views.kit.markup import Block, note
from elicitation.views.kit.numerals import amount
from elicitation.views.lessons import population
from elicitation.views.lessons.lesson import Knob, Lesson
from metrics import Confusion, LinearMetric, named_metric


def draw(weight: float, kind: str) -> Iterator[Block]:
    linear, boundary = kind == "linear", population.boundary()
    metric = (
        LinearMetric.from_costs(weight, 1) if linear else named_metric("f_beta", beta=weight**0.5)
    )
    best = boundary.best(metric).confusion.per(1000)
    mixed = boundary.upper[np.array([len(boundary) // 12, 4 * len(boundary) // 5])]
    picture = BoundaryChart({None: boundary}, Wording()).level_lines(metric, best)
    picture.level_line("The best line that still touches", metric.cost_ratio_at(best), best)
    picture.mark("The best system", best).segment("Mixtures of two systems", Confusion(*mixed))
    yield picture.draw(height=460)
    lines = "are parallel" if linear else "are straight too, but fan out from one point"
    yield note(
        f"The dotted level lines {lines}. The best one touches the edge at {amount(best.fn)} "
        f"misses and {amount(best.fp)} false alarms. With dearer misses it rolls to the right.",
        "info",
    )


LESSON = Lesson(
    "The feasible set",
    "Each point is a system. Toss a coin between two and you reach the line between them, so the "
    "set has no dents. A metric's best system is where its level line touches the edge.",
    (
        Knob.slider("weight", "The weight of a miss", (0.1, 0.2, 0.5, 1, 2, 5, 10, 20), 1),
        Knob(
            "kind", "Metric", {"linear": "Linear: costs", "ratio": "A ratio: F-measure"}, "linear"
        ),
    ),
    draw,
    r"""
A classifier that follows $f$ with probability $\lambda$, and $g$ otherwise, has the confusion
$\lambda C(f) + (1-\lambda) C(g)$. So the set is convex. Reversing every decision reflects it
through its centre.

A metric $\langle a, C\rangle / \langle b, C\rangle$ has the value $v$ on the line
$\langle a - v\,b, C\rangle = 0$. All such lines meet where numerator and denominator are both zero,
which for a linear metric is at infinity. The slider is the cost ratio, or the $\beta^2$ of
$F_\beta$.
""",
)
