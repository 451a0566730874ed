"""The three kinds of rule that a study can end in."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from elicitation.study.storage.documents import Metric, StoredThreshold
from metrics import Confusion, RatioMetric
from metrics.confusion import Amount
from metrics.reweighting import decide
from metrics.weighted_erm import Loss


@dataclass(frozen=True)
class ThresholdRule:
    """Flag the cases whose score is at least `threshold` or, with "<=", at most.

    `score` is the owner's column, or None for the model's probability. The threshold is on that
    score's own scale, unless it is one of the two trivial rules.
    """

    threshold: StoredThreshold
    score: str | None = None
    flag_when: Literal[">=", "<="] = ">="
    kind: Literal["cut"] = "cut"

    @property
    def rising(self) -> float:
        """The threshold on the study's inner scale, where a reversed score has been negated."""
        negated = self.flag_when == "<=" and math.isfinite(self.threshold)
        return -self.threshold if negated else self.threshold


@dataclass(frozen=True)
class GainRule:
    """Predict the class with the highest expected gain. `matrix` is `[true, predicted]`."""

    matrix: tuple[tuple[float, ...], ...]
    kind: Literal["gains"] = "gains"

    @classmethod
    def of(cls, matrix: np.ndarray) -> "GainRule":
        return cls(tuple(map(tuple, matrix.tolist())))

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return decide(probabilities, np.array(self.matrix))


@dataclass(frozen=True)
class WeightedFitRule:
    """Flag as the linear model does that is fitted with class weights (1 − δ, δ)."""

    delta: float
    loss: Loss
    kind: Literal["weighted_fit"] = "weighted_fit"


Rule = ThresholdRule | GainRule | WeightedFitRule


def as_matrix(confusion: Confusion) -> np.ndarray:
    cells = [[confusion.tn, confusion.fp], [confusion.fn, confusion.tp]]
    return np.moveaxis(np.array(cells, dtype=float), (0, 1), (-2, -1))


def value(metric: Metric, matrix: np.ndarray) -> Amount:
    """Any metric of a confusion matrix, or of a stack of them."""
    return (
        metric(Confusion.from_matrix(matrix)) if isinstance(metric, RatioMetric) else metric(matrix)
    )


def shortfall(metric: Metric, matrix: np.ndarray) -> Any:
    """How far the metric falls short of making no errors. For costs, the mean cost of errors."""
    perfect = matrix.sum(axis=-1, keepdims=True) * np.eye(matrix.shape[-1])
    return value(metric, perfect) - value(metric, matrix)


def regret(metric: Metric, matrix: np.ndarray, best: np.ndarray) -> Any:
    """The extra shortfall of `matrix` over `best`, as a share of that of `best`.

    A flawless best counts as one error in ten thousand, and doing better by luck as no regret.
    """
    sizes = best.sum(axis=-1, keepdims=True)
    nearly_perfect = sizes * (0.9999 * np.eye(len(sizes)) + 0.0001 / len(sizes))
    least = max(shortfall(metric, best), shortfall(metric, nearly_perfect), 1e-12)
    return np.maximum(shortfall(metric, matrix) - shortfall(metric, best), 0) / least
