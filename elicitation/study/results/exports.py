"""What the owner takes away: the metric with its rule, the model, and predictions."""

import io
import json
import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import joblib
import numpy as np
import pandas as pd

from elicitation.errors import InputError, refusals
from elicitation.flags import with_flag
from elicitation.study.models import tidying
from elicitation.study.models.dataset import Dataset
from elicitation.study.results.findings import Findings
from elicitation.study.storage import documents
from elicitation.study.storage.documents import Metric, StoredMetric
from elicitation.study.tasks.rules import GainRule, Rule, ThresholdRule, WeightedFitRule
from elicitation.tables import Column, Layout, parse, quoted, read_table, write_csv
from metrics import named_metric
from metrics.boundary import threshold_to_json
from metrics.multiclass import as_matrix_metric

METRIC_FILE_VERSION = 1


@dataclass(frozen=True)
class MetricFile:
    """The contents of `metric.json`. `inputs` are the columns that a file to be scored needs."""

    format: Literal["whichmetric metric"]
    version: int
    metric: StoredMetric
    cost_ratio: float | None
    interval: tuple[float, float] | None
    rule: Rule
    target: str
    classes: tuple[str, ...]
    inputs: tuple[Column, ...]
    layout: Layout

    @classmethod
    def of(cls, findings: Findings) -> "MetricFile":
        scoring, rule, placement = findings.study.scoring, findings.rule, findings.placement
        estimates = findings.decision.estimates
        own = isinstance(rule, ThresholdRule) and rule.score
        return cls(
            "whichmetric metric",
            METRIC_FILE_VERSION,
            findings.decision.metric,
            _finite(placement.cost_ratio) if placement else None,
            estimates[0].interval if placement and estimates else None,
            rule,
            scoring.settings.target,
            scoring.classes,
            (scoring.column(own),) if own else scoring.features,
            scoring.layout,
        )

    @property
    def needs_model(self) -> bool:
        """It does unless the rule cuts the owner's own scores."""
        return not (isinstance(self.rule, ThresholdRule) and self.rule.score)

    def to_bytes(self) -> bytes:
        return json.dumps(json.loads(documents.dump(MetricFile, self)), indent=2).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "MetricFile":
        return documents.load_file(cls, data, METRIC_FILE_VERSION, "a metric.json")


def read_metric(source: str | bytes, classes: int) -> Metric:
    """A metric from its name, or from a file that holds a metric or a gain matrix as JSON."""
    if isinstance(source, str):
        with refusals():
            return named_metric(source) if classes == 2 else as_matrix_metric(source, classes)
    try:
        data = json.loads(source)
    except ValueError as error:
        raise InputError("The metric's file is not JSON. Use a metric.json, or a name.") from error
    if isinstance(data, dict) and "format" in data:
        return MetricFile.from_bytes(source).metric
    with refusals():
        return documents.metric_from_dict(
            data if isinstance(data, dict) else {"gain": data}, classes
        )


def model_bytes(model: Any) -> bytes:
    buffer = io.BytesIO()
    joblib.dump(model, buffer, compress=3)
    return buffer.getvalue()


def own_predictions(findings: Findings, dataset: Dataset) -> bytes:
    """The study's table, with each row's decision and the part that the row played."""
    cells, scores, file = dataset.cells(), dataset.scores, MetricFile.of(findings)
    added = _decide(tidying.typed(cells, file.inputs), file.rule, dataset.model(file.rule))
    parts = np.array(["left out", "training", "held out", "both"])
    codes = np.zeros(len(cells), dtype=int)
    codes[scores.rows] = (scores.training > 0) + 2 * (scores.held_out > 0)
    return _beside(cells, added | {"part": parts[codes]})


