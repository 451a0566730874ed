"""What can be said of a rule when only some outcomes are known.

A rule decides which outcomes come to light: a declined loan never defaults. But a row without an
outcome still has its score and its action, so each action can be examined on its own.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import ndtr

from elicitation.deploy.check.later_rows import ALL_BUT_GONE, LaterRows
from elicitation.deploy.deployment import Figures
from elicitation.study.findings.evaluation import Evaluation, evaluate_together, tally_of
from metrics.binary.confusion import share
from metrics.decisions.confidence import variance_of_sum
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally

FEWEST_OUTCOMES = 30
"""With fewer outcomes than this, for under half of its cases, an action's outcomes are unseen."""
_RISK_OF_FALSE_BIAS = 0.01
_SAMPLING_ERROR = 0.08
"""The standard error, as a share of the signed cost, that a recommended sample leaves."""
_TINY = 1e-12

Outcomes = Literal["all", "sample", "biased", "unseen", "absent"]


@dataclass(frozen=True)
class Coverage:
    """How many cases got one action, and how many of those have an outcome.

    The known outcomes are "all" of them, a random "sample", a "biased" selection, or so few that
    they count as "unseen". If the action's rows seem to have been taken out, they are "absent".
    A random sample of `sample_needed` cases is enough for a verdict.
    """

    action: int
    cases: int
    known: int
    outcomes: Outcomes
    sample_needed: int

    @property
    def is_representative(self) -> bool:
        return self.outcomes in ("all", "sample")


@dataclass(frozen=True, eq=False)
class PartialTally:
    """The tally of the rows with an outcome, and the sums of the rows without.

    `unknown` is shaped like `known.sums`, but has length 1 along the true class. The measures in
    `largest` come with the outcome, so it lacks them. Each is given with its largest known value.
    """

    known: Tally
    unknown: np.ndarray
    largest: dict[int, float]

    @classmethod
    def of(cls, tally: Tally, largest: dict[int, float]) -> PartialTally:
        """Split a tally from `evaluate_partly`."""
        return cls(replace(tally, sums=tally.sums[..., :-1, :]), tally.sums[..., -1:, :], largest)

    def as_sampled(self) -> Tally:
        """Weight each action's known rows by the inverse of their share of its rows."""
        # A group or an amount that has no known row follows its action's other cases.
        mix = self.known.sums + 1e-9 * self.known.sums[..., :1, :, :]
        return self._filled(mix, range(self.unknown.shape[-1]), like=self.known.sums).known

    def as_signed(self, signed: Tally, actions: Iterable[int]) -> PartialTally:
        """Give these actions' unknown rows the outcomes that come closest to the signed figures.

        An action with no outcomes then costs as much for each case as was signed. Errors that are
        already known still count, however many there are.
        """
        # An action that no signed case got is taken to be right.
        signed_mix = _proportions(signed.sums + 1e-6 * signed.flawless().sums)
        expected = signed_mix * (self.known.sums.sum(axis=-2, keepdims=True) + self.unknown)
        return self._filled(np.maximum(expected - self.known.sums, 0), actions, like=signed.sums)

    def assuming(self, outcomes: Mapping[int, int], at_worst: bool) -> PartialTally:
        """Give all the unknown rows of each action in `outcomes` one true class."""
        mix, one_case = np.zeros(self.known.sums.shape[-2:]), np.ones(self.known.sums.shape[-3:])
        mix[list(outcomes.values()), list(outcomes)] = 1
        for measure, size in self.largest.items():
            one_case[measure] = size * at_worst
        return self._filled(mix, outcomes, like=one_case)

    def _filled(self, mix: np.ndarray, actions: Iterable[int], like: np.ndarray) -> PartialTally:
        """Spread these actions' unknown rows over the classes in proportion to `mix`.

        Each gets as much of the measures that it lacks as a case of its cell has in `like`.
        """
        moved = self.unknown * np.isin(np.arange(self.unknown.shape[-1]), list(actions))
        added, lacking = moved * _proportions(mix), list(self.largest)
        of_one_case = np.nan_to_num(share(like[..., lacking, :, :], like[..., :1, :, :]))
        added[..., lacking, :, :] = added[..., :1, :, :] * of_one_case
        known = replace(self.known, sums=self.known.sums + added)
        return replace(self, known=known, unknown=self.unknown - moved)


def absent_rows(later: LaterRows, signed: Figures | None) -> np.ndarray:
    """Estimate the sums, by `[measure, 1, action]`, of the rows that were taken out of a file.

    A lender's file often holds only the loans that were granted. An action that has all but gone
    is taken to have kept its signed share, with its outcomes unseen.
    """
    if signed is None:
        return np.zeros(1)
    found = tally_of(later.rows, later.actions).sums.sum(axis=-2, keepdims=True)
    before = signed.tally.per(found[0].sum()).sums.sum(axis=-2, keepdims=True)
    expected_cases = before[0, 0] / before[0].sum() * later.cases.sum()
    absent = (expected_cases >= ALL_BUT_GONE) & (ALL_BUT_GONE * found[0, 0] < before[0, 0])
    scale = found[0, 0, ~absent].sum() / (before[0, 0, ~absent].sum() or before[0].sum())
    return np.maximum(scale * before - found, 0) * absent


