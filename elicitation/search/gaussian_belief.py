"""What answers say about many costs: a Gaussian belief over their logarithms.

An answer is about one difference of two log costs. Its *gap* is that difference less the log of
the question's slope. As in `grid_belief`, the person sees the gap through noise, calls it "about
the same" inside a band, slips now and then, and may tire, by a temperament that is inferred too.

Expectation propagation (Minka, 2001) fits the Gaussian. Each answer is weighed again in the light
of all the others, so later answers can outvote an early slip.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from metrics import DecisionProblem
from metrics.decisions.decision import Harm

Z_90 = 1.645
"""Half the width of a normal distribution's middle 90%, in standard deviations."""

# Each temperament: the blur, the rate of slips, the band, the stamina, and its prior probability.
# After `stamina` screens some answers are guesses, and later most are. That is taken to be rare,
# since the true answers about a cost that is far from the prior would look much the same.
BLURS, SLIPS, BANDS, _STAMINAS, TEMPERAMENTS = np.transpose(
    [
        (0.04, 0.005, 0.02, math.inf, 0.15),
        (0.04, 0.06, 0.02, math.inf, 0.14),
        (0.04, 0.03, 0.4, math.inf, 0.09),
        (0.7, 0.005, 0.02, math.inf, 0.22),
        (0.7, 0.06, 0.02, math.inf, 0.21),
        (0.7, 0.03, 0.4, math.inf, 0.14),
        (0.2, 0.02, 0.02, 5, 0.03),
        (0.2, 0.02, 0.02, 14, 0.02),
    ]
)

_BAND_EDGES = np.array([BANDS, -BANDS])[:, None]
_STEPS = (0.5, 0.7, 0.7, 0.6, 0.6, 0.5, 0.5)
"""How far each pass moves. All answers move at once, so whole steps would overshoot."""
_LEAST_PRECISION = 1e-3
_GRAVE, _AMONG_THE_REST = 20, 0.6
_ANY_UNIT = 1e6
"""The variance of a shift of all log costs, since the prior says nothing of the unit of money."""
NOTHING = 1e-100
"""Stands in for a cost of 0 where its logarithm is needed."""


class Evidence(NamedTuple):
    """An answer: log cost `one` less log cost `other` is above (1), below (−1) or near a value."""

    one: int
    other: int
    log_slope: float
    leaning: int
    screen: int = 0


class GaussianBelief(NamedTuple):
    """The log costs, in the order of the harms. Only their differences mean anything.

    `blur` is the standard deviation with which the person is thought to see a gap, and `tiring`
    the probability that they have begun to guess.
    """

    mean: np.ndarray
    covariance: np.ndarray
    blur: float = 0.3
    tiring: float = 0.0

    def log_ratio(self, one: int, other: int) -> tuple[float, float]:
        """The mean and the standard deviation of the log of one cost over another."""
        c = self.covariance
        variance = c[one, one] + c[other, other] - 2 * c[one, other]
        return float(self.mean[one] - self.mean[other]), math.sqrt(max(variance, 0))

    def with_grave(self, places: Sequence[int]) -> GaussianBelief:
        """The prior once these harms are marked as far worse than the rest, which differ less."""
        if not places:
            return self
        marked = np.isin(np.arange(len(self.mean)), places)
        covariance = _AMONG_THE_REST * self.covariance + np.diag(1.0 * marked)
        return GaussianBelief(self.mean + math.log(_GRAVE) * marked, covariance)

    def given(self, known: Mapping[int, float]) -> GaussianBelief:
        """The belief once these costs are known. Those above 0 give their unit to the rest."""
        mean, covariance, places = self.mean.copy(), self.covariance.copy(), list(known)
        if priced := [place for place in places if known[place]]:
            links = covariance[priced] + _ANY_UNIT
            gain = np.linalg.solve(links[:, priced], links).T
            mean += gain @ (np.log([known[place] for place in priced]) - mean[priced])
            covariance += _ANY_UNIT - gain @ links
        mean[places] = np.log([known[place] or NOTHING for place in places])
        covariance[places], covariance[:, places] = 0, 0
        return GaussianBelief(mean, covariance)

    def after(self, evidence: Sequence[Evidence]) -> GaussianBelief:
        if not evidence:
            return self
        one, other, log_slopes, leanings, screens = map(np.array, zip(*evidence, strict=True))
        guessing = np.clip((screens[:, None] / _STAMINAS - 1) / 2, 0, 0.8)
        slips = SLIPS + (0.5 - SLIPS) * guessing
        links = self.covariance[:, one] - self.covariance[:, other]
        prior_gaps = self.mean[one] - self.mean[other] - log_slopes
        gap_covariance = links[one] - links[other]

        # Each answer is stood in for by a reading of its gap, with some precision.
        precision, pull = np.full(len(one), _LEAST_PRECISION), prior_gaps * _LEAST_PRECISION
        fits = np.zeros((len(one), len(TEMPERAMENTS)))
        for step in _STEPS:
            inverse = np.linalg.inv(gap_covariance + np.diag(1 / precision))
            # The gap as the other answers alone have it: the formula for leaving one out.
            readings, diagonal = pull / precision, inverse.diagonal()
            mean = readings - inverse @ (readings - prior_gaps) / diagonal
            variance = np.maximum(1 / diagonal - 1 / precision, 1e-9)

            likelihoods = _likelihoods(mean, variance, leanings, slips)
            fits += step * (np.log(likelihoods[0]) - fits)
            temperaments = _normalised(fits.sum(axis=0) - fits)
            fit, slope, bend = (likelihoods * temperaments).sum(axis=2)

            new_mean = mean + variance * slope / fit
            new_variance = variance + variance**2 * (bend / fit - (slope / fit) ** 2)
            new_precision = np.maximum(1 / new_variance - 1 / variance, _LEAST_PRECISION)
            new_pull = new_mean * (1 / variance + new_precision) - mean / variance
            precision += step * (new_precision - precision)
            pull += step * (new_pull - pull)

        gain = links @ np.linalg.inv(gap_covariance + np.diag(1 / precision))
        temperaments = _normalised(fits.sum(axis=0))
        return GaussianBelief(
            self.mean + gain @ (pull / precision - prior_gaps),
            self.covariance - gain @ links.T,
            math.sqrt(temperaments @ (BLURS**2 + BANDS**2)),
            float(temperaments @ (guessing[-1] > 0)),
        )


