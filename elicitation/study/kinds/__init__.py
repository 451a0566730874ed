"""The kinds of decision. Each builds a `Decision` on a study's data, and finds its best rule."""

from elicitation.study.kinds.classes import ClassesTask, TableTask
from elicitation.study.kinds.flag import FlagTask
from elicitation.study.kinds.labels import LabelsTask
from elicitation.study.kinds.quantity import QuantityTask
from elicitation.study.kinds.stakes import StakesTask
from elicitation.study.kinds.task import Task
from elicitation.study.models.scored import ScoredTable
from metrics.decisions.decision import PASS_OR_FLAG


def task_for(table: ScoredTable) -> Task:
    summary, settings = table.summary, table.summary.settings
    if settings.quantity:
        return QuantityTask(table)
    if settings.labels:
        return LabelsTask(table)
    if len(summary.classes) > 2:
        return TableTask(table) if settings.costs else ClassesTask(table)
    is_plain = settings.decision == PASS_OR_FLAG and not (summary.groups or settings.known)
    return FlagTask(table) if is_plain and not settings.has_own_actions else StakesTask(table)
