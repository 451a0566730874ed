"""Metrics of a confusion matrix, indexed `[true, predicted]`, such as a gain on each cell."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from metrics.binary.confusion import Amount, confusion_matrix, share
from metrics.decisions.decision import Decision, Harm, HarmSpec
from metrics.decisions.tally import Tally
from metrics.labels import checked_pair, checked_weights, class_indexes, sorted_labels, text_of
from metrics.metric import Metric, checked_classes, class_probabilities, named_classes

ConfusionOf = Callable[[np.ndarray], np.ndarray]
"""A function from a gain matrix to the confusion matrix of its plug-in rule."""


def decide(probabilities: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Return the class with the highest expected gain, and the first of those that tie."""
    classes, loss = tuple(range(len(gain))), gain.max(axis=1, keepdims=True) - gain
    harm = HarmSpec("loss", tuple((i, j, loss[i, j]) for i, j in np.argwhere(loss)))
    return Decision(len(gain), classes, (harm,), classes).choose({"loss": 1}, probabilities)


class MetricOfMatrix(Metric):
    """`classes` names the matrix's rows and columns. Without it they are in sorted order."""

    classes: tuple[str, ...] | None

    @abstractmethod
    def _value(self, counts: np.ndarray) -> Amount:
        """The metric of a confusion matrix, or of a stack of them."""

    @abstractmethod
    def best_gain(self, confusion_of: ConfusionOf, classes: int) -> np.ndarray:
        """The gain matrix whose rule is best for this metric."""

    @abstractmethod
    def _arranged(self, order: np.ndarray, classes: tuple[str, ...]) -> Self:
        """The metric with its classes taken in this order, and given these names."""

    def __call__(
        self,
        confusion: ArrayLike,
        y_pred: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Amount:
        """`metric(confusion)` of a matrix or a stack of them, or `metric(y_true, y_pred)`."""
        if y_pred is not None:
            return self.score(confusion, y_pred, sample_weight)
        return self._value(np.asarray(confusion, dtype=float))

    def of_tally(self, tally: Tally) -> Amount:
        return self._value(tally.counts)

    def score(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        truth, decisions = checked_pair(y_true, y_pred)
        names = self.classes or self._unnamed_classes(sorted_labels(truth, decisions))
        rows, columns = class_indexes(truth, names), class_indexes(decisions, names)
        weights = checked_weights(sample_weight, len(truth))
        return float(self._value(confusion_matrix(rows, columns, len(names), weights)))

    def decide(
        self, probabilities: ArrayLike, labels: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> np.ndarray:
        labels = np.asarray(labels)
        probabilities, expected = class_probabilities(probabilities, len(labels), sample_weight)
        named = self if self.classes else self.for_classes(sorted_labels(labels))

        def expected_confusion(gain: np.ndarray) -> np.ndarray:
            return expected.T @ np.eye(len(gain))[decide(probabilities, gain)]

        gain = named.for_classes(labels.tolist()).best_gain(expected_confusion, len(labels))
        return labels[decide(probabilities, gain)]

    def for_classes(self, names: Sequence[Any]) -> Self:
        """The same metric for these classes, in this order. Other classes are refused.

        A metric whose classes have no names takes these, in the order given.
        """
        names = tuple(map(text_of, names))
        if self.classes is None:
            return self._arranged(np.arange(len(names)), names)
        order = class_indexes(names, self.classes)
        if sorted(order) != list(range(len(self.classes))):
            raise ValueError(
                f"The metric's classes are {', '.join(map(repr, self.classes))}, but the data's "
                f"are {', '.join(map(repr, names))}. Use a metric that was made for these."
            )
        return self._arranged(order, names)

    def for_codes(self, names: Sequence[Any]) -> Self:
        """The same metric for the labels 0, 1, 2 and so on, which stand for `names` in turn."""
        codes = np.arange(len(names))
        return self.for_classes(names)._arranged(codes, tuple(map(str, codes)))

    def _unnamed_classes(self, seen: list) -> list:
        """The labels in the matrix's order, for a metric without `classes`."""
        return seen


_SQUARE = "Give it a row and a column for each class."


def _square(values: ArrayLike, what: str) -> np.ndarray:
    try:
        matrix = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The {what} must be a square matrix of numbers.") from error
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or len(matrix) < 2:
        raise ValueError(f"The {what} has shape {matrix.shape}. {_SQUARE}")
    if not np.isfinite(matrix).all():
        raise ValueError(f"The {what} has an empty or infinite cell. Put a number in each.")
    return matrix


@dataclass(frozen=True, eq=False)
class GainMetric(MetricOfMatrix):
    """⟨gain, C⟩ / ⟨denominator, C⟩. Without a denominator it is the mean gain of a case.

    Parameters
    ----------
    gain : array of shape (n_classes, n_classes)
        `gain[i][j]` is the gain from taking a case of class i for class j.
    denominator : array of shape (n_classes, n_classes), default=None
        Has no negative cell.
    name : str, default=""
    classes : sequence of labels, default=None
        The class of each row and column, kept as text. The default is the labels in sorted order.

    Examples
    --------
    >>> float(GainMetric(np.eye(2))([[6, 2], [0, 2]]))
    0.8
    >>> costs = GainMetric.from_costs([[0, 9], [1, 0]], classes=["urgent", "routine"])
    >>> costs.score(["urgent", "routine"], ["routine", "routine"])
    -4.5
    >>> costs.for_classes(["routine", "urgent"]).gain.tolist()
    [[0.0, -1.0], [-9.0, 0.0]]
    """

    gain: np.ndarray
    denominator: np.ndarray | None = None
    name: str = ""
    classes: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "gain", _square(self.gain, "gain matrix"))
        object.__setattr__(self, "classes", checked_classes(self.classes))
        if self.classes is not None:
            self.require_size(len(self.classes))
        if self.denominator is None:
            return
        below = _square(self.denominator, "denominator")
        self.require_size(len(below), f"the denominator has shape {below.shape}")
        if (below < 0).any() or not below.any():
            raise ValueError(
                "This metric is undefined everywhere, or has no best rule: its denominator needs "
                "at least one positive cell and no negative ones."
            )
        object.__setattr__(self, "denominator", below)

    @classmethod
    def from_costs(cls, costs: ArrayLike, classes: Sequence[Any] | None = None) -> GainMetric:
        """Minus the mean cost, where `costs[i][j]` is that of taking class i for class j."""
        return cls(0 - _square(costs, "cost matrix"), classes=checked_classes(classes))

    @classmethod
    def from_miss_costs(cls, costs: ArrayLike, classes: Sequence[Any] | None = None) -> GainMetric:
        """Missing class i costs `costs[i]`, whatever it is taken for."""
        miss = np.asarray(costs, dtype=float)
        is_error = 1 - np.eye(len(miss))
        return cls.from_costs(miss[:, None] * is_error, classes)

    @classmethod
    def from_distance(cls, classes: int) -> GainMetric:
        """For ordered classes: an error costs the number of steps that it is off."""
        steps = np.subtract.outer(range(classes), range(classes))
        return cls.from_costs(np.abs(steps))

    @property
    def is_linear(self) -> bool:
        return self.denominator is None

    def harm_costs(self) -> dict[Harm, float]:
        """The harms are pairs of the classes' indexes."""
        if not self.is_linear:
            return super().harm_costs()
        pairs = permutations(range(len(self.gain)), 2)
        return {(i, j): float(self.gain[i, i] - self.gain[i, j]) for i, j in pairs}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GainMetric) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(tuple(self.gain.flat))

    def _value(self, counts: np.ndarray) -> Amount:
        if counts.shape[-2:] != self.gain.shape:
            raise ValueError(
                f"The confusion matrix has shape {counts.shape}, and the gain matrix "
                f"{self.gain.shape}. Give a matrix of that shape, or y_true and y_pred."
            )
        above = counts * self.gain
        below = counts if self.denominator is None else counts * self.denominator
        return share(above.sum((-2, -1)), below.sum((-2, -1)))

    def best_gain(self, confusion_of: ConfusionOf, classes: int) -> np.ndarray:
        """Find a ratio's by bisection (Narasimhan, Ramaswamy, Saha and Agarwal, 2015).

        The value γ can be reached exactly if the rule for gain − γ · denominator reaches it.
        """
        if (below := self.denominator) is None:
            return self.gain
        values = {}

        def reaches(gamma: float) -> bool:
            values[gamma] = self._value(confusion_of(self.gain - gamma * below))
            return bool(values[gamma] >= gamma)

        low, high = -1.0, 1.0  # If the denominator has empty cells, no bound holds in advance.
        while high < 1e12 and reaches(high):
            low, high = high, 4 * high
        while low > -1e12 and not reaches(low):
            low, high = 4 * low, low
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (middle, high) if reaches(middle) else (low, middle)
        if not (defined := [gamma for gamma in values if not np.isnan(values[gamma])]):
            raise ValueError("The metric is undefined everywhere. Check its denominator.")
        return self.gain - max(defined, key=values.__getitem__) * below

    def require_size(self, classes: int, conflict: str = "") -> None:
        """Refuse another number of classes than the matrix has."""
        if len(self.gain) != classes:
            conflict = conflict or f"there are {classes} classes"
            raise ValueError(f"The matrix has shape {self.gain.shape}, but {conflict}. {_SQUARE}")

    def _arranged(self, order: np.ndarray, classes: tuple[str, ...]) -> GainMetric:
        self.require_size(len(order))
        cells = np.ix_(order, order)
        below = None if self.denominator is None else self.denominator[cells]
        return GainMetric(self.gain[cells], below, self.name, classes)

    def _unnamed_classes(self, seen: list) -> list:
        codes = list(range(len(self.gain)))
        if len(seen) == len(codes):
            return seen
        if 0 in seen and set(seen) <= set(codes):
            return codes
        raise ValueError(
            f"The matrix is for {len(codes)} classes, but the labels hold {len(seen)}. "
            "Name its classes with for_classes."
        )

    def to_dict(self) -> dict[str, Any]:
        below = None if self.denominator is None else self.denominator.tolist()
        fields = {"name": self.name, "gain": self.gain.tolist(), "denominator": below}
        return fields | named_classes(self.classes)

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> GainMetric:
        if "gain" not in fields:
            raise ValueError("This is not a gain matrix's metric: it has no key named gain.")
        name = str(fields.get("name", ""))
        return cls(fields["gain"], fields.get("denominator"), name, fields.get("classes"))
