"""Flag or not: two classes, one cost ratio, and a threshold. The default kind of decision."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from elicitation.errors import InputError
from elicitation.lazy import lazy
from elicitation.search.interview import RelativeCost
from elicitation.search.pairs import total_for
from elicitation.study.kinds.task import Task
from elicitation.study.rules.choose_threshold import ThresholdChooser
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import Rule, ThresholdRule, WeightedFitRule
from elicitation.study.rules.sensitivity import Placement
from metrics import Boundary, Constraints, CostMetric, LinearMetric, RatioMetric
from metrics.decisions.confidence import Sample
from metrics.decisions.decision import PASS_OR_FLAG, Harm
from metrics.decisions.limits import NO_LIMITS
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally
from metrics.estimators.weighted_erm import Loss

_LOSSES: dict[str, Loss] = {"logistic_erm": "logistic", "hinge_erm": "hinge"}


class FlagTask(Task):
    name = "flag"
    forms = ("ratio", "money", "named", "custom")
    assumptions = ("prevalence", "score", "cut", "limits")
    decision = PASS_OR_FLAG

    @lazy
    def tuning(self) -> ThresholdChooser:
        return ThresholdChooser.of(self.table)

    @property
    def feasible(self) -> Boundary:
        return max(self.summary.sources, key=lambda source: source.auc).boundary

    @lazy
    def total(self) -> int:
        return total_for(self.feasible)

    def metric_of(self, ratios: Mapping[Harm, float]) -> Metric:
        return LinearMetric.from_costs(ratios["miss"], 1)

    def own_metric(self, metric: Metric) -> RatioMetric:
        if isinstance(metric, RatioMetric):
            return metric
        if isinstance(metric, CostMetric) and not metric.classes:
            if tuple(metric.costs) != self.decision.harms:
                raise InputError(
                    "This metric puts a cost on amounts or reviews, but the study has none.",
                    "Say which column holds the amounts, or allow reviews.",
                    "metric",
                )
            return LinearMetric.from_costs(metric.costs["miss"], metric.costs["false_alarm"])
        raise InputError(
            "This metric is for many classes, but the outcome has two.", "Use another.", "metric"
        )

    def rule_within(self, metric: Metric, aims: Constraints) -> ThresholdRule:
        return self.tuning.best(self.own_metric(metric), aims)

    @property
    def tuning_sample(self) -> Sample:
        key = Sample, self.tuning.prevalence, len(self.tuning.by_score)
        if key not in self.caches:  # They are shared with the same task under other assumptions.
            self.caches[key] = self._evidence(self.table.scored.tuning, *key[1:])
        return self.caches[key]

    def final_rule(self, metric: Metric, constraints: Constraints = NO_LIMITS) -> Rule:
        """A weighted fit, where the owner chose that method and no limit calls for a threshold."""
        best, loss = self.best_rule(metric, constraints), _LOSSES.get(self.summary.settings.method)
        if loss is None or constraints:
            return best
        delta = self.refits.best_delta(self.own_metric(metric), loss)
        return WeightedFitRule(delta, loss) if 0 < delta < 1 else best

    def baselines(self, rule: Rule, metric: Metric) -> dict[str, Rule]:
        score = next(iter(rule.score_columns), None)
        default = self.tuning.default(score)
        name = "Cut at 0.5" if default.threshold == 0.5 else "Cut at even odds"
        return {name: default, **self.tuning.trivial(score)}

    def assuming(self, prevalence: float | None = None, score: str | None = None) -> FlagTask:
        if prevalence is None and score is None:
            return self
        task = copy.copy(self)
        task.tuning = self.tuning.at(prevalence).only(score)
        return task

    def tally(self, rule: Rule) -> Tally:
        return Tally.of_confusion(self.tuning.confusion(_a_threshold(rule)))

    def expected(self, rule: Rule) -> Tally:
        return Tally.of_confusion(self.tuning.expected(_a_threshold(rule)))

    def changed(self, one: Rule, other: Rule) -> float:
        """On two different score columns, it is at least this."""
        ours, theirs = (self.tally(rule).confusion.per(1) for rule in (one, other))
        return float(abs(ours.flagged - theirs.flagged))

    def rows(self, weights: np.ndarray, rule: Rule | None = None) -> KnownRows:
        rows = super().rows(weights)
        if not isinstance(rule, WeightedFitRule):
            return rows
        model = self.refits.weighted(rule.delta, rule.loss)
        return replace(rows, probabilities=rule.model_outputs(model, self.refits.tidy[weights > 0]))

    def calibration_rows(self, rule: Rule, rows: KnownRows) -> tuple[np.ndarray, np.ndarray]:
        """Scores from 0 to 1 are taken as probabilities, unless a prevalence is stated."""
        if rows.probabilities is not None:
            return rows.probabilities[:, 1], rows.y
        (score,) = rule.score_columns
        rising = rows.rising_scores(score, self.tuning.by_score[score].reversed)
        as_they_are = rising.min() >= 0 and rising.max() <= 1 and not rows.prevalence
        return (rising if as_they_are else self.tuning.probability(score, rising)), rows.y

    def details(
        self,
        metric: Metric,
        rule: Rule,
        relative_costs: tuple[RelativeCost, ...],
        constraints: Constraints,
    ) -> Placement:
        placed = rule if isinstance(rule, ThresholdRule) else self.best_rule(metric)
        interval = relative_costs[0].interval if relative_costs else None
        cases = self.table.separate_cases(self.table.scored.tuning)
        return Placement(self.tuning, self.own_metric(metric), placed, interval, cases, constraints)

    def cost_ratio(self, metric: Metric, details: Placement) -> float | None:
        return details.cost_ratio if math.isfinite(details.cost_ratio) else None


def _a_threshold(rule: Any) -> ThresholdRule:
    assert isinstance(rule, ThresholdRule), "Only a threshold is judged on the tuning rows."
    return rule
