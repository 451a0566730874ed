"""A kernel estimate of η, for points on a square lattice."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

AXIS = np.linspace(-1, 1, 200)
LATTICE = np.stack(np.meshgrid(AXIS, AXIS, indexing="ij"), axis=-1).reshape(-1, 2)


class KernelClassifier(ClassifierMixin, BaseEstimator):
    """Nadaraya–Watson with a Gaussian kernel, which on a lattice is two matrix products."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_ = np.arange(2)
        counts = np.bincount(y * len(LATTICE) + _index(X), sample_weight, 2 * len(LATTICE))
        bandwidth = X.std() * len(X) ** (-1 / 6)  # Scott's rule in two dimensions.
        kernel = np.exp(-0.5 * (np.subtract.outer(AXIS, AXIS) / bandwidth) ** 2)
        densities = (kernel @ counts.reshape(2, *kernel.shape) @ kernel).reshape(2, -1)
        self.probabilities_ = (densities / densities.sum(0)).T
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.probabilities_[_index(X)]


def _index(X: np.ndarray) -> np.ndarray:
    return np.rint((X - AXIS[0]) / (AXIS[1] - AXIS[0])).astype(int) @ [len(AXIS), 1]
