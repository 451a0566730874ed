"""How much a wrong cost would matter: the curvature of regret in the log costs.

Regret comes from the cases whose best action is in doubt. With an error δ in the log costs it is
about δᵀHδ / 2, where each such case adds to H along the direction that would change its action.
"""

from __future__ import annotations

import math
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache
from scipy.special import gammaincinv, ndtr

from elicitation.search.gaussian_belief import GaussianBelief, prior_belief
from metrics import DecisionProblem

_ROWS, _HARMS_IN_KEPT_RULES = 1500, 5000
_RIVALS = 2
"""How many actions beside the best are in the running for a case."""
_NARROWEST = 0.1
"""The least doubt in a case's log cost, which smooths over the gaps between cases."""

_PREPARED: WeakKeyDictionary[DecisionProblem, Curvature] = WeakKeyDictionary()


class Curvature:
    """What all searches on one problem share: the prior, a sample of cases, and recent rules."""

    def __init__(self, problem: DecisionProblem) -> None:
        self.prior = prior_belief(problem)
        self.sample = _sample(problem)
        self.rules: LRUCache[Any, Any] = LRUCache(2 + _HARMS_IN_KEPT_RULES // len(problem.harms))
        actions = range(len(problem.actions))
        self._expected = np.stack([self.sample.expected_harms(action) for action in actions], 1)
        """How much of each harm to expect, by `[case, action, harm]`."""

    @staticmethod
    def of(problem: DecisionProblem) -> Curvature:
        if problem not in _PREPARED:
            _PREPARED[problem] = Curvature(problem)
        return _PREPARED[problem]

    def at(self, belief: GaussianBelief, log_prices: np.ndarray) -> np.ndarray:
        """H, for regret as a share, around the rule for these prices.

        A price above the believed cost was raised to keep to a limit.
        """
        prices, (cases, actions, harms) = np.exp(log_prices), self._expected.shape
        expected = self._expected.reshape(-1, harms)  # A row for each action on each case.
        by_action = expected @ prices
        by_action += 1e-12 * (by_action.mean() or 1.0)
        ranked = np.argsort(by_action.reshape(cases, actions), axis=1)[:, : _RIVALS + 1]
        rows = ranked.T + actions * np.arange(cases)
        costs = by_action[rows]

        def gradient(rank: int) -> np.ndarray:
            """That of an action's log cost, which is each harm's share in it."""
            shares = expected.take(rows[rank], axis=0)
            shares *= prices
            shares /= costs[rank, :, None]
            return shares

        best, weights = gradient(0), self.sample.weights
        curvature = np.zeros_like(belief.covariance)
        for rank, cost in enumerate(costs[1:], 1):
            direction = gradient(rank) - best
            variance = np.einsum("ij,ij->i", direction @ belief.covariance, direction)
            spread = np.sqrt(variance + _NARROWEST**2)
            lead = np.log(cost / costs[0])
            at_a_tie = np.exp(-((lead / spread) ** 2) / 2) / (math.sqrt(math.tau) * spread)
            curvature += direction.T * (weights * costs[0] * at_a_tie) @ direction
        return _pinned(curvature / (weights @ costs[0]), belief, log_prices)


def likely_regret(curvature: np.ndarray, belief: GaussianBelief, level: float) -> float:
    """A quantile of regret: that of the gamma distribution with the same mean and variance."""
    product = curvature @ belief.covariance
    mean, variance = np.trace(product) / 2, np.sum(product * product.T) / 2
    if mean < 1e-12:
        return 0.0
    return float(gammaincinv(mean**2 / variance, level) * variance / mean)


def value_of_asking(curvature: np.ndarray, belief: GaussianBelief) -> np.ndarray:
    """How much a question about each two harms is expected to cut regret, up to one factor."""

    def of_differences(matrix: np.ndarray) -> np.ndarray:
        return np.add.outer(matrix.diagonal(), matrix.diagonal()) - 2 * matrix

    taught = of_differences(belief.covariance @ curvature @ belief.covariance)
    return taught / (of_differences(belief.covariance) + belief.blur**2)


def _pinned(curvature: np.ndarray, belief: GaussianBelief, log_prices: np.ndarray) -> np.ndarray:
    """Where a limit sets a price, the cost is of no account, and the price follows the others."""
    for harm in np.flatnonzero(log_prices > belief.mean + 1e-9):
        along = curvature[harm]
        if along[harm] > 1e-12:
            spread = math.sqrt(along @ belief.covariance @ along) / along[harm]
            binds = ndtr((log_prices[harm] - belief.mean[harm]) / max(spread, 1e-9))
            curvature = curvature - binds * np.outer(along, along) / along[harm]
    return curvature


def _sample(problem: DecisionProblem) -> DecisionProblem:
    """Evenly spaced cases, with more of the doubtful and the dear, weighted to stand for all."""
    rows = np.flatnonzero(problem.weights)
    if len(rows) <= _ROWS:
        return problem.subset(rows, problem.weights[rows])
    doubt = np.sqrt(1 - problem.probabilities.max(axis=1))
    size = 1 + sum(amount / problem.typical_size(h) for h, amount in problem.amounts.items())
    appeal = (doubt + doubt.mean() / 4 + 1e-9) * size
    order = np.lexsort((doubt, problem.probabilities.argmax(axis=1), problem.outcomes))
    reach = np.cumsum((appeal * problem.weights)[order])
    rows = order[np.searchsorted(reach, (np.arange(_ROWS) + 0.5) / _ROWS * reach[-1])]
    return problem.subset(rows, 1 / appeal[rows])