def _normalised(log_fits: np.ndarray) -> np.ndarray:
    """The probability of each temperament, along the last axis."""
    weights = TEMPERAMENTS * np.exp(log_fits - log_fits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def _likelihoods(
    mean: np.ndarray, variance: np.ndarray, leanings: np.ndarray, slips: np.ndarray
) -> np.ndarray:
    """Each answer's likelihood by `[answer, temperament]`, and two derivatives in its gap."""
    side = np.where(leanings < 0, -1, 1)[:, None]
    spread = np.sqrt(variance[:, None] + BLURS**2)
    # How surely the gap is seen beyond the band's near edge, and beyond its far one.
    z = (side * mean[:, None] + _BAND_EDGES) / spread
    density = np.exp(-(z**2) / 2) / (math.sqrt(math.tau) * spread)
    beyond = np.array([ndtr(z), side * density, -z * density / spread])
    near, far = beyond[:, 0], beyond[:, 1]
    same = (leanings == 0)[:, None]
    likelihoods = np.where(same, near - far, far) * (1 - 2 * slips)
    likelihoods[0] += np.where(same, slips / 5, slips)
    return likelihoods


def prior_belief(problem: DecisionProblem) -> GaussianBelief:
    """Before any answer. Harms that are alike share a part, so one answer teaches about many."""
    of_classes = isinstance(problem.harms[0], tuple)
    return _class_prior(problem) if of_classes else _flag_prior(problem)


def _flag_prior(problem: DecisionProblem) -> GaussianBelief:
    """A miss lies halfway between counting every error alike and every class alike.

    A fee, which an action costs every time, is taken to be smaller than a false alarm, and an
    action's costs to rise with the share of a miss that it prevents.
    """
    decision = problem.decision
    prevalence = np.clip(problem.weights @ problem.outcomes, 1e-4, 1 - 1e-4)
    stops = 1 - decision.table("miss")[0, 1]
    kinds = [decision.amounts.get(harm, harm) for harm in decision.harms]

    def centre(harm: Harm, kind: Harm) -> float:
        # A harm and its amount share the centre between them, for a case of the typical amount.
        shared = 1 if harm in decision.labels else kinds.count(kind) * problem.typical_size(harm)
        if kind == "miss":
            return math.log(1 / prevalence - 1) / 2 + 0.5 - math.log(shared)
        prevented = stops[decision.table(kind).any(axis=(0, 1))]
        return math.log(max(prevented.min(initial=1), 0.1) ** 0.5 / shared) - decision.is_fee(kind)

    mean = np.array(list(map(centre, decision.harms, kinds)))
    return GaussianBelief(mean, 0.9**2 * _alike(kinds) + 1.2**2 * np.eye(len(kinds)))


def _class_prior(problem: DecisionProblem) -> GaussianBelief:
    """Parts for the true class, the chosen one, the pair, its direction, distance, and the cell."""
    true, chosen = np.array([harm.cells[0][:2] for harm in problem.decision.specs]).T
    distance = np.log(np.abs(true - chosen))
    pairs = np.minimum(true, chosen) * len(problem.actions) + np.maximum(true, chosen)
    covariance = (
        1.2**2 * _alike(true)
        + 0.5**2 * _alike(chosen)
        + 0.3**2 * _alike(pairs)
        + 0.3**2 * _alike(true < chosen)
        + 0.4**2 * np.outer(distance, distance)
        + 0.7**2 * np.eye(len(true))
    )
    return GaussianBelief(np.zeros(len(true)), covariance)


def _alike(values: Sequence[object] | np.ndarray) -> np.ndarray:
    array = np.asarray(values)
    return array[:, None] == array
