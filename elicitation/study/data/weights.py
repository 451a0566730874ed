"""Reweighting of rows, and their effective sample size. `y` holds each row's class."""

import numpy as np

from metrics.binary.confusion import share
from metrics.decisions.confidence import effective_size


def at_prevalence(y: np.ndarray, weights: np.ndarray, prevalence: float | None) -> np.ndarray:
    """The same total, with two classes in the given proportion if there is one.

    >>> at_prevalence(np.array([0, 0, 1, 1]), np.ones(4), 0.25).tolist()
    [1.5, 1.5, 0.5, 0.5]
    """
    if prevalence is None:
        return weights
    wanted = weights.sum() * np.array([1 - prevalence, prevalence])
    return weights * share(wanted, np.bincount(y, weights, 2))[y]


def thinned(y: np.ndarray, weights: np.ndarray, most_a_class: int) -> np.ndarray:
    """Weights in which a sample of each large class stands in for it. The rest get none."""
    rng, sampled = np.random.default_rng(0), np.zeros(len(y))
    for label in np.unique(y[weights > 0]):
        members = np.flatnonzero(weights * (y == label))
        drawn = rng.permutation(members)[:most_a_class]
        sampled[drawn] = weights[drawn] * (weights[members].sum() / weights[drawn].sum())
    return sampled


def separate_cases(y: np.ndarray, weights: np.ndarray, classes: int, counts: bool) -> np.ndarray:
    """Return each class's number of cases: the sum of its counts, or else its effective size."""
    size = np.sum if counts else effective_size
    return np.array([size(weights[y == label]) for label in range(classes)], dtype=float)
