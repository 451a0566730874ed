"""Many classes: each taken for each other is a harm, with a cost of its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from elicitation.errors import InputError, refusals
from elicitation.lazy import lazy
from elicitation.study.data.target import label_key
from elicitation.study.kinds.least_cost import LeastCostTask
from elicitation.study.kinds.task import Assumption, Form
from elicitation.study.models.candidates import calibrate
from elicitation.study.rules.rows import KnownRows, Probabilities
from elicitation.study.rules.rules import LeastCostRule, Rule
from metrics import CostMetric, GainMetric, RatioMetric
from metrics.decisions.decision import Decision, Harm
from metrics.decisions.regret import Metric
from metrics.multiclass.named import MatrixMetric, as_matrix_metric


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
    costs = metric.decision.prices(metric.costs)[0]
    return GainMetric.from_costs(costs, list(map(str, metric.classes)))


class TableTask(LeastCostTask):
    """Many classes, with the actions and costs of the owner's table."""

    name = "classes"
    forms: ClassVar[tuple[Form, ...]] = ("harms",)
    assumptions: ClassVar[tuple[Assumption, ...]] = ("reviews",)
    MOST_ROWS_A_CLASS = 5000

    @lazy
    def has_signal(self) -> bool:
        y, probabilities = self.sample.y, self.problem.probabilities
        return any(self._ranks_well(y == each, probabilities[:, each]) for each in np.unique(y))

    @lazy
    def probabilities(self) -> Probabilities:
        settings, rows = self.summary.settings, self.sample
        if not settings.scores or settings.probabilities:
            return Probabilities(settings.scores)
        in_unit_range = all(((s >= 0) & (s <= 1)).all() for s in rows.scores.values())
        raw = Probabilities(settings.scores, logarithm=in_unit_range)
        return replace(raw, calibration=calibrate(raw.logits(rows), rows.y, rows.weights)[0])

    def baselines(self, rule: Rule, metric: Metric) -> dict[str, Rule]:
        classes, plain = self.summary.classes, Decision.of_classes(range(self.decision.classes))
        actions = self.summary.settings.actions_for(classes)[: len(classes)]
        if list(map(label_key, actions)) != list(map(label_key, classes)):
            return self._same_for_all()
        alike = tuple((harm, 1) for harm in plain.harms)
        likeliest = LeastCostRule(plain, alike, (), self.probabilities)
        return {"Likeliest class": likeliest, **self._same_for_all()}

    def calibration_rows(self, rule: Rule, rows: KnownRows) -> tuple[np.ndarray, np.ndarray]:
        """Of the likeliest class."""
        probabilities = self.probabilities(rows)
        return probabilities.max(axis=1), probabilities.argmax(axis=1) == rows.y


class ClassesTask(TableTask):
    """The actions are the classes themselves, so any metric of a confusion matrix will do."""

    forms = ("matrix", "named")
    assumptions = ()

    @lazy
    def decision(self) -> Decision:
        return self._with_groups(Decision.of_classes(range(len(self.summary.classes))))

    def metric_of(self, ratios: Mapping[Harm, float]) -> Metric:
        costs = {harm: ratios.get(harm, 1.0) for harm in self.decision.harms}
        return GainMetric.from_costs(self.decision.prices(costs)[0])

    def own_metric(self, metric: Metric) -> Metric:
        return for_many(metric, self.summary.classes)
