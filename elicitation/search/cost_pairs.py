"""Two systems in round numbers, near what a rule really does, that trade two harms at a slope."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from elicitation.lazy import lazy
from elicitation.search.gap import Gap
from elicitation.search.limits import Inequality, inequalities
from elicitation.search.questions import Answer, Question
from metrics import Constraints, DecisionProblem
from metrics.decisions.decision import GAP, Decision, Harm

_TOTALS = (1_000, 10_000, 100_000, 1_000_000)
_RAREST = 100
"""How many cases the rarest class should have, out of the total."""
_MANTISSAS = (10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 70, 80, 90)
_STEPS = np.array([*range(1, 10), *(m * 10**k for k in range(9) for m in _MANTISSAS)], dtype=float)
"""The differences that two systems may show."""
_ROUNDEST = np.array([10.0 ** (len(s) - len(s.rstrip("0"))) for s in map(str, _STEPS.astype(int))])
"""The largest power of ten that divides each step."""


def total_for(problem: DecisionProblem) -> int:
    """The smallest power of ten, from 1,000, that holds enough of the rarest class."""
    shares = np.bincount(problem.outcomes, problem.weights)
    rarest = shares[shares > 0].min()
    return next((n for n in _TOTALS if n * rarest >= _RAREST - 1e-6), _TOTALS[-1])


def sums_of(decision: Decision) -> dict[Harm, Harm]:
    """The harms that are sums, such as money lost, each with the harm that counts their cases."""
    return {h: count for h, count in decision.amounts.items() if h not in decision.labels}


def nested_harms(decision: Decision) -> list[tuple[Harm, Harm]]:
    """Each action's needless uses and all its uses, where both are harms."""
    counts = dict(zip(decision.harms, decision.tables[:, 0], strict=True))
    fees = [harm for harm, table in counts.items() if table.all(axis=0).any()]
    return [(h, fee) for fee in fees for h in counts if h != fee and counts[h][0] @ counts[fee][0]]


