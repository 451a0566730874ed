"""Limits that hold on new cases: a rule aims past each bound, by as much as its sample may mislead.

The aim for a share of cases comes from the exact binomial bound. For recall on one score, that is
the order statistic of Tong, Feng and Li (2018). The aim for an amount comes from the Poisson bound.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from scipy.fft import dct
from scipy.special import bdtrik, chdtri, ndtri, pdtrik, stdtrit

from metrics.decisions.decision import Decision, Harm
from metrics.decisions.enforce_limits import OutOfReach
from metrics.decisions.limits import Constraints, GroupLimit, Limit
from metrics.decisions.tally import Tally

Chosen = TypeVar("Chosen")

_MOST_ROUNDS = 100
_FEWEST_TIMES, _MOST_TIMES = 12, 2048
_TIMES_A_WAVE, _FEWEST_WAVES, _MOST_WAVES = 16, 4, 24
_RISK_OF_FALSE_RUNS, _FEWEST_IN_A_TAIL = 0.002, 40


class TooFewCases(ValueError):
    """Even a rule that never broke the limit on these `cases` could not be trusted to keep to it.

    That takes `needed` cases, and these support the bound `supported`.
    """

    def __init__(self, limit: Limit, cases: float, needed: float, supported: float) -> None:
        self.limit, self.cases, self.needed, self.supported = limit, cases, needed, supported
        digits = 10.0 ** (math.floor(math.log10(max(supported, 1e-9))) - 2)
        rounded = (math.floor if limit.is_floor else math.ceil)(supported / digits) * digits
        enough = f"it takes {needed:,.0f}" if math.isfinite(needed) else "no number is enough"
        super().__init__(
            f"The limit {limit} rests on {cases:,.0f} cases, but at this confidence {enough}. "
            f"Loosen it to {rounded:.3g}, or set confidence=None to keep to it on average."
        )


@dataclass(frozen=True, eq=False)
class Sample:
    """The cases that a rule is chosen on.

    Each row stands for so many separate `cases`, and has its weight in all. Rows that share a
    number in `units` are not independent, and `member` is their group. `choices` is how many scores
    compete on these rows. With `times`, it stands for a like sample of so many times the cases.
    `order` numbers the rows by their time, and the columns of `scores` show if they come in runs.
    """

    decision: Decision
    y: np.ndarray
    weights: np.ndarray
    amounts: dict[Harm, np.ndarray] = field(default_factory=dict)
    cases: np.ndarray | float = 1.0
    units: np.ndarray | None = None
    member: np.ndarray | None = None
    choices: int = 1
    times: float = 1.0
    order: np.ndarray | None = None
    scores: np.ndarray | None = None
    _sizes: dict[Harm, float] = field(default_factory=dict, init=False)
    _effects: dict[tuple, float] = field(default_factory=dict, init=False)

    def aims(self, constraints: Constraints, tally: Tally | None = None) -> Constraints:
        """Return the bounds to meet on this sample, so that `constraints` hold on new cases.

        The aim for precision depends on how many a rule flags, which its `tally` tells. Without
        one, the aim is the least that any rule needs.
        """
        if constraints.confidence is None or not constraints:
            return constraints
        risk = (1 - constraints.confidence) / self.choices
        limits = constraints.limits(self.decision)
        aims = {x.name: self._aim(x, risk, tally) for x in limits if not isinstance(x, GroupLimit)}
        doubts = tuple((x.name, self._doubt(x, risk)) for x in limits if isinstance(x, GroupLimit))
        aimed = constraints.with_bounds(constraints.bounds | aims)
        return replace(aimed, confidence=None, doubts=doubts)

    def separate_cases(self, limit: Limit, tally: Tally | None = None) -> float:
        """How many independent cases the limit's ratio rests on: its effective sample size."""
        if isinstance(limit, GroupLimit):
            return float(self._cases_by_group(limit).min())
        cases = self.times * self._weight_under(limit, tally) / self._size_of_one(limit)
        return cases / self._design_effect(limit)

    def _doubt(self, limit: GroupLimit, risk: float) -> tuple[float, ...]:
        """Any group might be the one that falls behind, so the groups share the risk."""
        quantile = ndtri(risk / len(self.decision.groups))
        return tuple((quantile**2 / np.maximum(self._cases_by_group(limit), 1e-9)).tolist())

    def _in_denominator(self, limit: Limit) -> np.ndarray:
        """Each row's weight, or 0 if no action puts it in the limit's denominator."""
        return self.weights * limit.denominator[0].max(axis=1)[self.y]

    def _cases_by_group(self, limit: GroupLimit) -> np.ndarray:
        under = self._in_denominator(limit)
        each = (under * (self.member == group) for group in range(len(self.decision.groups)))
        cases = np.array([weights.sum() / (self._kish(weights) or 1) for weights in each])
        return self.times * cases / self._design_effect(limit)

    def _design_effect(self, limit: Limit) -> float:
        key = limit.name, limit.bound
        if key not in self._effects:
            series = self._tails(limit)
            self._effects[key] = design_effect(series, self.order, self.cases, self.units)
        return self._effects[key]

    def _tails(self, limit: Limit) -> Iterator[np.ndarray]:
        """Yield what each row would add to the error of the limit's ratio, under likely rules.

        No rule is chosen yet, but its failures will be about those in one tail of some score.
        """
        under = self._in_denominator(limit)
        if self.scores is None or not under.any():
            return
        rate = 1 - limit.bound if limit.is_floor else limit.bound
        sizes = self.amounts.get(limit.name, 1.0)
        if limit.name == "precision":
            rate, sizes = np.average(self.y, weights=under), 1 - self.y
        elif limit.name in self.decision.amounts or isinstance(limit, GroupLimit):
            rate = 0.2
        rate = min(max(rate, _FEWEST_IN_A_TAIL / np.count_nonzero(under)), 0.5)
        for scores in (*self.scores.T, *-self.scores.T):
            failed = sizes * (scores > np.quantile(scores[under > 0], 1 - rate, method="lower"))
            yield under * (failed - np.average(failed, weights=under))

    def _aim(self, limit: Limit, risk: float, tally: Tally | None) -> float:
        rate = 1 - limit.bound if limit.is_floor else limit.bound
        is_amount = limit.name in self.decision.amounts
        cases = self.separate_cases(limit, tally)
        if limit.bars_an_action or not cases or (rate >= 1 and not is_amount):
            return limit.bound

        # The least count of failures is 0, and the probability of that decides if any aim will do.
        # It depends on the number of runs. Runs of mean length m have a design effect of 2m − 1.
        effect = self._design_effect(limit)
        run, log_of_none = (effect + 1) / 2, -rate if is_amount else math.log1p(-rate)
        if (trials := cases * effect / run) * log_of_none > math.log(risk):
            needed = math.ceil(math.log(risk) / log_of_none) if rate else math.inf
            least = -math.log(risk) / trials if is_amount else 1 - risk ** (1 / trials)
            supported = 1 - least if limit.is_floor else least
            scale = run * (self._size_of_one(limit) / self._size_of_a_case() if is_amount else 1)
            raise TooFewCases(limit, trials * scale, needed * scale, supported)
        most = pdtrik(risk, rate * cases) if is_amount else bdtrik(risk, cases, rate)
        aim = float(np.nan_to_num(most)) / cases
        return 1 - aim if limit.is_floor else aim

    def _weight_under(self, limit: Limit, tally: Tally | None) -> float:
        if tally is not None:
            return float(tally.weighted(limit.denominator) / tally.total * self.weights.sum())
        return float(self._in_denominator(limit).sum())

    def _size_of_one(self, limit: Limit) -> float:
        """How much one independent case adds to the limit's sums, by Kish's formula.

        Where the classes differ in that, the larger counts, since either may decide the ratio.
        """
        if limit.name not in self._sizes:
            table = limit.denominator if limit.is_floor else limit.numerator
            exposed = np.flatnonzero(table.any(axis=(0, 2)))
            sizes = self.weights * self.amounts.get(limit.name, 1.0)
            each = [self._kish(sizes * (self.y == label)) for label in exposed]
            self._sizes[limit.name] = max(self._kish(sizes * np.isin(self.y, exposed)), *each)
        return self._sizes[limit.name] or self._size_of_a_case()

    def _size_of_a_case(self) -> float:
        return self._kish(self.weights)

    def _kish(self, sizes: np.ndarray) -> float:
        return float(variance_of_sum(sizes, self.cases, self.units) / (sizes.sum() or 1))


