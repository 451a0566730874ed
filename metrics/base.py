"""What the three classifiers share: each wraps another scikit-learn estimator."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.utils import Tags, assert_all_finite, column_or_1d, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class WrappingClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Leaves X to the wrapped estimator, so frames, text and sparse input pass untouched."""

    estimator: Any
    random_state: Any

    def _new_estimator(self) -> Any:
        return (
            LogisticRegression(max_iter=1000) if self.estimator is None else clone(self.estimator)
        )

    def _start_fit(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        """Learn the classes. Returns X, ready for indexing, and each row's index in `classes_`."""
        validate_data(self, X, y, skip_check_array=True)
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, or none. Give cases of at least two.")
        return indexable(X, codes)

    def _rarest(self, y: np.ndarray) -> int:
        counts = np.bincount(y)
        if counts.min() < 2:
            raise ValueError(
                f"The class {self.classes_.tolist()[counts.argmin()]!r} has 1 sample, too few to "
                "split into rows that fit and rows that tune. Add cases, or merge it with another."
            )
        return int(counts.min())

    def _folds(self, y: np.ndarray, cv: Any) -> Any:
        if not isinstance(cv, int):
            return cv
        folds = min(cv, self._rarest(y))
        return StratifiedKFold(folds, shuffle=True, random_state=self.random_state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        wrapped = get_tags(self._new_estimator()).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = wrapped.sparse, wrapped.allow_nan
        return tags


class TwoClassWrapper(WrappingClassifier):
    """A wrapper for two classes, one of which is the positive one."""

    pos_label: Any

    def _start_fit(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        X, codes = super()._start_fit(X, y)
        classes = self.classes_.tolist()
        if len(classes) > 2:
            raise ValueError(
                f"Only binary classification is supported, but y holds {len(classes)} classes. "
                "Use ReweightedClassifier."
            )
        self.pos_label_ = classes[1] if self.pos_label is None else self.pos_label
        if self.pos_label_ not in classes:
            raise ValueError(f"pos_label is {self.pos_label!r}, but the classes are {classes}.")
        if self.pos_label is None and isinstance(self.pos_label_, str):
            message = f"Taking {self.pos_label_!r} as the positive class. Set pos_label to choose."
            warnings.warn(message, stacklevel=3)
        return X, codes

    def _positive(self, codes: np.ndarray) -> np.ndarray:
        """1 for the positive class and 0 for the other. The wrapped estimator learns these."""
        return (self.classes_[codes] == self.pos_label_).astype(int)

    def _split(self, codes: np.ndarray, tuning_share: float) -> list[np.ndarray]:
        """The rows of the paper's S₁, which fit, and S₂, which tune. Both hold both classes."""
        self._rarest(codes)
        parts = [
            train_test_split(
                rows,
                test_size=int(np.clip(round(tuning_share * len(rows)), 1, len(rows) - 1)),
                random_state=self.random_state,
            )
            for rows in (np.flatnonzero(codes == 0), np.flatnonzero(codes == 1))
        ]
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
