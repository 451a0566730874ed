"""A finite population, on which every classifier's metric is known exactly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metrics import Confusion
from metrics.binary.boundary import Sweep


@dataclass(frozen=True, eq=False)
class Population:
    """The point `X[i]` has probability `mass[i]`, and is positive with probability `eta[i]`."""

    X: np.ndarray
    mass: np.ndarray
    eta: np.ndarray

    @property
    def prevalence(self) -> float:
        return float(self.mass @ self.eta)

    def confusion(self, flags: np.ndarray) -> Confusion:
        """Of one decision for each point, or of a stack of such classifiers."""
        positive, negative, cleared = self.mass * self.eta, self.mass * (1 - self.eta), 1 - flags
        return Confusion(flags @ positive, flags @ negative, cleared @ positive, cleared @ negative)

    @cached_property
    def sweep(self) -> Sweep:
        """What each threshold on the true η does."""
        weights = np.tile(self.mass, 2) * np.append(self.eta, 1 - self.eta)
        return Sweep.from_scores(np.repeat([1, 0], len(self.eta)), np.tile(self.eta, 2), weights)

    def draw(self, n: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The indices of `n` points, and their outcomes."""
        rng = np.random.default_rng([seed, n])
        points = np.repeat(np.arange(len(self.mass)), rng.multinomial(n, self.mass))
        return points, (rng.random(n) < self.eta[points]).astype(int)
