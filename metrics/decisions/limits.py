"""Floors and caps that a rule must keep to, whatever its errors cost."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, get_args

import numpy as np

from metrics.binary.confusion import Amount, Confusion, share
from metrics.checks import listed
from metrics.decisions.decision import FLAG, PASS_OR_FLAG, Decision, Harm
from metrics.decisions.tally import Tally

GroupsInRule = Literal["never", "inferred", "read"]
BETWEEN_GROUPS = ("impact_ratio", "recall_gap")

USUAL_CONFIDENCE = 0.95
_ROUNDING = 1e-12

_RATES = {
    "flagged": "flagged_at_most",
    "recall": "recall_at_least",
    "precision": "precision_at_least",
    "impact_ratio": "impact_ratio_at_least",
    "recall_gap": "recall_gap_at_most",
}
"""The limits that are not caps on a harm, each with its argument of `Constraints`."""


@dataclass(frozen=True, eq=False)
class Limit:
    """A bound on the ratio of two sums over cases, which are given as tables of a decision.

    `name` is a rate, such as "recall", or a harm. Raising the price of `harm` moves a rule
    towards the limit. A cap of 0 on a harm that an action always does `bars_an_action`.
    """

    name: Harm
    bound: float
    is_floor: bool
    numerator: np.ndarray
    denominator: np.ndarray
    harm: Harm
    bars_an_action: bool = False

    def __str__(self) -> str:
        if self.name in _RATES:
            return f"{_RATES[str(self.name)]}={self.bound:g}"
        return f"at most {self.bound:g} of {self.name!r} for each case"

    def share(self, tally: Tally) -> Amount:
        """The ratio that is bounded. It is NaN where the denominator is zero."""
        return share(tally.weighted(self.numerator), tally.weighted(self.denominator))

    def excess(self, tally: Tally) -> Amount:
        """How far the ratio is on the wrong side of the bound."""
        return (self.share(tally) - self.bound) * (-1 if self.is_floor else 1)

    def kept_by(self, tally: Tally) -> Amount:
        """Whether a rule keeps to the limit. A ratio with no cases under it breaks no bound."""
        return ~np.greater(self.excess(tally), _ROUNDING * max(self.bound, 1))


@dataclass(frozen=True, eq=False)
class GroupLimit(Limit):
    """A floor on the lowest group's rate over the highest's, or a cap on their difference.

    A group's rate is the ratio of the two sums over its own cases. `doubt` holds z²/n for each
    group, where the limit must hold at a normal quantile z on samples of n cases.
    """

    doubt: tuple[float, ...] = ()

    @property
    def ratio(self) -> float:
        return self.bound if self.is_floor else 1.0

    def rates(self, tally: Tally) -> np.ndarray:
        return super().share(tally.of_groups)

    def share(self, tally: Tally) -> Amount:
        rates = self.rates(tally)
        lowest, highest = np.fmin.reduce(rates, axis=-1), np.fmax.reduce(rates, axis=-1)
        return share(lowest, highest) if self.is_floor else highest - lowest

    def slack(self, tally: Tally) -> np.ndarray:
        """How far group a is from falling too far behind group b, by `[..., a, b]`.

        The margin of a pair is recovered from the two rates' Wilson bounds.
        """
        rates, doubt = self.rates(tally).clip(0, 1), np.array(self.doubt or 0.0)
        if self.is_floor:  # A rule that favours every case is level on any population.
            doubt = doubt * (rates < 1).any(axis=-1, keepdims=True)
        low, high = wilson_bounds(rates, doubt)
        down, up = rates - low, high - rates
        margin = np.hypot(down[..., :, None], self.ratio * up[..., None, :])
        allowed = _ROUNDING + (0 if self.is_floor else self.bound)
        slack = rates[..., :, None] - self.ratio * rates[..., None, :] + allowed - margin
        return np.where(np.isnan(slack) | np.eye(rates.shape[-1], dtype=bool), 1, slack)

    def kept_by(self, tally: Tally) -> Amount:
        return self.slack(tally).min(axis=(-2, -1)) >= 0


def wilson_bounds(rates: Amount, doubt: Amount) -> tuple[Amount, Amount]:
    """The ends of Wilson's interval, where `doubt` is z²/n."""
    centre = (rates + doubt / 2) / (1 + doubt)
    reach = np.sqrt(doubt * rates * (1 - rates) + doubt**2 / 4) / (1 + doubt)
    return centre - reach, centre + reach


