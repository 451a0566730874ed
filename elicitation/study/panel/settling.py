"""The search for the costs under whose rule the worst-off expert loses least."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linprog

Regrets = Callable[[np.ndarray], np.ndarray]
"""Each expert's regret under the rule for some cost ratios. Infinite where there is no rule."""

_STEPS, _MOST_MIXTURES, _CLOSE_ENOUGH = 60, 40, 1e-4


def by_steps(median: np.ndarray, ratios: np.ndarray, regrets: Regrets) -> np.ndarray:
    """The best of ever longer steps from the median towards the experts at each cost's ends.

    `ratios` is indexed by [expert, cost]. With one cost, that covers all that lies between them.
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
    say = np.full(len(ratios), 1 / len(ratios))
    for _ in range(_MOST_MIXTURES):
        mixture = np.average(ratios, axis=0, weights=say / least_costs)
        theirs = regrets(mixture)
        if not np.isfinite(theirs).all():
            break
        if len(found) > 1 and say @ theirs > min(say @ each for each in found) - _CLOSE_ENOUGH:
            break
        tried.append(mixture)
        found.append(theirs)
        say = _hardest_weights(np.array(found))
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
