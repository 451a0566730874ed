"""Many classes with one cost for missing each, as the studies made with version 0.1 have.

Such a study holds a boundary for each class against the commonest, and bisects each in turn.
"""

from collections.abc import Mapping

import numpy as np

from elicitation.search.interviews import FixedPlan, Plan
from elicitation.study.models.scored import DataSummary
from elicitation.study.tasks.classes import ClassesTask
from elicitation.study.tasks.rules import Rule
from elicitation.study.tasks.task import PlanName
from metrics import GainMetric
from metrics.constraints import Harm
from metrics.regret import Metric
from metrics.tally import Tally


class ClassMissesTask(ClassesTask):
    can_ask = True

    @classmethod
    def suits(cls, summary: DataSummary) -> bool:
        return len(summary.classes) > 2 and bool(summary.trade_offs)

    def plan(self, name: PlanName, seed: int) -> Plan:
        asked = self.summary.trade_offs
        harms = tuple(((t.label, t.reference), (t.reference, t.label)) for t in asked)
        return FixedPlan(
            tuple(t.boundary for t in asked), harms, self.summary.settings.search, seed
        )

    def metric_of(self, ratios: Mapping[Harm, float]) -> Metric:
        costs = np.ones(len(self.actions))
        for asked in self.summary.trade_offs:
            costs[asked.label] = ratios[asked.label, asked.reference]
        return GainMetric.from_miss_costs(costs)

    def expected(self, rule: Rule) -> Tally:
        """By the outcomes, as these studies' panels were settled."""
        return self.tally(rule)


TASK = ClassMissesTask
