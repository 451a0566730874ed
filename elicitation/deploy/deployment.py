"""A rule with everything needed to apply it elsewhere, which is what `metric.json` holds."""

from __future__ import annotations

import hashlib
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import joblib
import numpy as np
import pandas as pd

from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.findings import fairness
from elicitation.study.findings.evaluation import Evaluation, Figure
from elicitation.study.findings.findings import Findings
from elicitation.study.findings.intervals import bootstrap
from elicitation.study.kinds.task import Task, per_task
from elicitation.study.models.scored import DataSummary
from elicitation.study.record import Grouping
from elicitation.study.rules.rules import Rule, ThresholdRule
from elicitation.study.wording import Vocabulary, Wording
from elicitation.tables import Column, Kind, Layout, Profile, parse, profile_of, quantities, quoted
from metrics import Constraints
from metrics.decisions.decision import Decision, Harm
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally

RISK = 0.05
"""The probability with which chance alone may make a sound rule fail a check."""
_ROWS_PROFILED = 100_000
IntervalIs = Literal["90% range", "left by the search", "lowest to highest expert"]


class ModelError(InputError):
    """The signed model cannot be loaded or run here, as after an upgrade of scikit-learn."""


@dataclass(frozen=True)
class Provenance:
    """Where a metric came from: the owner's costs, one interview, or a panel's settlement.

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
        if (scenario := findings.adopted.scenario) or findings.adopted.is_stated:
            return cls("scenario", scenario.name if scenario else None)
        panel, relative_costs = findings.panel, findings.adopted.relative_costs
        counted = tuple(member.expert.name for member in panel.counted)
        left_out = tuple(member.expert.name for member in panel.left_out)
        bound = relative_costs[0].bound if len(relative_costs) == 1 else None
        published = findings.study.summary.settings.search == "interval"
        is_left = published and findings.adopted.metric.is_linear
        own: IntervalIs = "left by the search" if is_left else "90% range"
        if len(counted) == 1:
            return cls("interview", None, counted, left_out, own, bound)
        interval_is: IntervalIs = own if bound else "lowest to highest expert"
        return cls(panel.how, None, counted, left_out, interval_is, bound)


@dataclass(frozen=True, eq=False)
class Figures:
    """What a rule did on a number of `rows`. The tally is at the stated `prevalence`, if any.

    `cost` is the mean cost of a case or, for a metric such as F1, how far the rule falls short of
    one that makes no errors. It and its 90% interval are None where the metric is undefined.
    `undecided` is the share of the table that got no decision, if that is known.
    """

    rows: int
    tally: Tally
    prevalence: float | None
    undecided: float | None
    cost: float | None = None
    cost_interval: tuple[float, float] | None = None

    @property
    def net_cost(self) -> float | None:
        """The cost less what a case gains, where the owner's table of costs holds gains."""
        return None if self.cost is None else self.cost - float(self.tally.mean_gain)

    def with_cost(self, figure: Figure, evaluation: Evaluation) -> Figures:
        """Add the cost and its interval, whose ends get half an extra case, as Jeffreys's do.

        Two intervals that each had a whole one would make that of their ratio too wide.
        """
        halves = replace(evaluation.extra_cases, sums=evaluation.extra_cases.sums / 2)
        cost = bootstrap(figure, replace(evaluation, extra_cases=halves), level=1 - 2 * RISK)
        if not all(map(math.isfinite, cost)):
            return self
        value, low, high = (max(each, 0.0) for each in cost)
        return replace(self, cost=value, cost_interval=(low, high))


