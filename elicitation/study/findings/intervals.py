"""Every interval that is shown: Wilson's for a share, the bootstrap's, and that of a ratio."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from elicitation.study.findings.evaluation import RESAMPLES, Evaluation
from metrics.binary.confusion import Amount
from metrics.decisions.limits import wilson_bounds

LEVEL = 0.95


class Ranged(NamedTuple):
    """A figure and the ends of its interval. All three are NaN where the figure is undefined."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, low: float, high: float) -> Ranged:
        """Widen the interval, if need be, so that it contains the value."""
        value = float(value)
        return cls(value, min(value, float(low)), max(value, float(high)))

    def times(self, factor: float) -> Ranged:
        return Ranged(*(factor * each for each in self))


UNDEFINED = Ranged(math.nan, math.nan, math.nan)


def wilson(share: float, cases: float, level: float = LEVEL) -> Ranged:
    """Return a share with Wilson's interval. Weights can make the number of cases fractional.

    >>> [round(each, 3) for each in wilson(0.5, 100)]
    [0.5, 0.404, 0.596]
    """
    ends = np.round(wilson_bounds(np.clip(share, 0, 1), ndtri((1 + level) / 2) ** 2 / cases), 12)
    return Ranged.around(share, *ends.clip(0, 1))


def cases_implied(shares: Amount, resampled: Amount) -> Any:
    """Return how many independent cases would give these shares the spread of their resamples."""
    spread = np.ma.masked_invalid(resampled).var(axis=0)
    return np.ma.filled(shares * (1 - shares) / np.ma.masked_less(spread, 1e-12), np.inf)[()]


def bootstrap(
    figure: Callable[..., Amount], *evaluations: Evaluation, level: float = LEVEL
) -> Ranged:
    """Return a figure of one rule's tally, or of several rules' tallies, with its interval.

    Resamples alone treat an error that did not occur as impossible. So each end is found with one
    extra case, of the kind that moves the figure furthest that way. For a count or a share, this
    gives the exact interval of Clopper and Pearson. Several rules must come from one call of
    `evaluate_together`.
    """
    value = figure(*(each.tally for each in evaluations))
    moved = np.asarray(figure(*(each.with_each_extra_case for each in evaluations)))
    if np.isnan(value) or np.isnan(moved).all():
        return Ranged(float(value), float(value), float(value))
    times = np.random.default_rng(1).exponential(size=RESAMPLES)

    def end(case: np.intp, quantile: float) -> float:
        samples = (each.samples_with_extra_case(int(case), times) for each in evaluations)
        found = np.asarray(figure(*samples))
        return np.nan if np.isnan(found).all() else float(np.nanquantile(found, quantile))

    low, high = end(np.nanargmin(moved), (1 - level) / 2), end(np.nanargmax(moved), (1 + level) / 2)
    return Ranged.around(value, low, high)


def ratio(above: Ranged, below: Ranged) -> Ranged:
    """Return the ratio of two independent figures, neither of them negative, with its interval.

    The interval is recovered from those of the two figures, by Donner and Zou's method (MOVER). It
    has no upper end if the denominator's interval reaches zero.

    >>> ratio(Ranged(6, 3, 9), Ranged(2, 2, 2)), ratio(Ranged(0, 0, 3), Ranged(2, 0, 5))
    (Ranged(value=3.0, low=1.5, high=4.5), Ranged(value=0.0, low=0.0, high=inf))
    """
    low, inverse = _lowest_ratio(above, below), _lowest_ratio(below, above)
    value = above.value / below.value if below.value else math.inf if above.value else math.nan
    return Ranged(value, low, 1 / inverse if inverse else math.inf)


def _lowest_ratio(above: Ranged, below: Ranged) -> float:
    """Return the smaller r at which `above − r × below` equals its own margin of error."""
    # The equation is a·r² − 2b·r + c = 0.
    a = below.value**2 - (below.high - below.value) ** 2
    b = above.value * below.value
    c = above.value**2 - (above.value - above.low) ** 2
    if c <= 0:
        return 0.0
    divisor = b + math.sqrt(max(b**2 - a * c, 0))
    return c / divisor if divisor else math.inf
