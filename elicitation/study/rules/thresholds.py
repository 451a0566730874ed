"""Every threshold on one source of scores. The rows are sorted once, and then only searched."""

import math

import numpy as np

from elicitation.lazy import lazy
from elicitation.study.models.scored import ScoredTable
from elicitation.study.rules.rounding import gap_around, shortest
from elicitation.study.rules.rules import ThresholdRule
from metrics import FLAG_EVERYBODY, FLAG_NOBODY, Confusion
from metrics.binary.calibration import FARTHEST_SCORE, ChanceCurve
from metrics.binary.sweep import Sweep

_MOST_CUTS = 5000
_DIGITS_OF_A_CHANCE = 3


def cheapest_threshold(scores: np.ndarray, extra_costs: np.ndarray) -> float:
    """The threshold at which the rows from there up have the least extra cost in all."""
    distinct, place = np.unique(scores, return_inverse=True)
    from_the_top = np.cumsum(np.bincount(place, extra_costs)[::-1])
    thresholds = [FLAG_NOBODY, *distinct[:0:-1].tolist(), FLAG_EVERYBODY]
    return thresholds[int(np.argmin([0, *from_the_top]))]


class ScoreThresholds:
    """Thresholds here are on the inner scale, on which high always means positive."""

    def __init__(self, table: ScoredTable, index: int) -> None:
        self._scored, self._settings = table.scored, table.summary.settings
        self._scores = self._scored.values[:, index]
        self.source = table.summary.sources[index]
        self.reversed = self.source.name in self._settings.reverse
        self.are_probabilities = self.source.name is None or self._settings.probabilities
        self.counts = bool(self._settings.counts)

    @lazy
    def sweep(self) -> Sweep:
        return Sweep.from_scores(self._scored.y, self._scores, self._scored.tuning)

    @lazy
    def thresholds(self) -> np.ndarray:
        """Those worth trying, from flagging nobody to flagging everybody."""
        positives = np.unique(self.sweep.positives.scores)
        spread = positives[:: math.ceil(len(positives) / _MOST_CUTS)]
        return np.union1d(spread, self.source.boundary.thresholds)[::-1]

    @lazy
    def confusions(self) -> Confusion:
        return self.sweep.at(self.thresholds)

    @lazy
    def curve(self) -> ChanceCurve:
        """From a score to its probability, where the prevalence is `curve_prevalence`."""
        if self.are_probabilities:
            return ChanceCurve((-1.0, 0.0) if self.reversed else (0.0, 1.0), (0.0, 1.0))
        y, scores, weights = self.tuning_rows
        return ChanceCurve.fit(y, scores, weights, counts=self.counts)

    @property
    def curve_prevalence(self) -> float:
        if self.are_probabilities:
            return self.source.boundary.prevalence
        return float(self.sweep.at(0).prevalence)

    @property
    def tuning_rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their outcomes, scores and weights."""
        used = self._scored.tuning > 0
        return self._scored.y[used], self._scores[used], self._scored.tuning[used]

    @lazy
    def expected(self) -> Sweep:
        """As `sweep`, but with each row counted as positive by its probability."""
        _, scores, _ = self.tuning_rows
        weights = self._scored.at_prevalence(self._scored.tuning, self.curve_prevalence)
        weights, chances = weights[weights > 0], self.curve(scores)
        y = np.repeat([1, 0], len(scores))
        split = np.concatenate([weights * chances, weights * (1 - chances)])
        return Sweep.from_scores(y, np.tile(scores, 2), split)

    @lazy
    def range(self) -> tuple[float, float]:
        """The lowest and the highest finite score, on their own scale."""
        scores = self.tuning_rows[1]
        finite = scores[np.abs(scores) < FARTHEST_SCORE]
        ends = [self._own(end) for end in (finite.min(), finite.max())] if len(finite) else [0, 0]
        return min(ends), max(ends)

    def at(self, rising: float) -> ThresholdRule:
        """The rule with exactly this threshold. It is shown in as few digits as the rows allow."""
        if math.isinf(rising):
            return self._rule(rising)
        gap = gap_around(rising, self.every_score)
        return self._rule(rising, shortest(gap, rising, _DIGITS_OF_A_CHANCE))

    def near(self, rising: float) -> ThresholdRule:
        """The rule with the shortest threshold that decides every row as this one does."""
        if math.isinf(rising):
            return self._rule(rising)
        gap = gap_around(rising, self.every_score)
        ends = [end for end in gap if abs(end) < FARTHEST_SCORE] or [0.0]
        return self._rule(shortest(gap, sum(ends) / len(ends)))

    def _rule(self, rising: float, rounded: float | None = None) -> ThresholdRule:
        return ThresholdRule(
            self._own(rising),
            self.source.name,
            "<=" if self.reversed else ">=",
            None if rounded is None else self._own(rounded),
        )

    def _own(self, rising: float) -> float:
        """On the score's own scale. The two trivial thresholds have none."""
        return float(0 - rising if self.reversed and math.isfinite(rising) else rising)

    @lazy
    def every_score(self) -> np.ndarray:
        """Held-out rows lend their scores to the rounding, but never their outcomes."""
        final = () if self._scored.final is None else self._scored.final
        scores = np.concatenate([self._scores, final])
        return np.unique(scores[~np.isnan(scores)])
