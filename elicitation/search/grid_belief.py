"""What answers say about one trade-off: an exact posterior over a grid of candidate metrics.

The *gap* of a question is the log of the person's cost ratio over the question's slope. They see
it through logistic noise, call it "about the same" inside a band, and now and then slip. How much
of each is their *temperament*, which is not known and is inferred along with their metric. So is
whether they tire: from some answer on, more and more of their answers are guesses.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import entr, expit

from elicitation.lazy import lazy
from elicitation.search.base import Bound, Estimate
from elicitation.search.pairs import STEEPEST
from metrics import Boundary, LinearMetric, RatioMetric

Trait = dict[float, float]
Leanings = tuple[tuple[float, int], ...]
"""Each slope that was tested, and on which side of it the answer puts the cost ratio."""

STEP = 0.004
"""The resolution of a gap."""
_REACH = 3000
_GUESS = np.array([0.48, 0.04, 0.48], dtype=np.float32)
"""The probability of each answer from someone who guesses."""
_TIRING_TAKES = 8
"""How many answers pass from the first sign of tiring until every answer is a guess."""


class AnswerModel:
    """Each argument gives the values that a trait may have, with their prior probabilities.

    `stamina` is the number of answers after which tiring begins. The first is endless.
    """

    def __init__(self, blur: Trait, slip: Trait, band: Trait, stamina: Trait | None = None) -> None:
        self._temperaments = np.array(list(itertools.product(blur, slip, band)))
        priors = itertools.product(blur.values(), slip.values(), band.values())
        self._stamina, tiring = np.array(list((stamina or {math.inf: 1.0}).items())).T
        self._prior = np.outer(tiring, np.prod(list(priors), axis=1)).astype(np.float32)

    @classmethod
    def as_sharp_as(cls, sharpest: float) -> AnswerModel:
        """Allows for an expert who tells apart candidates that lie `sharpest` apart."""
        return cls(
            blur={sharpest: 0.25, 0.15: 0.25, 0.5: 0.5},
            slip={0.01: 0.5, 0.12: 0.5},
            band={sharpest: 0.7, 0.15: 0.18, 0.5: 0.12},
        )

    @lazy
    def likelihood(self) -> np.ndarray:
        """The probability of each answer, indexed by [leaning + 1, gap, temperament]."""
        blur, slip, band = self._temperaments.T
        gap = np.arange(-_REACH, _REACH + 1)[:, None] * STEP
        below, above = expit((-gap - band) / blur), expit((gap - band) / blur)
        same = np.maximum(1 - below - above, 0)
        slipped = [above + same / 2, np.full_like(same, 0.2), below + same / 2]
        likelihoods = (1 - slip) * np.array([below, same, above]) + slip * np.array(slipped)
        return (likelihoods / likelihoods.sum(axis=0)).astype(np.float32)

    def guessing(self, answered: int) -> np.ndarray:
        """For each stamina, the probability that the next answer is a guess."""
        return np.clip((answered + 1 - self._stamina) / _TIRING_TAKES, 0, 1).astype(np.float32)

    def prior(self, mass: np.ndarray) -> GridBelief:
        """The belief before any answer, given the weight of each candidate metric."""
        joint = self._prior[:, None] * (mass / mass.sum()).astype(np.float32)[:, None]
        return GridBelief(self, joint)


@dataclass(frozen=True, eq=False)
class GridBelief:
    """`joint` holds probabilities, indexed by [stamina, candidate metric, temperament]."""

    model: AnswerModel
    joint: np.ndarray
    answered: int = 0

    @lazy
    def mass(self) -> np.ndarray:
        """The probability of each candidate."""
        return np.einsum("sct->c", self.joint).astype(float)

    @property
    def mass_if_meant(self) -> np.ndarray:
        """The probability of each candidate together with a next answer that is no guess."""
        return (1 - self.model.guessing(self.answered)) @ self.joint.sum(axis=2)

    @property
    def tiring(self) -> float:
        """The probability that the person is not one who never tires."""
        return float(self.joint[1:].sum())

    def after(self, gaps: np.ndarray, leaning: int) -> GridBelief:
        """The belief after one more answer, given its gap for every candidate."""
        guessing = self.model.guessing(self.answered)[:, None, None]
        if_meant = self.model.likelihood[leaning + 1].take(_index(gaps), axis=0)
        joint = self.joint * ((1 - guessing) * if_meant + guessing * _GUESS[leaning + 1])
        return GridBelief(self.model, joint / joint.sum(), self.answered + 1)

    def information(self, rows: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """What each question is expected to tell about the metric, in nats.

        `rows` are the belief's representatives, and `gaps` has shape (questions, rows).
        """
        given = self.joint[:, rows] / self.mass[rows, None].astype(np.float32)
        meant = np.einsum("s,srt->rt", 1 - self.model.guessing(self.answered), given)
        likelihood = self.model.likelihood.take(_index(gaps), axis=1)
        answers = np.einsum("aqrt,rt->aqr", likelihood, meant)
        answers += _GUESS[:, None, None] * np.maximum(1 - meant.sum(axis=1), 0)
        entropy_now = entr(answers.mean(axis=2)).sum(axis=0)
        entropy_given_the_metric = entr(answers).sum(axis=0).mean(axis=1)
        return entropy_now - entropy_given_the_metric


class Grid:
    """Candidates for the log cost ratio, `step` apart. They reach a little past what can be asked.

    The prior is level from 1:1 to the classes' odds and for `beyond` more, and then fades. A peak
    would spare a question near the centre, but cost several far from it.
    """

    def __init__(self, step: float, beyond: float, fade: float, model: AnswerModel) -> None:
        end = math.log(STEEPEST) + 0.7
        self.log_ratios = np.arange(-end, end, step)
        self.ratios = np.exp(self.log_ratios)
        self._step, self._beyond, self._fade, self._model = step, beyond, fade, model
        self.belief = lru_cache(256)(self._belief)

    def places(self, log_ratios: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.log_ratios[:-1], log_ratios - self._step / 2)

    def _belief(self, centre: float, leanings: Leanings) -> GridBelief:
        """The belief before the last answer is usually still in the cache."""
        if leanings:
            slope, side = leanings[-1]
            gaps = self.log_ratios - math.log(slope)
            return self.belief(centre, leanings[:-1]).after(gaps, side)
        level_within = abs(centre) + self._beyond
        prior = expit((level_within - np.abs(self.log_ratios - centre)) / self._fade)
        return self._model.prior(prior)


def _index(gaps: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(gaps / STEP), -_REACH, _REACH).astype(np.intp) + _REACH


def prior_centre(boundary: Boundary) -> float:
    """A log cost ratio halfway between counting every error alike and every class alike."""
    return math.log(1 / boundary.prevalence - 1) / 2


def quantiles(values: np.ndarray, mass: np.ndarray, levels: np.ndarray | list[float]) -> np.ndarray:
    order = np.argsort(values, kind="stable")
    cumulative = np.cumsum(mass[order])
    return values[order][np.searchsorted(cumulative, np.multiply(levels, cumulative[-1]))]


def representatives(mass: np.ndarray, count: int) -> np.ndarray:
    """The rows of `count` candidates that stand for equal shares of a belief."""
    return quantiles(np.arange(len(mass)), mass, (np.arange(count) + 0.5) / count)


def bound_of(
    ratio: float, interval: tuple[float, float], askable: tuple[float, float]
) -> Bound | None:
    """On which side, if any, an estimate runs into the end of the ratios that can be asked."""
    (low, high), (lowest, highest) = interval, askable
    if high > highest and ratio > highest / 2:
        return "at least"
    if low < lowest and ratio < lowest * 2:
        return "at most"
    return None


def summarise(
    log_ratios: np.ndarray,
    mass: np.ndarray,
    askable: tuple[float, float],
    metric: RatioMetric | None = None,
    within: tuple[float, float] = (-math.inf, math.inf),
) -> Estimate:
    """The best guess and the 90% interval of a belief about the cost ratio.

    When answers agree, the belief has a spike on a wide base. The median can slide off the spike,
    so the guess is the value with the least expected logarithm of its error, `within` a range.
    """
    likely = quantiles(log_ratios, mass, (np.arange(110) + 0.5) / 110)
    central = likely[5:-5]
    errors = np.abs(central[:, None] - likely)
    guess = central[np.argmin(np.log(errors + 0.01).sum(axis=1))]
    guess = np.clip(guess, *within)
    # A cell of the grid is the finest that is known, so the interval covers its end cells whole.
    ends = min(central[0], guess) - STEP, max(central[-1], guess) + STEP
    ratio, low, high = np.exp([guess, *ends]).tolist()
    bound = bound_of(ratio, (low, high), askable)
    return Estimate(metric or LinearMetric.from_costs(ratio, 1), ratio, (low, high), bound)
