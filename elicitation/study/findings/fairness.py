"""Whether a rule treats groups alike, on a study's rows or on new ones."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from elicitation.errors import InputError
from elicitation.study.data.weights import separate_cases
from elicitation.study.findings.binning import MOST_GROUPS, MOST_VALUES, automatic_edges, grouped
from elicitation.study.findings.evaluation import evaluate_together, mistakes, tally_of
from elicitation.study.findings.held_out import Judgement
from elicitation.study.findings.intervals import LEVEL, Ranged, cases_implied, ratio, wilson
from elicitation.study.kinds.task import Task, per_task
from elicitation.study.models.scored import DataSummary
from elicitation.study.record import Grouping, Study
from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import Rule
from elicitation.tables import UNREAD, Column, Kind, listed, parse, quoted
from elicitation.tables.model import find_name
from elicitation.tables.notation import entered_number
from metrics import Constraints
from metrics.binary.confusion import Amount, share
from metrics.decisions.tally import Tally

SMALL = 30
"""A rate on fewer cases than this says little."""


@dataclass(frozen=True)
class Rate:
    """A share, and the effective number of cases that it rests on.

    In its interval, each case counts as `efficiency` of an independent one.
    """

    value: float
    cases: float
    efficiency: float = 1.0

    def ranged(self, level: float = LEVEL) -> Ranged:
        return wilson(self.value, self.cases * self.efficiency, level)


@dataclass(frozen=True, eq=False)
class Group:
    """`cases` tallies the group's rows or, in a table of counts, its cases.

    `given` is the share that got each action, and `mistaken` the share of each true class that was
    taken for another. `impact` is its share of favourable decisions over the most favoured group's.
    """

    name: str
    cases: Tally
    given: tuple[Rate, ...]
    mistaken: tuple[Rate | None, ...]
    impact: Ranged | None = None

    @property
    def small(self) -> bool:
        return any(rate is None or rate.cases < SMALL for rate in self.mistaken)


@dataclass(frozen=True)
class Gap:
    """Two groups in which a true class is mistaken at rates that luck does not explain."""

    true_class: int
    better: Group
    worse: Group


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """`favourable` is the action that the impact ratios are of, if there are any.

    `weighted` is whether the shares follow weights that are not numbers of cases.
    """

    grouping: Grouping
    groups: tuple[Group, ...]
    favourable: int | None
    weighted: bool

    @property
    def least_favoured(self) -> Group | None:
        """The group with the lowest impact ratio, if at least two are large enough to judge."""
        judged = {g: g.impact.value for g in self.groups if g.impact and g.given[0].cases >= SMALL}
        return min(judged, key=judged.__getitem__) if len(judged) > 1 else None

    @property
    def clear_gaps(self) -> list[Gap]:
        """The widest gap for each true class, from the widest down.

        Among many groups and classes some would differ by luck, so the intervals that must not
        overlap are widened for their number.
        """
        classes, gaps = len(self.groups[0].mistaken), {}
        level = 1 - (1 - LEVEL) / max(classes * (len(self.groups) - 1) / 2, 1)
        for true in range(classes):
            known = ((group, group.mistaken[true]) for group in self.groups)
            rates = {group: rate.ranged(level) for group, rate in known if rate}
            better = min(rates, key=lambda group: rates[group].high, default=None)
            worse = max(rates, key=lambda group: rates[group].low, default=None)
            if better and worse and (width := rates[worse].low - rates[better].high) > 0:
                gaps[Gap(true, better, worse)] = width
        return sorted(gaps, key=gaps.__getitem__, reverse=True)


def impact_ratio(tally: Tally) -> Amount:
    """Return the impact ratio between the groups that the tally's decision names."""
    (limit,) = Constraints(impact_ratio_at_least=1).limits(tally.decision)
    return limit.share(tally)


def reported_groupings(study: Study, task: Task) -> tuple[Grouping, ...]:
    """Return the groupings that the owner chose for the report. The study's own is always one."""
    chosen, column = study.options.compare, task.summary.settings.fair_by
    if not column or any(each.column == column for each in chosen):
        return chosen
    return Grouping(column), *chosen


def compare(
    grouping: Grouping,
    column: Column,
    cells: pd.Series,
    actions: np.ndarray,
    rows: KnownRows,
    judgement: Judgement | None = None,
) -> GroupComparison:
    """Compare the groups of any table. `cells` and `actions` have an entry for each of `rows`.

    If these are the rows of a `judgement`, its correction and its efficiency are applied.
    """
    labels = grouped(cells, column, grouping.edges)
    codes = labels.codes.astype(int)
    (evaluation,) = evaluate_together([actions], replace(rows, groups=codes))
    correction = judgement.correction(codes) if judgement else 0
    efficiency = judgement.efficiency if judgement else 1
    tallies = replace(evaluation.by_group, sums=evaluation.by_group.sums + correction)
    unweighted = replace(rows, weights=np.ones(len(codes)))
    counted = tallies if rows.counts else tally_of(unweighted, actions, by=codes)
    groups, shares, size = [], _shares(tallies), rows.decision.shape[1]
    for place, name in enumerate(labels.categories):
        cases = _cases_under_shares(rows.subset(codes == place))
        if rows.units is not None or evaluation.in_runs:
            resampled = _shares(evaluation.resamples[:, place])
            cases = np.minimum(cases, cases_implied(shares[place], resampled))
        pairs = zip(shares[place].tolist(), cases.tolist(), strict=True)
        rates = [Rate(value, n, efficiency) if n > 0 else None for value, n in pairs]
        given, mistaken = tuple(filter(None, rates[:size])), tuple(rates[size:])
        groups.append(Group(name, counted[place], given, mistaken))
    favourable = grouping.favourable
    if favourable is None and (rows.decision.classes == 2 or rows.decision.groups):
        favourable = rows.decision.favourable
    if favourable is not None:
        groups = _with_impact(groups, favourable)
    return GroupComparison(grouping, tuple(groups), favourable, weighted=not rows.counts)


