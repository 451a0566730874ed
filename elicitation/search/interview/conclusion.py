"""What an interview found. It is stored when the interview ends, and never worked out again."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass

from elicitation.search.base import Bound, CostEstimate, Estimate
from metrics import RatioMetric
from metrics.decisions.decision import GAP, Harm
from metrics.decisions.limits import NO_LIMITS, Constraints

_OPPOSITE: dict[Bound, Bound] = {"at least": "at most", "at most": "at least"}


@dataclass(frozen=True)
class RelativeCost:
    """One `harm` is as bad as `ratio` of `against`, with a 90% interval.

    `bound` is set where only one end is known. A ratio that was not `asked` about is a guess.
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

    @property
    def price(self) -> float:
        """What a rule goes by: the ratio, but no gap between groups is priced by a guess."""
        return self.ratio if self.asked or self.harm != GAP else 0.0

    def turned(self) -> RelativeCost:
        """The same ratio, the other way round."""
        ratio, high, low = (1 / each if each else math.inf for each in (self.ratio, *self.interval))
        bound = self.bound and _OPPOSITE[self.bound]
        return RelativeCost(self.against, self.harm, ratio, (low, high), bound, self.asked)


@dataclass(frozen=True)
class Elicited:
    """An expert's costs, and the limits that a rule must keep to whatever it costs.

    `metric` is set only where the trade-off shifts along the boundary, and the ratio is then that
    at the best rule. `shift` is the probability that it shifts, where that was looked for.
    """

    relative_costs: tuple[RelativeCost, ...]
    constraints: Constraints = NO_LIMITS
    metric: RatioMetric | None = None
    shift: float | None = None

    @classmethod
    def of(
        cls, estimate: Estimate | CostEstimate, asked: Collection[Harm], constraints: Constraints
    ) -> Elicited:
        bound = metric = shift = None
        if isinstance(estimate, Estimate):
            bound, shift = estimate.bound, estimate.shift
            metric = None if estimate.metric.is_linear else estimate.metric
        against, unit = estimate.reference, estimate.costs[estimate.reference]

        def relative(harm: Harm) -> RelativeCost:
            ratio, low, high = (x / unit for x in (estimate.costs[harm], *estimate.intervals[harm]))
            return RelativeCost(harm, against, ratio, (low, high), bound, harm in asked)

        harms = (harm for harm in estimate.costs if harm not in (against, *estimate.known))
        return cls(tuple(map(relative, harms)), constraints, metric, shift)


@dataclass(frozen=True)
class Conclusion:
    """`conflicts` are the places in the log of the answers that go against what was elicited.

    It `suggests_shift` if a check failed in a way that a shifting trade-off would explain. The
    expert `tired` if their last answers no longer hung together.
    """

    elicited: Elicited
    conflicts: tuple[int, ...] = ()
    suggests_shift: bool = False
    tired: bool = False