@dataclass(frozen=True)
class Constraints:
    """What a rule must keep to. Without any, it is false.

    Parameters
    ----------
    flagged_at_most : float, default=None
        The share of all cases.
    recall_at_least, precision_at_least : float, default=None
        A reviewed case counts as found, and not as flagged.
    harms_at_most : mapping or pairs of (harm, float), default=()
        How much of a harm there may be for each case, such as `{"review": 0.1}`.
    confidence : float or None, default=0.95
        The probability that each limit holds on new cases. A rule then aims past the limit on the
        cases that it is chosen on. With None it only just meets it there, so the limit holds on
        average.
    impact_ratio_at_least, recall_gap_at_most : float, default=None
        Limits between the groups that a study names: the least favoured group's share of the
        favourable action over the most favoured one's, and the widest difference in recall.
    groups_in_rule : {"never", "inferred", "read"}, default="never"
        Whether a rule may meet those by using a case's probability of each group, or its group.

    Examples
    --------
    >>> bool(Constraints(recall_at_least=0.9).allow(Confusion(tp=8, fp=5, fn=2, tn=85)))
    False
    """

    flagged_at_most: float | None = None
    recall_at_least: float | None = None
    precision_at_least: float | None = None
    harms_at_most: tuple[tuple[Harm, float], ...] = ()
    confidence: float | None = USUAL_CONFIDENCE
    impact_ratio_at_least: float | None = None
    recall_gap_at_most: float | None = None
    groups_in_rule: GroupsInRule = "never"
    doubts: tuple[tuple[Harm, tuple[float, ...]], ...] = field(default=(), repr=False)
    """The `doubt` of each limit between groups, which `Sample.aims` sets."""

    def __post_init__(self) -> None:
        if self.groups_in_rule not in get_args(GroupsInRule):
            raise ValueError(f"groups_in_rule must be one of {listed(get_args(GroupsInRule))}.")
        if self.confidence is not None and not 0.5 <= self.confidence < 1:
            raise ValueError(
                f"The confidence is {self.confidence}. Give a share from 0.5 to under 1, or None."
            )
        for name in _RATES.values():
            if (rate := getattr(self, name)) is not None and not 0 <= rate <= 1:
                raise ValueError(f"{name} is {rate}. Give a share from 0 to 1, such as 0.95.")
        caps = dict(self.harms_at_most)
        for harm, cap in caps.items():
            if not 0 <= cap < math.inf:
                raise ValueError(f"The cap on {harm!r} is {cap}. Give 0 or more for each case.")
        object.__setattr__(self, "harms_at_most", tuple(caps.items()))
        if not self.bounds:  # Then there is nothing to be sure of, and all such are equal.
            object.__setattr__(self, "confidence", USUAL_CONFIDENCE)

    @property
    def bounds(self) -> dict[Harm, float]:
        """Each bound that is set, by the name of its `Limit`."""
        rates: dict[Harm, float] = {name: getattr(self, key) for name, key in _RATES.items()}
        return {name: x for name, x in rates.items() if x is not None} | dict(self.harms_at_most)

    def with_bounds(self, bounds: dict[Harm, float]) -> Constraints:
        """Return constraints that have exactly these bounds."""
        rates = {key: bounds.get(name) for name, key in _RATES.items()}
        caps = tuple((name, cap) for name, cap in bounds.items() if name not in _RATES)
        return replace(self, harms_at_most=caps, **rates)  # type: ignore[arg-type]

    def __bool__(self) -> bool:
        return bool(self.bounds)

    def __and__(self, other: Constraints) -> Constraints:
        """Both sets of constraints. Of two bounds or two confidences, the stricter is kept."""
        bounds = self.bounds
        for name, bound in other.bounds.items():
            stricter = max if _RATES.get(str(name), "").endswith("at_least") else min
            bounds[name] = stricter(bound, bounds.get(name, bound))
        surer = max(self, other, key=lambda each: (bool(each), each.confidence or 0))
        ways = (each.groups_in_rule for each in (self, other) if each.is_between_groups)
        way = next(
            ways, other.groups_in_rule if self.groups_in_rule == "never" else self.groups_in_rule
        )
        return replace(surer.with_bounds(bounds), groups_in_rule=way)

    @property
    def is_between_groups(self) -> bool:
        return any(name in self.bounds for name in BETWEEN_GROUPS)

    def limits(self, decision: Decision) -> tuple[Limit, ...]:
        """The constraints one by one. Raises ValueError for one that does not fit the decision."""
        limits = {name: _limit(name, bound, decision) for name, bound in self.bounds.items()}
        doubted = {n: replace(limits[n], doubt=doubt) for n, doubt in self.doubts if n in limits}  # type: ignore[call-arg]
        return tuple((limits | doubted).values())

    def broken_by(self, tally: Tally) -> list[Limit]:
        return [limit for limit in self.limits(tally.decision) if not limit.kept_by(tally)]

    def kept_by(self, tally: Tally) -> Amount:
        """Whether a rule, or each of a stack of them, meets every bound, with no margin."""
        kept = np.ones(np.shape(tally.total), dtype=bool)
        for limit in self.limits(tally.decision):
            kept &= limit.kept_by(tally)
        return kept[()]

    def allow(self, confusion: Confusion) -> Amount:
        """Whether a yes-or-no rule, or each of an array of them, keeps to all that it can break."""
        breakable = {*_RATES, *PASS_OR_FLAG.harms} - {*BETWEEN_GROUPS}
        bounds = {name: bound for name, bound in self.bounds.items() if name in breakable}
        if not bounds:
            return np.ones(np.shape(confusion.tp), dtype=bool)[()]
        return self.with_bounds(bounds).kept_by(Tally.of_confusion(confusion))