@dataclass(frozen=True, eq=False)
class Deployment:
    """`inputs` are the columns that a file needs, and `profiles` their distributions in the study.

    `actions` are the names that files give to the actions. A later check compares its results
    with `figures`, and looks at the groups in `compare`. It gives counts out of `total` cases.
    """

    metric: Metric
    cost_ratio: float | None
    interval: tuple[float, float] | None
    rule: Rule
    target: str
    classes: tuple[str, ...]
    actions: tuple[str, ...]
    constraints: Constraints
    provenance: Provenance | None
    model_sha256: str | None
    figures: Figures | None
    compare: tuple[Grouping, ...]
    inputs: tuple[Column, ...]
    layout: Layout
    settings: Settings
    wording: Wording
    profiles: dict[str, Profile]
    total: int

    def __post_init__(self) -> None:
        if fault := next(self._faults(), None):
            raise InputError(f"This metric.json {fault}.", "Fit or download it again.")

    def _faults(self) -> Iterator[str]:
        """Yield what is inconsistent. Each test assumes that the earlier ones passed."""
        rule, names = self.rule, {column.name for column in self.inputs}
        if not names:
            yield "names no input"
        read = set(self.number_columns)
        for name in sorted((read | set(self.profiles)) - names):
            yield f"has a rule that reads {quoted(name)}, which is not among its inputs"
        if rule.reads_group and self.settings.fair_by not in names:
            yield "has a rule that reads the groups, which are not among its inputs"
        classes, actions = self.decision.shape
        if not classes == len(self.classes) == len(set(self.classes)):
            yield f"has a rule for {classes} classes, but names {len(set(self.classes))}"
        if not actions == len(self.actions) == len(set(self.actions)):
            yield f"has a rule with {actions} actions, but names {len(set(self.actions))}"
        for name in (name for name in read if self.column(name).kind is Kind.DATE):
            yield f"has a rule that reads {quoted(name)}, which it says holds no numbers"
        if isinstance(rule, ThresholdRule):
            if self.needs_model and rule.flag_when == "<=":
                yield "has a rule that flags its model's lowest probabilities"
            ends = self.profiles.get(rule.score, Profile()).quantiles if rule.score else (0, 1)
            are_probabilities = ends and ends[0] >= 0 and ends[-1] <= 1
            if are_probabilities and math.isfinite(rule.threshold) and not 0 <= rule.threshold <= 1:
                yield "has a threshold outside 0 to 1, where all its scores lie"
        if self.amounts != self.settings.amounts:
            yield "has a rule with other amounts than its settings"
        measures = 1 + len(self.decision.amounts) + len(self.decision.groups)
        tally = Tally(np.ones((measures, *self.decision.shape)), self.decision)
        try:
            self.metric.shortfall(tally)
            self.constraints.limits(self.decision)
        except (ValueError, IndexError):
            yield "has a metric or limits that do not fit its rule"
        if self.figures and self.figures.tally.sums.shape != tally.sums.shape:
            yield "has figures that do not fit its rule"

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
    def realised(self) -> list[Harm]:
        """The amounts that have no column because they come with the outcome, as labels do."""
        return [harm for harm in self.decision.amounts if harm not in self.amounts]

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        return self.settings.labels or (self.target,)

    @property
    def number_columns(self) -> tuple[str, ...]:
        """The columns of scores and amounts. A row that lacks any of them gets no decision."""
        return tuple(dict.fromkeys([*self.rule.score_columns, *self.amounts.values()]))

    @property
    def vocabulary(self) -> Vocabulary:
        words = Vocabulary.of(self.wording, self.decision, self.classes, self.amounts, self.column)
        return replace(words, total=self.total, known=self.settings.known_costs)

    def column(self, name: str) -> Column:
        return next(column for column in self.inputs if column.name == name)

    def values_of(self, name: str, cells: pd.Series, column: Column) -> pd.Series | np.ndarray:
        """Parse the cells of the input `name`, in the format that `column` describes."""
        return (quantities if name in self.number_columns else parse)(cells, column)

    def require_model(self, content: bytes) -> None:
        """Refuse a model's file unless it is the one that this rule was exported with."""
        if self.model_sha256 not in (None, sha256(content)):
            raise InputError(
                "model.joblib is from another fit than metric.json, so it would decide wrongly.",
                "Use the two files of one fit, or download both again.",
            )


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@per_task(2)
def deployment_of(findings: Findings, task: Task) -> Deployment:
    summary, rule, adopted = task.summary, findings.rule, findings.adopted
    actions = action_names(findings, task)
    digest = None if rule.score_columns else sha256(model_bytes(task, rule, actions))
    cost_ratio = task.cost_ratio(adopted.metric, findings.details)
    deployment = Deployment(
        metric=adopted.metric,
        cost_ratio=cost_ratio,
        interval=next((each.interval for each in adopted.relative_costs if cost_ratio), None),
        rule=rule,
        target=summary.settings.target,
        classes=summary.classes,
        actions=actions,
        inputs=inputs_of(rule, summary),
        layout=summary.layout,
        constraints=adopted.constraints,
        provenance=Provenance.of(findings),
        model_sha256=digest,
        settings=summary.settings,
        wording=findings.study.wording,
        compare=tuple(fairness.pinned(task, each) for each in findings.study.options.compare),
        profiles={},
        figures=None,
        total=task.total,
    )
    cells, rows, evaluation = task.table.cells(), task.table.scored.rows, findings.trial.evaluation
    undecided = _undecided_share(deployment, summary, cells)
    # Choosing a rule trades one harm for another, so their total cost is as sure as whole rows make
    # it. A wider interval would hide a rise from a later check.
    whole = evaluation.spread_by(np.array([findings.judgement.efficiency]))
    figures = Figures(
        findings.judgement.row_count, evaluation.tally, evaluation.prevalence, undecided
    ).with_cost(adopted.metric.shortfall, whole)
    sample = cells.iloc[rows[:: math.ceil(len(rows) / _ROWS_PROFILED)]]
    profiles = {
        c.name: profile_of(deployment.values_of(c.name, sample[c.name], c), c)
        for c in deployment.inputs
    }
    return replace(deployment, figures=figures, profiles=profiles)


