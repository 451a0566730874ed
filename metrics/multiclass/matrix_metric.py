"""What the metrics of a confusion matrix share: they match labels to its rows and columns."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from metrics.binary.confusion import Amount, confusion_matrix
from metrics.decisions.decision import Decision, HarmSpec
from metrics.decisions.tally import Tally
from metrics.labels import checked_pair, checked_weights, class_indexes, sorted_labels, text_of
from metrics.metric import Metric, class_probabilities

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
