"""How far each of several costs can be from the truth before the rule is the worse for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from elicitation.search.interview import RelativeCost
from elicitation.study.data.weights import thinned
from elicitation.study.kinds.least_cost import LeastCostTask
from elicitation.study.kinds.task import Task, per_task
from elicitation.study.panel.panel import Settlement, settle_as_far_as_possible
from elicitation.study.rules.sensitivity import NEAR_BEST
from metrics import Constraints, CostMetric, GainMetric
from metrics.decisions.decision import Harm
from metrics.decisions.problem import plug_in_costs
from metrics.decisions.regret import Metric, regret
from metrics.decisions.tally import Tally

REACH = 10
"""A cost is tried from nothing up to so many times itself."""
_MOST_ROWS = 6000


@dataclass(frozen=True)
class Margin:
    """While this harm's true cost is from `low` to `high`, regret stays within `NEAR_BEST`.

    The other costs are taken to be right. `high` is None if it holds all the way to the `REACH`.
    """

    harm: Harm
    cost: float
    low: float
    high: float | None

    @property
    def matters(self) -> bool:
        return bool(self.low) or self.high is not None

    @property
    def leeway(self) -> float:
        """The factor by which the cost can be off, in the direction that allows less."""
        down = self.cost / self.low if self.low else np.inf
        return min(down, self.high / self.cost if self.high and self.cost else np.inf)


@per_task(8)
def margins(task: LeastCostTask, metric: Metric, constraints: Constraints) -> tuple[Margin, ...]:
    """Return each cost's margin, the tightest first, among the rules that keep to the limits."""
    problem, aims, metric = task.problem, task.aims(constraints), task.own_metric(metric)
    if len(problem.outcomes) > _MOST_ROWS:  # Hundreds of rules are tried, so a sample must do.
        weights = thinned(problem.outcomes, problem.weights, _MOST_ROWS // problem.decision.classes)
        problem = problem.subset(np.flatnonzero(weights), weights[weights > 0])
    costs = {harm: max(cost, 0) for harm, cost in plug_in_costs(metric, problem).items()}
    dearest = max(cost * problem.typical_size(harm) for harm, cost in costs.items())

    def expected(prices: Mapping[Harm, float]) -> Tally:
        return problem.tally(problem.action_codes(problem.within(prices, aims)), expected=True)

    ours = expected(costs)

    def margin(harm: Harm) -> Margin:
        def regret_if(true_cost: float) -> float:
            truth = costs | {harm: true_cost}
            return float(regret(CostMetric(truth, decision=task.decision), ours, expected(truth)))

        cost = costs[harm]
        low, high = _ends(regret_if, cost, REACH * (cost or dearest / problem.typical_size(harm)))
        # A matrix can put a cost on the right decision too, and a harm's own is on top of that.
        base = 0 - float(np.diag(metric.gain)[harm[0]]) if isinstance(metric, GainMetric) else 0
        return Margin(harm, base + cost, low and base + low, high and base + high)

    found = map(margin, problem.harms)
    return tuple(sorted(found, key=lambda each: (not each.matters, each.leeway)))


@per_task(2)
def colleague_margins(task: Task, ours: Settlement) -> dict[RelativeCost, Margin]:
    """Return how far a colleague could differ from one expert, on the costs that weigh most.

    Limits make each rule slow to find, so only one cost is tried under them.
    """

    def regret_if(cost: RelativeCost, ratio: float) -> float:
        costs = [replace(c, ratio=ratio) if c is cost else c for c in ours.relative_costs]
        theirs = settle_as_far_as_possible(task, costs, ours.constraints)
        return float(regret(theirs.metric, ours.expected, theirs.expected))

    def margin(cost: RelativeCost) -> Margin:
        ends = _ends(lambda ratio: regret_if(cost, ratio), cost.ratio, REACH * cost.ratio, 0.02)
        return Margin(cost.harm, cost.ratio, *ends)

    asked = [cost for cost in ours.relative_costs if cost.asked]
    asked.sort(key=lambda cost: -cost.ratio * ours.expected.harm(cost.harm))
    tried = asked[: 1 if ours.constraints else 3]
    return {cost: margin(cost) for cost in tried if regret_if(cost, cost.ratio) < NEAR_BEST}


def _ends(
    regret_if: Callable[[float], float], cost: float, far: float, tolerance: float = 0.005
) -> tuple[float, float | None]:
    """Return the true costs, below and above this one, at which regret reaches `NEAR_BEST`."""

    def end(towards: float) -> float | None:
        if regret_if(towards) <= NEAR_BEST:
            return None
        return brentq(lambda true: regret_if(true) - NEAR_BEST, cost, towards, rtol=tolerance)

    return end(cost / 1000) or 0.0, end(far)