def evaluate_partly(later: LaterRows, absent: np.ndarray) -> Evaluation:
    """Tally and resample all the rows, with one more true class for those that have no outcome."""
    (found,) = evaluate_together([later.actions], replace(later.rows, groups=1 - later.known))

    def regrouped(by_group: Tally, added: np.ndarray | float) -> Tally:
        known, unknown = np.split(by_group.sums, [1], axis=-4)
        unknown = unknown.sum(axis=(-4, -2), keepdims=True) + added
        return replace(by_group, sums=np.concatenate([known, unknown], axis=-2))

    tally, resamples = regrouped(found.by_group, absent), regrouped(found.resamples, absent)
    return Evaluation(tally, resamples, regrouped(found.extra_cases[:, None], 0)[:, 0])


def _proportions(sums: np.ndarray) -> np.ndarray:
    """Each true class's share of an action. The shares are equal where there is nothing."""
    sums = sums + _TINY * ~sums.any(axis=-2, keepdims=True)
    return sums / sums.sum(axis=-2, keepdims=True)


def coverage_of(
    later: LaterRows, metric: Metric, signed: Figures | None, matter: Callable[[list[int]], bool]
) -> Iterator[Coverage]:
    """Examine each action's outcomes.

    `matter` says whether the missing outcomes of some actions could change the verdict at all.
    """
    actions = len(later.rows.decision.actions)
    cases, known = (
        np.bincount(later.actions, counted, actions).round().astype(int).tolist()
        for counted in (later.cases, later.cases * later.known)
    )
    outcomes: list[Outcomes] = [
        "all" if k == n else "unseen" if k < min(FEWEST_OUTCOMES, n / 2) else "sample"
        for k, n in zip(known, cases, strict=True)
    ]
    for action in np.unique(absent_rows(later, signed).nonzero()[-1]):
        outcomes[action] = "absent"
    sampled = [action for action, kind in enumerate(outcomes) if kind == "sample"]
    risk = _RISK_OF_FALSE_BIAS / max(len(sampled) * len(later.predictors), 1)
    biased = [action for action in sampled if min(_p_values(later, action), default=1) < risk]
    if biased and matter(biased):
        # Whatever selects the outcomes of one action may select those of the others unnoticed.
        outcomes = ["biased" if kind == "sample" else kind for kind in outcomes]
    for action, kind in enumerate(outcomes):
        needed = _sample_needed(metric, signed, action)
        needed = needed if kind == "absent" else min(needed, cases[action])
        yield Coverage(action, cases[action], known[action], kind, needed)


def _p_values(later: LaterRows, action: int) -> Iterator[float]:
    """Test each predictor for a difference between an action's rows with an outcome and without."""
    among = later.actions == action
    units = None if later.rows.units is None else later.rows.units[among]
    for values in later.predictors:
        yield _rank_test(values[among], later.known[among], later.cases[among], units)


def _rank_test(
    values: np.ndarray, known: np.ndarray, cases: np.ndarray, units: np.ndarray | None
) -> float:
    """The two-sided Mann–Whitney test, for rows that stand for several cases or share a unit."""
    _, level = np.unique(values, return_inverse=True)
    tied = np.bincount(level, cases)
    ranks = (tied.cumsum() - tied / 2)[level] - cases.sum() / 2
    departures = known - np.average(known, weights=cases)
    variance = (cases @ ranks**2) * np.average(departures**2, weights=cases)
    if variance < _TINY:
        return 1.0
    terms = cases * ranks * departures
    if units is not None and terms.any():
        variance *= max(variance_of_sum(terms, units=units) / variance_of_sum(terms), 1)
    return float(2 * ndtr(-abs(terms.sum()) / math.sqrt(variance)))


def _sample_needed(metric: Metric, signed: Figures | None, action: int) -> int:
    """Simulate samples of one action from the signed tally, and scale by the square-root law."""
    least, trial_size = 2 * FEWEST_OUTCOMES, 1000
    if not (signed and signed.cost):
        return least
    mix = _proportions(signed.tally.counts)[:, action]
    drawn = np.random.default_rng(0).multinomial(trial_size, mix, 400) / trial_size
    sums = np.repeat(signed.tally.sums[None], len(drawn), axis=0)
    sums[..., action] *= (drawn / (mix + _TINY))[:, None]
    error = np.nanstd(metric.shortfall(replace(signed.tally, sums=sums))) / signed.cost
    return max(least, 10 * math.ceil(trial_size * (error / _SAMPLING_ERROR) ** 2 / 10))
