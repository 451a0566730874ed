"""Metrics of a confusion matrix with any number of classes, indexed `[true, predicted]`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics.confusion import Amount, share

MEANS = ("g_mean", "h_mean", "q_mean")
NAMES = ("accuracy", "micro_f1", *MEANS)


def confusion_matrix(
    y_true: np.ndarray, y_pred: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Counts by `[true, predicted]`, for classes numbered from 0."""
    cells = np.bincount(y_true.astype(int) * classes + y_pred, weights, minlength=classes**2)
    return cells.reshape(classes, classes)


def _square(values: ArrayLike, what: str) -> np.ndarray:
    try:
        matrix = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The {what} must be a square matrix of numbers.") from error
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or len(matrix) < 2:
        raise ValueError(
            f"The {what} has shape {matrix.shape}. Give it a row and a column for each class."
        )
    if not np.isfinite(matrix).all():
        raise ValueError(f"The {what} has an empty or infinite cell. Put a number in each.")
    return matrix


@dataclass(frozen=True, eq=False)
class GainMetric:
    """⟨gain, C⟩ / ⟨denominator, C⟩. Without a denominator it is the mean gain of a case.

    >>> float(GainMetric(np.eye(2))([[6, 2], [0, 2]]))
    0.8
    """

    gain: np.ndarray
    denominator: np.ndarray | None = None
    name: str = field(default="")

    def __post_init__(self) -> None:
        object.__setattr__(self, "gain", _square(self.gain, "gain matrix"))
        if self.denominator is None:
            return
        below = _square(self.denominator, "denominator")
        if below.shape != self.gain.shape:
            raise ValueError(
                f"The denominator has shape {below.shape}, and the gain matrix {self.gain.shape}. "
                "Give both a row and a column for each class."
            )
        if (below < 0).any() or not below.any():
            raise ValueError(
                "This metric is undefined everywhere, or has no best rule: its denominator needs "
                "at least one positive cell and no negative ones."
            )
        object.__setattr__(self, "denominator", below)

    @classmethod
    def from_costs(cls, costs: ArrayLike) -> GainMetric:
        """Minus the mean cost, where `costs[i][j]` is that of taking class i for class j."""
        return cls(0 - _square(costs, "cost matrix"))

    @classmethod
    def from_miss_costs(cls, costs: ArrayLike) -> GainMetric:
        """Missing class i costs `costs[i]`, whatever it is taken for."""
        miss = np.asarray(costs, dtype=float)
        return cls.from_costs(miss[:, None] * (1 - np.eye(len(miss))))

    @classmethod
    def from_distance(cls, classes: int) -> GainMetric:
        """For ordered classes: an error costs the number of steps that it is off."""
        return cls.from_costs(np.abs(np.subtract.outer(range(classes), range(classes))))

    @property
    def is_linear(self) -> bool:
        return self.denominator is None

    def __call__(self, confusion: ArrayLike) -> Amount:
        counts = np.asarray(confusion, dtype=float)
        below = counts if self.denominator is None else counts * self.denominator
        return share((counts * self.gain).sum((-2, -1)), below.sum((-2, -1)))

    def to_dict(self) -> dict[str, Any]:
        below = None if self.denominator is None else self.denominator.tolist()
        return {"name": self.name, "gain": self.gain.tolist(), "denominator": below}


@dataclass(frozen=True)
class MeanOfRecalls:
    """The geometric ("g_mean"), harmonic ("h_mean") or quadratic ("q_mean") mean of the recalls.

    All three are concave. Q-mean is one less the root mean square of the miss rates.
    """

    name: str
    is_linear = False

    def __post_init__(self) -> None:
        if self.name not in MEANS:
            raise ValueError(f"There is no mean called {self.name!r}. Use: {', '.join(MEANS)}.")

    def __call__(self, confusion: ArrayLike) -> Amount:
        counts = np.asarray(confusion, dtype=float)
        recalls = share(np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(-1))
        with np.errstate(divide="ignore"):
            if self.name == "g_mean":
                return np.exp(np.log(recalls).mean(-1))
            if self.name == "h_mean":
                return 1 / (1 / recalls).mean(-1)
        return 1 - np.sqrt(((1 - recalls) ** 2).mean(-1))

    def gradient(self, confusion: np.ndarray, smoothing: float = 1e-4) -> np.ndarray:
        """The gain matrix that points uphill, up to scale. Smoothing keeps it finite at zero."""
        sizes = confusion.sum(1) / confusion.sum()
        recalls = np.diag(confusion) / confusion.sum(1)
        slopes = {
            "g_mean": 1 / (recalls + smoothing),
            "h_mean": 1 / (recalls + smoothing) ** 2,
            "q_mean": 1 - recalls + smoothing,
        }[self.name] / sizes
        return np.diag(slopes / slopes.max())

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name}


MatrixMetric = GainMetric | MeanOfRecalls


def as_matrix_metric(metric: Any, classes: int) -> MatrixMetric:
    """A metric for this many classes, from a name, a gain matrix, or the result of `to_dict`.

    "micro_f1" takes the first class as the background and pools the others, since pooling all of
    them is plain accuracy.
    """
    if isinstance(metric, dict):
        if "gain" in metric:
            metric = GainMetric(metric["gain"], metric.get("denominator"), metric.get("name", ""))
        else:
            metric = str(metric.get("name"))
    if isinstance(metric, str):
        metric = _named(metric, classes)
    elif not isinstance(metric, MatrixMetric):
        metric = GainMetric(metric)
    if isinstance(metric, GainMetric) and len(metric.gain) != classes:
        raise ValueError(
            f"The matrix has shape {metric.gain.shape}, but there are {classes} classes. "
            "Give it a row and a column for each class."
        )
    return metric


def _named(name: str, classes: int) -> MatrixMetric:
    key = re.sub(r"[\s-]+", "_", name.strip().lower())
    if key == "accuracy":
        return GainMetric(np.eye(classes), name=key)
    if key == "distance":
        return GainMetric(GainMetric.from_distance(classes).gain, name=key)
    if key == "micro_f1":
        counted = (np.arange(classes) > 0).astype(float)
        return GainMetric(2 * np.diag(counted), np.add.outer(counted, counted), name=key)
    if key in MEANS:
        return MeanOfRecalls(key)
    choices = ", ".join([*NAMES, "distance"])
    raise ValueError(f"There is no metric called {name!r} for {classes} classes. Use: {choices}.")
