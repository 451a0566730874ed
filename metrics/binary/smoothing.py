"""A smooth, rising estimate of the probability of a positive at each score.

The log odds are a spline with a penalty on bending, first of all in the scores' ranks, which do not
depend on how the scores are scaled. Ranks are spread as a normal distribution's values are, so that
the tails, where a rare class lives, get room. But ranks close any gap between the classes, where
the probability then leaps. So a spline in the scores themselves is tried too, and one of many
pieces.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline
from scipy.optimize import isotonic_regression
from scipy.special import expit, log_expit, ndtr, ndtri

_BIN_EDGES = np.concatenate([[0], ndtr(np.linspace(-4.5, 4.5, 73)), [1]])
"""Quantiles of each class. Dense tails keep the bins narrow where two classes barely overlap."""

_DEGREE = 3

_SLOPE_PENALTY = 1e-7
"""Just enough to keep the slope finite when the classes do not overlap."""

_MOST_CASES = 1e11
"""More would tell nothing new, and would drown the penalties in rounding."""

_CLEAR_GAIN = 1.0
"""In log likelihood. A curve must predict better than a plainer one by this much to be chosen."""


@dataclass(frozen=True, eq=False)
class Bins:
    """Cases pooled by score. `weights` and `cases` are indexed `[class, bin]`.

    `cases` is each cell's effective sample size (Kish's). The weights are scaled to add up to the
    effective size of all the rows.
    """

    scores: np.ndarray
    weights: np.ndarray
    cases: np.ndarray

    @classmethod
    def of(
        cls, positive: np.ndarray, scores: np.ndarray, weights: np.ndarray, counts: bool
    ) -> Bins:
        distinct, place = np.unique(scores, return_inverse=True)
        cell = place + len(distinct) * positive

        def tally(values: np.ndarray) -> np.ndarray:
            return np.bincount(cell, values, 2 * len(distinct)).reshape(2, -1)

        sums = tally(weights)
        squares = sums if counts else tally(weights**2)
        starts = _bin_starts(sums)
        medians = distinct[_bin_medians(sums.sum(axis=0), starts)]
        sums, squares = (np.add.reduceat(each, starts, axis=1) for each in (sums, squares))
        cases = np.divide(sums**2, squares, out=np.zeros_like(sums), where=squares > 0)
        weights = sums * (sums.sum() / squares.sum())
        shrink = min(1, _MOST_CASES / weights.sum())
        return cls(medians, weights * shrink, cases * shrink)

    @property
    def case_weights(self) -> np.ndarray:
        """What one case of each cell weighs."""
        return self.weights / np.where(self.cases > 0, self.cases, 1)

    def resampled(self, times: int) -> np.ndarray:
        """Weights indexed `[resample, class, bin]`, by the Poisson bootstrap with a fixed seed."""
        drawn = np.random.default_rng(0).poisson(self.cases, (times, *self.cases.shape))
        return drawn * self.case_weights

    def probabilities(self, samples: np.ndarray) -> np.ndarray:
        """Fit each bin's probability to each sample. Weights are by `[sample, class, bin]`."""
        best_fit = np.zeros((len(samples), len(self.scores)))
        best_score = np.full(len(samples), -np.inf)
        for spline, strengths in self._candidates():
            coefficients = np.zeros((len(samples), spline.basis.shape[1]))
            for strength in strengths:
                coefficients = spline.fit(samples, strength, start=coefficients)
                score = spline.leave_one_out(samples, self.case_weights, strength, coefficients)
                better = score > best_score + _CLEAR_GAIN
                best_fit[better] = expit(coefficients[better] @ spline.basis.T)
                best_score[better] = score[better]
        # Where the classes do not overlap, steeper is always better, and a step is the limit.
        step = np.maximum.accumulate(samples[:, 1] > 0, axis=1)
        apart = ~np.any(step & (samples[:, 0] > 0), axis=1)
        best_fit[apart] = step[apart]
        sizes = self.weights.sum(axis=0)
        return np.array([isotonic_regression(fit, weights=sizes).x for fit in best_fit]).clip(0, 1)

    def _candidates(self) -> list[tuple[_Spline, tuple[float, ...]]]:
        """Splines with the penalties to try on each, from the plainest to the most flexible."""
        sizes = self.weights.sum(axis=0)
        middle_ranks = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        ranks = ndtri(middle_ranks.clip(1e-9, 1 - 1e-9))
        # A few wild scores must not squeeze the others together.
        lowest, highest = self.scores[np.searchsorted(middle_ranks[:-1], [0.01, 0.99])]
        usual = self.scores.clip(lowest, highest)
        return [
            (_Spline.over(ranks, pieces=9), (1e5, 100, 10, 1, 0.1, 0.01)),  # 1e5 is a straight line
            (_Spline.over(usual, pieces=9), (100, 1, 0.01)),
            (_Spline.over(ranks, pieces=36), (0.3, 0.01)),
        ]


