"""The axis along which scores are drawn, and the thresholds that a reader can move between."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from elicitation.study.rules.rounding import shortest
from metrics.binary.sweep import SortedScores, Sweep

_BINS, _THRESHOLDS_IN_A_BIN, _TICKS = 40, 4, 5
_TAIL = 0.003
"""This share of each class, at either end, is gathered in the axis's first and last bin."""
_ROWS_OF_A_GRADE = 5
_SKEWED = 200
_LANDMARKS = (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999)


@dataclass(frozen=True, eq=False)
class ScoreAxis:
    """`edges` lie between bins of equal width. All values are on the scale that rises with risk.

    Thresholds are round numbers, or grades that many rows share, and never a list of rows' scores.
    """

    edges: np.ndarray
    thresholds: np.ndarray
    ticks: list[tuple[float, float]]
    """Each is a place from 0 to 1, and the score there."""
    grades: np.ndarray | None = None
    """The scores, if there are so few different ones that each has a bin of its own."""

    @classmethod
    def of(cls, sweep: Sweep) -> ScoreAxis:
        scores = np.concatenate([sweep.positives.scores, sweep.negatives.scores])
        grades, rows = np.unique(scores, return_counts=True)
        if len(grades) <= min(_BINS, len(scores) / _ROWS_OF_A_GRADE):
            gaps = np.diff(grades, prepend=grades[0] - 1)
            for rare in np.flatnonzero(rows < _ROWS_OF_A_GRADE):
                grades[rare] = shortest((grades[rare] - gaps[rare] / 2, grades[rare]), grades[rare])
            ticks = [((place + 0.5) / len(grades), grade) for place, grade in enumerate(grades)]
            return cls(grades[1:], grades[1:], ticks[:: 1 + len(grades) // (_TICKS + 1)], grades)
        fine = _spread(*_ends(sweep), count=2 * _BINS * _THRESHOLDS_IN_A_BIN + 1)
        edges = fine[:: 2 * _THRESHOLDS_IN_A_BIN][1:-1]
        thresholds = np.unique([_roundest(fine, at, 1) for at in range(2, len(fine) - 1, 2)])
        marked = _ticks(fine)
        places = np.interp(marked, fine, np.linspace(0, 1, len(fine)))
        return cls(edges, thresholds, list(zip(places.tolist(), marked, strict=True)))

    def place(self, thresholds: np.ndarray) -> np.ndarray:
        """From 0 for flagging everybody to 1 for flagging nobody."""
        bins = len(self.edges) + 1
        if self.grades is not None:  # Between two grades, every threshold does the same.
            return np.searchsorted(self.grades, thresholds) / bins
        inside = np.interp(thresholds, self.edges, np.arange(1, bins) / bins)
        return np.where(np.isinf(thresholds), thresholds > 0, inside)

    def histogram(self, scores: SortedScores) -> list[float]:
        """The share of a class in each bin."""
        reaching = scores.reaching([-np.inf, *self.edges, np.inf]) / scores.total
        return np.abs(np.diff(reaching)).round(4).tolist()


def _ends(sweep: Sweep) -> tuple[float, float]:
    """The ends of the range that holds nearly all of each class."""
    ends = []
    for side in (sweep.positives, sweep.negatives):
        above = side.from_index(np.arange(len(side.scores))) / side.total
        ends += np.interp([1 - _TAIL, _TAIL], above[::-1], side.scores[::-1]).tolist()
    low, high = min(ends), max(ends)
    return (low, high) if low < high else (low - 1, high + 1)


def _spread(low: float, high: float, count: int) -> np.ndarray:
    """Even steps: in log odds for probabilities, and in logarithms for very skewed scores."""
    if low >= 0 and high <= 1:
        least = max(low, 1e-5 * high)
        return expit(np.linspace(logit(least), logit(min(high, 1 - 1e-4 * (1 - least))), count))
    if low > 0 and high > _SKEWED * low:
        return np.geomspace(low, high, count)
    if high <= 0 and (low >= -1 or (high < 0 and low < _SKEWED * high)):  # A reversed score.
        return -_spread(-high, -low, count)[::-1]
    return np.linspace(low, high, count)


def _ticks(values: np.ndarray) -> list[float]:
    low, high = values[[8, -9]]
    landmarks = [value for value in _LANDMARKS if low < value < high]
    if low > 0 and high < 1 and len(landmarks) >= 3:
        return landmarks[:: 1 + len(landmarks) // (_TICKS + 2)]
    reach = len(values) // _TICKS // 2
    return [_roundest(values, at, reach // 2) for at in range(reach, len(values), 2 * reach)]


def _roundest(values: np.ndarray, at: int, reach: int) -> float:
    """The number with the fewest digits that is within `reach` places of `values[at]`."""
    return shortest((values[at - reach], values[min(at + reach, len(values) - 1)]), values[at])
