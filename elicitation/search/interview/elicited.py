"""What an interview found."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from elicitation.search.questions import Bound, Estimate
from metrics import RatioMetric
from metrics.decisions.limits import Constraints, Harm

_OPPOSITE: dict[Bound, Bound] = {"at least": "at most", "at most": "at least"}


@dataclass(frozen=True)
class Worth:
    """One `harm` is as bad as `ratio` of `against`, with a 90% interval.

    `bound` is set where only one end is known. A worth that was not `asked` about is a guess.
    """

    harm: Harm
    against: Harm
    ratio: float
    interval: tuple[float, float]
    bound: Bound | None = None
    asked: bool = True

    @property
    def known(self) -> float:
        """The ratio or, where the answers only bound it, that bound."""
        return self.interval[self.bound == "at most"] if self.bound else self.ratio

    def turned(self) -> Worth:
        """The same worth, told of the other harm."""
        ratio, high, low = (1 / each if each else math.inf for each in (self.ratio, *self.interval))
        bound = self.bound and _OPPOSITE[self.bound]
        return Worth(self.against, self.harm, ratio, (low, high), bound, self.asked)


@dataclass(frozen=True)
class Elicited:
    """An expert's costs, and the limits that a rule must keep to whatever it costs.

    `metric` is set only where the trade-off shifts along the boundary, and the worth is then that
    at the best rule. `shift` is the probability that it shifts, where that was looked for.
    """

    worths: tuple[Worth, ...]
    constraints: Constraints = field(default_factory=Constraints)
    metric: RatioMetric | None = None
    shift: float | None = None

    @classmethod
    def of_estimates(
        cls,
        estimates: Sequence[Estimate],
        harms: Sequence[tuple[Harm, Harm]],
        asked: Sequence[bool],
        constraints: Constraints,
    ) -> Elicited:
        """From one estimate for each boundary, whose (harm, against) are given."""
        worths = tuple(
            Worth(*pair, estimate.cost_ratio, estimate.interval, estimate.bound, was_asked)
            for estimate, pair, was_asked in zip(estimates, harms, asked, strict=True)
        )
        first = estimates[0]
        metric = None if first.metric.is_linear else first.metric
        return cls(worths, constraints, metric, first.shift)
