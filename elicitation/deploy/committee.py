"""Which columns a fitted model's decisions rely on, for the report."""

import numpy as np
import pandas as pd

from elicitation.deploy.deployment import exported_model, inputs_of
from elicitation.study.kinds.task import Task
from elicitation.study.rules.rules import Rule
from elicitation.study.task_cache import per_task
from elicitation.tables import parse

MOST_COLUMNS_SHUFFLED = 100
_ROWS_SHUFFLED, _SHUFFLES_IN_ALL, _MOST_SHUFFLES = 1000, 30, 5


@per_task(2)
def reliance(task: Task, rule: Rule) -> dict[str, float]:
    """Return the share of a fitted model's decisions that change when each column is shuffled.

    The largest share is first. No outcome is used, so training rows will do.
    """
    from sklearn.inspection import permutation_importance  # A script that only decides is spared.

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
