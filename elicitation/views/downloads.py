"""The files that a study ends in, by name. Each is made only when it is asked for."""

from collections.abc import Callable

from elicitation.study.results.deployment import deployment_of, exported_model, model_bytes
from elicitation.study.results.findings import Findings
from elicitation.study.results.predictions import own_predictions
from elicitation.study.storage.formats.metric_file import dump_deployment
from elicitation.study.tasks.task import Task
from elicitation.views.report import report

MODEL = "model.joblib"


def downloads(findings: Findings, task: Task) -> dict[str, Callable[[], bytes]]:
    rule = findings.rule

    def predictions() -> bytes:
        deployment, model = deployment_of(findings, task), exported_model(task, rule)
        return own_predictions(deployment, model, task).to_csv()

    files = {
        "report.html": lambda: report(findings, task),
        "metric.json": lambda: dump_deployment(deployment_of(findings, task)),
        MODEL: lambda: model_bytes(task, rule),
        "predictions.csv": predictions,
    }
    return {name: make for name, make in files.items() if name != MODEL or not rule.score_columns}
