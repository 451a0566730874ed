"""What the report adds to the findings. It takes longer, so it is worked out only when asked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance

from elicitation.deploy.deployment import exported_model, inputs_of
from elicitation.study.findings import fairness
from elicitation.study.findings.accuracy import LEVEL, Accuracy, accuracies, net_benefit
from elicitation.study.findings.comparisons import Ranged
from elicitation.study.findings.decision_curve import DecisionCurve, decision_curve
from elicitation.study.findings.findings import Findings
from elicitation.study.kinds.task import Task
from elicitation.study.record import Grouping
from elicitation.study.remembered import per_task
from elicitation.study.rules.rules import Rule
from elicitation.tables import parse

MOST_COLUMNS_SHUFFLED = 100
_ROWS_SHUFFLED, _SHUFFLES_IN_ALL, _MOST_SHUFFLES = 1000, 30, 5


@dataclass(frozen=True, eq=False)
class Dossier:
    """`threshold` is the chance at which the costs say to act, where they come to one.

    `reliance` is for a fitted model: the share of decisions that change when a column is shuffled,
    from the largest down.
    """

    accuracies: tuple[Accuracy, ...]
    threshold: float | None
    net_benefit: Ranged | None
    curve: DecisionCurve | None
    groups: tuple[fairness.Comparison, ...]
    reliance: dict[str, float]


@per_task(2)
def dossier_of(findings: Findings, task: Task) -> Dossier:
    judgement, found = findings.judgement, accuracies(findings)
    ratio = task.cost_ratio(findings.adopted.metric, findings.details)
    curve = None
    if len(found) == 1:
        curve = decision_curve(judgement.given, judgement.came_true, judgement.weights)
    return Dossier(
        accuracies=found,
        threshold=1 / (1 + ratio) if ratio else None,
        net_benefit=net_benefit(findings, ratio) if ratio else None,
        curve=curve,
        groups=tuple(_groups(findings, task, each) for each in findings.study.options.compare),
        reliance=reliance(task, findings.rule),
    )


def _groups(findings: Findings, task: Task, grouping: Grouping) -> fairness.Comparison:
    """On the same rows as every other figure of the report."""
    judgement, name = findings.judgement, grouping.column
    cells = fairness.study_cells(task, name, judgement.places)
    pinned, column = fairness.pinned(task, grouping), task.summary.column(name)
    return fairness.compare(pinned, column, cells, findings.trial.decisions, judgement.rows, LEVEL)


def reliance(task: Task, rule: Rule) -> dict[str, float]:
    """No outcome is looked at, so any rows will do."""
    summary, scored = task.summary, task.table.scored
    columns = inputs_of(rule, summary)
    if rule.score_columns or len(columns) > MOST_COLUMNS_SHUFFLED:
        return {}
    weights = scored.training + scored.held_out
    drawn = np.random.default_rng(0).choice(len(weights), _ROWS_SHUFFLED, p=weights / weights.sum())
    cells = task.table.cells().iloc[scored.rows[drawn]].reset_index(drop=True)
    frame = pd.DataFrame({column.name: parse(cells[column.name], column) for column in columns})
    model = exported_model(task, rule)
    shuffled = permutation_importance(
        model,
        frame,
        model.predict(frame),  # type: ignore[attr-defined]
        scoring=lambda model, rows, decided: np.mean(model.predict(rows) == decided),
        n_repeats=int(np.clip(_SHUFFLES_IN_ALL // len(columns), 1, _MOST_SHUFFLES)),
        random_state=0,
    )
    changed = dict(zip(frame.columns, shuffled.importances_mean.tolist(), strict=True))
    return dict(sorted(changed.items(), key=lambda item: -item[1]))
