"""A rule with everything needed to apply it elsewhere, which is what `metric.json` holds."""

from __future__ import annotations

import hashlib
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import joblib
import numpy as np
import pandas as pd

from elicitation.deploy.figures import Figures
from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.findings import fairness
from elicitation.study.findings.findings import Findings
from elicitation.study.kinds.task import Task
from elicitation.study.models.scored import DataSummary
from elicitation.study.record import Grouping
from elicitation.study.remembered import per_task
from elicitation.study.rules.rules import Rule, ThresholdRule
from elicitation.study.wording import Vocabulary, Wording
from elicitation.tables import Column, Kind, Layout, Profile, parse, profile_of, quantities, quoted
from metrics import Constraints
from metrics.decisions.decision import Decision, Harm
from metrics.decisions.regret import Metric, shortfall
from metrics.decisions.tally import Tally

_ROWS_PROFILED = 100_000
IntervalIs = Literal["90% range", "left by the search", "lowest to highest expert"]


class ModelError(InputError):
    """The signed model cannot be loaded or run here, as after an upgrade of scikit-learn."""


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
    interval_is: IntervalIs | None = None
    bound: Literal["at least", "at most"] | None = None

    @classmethod
    def of(cls, findings: Findings) -> Provenance:
        if scenario := findings.adopted.scenario:
            return cls("scenario", scenario.name)
        panel, relative_costs = findings.panel, findings.adopted.relative_costs
        counted = tuple(member.expert.name for member in panel.counted)
        left_out = tuple(member.expert.name for member in panel.left_out)
        bound = relative_costs[0].bound if len(relative_costs) == 1 else None
        own: IntervalIs = "90% range"
        if (
            findings.study.summary.settings.search == "interval"
            and findings.adopted.metric.is_linear
        ):
            own = "left by the search"
        if len(counted) == 1:
            return cls("interview", None, counted, left_out, own, bound)
        settling = "least_regret" if findings.study.adopted == "least_regret" else "median"
        interval_is = own if bound else "lowest to highest expert"
        return cls(settling, None, counted, left_out, interval_is, bound)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Deployment:
    """`inputs` are the columns that a file needs, and `profiles` their distributions in the study.

    `actions` are the names that files give to the actions. A later check compares its results
    with `figures`, and looks at the groups in `compare`.
    """

    metric: Metric
    cost_ratio: float | None
    interval: tuple[float, float] | None
    rule: Rule
    target: str
    classes: tuple[str, ...]
    actions: tuple[str, ...]
    inputs: tuple[Column, ...]
    layout: Layout
    constraints: Constraints
    provenance: Provenance | None
    model_sha256: str | None
    settings: Settings
    wording: Wording
    compare: tuple[Grouping, ...]
    profiles: dict[str, Profile]
    figures: Figures | None

    def __post_init__(self) -> None:
        if fault := next(self._faults(), None):
            raise InputError(f"This metric.json {fault}.", "Fit or download it again.")

    def _faults(self) -> Iterator[str]:
        """Yield what is inconsistent. Each test assumes that the earlier ones passed."""
        rule, names = self.rule, {column.name for column in self.inputs}
        if not names:
            yield "names no input"
        read = {*rule.score_columns, *self.amounts.values()}
        for name in sorted((read | set(self.profiles)) - names):
            yield f"has a rule that reads {quoted(name)}, which is not among its inputs"
        if rule.reads_group and self.settings.fair_by not in names:
            yield "has a rule that reads the groups, which are not among its inputs"
        classes, actions = self.decision.shape
        if not classes == len(self.classes) == len(set(self.classes)):
            yield f"has a rule for {classes} classes, but names {len(set(self.classes))}"
        if not actions == len(self.actions) == len(set(self.actions)):
            yield f"has a rule with {actions} actions, but names {len(set(self.actions))}"
        numeric = (column for column in self.inputs if column.name in read)
        for column in (each for each in numeric if each.kind is Kind.DATE):
            yield f"has a rule that reads {quoted(column.name)}, which it says holds no numbers"
        if isinstance(rule, ThresholdRule) and self.needs_model and rule.flag_when == "<=":
            yield "has a rule that flags its model's lowest chances"
        threshold = rule.threshold if isinstance(rule, ThresholdRule) else math.inf
        if math.isfinite(threshold) and self._scores_are_probabilities and not 0 <= threshold <= 1:
            yield "has a threshold outside 0 to 1, where all its scores lie"
        if self.amounts != self.settings.amounts:
            yield "has a rule with other amounts than its settings"
        if not self._figures_fit:
            yield "has a metric, limits or figures that do not fit its rule"

    @property
    def _figures_fit(self) -> bool:
        measures = 1 + len(self.decision.amounts) + len(self.decision.groups)
        tally = Tally(np.ones((measures, *self.decision.shape)), self.decision)
        try:
            shortfall(self.metric, tally)
            self.constraints.limits(self.decision)
        except (ValueError, IndexError):
            return False
        return self.figures is None or self.figures.tally.sums.shape == tally.sums.shape

    @property
    def _scores_are_probabilities(self) -> bool:
        if self.needs_model:
            return True
        ends = self.profiles.get(self.rule.score_columns[0], Profile()).quantiles
        return bool(ends) and ends[0] >= 0 and ends[-1] <= 1

    @property
    def needs_model(self) -> bool:
        """A rule needs a model unless it reads the owner's own scores."""
        return not self.rule.score_columns

    @property
    def decision(self) -> Decision:
        return self.rule.decision

    @property
    def amounts(self) -> dict[Harm, str]:
        """The column behind each harm that differs from case to case."""
        return self.rule.amount_columns

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.wording, self.decision, self.classes, self.amounts, self.column)

    def column(self, name: str) -> Column:
        return next(column for column in self.inputs if column.name == name)

    def values_of(self, name: str, cells: pd.Series, column: Column) -> pd.Series | np.ndarray:
        """Parse the cells of the input `name`, in the format that `column` describes."""
        as_numbers = name in (*self.rule.score_columns, *self.amounts.values())
        return quantities(cells, column) if as_numbers else parse(cells, column)

    def require_model(self, content: bytes) -> None:
        """Refuse a model's file unless it is the one that this rule was exported with."""
        if self.model_sha256 not in (None, hashlib.sha256(content).hexdigest()):
            raise InputError(
                "model.joblib is from another fit than metric.json, so it would decide wrongly.",
                "Use the two files of one fit, or download both again.",
            )


