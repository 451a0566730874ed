"""The models that are tried: how each is made, fitted, calibrated and wrapped for export."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from elicitation.study.models import features
from elicitation.study.models.threads import one_thread
from metrics.weighted_erm import Loss, fit_with_weights, linear_model

MODEL_NAMES = {"logistic": "logistic regression", "boosting": "gradient boosting"}
_UNSEEN_CLASS = -10.0
_BINNED_ROWS, _ENOUGH_TO_BE_BINNED = 200_000, 20


@dataclass(frozen=True)
class Calibration:
    """Probabilities are softmax(slope × logits + intercepts). For two classes, Platt's scaling."""

    slope: float
    intercepts: tuple[float, ...]

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return softmax(self.slope * logits + self.intercepts, axis=1)

    def shifted(self, by: Sequence[float]) -> "Calibration":
        return Calibration(self.slope, tuple(np.add(self.intercepts, by).tolist()))


def calibrate(logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[Calibration, float]:
    """The calibration with the least log loss, and that loss."""
    classes, shares = logits.shape[1], weights / weights.sum()
    # Platt's softened targets keep the slope finite when the classes do not overlap.
    doubt = 1 / (np.bincount(y, minlength=classes) + 2)[y, None]
    targets = np.where(np.eye(classes, dtype=bool)[y], 1 - doubt, doubt / (classes - 1))

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_softmax(x[0] * logits + x[1:], axis=1)
        error = (np.exp(log_p) - targets) * shares[:, None]
        gradient = np.append((error * logits).sum(), error.sum(axis=0))
        return -float(shares @ (targets * log_p).sum(axis=1)), gradient

    start, bounds = np.append(1, np.zeros(classes)), [(1e-3, 100)] + [(-50, 50)] * classes
    with one_thread():
        fit = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-12, "gtol": 1e-8})
    return Calibration(float(fit.x[0]), tuple(fit.x[1:].tolist())), float(fit.fun)


def linear_pipeline(tidy: pd.DataFrame, loss: Loss = "logistic") -> Pipeline:
    return make_pipeline(features.for_linear_model(tidy), linear_model(loss))


def new_model(name: str, tidy: pd.DataFrame, seed: int) -> Pipeline:
    if name == "logistic":
        return linear_pipeline(tidy)
    encoder, categories = features.for_trees(tidy, seed)
    trees = HistGradientBoostingClassifier(
        max_leaf_nodes=int(np.clip(len(tidy) / 150, 4, 31)),
        l2_regularization=3,
        max_features=0.5,
        categorical_features=categories or None,
        early_stopping=False,  # Its own validation split would ignore groups and time.
        random_state=seed,
    )
    return make_pipeline(encoder, trees)


def fit(model: Pipeline, tidy: pd.DataFrame, y: np.ndarray, weights: np.ndarray) -> Pipeline:
    if isinstance(model[-1], HistGradientBoostingClassifier):
        tidy = _without_empty_columns(tidy)
    with one_thread():
        if np.ptp(weights) == 0:  # Boosting bins weighted columns many times more slowly.
            return clone(model).fit(tidy, y)
        return fit_with_weights(model, tidy, y, weights / weights.mean())


def _without_empty_columns(tidy: pd.DataFrame) -> pd.DataFrame:
    """Boosting fails on a column with no value, so make each such column a constant.

    Of a large table it bins a sample, which could miss all the values of a nearly empty column.
    """
    fewest = 1 if len(tidy) <= _BINNED_ROWS else _ENOUGH_TO_BE_BINNED * len(tidy) / _BINNED_ROWS
    empty = tidy.columns[tidy.count() < fewest]
    return tidy.assign(**dict.fromkeys(empty, 0.0))


def logits_of(model: Pipeline, tidy: pd.DataFrame, classes: int) -> np.ndarray:
    with one_thread():
        raw = model.decision_function(tidy)
    logits = np.full((len(tidy), classes), _UNSEEN_CLASS)
    logits[:, model.classes_] = raw if raw.ndim == 2 else np.c_[np.zeros(len(raw)), raw]
    return logits


def calibrated(model: Pipeline, calibration: Calibration, sample: pd.DataFrame) -> Any:
    """The model with its calibration, as one scikit-learn classifier."""
    intercepts = np.array(calibration.intercepts)
    slopes = calibration.slope * np.eye(len(intercepts))
    if len(intercepts) == 2:
        slopes, intercepts = slopes[1:, 1:], np.diff(intercepts)
    return _followed_by(model, "decision_function", slopes, intercepts, model.classes_, sample)


def _followed_by(
    model: Any,
    method: str,
    slopes: np.ndarray,
    intercepts: np.ndarray,
    classes: np.ndarray,
    sample: pd.DataFrame,
) -> StackingClassifier:
    """A fitted model whose output goes through a linear map. Nothing is learned from `sample`."""
    head = LogisticRegression()
    head.classes_, head.coef_, head.intercept_ = np.arange(len(classes)), slopes, intercepts
    stack = StackingClassifier(
        [("model", model)], FrozenEstimator(head), cv="prefit", stack_method=method
    )
    return stack.fit(sample.iloc[[0] * len(classes)], classes)
