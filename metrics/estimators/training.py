"""The rows that a wrapped estimator learns from, and its scores for rows that it has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn import clone, get_config
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import indexable
from sklearn.utils.parallel import Parallel, delayed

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


def out_of_fold(
    estimator: Any,
    rows: Rows,
    labels: np.ndarray,
    folds: Folds,
    read: Callable[[Any, Any, np.ndarray], np.ndarray],
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the tuning rows of all folds, and the result of `read(model, X, labels)` for each."""

    def read_fold(fitting: Rows, tuning: Rows) -> np.ndarray:
        return read(fitting.fit(estimator, labels), tuning.X, labels)

    results = Parallel(n_jobs)(
        delayed(read_fold)(rows[fitting], rows[tuning]) for fitting, tuning in folds
    )
    return np.concatenate([tuning for _, tuning in folds]), np.concatenate(results)


def probabilities_of(model: Any, X: Any, labels: np.ndarray) -> np.ndarray:
    """Return a column for each label. A class that the model never saw has probability zero."""
    probabilities = np.asarray(model.predict_proba(X), dtype=float)
    known = np.asarray(getattr(model, "classes_", labels))
    return probabilities @ (known[:, None] == labels)


def scores_of(model: Any, X: Any, labels: np.ndarray) -> np.ndarray:
    """Scores that rise with the probability of `labels[1]`."""
    if hasattr(model, "predict_proba"):
        return probabilities_of(model, X, labels)[:, 1]
    scores = np.asarray(model.decision_function(X), dtype=float)
    scores = scores if scores.ndim == 1 else scores[:, 1]
    return scores if getattr(model, "classes_", labels)[1] == labels[1] else -scores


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
