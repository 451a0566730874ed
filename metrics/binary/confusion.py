"""The confusion matrix of two classes, and linear functions of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Amount = Any
"""A number, or an array with one number for each classifier."""


def share(part: Amount, whole: Amount) -> Amount:
    """`part / whole`, and NaN where `whole` is zero."""
    return (part / np.where(np.equal(whole, 0), np.nan, whole))[()]


def confusion_matrix(
    y_true: np.ndarray, y_pred: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Counts by `[true, predicted]`, for classes numbered from 0."""
    cell = y_true.astype(int) * classes + y_pred
    return np.bincount(cell, weights, minlength=classes**2).reshape(classes, classes)


@dataclass(frozen=True)
class Confusion:
    """Counts or rates of true and false positives and negatives.

    Each is a number, or an array with one number for each classifier.

    Examples
    --------
    >>> c = Confusion(tp=40, fp=25, fn=10, tn=925)
    >>> c.total, float(c.prevalence), float(c.recall)
    (1000, 0.05, 0.8)
    """

    tp: Amount
    fp: Amount
    fn: Amount
    tn: Amount

    @classmethod
    def from_predictions(
        cls, positive: ArrayLike, flagged: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Confusion:
        """Count the outcomes of decisions. Both arguments hold true-or-false values."""
        y_true, y_pred = np.asarray(positive, dtype=bool), np.asarray(flagged, dtype=bool)
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        return cls.from_matrix(confusion_matrix(y_true, y_pred, 2, weights))[()]

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> Confusion:
        """From a 2 × 2 matrix indexed `[true, predicted]`, or a stack of them."""
        (tn, fp), (fn, tp) = np.moveaxis(np.asarray(matrix), (-2, -1), (0, 1))
        return cls(tp, fp, fn, tn)

    def __iter__(self) -> Iterator[Amount]:
        return iter((self.tp, self.fp, self.fn, self.tn))

    def __getitem__(self, index: Any) -> Confusion:
        """One classifier, or some, out of an array of them."""
        cells = (np.asarray(cell)[index] for cell in self)
        return Confusion(*(cell.item() if np.ndim(cell) == 0 else cell for cell in cells))

    @property
    def positives(self) -> Amount:
        return self.tp + self.fn

    @property
    def negatives(self) -> Amount:
        return self.fp + self.tn

    @property
    def flagged(self) -> Amount:
        return self.tp + self.fp

    @property
    def total(self) -> Amount:
        return self.positives + self.negatives

    @property
    def prevalence(self) -> Amount:
        return share(self.positives, self.total)

    @property
    def recall(self) -> Amount:
        return share(self.tp, self.positives)

    @property
    def false_alarm_rate(self) -> Amount:
        return share(self.fp, self.negatives)

    @property
    def precision(self) -> Amount:
        return share(self.tp, self.flagged)

    def reversed(self) -> Confusion:
        """The result of reversing every decision."""
        return Confusion(tp=self.fn, fp=self.tn, fn=self.tp, tn=self.fp)

    def per(self, total: float) -> Confusion:
        """The same proportions out of `total` cases."""
        return Confusion(*(share(cell, self.total) * total for cell in self))

    def at_prevalence(self, prevalence: float) -> Confusion:
        """The same classifier where the condition is more or less common.

        >>> c = Confusion(tp=90, fp=10, fn=10, tn=90)
        >>> round(float(c.at_prevalence(0.01).precision), 3)
        0.083
        """
        if not 0 < prevalence < 1:
            raise ValueError(f"A prevalence lies between 0 and 1, but this one is {prevalence}.")
        up = share(prevalence * self.total, self.positives)
        down = share((1 - prevalence) * self.total, self.negatives)
        return Confusion(self.tp * up, self.fp * down, self.fn * up, self.tn * down)


class Weights(NamedTuple):
    """A linear function of a confusion: a weight on each of the four rates, and a constant.

    Examples
    --------
    >>> Weights(tp=2, fn=1).of(Confusion(tp=0.25, fp=0, fn=0.25, tn=0.5))
    0.75
    """

    tp: float = 0.0
    fp: float = 0.0
    fn: float = 0.0
    tn: float = 0.0
    constant: float = 0.0

    def of(self, rates: Confusion) -> Amount:
        return self.constant + sum(w * rate for w, rate in zip(self[:4], rates, strict=True))


ONE = Weights(constant=1.0)
