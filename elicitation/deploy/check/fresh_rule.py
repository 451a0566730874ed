"""What it would save to choose a rule again on new cases, with the same scores and metric."""

from dataclasses import dataclass, replace

import numpy as np

from elicitation.study.data.weights import at_prevalence, thinned
from elicitation.study.findings.evaluation import Interval, evaluate_together, interval_of
from elicitation.study.models.candidates import calibrate
from elicitation.study.rules.rows import KnownRows, Rows
from elicitation.study.rules.rules import CostRule, GainRule, Rule, ThresholdRule
from metrics import FLAG_NOBODY, ChanceCurve, Constraints, CostMetric, DecisionProblem, RatioMetric
from metrics.binary.calibration import FARTHEST_SCORE
from metrics.binary.confusion import share
from metrics.binary.sweep import Sweep
from metrics.decisions.costs import AMOUNT_ARGUMENTS
from metrics.decisions.regret import Metric, shortfall
from metrics.multiclass.reweighting import reweight

_FOLDS, _FEWEST_A_CLASS, _MOST_ROWS_A_CLASS, _MOST_CUTS = 5, 10, 10_000, 2000


@dataclass(frozen=True)
class Saving:
    """The share of the rule's cost that a fresh one would save, with its 90% interval."""

    share: float
    interval: Interval


def fresh_saving(
    rule: Rule, metric: Metric, constraints: Constraints, rows: KnownRows
) -> Saving | None:
    """Each row is decided by a rule chosen on the others, so no saving comes from hindsight.

    It is None if a class has too few rows, the rule has no cut, or no rule keeps to the limits.
    """
    folds = _folds(rows)
    sizes = np.bincount(rows.y, minlength=rows.shape[0])
    if sizes.min() < _FEWEST_A_CLASS or not isinstance(rule, ThresholdRule | CostRule | GainRule):
        return None
    fresh = np.empty(len(rows.y), dtype=int)
    for fold in range(_FOLDS):
        try:
            chosen = _chosen_again(rule, metric, constraints, _sample(rows, folds != fold))
        except ValueError:
            return None
        fresh[folds == fold] = chosen.decide(rows.subset(folds == fold))
    old, new = evaluate_together([rule.decide(rows), fresh], rows)
    saved = 1 - share(shortfall(metric, new.tally), shortfall(metric, old.tally))
    samples = 1 - share(shortfall(metric, new.samples), shortfall(metric, old.samples))
    return Saving(float(saved), interval_of(np.asarray(samples))) if np.isfinite(saved) else None


def _folds(rows: KnownRows) -> np.ndarray:
    units = np.arange(len(rows.y)) if rows.units is None else rows.units
    return np.random.default_rng(0).permutation(units.max() + 1)[units] % _FOLDS


def _sample(rows: KnownRows, among: np.ndarray) -> KnownRows:
    """As many rows of each class as a choice needs, weighted to the classes' true shares."""
    weights = thinned(rows.y, rows.weights * among, _MOST_ROWS_A_CLASS)
    if not np.bincount(rows.y, weights, rows.shape[0]).all():
        raise ValueError("A class is missing.")
    weights = at_prevalence(rows.y, weights, rows.prevalence)
    return replace(rows, weights=weights).subset(weights > 0)


def _chosen_again(rule: Rule, metric: Metric, constraints: Constraints, rows: KnownRows) -> Rule:
    if isinstance(rule, ThresholdRule) and isinstance(metric, RatioMetric):
        return _cut(rule, metric, constraints, rows)
    if isinstance(rule, CostRule) and isinstance(metric, CostMetric):
        return _costs(rule, metric, constraints, rows)
    if isinstance(rule, GainRule) and not isinstance(metric, RatioMetric | CostMetric):
        logits = _logits(rule, rows)
        calibration = calibrate(logits, rows.y, rows.weights)[0]
        gains = reweight(metric, calibration(logits), rows.y, rows.weights, mixture=False).gains[0]
        matrix = rule.matrix if constraints else tuple(map(tuple, gains.tolist()))
        return _Recalibrated(rule, GainRule(matrix, calibration=calibration))
    raise ValueError("The metric does not suit the rule.")


def _cut(
    rule: ThresholdRule, metric: RatioMetric, constraints: Constraints, rows: KnownRows
) -> Rule:
    """The best cut by the calibrated chances, among those that keep to the limits."""
    reverse = rule.flag_when == "<="
    scores = rows.rising_scores(rule.score, reverse).clip(-FARTHEST_SCORE, FARTHEST_SCORE)
    chances = ChanceCurve.fit(rows.y, scores, rows.weights)(scores)
    as_each_class = np.concatenate([rows.weights * chances, rows.weights * (1 - chances)])
    expected = Sweep.from_scores(np.repeat([1, 0], len(scores)), np.tile(scores, 2), as_each_class)
    distinct = np.unique(scores)
    cuts = np.append(distinct[:: len(distinct) // _MOST_CUTS + 1], FLAG_NOBODY)
    found = Sweep.from_scores(rows.y, scores, rows.weights).at(cuts)
    if constraints:  # As in a study, flagging nobody is no way to keep to them.
        cuts = cuts[constraints.allow(found) & (found.flagged > 0)]
    best = float(cuts[np.nanargmax(metric(expected.at(cuts)))])
    return replace(rule, threshold=-best if reverse and best != FLAG_NOBODY else best)


def _costs(rule: CostRule, metric: CostMetric, constraints: Constraints, rows: KnownRows) -> Rule:
    scores = rows.rising_scores(rule.score, rule.reversed)
    curve = ChanceCurve.fit(rows.y, scores, rows.weights)
    amounts = {AMOUNT_ARGUMENTS[harm]: values for harm, values in rows.amounts.items()}
    problem = DecisionProblem.of_flags(
        rows.y, curve(scores), review=rule.reviews, sample_weight=rows.weights, **amounts
    )
    prices = problem.within(dict.fromkeys(problem.harms, 0.0) | dict(metric.costs), constraints)
    return replace(rule, curve=curve, costs=tuple((str(h), cost) for h, cost in prices.items()))


def _logits(rule: GainRule, rows: Rows) -> np.ndarray:
    return np.log(np.maximum(rule.chances(rows), GainRule.LEAST_SCORE))


@dataclass(frozen=True)
class _Recalibrated(Rule):
    """New gains, on the old rule's chances once they are calibrated again."""

    old: GainRule
    new: GainRule

    def decide(self, rows: Rows) -> np.ndarray:
        assert self.new.calibration
        return self.new.decide(Rows(chances=self.new.calibration(_logits(self.old, rows))))