def predict(
    file: MetricFile, model: Any, data: bytes, layout: Layout | None = None
) -> tuple[bytes, list[str]]:
    """Score a new file. Returns it with the decisions added, and notes on how it was read."""
    kinds, names = {c.name: c.kind for c in file.inputs}, [c.name for c in file.inputs]
    layout = layout or Layout()
    if file.layout.header_row == 0 and layout.header_row is None:
        layout = replace(layout, header_row=0)
    table = read_table(data, layout, kinds, names)
    if any(table.column(name).doubt for name in names):  # What it does not show is as it was.
        known = {
            f: getattr(layout, f) or getattr(file.layout, f) for f in ("decimal", "date_order")
        }
        table = read_table(data, replace(layout, **known), kinds, names)
    frame = pd.DataFrame(index=table.cells.index)
    for before in file.inputs:
        column = table.column(before.name)
        if column.doubt:
            raise InputError(column.doubt)
        if before.unit and column.unit not in ("", before.unit):
            raise InputError(
                f"Column {quoted(column.name)} is in {column.unit}, but the rule was made for "
                f"{before.unit}. Convert it."
            )
        frame[before.name] = parse(table.cells[column.name], column)
    added, notes = _decide(frame, file.rule, model), list(map(with_flag, table.notes))
    if "flagged" in added:
        notes.append(f"{int(added['flagged'].sum()):,} of {len(frame):,} rows are flagged.")
    if model is None and (blank := int(frame[names[0]].isna().sum())):
        notes.append(f"{blank:,} of the rows have no score in {quoted(names[0])}, so no decision.")
    return _beside(table.cells, added), notes


def _decide(frame: pd.DataFrame, rule: Rule, model: Any) -> dict[str, Any]:
    if isinstance(rule, GainRule):
        return {"predicted": model.predict(frame)}
    if isinstance(rule, WeightedFitRule):
        return {"flagged": model.predict(frame)}
    if rule.score is None:
        probability = model.predict_proba(frame)[:, 1]
        return {"probability": probability, "flagged": (probability >= rule.threshold).astype(int)}
    scores = frame[rule.score] * (-1 if rule.flag_when == "<=" else 1)
    return {"flagged": (scores >= rule.rising).astype("Int8").mask(scores.isna())}


def _beside(cells: pd.DataFrame, added: dict[str, Any]) -> bytes:
    frame = cells.copy(deep=False)
    for name, values in added.items():
        while name in frame:
            name = f"whichmetric_{name}"
        frame[name] = values
    return write_csv(frame)


def snippet(findings: Findings) -> str:
    """Python that applies the exported rule to `new_cases.csv`."""
    rule, separator = findings.rule, findings.study.scoring.layout.separator or ","
    reading = f", sep={separator!r}" * (separator != ",")
    if isinstance(rule, ThresholdRule) and rule.score:
        decimal = findings.study.scoring.column(rule.score).decimal
        reading += f", decimal={decimal!r}" * (decimal != ".")
        test = f"cases[{rule.score!r}] {rule.flag_when} {rule.threshold!r}"
        decision = test if math.isfinite(rule.threshold) else str(rule.threshold < 0)
        return (
            f'import pandas as pd\n\ncases = pd.read_csv("new_cases.csv"{reading}, '
            f'float_precision="round_trip")\ncases["flagged"] = {decision}\n'
        )
    added = "predicted" if isinstance(rule, GainRule) else "flagged"
    return (
        'import joblib\nimport pandas as pd\n\nmodel = joblib.load("model.joblib")\n'
        f'cases = pd.read_csv("new_cases.csv"{reading}, dtype=str)\n'
        f'cases["{added}"] = model.predict(cases)\n'
    )


def summary(findings: Findings) -> dict[str, Any]:
    """The findings as plain values, which strict JSON can hold."""
    scoring, trial, file = findings.study.scoring, findings.trials[0], MetricFile.of(findings)
    exported, rule = json.loads(file.to_bytes()), findings.rule
    cells = [[_whole(cell) for cell in row] for row in trial.matrix.tolist()]
    threshold = rule.threshold if isinstance(rule, ThresholdRule) else getattr(rule, "delta", None)
    two = not scoring.many_classes
    return {
        "rows_used": sum(scoring.class_rows),
        "rows_dropped": scoring.rows_dropped,
        "classes": dict(zip(scoring.classes, scoring.class_rows, strict=True)),
        "positives": scoring.class_rows[1] if two else None,
        "features": list(scoring.settings.scores or (c.name for c in scoring.features)),
        "model": scoring.model and scoring.model.name,
        **{key: exported[key] for key in ("metric", "cost_ratio", "rule")},
        "threshold": None if threshold is None else threshold_to_json(threshold),
        "held_out": (
            {"tp": cells[1][1], "fp": cells[0][1], "fn": cells[1][0], "tn": cells[0][0]}
            if two
            else {"matrix": cells}
        ),
        "held_out_value": {t.name: _finite(t.value) for t in findings.trials},
        "warnings": [with_flag(warning) for warning in scoring.warnings],
        "notes": [with_flag(note) for note in scoring.notes],
    }


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


def _whole(number: float) -> float:
    return round(number) if abs(number - round(number)) < 1e-9 else number
