"""Where limits are enforced: the best rule among those that keep to them.

A limit is a higher price. Thresholds on one score are few enough that the rule of every price can
be listed, and `best_within` picks from the list. Otherwise `prices_within` searches for the prices.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from metrics.decisions.decision import FLAG, Harm
from metrics.decisions.limits import Constraints, Limit
from metrics.decisions.tally import Tally

Prices = dict[Harm, float]

_REACH = 1e14
"""A price of this many times the dearest other harm outweighs any probability."""

_PRECISION = 1e-6
_OVERSHOOTS = (0.0,) * 10 + tuple(np.geomspace(0.001, 1, 30).tolist())
"""How far each round raises a price beyond its need, so that limits at odds part ways sooner."""


class OutOfReach(ValueError):
    """No rule was found that keeps to the limits."""

    def __init__(self, limits: Sequence[Limit]) -> None:
        self.limits = limits
        named = " and ".join(map(str, limits))
        if len(limits) > 1:
            super().__init__(f"No rule was found that keeps to {named}. Loosen one of them.")
        else:
            super().__init__(f"No rule on these probabilities keeps to {named}. Loosen it.")


def best_within(rules: Tally, values: np.ndarray, constraints: Constraints) -> int:
    """Return the index of the rule of highest value that keeps to the limits, in a stack of rules.

    Raises `OutOfReach` if there is none.
    """
    values = np.nan_to_num(values, nan=-np.inf)
    allowed = constraints.kept_by(rules) & ~_gives_up(rules, rules[values.argmax()], constraints)
    if not allowed.any():
        raise OutOfReach(constraints.limits(rules.decision))
    return int(np.flatnonzero(allowed)[values[allowed].argmax()])


def _gives_up(rules: Tally, unlimited: Tally, constraints: Constraints) -> np.ndarray:
    """Whether a rule meets a precision floor only by no longer flagging anybody."""
    flags_nobody = rules.counts[..., FLAG].sum(axis=-1) == 0
    has_floor = constraints.precision_at_least is not None
    return flags_nobody & has_floor & unlimited.counts[..., FLAG].any()


def prices_within(
    tally_of: Callable[[Prices], Tally],
    costs: Mapping[Harm, float],
    sizes: Mapping[Harm, float],
    constraints: Constraints,
) -> Prices:
    """Return the costs, raised just so far that their rule keeps to the limits.

    `tally_of` gives what the rule for some prices does, and `sizes` how much of each harm one
    typical case does. Raises `OutOfReach` if no prices are found.
    """
    unlimited = tally_of(dict(costs))
    decision = unlimited.decision
    limits = constraints.limits(decision)

    # A price that only just stops an action on these cases would not stop it on others.
    barred = [x.harm for x in limits if x.bound == 0 and decision.is_fee(x.harm)]
    prohibitive = {harm: _ceiling(costs, sizes, harm) for harm in barred}

    def keeps(prices: Prices, some: Sequence[Limit]) -> bool:
        tally = tally_of(prices | prohibitive)
        return all(limit.kept_by(tally) for limit in some)

    prices = _raised(keeps, dict(costs), sizes, limits)
    if len(limits) > 1:  # A later price may have done the work of an earlier one.
        for harm in [harm for harm in prices if prices[harm] > costs[harm]] * 2:
            prices[harm] = _least_price(keeps, prices, limits, harm, costs[harm])
    prices |= prohibitive
    if prices != costs and _gives_up(tally_of(prices), unlimited, constraints):
        raise OutOfReach(limits)
    return prices


_Keeps = Callable[[Prices, Sequence[Limit]], bool]


def _raised(
    keeps: _Keeps, costs: Prices, sizes: Mapping[Harm, float], limits: Sequence[Limit]
) -> Prices:
    """Raise one price at a time. That can break another limit, so go round until all are kept."""
    prices = dict(costs)
    for overshoot in _OVERSHOOTS:
        for limit in limits:
            harm = limit.harm
            if keeps(prices, [limit]):
                continue
            highest = prices | {harm: _ceiling(prices, sizes, harm)}
            if highest[harm] > _REACH**2 * _ceiling(costs, sizes, harm):
                raise OutOfReach(limits)
            if not keeps(highest, [limit]):
                raise OutOfReach([limit])
            least = _least_price(keeps, highest, [limit], harm, prices[harm])
            prices[harm] = least * (1 + overshoot)
        if keeps(prices, limits):
            return prices
    raise OutOfReach(limits)


def _least_price(
    keeps: _Keeps, prices: Prices, limits: Sequence[Limit], harm: Harm, low: float
) -> float:
    """Bisect a price's logarithm, between `low` and its value in `prices`, which is enough."""
    if keeps(prices | {harm: low}, limits):
        return low
    high = prices[harm]
    low = max(low, high / _REACH**2)
    while high > low * (1 + _PRECISION):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (low, middle) if keeps(prices | {harm: middle}, limits) else (middle, high)
    return high


def _ceiling(prices: Mapping[Harm, float], sizes: Mapping[Harm, float], harm: Harm) -> float:
    dearest = max(price * sizes[other] for other, price in prices.items())
    return _REACH * (dearest or 1.0) / sizes[harm]


def limits_of(problem, constraints):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN201  # SHIM
    return constraints.limits(problem.decision)
