"""What every threshold on one set of scores does."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from metrics.binary.confusion import Amount, Confusion
from metrics.labels import checked_weights, is_positive


def checked_rows(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None, pos_label: Any = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Whether each row is positive, its score and its weight, as arrays of one length."""
    positive, scores = is_positive(y_true, pos_label), np.asarray(y_score, dtype=float)
    if scores.shape != positive.shape:
        raise ValueError(
            f"There are {len(positive)} outcomes, but the scores have shape {scores.shape}. "
            "Give one score for each outcome."
        )
    return positive, scores, checked_weights(sample_weight, len(positive))


@dataclass(frozen=True, eq=False)
class SortedScores:
    """One class's scores, rising. `tail[i]` is the weight of `scores[i:]`, if there are weights."""

    scores: np.ndarray
    tail: np.ndarray | None = None

    @classmethod
    def among(cls, scores: np.ndarray, weights: np.ndarray | None, rows: np.ndarray) -> Self:
        if weights is None:
            chosen = scores.compress(rows)
            chosen.sort()
            return cls(chosen)
        rows = rows & (weights > 0)
        order = np.argsort(scores[rows])
        from_the_top = weights[rows][order][::-1]
        tail = np.cumsum(from_the_top)[::-1]
        return cls(scores[rows][order], np.append(tail, 0.0))

    def from_index(self, index: Amount) -> Amount:
        return len(self.scores) - index if self.tail is None else self.tail[index]

    def reaching(self, threshold: ArrayLike) -> Amount:
        return self.from_index(np.searchsorted(self.scores, threshold))

    @property
    def total(self) -> Amount:
        return self.from_index(0)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The two classes' scores, sorted apart, so that any threshold is two binary searches away.

    >>> Sweep.from_scores([0, 0, 1], [0.2, 0.5, 0.5]).at(0.5)
    Confusion(tp=1, fp=1, fn=0, tn=1)
    """

    positives: SortedScores
    negatives: SortedScores

    @classmethod
    def from_scores(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        sample_weight: ArrayLike | None = None,
        pos_label: Any = None,
    ) -> Self:
        positive, scores, weights = checked_rows(y_true, y_score, sample_weight, pos_label)
        sides = [SortedScores.among(scores, weights, rows) for rows in (positive, ~positive)]
        # Sorting sends NaN and the infinities to the ends.
        if any(len(side.scores) and not np.isfinite(side.scores[[0, -1]]).all() for side in sides):
            raise ValueError("Some scores are missing or infinite. Leave those rows out.")
        return cls(*sides)

    def at(self, threshold: ArrayLike) -> Confusion:
        """The result of flagging `score >= threshold`, for one threshold or an array of them."""
        tp, fp = self.positives.reaching(threshold), self.negatives.reaching(threshold)
        return Confusion(tp, fp, self.positives.total - tp, self.negatives.total - fp)[()]

    def auc(self) -> float:
        """The probability that a positive case outscores a negative one, ties counting half."""
        scores, others = self.positives.scores, self.negatives
        tails = self.positives.from_index(np.arange(len(scores) + 1))
        weights = -np.diff(tails)
        as_high, higher = others.reaching(scores), others.reaching(np.nextafter(scores, np.inf))
        pairs_lost = weights @ (as_high + higher) / 2
        return float(1 - pairs_lost / self.positives.total / others.total)
