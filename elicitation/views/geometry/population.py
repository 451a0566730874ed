"""Smooth, made-up populations, in which each case counts as positive by its probability."""

import numpy as np
from scipy.special import expit

from elicitation.study.wording import Wording
from elicitation.views.geometry.linked import LinkedPicture, Scores
from metrics import Confusion
from metrics.binary.boundary import Sweep

X = np.linspace(-1, 1, 401)


def probability(x: np.ndarray) -> np.ndarray:
    """η(x), for x spread evenly from −1 to 1. About three cases in ten are positive."""
    return expit(3.5 * x - 1.6)


def balanced() -> np.ndarray:
    """The probabilities of a population that is half positive, so that angles are drawn true."""
    return expit(4 * X)


def sweep_of(eta: np.ndarray, density: np.ndarray | float = 1.0) -> Sweep:
    weights = np.concatenate([density * eta, density * (1 - eta)])
    return Sweep.from_scores(np.repeat([1, 0], len(eta)), np.tile(eta, 2), weights)


def confusions(eta: np.ndarray, flags: np.ndarray) -> Confusion:
    """What each rule does. A rule is a row of `flags`, with a 1 for each case that it flags."""
    return Confusion(flags @ eta, flags @ (1 - eta), (1 - flags) @ eta, (1 - flags) @ (1 - eta))


def linked_picture(wording: Wording, ratio: float) -> LinkedPicture:
    """Two normal classes, 1.6 standard deviations apart, of which the positive holds 30%."""
    x = np.linspace(-5, 5, 8001)
    positives, negatives = 0.3 * np.exp(-((x - 0.8) ** 2) / 2), 0.7 * np.exp(-((x + 0.8) ** 2) / 2)
    sweep = sweep_of(positives / (positives + negatives), positives + negatives)
    caption = f"Out of {wording.case.count(1000)}, all made up."
    return LinkedPicture(Scores(sweep), round(1 / (1 + ratio), 3), ratio, wording, caption)
