"""The kinds of decision. Each builds a `Decision` on a study's data, and finds its best rule."""

from elicitation.study.kinds.classes import ClassesTask
from elicitation.study.kinds.flag import FlagTask
from elicitation.study.kinds.stakes import StakesTask
from elicitation.study.kinds.task import Task
from elicitation.study.models.scored import ScoredTable
from metrics.decisions.decision import PASS_OR_FLAG


def task_for(table: ScoredTable) -> Task:
    if len(table.summary.classes) > 2:
        return ClassesTask(table)
    is_plain = table.summary.settings.decision == PASS_OR_FLAG and not table.summary.groups
    return FlagTask(table) if is_plain else StakesTask(table)
