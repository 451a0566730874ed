"""From a score on any scale to the probability of a positive, and back to a threshold."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from metrics.binary.boundary import FLAG_EVERYBODY, FLAG_NOBODY, checked_rows
from metrics.binary.smoothing import Bins

MOST_KNOTS, RESAMPLES = 40, 200
FARTHEST_SCORE = 1e300
"""A score beyond this, or an infinite one, counts as this, so that no difference overflows."""


@dataclass(frozen=True)
class ChanceCurve:
    """The probability of a positive at each score: straight between knots, and level beyond them.

    `scores` are the knots, in rising order. `chances` are the probabilities there, and never fall.

    Examples
    --------
    >>> curve = ChanceCurve(scores=(0, 10, 20), chances=(0, 0.25, 0.75))
    >>> curve([-5, 5, 15, 99]).tolist()
    [0.0, 0.125, 0.5, 0.75]
    >>> curve.cut_for(1 / (1 + 3))  # a miss costs 3 false alarms
    10.0
    """

    scores: tuple[float, ...]
    chances: tuple[float, ...]

    def __post_init__(self) -> None:
        for name in ("scores", "chances"):
            object.__setattr__(self, name, tuple(map(float, getattr(self, name))))
        scores, chances = np.array(self.scores), np.array(self.chances)
        if not 0 < len(scores) == len(chances):
            raise ValueError("A curve needs at least one score, and a probability for each.")
        if not (np.all(np.abs(scores) <= FARTHEST_SCORE) and np.all(np.diff(scores) > 0)):
            raise ValueError(f"A curve's scores must rise, within ±{FARTHEST_SCORE:g}.")
        if not np.all(np.diff(chances, prepend=0, append=1) >= 0):
            raise ValueError("A curve's values must lie from 0 to 1, and never fall.")

    @classmethod
    def fit(
        cls,
        y: ArrayLike,
        scores: ArrayLike,
        sample_weight: ArrayLike | None = None,
        counts: bool = False,
    ) -> ChanceCurve:
        """Calibrate smoothly. Leave-one-out cross-validation chooses how smoothly.

        Parameters
        ----------
        y : array of shape (n_samples,)
            1 or True for a positive case.
        scores : array of shape (n_samples,)
            Higher means likelier. Scores that point the other way give a level curve.
        sample_weight : array of shape (n_samples,), default=None
        counts : bool, default=False
            Whether the weights are numbers of cases. If not, only their proportions matter.

        Examples
        --------
        >>> curve = ChanceCurve.fit([0, 1, 0, 1], [1, 1, 2, 2], [90, 10, 40, 60], counts=True)
        >>> curve([1, 2]).round(2).tolist()
        [0.1, 0.6]
        """
        return cls._of_bins(Bins.of(*_used_rows(y, scores, sample_weight, counts), counts))

    @classmethod
    def _of_bins(cls, bins: Bins) -> ChanceCurve:
        return cls._through(bins.scores, bins.probabilities(bins.weights[None])[0])

    @classmethod
    def _through(cls, scores: np.ndarray, values: np.ndarray) -> ChanceCurve:
        """Approximate these points with few knots, by adding the worst-fitted one each time."""
        kept = np.unique([0, len(scores) - 1])
        scale = values * (1 - values) + 1e-4  # Errors count in log odds, except at the very ends.
        while len(kept) < MOST_KNOTS:
            errors = np.abs(_between(scores, scores[kept], values[kept]) - values) / scale
            if errors.max() < 1e-3:
                break
            kept = np.union1d(kept, [errors.argmax()])
        return cls(tuple(scores[kept]), tuple(values[kept]))

    def __call__(self, scores: ArrayLike) -> np.ndarray:
        """The probability at each score, and NaN where the score is."""
        knots, chances = np.array(self.scores), np.array(self.chances)
        return _between(np.asarray(scores, dtype=float), knots, chances)

    def cut_for(self, chance: float) -> float:
        """The lowest score whose probability reaches `chance`, or FLAG_NOBODY or FLAG_EVERYBODY.

        So `scores >= threshold` and `curve(scores) >= chance` agree on every score, exactly.
        """
        if np.isnan(chance):
            raise ValueError("The probability to find a threshold for is not a number.")
        reached = int(np.searchsorted(self.chances, chance))
        if reached == 0:
            return FLAG_EVERYBODY
        if reached == len(self.chances):
            return FLAG_NOBODY
        too_low, enough = self.scores[reached - 1], self.scores[reached]
        while np.nextafter(too_low, enough) < enough:
            tried = np.linspace(too_low, enough, 513).clip(max=enough)
            first = np.searchsorted(self(tried), chance)
            too_low, enough = tried[first - 1 : first + 1].tolist()
        return enough

    def at_prevalence(self, old: float, new: float) -> ChanceCurve:
        """The curve for a population in which the share of positives is `new` in place of `old`.

        >>> curve = ChanceCurve((0, 1), (0, 1)).at_prevalence(old=0.5, new=0.1)
        >>> curve([0.5, 0.9]).round(2).tolist()
        [0.1, 0.5]
        """
        if not (0 < old < 1 and 0 < new < 1):
            raise ValueError(f"A prevalence lies between 0 and 1, but these are {old} and {new}.")
        if old == new:
            return self
        # All odds are multiplied alike, which bends a straight piece: so add points along each.
        knots, along = np.array(self.scores), expit(np.linspace(-16, 16, 129))
        inside = knots[:-1, None] + np.diff(knots)[:, None] * along
        scores = np.union1d(knots, inside)
        before = self(scores)
        positives, negatives = before * new / old, (1 - before) * (1 - new) / (1 - old)
        return self._through(scores, np.maximum.accumulate(positives / (positives + negatives)))


def cut_interval(
    y: ArrayLike,
    scores: ArrayLike,
    chance: float,
    sample_weight: ArrayLike | None = None,
    counts: bool = False,
    level: float = 0.9,
) -> tuple[float, float]:
    """A bootstrap interval around `ChanceCurve.fit(...).cut_for(chance)`.

    An end is FLAG_EVERYBODY or FLAG_NOBODY where the data cannot rule that out.

    Parameters
    ----------
    y, scores, sample_weight, counts
        As in `ChanceCurve.fit`.
    chance : float
        For a cost ratio r, it is 1 / (1 + r).
    level : float, default=0.9

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> risk = rng.random(2000)
    >>> low, high = cut_interval(rng.random(2000) < risk, risk, chance=0.25)
    >>> round(low, 2), round(high, 2)
    (0.23, 0.3)
    """
    if not 0 < level < 1:
        raise ValueError(f"The level is {level}. Give a share between 0 and 1, such as 0.9.")
    rows = _used_rows(y, scores, sample_weight, counts)
    bins = Bins.of(*rows, counts)
    threshold = ChanceCurve._of_bins(bins).cut_for(chance)
    # The curves rise, so a quantile of their thresholds is the threshold of a quantile curve.
    curves = bins.probabilities(bins.resampled(RESAMPLES))
    edges = np.quantile(curves, [(1 + level) / 2, (1 - level) / 2], axis=0, method="nearest")
    low, high = (ChanceCurve(tuple(bins.scores), tuple(edge)).cut_for(chance) for edge in edges)
    return _across_gaps(min(low, threshold), max(high, threshold), np.unique(rows[1]))


def _across_gaps(low: float, high: float, seen: np.ndarray) -> tuple[float, float]:
    """Widen an interval up to the nearest scores outside it, which `seen` has in rising order.

    No resample has a score where the sample has none, so the bootstrap misses the doubt in a gap.
    """
    below, above = seen[seen < low], seen[seen >= high]
    if len(below) and math.isfinite(low):
        # The score below is not flagged, and a scale such as 1 to 5 has nothing just above it.
        low = min(low, float(below[-1] + np.diff(seen).min(initial=np.inf)))
    if len(above) and math.isfinite(high):
        high = float(above[0])
    return low, high


def _used_rows(
    y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None, counts: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    positive, values, weights = checked_rows(y, scores, sample_weight)
    weights = np.ones(len(values)) if weights is None else weights
    used = weights > 0
    positive, values, weights = positive[used], values[used], weights[used]
    if np.isnan(values).any():
        raise ValueError("Some scores are missing. Leave those rows out.")
    if positive.all() or not positive.any():
        raise ValueError("The outcomes hold only one class. Calibration needs cases of both.")
    if not counts:
        weights = weights / weights.max()
    return positive, values.clip(-FARTHEST_SCORE, FARTHEST_SCORE), weights


def _between(scores: np.ndarray, knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`np.interp`, but with no slope to overflow, and never falling through rounding."""
    within = scores.clip(knots[0], knots[-1])
    left = np.searchsorted(knots, within, side="right") - 1
    right = np.minimum(left + 1, len(knots) - 1)
    widths = np.where(right > left, knots[right] - knots[left], 1)
    along = (within - knots[left]) / widths
    return np.minimum(values[left] + along * (values[right] - values[left]), values[right])