@per_task(2)
def deployment_of(findings: Findings, task: Task) -> Deployment:
    summary, rule, adopted = task.summary, findings.rule, findings.adopted
    actions = summary.classes
    if len(actions) == 2:
        actions = task.vocabulary(findings.study.wording).actions
    model = None if rule.score_columns else model_bytes(task, rule, actions)
    cost_ratio = task.cost_ratio(adopted.metric, findings.details)
    deployment = Deployment(
        metric=adopted.metric,
        cost_ratio=cost_ratio,
        interval=adopted.relative_costs[0].interval
        if cost_ratio and adopted.relative_costs
        else None,
        rule=rule,
        target=summary.settings.target,
        classes=summary.classes,
        actions=actions,
        inputs=inputs_of(rule, summary),
        layout=summary.layout,
        constraints=adopted.constraints,
        provenance=Provenance.of(findings),
        model_sha256=model and hashlib.sha256(model).hexdigest(),  # type: ignore[arg-type]
        settings=summary.settings,
        wording=findings.study.wording,
        compare=tuple(fairness.pinned(task, each) for each in findings.study.options.compare),
        profiles={},
        figures=None,
    )
    cells = task.table.cells()
    figures = _figures(findings, _undecided_share(deployment, summary, cells))
    return replace(deployment, figures=figures, profiles=_profiles(deployment, task, cells))


def inputs_of(rule: Rule, summary: DataSummary) -> tuple[Column, ...]:
    """The columns that a file must have for the rule to decide it."""
    scores = [summary.column(name) for name in rule.score_columns]
    amounts = [summary.column(name) for name in summary.settings.amounts.values()]
    fair_by = summary.settings.fair_by
    groups = [summary.column(fair_by)] if fair_by and rule.reads_group else []
    return tuple(dict.fromkeys([*(scores or summary.features), *amounts, *groups]))


def _figures(findings: Findings, undecided: float) -> Figures:
    evaluation, rows = findings.trial.evaluation, findings.judgement.row_count
    figures = Figures(rows, evaluation.tally, evaluation.prevalence, undecided)
    return figures.with_cost(partial(shortfall, findings.adopted.metric), evaluation)


def _undecided_share(deployment: Deployment, summary: DataSummary, cells: pd.DataFrame) -> float:
    """The share of the study's table, by weight, that lacks a score or an amount."""
    blank, weights = np.zeros(len(cells), dtype=bool), None
    for name in (*deployment.rule.score_columns, *deployment.amounts.values()):
        blank |= np.isnan(quantities(cells[name], summary.column(name)))
    if weight := summary.settings.weight:
        weights = np.fmax(quantities(cells[weight], summary.column(weight)), 0)
    return float(np.average(blank, weights=weights))


@per_task(2)
def exported_model(task: Task, rule: Rule, actions: tuple[str, ...]) -> object:
    """A plain scikit-learn classifier that follows the rule, or None for the owner's scores."""
    return None if rule.score_columns else rule.export(task.refits, actions)


@per_task(2)
def model_bytes(task: Task, rule: Rule, actions: tuple[str, ...]) -> bytes:
    buffer = io.BytesIO()
    joblib.dump(exported_model(task, rule, actions), buffer, compress=3)
    return buffer.getvalue()


def _profiles(deployment: Deployment, task: Task, cells: pd.DataFrame) -> dict[str, Profile]:
    rows = task.table.scored.rows
    cells = cells.iloc[rows[:: math.ceil(len(rows) / _ROWS_PROFILED)]]
    return {
        c.name: profile_of(deployment.values_of(c.name, cells[c.name], c), c)
        for c in deployment.inputs
    }
