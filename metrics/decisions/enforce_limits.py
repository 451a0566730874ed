"""Where limits are enforced: the best rule among those that keep to them.

A limit is a higher price. Thresholds on one score are few enough that the rule of every price can
be listed, and `best_within` picks from the list. Otherwise `prices_within` searches for the prices.
A limit between groups shifts what an action costs for a group's members: see `shifted_within`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from typing import Any, Protocol

import numpy as np

from metrics.binary.confusion import Amount
from metrics.decisions.decision import FLAG, Decision, Harm
from metrics.decisions.limits import Constraints, GroupLimit, GroupsInRule, Limit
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


Shifts = np.ndarray | None
"""What is added to the prices, by `[group, true class, action]`. A single row is for everybody."""


@dataclass(frozen=True, eq=False)
class _Multiplier:
    """One price that serves a limit between groups, and the `shifts` that a unit of it makes.

    It keeps one ordered `pair` of groups in line or, without one, all of them.
    """

    limit: GroupLimit
    shifts: np.ndarray
    pair: tuple[int, int] | None = None

    @property
    def harm(self) -> Harm:
        return self.limit.name, self.pair

    def kept_by(self, tally: Tally) -> Amount:
        if self.pair is None:
            return self.limit.kept_by(tally)
        return self.limit.slack(tally)[self.pair] >= 0


def memberships(
    how: GroupsInRule, decision: Decision, member: np.ndarray | None, inferred: np.ndarray | None
) -> np.ndarray | None:
    """What a rule may know of each case's group, by `[case, group]`."""
    if how == "never":
        return None
    if how == "read" and member is not None:
        return np.equal.outer(member, np.arange(len(decision.groups))).astype(float)
    if how == "inferred" and inferred is not None:
        return inferred
    raise ValueError(f"These cases' groups cannot be {how}.")


def shifted_within(
    tally_of: Callable[[Prices, Shifts], Tally],
    cost_of: Callable[[Prices, Shifts], float],
    costs: Mapping[Harm, float],
    sizes: Mapping[Harm, float],
    constraints: Constraints,
) -> tuple[Prices, Shifts]:
    """Return the prices and the shifts whose rule keeps to all the limits at the least cost."""
    unlimited = tally_of(dict(costs), None)
    limits = constraints.limits(unlimited.decision)
    others = [limit for limit in limits if not isinstance(limit, GroupLimit)]
    found = []
    by_group, for_all = _ways(limits, unlimited)
    for levers in for_all if constraints.groups_in_rule == "never" else [by_group, *for_all]:

        def parts(prices: Prices, levers: list[_Multiplier] = levers) -> tuple[Prices, Shifts]:
            shifts = [prices[each.harm] * each.shifts for each in levers if prices[each.harm]]
            return {harm: prices[harm] for harm in costs}, _without_gains(shifts)

        free = dict.fromkeys((lever.harm for lever in levers), 0.0)
        with suppress(OutOfReach):
            prices = prices_within(
                lambda prices, parts=parts: tally_of(*parts(prices)),  # type: ignore[misc]
                {**costs, **free},
                {**sizes, **dict.fromkeys(free, 1.0)},
                [*others, *levers],
            )
            found.append(parts(prices))
            if levers is by_group:  # Treating everybody alike is then only a last resort.
                break
    if not found:
        raise OutOfReach(limits)
    return min(found, key=lambda solution: cost_of(*solution))


def _ways(
    limits: tuple[Limit, ...], tally: Tally
) -> tuple[list[_Multiplier], list[list[_Multiplier]]]:
    """The levers of a rule that tells groups apart, and the sets of levers of one that does not.

    A rule that treats everybody alike can only give the favourable action, or find positives, more
    often. Finding fewer can close a gap in recall too, so that is a second way.
    """
    between = [limit for limit in limits if isinstance(limit, GroupLimit)]
    by_group = [lever for limit in between for lever in _pair_levers(limit, tally)]
    signs = [-1, 1] if any(not limit.is_floor for limit in between) else [-1]
    return by_group, [
        [
            _Multiplier(limit, limit.numerator[:1] * (-1 if limit.is_floor else sign))
            for limit in between
        ]
        for sign in signs
    ]


def _pair_levers(limit: GroupLimit, tally: Tally) -> list[_Multiplier]:
    """The Lagrangian of "the rate in a, less R times the rate in b, is high enough"."""
    shares = tally.of_groups.weighted(limit.denominator) / tally.total
    per_member = np.diag(1 / np.maximum(shares, 1e-12))[..., None, None] * limit.numerator[0]
    return [
        _Multiplier(limit, limit.ratio * per_member[b] - per_member[a], (a, b))
        for a, b in permutations(range(len(shares)), 2)
    ]


def _without_gains(shifts: list[np.ndarray]) -> Shifts:
    """Their sum, with a gain for one action written as a cost for all the others."""
    if not shifts:
        return None
    total = np.sum(shifts, axis=0)
    return total - total.min(axis=-1, keepdims=True)