class CostPairs:
    """Makes the questions of one problem.

    A system is held as an array of whole units: cases, or a round share of the typical amount.
    What it must keep to, from the size of a class to a cap, is `limits @ system <= bounds`.
    """

    def __init__(
        self, problem: DecisionProblem, constraints: Constraints, seed: int, gap: Gap | None = None
    ) -> None:
        self.harms, self.seed, decision = problem.harms, seed, problem.decision
        shares = np.bincount(problem.outcomes, problem.weights, decision.classes)
        self.total, self._gap = total_for(problem), gap
        sizes = np.array([problem.typical_size(harm) for harm in self.harms])
        self._powers = np.floor(np.log10(sizes) + 1e-9).astype(int)
        self._units = 10.0**self._powers
        # An amount needs a case to be lost on, so neither is shown as nothing beside the other.
        paired = {*sums_of(decision), *sums_of(decision).values()}
        self._paired = np.array([harm in paired for harm in self.harms], dtype=float)

        natural = _natural_limits(problem, shares) + (gap.limits() if gap else [])
        self._nested = [list(map(self.harms.index, pair)) for pair in nested_harms(decision)]
        unit = np.eye(len(self.harms))
        nested = [Inequality(unit[part] - unit[whole], 0) for part, whole in self._nested]
        limits = *natural, *inequalities(constraints, decision, shares), *nested
        weights, bounds = zip(*limits, strict=True)
        self._limits, self._natural = self._units * weights, len(natural)
        self._bounds = np.array(bounds) * self.total * (1 + 1e-9)

    def system(self, totals: Mapping[Harm, float]) -> dict[Harm, float]:
        """A rule's harms out of `total` cases, in round numbers."""
        return self._shown(self._fitted(self._in_units(totals), self._bounds))

    def typical_system(self, totals: Mapping[Harm, float]) -> np.ndarray:
        """The system that a question varies: a rule's harms, with room left in every class."""
        bounds = self._bounds.copy()
        bounds[: self._natural] *= 0.9
        system = np.maximum(self._in_units(totals), self._paired)
        for part, whole in self._nested:  # Either can then vary, even if the action is never taken.
            system[whole] = max(system[whole], 1.5 * system[part] + self.total / 20)
        return self._fitted(system, bounds)

    def at_slope(
        self,
        typical: np.ndarray,
        one: int,
        other: int,
        log_slope: float,
        tolerance: float,
        answers: Sequence[Answer],
    ) -> Question | None:
        """A new trade-off of two harms, `one` before `other`, as near the log slope as can be."""
        (low, high, penalty), (other_low, other_high, other_penalty) = (
            self._options(typical, harm) for harm in (one, other)
        )
        steps = np.log((high - low) * self._units[one])
        other_steps = np.log((other_high - other_low) * self._units[other])
        slopes = other_steps - steps[:, None]
        penalties = penalty[:, None] + other_penalty + ((slopes - log_slope) / tolerance) ** 2
        harms = {self.harms[one], self.harms[other]}
        asked = [each.question for each in answers if harms.issuperset(each.question.differing)]
        tested = [earlier.log_slope(self.harms[one]) for earlier in asked if earlier.is_trade_off]
        # Nobody can tell such slopes apart.
        penalties += 4 * (np.abs(slopes - np.reshape(tested, (-1, 1, 1))) < 0.08).sum(axis=0)
        allowed = self._allowed(typical, one, other, low, other_high)
        allowed &= self._allowed(typical, one, other, high, other_low)
        if self._gap and self.harms[other] == GAP:
            usual, harm, unit = self._shown(typical), self.harms[one], self._units[one]
            narrow = {**usual, harm: unit * high[:, None], GAP: other_low}
            wide = {**usual, harm: unit * low[:, None], GAP: other_high}
            allowed &= self._gap.is_clear(narrow, wide, self.total)
        penalties[~allowed] = math.inf

        seen = set(map(_on_the_cards, asked))
        for _ in range(np.count_nonzero(allowed)):
            i, j = np.unravel_index(np.argmin(penalties), penalties.shape)
            sides = (low[i], other_high[j]), (high[i], other_low[j])
            question = self._question(typical, [one, other], sides, turn=len(answers))
            if _on_the_cards(question) not in seen:
                return question
            penalties[i, j] = math.inf
        return None

    def one_sided(self, typical: np.ndarray, one: int, other: int, turn: int) -> Question | None:
        """A pair in which one system does less of both harms. Each turn has its own."""
        (low, high, penalty), (other_low, other_high, other_penalty) = (
            self._options(typical, harm) for harm in (one, other)
        )
        allowed = self._allowed(typical, one, other, low, other_low)
        allowed &= self._allowed(typical, one, other, high, other_high)
        if not allowed.any():
            return None
        # A half as much of each is plain to see.
        penalties = np.add.outer(
            penalty + 8 * (low / high - 0.5) ** 2,
            other_penalty + 8 * (other_low / other_high - 0.5) ** 2,
        )
        i, j = np.argwhere(allowed)[np.argsort(penalties[allowed])[turn % allowed.sum()]]
        sides = (low[i], other_low[j]), (high[i], other_high[j])
        return self._question(typical, [one, other], sides, turn + 1000)

    def _options(self, typical: np.ndarray, harm: int) -> np.ndarray:
        return _round_ranges(typical[harm], self._paired[harm], self._room[harm])

    @lazy
    def _room(self) -> np.ndarray:
        """The most of each harm that the limits allow, but for those between nested harms."""
        is_fixed = (self._bounds > 0) | (self._limits >= 0).all(axis=1)
        limits, bounds = self._limits[is_fixed].T, self._bounds[is_fixed]
        return _round([np.min(bounds[each > 0] / each[each > 0]) for each in limits], np.floor)

    def _allowed(
        self, typical: np.ndarray, one: int, other: int, ones: np.ndarray, others: np.ndarray
    ) -> np.ndarray:
        """Whether the typical system keeps to the limits with each two values for these harms."""
        spare = self._bounds - self._limits @ typical
        involved = self._limits[:, [one, other]].any(axis=1)
        used_by_one = np.outer(self._limits[involved, one], ones - typical[one])
        used_by_other = np.outer(self._limits[involved, other], others - typical[other])
        left = spare[involved, None] - used_by_one
        return (used_by_other[:, None, :] <= left[:, :, None]).all(axis=0)

    def _question(self, typical: np.ndarray, varied: list[int], sides: Any, turn: int) -> Question:
        systems = np.array([typical, typical])
        systems[:, varied] = sides
        first, second = np.random.default_rng([self.seed, turn]).permutation(systems)
        return Question(self._shown(first), self._shown(second), self.total)

    def _in_units(self, totals: Mapping[Harm, float]) -> np.ndarray:
        return np.array([totals[harm] for harm in self.harms]) * self.total / self._units

    def _fitted(self, exact: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Rounded to the nearest, but for harms that must give way to keep to a limit."""
        system = _round(exact, np.rint)
        if (self._limits @ system <= bounds).all():
            return system
        for limit, bound in zip(self._limits, bounds, strict=True):
            rising = limit > 0
            excess, load = limit @ system - bound, limit[rising] @ system[rising]
            if excess > 0 and load > 0:
                system[rising] = _round(system[rising] * max(1 - excess / load, 0), np.floor)
        return system

    def _shown(self, system: np.ndarray) -> dict[Harm, float]:
        return {
            harm: int(units) * 10**power if power >= 0 else int(units) / 10**-power
            for harm, units, power in zip(self.harms, system, self._powers.tolist(), strict=True)
        }


@lru_cache(4096)
def _round_ranges(usual: float, least: float, room: float) -> np.ndarray:
    """Round (low, high) values of a harm, each with a penalty for being far from the usual."""
    # A step lies below, around or above the usual value. Both its ends have two digits.
    high = _round(usual + np.outer([0, 0.5, 1], _STEPS), np.rint)
    high = np.maximum(high, _round(_STEPS + least, np.ceil))
    high = np.minimum(high, np.minimum(100 * _ROUNDEST, room))
    low = high - _STEPS
    fitting = zip(low[low >= least].tolist(), high[low >= least].tolist(), strict=True)
    low, high = np.reshape(sorted(set(fitting)), (-1, 2)).T

    cushion = 3 + usual / 4
    unusual = sum(np.log((end + cushion) / (usual + cushion)) ** 2 for end in (low, high))
    faint = np.minimum(np.log((high - low) / high / 0.3), 0) ** 2
    unround = (high - low) / 10 ** np.floor(np.log10(high - low)) % 1 > 0
    return np.array([low, high, unusual + faint + 0.3 * unround])


def _on_the_cards(question: Question) -> frozenset[tuple[tuple[Harm, float], ...]]:
    """What differs. With that the same, a question looks like a repeat, whatever the rest is."""
    return frozenset(
        tuple((harm, system[harm]) for harm in question.differing) for system in question.pair
    )


def _round(values: Any, direction: np.ufunc) -> Any:
    """To a whole number of at most two significant digits."""
    unit = 10 ** np.floor(np.log10(np.maximum(values, 10)) - 1)
    return direction(np.round(np.divide(values, unit), 6)) * unit


def _natural_limits(problem: DecisionProblem, shares: np.ndarray) -> list[Inequality]:
    """No more harm than the worst action would do to each class, or than is at stake."""
    decision = problem.decision
    counts = decision.tables[:, 0]  # Indexed by [harm, true class, action].
    done_to: Any = counts.any(axis=2)
    of_one_class = done_to.T & (done_to.sum(axis=1) == 1)
    limits = [
        Inequality(1.0 * together, shares @ counts[together].sum(axis=0).max(axis=1))
        for together in (done_to.any(axis=1), *of_one_class)
    ]
    for harm, alone, most in zip(decision.harms, np.eye(len(counts)), done_to, strict=True):
        if harm in decision.amounts:
            is_done = decision.table(harm).sum(axis=(0, 2))[problem.outcomes] > 0
            limits.append(Inequality(alone, problem.weights @ (problem.amounts[harm] * is_done)))
        elif most.all():
            limits.append(Inequality(alone, 1.0))
    return limits
