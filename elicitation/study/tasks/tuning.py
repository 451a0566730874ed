"""What the out-of-fold scores say about rules. The held-out rows are never looked at here.

The rows are sorted once, so that no later question needs a pass over them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from elicitation.errors import InputError, refusals
from elicitation.study.models.scored import DataSummary, ScoredRows, ScoreSource
from elicitation.study.storage.documents import Metric
from elicitation.study.tasks.rules import GainRule, ThresholdRule, as_matrix
from metrics import FLAG_EVERYBODY, FLAG_NOBODY, Boundary, Confusion, RatioMetric
from metrics.confusion import Amount
from metrics.multiclass import as_matrix_metric, confusion_matrix
from metrics.reweighting import reweight
from metrics.sweep import Sweep

_MOST_CUTS, _MOST_ROWS_A_CLASS = 5000, 5000


def require_suited(metric: Metric, classes: int) -> None:
    if classes == 2 and not isinstance(metric, RatioMetric):
        raise InputError("This metric is for many classes, but the outcome has two. Use another.")
    if classes > 2 and isinstance(metric, RatioMetric):
        raise InputError(
            f"This metric is for two classes, but the outcome has {classes}. Choose which "
            "values count as positive (--positive), or a metric such as g_mean (--metric)."
        )


class Cuts:
    """Every threshold on one scorer's scores."""

    def __init__(self, scoring: DataSummary, scores: ScoredRows, index: int) -> None:
        self.scorer = scoring.scorers[index]
        self.sweep = Sweep.from_scores(scores.y, scores.values[:, index], scores.tuning)
        self._reversed = self.scorer.name in scoring.settings.reverse
        positives = np.unique(self.sweep.positives.scores)
        spread = positives[:: math.ceil(len(positives) / _MOST_CUTS)]
        self.thresholds = np.union1d(spread, self.scorer.boundary.thresholds)[::-1]
        """The inner thresholds worth trying, from flagging nobody to flagging everybody."""
        self.confusions = self.sweep.at(self.thresholds)

    def cut(self, rising: float) -> ThresholdRule:
        if not self._reversed:
            return ThresholdRule(float(rising), self.scorer.name)
        return ThresholdRule(
            float(0 - rising if math.isfinite(rising) else rising), self.scorer.name, "<="
        )

    def rounded(self, cut: ThresholdRule) -> ThresholdRule:
        """The cut with the fewest digits that decides these rows as `cut` does."""
        for digits in range(1, 16):
            shorter = float(Context(digits, ROUND_FLOOR).create_decimal(repr(cut.rising)))
            if self.sweep.at(shorter) == self.sweep.at(cut.rising):
                return self.cut(shorter)
        return cut

    @cached_property
    def range(self) -> tuple[float, float]:
        """The lowest and the highest score, on their own scale."""
        ends = np.r_[self.sweep.positives.scores[[0, -1]], self.sweep.negatives.scores[[0, -1]]]
        ends = -ends if self._reversed else ends
        return float(ends.min()), float(ends.max())


