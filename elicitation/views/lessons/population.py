"""The smooth population that several lessons draw on."""

from functools import cache

import numpy as np
from scipy.special import expit

from metrics import Boundary

X = np.linspace(-1, 1, 401)


def chance(x: np.ndarray) -> np.ndarray:
    """η(x), for x spread evenly from −1 to 1. About three cases in ten are positive."""
    return expit(3.5 * x - 1.6)


@cache
def boundary() -> Boundary:
    eta = chance(X)
    return Boundary.from_scores(np.repeat([1, 0], len(X)), np.tile(eta, 2), np.r_[eta, 1 - eta])
