"""What every threshold on one set of scores does, and the boundary of the feasible set."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from metrics.binary.confusion import Amount, Confusion, share
from metrics.binary.family import LinearMetric, RatioMetric, as_metric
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


FLAG_NOBODY, FLAG_EVERYBODY = math.inf, -math.inf
_TRIVIAL = {FLAG_NOBODY: "flag nobody", FLAG_EVERYBODY: "flag everybody"}
_RUN = 32


def threshold_to_json(threshold: float) -> float | str:
    """Strict JSON has no infinity, so the two trivial rules go by their names."""
    return _TRIVIAL.get(threshold, float(threshold))


def threshold_from_json(value: float | str) -> float:
    by_name = {name: threshold for threshold, name in _TRIVIAL.items()}
    return float(by_name.get(str(value), value))


@dataclass(frozen=True)
class Point:
    """A threshold rule, with its confusion matrix.

    It flags the scores from `threshold` up or, if `reversed`, the others. The threshold may be
    FLAG_NOBODY or FLAG_EVERYBODY.

    Examples
    --------
    >>> Point(0.5, Confusion(tp=2, fp=1, fn=0, tn=1)).flags([0.2, 0.5]).tolist()
    [False, True]
    """

    threshold: float
    confusion: Confusion
    reversed: bool = False

    @property
    def name(self) -> str | None:
        """The name of a rule that flags nobody or everybody."""
        return _TRIVIAL.get(self.threshold)

    def flags(self, scores: ArrayLike) -> np.ndarray:
        return (np.asarray(scores) >= self.threshold) != self.reversed


@dataclass(frozen=True, eq=False)
class Boundary:
    """The convex hull of the threshold rules, and its reflection through the centre.

    Whatever lies between corners is a random mixture of rules. Make one with `from_scores`.

    Parameters
    ----------
    thresholds : array of shape (n_corners,)
        The lowest score that each corner flags.
    upper : Confusion of arrays of shape (n_corners,)
        The corners, from flagging nobody to flagging everybody.

    Examples
    --------
    >>> boundary = Boundary.from_scores([0, 0, 1, 1], [0.2, 0.6, 0.6, 0.9])
    >>> boundary.best("f1")
    Point(threshold=0.6, confusion=Confusion(tp=2, fp=1, fn=0, tn=1), reversed=False)
    """

    thresholds: np.ndarray
    upper: Confusion

    @classmethod
    def from_scores(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        pos_label: Any = None,
    ) -> Boundary:
        """The boundary of one model's scores.

        Parameters
        ----------
        y_true : array of shape (n_samples,)
        y_score : array of shape (n_samples,)
            Finite, and higher for likelier positives.
        sample_weight : array of shape (n_samples,), default=None
        pos_label : label, default=None
            Needed for other labels than 0 and 1, or −1 and 1.
        """
        return cls.from_sweep(Sweep.from_scores(y_true, y_score, sample_weight, pos_label))

    @classmethod
    def from_sweep(cls, sweep: Sweep) -> Boundary:
        if not (sweep.positives.total > 0 and sweep.negatives.total > 0):
            raise ValueError("The outcomes hold only one class. A boundary needs cases of both.")
        # A corner lies at a positive's score: lowering a threshold past negatives alone only harms.
        scores = sweep.positives.scores
        # Counting at each of them costs as much as the sort. So draw a rough hull first, and skip
        # each run of scores whose most hits and fewest false alarms together fall short of it.
        marks = scores[::_RUN]
        rough = cls._hull(sweep, marks).upper
        most_tp = sweep.positives.reaching(marks)
        fewest_fp = sweep.negatives.reaching(np.append(marks[1:], FLAG_NOBODY))
        promising = most_tp >= np.interp(fewest_fp, rough.fp, rough.tp) * (1 - 1e-9)
        in_promising_run = promising.repeat(_RUN)[: len(scores)]
        return cls._hull(sweep, scores[in_promising_run])

    @classmethod
    def _hull(cls, sweep: Sweep, rising: np.ndarray) -> Boundary:
        """The hull of the rules at these thresholds, and of the two trivial rules."""
        fp = sweep.negatives.reaching(rising)
        # No corner lies where lowering the threshold further would cost no false alarm.
        lowest_of_its_fp = np.append(True, fp[1:] != fp[:-1])
        kept = np.flatnonzero(lowest_of_its_fp)[::-1]
        thresholds = np.concatenate([[FLAG_NOBODY], rising[kept], [FLAG_EVERYBODY]])
        tp = sweep.positives.reaching(thresholds)
        fp = np.concatenate([[0], fp[kept], [sweep.negatives.total]])
        if fp[-2] == fp[-1]:  # The lowest threshold already flags every negative.
            thresholds, tp, fp = (np.delete(values, -2) for values in (thresholds, tp, fp))
        # Along a convex hull the share of positives falls from edge to edge. Making it fall is
        # isotonic regression, whose blocks are therefore the hull's edges.
        step = np.diff(tp) + np.diff(fp)
        moves = np.flatnonzero(step > 0)  # A weight can be too small to change a sum.
        positive_shares = np.diff(tp)[moves] / step[moves]
        fit = isotonic_regression(positive_shares, weights=step[moves], increasing=False)
        corners = np.append(moves[fit.blocks[:-1]], len(step))
        return cls._from_corners(thresholds[corners], tp[corners], fp[corners])

    @classmethod
    def _from_corners(cls, thresholds: np.ndarray, tp: np.ndarray, fp: np.ndarray) -> Boundary:
        return cls(thresholds, Confusion(tp, fp, tp[-1] - tp, fp[-1] - fp))

    def __len__(self) -> int:
        return len(self.thresholds)

    def __getitem__(self, corner: int) -> Point:
        return Point(float(self.thresholds[corner]), self.upper[corner])

    @property
    def lower(self) -> Confusion:
        """The corners of the lower boundary: those of the upper, with every decision reversed."""
        return self.upper.reversed()

    @property
    def prevalence(self) -> float:
        return float(self.upper[0].prevalence)

    @property
    def separation(self) -> float:
        """The largest recall less false alarm rate (Youden's J): 0 without signal, at most 1."""
        return float(np.max(self.upper.recall - self.upper.false_alarm_rate))

    def best(self, metric: str | RatioMetric) -> Point:
        """The best rule. A ratio of linear functions peaks at a corner, so this is exact."""
        metric = as_metric(metric)
        corners = Confusion(*map(np.append, self.upper, self.lower))
        _, (d0, d1, d2) = metric.reduced(self.prevalence)
        rates = corners.per(1)
        denominators = d0 + d1 * rates.tp + d2 * rates.flagged
        if denominators.min() < -1e-9 and denominators.max() > 1e-9:
            raise ValueError(
                "This metric has no best rule, because its denominator passes through zero. "
                "Give the denominator weights of one sign."
            )
        values = metric(corners)
        if np.isnan(values).all():
            raise ValueError("This metric is undefined for every rule. Check its denominator.")
        # Upper corners come first, so that a plain rule wins a tie with a reversed one.
        best = np.nanmax(values)
        first_best = int(np.argmax(values >= best - 1e-13 * abs(best)))
        reverse, corner = divmod(first_best, len(self))
        return Point(self[corner].threshold, corners[first_best], bool(reverse))

    def at_angle(self, angle: float) -> Point:
        """The point that is best for weights (cos θ, sin θ) on (TP, TN), with θ in radians."""
        return self.best(LinearMetric.from_angle(angle))

    def at_prevalence(self, prevalence: float) -> Boundary:
        """The same rules where the condition is more or less common."""
        return Boundary(self.thresholds, self.upper.at_prevalence(prevalence))

    def probability(self, scores: ArrayLike) -> np.ndarray:
        """Calibrate isotonically: return the share of positives on each score's edge."""
        positive_shares = share(np.diff(self.upper.tp), np.diff(self.upper.flagged))
        # The thresholds fall, and a search needs them rising.
        edge = np.searchsorted(-self.thresholds[1:], -np.asarray(scores, dtype=float))
        return positive_shares[edge]

    def contains(self, confusion: Confusion, tolerance: float = 1e-9) -> Amount:
        """Whether some mixture of rules has this recall and this false alarm rate."""
        x, y = self.upper.false_alarm_rate, self.upper.recall
        inside = np.ones(np.shape(confusion.tp), dtype=bool)
        for side in (confusion, confusion.reversed()):
            most_recall = np.interp(side.false_alarm_rate + tolerance, x, y)
            inside &= side.recall <= most_recall + tolerance
        return inside[()]

    def to_dict(self) -> dict[str, Any]:
        return {
            "thresholds": [threshold_to_json(value) for value in self.thresholds],
            "tp": self.upper.tp.tolist(),
            "fp": self.upper.fp.tolist(),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Boundary:
        thresholds = np.array([threshold_from_json(value) for value in data["thresholds"]])
        return cls._from_corners(thresholds, np.array(data["tp"]), np.array(data["fp"]))
