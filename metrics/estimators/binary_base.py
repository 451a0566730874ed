"""What the two-class classifiers share: a positive label, a split, and a threshold."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupShuffleSplit,
    train_test_split,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from metrics.binary.named import as_metric
from metrics.estimators.base import WrappingClassifier
from metrics.estimators.training import Rows
from metrics.labels import is_positive


class TwoClassWrapper(WrappingClassifier):
    """A wrapper for two classes. The positive one is class 1."""

    pos_label: Any

    def _start_fit(self, X: Any, y: Any, sample_weight: Any, params: dict[str, Any]) -> Rows:
        rows = super()._start_fit(X, y, sample_weight, params)
        self.pos_label_ = self.classes_.tolist()[self._class_order()[1]]
        is_guess = self.pos_label is None and not as_metric(self.metric).classes
        if is_guess and isinstance(self.pos_label_, str):
            message = f"Taking {self.pos_label_!r} as the positive class. Set pos_label to choose."
            warnings.warn(message, stacklevel=3)
        return rows

    def _class_order(self) -> np.ndarray:
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported, but y holds {len(self.classes_)} "
                "classes. Use ReweightedClassifier."
            )
        named = as_metric(self.metric).classes
        if self.pos_label is None and named is None:
            return np.arange(2)
        positive = is_positive(self.classes_, self.pos_label, named)
        if positive.sum() != 1:
            raise ValueError(f"Just one of {self.classes_.tolist()} is positive. Set pos_label.")
        return np.argsort(positive)

    def _split(self, rows: Rows, groups: Any, tuning_share: float) -> Sequence[np.ndarray]:
        """The rows of the paper's S₁, which fit, and S₂, which tune. Both hold both classes."""
        self._rarest(rows.y)
        if groups is not None:
            tries = GroupShuffleSplit(100, test_size=tuning_share, random_state=self.random_state)
            for split in tries.split(rows.y, groups=groups):
                if all(len(set(rows.y[part])) == 2 for part in split):
                    return split
            raise ValueError("Too few groups hold the rarer class to split them. Add groups.")
        parts = []
        for index in np.argsort(self._class_order()):
            members = np.flatnonzero(rows.y == index)
            tuning = int(np.clip(round(tuning_share * len(members)), 1, len(members) - 1))
            parts.append(
                train_test_split(members, test_size=tuning, random_state=self.random_state)
            )
        return [np.sort(np.concatenate(side)) for side in zip(*parts, strict=True)]

    def _margin(self, X: Any) -> np.ndarray:
        """Above zero for the cases that are flagged, and below it for the rest."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> np.ndarray:
        """How far each case is from the threshold. Above zero means `classes_[1]`."""
        check_is_fitted(self, "estimator_")
        return self._margin(X) * (1 if self.pos_label_ == self.classes_[1] else -1)

    def predict(self, X: Any) -> np.ndarray:
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def margin(scores: np.ndarray, threshold: float, reverse: bool) -> np.ndarray:
    """`scores - threshold`, kept finite, and above zero where the two are equal."""
    distance = np.nan_to_num(scores - threshold)
    distance[distance == 0] = np.finfo(float).tiny
    return -distance if reverse else distance
