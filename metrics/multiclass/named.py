"""The many-class metrics that have names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from metrics.binary.confusion import Amount, share
from metrics.metric import checked_classes, metric_fields, named_classes
from metrics.multiclass.gains import ConfusionOf, GainMetric, MetricOfMatrix

MEANS = ("g_mean", "h_mean", "q_mean")
STEPS = 300


@dataclass(frozen=True)
class MeanOfRecalls(MetricOfMatrix):
    """The geometric ("g_mean"), harmonic ("h_mean") or quadratic ("q_mean") mean of the recalls.

    All three are concave. Q-mean is one less the root mean square of the miss rates.

    >>> MeanOfRecalls("h_mean").score(["a", "b", "b", "b"], ["a", "b", "a", "a"])
    0.5
    """

    name: str
    classes: tuple[str, ...] | None = None
    is_linear = False

    def __post_init__(self) -> None:
        if self.name not in MEANS:
            raise ValueError(f"There is no mean called {self.name!r}. Use: {', '.join(MEANS)}.")
        object.__setattr__(self, "classes", checked_classes(self.classes))

    def _value(self, counts: np.ndarray) -> Amount:
        found = np.diagonal(counts, axis1=-2, axis2=-1)
        recalls = share(found, counts.sum(-1))
        with np.errstate(divide="ignore"):
            if self.name == "g_mean":
                return np.exp(np.log(recalls).mean(-1))
            if self.name == "h_mean":
                return 1 / (1 / recalls).mean(-1)
        return 1 - np.sqrt(((1 - recalls) ** 2).mean(-1))

    def gradient(self, confusion: np.ndarray, smoothing: float = 1e-4) -> np.ndarray:
        """Return the gradient as a gain matrix, up to scale. Smoothing keeps it finite."""
        sizes = confusion.sum(1) / confusion.sum()
        recalls = np.diag(confusion) / confusion.sum(1)
        slopes = {
            "g_mean": 1 / (recalls + smoothing),
            "h_mean": 1 / (recalls + smoothing) ** 2,
            "q_mean": 1 - recalls + smoothing,
        }[self.name] / sizes
        return np.diag(slopes / slopes.max())

    def frank_wolfe(self, confusion_of: ConfusionOf, classes: int, steps: int) -> np.ndarray:
        """Return the gain matrix and the confusion matrix of each step's rule, as two stacks."""
        mixed, rules = confusion_of(np.eye(classes)).astype(float), []
        for t in range(1, steps + 1):
            gain = self.gradient(mixed)
            rules.append((gain, confusion := confusion_of(gain)))
            mixed += 2 / (t + 1) * (confusion - mixed)
        return np.stack(rules, axis=1)

    def best_gain(self, confusion_of: ConfusionOf, classes: int, steps: int = STEPS) -> np.ndarray:
        """Return the gain matrix of the best single rule that Frank-Wolfe comes across."""
        gains, confusions = self.frank_wolfe(confusion_of, classes, steps)
        return gains[np.argmax(self._value(confusions))]

    def _arranged(self, order: np.ndarray, classes: tuple[str, ...]) -> MeanOfRecalls:
        return MeanOfRecalls(self.name, classes)

    def for_classes(self, names: Sequence[Any]) -> MeanOfRecalls:
        """A mean treats all classes alike, so it suits any."""
        return MeanOfRecalls(self.name, checked_classes(names))

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name} | named_classes(self.classes)

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> MeanOfRecalls:
        return cls(str(fields.get("name")), fields.get("classes"))


MatrixMetric = GainMetric | MeanOfRecalls


def as_matrix_metric(metric: Any, classes: int) -> MatrixMetric:
    """Make a metric for this many classes from a name, a gain matrix, or the result of `to_dict`.

    "micro_f1" takes the first class as the background and pools the others, since pooling all of
    them is plain accuracy.
    """
    if isinstance(metric, dict):
        fields = metric_fields(metric)
        metric = GainMetric.from_dict(fields) if "gain" in fields else str(fields.get("name"))
    if isinstance(metric, str):
        metric = _named(metric, classes)
    elif not isinstance(metric, MatrixMetric):
        metric = GainMetric(metric)
    if isinstance(metric, GainMetric):
        metric.require_size(classes)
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
    choices = ", ".join(["accuracy", "distance", "micro_f1", *MEANS])
    raise ValueError(f"There is no metric called {name!r} for {classes} classes. Use: {choices}.")