def effective_size(weights: np.ndarray, cases: np.ndarray | float = 1.0) -> float:
    """Kish's effective sample size, where each weight is shared by so many independent `cases`."""
    return float(weights.sum() ** 2 / variance_of_sum(weights, cases)) if weights.any() else 0.0


def variance_of_sum(
    terms: np.ndarray,
    cases: np.ndarray | float = 1.0,
    units: np.ndarray | None = None,
    order: np.ndarray | None = None,
) -> float:
    """Estimate the variance of a sum over rows, if each term has a mean of 0. See `Sample`."""
    squares = terms**2 / cases if units is None else np.bincount(units, terms) ** 2
    return float(squares.sum() * design_effect([terms], order, cases, units))


def design_effect(
    series: Iterable[np.ndarray],
    order: np.ndarray | None,
    cases: np.ndarray | float = 1.0,
    units: np.ndarray | None = None,
) -> float:
    """Return the largest factor by which runs in time raise the variance of a series' sum.

    Each series has a term for each row, and adds up to 0. The other arguments are as in `Sample`.
    The factor comes on top of what `units` explain, and is exactly 1 unless the runs are clear.

    The variance is the mean power of the slowest cosine waves (Lazarus, Lewis, Stock and Watson,
    2018). Few waves estimate it roughly, so it is raised as Student's t is above the normal.
    """
    if order is None or (span := int(np.ptp(order)) + 1) < _FEWEST_TIMES:
        return 1.0
    times = min(span, _MOST_TIMES)
    time = (order - order.min()) * times // span
    waves = int(np.clip(times // _TIMES_A_WAVE, _FEWEST_WAVES, _MOST_WAVES))
    bands = np.array([waves, min(3 * waves, times // 2), times // 3])
    by_chance = chdtri(bands, _RISK_OF_FALSE_RUNS)
    largest = 1.0
    for terms in series:
        variance = variance_of_sum(terms, cases, units)
        power = np.cumsum(times * dct(np.bincount(time, terms, times), norm="ortho")[1:] ** 2)
        if variance > 0 and (power[bands - 1] > by_chance * variance).any():
            largest = max(largest, power[waves - 1] / waves / variance)
    return float(largest * (stdtrit(waves, 0.975) / ndtri(0.975)) ** 2) if largest > 1 else 1.0


def with_confidence(
    solve: Callable[[Constraints], Chosen],
    tally_of: Callable[[Chosen], Tally],
    constraints: Constraints,
    sample: Sample,
) -> tuple[Chosen, Constraints]:
    """Return what `solve` chooses once the bounds have their margins, and those aims.

    A stricter rule flags fewer, so that its precision needs a wider margin. The aims are therefore
    tightened until the rule that they lead to meets its own.
    """
    aims = sample.aims(constraints)
    for _ in range(_MOST_ROUNDS):
        try:
            chosen = solve(aims)
        except OutOfReach as error:  # Name the bounds that were asked for, and not the aims.
            names = [limit.name for limit in error.limits]
            raise OutOfReach(
                [x for x in constraints.limits(sample.decision) if x.name in names]
            ) from error
        if constraints.confidence is None or constraints.precision_at_least is None:
            break
        tally = tally_of(chosen)
        needed = sample.aims(constraints, tally)
        if needed.kept_by(tally):
            break
        aims &= needed
    return chosen, aims
