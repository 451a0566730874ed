"""The findings as plain values, which strict JSON can hold. Programs rely on these keys."""

import math
from typing import Any

from elicitation.errors import with_flag
from elicitation.study.findings.findings import Findings
from elicitation.study.rules.rules import Rule
from metrics.binary.boundary import threshold_to_json
from metrics.decisions.decision import PASS_OR_FLAG
from metrics.decisions.tally import Tally


def summary(findings: Findings, stored: dict[str, Any]) -> dict[str, Any]:
    """`stored` has the "metric", "cost_ratio" and "rule" in the form of `metric.json`."""
    data, metric = findings.study.summary, findings.adopted.metric
    held_out = {trial.name: trial.held_out for trial in findings.trials}
    return {
        "rows_used": sum(data.class_rows),
        "rows_dropped": data.rows_dropped,
        "classes": dict(zip(data.classes, data.class_rows, strict=True)),
        "positives": data.class_rows[1] if len(data.classes) == 2 else None,
        "features": list(data.settings.scores or (column.name for column in data.features)),
        "model": data.model and data.model.name,
        "model_shares": data.model and data.model.shares,
        **{key: stored[key] for key in ("metric", "cost_ratio", "rule")},
        "threshold": _threshold(findings.rule),
        "held_out": counts_of(held_out[findings.trial.name]),
        "held_out_value": {name: finite(metric.of_tally(each)) for name, each in held_out.items()},
        "warnings": [with_flag(warning) for warning in data.warnings],
        "notes": [with_flag(note) for note in data.notes],
    }


def counts_of(tally: Tally) -> dict[str, Any]:
    """Return the cases by true class and action. Each case is under one key only.

    >>> from metrics.decisions.decision import Decision
    >>> counts_of(Tally.of_counts([[80, 5, 4], [2, 6, 3]], Decision.of_flags(["review"])))
    {'tp': 6, 'fp': 5, 'fn': 2, 'tn': 80, 'reviewed_positive': 3, 'reviewed_negative': 4}
    """
    cells = [[_whole(cell) for cell in row] for row in tally.counts.tolist()]
    if len(cells) == 1:
        return {str(harm): _whole(float(tally.harm(harm))) for harm in tally.decision.harms}
    if len(cells) > 2:
        return {"matrix": cells}
    if tally.decision.actions[:2] != PASS_OR_FLAG.actions:
        pairs = zip(tally.decision.actions, *cells, strict=True)
        return {"actions": {name: {"negative": n, "positive": p} for name, n, p in pairs}}
    (tn, fp, *negative), (fn, tp, *positive) = cells
    counts = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    for action, name in enumerate(tally.decision.actions[2:]):
        counts |= {f"{name}ed_positive": positive[action], f"{name}ed_negative": negative[action]}
    return counts


def finite(number: Any) -> float | None:
    return float(number) if math.isfinite(number) else None


def _threshold(rule: Rule) -> float | str | None:
    """Return a threshold, or the δ of a weighted fit. Other rules have no single number."""
    threshold = getattr(rule, "threshold", getattr(rule, "delta", None))
    return None if threshold is None else threshold_to_json(threshold)


def _whole(number: float) -> float:
    return round(number) if abs(number - round(number)) < 1e-9 else number
