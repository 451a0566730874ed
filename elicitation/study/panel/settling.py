"""Settlements: the rule for some costs, and the search for the costs of least worst regret."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linprog

from elicitation.errors import InputError
from elicitation.search.interview import RelativeCost
from elicitation.study.kinds.task import Task
from elicitation.study.rules.rules import Rule
from metrics.decisions.limits import NO_LIMITS, Constraints
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally

Regrets = Callable[[np.ndarray], np.ndarray]
"""Gives each expert's regret under the rule for some cost ratios, or infinity if it has none."""

_STEPS, _MOST_MIXTURES, _CLOSE_ENOUGH = 60, 40, 1e-4


@dataclass(frozen=True, eq=False)
class Settlement:
    """Some costs and their best rule within `constraints`: a panel's, or one expert's alone.

    `tally` is what the rule does on the tuning rows, and `expected` what their probabilities
    predict. Regrets use the latter, so that luck has no part in them. If the experts' limits could
    not be kept as they were asked for, `obstacle` says why.
    """

    relative_costs: tuple[RelativeCost, ...]
    metric: Metric
    constraints: Constraints
    rule: Rule
    tally: Tally
    expected: Tally
    obstacle: InputError | None = None


def settle(
    task: Task,
    relative_costs: Sequence[RelativeCost],
    constraints: Constraints,
    metric: Metric | None = None,
) -> Settlement:
    """Raise `InputError` if no rule keeps to the constraints."""
    metric = metric or task.metric_of({cost.harm: cost.price for cost in relative_costs})
    rule = task.best_rule(metric, constraints)
    tallies = task.tally(rule), task.expected(rule)
    return Settlement(tuple(relative_costs), metric, constraints, rule, *tallies)


def settle_as_far_as_possible(
    task: Task,
    relative_costs: Sequence[RelativeCost],
    limits: Constraints,
    metric: Metric | None = None,
) -> Settlement:
    """Keep to experts' limits with the study's confidence, or else on average, or else not at all.

    The owner's own limits never give way, and neither does their confidence.
    """
    wanted = task.held_to(limits)
    try:
        return settle(task, relative_costs, wanted, metric)
    except InputError as error:
        obstacle = error
    if wanted.confidence and not task.constraints:
        try:
            on_average = settle(task, relative_costs, replace(wanted, confidence=None), metric)
            return replace(on_average, obstacle=obstacle)
        except InputError as error:
            obstacle = error
    return replace(settle(task, relative_costs, task.held_to(NO_LIMITS), metric), obstacle=obstacle)


def by_steps(median: np.ndarray, ratios: np.ndarray, regrets: Regrets) -> np.ndarray:
    """Try ratios on the way from the median to the lowest and highest experts, and return the best.

    `ratios` is indexed by [expert, cost]. With one cost, this covers the experts' whole range.
    """
    ends = sorted({*ratios.argmin(axis=0).tolist(), *ratios.argmax(axis=0).tolist()})
    lengths = np.linspace(0, 1, _STEPS // len(ends) + 1)[1:]
    steps = (median * (ratios[end] / median) ** length for length in lengths for end in ends)
    return min([median, *steps], key=lambda step: regrets(step).max())


def by_mixtures(
    median: np.ndarray, ratios: np.ndarray, least_costs: np.ndarray, regrets: Regrets
) -> np.ndarray:
    """The best of the weighted means of the experts' costs, found by column generation.

    A regret is a cost over the least cost, less one, so it is linear in what a rule does. By the
    minimax theorem, the least worst regret is reached by the best rule for some mean of the costs.
    The weights tried next are those under which all the rules so far do worst.
    """
    tried, found = [median], [regrets(median)]
    weights = np.full(len(ratios), 1 / len(ratios))
    for _ in range(_MOST_MIXTURES):
        mixture = np.average(ratios, axis=0, weights=weights / least_costs)
        theirs = regrets(mixture)
        if not np.isfinite(theirs).all():
            break
        if len(found) > 1 and weights @ theirs > min(np.array(found) @ weights) - _CLOSE_ENOUGH:
            break
        tried.append(mixture)
        found.append(theirs)
        weights = _hardest_weights(np.array(found))
    return tried[int(np.max(found, axis=1).argmin())]


def _hardest_weights(regrets: np.ndarray) -> np.ndarray:
    """The weights on the experts at which the least mean regret of any row is greatest."""
    rules, experts = regrets.shape
    # The unknowns are the weights, and then that least mean regret.
    solved = linprog(
        c=[0] * experts + [-1],
        A_ub=np.column_stack([-regrets, np.ones(rules)]),
        b_ub=np.zeros(rules),
        A_eq=[[1] * experts + [0]],
        b_eq=[1],
    )
    return np.maximum(solved.x[:experts], 0)
