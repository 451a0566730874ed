"""A study's words for what a scenario's rule does."""

from __future__ import annotations

from dataclasses import dataclass

from elicitation.study.kinds.task import Task
from elicitation.study.record import Scenario
from elicitation.study.wording import Wording
from elicitation.views.kit import words
from elicitation.views.report.groups import action_names
from elicitation.views.result.rule_words import ColumnOf
from metrics.decisions.tally import Tally


@dataclass(frozen=True, eq=False)
class ScenarioTerms:
    kind: str
    wording: Wording
    harms: words.Harms
    classes: tuple[str, ...]
    actions: tuple[str, ...]
    column_of: ColumnOf

    @classmethod
    def of(cls, task: Task, wording: Wording) -> ScenarioTerms:
        classes = wording.class_names(task.summary.classes)
        actions = action_names(wording, task.actions, len(classes))
        return cls(task.name, wording, task.harms(wording), classes, actions, task.summary.column)

    def unit(self, scenario: Scenario) -> str:
        """What its costs are counted in, or nothing if its metric is no cost."""
        if not words.is_costs(scenario.metric):
            return ""
        units = {"ratio": f"counted in {self.wording.false_alarm.many}", "money": "in money"}
        return units.get(scenario.form or "", "in the unit of the costs")

    def difference(self, ours: Tally, theirs: Tally) -> str:
        return words.difference(ours, theirs, self.harms)
