"""The few figures of a rule that are signed, and that a later check is compared with."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from elicitation.study.findings.evaluation import Evaluation, Figure
from elicitation.study.findings.intervals import Ranged, bootstrap
from metrics.decisions.tally import Tally

RISK = 0.05
"""The probability with which chance alone may make a sound rule fail a check."""


@dataclass(frozen=True, eq=False)
class Figures:
    """What a rule did on a number of `rows`. The tally is at the stated `prevalence`, if any.

    `cost` is the mean cost of a case or, for a metric such as F1, how far the rule falls short of
    one that makes no errors. It and its 90% interval are None where the metric is undefined.
    `undecided` is the share of the table that got no decision, if that is known.
    """

    rows: int
    tally: Tally
    prevalence: float | None
    undecided: float | None
    cost: float | None = None
    cost_interval: tuple[float, float] | None = None

    def with_cost(self, figure: Figure, evaluation: Evaluation) -> Figures:
        """Add the cost and its interval, whose ends get half an extra case, as Jeffreys's do.

        Two intervals that each had a whole one would make that of their ratio too wide.
        """
        halves = replace(evaluation.extra_cases, sums=evaluation.extra_cases.sums / 2)
        cost = bootstrap(figure, replace(evaluation, extra_cases=halves), level=1 - 2 * RISK)
        if not all(map(math.isfinite, cost)):
            return self
        value, low, high = (max(each, 0.0) for each in cost)
        return replace(self, cost=value, cost_interval=(low, high))

    @property
    def ranged_cost(self) -> Ranged | None:
        if self.cost is None or self.cost_interval is None:
            return None
        return Ranged(self.cost, *self.cost_interval)
