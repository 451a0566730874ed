"""The files that a study ends in, by name. Each is made only when it is asked for."""

from collections.abc import Callable

from elicitation.study.models.dataset import Dataset
from elicitation.study.results import exports
from elicitation.study.results.findings import Findings
from elicitation.views.report import report

MODEL = "model.joblib"


def downloads(findings: Findings, dataset: Dataset) -> dict[str, Callable[[], bytes]]:
    file = exports.MetricFile.of(findings)
    model = {MODEL: lambda: exports.model_bytes(dataset.model(findings.rule))}
    return {
        "report.html": lambda: report(findings),
        "metric.json": file.to_bytes,
        **(model if file.needs_model else {}),
        "predictions.csv": lambda: exports.own_predictions(findings, dataset),
    }
