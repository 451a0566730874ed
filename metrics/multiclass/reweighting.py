"""From class probabilities to the decisions that are best for a metric of many classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metrics.binary.confusion import confusion_matrix
from metrics.multiclass.gains import decide
from metrics.multiclass.named import STEPS, MatrixMetric, MeanOfRecalls


@dataclass(frozen=True, eq=False)
class Reweighting:
    """A random mixture of rules: `gains[t]` decides a case with probability `shares[t]`.

    Linear and ratio metrics need only one rule, so their decisions are not random.
    """

    gains: np.ndarray
    shares: np.ndarray

    @classmethod
    def single(cls, gain: np.ndarray) -> Self:
        return cls(gain[None], np.ones(1))

    def predict(self, probabilities: np.ndarray, seed: int = 0) -> np.ndarray:
        """Decide rows of probabilities. A row's draw depends on it and the seed, not its place."""
        if len(self.gains) == 1:
            return decide(probabilities, self.gains[0])
        edges = np.cumsum(self.shares)[:-1]
        rule = np.searchsorted(edges, _draws(probabilities, seed))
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
    golden_step = (np.sqrt(5) - 1) / 2
    return (start + repeat * golden_step) % 1


def reweight(
    metric: MatrixMetric,
    probabilities: np.ndarray,
    y_true: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    steps: int = STEPS,
    mixture: bool = True,
) -> Reweighting:
    """Tune the rule for `metric` on the probabilities of rows that the model has not seen.

    Without `mixture`, a concave metric gets the best single rule that the search came across.
    """

    def confusion_of(gain: np.ndarray) -> np.ndarray:
        return confusion_matrix(y_true, decide(probabilities, gain), len(gain), weights)

    classes = probabilities.shape[1]
    if not isinstance(metric, MeanOfRecalls):
        return Reweighting.single(metric.best_gain(confusion_of, classes))
    sizes = np.bincount(y_true, weights, minlength=classes)
    if sizes.min() == 0:
        raise ValueError(
            f"{metric.name} is undefined everywhere, because class {sizes.argmin()} has no cases."
        )
    if not mixture:
        return Reweighting.single(metric.best_gain(confusion_of, classes, steps))
    gains, _ = metric.frank_wolfe(confusion_of, classes, steps)
    # Steps of 2/(t+1) leave rule t with a weight in proportion to t.
    weights_of_rules = np.arange(1, steps + 1)
    return Reweighting(gains, weights_of_rules / weights_of_rules.sum())
