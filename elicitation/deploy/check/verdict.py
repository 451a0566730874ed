"""Whether a signed rule still holds, on new cases whose outcome is known."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from elicitation.deploy.check.causes import Cause, causes
from elicitation.deploy.check.fresh_rule import Saving, fresh_saving
from elicitation.deploy.check.later_rows import LaterRows, later_rows
from elicitation.deploy.deployment import Deployment
from elicitation.deploy.figures import Figures, cost_ratio_interval
from elicitation.deploy.predictions import read_new
from elicitation.errors import InputError, Notice
from elicitation.lazy import lazy
from elicitation.study.data.weights import separate_cases
from elicitation.study.findings import fairness
from elicitation.study.findings.evaluation import Interval, evaluate
from elicitation.study.findings.summary import counts_of
from elicitation.tables import Kind, Layout, Table, quoted, shift
from elicitation.tables.model import find_name
from metrics.decisions.limits import Harm
from metrics.decisions.tally import Breach, Tally, excess

ALLOWED_RISE = 0.1
"""A cost may be this share above the signed one, and the rule still holds."""
RISE_TO_RULE_OUT = 0.5
"""A check that cannot rule out so large a rise has had too few cases."""
NOTABLE_SHIFT, LARGE_SHIFT = 0.1, 0.25


@dataclass(frozen=True)
class LimitCheck:
    """A signed limit and the share that was found. It is `broken` if luck cannot explain that."""

    what: Harm
    limit: float
    found: float
    broken: bool

    @property
    def breach(self) -> Breach | None:
        passed = excess(self.what, self.limit, self.found) > 1e-9
        return Breach(self.what, self.limit, self.found) if passed else None


@dataclass(frozen=True, eq=False)
class Check:
    """`tally` is of the file as it is, and `now` its figures on the terms of the signed ones.

    Rows that are `pending` have no outcome yet, and those `undecided` no score. `shifts` has the
    stability index of each column that has moved, the largest first.
    """

    deployment: Deployment
    tally: Tally
    now: Figures
    rows: int
    pending: int
    undecided: int
    shifts: dict[str, float]
    groups: tuple[fairness.Comparison, ...]
    saving: Saving | None
    notes: tuple[Notice, ...]

    @property
    def signed(self) -> Figures | None:
        return self.deployment.figures

    @property
    def counts(self) -> dict[str, Any]:
        return counts_of(self.tally)

    @property
    def holds(self) -> bool | None:
        """None where there are no signed figures to compare with."""
        if self.signed is None:
            return None
        return not (self.costs_too_much or any(limit.broken for limit in self.limits))

    @property
    def rise(self) -> float:
        """How much more a case costs than was signed, as a share. NaN if either is unknown."""
        if not self.signed or self.signed.cost is None or self.now.cost is None:
            return math.nan
        if not self.signed.cost:
            return math.inf if self.now.cost else 0.0
        return self.now.cost / self.signed.cost - 1

    @lazy
    def rise_interval(self) -> Interval:
        low, high = cost_ratio_interval(self.now, self.signed) if self.signed else (0, math.inf)
        return low - 1, high - 1

    @property
    def costs_too_much(self) -> bool:
        return self.rise_interval[0] > ALLOWED_RISE

    @property
    def too_few(self) -> bool:
        """Whether the rule holds only for want of cases."""
        return bool(self.holds) and self.rise_interval[1] > RISE_TO_RULE_OUT

    @lazy
    def limits(self) -> tuple[LimitCheck, ...]:
        if self.signed is None:
            return ()
        shares = self.now.tally.shares(self.deployment.constraints).items()
        noises = np.hypot(self.now.limit_noise, self.signed.limit_noise)
        return tuple(
            LimitCheck(what, limit, float(found), bool(excess(what, limit, found) > noise))
            for (what, (limit, found)), noise in zip(shares, noises, strict=True)
        )

    @lazy
    def causes(self) -> tuple[Cause, ...]:
        """What each thing added to the cost, as a share of the signed one."""
        if not (self.signed and self.signed.cost):
            return ()
        found = causes(self.deployment.metric, self.signed.tally, self.now.tally)
        return tuple(replace(cause, added=cause.added / self.signed.cost) for cause in found)


def read_outcomes(deployment: Deployment, source: Any, layout: Layout | None = None) -> Table:
    """A file's bytes, or a frame, that has the rule's columns and the outcome."""
    table = read_new(deployment, source, layout)
    try:
        table.column(deployment.target)
    except InputError as error:
        remedy = error.remedy or "A check needs the true outcomes, under the name they had before."
        raise InputError(error.cause, remedy, error.setting) from error
    return table


def check(deployment: Deployment, model: Any, table: Table) -> Check:
    """Apply a rule to new cases, and hold what it does against its signed figures.

    Parameters
    ----------
    deployment : Deployment
    model : scikit-learn classifier, or None for a rule on the owner's own scores
    table : Table
        As `read_outcomes` gives it.
    """
    later = later_rows(deployment, model() if callable(model) else model, table)
    rule, metric, constraints = deployment.rule, deployment.metric, deployment.constraints
    rows, classes = later.rows, len(deployment.classes)
    evaluation = evaluate(rule, rows)
    cases = separate_cases(rows.y, rows.weights, classes, rows.counts)
    groups, notes = _groups(deployment, table, later)
    return Check(
        deployment=deployment,
        tally=evaluation.by_group.summed(0),
        now=Figures.of(evaluation, metric, constraints, len(rows.y), cases),
        rows=len(table.cells),
        pending=later.pending,
        undecided=later.undecided,
        shifts=_shifts(deployment, table),
        groups=groups,
        saving=fresh_saving(rule, metric, constraints, rows),
        notes=(*table.notes, *later.notes, *notes),
    )


def _shifts(deployment: Deployment, table: Table) -> dict[str, float]:
    """Of all the rows, since those with no outcome yet are the newest."""
    shifts = {}
    for name, profile in deployment.profiles.items():
        column = table.column(name)
        values = deployment.values_of(name, table.cells[column.name], column)
        shifts[name] = shift(profile, values, column)
    largest_first = pd.Series(shifts, dtype=float).sort_values(ascending=False, kind="stable")
    return largest_first[largest_first >= NOTABLE_SHIFT].to_dict()


def _groups(
    deployment: Deployment, table: Table, later: LaterRows
) -> tuple[tuple[fairness.Comparison, ...], list[Notice]]:
    comparisons, notes = [], []
    for grouping in deployment.compare:
        if find_name(grouping.column, list(table.cells)) is None:
            absent = quoted(grouping.column)
            notes.append(Notice(f"There is no column {absent}, so its groups are not compared."))
            continue
        column = table.column(grouping.column)
        column = replace(column, kind=Kind.NUMBER) if grouping.edges else column
        cells = table.cells[column.name].iloc[later.places]
        comparisons.append(fairness.compare(grouping, column, cells, later.actions, later.rows))
    return tuple(comparisons), notes
