"""From class probabilities to the decisions that are best for a metric of many classes.

The methods are those of Narasimhan, Ramaswamy, Saha and Agarwal (2015).
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from metrics.multiclass import GainMetric, MatrixMetric, MeanOfRecalls, confusion_matrix

ConfusionOf = Callable[[np.ndarray], np.ndarray]
"""The confusion matrix of the rule with a given gain matrix."""


def decide(probabilities: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """The class with the highest expected gain.

    >>> costs = np.array([[0, 1, 1], [1, 0, 1], [10, 10, 0]])
    >>> int(decide(np.array([0.5, 0.3, 0.2]), -costs))
    2
    """
    return np.argmax(probabilities @ gain, axis=-1)


@dataclass(frozen=True, eq=False)
class Reweighting:
    """A random mixture of rules: each case is decided by `gains[t]` with chance `chances[t]`.

    Linear and ratio metrics need only one rule, so their decisions are not random.
    """

    gains: np.ndarray
    chances: np.ndarray

    @classmethod
    def single(cls, gain: np.ndarray) -> Reweighting:
        return cls(gain[None], np.ones(1))

    def predict(self, probabilities: np.ndarray, seed: int = 0) -> np.ndarray:
        """Decide rows of probabilities. A row's draw depends on it and the seed, not its place."""
        if len(self.gains) == 1:
            return decide(probabilities, self.gains[0])
        rule = np.searchsorted(np.cumsum(self.chances)[:-1], _draws(probabilities, seed))
        decisions = np.empty(len(rule), dtype=int)
        for index in np.unique(rule):
            decisions[rule == index] = decide(probabilities[rule == index], self.gains[index])
        return decisions


def _draws(probabilities: np.ndarray, seed: int) -> np.ndarray:
    """A uniform draw for each row. Equal rows get a run of draws that spreads evenly."""
    rounded = np.round(probabilities, 9)
    start = rounded @ np.random.default_rng(seed).uniform(1e5, 1e6, rounded.shape[1])
    order = np.argsort(start, kind="stable")
    repeat = np.empty(len(start))
    repeat[order] = np.arange(len(start)) - np.searchsorted(start[order], start[order])
    return (start + repeat * (np.sqrt(5) - 1) / 2) % 1


def reweight(
    metric: MatrixMetric,
    probabilities: np.ndarray,
    y_true: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    steps: int = 300,
    mixture: bool = True,
) -> Reweighting:
    """The best rule for `metric`, tuned on probabilities for rows that the model has not seen.

    Without `mixture`, a concave metric gets the best single rule that the search came across.
    """

    def confusion_of(gain: np.ndarray) -> np.ndarray:
        return confusion_matrix(y_true, decide(probabilities, gain), len(gain), weights)

    if isinstance(metric, GainMetric):
        return Reweighting.single(_bisect(metric, confusion_of))
    classes = probabilities.shape[1]
    if (sizes := np.bincount(y_true, weights, minlength=classes)).min() == 0:
        raise ValueError(
            f"{metric.name} is undefined everywhere, because class {sizes.argmin()} has no cases."
        )
    mixed, values = _frank_wolfe(metric, confusion_of, classes, steps)
    return mixed if mixture else Reweighting.single(mixed.gains[np.argmax(values)])


def _bisect(metric: GainMetric, confusion_of: ConfusionOf) -> np.ndarray:
    """A value γ can be reached exactly if the best rule for the gain A − γB reaches it."""
    above, below = metric.gain, metric.denominator
    if below is None:
        return above
    # Where B has empty cells the ratio has no bound that holds in advance, so one is sought.
    low, high = -1.0, 1.0
    best_value, best_gain = -np.inf, None

    def reaches(gamma: float) -> bool:
        nonlocal best_value, best_gain
        gain = above - gamma * below
        value = metric(confusion_of(gain))
        if value > best_value:
            best_value, best_gain = value, gain
        return bool(value >= gamma)

    while high < 1e12 and reaches(high):
        low, high = high, 4 * high
    while low > -1e12 and not reaches(low):
        low, high = 4 * low, low
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if reaches(middle) else (low, middle)
    if best_gain is None:
        raise ValueError("The metric is undefined everywhere on these rows. Check its denominator.")
    return best_gain


def _frank_wolfe(
    metric: MeanOfRecalls, confusion_of: ConfusionOf, classes: int, steps: int
) -> tuple[Reweighting, list[float]]:
    """The mixture, and what each of its rules scores alone."""
    gains, values = [], []
    mixed = confusion_of(np.eye(classes)).astype(float)
    for t in range(1, steps + 1):
        gains.append(metric.gradient(mixed))
        latest = confusion_of(gains[-1])
        values.append(float(metric(latest)))
        mixed += 2 / (t + 1) * (latest - mixed)
    # Steps of 2/(t+1) leave rule t with a weight in proportion to t.
    chances = np.arange(1, steps + 1)
    return Reweighting(np.array(gains), chances / chances.sum()), values
