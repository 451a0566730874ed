"""How far each of several costs can be from the truth before the rule is the worse for it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from elicitation.study.data.weights import thinned
from elicitation.study.kinds.costed import CostedTask
from elicitation.study.remembered import per_task
from elicitation.study.rules.sensitivity import NEAR_BEST
from metrics import Constraints, CostMetric, DecisionProblem, GainMetric
from metrics.decisions.limits import Harm
from metrics.decisions.regret import Metric

REACH = 10
"""A cost is tried from nothing up to so many times itself."""
_MOST_ROWS = 6000


@dataclass(frozen=True)
class Margin:
    """While this harm's true cost is from `low` to `high`, regret stays within `NEAR_BEST`.

    The other costs are taken to be right. `high` is None if it holds all the way to the `REACH`.
    `worst` is the regret at the worse end of all that was tried.
    """

    harm: Harm
    cost: float
    low: float
    high: float | None
    worst: float

    @property
    def matters(self) -> bool:
        return self.worst > NEAR_BEST

    @property
    def leeway(self) -> float:
        """The factor by which the cost can be off, in the direction that allows less."""
        down = self.cost / self.low if self.low else np.inf
        return min(down, self.high / self.cost if self.high and self.cost else np.inf)


@per_task(8)
def margins(task: CostedTask, metric: Metric, constraints: Constraints) -> tuple[Margin, ...]:
    """The tightest first. Regret is by the chances, against rules that keep to the constraints."""
    problem = _thinned(task.problem)
    costs, if_right = _costs_of(task.suited(metric), problem.harms)
    dearest = max(cost * problem.typical_size(harm) for harm, cost in costs.items())

    def harms_done(prices: Mapping[Harm, float]) -> dict[Harm, float]:
        kept = problem.within(prices, constraints) if constraints else prices
        return problem.totals(kept, expected=True)

    ours = harms_done(costs)
    least_that_counts = 1e-4 * sum(costs[harm] * ours[harm] for harm in costs) or 1e-12

    def regret(harm: Harm, true_cost: float) -> float:
        truth = costs | {harm: true_cost}
        paid, least = (sum(truth[h] * done[h] for h in truth) for done in (ours, harms_done(truth)))
        return (paid - least) / max(least, least_that_counts)

    def edge(harm: Harm, far: float) -> float:
        return brentq(lambda cost: regret(harm, cost) - NEAR_BEST, costs[harm], far, rtol=0.005)

    def margin(harm: Harm) -> Margin:
        cost, base = costs[harm], if_right.get(harm, 0.0)
        nothing, far = cost / 1000, REACH * (cost or dearest / problem.typical_size(harm))
        below, above = regret(harm, nothing), regret(harm, far)
        low = edge(harm, nothing) if below > NEAR_BEST else 0.0
        high = base + edge(harm, far) if above > NEAR_BEST else None
        return Margin(harm, base + cost, base + low, high, max(below, above))

    found = map(margin, problem.harms)
    return tuple(sorted(found, key=lambda each: (not each.matters, each.leeway)))


def _costs_of(
    metric: Metric, harms: tuple[Harm, ...]
) -> tuple[dict[Harm, float], dict[Harm, float]]:
    """What each harm costs beyond the right decision, and what that decision costs."""
    if isinstance(metric, CostMetric):
        return {harm: metric.costs.get(harm, 0.0) for harm in harms}, {}
    assert isinstance(metric, GainMetric), "Only a metric of costs has margins."
    right = np.broadcast_to(np.diag(metric.gain)[:, None], metric.gain.shape)
    beyond = np.maximum(right - metric.gain, 0)
    return {h: float(beyond[h]) for h in harms}, {h: float(0 - right[h]) for h in harms}


def _thinned(problem: DecisionProblem) -> DecisionProblem:
    """Hundreds of rules are tried, so a sample of each large class stands in for it."""
    if len(problem.outcomes) <= _MOST_ROWS:
        return problem
    weights = thinned(problem.outcomes, problem.weights, _MOST_ROWS // problem.chances.shape[1])
    return problem.subset(np.flatnonzero(weights), weights[weights > 0])
