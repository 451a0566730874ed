"""The regret of the paper's two algorithms, and of the threshold 0.5, as the data grow."""

from functools import cache
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

from elicitation.views.geometry import population
from metrics import Boundary, PluginClassifier, WeightedERMClassifier, named_metric

SIZES, SAMPLES, _METRIC = (30, 100, 300, 1000, 3000), 8, named_metric("f2")


class _Logistic(ClassifierMixin, BaseEstimator):
    """Logistic regression on one feature. Hundreds of these fits take less than a second."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any = 1.0) -> Self:
        design, self.coef_ = np.c_[np.ones(len(X)), X], np.zeros(2)
        for _ in range(6):  # Newton's steps, with a slight penalty to keep them finite.
            p = expit(design @ self.coef_)
            curvature = (design.T * (sample_weight * p * (1 - p))) @ design + 0.01 * np.eye(2)
            slope = design.T @ (sample_weight * (y - p)) - 0.01 * self.coef_
            self.coef_ = self.coef_ + np.linalg.solve(curvature, slope)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.coef_[0] + self.coef_[1] * X[:, 0]


@cache
def curves() -> dict[str, Any]:
    return {"sizes": SIZES, "regrets": [_regrets(size).tolist() for size in SIZES]}


def _regrets(size: int) -> np.ndarray:
    """Each method's mean shortfall from the best F2, worked out on the whole population."""
    rng, everyone = np.random.default_rng(size), population.X[:, None]
    eta, grid = population.probability(population.X), np.linspace(0.05, 0.55, 6).tolist()
    values = []
    for _ in range(SAMPLES):
        X = rng.uniform(-1, 1, (size, 1))
        y = rng.random(size) < population.probability(X[:, 0])
        models = (
            PluginClassifier(_Logistic(), _METRIC, 0, method="split"),
            WeightedERMClassifier(_Logistic(), _METRIC, 0, grid=grid),
            _Logistic(),
        )
        flags = np.array([model.fit(X, y).decision_function(everyone) > 0 for model in models])
        values.append(_METRIC(population.confusions(eta, flags)))
    best = Boundary.from_sweep(population.sweep_of(eta)).best(_METRIC).confusion
    return _METRIC(best) - np.mean(values, axis=0)
