"""Python that applies a study's rule to new cases, for those who do not have whichmetric.

It reads no number and holds no rule itself: it runs `rule.sql`, or calls the exported model.
"""

from elicitation.deploy.deployment import action_names, inputs_of
from elicitation.deploy.predictions import decision_columns
from elicitation.study.findings.findings import Findings
from elicitation.study.kinds.task import Task
from elicitation.tables import reading_code

_BY_MODEL = """\
import joblib
import pandas as pd

{reading}model = joblib.load("model.joblib")
"""
_ALL_ROWS = 'cases["{decision}"] = model.predict(cases)\n'
_ROWS_WITH_AMOUNTS = """\
known = cases.dropna(subset={amounts!r})  # A case without an amount gets no decision.
cases["{decision}"] = pd.Series(model.predict(known), known.index).convert_dtypes()
"""

_BY_SQL = """\
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

{reading}with closing(sqlite3.connect(":memory:")) as database:
    cases[{inputs!r}].to_sql("cases", database, index=False)
    decided = pd.read_sql(Path("rule.sql").read_text("utf-8"), database)
cases["{decision}"] = decided.iloc[:, {place}].convert_dtypes().array
"""
_NAMED = 'cases["action"] = cases["{decision}"].map({names!r})\n'


def snippet(findings: Findings, task: Task) -> str:
    """Code that reads a file like the study's into `cases`, and adds the decisions of `predict`."""
    rule, layout = findings.rule, task.summary.layout
    inputs = inputs_of(rule, task.summary)
    amounts = list(rule.amount_columns.values())
    by_model = _BY_MODEL + (_ROWS_WITH_AMOUNTS if amounts else _ALL_ROWS)
    names = action_names(findings, task)
    named = _NAMED if len(decision_columns(rule, names)) > 1 else ""
    return ((_BY_SQL if rule.score_columns else by_model) + named).format(
        names=dict(enumerate(names)),
        place=len(inputs),
        amounts=amounts,
        reading=reading_code(layout, inputs, f"new_cases{layout.suffix}"),
        inputs=[column.name for column in inputs],
        decision=rule.decision_column,
    )
