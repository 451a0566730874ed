"""A compact OrdRec (Koren and Sill, 2011): a factor model's score, cut by each user's thresholds.

P(rating ≤ r) = σ(t_ur − b_i − p_u·q_i). A user's first threshold is free, and each later one lies
exp(step) above the last, which keeps them in order.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

LEVELS, RANK = 5, 4


class Penalty(NamedTuple):
    """L2 penalties: on the users' steps and items' biases, and on the factors."""

    offsets: float
    factors: float


@dataclass(frozen=True)
class OrdRec:
    shared_steps: np.ndarray
    user_steps: np.ndarray
    item_bias: np.ndarray
    user_factors: np.ndarray
    item_factors: np.ndarray

    @classmethod
    def fit(cls, ratings: np.ndarray, penalty: Penalty, seed: int) -> "OrdRec":
        """Fit to a table (users, items) of ratings from 0 to `LEVELS` − 1, with NaN for none."""
        users, items = np.nonzero(~np.isnan(ratings))
        known = users, items, ratings[users, items].astype(int)
        U, N = ratings.shape
        shapes = [(LEVELS - 1,), (U, LEVELS - 1), (N,), (U, RANK), (N, RANK)]
        sizes = [int(np.prod(shape)) for shape in shapes]
        strength = np.repeat([0, *[penalty.offsets] * 2, *[penalty.factors] * 2], sizes)
        # Every user pulls on the shared steps. Unless they are scaled down, L-BFGS crawls.
        scale = np.repeat([U**-0.5, 1, 1, 1, 1], sizes)

        def unpacked(x: np.ndarray) -> "OrdRec":
            return cls(*map(np.reshape, np.split(scale * x, np.cumsum(sizes)[:-1]), shapes))

        def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = unpacked(x).loss(*known)
            return loss + strength @ x**2 / 2, scale * gradient + strength * x

        # Factors that start at zero have no gradient, and would stay there.
        start = np.random.default_rng(seed).normal(0, 0.1, sum(sizes))
        result = minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
        return unpacked(result.x)

    def probabilities(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Of shape (pairs, levels)."""
        return np.diff(self._cumulative(users, items), prepend=0, append=1)

    def loss(
        self, users: np.ndarray, items: np.ndarray, ratings: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The negative log likelihood, and its gradient with the fields laid end to end."""
        below, cuts = self._cumulative(users, items), np.arange(LEVELS - 1)
        # A rating's probability is what lies below its upper cut, less what lies below its lower.
        sides = (cuts == ratings[:, None]).astype(float) - (cuts == ratings[:, None] - 1)
        p = np.maximum((sides * below).sum(1) + (ratings == LEVELS - 1), 1e-12)
        by_cut = -sides * below * (1 - below) / p[:, None]
        shape = len(self.user_steps), len(self.item_bias)
        by_score = sparse.coo_array((-by_cut.sum(1), (users, items)), shape)
        by_threshold = np.stack([np.bincount(users, cut, shape[0]) for cut in by_cut.T], axis=1)
        by_step = by_threshold[:, ::-1].cumsum(1)[:, ::-1]  # A step moves all later thresholds.
        by_step[:, 1:] *= self._gaps[:, 1:]
        parts = (
            by_step.sum(0),
            by_step,
            by_score.sum(0),
            by_score @ self.item_factors,
            by_score.T @ self.user_factors,
        )
        return -np.log(p).sum(), np.concatenate(parts, axis=None)

    @property
    def _gaps(self) -> np.ndarray:
        steps = self.shared_steps + self.user_steps
        return np.c_[steps[:, 0], np.exp(steps[:, 1:])]

    def _cumulative(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        tastes = np.einsum("nk,nk->n", self.user_factors[users], self.item_factors[items])
        return expit(self._gaps.cumsum(1)[users] - (self.item_bias[items] + tastes)[:, None])