def _bin_starts(sums: np.ndarray) -> np.ndarray:
    """Where each bin starts among the distinct scores. A score at an edge gets a bin to itself."""
    distinct = sums.shape[1]
    if distinct <= 2 * len(_BIN_EDGES):
        return np.arange(distinct)
    starts = [np.zeros(1, dtype=int)]
    for of_class in sums:
        present = np.flatnonzero(of_class)
        running = np.cumsum(of_class[present])
        edges = present[np.searchsorted(running, _BIN_EDGES * running[-1])]
        starts += [edges, edges[[0, -1]] + 1]
    every = np.unique(np.concatenate(starts))
    return every[every < distinct]


def _bin_medians(sizes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The place of each bin's median among the distinct scores."""
    running = np.cumsum(sizes)
    lasts = np.append(starts[1:], len(sizes)) - 1
    halfway = running[lasts] - np.add.reduceat(sizes, starts) / 2
    return np.searchsorted(running, halfway).clip(starts, lasts)


@dataclass(frozen=True, eq=False)
class _Spline:
    """Penalised logistic regression (a P-spline), on many samples of the same bins at once."""

    basis: np.ndarray  # [bin, coefficient]
    products: np.ndarray  # [bin, coefficient × coefficient]: each row's outer product

    @classmethod
    def over(cls, places: np.ndarray, pieces: int) -> _Spline:
        along = (places - places.min()) / (np.ptp(places) or 1)
        knots = np.arange(-_DEGREE, pieces + _DEGREE + 1) / pieces
        basis = BSpline.design_matrix(along, knots, _DEGREE).toarray()
        return cls(basis, np.einsum("bi,bj->bij", basis, basis).reshape(len(basis), -1))

    def fit(self, samples: np.ndarray, strength: float, start: np.ndarray) -> np.ndarray:
        """Use Newton's method. A step that raises a sample's loss is retried at a quarter."""
        penalty, coefficients = self._penalty(strength), start.copy()
        loss = self._loss(samples, penalty, coefficients)
        stride, moving = np.ones(len(samples)), np.arange(len(samples))
        for _ in range(100):
            weights, now = samples[moving], coefficients[moving]
            sizes, p = weights.sum(axis=1), expit(now @ self.basis.T)
            gradient = (sizes * p - weights[:, 1]) @ self.basis + now @ penalty
            hessian = self._hessian(sizes, p, penalty)
            step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
            tried = now - stride[moving, None] * step
            tried_loss = self._loss(weights, penalty, tried)
            helps = tried_loss <= loss[moving]
            coefficients[moving[helps]], loss[moving[helps]] = tried[helps], tried_loss[helps]
            promised_gain = stride[moving] * np.sum(step * gradient, axis=1)
            stride[moving] = np.where(helps, 1, stride[moving] / 4)
            moving = moving[promised_gain > 1e-3]
            if not len(moving):
                break
        return coefficients

    def leave_one_out(
        self,
        samples: np.ndarray,
        case_weights: np.ndarray,
        strength: float,
        coefficients: np.ndarray,
    ) -> np.ndarray:
        """The cases' log likelihood, each under the fit without it (one Newton step away)."""
        log_odds = coefficients @ self.basis.T
        p = expit(log_odds)
        hessian = self._hessian(samples.sum(axis=1), p, self._penalty(strength))
        variances = np.linalg.inv(hessian).reshape(len(samples), -1) @ self.products.T
        total = np.zeros(len(samples))
        for label, sign in enumerate((-1, 1)):
            pull = case_weights[label] * variances
            leverage = np.minimum(pull * p * (1 - p), 0.999)
            without = log_odds - pull * (label - p) / (1 - leverage)
            total += np.sum(samples[:, label] * log_expit(sign * without), axis=1)
        return total

    def _penalty(self, strength: float) -> np.ndarray:
        identity = np.eye(self.basis.shape[1])
        slopes, bends = np.diff(identity, 1, axis=0), np.diff(identity, 2, axis=0)
        return strength * bends.T @ bends + _SLOPE_PENALTY * (slopes.T @ slopes + identity / 100)

    def _hessian(self, sizes: np.ndarray, p: np.ndarray, penalty: np.ndarray) -> np.ndarray:
        information = (sizes * p * (1 - p)) @ self.products
        return information.reshape(-1, *penalty.shape) + penalty

    def _loss(
        self, samples: np.ndarray, penalty: np.ndarray, coefficients: np.ndarray
    ) -> np.ndarray:
        log_odds = coefficients @ self.basis.T
        likelihood = samples.sum(axis=1) * log_expit(log_odds) - samples[:, 0] * log_odds
        roughness = np.sum(coefficients @ penalty * coefficients, axis=1)
        return roughness / 2 - likelihood.sum(axis=1)
