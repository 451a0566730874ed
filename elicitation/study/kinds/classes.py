"""Many classes: each taken for each other is a harm, with a cost of its own."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from elicitation.errors import InputError, refusals
from elicitation.lazy import lazy
from elicitation.study.data.cautions import above_chance
from elicitation.study.kinds.costed import CostedTask
from elicitation.study.models.candidates import calibrate
from elicitation.study.models.scored import DataSummary
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import GainRule, Rule
from elicitation.study.wording import Noun, Wording
from metrics import Constraints, CostMetric, DecisionProblem, GainMetric, RatioMetric
from metrics.binary.sweep import Sweep
from metrics.decisions.costs import class_harms, cost_matrix
from metrics.decisions.limits import NO_LIMITS, Harm
from metrics.decisions.regret import Metric
from metrics.multiclass.named import MatrixMetric, as_matrix_metric
from metrics.multiclass.reweighting import reweight


def for_many(metric: Metric, classes: tuple[str, ...]) -> MatrixMetric:
    """The metric with its rows and columns in the order of these classes."""
    if isinstance(metric, CostMetric) and metric.classes:
        metric = as_gains(metric)
    if isinstance(metric, RatioMetric | CostMetric):
        raise InputError(
            f"This metric is for two classes, but the outcome has {len(classes)}.",
            "Use a metric such as g_mean, or choose which values count as positive.",
            "positive",
        )
    with refusals("metric"):
        return as_matrix_metric(metric, len(classes)).for_classes(classes)


def as_gains(metric: CostMetric) -> GainMetric:
    """Costs of one class taken for another, as a matrix with those classes' names."""
    assert metric.classes
    costs = cost_matrix(metric.costs, metric.classes)
    return GainMetric.from_costs(costs, list(map(str, metric.classes)))


class ClassesTask(CostedTask):
    name = "classes"
    forms = ("matrix", "named")
    assumptions = ()
    MOST_ROWS_A_CLASS = 5000

    @classmethod
    def suits(cls, summary: DataSummary) -> bool:
        return len(summary.classes) > 2

    @property
    def actions(self) -> tuple[str, ...]:
        return self.summary.classes

    @property
    def _indexes(self) -> range:
        return range(len(self.summary.classes))

    def harms(self, wording: Wording) -> dict[Harm, Noun]:
        return wording.harms_of_classes(self.summary.classes)

    @lazy
    def can_ask(self) -> bool:
        rows = self.sample

        def has_signal(label: int) -> bool:
            member = rows.y == label
            auc = Sweep.from_scores(member, self.problem.chances[:, label], rows.weights).auc()
            cases = np.bincount(member, rows.weights if rows.counts else None)
            return above_chance(auc, *cases.tolist()) > 0

        return any(map(has_signal, self._indexes))

    @lazy
    def _likeliest(self) -> GainRule:
        """The rule that every other differs from only in its gains."""
        settings, rows = self.summary.settings, self.sample
        rule = GainRule(_as_tuples(np.eye(len(self.actions))), settings.scores)
        if not settings.scores or settings.probabilities:
            return rule
        look_like_chances = all(((s >= 0) & (s <= 1)).all() for s in rows.scores.values())
        rule = replace(rule, logarithm=look_like_chances)
        return replace(rule, calibration=calibrate(rule.logits(rows), rows.y, rows.weights)[0])

    def _problem(self) -> DecisionProblem:
        rows = self.sample
        chances = self._likeliest.chances(rows)
        chances = chances / chances.sum(axis=1, keepdims=True)  # The owner's may be rounded.
        return DecisionProblem.of_classes(rows.y, chances, sample_weight=rows.weights)

    def metric_of(self, ratios: Mapping[Harm, float]) -> Metric:
        costs = {harm: ratios.get(harm, 1.0) for harm in class_harms(self._indexes)}
        return GainMetric.from_costs(cost_matrix(costs, self._indexes))

    def suited(self, metric: Metric) -> MatrixMetric:
        return for_many(metric, self.summary.classes)

    def best_rule(self, metric: Metric, constraints: Constraints = NO_LIMITS) -> GainRule:
        """One fixed rule, never a random mixture, so that a case always gets the same decision."""
        rows, chances = self.sample, self.problem.chances
        with refusals("metric"):
            metric = self.suited(metric)
            gains = reweight(metric, chances, rows.y, rows.weights, steps=100, mixture=False).gains[
                0
            ]
        if constraints:
            costs = np.maximum(np.diag(gains)[:, None] - gains, 0)
            by_harm = {harm: float(costs[harm]) for harm in self.problem.harms}
            gains = 0 - cost_matrix(self.prices(by_harm, constraints), self._indexes)
        return replace(self._likeliest, matrix=_as_tuples(gains))

    def baselines(self, rule: Rule, metric: Metric) -> dict[str, Rule]:
        return {"Likeliest class": self._likeliest}

    def confidence(self, rule: Rule, rows: KnownRows) -> tuple[np.ndarray, np.ndarray]:
        """Of the likeliest class."""
        chances = self._likeliest.chances(rows)
        return chances.max(axis=1), chances.argmax(axis=1) == rows.y


def _as_tuples(matrix: np.ndarray) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, matrix.tolist()))


TASK = ClassesTask
