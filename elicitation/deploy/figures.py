"""The few figures of a rule that are signed, and that a later check is held against."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from elicitation.study.findings.evaluation import Evaluation, Interval, interval_of
from metrics.decisions.limits import Constraints, Harm
from metrics.decisions.regret import Metric, shortfall
from metrics.decisions.tally import Tally

RISK = 0.05
"""How often luck alone may make a cost, or one of the limits, look worse than it is."""


@dataclass(frozen=True, eq=False)
class Figures:
    """What a rule did on so many `rows`, and how much of that may be luck.

    `cost` is that of its errors for each case or, for a metric such as F1, how far it falls short
    of a flawless rule's. It is None where the rows leave the metric undefined. `limit_noise` holds,
    for each limit, how far luck may have moved its share. The tally is at the
    stated `prevalence`, if there is one.
    """

    rows: int
    tally: Tally
    cost: float | None
    cost_interval: Interval | None
    limit_noise: tuple[float, ...]
    prevalence: float | None

    @classmethod
    def of(
        cls,
        evaluation: Evaluation,
        metric: Metric,
        constraints: Constraints,
        rows: int,
        cases_by_class: np.ndarray,
    ) -> Figures:
        tally, samples = evaluation.tally, _padded_samples(evaluation, cases_by_class)
        noise = _limit_noise(tally, samples, constraints)
        cost = float(shortfall(metric, tally))
        low, high = interval_of(np.asarray(shortfall(metric, samples)), 1 - 2 * RISK)
        if not np.isfinite([cost, low, high]).all():
            return cls(rows, tally, None, None, noise, evaluation.prevalence)
        cost = max(cost, 0.0)
        interval = max(min(low, cost), 0.0), max(high, cost)
        return cls(rows, tally, cost, interval, noise, evaluation.prevalence)


def _padded_samples(evaluation: Evaluation, cases_by_class: np.ndarray) -> Tally:
    """The resamples, each with about one more case of each class, spread over the actions.

    The bootstrap alone takes an error that did not occur in a small sample to be impossible.
    """
    samples, spread = evaluation.samples, evaluation.tally.flawless(error_rate=1)
    extra = np.random.default_rng(0).exponential(size=samples.class_sizes.shape)
    extra /= np.maximum(cases_by_class, 1)
    padding = spread.sums * extra[:, None, :, None]
    return Tally(samples.sums + padding, samples.amounts)


def _limit_noise(tally: Tally, samples: Tally, constraints: Constraints) -> tuple[float, ...]:
    """The limits share the risk between them, and leave half of it to the cost."""
    found, resampled = tally.shares(constraints), samples.shares(constraints)

    def noise(what: Harm) -> float:
        (_, share), (_, shares) = found[what], resampled[what]
        ends = interval_of(np.asarray(shares), 1 - RISK / len(found))
        farthest = float(np.abs(np.subtract(ends, share)).max())
        return farthest if math.isfinite(farthest) else 1.0

    return tuple(map(noise, found))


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
