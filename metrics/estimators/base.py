"""What the three classifiers share: each wraps another scikit-learn estimator."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import clone, get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GroupShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
    train_test_split,
)
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, assert_all_finite, column_or_1d, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from metrics.binary.family import as_metric
from metrics.labels import checked_weights, class_indexes, is_positive

Folds = Sequence[Sequence[np.ndarray]]
"""Pairs of the rows that fit and the rows that tune. A row may tune often, or never."""


@dataclass(frozen=True, eq=False)
class Rows:
    """`y` numbers the classes from 0, and `params` are passed to the wrapped estimator's `fit`."""

    X: Any
    y: np.ndarray
    weights: np.ndarray
    params: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, rows: np.ndarray) -> Self:
        """Some of the rows. A parameter with a value for each row is cut down with them."""
        params = {
            name: _take(value, rows) if _length(value) == len(self.y) else value
            for name, value in self.params.items()
        }
        return type(self)(_take(self.X, rows), self.y[rows], self.weights[rows], params)

    def fit(self, estimator: Any, labels: np.ndarray) -> Any:
        """Fit a copy of the estimator, with `labels[i]` as the label of class i."""
        return clone(estimator).fit(self.X, labels[self.y], **self.params)


def _length(value: Any) -> int | None:
    if hasattr(value, "shape"):
        return next(iter(value.shape), None)
    return len(value) if isinstance(value, list | tuple) else None


def _take(values: Any, rows: np.ndarray) -> Any:
    """Some rows of a frame, an array, a sparse matrix or a list."""
    (values,) = indexable(values)
    if hasattr(values, "take") and not isinstance(values, np.ndarray):  # pandas and Arrow
        return values.take(rows)
    return values[rows] if hasattr(values, "shape") else [values[row] for row in rows]


def probabilities_of(model: Any, X: Any, labels: np.ndarray) -> np.ndarray:
    """Return a column for each label. A class that the model never saw has probability zero."""
    probabilities = np.asarray(model.predict_proba(X), dtype=float)
    known = np.asarray(getattr(model, "classes_", labels))
    return probabilities @ (known[:, None] == labels)


def frozen_classifier(estimator: Any) -> Any:
    """Return the estimator, or a part of it, that is a frozen classifier, if there is one."""
    parts = [estimator, *estimator.get_params(deep=True).values()]
    return next((p for p in parts if isinstance(p, FrozenEstimator) and is_classifier(p)), None)


def last_step(estimator: Any) -> tuple[str, Any]:
    """Return the `step__` prefix of a pipeline's final estimator, and that estimator."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def routing_enabled() -> bool:
    return get_config()["enable_metadata_routing"]


@dataclass(eq=False, repr=False)
class WrappingClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Leaves X to the wrapped estimator, so frames, text and sparse input pass untouched."""

    estimator: Any = None
    metric: Any = "f1"
    random_state: Any = None
    _: KW_ONLY
    cv: Any = 5
    n_jobs: int | None = None

    # Like a splitter of groups, it asks for them under metadata routing without being told to.
    __metadata_request__fit: ClassVar = {"groups": True}

    def _default_estimator(self) -> Any:
        return LogisticRegression(max_iter=1000)

    def _new_estimator(self) -> Any:
        if self.estimator is not None:
            return clone(self.estimator)
        default = self._default_estimator()
        return default.set_fit_request(sample_weight=True) if routing_enabled() else default

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **params: Any
    ) -> Self:
        """Fit the estimator, and choose the rule.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), default=None
            Weighs the rows in the fit and in the metric.
        groups : array of shape (n_samples,), default=None
            Passed to a splitter. Without one, no group both fits and tunes.
        **params
            Passed to the estimator's `fit`, or routed to it under metadata routing.
        """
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
        self._order = self._class_order()
        self._labels = self._estimator_labels(self._order)
        X, y = indexable(X, np.argsort(self._order)[codes])
        params = self._fit_params(weights, params)
        self._fit(Rows(X, y, np.ones(len(y)) if weights is None else weights, params), groups)
        return self

    def _fit(self, rows: Rows, groups: Any) -> None:
        raise NotImplementedError

    def _class_order(self) -> np.ndarray:
        """Return the index in `classes_` of class 0, class 1 and so on."""
        return np.arange(len(self.classes_))

    def _estimator_labels(self, order: np.ndarray) -> np.ndarray:
        """Return the wrapped estimator's label for each class: its number, unless it is frozen."""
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
        """Return the arguments of the wrapped `fit`. In a pipeline the last step is weighted."""
        prefix, last = last_step(self._new_estimator())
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
        """Return the size of the rarest class, and refuse one with a single case."""
        counts = np.bincount(y)
        if counts.min() < 2:
            rarest = self.classes_[self._order].tolist()[counts.argmin()]
            raise ValueError(
                f"The class {rarest!r} has 1 sample, too few to split into rows that fit and "
                "rows that tune. Add cases, or merge it with another."
            )
        return int(counts.min())

    def _folds(self, rows: Rows, groups: Any) -> Folds:
        """Return the folds of `cv`, without any that has only one class to learn from."""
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
        splits = splitter.split(rows.X, self._order[rows.y], groups)
        folds = [(places[fitting], places[tuning]) for fitting, tuning in splits]
        usable = [fold for fold in folds if len(set(rows.y[fold[0]])) > 1 and len(fold[1])]
        if not usable:
            raise ValueError("No fold of cv has two classes to learn from. Use another cv.")
        return usable

    def _unseen(
        self, rows: Rows, groups: Any, read: Callable[[Any, Any, np.ndarray], np.ndarray]
    ) -> tuple[Rows, np.ndarray]:
        """Return the tuning rows, and `read(model, X, labels)` of models that did not see them."""
        estimator, labels = self._new_estimator(), self._labels
        if isinstance(estimator, FrozenEstimator):
            return rows, read(estimator, rows.X, labels)

        def read_fold(fitting: Rows, tuning: Rows) -> np.ndarray:
            return read(fitting.fit(estimator, labels), tuning.X, labels)

        folds = self._folds(rows, groups)
        calls = (delayed(read_fold)(rows[fitting], rows[tuning]) for fitting, tuning in folds)
        tuning = np.concatenate([tuning for _, tuning in folds])
        return rows[tuning], np.concatenate(Parallel(self.n_jobs)(calls))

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


