"""How far each of several costs can be from the truth before the rule is the worse for it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from elicitation.study.data.weights import thinned
from elicitation.study.kinds.least_cost import LeastCostTask
from elicitation.study.remembered import per_task
from elicitation.study.rules.sensitivity import NEAR_BEST
from metrics import Constraints, CostMetric, DecisionProblem, GainMetric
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
def margins(task: LeastCostTask, metric: Metric, constraints: Constraints) -> tuple[Margin, ...]:
    """The tightest first. Regret is by the probabilities, within the constraints."""
    problem, constraints = _thinned(task.problem), task.aims(constraints)
    metric = task.suited(metric)
    costs = {harm: max(cost, 0) for harm, cost in plug_in_costs(metric, problem).items()}
    dearest = max(cost * problem.typical_size(harm) for harm, cost in costs.items())

    def expected(prices: Mapping[Harm, float]) -> Tally:
        return problem.tally(
            problem.action_codes(problem.within(prices, constraints)), expected=True
        )

    ours = expected(costs)

    def regret_if(harm: Harm, true_cost: float) -> float:
        truth = costs | {harm: true_cost}
        return float(regret(CostMetric(truth), ours, expected(truth)))

    def edge(harm: Harm, far: float) -> float:
        return brentq(lambda cost: regret_if(harm, cost) - NEAR_BEST, costs[harm], far, rtol=0.005)

    def margin(harm: Harm) -> Margin:
        cost, base = costs[harm], _cost_if_right(metric, harm)
        nothing, far = cost / 1000, REACH * (cost or dearest / problem.typical_size(harm))
        below, above = regret_if(harm, nothing), regret_if(harm, far)
        low = edge(harm, nothing) if below > NEAR_BEST else 0.0
        high = base + edge(harm, far) if above > NEAR_BEST else None
        return Margin(harm, base + cost, base + low, high, max(below, above))

    found = map(margin, problem.harms)
    return tuple(sorted(found, key=lambda each: (not each.matters, each.leeway)))


def _cost_if_right(metric: Metric, harm: Harm) -> float:
    """A matrix can put a cost on the right decision too, and a harm's own cost is on top of it."""
    return float(0 - np.diag(metric.gain)[harm[0]]) if isinstance(metric, GainMetric) else 0.0


def _thinned(problem: DecisionProblem) -> DecisionProblem:
    """Hundreds of rules are tried, so a sample of each large class stands in for it."""
    if len(problem.outcomes) <= _MOST_ROWS:
        return problem
    weights = thinned(problem.outcomes, problem.weights, _MOST_ROWS // problem.chances.shape[1])
    return problem.subset(np.flatnonzero(weights), weights[weights > 0])