def compare_in_study(
    task: Task,
    rule: Rule,
    grouping: Grouping,
    weights: np.ndarray,
    judgement: Judgement | None = None,
) -> GroupComparison:
    """Compare the groups among those of the study's rows that have some of these weights."""
    rows, cells = task.rows(weights, rule), _usable_cells(task, grouping.column).iloc[weights > 0]
    column = task.summary.column(grouping.column)
    return compare(pinned(task, grouping), column, cells, rule.decide(rows), rows, judgement)


@per_task(2)
def _usable_cells(task: Task, name: str) -> pd.Series:
    return task.table.cells()[name].iloc[task.table.scored.rows]


@per_task(4)
def pinned(task: Task, grouping: Grouping) -> Grouping:
    """Fix a number's bins by all the study's rows, so that any other rows are binned alike."""
    column = task.summary.column(grouping.column)
    if grouping.edges or column.kind is not Kind.NUMBER:
        return grouping
    values = parse(_usable_cells(task, grouping.column), column).to_numpy()
    return replace(grouping, edges=automatic_edges(values))


def grouping_columns(summary: DataSummary) -> list[str]:
    """Return the columns that groups can be made of. Those with a few values come first."""
    columns = [
        each.column
        for each in summary.roles
        if each.column.kind in (Kind.CATEGORY, Kind.NUMBER) or each.column.date_format == UNREAD
        if each.role not in ("outcome", "score", "weight") and not each.column.doubt
        if each.column.distinct + (each.column.missing > 0) > 1
    ]
    return [c.name for c in sorted(columns, key=lambda column: column.distinct > MOST_VALUES)]


def read_grouping(summary: DataSummary, text: str) -> Grouping:
    """Read a column's name, perhaps with the edges of its bins, as in "age=30,50"."""
    if len(summary.classes) < 2:
        raise InputError("Groups are not compared for a quantity.", "Do without it.", "compare")
    names = grouping_columns(summary)
    name, edges = text, ""
    if find_name(text, names) is None and "=" in text:
        name, _, edges = text.rpartition("=")
    place = find_name(name, names)
    if place is None:
        others = f"Choose from {listed([quoted(each) for each in names], 8)}." if names else ""
        cause = f"{quoted(name)} is no column of categories or numbers that makes groups."
        raise InputError(cause, others, "compare")
    column = summary.column(names[place])
    return Grouping(column.name, read_edges(edges.replace(",", " "), column))


def read_edges(text: str, column: Column) -> tuple[float, ...]:
    """Read numbers that have a space or a semicolon between them.

    >>> read_edges("50, 12,5; 1,000", Column("age", Kind.NUMBER))
    (12.5, 50.0, 1000.0)
    """
    parts = [part for part in re.split(r",?[;\s]+|,$", text) if part]
    if parts and column.kind is not Kind.NUMBER:
        cause = f"{quoted(column.name)} does not hold numbers, so it has no bins."
        raise InputError(cause, "Give its name alone.", "compare")
    if len(parts) >= MOST_GROUPS:
        cause = f"These edges make {len(parts) + 1:,} bins."
        raise InputError(cause, f"Make at most {MOST_GROUPS}.", "compare")
    try:
        edges = {entered_number(part, "An edge", percent=column.percent) for part in parts}
    except InputError as error:
        remedy = "Give numbers with spaces between them, such as 30 50."
        raise InputError(error.cause, remedy, "compare") from error
    return tuple(sorted(edge for edge in edges if edge is not None))


def _shares(tally: Tally) -> np.ndarray:
    """Return the share that got each action, and then the share of each class that was mistaken."""
    given = share(tally.counts.sum(axis=-2), np.expand_dims(tally.total, -1))
    return np.concatenate([given, share(mistakes(tally), tally.class_sizes)], axis=-1)


def _cases_under_shares(rows: KnownRows) -> np.ndarray:
    """Return the effective sample size of each of the `_shares`."""
    classes, actions = rows.decision.shape
    of_all = separate_cases(0 * rows.y, rows.weights, 1, rows.counts).repeat(actions)
    return np.append(of_all, separate_cases(rows.y, rows.weights, classes, rows.counts))


def _with_impact(groups: list[Group], favourable: int) -> list[Group]:
    """Add the impact ratios. A tiny group may lead by luck, so it is not the reference."""
    shares = [group.given[favourable] for group in groups]
    large = [rate for rate in shares if rate.cases >= SMALL]
    most = max(large or shares, key=lambda rate: rate.value)
    if not most.value:
        return groups
    impacts = (Ranged(1, 1, 1) if r is most else ratio(r.ranged(), most.ranged()) for r in shares)
    return [replace(group, impact=impact) for group, impact in zip(groups, impacts, strict=True)]
