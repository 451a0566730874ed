"""What it would save to choose a rule again on new cases, with the same scores and metric."""

from dataclasses import replace
from typing import Any

import numpy as np

from elicitation.study.data.weights import at_prevalence, thinned
from elicitation.study.findings.evaluation import evaluate_together
from elicitation.study.findings.intervals import Ranged, bootstrap
from elicitation.study.models.candidates import calibrate
from elicitation.study.rules.rows import KnownRows, Probabilities
from elicitation.study.rules.rules import LeastCostRule, Rule, ThresholdRule
from metrics import FLAG_NOBODY, ChanceCurve, Constraints, RatioMetric
from metrics.binary.boundary import Sweep
from metrics.binary.calibration import FARTHEST_SCORE
from metrics.binary.confusion import share
from metrics.decisions.enforce_limits import best_within
from metrics.decisions.problem import plug_in_costs
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally

_FOLDS, _FEWEST_A_CLASS, _MOST_ROWS_A_CLASS, _MOST_CUTS = 5, 10, 10_000, 2000


def fresh_saving(
    rule: Rule, metric: Metric, constraints: Constraints, rows: KnownRows
) -> Ranged | None:
    """Return the share of the rule's cost that a fresh rule would save, with its 95% interval.

    Each row is decided by a rule that is chosen on other rows, so no saving comes from hindsight.
    It is None for a weighted fit, if a class has too few rows, or if no rule keeps to the limits.
    """
    choose = _CHOOSERS.get(type(rule))
    if not choose or np.bincount(rows.y, minlength=rows.decision.classes).min() < _FEWEST_A_CLASS:
        return None
    units = np.arange(len(rows.y)) if rows.units is None else rows.units
    folds = np.random.default_rng(0).permutation(units.max() + 1)[units] % _FOLDS
    fresh = np.empty(len(rows.y), dtype=int)
    for fold in range(_FOLDS):
        try:
            others = _sample(rows, folds != fold)
            chosen = choose(rule, metric, others.sample().aims(constraints), others)
        except ValueError:
            return None
        fresh[folds == fold] = chosen.decide(rows.subset(folds == fold))
    old, new = evaluate_together([rule.decide(rows), fresh], rows)
    saved = bootstrap(lambda a, b: 1 - share(metric.shortfall(a), metric.shortfall(b)), new, old)
    return saved if np.isfinite(saved.value) else None


def _sample(rows: KnownRows, among: np.ndarray) -> KnownRows:
    """As many rows of each class as a choice needs, weighted to the classes' true shares."""
    weights = thinned(rows.y, rows.weights * among, _MOST_ROWS_A_CLASS)
    if not np.bincount(rows.y, weights, rows.decision.classes).all():
        raise ValueError("A class is missing.")
    weights = at_prevalence(rows.y, weights, rows.prevalence)
    return replace(rows, weights=weights).subset(weights > 0)


def _cut(rule: ThresholdRule, metric: Metric, constraints: Constraints, rows: KnownRows) -> Rule:
    """The best threshold by the calibrated probabilities, among those that keep to the limits."""
    if not isinstance(metric, RatioMetric):
        raise ValueError("The metric does not suit the rule.")
    reverse = rule.flag_when == "<="
    scores = rows.rising_scores(rule.score, reverse).clip(-FARTHEST_SCORE, FARTHEST_SCORE)
    probabilities = ChanceCurve.fit(rows.y, scores, rows.weights)(scores)
    as_each_class = np.concatenate(
        [rows.weights * probabilities, rows.weights * (1 - probabilities)]
    )
    expected = Sweep.from_scores(np.repeat([1, 0], len(scores)), np.tile(scores, 2), as_each_class)
    distinct = np.unique(scores)
    cuts = np.append(distinct[:: len(distinct) // _MOST_CUTS + 1], FLAG_NOBODY)
    found = Sweep.from_scores(rows.y, scores, rows.weights).at(cuts)
    if constraints:  # As in a study, flagging nobody is no way to keep to them.
        cuts, found = cuts[:-1], found[:-1]
    values = metric(expected.at(cuts))
    best = float(cuts[best_within(Tally.of_confusion(found), values, constraints)])
    return replace(rule, threshold=-best if reverse and best != FLAG_NOBODY else best)


def _least_cost(
    rule: LeastCostRule, metric: Metric, constraints: Constraints, rows: KnownRows
) -> Rule:
    """The scores are calibrated again, and the limits priced again."""
    if rule.groups or constraints.is_between_groups or rule.decision.labels:
        raise ValueError("A rule for groups or labels is chosen again only in a new study.")
    source = rule.probabilities
    if rule.decision.classes == 2:
        scores = rows.rising_scores(source.score, source.reversed)
        source = replace(source, curve=ChanceCurve.fit(rows.y, scores, rows.weights))
    else:
        source = source if source.calibration else Probabilities(source.scores, logarithm=True)
        calibration, _ = calibrate(source.logits(rows), rows.y, rows.weights)
        source = replace(source, calibration=calibration)
    problem = rows.problem(*source.with_amounts(rows, rule.decision))
    costs = plug_in_costs(metric, problem)
    prices = problem.within(costs, constraints) if constraints else costs
    return replace(rule, probabilities=source, costs=tuple(prices.items()))


_CHOOSERS: dict[type, Any] = {ThresholdRule: _cut, LeastCostRule: _least_cost}
