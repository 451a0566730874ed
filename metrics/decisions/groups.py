"""Limits between groups as prices: how each shifts what an action costs for a group's members."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from metrics.binary.confusion import Amount
from metrics.decisions.decision import Decision, Harm
from metrics.decisions.enforce_limits import OutOfReach, Prices, prices_within
from metrics.decisions.limits import Constraints, GroupLimit, GroupsInRule, Limit
from metrics.decisions.tally import Tally

Shifts = np.ndarray | None
"""What is added to the prices, by `[group, true class, action]`. A single row is for everybody."""


@dataclass(frozen=True, eq=False)
class _Lever:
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

        def parts(prices: Prices, levers: list[_Lever] = levers) -> tuple[Prices, Shifts]:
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


def _ways(limits: tuple[Limit, ...], tally: Tally) -> tuple[list[_Lever], list[list[_Lever]]]:
    """The levers of a rule that tells groups apart, and the sets of levers of one that does not.

    A rule that treats everybody alike can only give the favourable action, or find positives, more
    often. Finding fewer can close a gap in recall too, so that is a second way.
    """
    between = [limit for limit in limits if isinstance(limit, GroupLimit)]
    by_group = [lever for limit in between for lever in _pair_levers(limit, tally)]
    signs = [-1, 1] if any(not limit.is_floor for limit in between) else [-1]
    return by_group, [
        [_Lever(limit, limit.numerator[:1] * (-1 if limit.is_floor else sign)) for limit in between]
        for sign in signs
    ]


def _pair_levers(limit: GroupLimit, tally: Tally) -> list[_Lever]:
    """The Lagrangian of "the rate in a, less R times the rate in b, is high enough"."""
    shares = tally.of_groups.weighted(limit.denominator) / tally.total
    per_member = np.diag(1 / np.maximum(shares, 1e-12))[..., None, None] * limit.numerator[0]
    return [
        _Lever(limit, limit.ratio * per_member[b] - per_member[a], (a, b))
        for a, b in permutations(range(len(shares)), 2)
    ]


def _without_gains(shifts: list[np.ndarray]) -> Shifts:
    """Their sum, with a gain for one action written as a cost for all the others."""
    if not shifts:
        return None
    total = np.sum(shifts, axis=0)
    return total - total.min(axis=-1, keepdims=True)
