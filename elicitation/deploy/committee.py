"""What the report adds to the findings. It takes longer, so it is worked out only when asked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance

from elicitation.deploy.deployment import exported_model, inputs_of
from elicitation.study.findings import accuracy
from elicitation.study.findings.decision_curve import DecisionCurve, decision_curve
from elicitation.study.findings.fairness import (
    GroupComparison,
    compare_in_study,
    reported_groupings,
)
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.held_out import judged_weights
from elicitation.study.findings.intervals import Ranged
from elicitation.study.kinds.task import Task
from elicitation.study.remembered import per_task
from elicitation.study.rules.rules import Rule
from elicitation.tables import parse

MOST_COLUMNS_SHUFFLED = 100
_ROWS_SHUFFLED, _SHUFFLES_IN_ALL, _MOST_SHUFFLES = 1000, 30, 5


@dataclass(frozen=True, eq=False)
class CommitteeFigures:
    """`accuracies` and `aucs` are of the positive class or, if there are many classes, of each.

    Where some action names no class, as a review does not, there is no right or wrong decision to
    count. Each action's rates are then given in `by_action`, in place of `accuracies`.
    `threshold` is the probability from which the costs say to act, if they come to one number.
    """

    accuracies: tuple[accuracy.Accuracy, ...]
    by_action: tuple[accuracy.ActionRates, ...]
    aucs: tuple[Ranged, ...]
    threshold: float | None
    net_benefit: Ranged | None
    curve: DecisionCurve | None
    groups: tuple[GroupComparison, ...]
    reliance: dict[str, float]


@per_task(2)
def committee_figures(findings: Findings, task: Task) -> CommitteeFigures:
    judgement, rule = findings.judgement, findings.rule
    classes, actions = task.decision.shape
    labels = range(classes) if classes > 2 else [1]
    ratio = task.cost_ratio(findings.adopted.metric, findings.details)
    curve = None
    if classes == 2:
        curve = decision_curve(judgement.given, judgement.came_true, judgement.weights)
    return CommitteeFigures(
        accuracies=tuple(accuracy.accuracy_of(findings, c) for c in labels if actions == classes),
        by_action=tuple(
            accuracy.rates_of(findings, a) for a in range(actions) if actions > classes
        ),
        aucs=tuple(accuracy.auc_of(findings, label) for label in labels),
        threshold=1 / (1 + ratio) if ratio else None,
        net_benefit=accuracy.net_benefit(findings, ratio) if ratio else None,
        curve=curve,
        groups=tuple(
            compare_in_study(task, rule, grouping, judged_weights(task), judgement)
            for grouping in reported_groupings(findings.study, task)
        ),
        reliance=reliance(task, rule),
    )


def reliance(task: Task, rule: Rule) -> dict[str, float]:
    """Return the share of a fitted model's decisions that change when each column is shuffled.

    The largest share is first. No outcome is used, so training rows will do.
    """
    summary, scored = task.summary, task.table.scored
    columns = inputs_of(rule, summary)
    if rule.score_columns or len(columns) > MOST_COLUMNS_SHUFFLED:
        return {}
    weights = scored.training + scored.held_out
    drawn = np.random.default_rng(0).choice(len(weights), _ROWS_SHUFFLED, p=weights / weights.sum())
    cells = task.table.cells().iloc[scored.rows[drawn]].reset_index(drop=True)
    frame = pd.DataFrame({column.name: parse(cells[column.name], column) for column in columns})
    model = exported_model(task, rule, tuple(map(str, task.decision.actions)))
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
