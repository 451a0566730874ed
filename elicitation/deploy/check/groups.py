"""Groups of people in a later file: how the rule treats them, and the limits between them."""

from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pandas as pd

from elicitation.deploy.check.later_rows import LaterRows
from elicitation.errors import Notice
from elicitation.study.findings import fairness
from elicitation.study.findings.binning import grouped
from elicitation.study.findings.evaluation import tally_of
from elicitation.study.findings.intervals import wilson
from elicitation.study.record import Grouping
from elicitation.study.rules.rows import KnownRows
from elicitation.tables import Kind, Table, quoted
from elicitation.tables.model import find_name
from metrics.decisions.limits import GroupLimit
from metrics.decisions.tally import Tally


@dataclass(frozen=True, eq=False)
class GroupCheck:
    """The groups of one column. `tallies` count each group's rows that have an outcome."""

    comparison: fairness.GroupComparison
    tallies: dict[str, Tally]


def compare_groups(
    groupings: tuple[Grouping, ...], table: Table, later: LaterRows, sample: KnownRows | None
) -> tuple[list[GroupCheck], list[Notice]]:
    """Without a `sample` of outcomes, all rows are compared, and only their actions are valid."""
    rows, used = (sample, later.known) if sample else (later.rows, np.ones_like(later.known))
    counted = replace(rows, weights=(later.rows.weights * later.known)[used])
    groups, notes, actions = [], [], later.actions[used]
    for grouping in groupings:
        if find_name(grouping.column, list(table.cells)) is None:
            absent = quoted(grouping.column)
            notes.append(Notice(f"There is no column {absent}, so its groups are not compared."))
            continue
        column = table.column(grouping.column)
        column = replace(column, kind=Kind.NUMBER) if grouping.edges else column
        cells = table.cells[column.name].iloc[later.places[used]]
        labels = grouped(cells, column, grouping.edges)
        by_group = tally_of(counted, actions, labels.codes.astype(int))
        tallies = {name: by_group[code] for code, name in enumerate(labels.categories)}
        groups.append(GroupCheck(fairness.compare(grouping, column, cells, actions, rows), tallies))
    return groups, notes


def is_clearly_broken(limit: GroupLimit, tally: Tally, rows: KnownRows, level: float) -> bool:
    """Whether some pair of groups is further apart than the limit allows, beyond chance.

    `rows` are those that the groups' rates are shares of. The pairs share the risk.
    """
    rates, slack = limit.rates(tally), limit.slack(tally)
    sizes = {
        group: _effective_size(rows.subset(np.asarray(rows.member == group)))
        for group in range(len(rates))
    }
    pairs = list(permutations((group for group, size in sizes.items() if size), 2))
    level = 1 - (1 - level) / max(len(pairs) / 2, 1)
    for pair in pairs:
        behind, ahead = (wilson(rates[group], sizes[group], level) for group in pair)
        margin = np.hypot(behind.high - behind.value, limit.ratio * (ahead.value - ahead.low))
        if slack[pair] + margin < 0:
            return True
    return False


def _effective_size(rows: KnownRows) -> float:
    """Kish's effective number of cases, where the rows of one unit count as one case."""
    if not len(rows.y) or (rows.counts and rows.units is None):
        return float(rows.weights.sum())
    weights = rows.weights
    if rows.units is not None:
        weights = np.bincount(pd.factorize(rows.units)[0], weights)
    return float(weights.sum() ** 2 / (weights**2).sum())
