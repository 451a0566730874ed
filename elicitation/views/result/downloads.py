"""What a study ends in: its files, Python that applies them, and the sign-off that freezes them."""

from collections.abc import Callable
from datetime import UTC, datetime

from markupsafe import Markup

from elicitation.deploy.deployment import (
    action_names,
    deployment_of,
    exported_model,
    inputs_of,
    model_bytes,
    sha256,
)
from elicitation.deploy.predictions import decision_columns, own_predictions
from elicitation.deploy.rule_sql import rule_sql
from elicitation.deploy.sign_off import Drift, Signed, SignOff, bundle_of, decisions_of
from elicitation.storage.formats.files import dump_deployment
from elicitation.study.findings.findings import Findings
from elicitation.study.kinds.task import Task
from elicitation.study.wording import Wording, checked
from elicitation.tables import reading_code
from elicitation.views.kit import words
from elicitation.views.kit.markup import aside, bullets, note, table, tag
from elicitation.views.kit.numerals import amount, instant
from elicitation.views.report.records import answers_csv, experts_csv
from elicitation.views.report.report import Signature, report
from elicitation.views.result import result
from elicitation.views.result.headline import rule_sentence

REPORT = "report.html"


def downloads(
    findings: Findings, task: Task, signature: Signature | None = None
) -> dict[str, Callable[[], bytes]]:
    rule, panel = findings.rule, findings.panel

    def predictions() -> bytes:
        deployment = deployment_of(findings, task)
        model = exported_model(task, rule, deployment.actions)
        return own_predictions(deployment, model, task).to_csv()

    def query() -> bytes:
        return rule_sql(deployment_of(findings, task), task.table.cells(), rule_sentence(findings))

    files = {
        REPORT: lambda: report(findings, task, signature),
        "metric.json": lambda: dump_deployment(deployment_of(findings, task)),
    }
    if rule.score_columns:
        files["rule.sql"] = query
    else:
        files["model.joblib"] = lambda: model_bytes(
            task, rule, deployment_of(findings, task).actions
        )
    files["predictions.csv"] = predictions
    if findings.study.frozen:
        files["answers.csv"] = lambda: answers_csv(panel)
        files["experts.csv"] = lambda: experts_csv(panel)
    return files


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


def freeze(findings: Findings, task: Task, name: str, time: float) -> tuple[SignOff, bytes]:
    """Return the sign-off, and its files as one zip."""
    name, deployment = checked(name, "The name", required=True), deployment_of(findings, task)
    signature = Signature(name, datetime.fromtimestamp(time, UTC).date())
    files = {file: make() for file, make in downloads(findings, task, signature).items()}
    sign_off = SignOff(
        name=name,
        time=time,
        said=tuple(result.lines(findings)),
        deployment=deployment,
        hashes={file: sha256(content) for file, content in files.items()},
        decisions=decisions_of(task, deployment),
    )
    return sign_off, bundle_of(files)


def sign_off_label(signed: Signed) -> str:
    return f"{signed.number}. Signed by {signed.sign_off.name} on {instant(signed.sign_off.time)}"


def drift_note(latest: SignOff, moved: Drift, wording: Wording) -> Markup:
    """Say whether the live result is still the one that was signed."""
    signed = f"{latest.name} signed off on {instant(latest.time)}"
    if not moved:
        return note(f"This is the result that {signed}.", "good")
    changes = ["the costs have changed"] * moved.other_metric
    changes += ["the limits have changed"] * moved.other_limits
    if moved.changed:
        cases = f"{amount(1000 * moved.changed)} of every {wording.case.count(1000)}"
        changes.append(f"the rule on this page decides {cases} differently")
    else:
        changes[-1] += ", though the rule still decides the same"
    return note(
        f"The result has moved since {signed}: {words.joined(changes)}. What was signed stays as "
        "it was."
    )


def signed_record(sign_off: SignOff) -> Markup:
    hashes = [[name, tag("code", digest)] for name, digest in sign_off.hashes.items()]
    return tag(
        "details",
        tag("summary", "What was signed"),
        bullets(sign_off.said),
        table("The signed files", ["File", "SHA-256"], hashes, kind="words"),
        aside("A file with the same SHA-256 is the very one that was signed."),
        kind="more hashes",
    )
