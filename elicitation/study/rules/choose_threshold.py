"""Where a threshold is chosen. Each source's scores are sorted once, and then only searched."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np
from scipy.special import expit, logit

from elicitation.errors import InputError, refusals
from elicitation.lazy import lazy
from elicitation.study.models.scored import ScoredTable
from elicitation.study.rules.rules import ThresholdRule
from metrics import FLAG_EVERYBODY, FLAG_NOBODY, Boundary, Confusion, Constraints, RatioMetric
from metrics.binary.boundary import Sweep
from metrics.binary.calibration import FARTHEST_SCORE, ChanceCurve
from metrics.binary.confusion import Amount
from metrics.decisions.confidence import variance_of_sum
from metrics.decisions.enforce_limits import OutOfReach, best_within
from metrics.decisions.limits import NO_LIMITS
from metrics.decisions.tally import Tally

_MOST_THRESHOLDS = 5000
_DIGITS_OF_A_PROBABILITY = 3


def cheapest_threshold(scores: np.ndarray, extra_costs: np.ndarray) -> float:
    """The threshold at which the rows from there up have the least extra cost in all."""
    distinct, place = np.unique(scores, return_inverse=True)
    from_the_top = np.cumsum(np.bincount(place, extra_costs)[::-1])
    thresholds = [FLAG_NOBODY, *distinct[:0:-1].tolist(), FLAG_EVERYBODY]
    return thresholds[int(np.argmin([0, *from_the_top]))]


class ScoreThresholds:
    """Thresholds here are on the rising scale, on which high always means positive."""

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
    def candidates(self) -> np.ndarray:
        """Those worth trying, from flagging nobody to flagging everybody."""
        positives = np.unique(self.sweep.positives.scores)
        spread = positives[:: math.ceil(len(positives) / _MOST_THRESHOLDS)]
        return np.union1d(spread, self.source.boundary.thresholds)[::-1]

    @lazy
    def confusions(self) -> Confusion:
        return self.sweep.at(self.candidates)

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
    def design_effect(self) -> float:
        """How far groups, and runs in time, raise the variance of the calibration."""
        (y, scores, weights), rows = self.tuning_rows, self._scored
        terms, cases = weights * (y - self.curve(scores)), weights if self.counts else 1.0
        units = rows.units[rows.tuning > 0] if rows.units.max() + 1 < len(rows.units) else None
        order = None if rows.order is None else rows.order[rows.tuning > 0]
        if units is None and order is None:
            return 1.0
        independent = variance_of_sum(terms, cases) or np.inf
        return max(variance_of_sum(terms, cases, units, order) / independent, 1)

    @lazy
    def expected(self) -> Sweep:
        """As `sweep`, but with each row counted as positive by its probability."""
        _, scores, _ = self.tuning_rows
        weights = self._scored.at_prevalence(self._scored.tuning, self.curve_prevalence)
        weights, p = weights[weights > 0], self.curve(scores)
        y = np.repeat([1, 0], len(scores))
        split = np.concatenate([weights * p, weights * (1 - p)])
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
        if math.isclose(rising, short := float(f"{rising:.6g}"), rel_tol=1e-13):
            return self._rule(short, short)  # Arithmetic has made 0.14900000000000002 of 0.149.
        gap = gap_around(rising, self.every_score)
        return self._rule(rising, shortest(gap, rising, _DIGITS_OF_A_PROBABILITY))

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


@dataclass(frozen=True)
class ThresholdChooser:
    """The thresholds of a two-class study, at its own prevalence or at another."""

    by_score: dict[str | None, ScoreThresholds]
    prevalence: float

    @classmethod
    def of(cls, table: ScoredTable) -> ThresholdChooser:
        sources = table.summary.sources
        each = {source.name: ScoreThresholds(table, index) for index, source in enumerate(sources)}
        return cls(each, sources[0].boundary.prevalence)

    def at(self, prevalence: float | None) -> ThresholdChooser:
        return replace(self, prevalence=prevalence or self.prevalence)

    def only(self, score: str | None) -> ThresholdChooser:
        return replace(self, by_score={score: self.by_score[score]}) if score else self

    def boundary(self, score: str | None) -> Boundary:
        return self.by_score[score].source.boundary.at_prevalence(self.prevalence)

    def confusion(self, rule: ThresholdRule) -> Confusion:
        return self.by_score[rule.score].sweep.at(rule.rising).at_prevalence(self.prevalence)

    def expected(self, rule: ThresholdRule) -> Confusion:
        """As `confusion`, but with each row counted as positive by its probability."""
        return self.by_score[rule.score].expected.at(rule.rising).at_prevalence(self.prevalence)

    def best(self, metric: RatioMetric, constraints: Constraints = NO_LIMITS) -> ThresholdRule:
        """The best rule of the best source, among those that keep to the constraints."""
        rule = self._best_of(
            [self._best_on(thresholds, metric) for thresholds in self.by_score.values()], metric
        )
        if constraints.allow(self.confusion(rule)):
            return rule
        allowed = [
            self._best_within(thresholds, metric, constraints)
            for thresholds in self.by_score.values()
        ]
        if not any(allowed):
            raise self._impossible(constraints)
        return self._best_of([rule for rule in allowed if rule], metric)

    def _best_of(self, rules: list[ThresholdRule], metric: RatioMetric) -> ThresholdRule:
        if len(rules) == 1:
            return rules[0]
        values = [metric(self.confusion(rule)) for rule in rules]
        return rules[int(np.argmax(np.nan_to_num(values, nan=-np.inf)))]

    def _best_on(self, thresholds: ScoreThresholds, metric: RatioMetric) -> ThresholdRule:
        if metric.is_linear:
            # Remark 5. A threshold on calibrated probabilities is steadier than the best corner.
            delta, reverse = metric.threshold(self.prevalence)
            if not reverse and 0 < delta < 1:
                rising = self._rising_at(thresholds, delta)
                return (
                    thresholds.at(rising)
                    if thresholds.are_probabilities
                    else thresholds.near(rising)
                )
        with refusals("metric"):
            corner = self.boundary(thresholds.source.name).best(metric)
        if corner.reversed:
            raise InputError(
                "This metric rewards errors: its best rule flags the least likely cases.",
                "Larger must be better, so change the sign of its numerator.",
                "metric",
            )
        return thresholds.near(corner.threshold)

    def _best_within(
        self, thresholds: ScoreThresholds, metric: RatioMetric, constraints: Constraints
    ) -> ThresholdRule | None:
        confusions = thresholds.confusions.at_prevalence(self.prevalence)
        finds_something = np.flatnonzero(confusions.flagged > 0)
        rules = confusions[finds_something]
        try:
            best = best_within(Tally.of_confusion(rules), metric(rules), constraints)
        except OutOfReach:
            return None
        return thresholds.near(thresholds.candidates[finds_something[best]])

    def _rising_at(self, thresholds: ScoreThresholds, probability: float) -> float:
        """The rising threshold at which a case has this probability."""
        on_the_curve = float(rebased(probability, self.prevalence, thresholds.curve_prevalence))
        if thresholds.are_probabilities:
            return on_the_curve - thresholds.reversed
        return thresholds.curve.cut_for(on_the_curve)

    def probability(self, score: str | None, rising: Amount) -> Amount:
        """The probability of a case with this rising score."""
        thresholds = self.by_score[score]
        return rebased(thresholds.curve(rising), thresholds.curve_prevalence, self.prevalence)

    def best_for_ratios(self, ratios: np.ndarray) -> Confusion:
        """The least that each of an array of cost ratios can cost, on any source's boundary."""
        corners = zip(*(self.boundary(score).upper for score in self.by_score), strict=True)
        every = Confusion(*map(np.hstack, corners))
        return every[np.argmin(ratios[..., None] * every.fn + every.fp, axis=-1)]

    def chosen_for_ratios(self, score: str | None, ratios: np.ndarray) -> Confusion:
        """What `best` does on one source for each of an array of cost ratios, all at once."""
        thresholds = self.by_score[score]
        rising = np.vectorize(lambda ratio: self._rising_at(thresholds, 1 / (1 + ratio)))(ratios)
        return thresholds.sweep.at(rising).at_prevalence(self.prevalence)

    def default(self, score: str | None) -> ThresholdRule:
        """The threshold 0.5 or, on scores of another scale, the most accurate one."""
        thresholds = self.by_score[score]
        lowest, highest = thresholds.range
        if lowest >= 0 and highest <= 1:
            return thresholds.at(-0.5 if thresholds.reversed else 0.5)
        return thresholds.near(self.boundary(score).best("accuracy").threshold)

    def trivial(self, score: str | None) -> dict[str, ThresholdRule]:
        at = self.by_score[score].at
        return {"Flag nobody": at(FLAG_NOBODY), "Flag everybody": at(FLAG_EVERYBODY)}

    def implied_ratio(self, rule: ThresholdRule) -> float:
        """The cost ratio at which a case right on this threshold is as well flagged as not."""
        probability = float(self.probability(rule.score, rule.rising))
        return 1 / probability - 1 if probability > 0 else math.inf

    def _impossible(self, constraints: Constraints) -> InputError:
        each = [
            thresholds.confusions.at_prevalence(self.prevalence)
            for thresholds in self.by_score.values()
        ]
        every = Confusion(*map(np.hstack, zip(*each, strict=True))).per(1)
        recall, most = constraints.recall_at_least, constraints.flagged_at_most
        rules = every[(every.flagged > 0) & Constraints(recall_at_least=recall).allow(every)]
        finding = f" that finds {100 * recall:.10g}%" if recall else ""
        if constraints.harms_at_most:
            why = "Fewer of one mistake always means more of the other."
        elif most is not None and rules.flagged.min() > most:
            fewest = f"{1000 * rules.flagged.min():,.1f} cases in 1,000"
            why = f"The most sparing rule{finding or ' that finds anything'} flags {fewest}."
        else:
            why = f"The best precision of a rule{finding} is {rules.precision.max():.1%}."
        return InputError(
            f"No rule can keep to this. {why}", "Loosen a limit, or get a better model."
        )


def rebased(probability: Amount, old: float, new: float) -> Amount:
    """A probability, carried from where the prevalence is `old` to where it is `new`."""
    shift = logit(new) - logit(old)
    return probability if abs(shift) < 1e-9 else expit(logit(probability) + shift)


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
