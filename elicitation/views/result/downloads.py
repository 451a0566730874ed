"""The files that a study ends in, by name. Each is made only when it is asked for."""

from collections.abc import Callable

from elicitation.deploy.deployment import deployment_of, exported_model, model_bytes
from elicitation.deploy.predictions import own_predictions
from elicitation.deploy.rule_sql import rule_sql
from elicitation.storage.formats.metric_file import dump_deployment
from elicitation.study.findings.findings import Findings
from elicitation.study.kinds.task import Task
from elicitation.views.report.records import answers_csv, experts_csv
from elicitation.views.report.report import Signature, report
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
