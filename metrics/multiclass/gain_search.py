"""Finding the gain matrix whose rule is best for a metric that is not linear.

The methods are those of Narasimhan, Ramaswamy, Saha and Agarwal (2015).
"""

from collections.abc import Callable

import numpy as np

from metrics.binary.confusion import share

ConfusionOf = Callable[[np.ndarray], np.ndarray]
"""The confusion matrix of the rule with a given gain matrix."""

STEPS = 300


def decide(probabilities: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """The class with the highest expected gain, and the first of those that tie.

    >>> costs = np.array([[0, 1, 1], [1, 0, 1], [10, 10, 0]])
    >>> int(decide(np.array([0.5, 0.3, 0.2]), -costs))
    2
    """
    expected = probabilities @ gain
    as_good_as_best = expected.max(axis=-1, keepdims=True) - 1e-12 * np.abs(gain).max()
    return np.argmax(expected >= as_good_as_best, axis=-1)


def bisect_ratio(above: np.ndarray, below: np.ndarray, confusion_of: ConfusionOf) -> np.ndarray:
    """A value γ can be reached exactly if the best rule for the gain A − γB reaches it."""
    # Where B has empty cells the ratio has no bound that holds in advance, so one is sought.
    low, high = -1.0, 1.0
    best_value, best_gain = -np.inf, None

    def reaches(gamma: float) -> bool:
        nonlocal best_value, best_gain
        gain = above - gamma * below
        counts = confusion_of(gain)
        value = share(np.sum(counts * above), np.sum(counts * below))
        if value > best_value:
            best_value, best_gain = value, gain
        return bool(value >= gamma)

    while high < 1e12 and reaches(high):
        low, high = high, 4 * high
    while low > -1e12 and not reaches(low):
        low, high = 4 * low, low
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if reaches(middle) else (low, middle)
    if best_gain is None:
        raise ValueError("The metric is undefined everywhere on these rows. Check its denominator.")
    return best_gain


def frank_wolfe(
    gradient: Callable[[np.ndarray], np.ndarray],
    confusion_of: ConfusionOf,
    classes: int,
    steps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each step's gain matrix, and the confusion of its rule alone."""
    gains, confusions = [], []
    mixed = confusion_of(np.eye(classes)).astype(float)
    for t in range(1, steps + 1):
        gains.append(gradient(mixed))
        confusions.append(confusion_of(gains[-1]))
        mixed += 2 / (t + 1) * (confusions[-1] - mixed)
    return np.array(gains), np.array(confusions)
