"""Where limits are enforced: the best rule among those that keep to them.

A limit is a higher price. Thresholds on one score are few enough that the rule of every price can
be listed, and `best_within` picks from the list. Otherwise `prices_within` searches for the prices.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from metrics.binary.confusion import Amount
from metrics.decisions.decision import FLAG, Harm
from metrics.decisions.limits import Constraints, Limit
from metrics.decisions.tally import Tally

Prices = dict[Harm, float]

_REACH = 1e14
"""A price of this many times the dearest other harm outweighs any probability."""

_FINE, _ROUGH = 1e-6, 3e-3
"""How closely a price is found, as a share of itself."""

_SWEEPS = 4
_OVERSHOOTS = (0.0,) * 10 + tuple(np.geomspace(0.001, 1, 30).tolist())
"""How far each round raises a price beyond its need, so that limits at odds part ways sooner."""


class Priced(Protocol):
    """A limit, or a part of one, that is served by raising the price of `harm`."""

    @property
    def harm(self) -> Harm: ...

    def kept_by(self, tally: Tally) -> Amount: ...


class OutOfReach(ValueError):
    """No rule was found that keeps to the limits."""

    def __init__(self, limits: Sequence[Any]) -> None:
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
    limits = constraints.limits(rules.decision)
    allowed = constraints.kept_by(rules) & ~_gives_up(rules, rules[values.argmax()], limits)
    if not allowed.any():
        raise OutOfReach(limits)
    return int(np.flatnonzero(allowed)[values[allowed].argmax()])


def _gives_up(rules: Tally, unlimited: Tally, limits: Sequence[Priced]) -> np.ndarray:
    """Whether a rule meets a precision floor only by no longer flagging anybody."""
    flags_nobody = rules.counts[..., FLAG].sum(axis=-1) == 0
    has_floor = any(isinstance(limit, Limit) and limit.name == "precision" for limit in limits)
    return flags_nobody & has_floor & unlimited.counts[..., FLAG].any()


def prices_within(
    tally_of: Callable[[Prices], Tally],
    costs: Mapping[Harm, float],
    sizes: Mapping[Harm, float],
    limits: Sequence[Priced],
) -> Prices:
    """Return the costs, raised just so far that their rule keeps to the limits.

    `tally_of` gives what the rule for some prices does, and `sizes` how much of each harm one
    typical case does. Raises `OutOfReach` if no prices are found.
    """
    search = _PriceSearch(tally_of, dict(costs), sizes, limits)
    prices = search.raised(dict(costs))
    if sum(prices[harm] > costs[harm] for harm in prices) > 1:
        with suppress(OutOfReach):
            prices = search.raised(search.rebalanced(prices))
    prices = search.lowered(prices) | search.prohibitive
    if prices != costs and _gives_up(tally_of(prices), tally_of(dict(costs)), limits):
        raise OutOfReach(limits)
    return prices


class _PriceSearch:
    """Coordinate ascent on the limits' prices, each of which is found by bisection."""

    def __init__(
        self,
        tally_of: Callable[[Prices], Tally],
        costs: Prices,
        sizes: Mapping[Harm, float],
        limits: Sequence[Priced],
    ) -> None:
        self.costs, self.sizes, self.limits = costs, sizes, limits
        # A price that only just stops an action on these cases would not stop it on others.
        barred = [x.harm for x in limits if isinstance(x, Limit) and x.bars_an_action]
        self.prohibitive = {harm: _REACH * self._dearest(costs, harm) for harm in barred}
        self._tally = lru_cache(2)(lambda prices: tally_of(dict(prices) | self.prohibitive))

    def keeps(self, prices: Prices, limits: Sequence[Priced]) -> bool:
        tally = self._tally(tuple(prices.items()))
        return all(limit.kept_by(tally) for limit in limits)

    def raised(self, prices: Prices) -> Prices:
        """Raise one price at a time. That can break another limit, so go round until all hold."""
        for overshoot in _OVERSHOOTS:
            for limit in self.limits:
                if not self.keeps(prices, [limit]):
                    least = self._least(prices, [limit], limit.harm, prices[limit.harm], _ROUGH)
                    prices = prices | {limit.harm: least * (1 + overshoot)}
                    if least > _REACH**3 * self._dearest(self.costs, limit.harm):
                        raise OutOfReach(self.limits)
            if self.keeps(prices, self.limits):
                return prices
        raise OutOfReach(self.limits)

    def rebalanced(self, prices: Prices) -> Prices:
        """Set each price to what its own limits need, since a later one may have done its work."""
        for harm in [*dict.fromkeys(limit.harm for limit in self.limits)] * _SWEEPS:
            own = [limit for limit in self.limits if limit.harm == harm]
            prices = prices | {harm: self._least(prices, own, harm, self.costs[harm], _ROUGH)}
        return prices

    def lowered(self, prices: Prices) -> Prices:
        """Lower each raised price as far as all the limits allow."""
        raised = [harm for harm in prices if prices[harm] > self.costs[harm]]
        precision = _FINE if len(raised) <= 3 else _ROUGH
        for harm in raised * (2 if 1 < len(raised) <= 3 else 1):
            least = self._least(prices, self.limits, harm, self.costs[harm], precision)
            prices = prices | {harm: least}
        return prices

    def _least(
        self, prices: Prices, limits: Sequence[Priced], harm: Harm, floor: float, precision: float
    ) -> float:
        """The least price of a harm, from `floor` up, at which the rule keeps to these limits."""

        def is_enough(price: float) -> bool:
            return self.keeps(prices | {harm: price}, limits)

        if is_enough(floor):
            return floor
        dearest = self._dearest(prices, harm)
        floor = max(floor, dearest / _REACH)
        low = high = max(prices[harm], floor) if prices[harm] else dearest / 1000
        step = 1.05
        if is_enough(high):
            while low > floor and is_enough(low := max(high / step, floor)):
                high, step = low, step**2
        else:
            while not is_enough(high := min(low * step, _REACH * dearest)):
                if high == _REACH * dearest:
                    raise OutOfReach(limits)
                low, step = high, step**1.5
        while high > low * (1 + precision):
            middle = math.sqrt(low) * math.sqrt(high)
            low, high = (low, middle) if is_enough(middle) else (middle, high)
        return high

    def _dearest(self, prices: Prices, harm: Harm) -> float:
        """The price at which a harm would weigh as much on a case as the dearest one does."""
        dearest = max(price * self.sizes[other] for other, price in prices.items())
        return (dearest or 1.0) / self.sizes[harm]
