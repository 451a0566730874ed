"""The few figures of a rule that are signed, and that a later check is compared with."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from elicitation.study.findings.evaluation import Interval, interval_of
from metrics.decisions.regret import Metric, shortfall
from metrics.decisions.tally import Tally

RISK = 0.05
"""The probability with which chance alone may make a sound rule fail a check."""


@dataclass(frozen=True, eq=False)
class Figures:
    """What a rule did on a number of `rows`. The tally is at the stated `prevalence`, if any.

    `cost` is the mean cost of a case or, for a metric such as F1, how far the rule falls short of
    one that makes no errors. It and its 90% interval are None where the metric is undefined.
    `undecided` is the share of the table that got no decision, if that is known.
    """

    rows: int
    tally: Tally
    prevalence: float | None
    undecided: float | None
    cost: float | None = None
    cost_interval: Interval | None = None

    def with_cost(self, metric: Metric, samples: Tally) -> Figures:
        """Add the cost, with its interval from bootstrap resamples of the tally."""
        cost = float(shortfall(metric, self.tally))
        low, high = interval_of(np.asarray(shortfall(metric, samples)), 1 - 2 * RISK)
        if not np.isfinite([cost, low, high]).all():
            return self
        cost = max(cost, 0.0)
        return replace(self, cost=cost, cost_interval=(max(min(low, cost), 0.0), max(high, cost)))


def padded(samples: Tally, tally: Tally, cases_by_class: np.ndarray) -> Tally:
    """Add to each resample about one case of each class, spread over the actions.

    The bootstrap alone takes an error that did not occur in a small sample to be impossible.
    """
    extra = np.random.default_rng(0).exponential(size=samples.class_sizes.shape)
    extra /= np.maximum(cases_by_class, 1)
    padding = tally.flawless(error_rate=1).sums * extra[:, None, :, None]
    return replace(samples, sums=samples.sums + padding)


def cost_ratio_interval(now: Figures, signed: Figures) -> Interval:
    """The 90% interval of one cost over the other, which allows for the noise of both.

    It is recovered from the two costs' own intervals, as in Donner and Zou's method for a ratio.
    """
    if now.cost is None or signed.cost is None or not (now.cost_interval and signed.cost_interval):
        return 0.0, math.inf
    low = _least_ratio(now.cost, now.cost_interval[0], signed.cost, signed.cost_interval[1])
    inverse = _least_ratio(signed.cost, signed.cost_interval[0], now.cost, now.cost_interval[1])
    return low, 1 / inverse if inverse else math.inf


def _least_ratio(above: float, its_low: float, below: float, its_high: float) -> float:
    """The lower r at which `above − r × below` equals the noise of that difference."""
    # The equation is a·r² − 2b·r + c = 0.
    a, b, c = below**2 - (its_high - below) ** 2, above * below, above**2 - (above - its_low) ** 2
    if c <= 0:
        return 0.0
    divisor = b + math.sqrt(max(b**2 - a * c, 0))
    return c / divisor if divisor else math.inf
