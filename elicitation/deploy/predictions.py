"""Decide the rows of a table: new ones, or a study's own."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from elicitation.deploy.capacity import Capacity, read_capacity, within_capacity
from elicitation.deploy.deployment import Deployment, ModelError
from elicitation.deploy.units import require_same_unit
from elicitation.errors import Notice
from elicitation.study.data.role_columns import (
    LARGEST_AMOUNT,
    ROUNDING,
    read_amounts,
    require_probabilities,
)
from elicitation.study.kinds.task import Task
from elicitation.study.models.tidying import group_reader
from elicitation.study.rules.rows import Rows
from elicitation.study.rules.rules import Rule
from elicitation.tables import (
    Column,
    Kind,
    Layout,
    Table,
    at_limits,
    names_listed,
    parse,
    quantities,
    quoted,
    read_cases,
    write_csv,
)
from metrics.decisions.decision import PASS_OR_FLAG, Harm


@dataclass(frozen=True, eq=False)
class Predictions:
    """A table's cells as they were typed, and the columns that the rule adds to them.

    `warnings` are those of the `notes` that cast doubt on the decisions.
    """

    cells: pd.DataFrame
    added: dict[str, Any]
    layout: Layout
    notes: tuple[Notice, ...] = ()
    warnings: tuple[Notice, ...] = ()

    def beside(self, taken: Iterable[Any]) -> dict[str, Any]:
        """The added columns, renamed where a name is already `taken`."""
        columns, taken = {}, set(taken)
        for name, values in self.added.items():
            while name in taken:
                name = f"whichmetric_{name}"
            columns[name] = values
        return columns

    def to_frame(self) -> pd.DataFrame:
        return self.cells.assign(**self.beside(self.cells))

    def to_csv(self) -> bytes:
        return write_csv(self.to_frame(), self.layout)


def read_new(deployment: Deployment, source: Any, layout: Layout | None = None) -> Table:
    """Read a file's bytes, or a frame, as the study's table was read. Refuse another unit."""
    profiles = deployment.profiles
    table = read_cases(source, deployment.inputs, deployment.layout, layout or Layout(), profiles)
    for before in deployment.inputs:
        if before.kind is Kind.NUMBER and before.name in profiles:
            now = table.column(before.name)
            is_feature = before.name not in deployment.number_columns
            values = quantities(table.cells[now.name], now)
            require_same_unit(values, now, before, profiles[before.name], is_feature)
    return table


def amounts_of(deployment: Deployment, table: Table) -> dict[Harm, np.ndarray]:
    """Each row's amount for each harm that has one, with NaN for a blank."""
    return {harm: read_amounts(table, name) for harm, name in deployment.amounts.items()}


def rows_of(deployment: Deployment, model: Any, table: Table) -> Rows:
    """All that the rule looks at in a table that `read_new` gave. Invalid values are refused."""
    columns = {known.name: table.column(known.name) for known in deployment.inputs}
    amounts_of(deployment, table)
    if deployment.settings.probabilities:
        names = deployment.rule.score_columns
        for together in [names] if deployment.decision.classes > 2 else zip(names):
            given = [quantities(table.cells[columns[n].name], columns[n]) for n in together]
            require_probabilities(np.column_stack(given), together, table.lines)
    return rows_from_cells(deployment, model, table.cells, columns)


def predict(
    deployment: Deployment, model: Any, table: Table, capacity: Capacity | None = None
) -> Predictions:
    """Decide a table that `read_new` gave. With a `capacity`, the rows are also ranked."""
    rows, rule, names = rows_of(deployment, model, table), deployment.rule, deployment.actions
    if capacity is None or capacity in ({}, [], ()):
        added, waiting = rule.columns(rows, names), []
    else:
        action, places = read_capacity(capacity, names)
        actions, priority = within_capacity(rule, rows, action, places)
        added = rule.columns(rows, names, actions) | {"priority": priority}
        past = (priority > places).sum()
        waiting = [Notice(f"The waiting list for {quoted(names[action])} has {past:,} more.")]
    inputs = (table.column(known.name).name for known in deployment.inputs)
    about_inputs = tuple(f"Column {quoted(name)} " for name in inputs)
    doubts = [note for note in table.notes if note.text.startswith(about_inputs)]
    amounts = {name: rows.amounts[harm] for harm, name in deployment.amounts.items()}
    blanks = [*_blanks(rows.scores, "score"), *_blanks(amounts, "amount")]
    notes = (*table.notes, *_counts(deployment, added, len(table.cells)), *waiting, *blanks)
    return Predictions(table.cells, added, table.layout, notes, (*doubts, *blanks))


