"""Short numbers for thresholds, which decide every row as the long one does."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np


def gap_around(threshold: float, scores: np.ndarray) -> tuple[float, float]:
    """Return the ends of the thresholds that flag the same sorted `scores`. The first is open."""
    place = int(np.searchsorted(scores, threshold))
    below = scores[place - 1] if place else -math.inf
    above = scores[place] if place < len(scores) else math.inf
    return float(below), float(above)


def shortest(gap: tuple[float, float], near: float, digits: int = 1) -> float:
    """The number in the gap with the fewest digits, from `digits` up; of several, the nearest.

    >>> shortest((1 / 3, 2 / 3), near=0.5), shortest((0.3139, 0.3148), near=0.3144)
    (0.5, 0.314)
    >>> shortest((0.1, 0.4), near=1 / 6, digits=3), shortest((3, 4), near=3.5)
    (0.167, 4.0)
    """
    below, above = gap
    if digits == 1 and below < 0 <= above:
        return 0.0
    exact = Decimal(repr(float(near)))
    for count in range(digits, 18):
        sides = (Context(count, way).create_decimal(exact) for way in (ROUND_CEILING, ROUND_FLOOR))
        inside = [float(side) for side in sides if below < float(side) <= above]
        if inside:
            return min(inside, key=lambda number: abs(number - near))
    return above
