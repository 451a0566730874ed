"""What the three classifiers share: each wraps another scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GroupShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
    train_test_split,
)
from sklearn.utils import Tags, assert_all_finite, column_or_1d, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from metrics.binary.named import as_metric
from metrics.estimators.training import Folds, Rows, frozen_classifier, last_step, routing_enabled
from metrics.labels import checked_weights, class_indexes, is_positive


class WrappingClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Leaves X to the wrapped estimator, so frames, text and sparse input pass untouched."""

    estimator: Any
    metric: Any
    random_state: Any
    cv: Any

    # Like a splitter of groups, it asks for them under metadata routing without being told to.
    __metadata_request__fit: ClassVar = {"groups": True}

    def _default_estimator(self) -> Any:
        return LogisticRegression(max_iter=1000)

    def _new_estimator(self) -> Any:
        if self.estimator is not None:
            return clone(self.estimator)
        default = self._default_estimator()
        return default.set_fit_request(sample_weight=True) if routing_enabled() else default

    def _start_fit(self, X: Any, y: Any, sample_weight: Any, params: dict[str, Any]) -> Rows:
        """Learn the classes, and which label the wrapped estimator has for each."""
        validate_data(self, X, y, skip_check_array=True)
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, or none. Give cases of at least two.")
        weights = checked_weights(sample_weight, len(y))
        if weights is not None and np.count_nonzero(np.bincount(codes, weights)) < 2:
            raise ValueError("Every weight is zero, or all but those of one class. Give others.")
        order = self._class_order()
        self._labels = self._estimator_labels(order)
        X, y = indexable(X, np.argsort(order)[codes])
        fit_params = self._fit_params(weights, params)
        return Rows(X, y, np.ones(len(y)) if weights is None else weights, fit_params)

    def _class_order(self) -> np.ndarray:
        """The place in `classes_` of class 0, class 1 and so on."""
        return np.arange(len(self.classes_))

    def _estimator_labels(self, order: np.ndarray) -> np.ndarray:
        """The wrapped estimator's label for each class: its number, unless it is frozen."""
        numbers, frozen = np.arange(len(order)), frozen_classifier(self._new_estimator())
        if frozen is None:
            return numbers
        check_is_fitted(frozen)
        own = np.asarray(frozen.classes_)
        if len(own) == len(order):
            with suppress(ValueError):
                return own[class_indexes(self.classes_[order], own.tolist())]
        # It may have learnt numbers, if those can only stand for the classes in sorted order.
        if own.tolist() == order.tolist() == numbers.tolist():
            return own
        raise ValueError(
            f"The frozen model's classes are {own.tolist()}, but those of y are "
            f"{self.classes_.tolist()}. Give y in the model's labels, with cases of each."
        )

    def _fit_params(self, weights: np.ndarray | None, params: dict[str, Any]) -> dict[str, Any]:
        """What the wrapped estimator's `fit` is given. In a pipeline the last step is weighted."""
        estimator = self._new_estimator()
        prefix, last = last_step(estimator)
        if isinstance(last, FrozenEstimator):
            weights = None
        if routing_enabled():
            weighted = {} if weights is None else {"sample_weight": weights}
            return dict(process_routing(self, "fit", **weighted, **params).estimator.fit)
        if weights is None:
            return params
        if has_fit_parameter(last, "sample_weight"):
            return params | {f"{prefix}sample_weight": weights}
        name = type(last).__name__
        warnings.warn(f"{name} takes no sample_weight, so only the rule is weighted.", stacklevel=2)
        return params

    def _rarest(self, y: np.ndarray) -> int:
        """The size of the rarest class, which must have two cases."""
        counts = np.bincount(y)
        if counts.min() < 2:
            rarest = self.classes_[self._class_order()].tolist()[counts.argmin()]
            raise ValueError(
                f"The class {rarest!r} has 1 sample, too few to split into rows that fit and "
                "rows that tune. Add cases, or merge it with another."
            )
        return int(counts.min())

    def _folds(self, rows: Rows, groups: Any) -> Folds:
        """The folds of `cv`, without any that has only one class to learn from."""
        if isinstance(self.cv, Integral):
            count = min(int(self.cv), self._rarest(rows.y))
            kind = StratifiedKFold
            if groups is not None:
                kind, count = StratifiedGroupKFold, min(count, len(np.unique(groups)))
            if count < 2 <= int(self.cv):
                raise ValueError("All the rows are in one group, so none is left to tune on.")
            splitter = kind(count, shuffle=True, random_state=self.random_state)
        else:
            splitter = check_cv(self.cv, rows.y, classifier=True)
        places = np.arange(len(rows.y))
        splits = splitter.split(rows.X, self._class_order()[rows.y], groups)
        folds = [(places[fitting], places[tuning]) for fitting, tuning in splits]
        usable = [fold for fold in folds if len(set(rows.y[fold[0]])) > 1 and len(fold[1])]
        if not usable:
            raise ValueError("No fold of cv has two classes to learn from. Use another cv.")
        return usable

    def get_metadata_routing(self) -> MetadataRouter:
        """`fit` uses `sample_weight` and `groups` itself, and routes to the wrapped estimator."""
        fit_to_fit = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=self).add_self_request(self)
        return router.add(estimator=self._new_estimator(), method_mapping=fit_to_fit)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        wrapped = get_tags(self._new_estimator()).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = wrapped.sparse, wrapped.allow_nan
        return tags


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