def action_names(findings: Findings, task: Task) -> tuple[str, ...]:
    """What files call the actions. A class keeps the table's spelling, to match the outcomes."""
    wording = replace(findings.study.wording, classes=())
    return tuple(task.vocabulary(wording).actions)


def inputs_of(rule: Rule, summary: DataSummary) -> tuple[Column, ...]:
    """The columns that a file must have for the rule to decide it."""
    scores = [summary.column(name) for name in rule.score_columns]
    amounts = [summary.column(name) for name in summary.settings.amounts.values()]
    fair_by = summary.settings.fair_by
    groups = [summary.column(fair_by)] if fair_by and rule.reads_group else []
    return tuple(dict.fromkeys([*(scores or summary.features), *amounts, *groups]))


def _undecided_share(deployment: Deployment, summary: DataSummary, cells: pd.DataFrame) -> float:
    """The share of the study's table, by weight, that lacks a score or an amount."""
    blank, weights = np.zeros(len(cells), dtype=bool), None
    for name in deployment.number_columns:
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


MOST_COLUMNS_SHUFFLED = 100
_ROWS_SHUFFLED, _SHUFFLES_IN_ALL, _MOST_SHUFFLES = 1000, 30, 5


@per_task(2)
def reliance(task: Task, rule: Rule) -> dict[str, float]:
    """Return the share of a fitted model's decisions that change when each column is shuffled.

    The largest share is first. No outcome is used, so training rows will do.
    """
    summary, scored = task.summary, task.table.scored
    columns = inputs_of(rule, summary)
    if rule.score_columns or len(columns) > MOST_COLUMNS_SHUFFLED:
        return {}
    weights, rng = scored.training + scored.held_out, np.random.default_rng(0)
    drawn = rng.choice(len(weights), _ROWS_SHUFFLED, p=weights / weights.sum())
    cells = task.table.cells().iloc[scored.rows[drawn]].reset_index(drop=True)
    frame = pd.DataFrame({column.name: parse(cells[column.name], column) for column in columns})
    model: Any = exported_model(task, rule, tuple(map(str, task.decision.actions)))
    repeats = int(np.clip(_SHUFFLES_IN_ALL // len(columns), 1, _MOST_SHUFFLES))
    orders = np.concatenate([rng.permutation(len(frame)) for _ in range(repeats)])
    repeated = pd.concat([frame] * repeats, ignore_index=True)  # Each call of a model takes long.
    decided, changed = np.tile(model.predict(frame), repeats), {}
    for name in frame:
        shuffled = repeated.copy()
        shuffled[name] = frame[name].array[orders]
        changed[name] = float(np.mean(model.predict(shuffled) != decided))
    return dict(sorted(changed.items(), key=lambda item: -item[1]))
