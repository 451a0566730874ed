"""The linked picture: the feasible set, the two classes' scores on one axis, and the counts."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup
from scipy.special import expit, logit

from elicitation.study.rules.choose_threshold import ThresholdChooser, shortest
from elicitation.study.rules.safety import SafetyMargin
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.views.geometry.picture import angles, corners, picture, points, words_of
from elicitation.views.kit.markup import paragraph
from elicitation.views.kit.numerals import about, amount, typed
from elicitation.views.result.rule_words import ColumnOf, threshold_spelled
from metrics import FLAG_EVERYBODY, FLAG_NOBODY, Boundary, Confusion, Constraints
from metrics.binary.boundary import SortedScores, Sweep
from metrics.decisions.decision import PASS_OR_FLAG
from metrics.decisions.limits import NO_LIMITS, Limit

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
        """Return each threshold's place, from 0 for flagging everybody to 1 for nobody."""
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
    """Return even steps: of log odds for probabilities, and of logarithms for skewed scores."""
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


@dataclass(frozen=True, eq=False)
class Scores:
    """Cases with their scores, on the scale that rises with risk.

    `probability` calibrates a score. `spell` writes one on its own scale, where a `reversed` score
    falls with risk. With a `prevalence`, the counts are scaled to it.
    """

    sweep: Sweep
    probability: Callable[[np.ndarray], Any] = np.asarray
    name: str = "probability"
    spell: Callable[[float], str] = typed
    reversed: bool = False
    prevalence: float | None = None

    @classmethod
    def of(
        cls,
        tuning: ThresholdChooser,
        score: str | None,
        column_of: ColumnOf,
        sweep: Sweep | None = None,
    ) -> Scores:
        """One of a study's scores: on the tuning rows, or else on the rows of `sweep`."""
        scale = tuning.by_score[score]
        return cls(
            sweep or scale.sweep,
            partial(tuning.probability, score),
            quoted(score) if score else "probability",
            lambda value: threshold_spelled(scale.at(value).shown, score, column_of),
            scale.reversed,
            None if sweep else tuning.prevalence,
        )

    def scaled(self, rules: Confusion) -> Confusion:
        return rules.at_prevalence(self.prevalence) if self.prevalence else rules


@dataclass(frozen=True, eq=False)
class LinkedPicture:
    """The picture opens on a `threshold` and a cost `ratio`, with counts out of `total`.

    `caption` says which rows these are, `name` what the rule is called, and `classifier` what kind
    of rule it is. `follows` is whether the ratio alone set the threshold. `interval` is the ratio's
    range, and `trade_off` the ratio as the page words it. `marks` are other rules, and `others`
    the boundaries of other scores. An `adjustable` picture offers other axes, and a button that
    hands a threshold to the page. `expected` replaces the counts at the rule's own threshold, where
    the page has a better estimate of them. What breaks the `limits` is shaded.
    """

    scores: Scores
    threshold: float
    ratio: float
    wording: Wording
    caption: str
    total: float = 1000
    name: str = "this rule"
    classifier: str = "plug-in classifier"
    follows: bool = True
    interval: tuple[float, float] | None = None
    trade_off: str = ""
    marks: Mapping[str, Confusion] = field(default_factory=dict)
    others: Mapping[str, Boundary] = field(default_factory=dict)
    adjustable: bool = False
    expected: Confusion | None = None
    limits: Constraints = NO_LIMITS
    margin: SafetyMargin | None = None

    def draw(self) -> Markup:
        return picture("linked", self.data(), paragraph(self._in_words()))

    def data(self) -> dict[str, Any]:
        scores, total, axis = self.scores, self.total, ScoreAxis.of(self.scores.sweep)
        thresholds = np.union1d(axis.thresholds, [FLAG_EVERYBODY, self.threshold, FLAG_NOBODY])
        boundary, margin = Boundary.from_sweep(scores.sweep), self.margin
        return {
            "boundary": corners(
                boundary.at_prevalence(scores.prevalence or boundary.prevalence), total
            ),
            "stops": self._stops(thresholds, axis),
            "start": int(np.searchsorted(thresholds, self.threshold)),
            "angle": self._angle,
            "range": self.interval and angles(self.interval),
            "bins": {
                "positives": axis.histogram(scores.sweep.positives),
                "negatives": axis.histogram(scores.sweep.negatives),
            },
            "ticks": [(place, scores.spell(value)) for place, value in axis.ticks],
            "score": f"{'Lower' if scores.reversed else 'Higher'} {scores.name} →",
            "marks": [{"name": k, "rule": points(c, total)} for k, c in self.marks.items()],
            "others": [{"name": k, "boundary": corners(b, total)} for k, b in self.others.items()],
            "limits": [_weights(limit) for limit in self.limits.limits(PASS_OR_FLAG)],
            "aims": [_weights(replace(margin.limit, bound=margin.aim))] if margin else [],
            "words": words_of(self.wording),
            "caption": self.caption,
            "name": self.name,
            "classifier": self.classifier,
            "follows": self.follows,
            "trade_off": self.trade_off,
            "adjustable": self.adjustable,
        }

    @property
    def _angle(self) -> float:
        return math.atan2(1, max(float(np.nan_to_num(self.ratio)), 0))

    @property
    def _counts(self) -> Confusion:
        return self.expected or self.scores.scaled(self.scores.sweep.at(self.threshold))

    def _stops(self, thresholds: np.ndarray, axis: ScoreAxis) -> list[dict[str, Any]]:
        """What each threshold does. The first flags everybody, and the last nobody."""
        probabilities = np.clip([0, *self.scores.probability(thresholds[1:-1]), 1], 0, 1)
        rules = points(self.scores.scaled(self.scores.sweep.at(thresholds)), self.total)
        rules[int(np.searchsorted(thresholds, self.threshold))] = points(self._counts, self.total)
        columns = thresholds.tolist(), axis.place(thresholds), probabilities, rules
        return [
            {
                "threshold": threshold if math.isfinite(threshold) else None,
                "place": round(float(place), 4),
                "probability": float(f"{probability:.6g}"),
                "rule": rule,
                "words": self._rule_in_words(threshold),
            }
            for threshold, place, probability, rule in zip(*columns, strict=True)
        ]

    def _rule_in_words(self, threshold: float) -> str:
        scores, flag = self.scores, self.wording.actions.flagging
        if math.isinf(threshold):
            return f"{flag} {'nobody' if threshold == FLAG_NOBODY else 'everybody'}"
        return (
            f"{flag} if {scores.name} {'≤' if scores.reversed else '≥'} {scores.spell(threshold)}"
        )

    def _in_words(self) -> str:
        on_tp, on_tn = round(math.cos(self._angle), 9), round(math.sin(self._angle), 9)
        tp, fp, fn, tn = self._counts.per(self.total)
        return (
            f"θ = {math.degrees(self._angle):.1f}° → {about(on_tp)}·TP + {about(on_tn)}·TN → "
            f"threshold {about(on_tn / (on_tp + on_tn))} → {self.classifier}. "
            f"TP {amount(tp)}, FN {amount(fn)}, FP {amount(fp)}, TN {amount(tn)}. {self.caption}"
        )


def _weights(limit: Limit) -> dict[str, float]:
    """Return weights on the four counts whose sum is positive where the limit is broken."""
    excess = (limit.numerator - limit.bound * limit.denominator)[0]
    return asdict(Confusion.from_matrix(-excess if limit.is_floor else excess))