def decision_columns(rule: Rule, names: Sequence[str]) -> list[str]:
    """The columns that SQL and the snippet add. Two actions in the owner's names get a second."""
    is_renamed = rule.decision_column == "flagged" and tuple(names) != PASS_OR_FLAG.actions
    return [rule.decision_column, *["action"] * is_renamed]


def _counts(deployment: Deployment, added: Mapping[str, Any], rows: int) -> Iterator[Notice]:
    """Say how many rows get each action but the mildest."""
    if not ("flagged" in added or "action" in added):
        return
    for name in (deployment.actions[action] for action in deployment.decision.by_probability[1:]):
        count = (added["action"] == name if "action" in added else added["flagged"]).sum()
        what = "are flagged" if name == "flag" else f"get the action {quoted(name)}"
        yield Notice(f"{count:,} of {rows:,} rows {what}.")


def _blanks(columns: Mapping[str, np.ndarray], role: str) -> Iterator[Notice]:
    """Warn of the rows that lack a value in any of these columns."""
    if gaps := {name: gap for name, values in columns.items() if (gap := np.isnan(values)).any()}:
        blank, where = np.any(list(gaps.values()), axis=0), names_listed(gaps, 3)
        count = f"{blank.sum():,} of {len(blank):,} rows"
        yield Notice(f"{count} have no {role} in {where}, so no decision.")


def own_predictions(deployment: Deployment, model: Any, task: Task) -> Predictions:
    """The study's table, with each row's decision and the part that the row played."""
    cells, scored = task.table.cells(), task.table.scored
    rows = rows_from_cells(deployment, model, cells, {c.name: c for c in deployment.inputs})
    parts = np.array(["left out", "training", "held out", "both"])
    part = np.zeros(len(cells), dtype=int)
    part[scored.rows] = (scored.training > 0) + 2 * (scored.held_out > 0)
    added = deployment.rule.columns(rows, deployment.actions) | {"part": parts[part]}
    return Predictions(cells, added, deployment.layout)


def usable_amounts(cells: pd.Series, column: Column) -> np.ndarray:
    """The amounts, with NaN for each cell that `predict` would refuse."""
    values = quantities(cells, column)
    usable = (values >= 0) & (values <= LARGEST_AMOUNT) & ~at_limits(cells, column)
    return np.where(usable, values, np.nan)


def rows_from_cells(
    deployment: Deployment, model: Any, cells: pd.DataFrame, columns: Mapping[str, Column]
) -> Rows:
    """As `rows_of`, but an invalid value counts as a blank.

    `columns` says how each input is spelled in these cells, by the rule's name for it.
    """
    amounts = {
        harm: usable_amounts(cells[columns[name].name], columns[name])
        for harm, name in deployment.amounts.items()
    }
    rule, member = deployment.rule, None
    if rule.reads_group and (name := deployment.settings.fair_by):
        member = members_of(deployment, cells[columns[name].name], columns[name])
    if not deployment.needs_model:
        read = {name: columns[name] for name in rule.score_columns}
        scores = {name: quantities(cells[column.name], column) for name, column in read.items()}
        if deployment.settings.probabilities:
            scores = {name: _probabilities(values) for name, values in scores.items()}
        return Rows(scores, amounts=amounts, member=member)
    frame = pd.DataFrame({name: parse(cells[c.name], c) for name, c in columns.items()})
    # An exported model refuses a row without an amount. The rule leaves such a row undecided.
    for harm, name in deployment.amounts.items():
        frame.loc[np.isnan(amounts[harm]), name] = 0
    try:
        chances = rule.consult(model, frame)
        inferred = rule.consult_groups(model, frame) if rule.infers_group else None
    except (ValueError, KeyError, AttributeError) as error:
        raise ModelError(
            "The model does not fit the rule and the inputs in metric.json.",
            "Use the two files of one fit, as they were written.",
        ) from error
    return Rows(chances=chances, amounts=amounts, member=member, inferred=inferred)


def members_of(deployment: Deployment, cells: pd.Series, column: Column) -> np.ndarray:
    """The index of each cell's group, or −1 for none. The exported model reads it the same way."""
    as_text = replace(column, kind=Kind.CATEGORY)
    known = next((c for c in deployment.inputs if c.name == deployment.settings.fair_by), as_text)
    values = parse(cells, column if known.kind is Kind.NUMBER and not known.doubt else as_text)
    is_member = group_reader(known, deployment.decision.groups).transform(
        values.to_frame(known.name)
    )
    return np.where(is_member.any(axis=1), is_member.argmax(axis=1), -1)


def _probabilities(values: np.ndarray) -> np.ndarray:
    """Values that rounding put just past 0 or 1 are clipped, and any further out become NaN."""
    usable = (values >= -ROUNDING) & (values <= 1 + ROUNDING)
    return np.where(usable, values.clip(0, 1), np.nan)
