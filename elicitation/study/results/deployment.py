"""A rule with all that it takes to apply it elsewhere: what `metric.json` holds."""

from __future__ import annotations

import hashlib
import io
import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import joblib

from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.results.findings import Findings
from elicitation.study.tasks.rules import GainRule, Rule, ThresholdRule
from elicitation.study.tasks.task import NO_LIMITS, Task
from elicitation.study.wording import Wording
from elicitation.tables import Column, Layout, Profile, parse, profile_of, quantities, quoted
from metrics import Constraints
from metrics.regret import Metric

_ROWS_PROFILED = 100_000


@dataclass(frozen=True)
class Provenance:
    """Where a metric came from: a scenario, one interview, or one of a panel's two settlements.

    `interval_is` says what the interval beside the cost ratio means, and `bound` whether that
    ratio is only a bound.
    """

    source: Literal["scenario", "interview", "median", "least_regret"]
    scenario: str | None = None
    counted: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    interval_is: Literal["90% range", "lowest to highest expert"] | None = None
    bound: Literal["at least", "at most"] | None = None

    @classmethod
    def of(cls, findings: Findings) -> Provenance:
        if scenario := findings.adopted.scenario:
            return cls("scenario", scenario.name)
        panel, worths = findings.panel, findings.adopted.worths
        counted = tuple(member.expert.name for member in panel.counted)
        left_out = tuple(member.expert.name for member in panel.left_out)
        bound = worths[0].bound if len(worths) == 1 else None
        if len(counted) == 1:
            return cls("interview", None, counted, left_out, "90% range", bound)
        settling = "least_regret" if findings.study.adopted == "least_regret" else "median"
        interval_is = "90% range" if bound else "lowest to highest expert"
        return cls(settling, None, counted, left_out, interval_is, bound)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Deployment:
    """`inputs` are the columns that a file to be decided needs, and `profiles` what they were like.

    A file from version 0.1 has nothing from `constraints` on.
    """

    metric: Metric
    cost_ratio: float | None
    interval: tuple[float, float] | None
    rule: Rule
    target: str
    classes: tuple[str, ...]
    inputs: tuple[Column, ...]
    layout: Layout
    constraints: Constraints = NO_LIMITS
    provenance: Provenance | None = None
    model_sha256: str | None = None
    settings: Settings | None = None
    wording: Wording | None = None
    profiles: dict[str, Profile] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise InputError(f"This metric.json {fault}.", "Fit or download it again.")

    def _fault(self) -> str | None:
        rule, names = self.rule, {column.name for column in self.inputs}
        if not names:
            return "names no input"
        for name in {*rule.score_columns, *rule.amount_columns.values()} - names:
            return f"has a rule that reads {quoted(name)}, which is not among its inputs"
        classes = len(rule.matrix) if isinstance(rule, GainRule) else 2
        if len(self.classes) != classes:
            return f"has a rule for {classes} classes, but names {len(self.classes)}"
        is_finite_cut = isinstance(rule, ThresholdRule) and math.isfinite(rule.threshold)
        if is_finite_cut and self._cuts_chances and not 0 <= rule.threshold <= 1:  # type: ignore[attr-defined]
            return "has a threshold outside 0 to 1, where all its scores lie"
        return None

    @property
    def _cuts_chances(self) -> bool:
        if self.needs_model:
            return True
        ends = self.profiles.get(self.rule.score_columns[0], Profile()).quantiles
        return bool(ends) and ends[0] >= 0 and ends[-1] <= 1

    @property
    def needs_model(self) -> bool:
        """It does unless the rule reads the owner's own scores."""
        return not self.rule.score_columns

    def require_model(self, content: bytes) -> None:
        """Refuse a model's file unless it is the one that this rule was exported with."""
        if self.model_sha256 not in (None, hashlib.sha256(content).hexdigest()):
            raise InputError(
                "model.joblib is from another fit than metric.json, so it would decide wrongly.",
                "Use the two files of one fit, or download both again.",
            )


@lru_cache(2)
def deployment_of(findings: Findings, task: Task) -> Deployment:
    summary, rule, adopted = task.summary, findings.rule, findings.adopted
    scores = [summary.column(name) for name in rule.score_columns]
    amounts = [summary.column(name) for name in summary.settings.amounts.values()]
    inputs = tuple(dict.fromkeys([*(scores or summary.features), *amounts]))
    model = None if scores else model_bytes(task, rule)
    cost_ratio = task.cost_ratio(adopted.metric, findings.details)
    return Deployment(
        metric=adopted.metric,
        cost_ratio=cost_ratio,
        interval=adopted.worths[0].interval if cost_ratio and adopted.worths else None,
        rule=rule,
        target=summary.settings.target,
        classes=summary.classes,
        inputs=inputs,
        layout=summary.layout,
        constraints=adopted.constraints,
        provenance=Provenance.of(findings),
        model_sha256=model and hashlib.sha256(model).hexdigest(),  # type: ignore[arg-type]
        settings=summary.settings,
        wording=findings.study.wording,
        profiles=_profiles(task, inputs, as_numbers=scores + amounts),
    )


@lru_cache(2)
def exported_model(task: Task, rule: Rule) -> object:
    """A plain scikit-learn classifier that follows the rule, or None for the owner's scores."""
    return None if rule.score_columns else rule.export(task.refits, task.summary.classes)


@lru_cache(2)
def model_bytes(task: Task, rule: Rule) -> bytes:
    buffer = io.BytesIO()
    joblib.dump(exported_model(task, rule), buffer, compress=3)
    return buffer.getvalue()


def _profiles(task: Task, inputs: tuple[Column, ...], as_numbers: list[Column]) -> dict:
    rows = task.table.scored.rows
    cells = task.table.cells().iloc[rows[:: math.ceil(len(rows) / _ROWS_PROFILED)]]

    def profile(column: Column) -> Profile:
        read = quantities if column in as_numbers else parse
        return profile_of(read(cells[column.name], column), column)

    return {column.name: profile(column) for column in inputs}