NO_LIMITS = Constraints()


@lru_cache(256)
def _limit(name: Harm, bound: float, decision: Decision) -> Limit:
    def cases(true: int | slice = slice(None), action: int | slice = slice(None)) -> np.ndarray:
        table = np.zeros_like(decision.tables[0])
        table[0, true, action] = 1
        return table

    if name in decision.harms:
        bars = bound == 0 and decision.is_fee(name)
        return Limit(name, bound, False, decision.table(name), cases(), name, bars)
    if name not in _RATES:
        raise ValueError(f"There is no harm {name!r} to cap. The harms: {listed(decision.harms)}.")
    argument = _RATES[str(name)]
    if name in BETWEEN_GROUPS and not decision.groups:
        raise ValueError(f"{argument} compares groups, but none are named.")
    if name == "impact_ratio":
        return GroupLimit(name, bound, True, cases(action=decision.favourable), cases(), name)
    if "miss" not in decision.harms:
        raise ValueError(f"{argument} is for cases that are flagged. Among classes, cap a harm.")
    found = cases(1) - decision.table("miss")
    if name == "recall_gap":
        return GroupLimit(name, bound, False, found, cases(1), name)
    if name == "recall":
        return Limit(name, bound, True, found, cases(1), "miss")
    of_flags = next(harm for harm in decision.harms if decision.table(harm)[0, 0, FLAG])
    if name == "precision":
        return Limit(name, bound, True, cases(1, FLAG), cases(action=FLAG), of_flags)
    return Limit(name, bound, False, cases(action=FLAG), cases(), of_flags)
