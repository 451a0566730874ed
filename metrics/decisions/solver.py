"""A limit is a higher price: raise what a harm costs until the rule keeps to its cap."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from metrics.decisions.costs import FLAG, PASS
from metrics.decisions.harms import listed
from metrics.decisions.limits import Constraints, Harm

if TYPE_CHECKING:
    from metrics.decisions.problem import DecisionProblem

_SLACK = 1e-12
_REACH = 1e14
"""So many times the dearest other harm, a price outweighs any chance."""
_PRECISION = 1e-6
_MARGINS = (0.0,) * 10 + tuple(np.geomspace(0.001, 1, 30).tolist())
"""How far each round raises a price beyond its need, so that limits at odds part ways sooner."""


class OutOfReach(ValueError):
    """No rule was found that keeps to the limits."""


class Limit(NamedTuple):
    """A constraint in words, the harm whose price serves it, and its test of a rule's actions."""

    words: str
    harm: Harm
    kept_by: Callable[[np.ndarray], bool]


def prices_within(
    problem: DecisionProblem, costs: Mapping[Harm, float], constraints: Constraints
) -> dict[Harm, float]:
    """One price is raised at a time. That can break another limit, so it goes round again."""
    limits = limits_of(problem, constraints)

    def keeps(prices: Mapping[Harm, float], some: list[Limit]) -> bool:
        codes = problem.action_codes(prices)
        return all(limit.kept_by(codes) for limit in some)

    def least_price(harm: Harm, some: list[Limit], low: float, high: float) -> float:
        """Bisect the logarithm. The upper end always keeps to the limits, even among ties."""
        low = max(low, high / _REACH**2)
        while high > low * (1 + _PRECISION):
            middle = math.sqrt(low) * math.sqrt(high)
            low, high = (low, middle) if keeps(prices | {harm: middle}, some) else (middle, high)
        return high

    prices = dict(costs)
    for margin in _MARGINS:
        for limit in limits:
            if keeps(prices, [limit]):
                continue
            ceiling = _ceiling(problem, prices, limit.harm)
            if ceiling > _REACH**2 * _ceiling(problem, costs, limit.harm):
                raise _impossible(limits)
            if not keeps(prices | {limit.harm: ceiling}, [limit]):
                raise _impossible([limit])
            price = least_price(limit.harm, [limit], prices[limit.harm], ceiling)
            prices[limit.harm] = price * (1 + margin)
        if keeps(prices, limits):
            break
    else:
        raise _impossible(limits)

    raised = [harm for harm in prices if prices[harm] > costs[harm]]
    if len(limits) > 1:  # A later price may have done the work of an earlier one.
        for harm in raised * 2:
            if keeps(prices | {harm: costs[harm]}, limits):
                prices[harm] = costs[harm]
            else:
                prices[harm] = least_price(harm, limits, costs[harm], prices[harm])
    return prices


def limits_of(problem: DecisionProblem, constraints: Constraints) -> list[Limit]:
    """The constraints one by one. Refuses those that the problem has no harm for."""
    limits = [_cap(problem, harm, cap) for harm, cap in constraints.harms_at_most]
    for name, (harm, test) in _SHARES.items():
        if (share := getattr(constraints, name)) is None:
            continue
        if harm not in problem.harms:
            raise ValueError(f"{name} is for cases that are flagged. Among classes, cap a harm.")
        limits.append(Limit(f"{name}={share:g}", harm, partial(test, problem, share)))
    return limits


def _flags_few(problem: DecisionProblem, most: float, codes: np.ndarray) -> bool:
    return problem.tally(codes)[:, FLAG].sum() <= most + _SLACK


def _catches_enough(problem: DecisionProblem, least: float, codes: np.ndarray) -> bool:
    positives = problem.tally(codes)[1]
    return positives.sum() - positives[PASS] >= (least - _SLACK) * positives.sum()


def _is_precise(problem: DecisionProblem, least: float, codes: np.ndarray) -> bool:
    """Flagging nobody passes, as it raises no false alarm."""
    flags = problem.tally(codes)[:, FLAG]
    return flags[1] >= (least - _SLACK) * flags.sum()


_SHARES: dict[str, tuple[Harm, Callable[..., bool]]] = {
    "flagged_at_most": ("false_alarm", _flags_few),
    "recall_at_least": ("miss", _catches_enough),
    "precision_at_least": ("false_alarm", _is_precise),
}


def _cap(problem: DecisionProblem, harm: Harm, cap: float) -> Limit:
    if harm not in problem.harms:
        raise ValueError(f"There is no harm {harm!r} to cap. The harms: {listed(problem.harms)}.")
    cells = problem.cells[harm]
    _, action = cells[0]
    exposed = np.isin(problem.outcomes, [true for true, _ in cells])
    at_stake = problem.weights * problem.amounts.get(harm, 1.0) * exposed
    most = cap + _SLACK * problem.typical_size(harm)
    words = f"at most {cap:g} of {harm!r} for each case"
    return Limit(words, harm, lambda codes: at_stake @ (codes == action) <= most)


def _ceiling(problem: DecisionProblem, prices: Mapping[Harm, float], harm: Harm) -> float:
    dearest = max(price * problem.typical_size(other) for other, price in prices.items())
    return _REACH * (dearest or 1.0) / problem.typical_size(harm)


def _impossible(limits: list[Limit]) -> OutOfReach:
    named = " and ".join(limit.words for limit in limits)
    if len(limits) > 1:
        return OutOfReach(f"No rule was found that keeps to {named}. Loosen one of them.")
    return OutOfReach(f"No rule on these chances keeps to {named}. Loosen it.")