@dataclass(eq=False, repr=False, kw_only=True)
class TwoClassWrapper(WrappingClassifier):
    """A wrapper for two classes. The positive one is class 1."""

    tuning_share: float = 1 / 3
    pos_label: Any = None

    def _class_order(self) -> np.ndarray:
        labels, named = self.classes_.tolist(), as_metric(self.metric).classes
        if len(labels) > 2:
            raise ValueError(
                f"Only binary classification is supported, but y holds {len(labels)} classes. "
                "Use ReweightedClassifier."
            )
        positive = np.array([False, True])
        if self.pos_label is not None or named:
            positive = is_positive(self.classes_, self.pos_label, named)
        elif isinstance(labels[1], str):
            message = f"Taking {labels[1]!r} as the positive class. Set pos_label to choose."
            warnings.warn(message, stacklevel=3)
        if positive.sum() != 1:
            raise ValueError(f"Just one of {labels} is positive. Set pos_label.")
        self.pos_label_ = labels[positive.argmax()]
        return np.argsort(positive)

    def _split(self, rows: Rows, groups: Any) -> Sequence[np.ndarray]:
        """Split the rows into the paper's S₁, to fit, and S₂, to tune. Both hold both classes."""
        self._rarest(rows.y)
        share, seed = self.tuning_share, self.random_state
        if groups is not None:
            tries = GroupShuffleSplit(100, test_size=share, random_state=seed)
            for split in tries.split(rows.y, groups=groups):
                if all(len(set(rows.y[part])) == 2 for part in split):
                    return split
            raise ValueError("Too few groups hold the rarer class to split them. Add groups.")
        parts = []
        for index in np.argsort(self._order):
            members = np.flatnonzero(rows.y == index)
            tuning = int(np.clip(round(share * len(members)), 1, len(members) - 1))
            parts.append(train_test_split(members, test_size=tuning, random_state=seed))
        return [np.sort(np.concatenate(side)) for side in zip(*parts, strict=True)]

    def _scores_and_rule(self, X: Any) -> tuple[np.ndarray, float, bool]:
        """Return the cases' scores, the threshold, and whether the rule is reversed."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> np.ndarray:
        """How far each case is from the threshold. Above zero means `classes_[1]`."""
        check_is_fitted(self, "estimator_")
        scores, threshold, reverse = self._scores_and_rule(X)
        margin = np.nan_to_num(scores - threshold)
        margin[margin == 0] = np.finfo(float).tiny  # A score at the threshold is flagged.
        return margin if (self.pos_label_ == self.classes_[1]) != reverse else -margin

    def predict(self, X: Any) -> np.ndarray:
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
