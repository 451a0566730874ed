"""Two classes, with amounts at stake or with more actions than to pass and to flag."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from elicitation.lazy import lazy
from elicitation.study.kinds.least_cost import LeastCostTask
from elicitation.study.models.scored import ScoredTable
from elicitation.study.rules.bands import MovingBands, moving_bands, short_edges
from elicitation.study.rules.choose_threshold import (
    ScoreThresholds,
    ThresholdChooser,
    cheapest_threshold,
)
from elicitation.study.rules.rows import Probabilities
from elicitation.study.rules.rules import LeastCostRule, Rule, SameForAll, ThresholdRule
from metrics import Constraints, LinearMetric, RatioMetric
from metrics.decisions.decision import FLAG, PASS, PASS_OR_FLAG
from metrics.decisions.regret import Metric


class StakesTask(LeastCostTask):
    """Of several score columns it takes `score`, or else the one that ranks the cases best."""

    name = "stakes"
    forms = ("harms",)
    assumptions = ("score", "limits", "reviews")
    MOST_ROWS_A_CLASS = 25_000

    def __init__(self, table: ScoredTable, score: str | None = None) -> None:
        super().__init__(table)
        self.score = score or max(self.summary.sources, key=lambda source: source.auc).name
        self._on_score = {self.score: self}

    @lazy
    def _tuning(self) -> ThresholdChooser:
        return ThresholdChooser.of(self.table)

    @property
    def thresholds(self) -> ScoreThresholds:
        return self._tuning.by_score[self.score]

    @lazy
    def probabilities(self) -> Probabilities:
        thresholds, curve = self.thresholds, None
        if thresholds.reversed or not thresholds.are_probabilities:
            curve, stated = thresholds.curve, self.summary.settings.prevalence
            if stated and not thresholds.are_probabilities:
                curve = curve.at_prevalence(thresholds.curve_prevalence, stated)
        return Probabilities((self.score,) if self.score else (), thresholds.reversed, curve)

    def own_metric(self, metric: Metric) -> Metric:
        if isinstance(metric, RatioMetric) and self.decision.actions == PASS_OR_FLAG.actions:
            metric = self._as_costs(metric)
        return super().own_metric(metric)

    def _as_costs(self, metric: RatioMetric) -> RatioMetric:
        """A metric such as F1 comes down to the cost ratio that it has at its best threshold."""
        if self.decision.amounts or (isinstance(metric, LinearMetric) and not metric.balanced):
            return metric
        tuning = self._tuning.only(self.score)
        ratio = metric.cost_ratio_at(tuning.confusion(tuning.best(metric)))
        return LinearMetric.from_costs(float(np.clip(ratio, 1e-9, 1e9)), 1)

    def cost_ratio(self, metric: Metric, details: object) -> float | None:
        costs = self.own_metric(metric).harm_costs()
        if self.decision.without_groups().specs != PASS_OR_FLAG.specs:
            return None
        return costs.get("miss", 0) / costs["false_alarm"] if costs.get("false_alarm") else None

    def rule_within(self, metric: Metric, aims: Constraints) -> LeastCostRule:
        rule = super().rule_within(metric, aims)
        return replace(rule, rounded=short_edges(rule, self.thresholds.every_score))

    def baselines(self, rule: Rule, metric: Metric) -> dict[str, Rule]:
        single: dict[str, Rule] = {"Best single cut": self.best_single_threshold(metric)}
        if self.summary.settings.has_own_actions:
            return single | self._same_for_all()
        everybody = {
            f"{name.capitalize()} everybody": SameForAll(self.decision, action)
            for action, name in enumerate(self.decision.actions)
            if action not in (PASS, FLAG)
        }
        return {**single, **self._tuning.trivial(self.score), **everybody}

    def best_single_threshold(self, metric: Metric) -> ThresholdRule:
        """The threshold between the mildest and the strongest action that costs least."""
        costs = self.problem.realised_costs(self.own_metric(metric).harm_costs())
        scores = self.sample.rising_scores(self.score, self.thresholds.reversed)
        return self.thresholds.near(cheapest_threshold(scores, costs[:, FLAG] - costs[:, PASS]))

    def assuming(self, prevalence: float | None = None, score: str | None = None) -> StakesTask:
        if score and score not in self._on_score:
            self._on_score[score] = StakesTask(self.table, score)
        return self._on_score[score or self.score]

    def details(self, metric: Metric, rule: Rule, *_: object) -> MovingBands | None:
        return self.moving_bands(rule)

    def moving_bands(self, rule: Rule) -> MovingBands | None:
        return moving_bands(rule, self.sample) if isinstance(rule, LeastCostRule) else None
