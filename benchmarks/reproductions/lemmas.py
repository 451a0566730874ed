"""Lemmas 8 and 9: how far a sample's metric can lie from the population's."""

import numpy as np

from benchmarks.reproductions.population import Population
from metrics import Confusion, RatioMetric
from metrics.binary.boundary import Sweep
from metrics.binary.confusion import Amount

RHO = 0.05


def bounds(metric: RatioMetric, prevalence: float, n: int) -> tuple[float, float]:
    """Lemma 8's and Lemma 9's, for a metric of at most 1. Infinite where a lemma does not apply.

    If TP and γ are each off by at most r, the numerator is off by at most Cr and the denominator,
    which is at least B, by at most Dr. That fixes the constants that the lemmas leave open.
    """
    (_, c1, c2), (d0, d1, d2) = metric.reduced(prevalence)
    B = min(d0 + d1 * tp + d2 * (tp + fp) for tp in (0, prevalence) for fp in (0, 1 - prevalence))
    C, D = abs(c1) + abs(c2), abs(d1) + abs(d2)

    def bound(r: float) -> float:
        return (C + D) * r / (B - D * r) if D * r < B else np.inf

    one_rule = np.sqrt(np.log(4 / RHO) / (2 * n))
    all_rules = np.sqrt(32 / n * (1 + np.log(n) + np.log(16 / RHO)))
    return bound(one_rule), bound(all_rules)


def gaps(metric: RatioMetric, population: Population, n: int, seed: int) -> tuple[float, float]:
    """One sample's |Lₙ − L|: for the best rule, and at worst over all thresholds on η."""
    points, y = population.draw(n, seed)
    sample, thresholds = Sweep.from_scores(y, population.eta[points]), np.unique(population.eta)
    truth = metric(population.sweep.at(thresholds))
    gap = abs(_equation_6(metric, population.prevalence, sample.at(thresholds)) - truth)
    return gap[np.nanargmax(truth)], np.nanmax(gap)


def _equation_6(metric: RatioMetric, prevalence: float, sample: Confusion) -> Amount:
    """The lemmas' Lₙ takes TP and γ from the sample, and its constants from the population."""
    (c0, c1, c2), (d0, d1, d2) = metric.reduced(prevalence)
    rates = sample.per(1)
    return (c0 + c1 * rates.tp + c2 * rates.flagged) / (d0 + d1 * rates.tp + d2 * rates.flagged)