@dataclass(frozen=True)
class TwoClassTuning:
    """The rules of a two-class study, at its own prevalence or at another."""

    cuts: dict[str | None, Cuts]
    prevalence: float

    def at(self, prevalence: float | None) -> TwoClassTuning:
        return TwoClassTuning(self.cuts, prevalence or self.prevalence)

    def only(self, score: str | None) -> TwoClassTuning:
        return TwoClassTuning({score: self.cuts[score]}, self.prevalence) if score else self

    def boundary(self, score: str | None) -> Boundary:
        return self.cuts[score].scorer.boundary.at_prevalence(self.prevalence)

    def confusion(self, rule: ThresholdRule) -> Confusion:
        return self.cuts[rule.score].sweep.at(rule.rising).at_prevalence(self.prevalence)

    def matrix(self, rule: ThresholdRule) -> np.ndarray:
        return as_matrix(self.confusion(rule))

    def best(self, metric: Metric) -> ThresholdRule:
        """The best rule of the best scorer."""
        require_suited(metric, 2)
        assert isinstance(metric, RatioMetric)
        rules = [self._best_of(cuts, metric) for cuts in self.cuts.values()]
        if len(rules) == 1:
            return rules[0]
        return rules[np.nanargmax([metric(self.confusion(rule)) for rule in rules])]

    def _best_of(self, cuts: Cuts, metric: RatioMetric) -> ThresholdRule:
        if cuts.scorer.name is None and metric.is_linear:
            # Remark 5. A calibrated model's δ* is steadier than the boundary's best corner.
            delta, reverse = metric.threshold(self.prevalence)
            if not reverse and 0 < delta < 1:
                return cuts.cut(self._rebased(delta, cuts.scorer, -1))
        with refusals():
            point = self.boundary(cuts.scorer.name).best(metric)
        if point.reversed:
            raise InputError(
                "This metric rewards errors: its best rule flags the least likely cases. "
                "Larger must be better, so change the sign of its numerator."
            )
        return cuts.cut(point.threshold)

    def best_for_ratios(self, ratios: np.ndarray) -> Confusion:
        """What `best` gives for each of an array of cost ratios, all at once."""
        if cuts := self.cuts.get(None):
            thresholds = self._rebased(1 / (1 + ratios), cuts.scorer, -1)
            return cuts.sweep.at(thresholds).at_prevalence(self.prevalence)
        corners = zip(*(self.boundary(score).upper for score in self.cuts), strict=True)
        every = Confusion(*map(np.hstack, corners))
        return every[np.argmin(ratios[..., None] * every.fn + every.fp, axis=-1)]

    def _rebased(self, probability: Amount, scorer: ScoreSource, direction: int) -> Amount:
        """Carry a probability from the study's prevalence to this one (1), or back (−1)."""
        shift = logit(self.prevalence) - logit(scorer.boundary.prevalence)
        return probability if abs(shift) < 1e-9 else expit(logit(probability) + direction * shift)

    def default(self, score: str | None) -> ThresholdRule:
        """The cut of 0.5. Scores that are not probabilities are cut where theirs would be 0.5."""
        cuts = self.cuts[score]
        if cuts.range[0] >= 0 and cuts.range[1] <= 1:
            return ThresholdRule(0.5, score, cuts.cut(0).flag_when)
        return cuts.cut(self.boundary(score).best("accuracy").threshold)

    def trivial(self, score: str | None) -> tuple[ThresholdRule, ThresholdRule]:
        return self.cuts[score].cut(FLAG_NOBODY), self.cuts[score].cut(FLAG_EVERYBODY)

    def implied_ratio(self, rule: ThresholdRule) -> float:
        """The cost ratio at which a case right on this cut is as well flagged as not."""
        if rule.score is None:
            chance = self._rebased(np.clip(rule.threshold, 0, 1), self.cuts[None].scorer, 1)
        else:
            chance = float(self.boundary(rule.score).probability(rule.rising))
        return float(1 / chance - 1) if chance > 0 else math.inf

    def changed(self, one: ThresholdRule, other: ThresholdRule) -> float:
        """The share of cases that two cuts decide differently; on two scorers, at least that."""
        return float(abs(self.confusion(one).per(1).flagged - self.confusion(other).per(1).flagged))


class ManyClassTuning:
    """The rules of a study of many classes. A large class is stood in for by a sample."""

    def __init__(self, scores: ScoredRows) -> None:
        self.classes, rng = scores.values.shape[1], np.random.default_rng(0)
        members = (np.flatnonzero(scores.tuning * (scores.y == c)) for c in range(self.classes))
        rows = np.concatenate([rng.permutation(rows)[:_MOST_ROWS_A_CLASS] for rows in members])
        self._y, self._p, weights = scores.y[rows], scores.values[rows], scores.tuning[rows]
        scale = np.bincount(scores.y, scores.tuning) / np.bincount(self._y, weights)
        self._weights = weights * scale[self._y]

    def matrix(self, rule: GainRule) -> np.ndarray:
        return confusion_matrix(self._y, rule.decide(self._p), self.classes, self._weights)

    def best(self, metric: Metric) -> GainRule:
        """One fixed rule, never a random mixture, so that a case always gets the same decision."""
        require_suited(metric, self.classes)
        with refusals():
            metric = as_matrix_metric(metric, self.classes)
            found = reweight(metric, self._p, self._y, self._weights, steps=100, mixture=False)
        return GainRule.of(found.gains[0])

    def default(self) -> GainRule:
        return GainRule.of(np.eye(self.classes))

    def changed(self, one: GainRule, other: GainRule) -> float:
        return float(
            np.average(one.decide(self._p) != other.decide(self._p), weights=self._weights)
        )


def tuning_of(scoring: DataSummary, scores: ScoredRows) -> TwoClassTuning | ManyClassTuning:
    if scoring.many_classes:
        return ManyClassTuning(scores)
    cuts = {s.name: Cuts(scoring, scores, index) for index, s in enumerate(scoring.scorers)}
    return TwoClassTuning(cuts, scoring.scorers[0].boundary.prevalence)
