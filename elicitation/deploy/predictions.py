"""Decide the rows of a table: new ones, or a study's own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from elicitation.deploy.deployment import Deployment
from elicitation.errors import InputError, Notice
from elicitation.study.data.quantities import read_amounts, require_chances
from elicitation.study.kinds.task import Task
from elicitation.study.rules.rows import Rows
from elicitation.study.rules.rules import UNDECIDED
from elicitation.tables import (
    Column,
    Layout,
    Table,
    listed,
    parse,
    quantities,
    quoted,
    read_cases,
    write_csv,
)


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
        """The added columns, under names that replace none of those `taken`."""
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
    """A file's bytes, or a frame, read as the study's table was."""
    given = layout or Layout()
    return read_cases(source, deployment.inputs, deployment.layout, given, deployment.profiles)


def rows_of(deployment: Deployment, model: Any, table: Table) -> Rows:
    """All that the rule looks at in a table that `read_new` gave."""
    rule, settings = deployment.rule, deployment.settings
    columns = {known.name: table.column(known.name) for known in deployment.inputs}
    by_harm = settings.amounts if settings else {}
    amounts = {harm: read_amounts(table, name) for harm, name in by_harm.items()}
    rows = _rows(deployment, model, table.cells, columns, amounts)
    if settings and settings.probabilities:
        require_chances(
            np.column_stack(list(rows.scores.values())), rule.score_columns, table.lines
        )
    return rows


def predict(deployment: Deployment, model: Any, table: Table) -> Predictions:
    rows, rule = rows_of(deployment, model, table), deployment.rule
    added, notes = rule.columns(rows, deployment.classes), list(table.notes)
    inputs = [table.column(known.name).name for known in deployment.inputs]
    about_inputs = tuple(f"Column {quoted(name)} " for name in inputs)
    warnings = [note for note in notes if note.text.startswith(about_inputs)]
    of_all = f"of {len(table.cells):,} rows"
    if "flagged" in added:
        notes.append(Notice(f"{added['flagged'].sum():,} {of_all} are flagged."))
    if "action" in added:
        notes.append(Notice(f"{(added['action'] == 'review').sum():,} {of_all} are for review."))
    if blank := int((rule.decide(rows) == UNDECIDED).sum()):
        where = listed([quoted(name) for name in rule.score_columns], 3)
        warnings.append(Notice(f"{blank:,} {of_all} have no score in {where}, so no decision."))
        notes.append(warnings[-1])
    return Predictions(table.cells, added, table.layout, tuple(notes), tuple(warnings))


def own_predictions(deployment: Deployment, model: Any, task: Task) -> Predictions:
    """The study's table, with each row's decision and the part that the row played."""
    cells, scored = task.table.cells(), task.table.scored
    columns = {column.name: column for column in deployment.inputs}
    # A row that the study left out may have no amount, and then gets no decision.
    decidable, amounts = np.ones(len(cells), dtype=bool), {}
    for harm, name in deployment.rule.amount_columns.items():
        amounts[harm] = quantities(cells[name], columns[name])
        decidable &= np.isfinite(amounts[harm]) & (amounts[harm] >= 0)
    amounts = {harm: values[decidable] for harm, values in amounts.items()}
    rows = _rows(deployment, model, cells[decidable], columns, amounts)
    decided = pd.DataFrame(
        deployment.rule.columns(rows, deployment.classes), cells.index[decidable]
    )

    parts = np.array(["left out", "training", "held out", "both"])
    part = np.zeros(len(cells), dtype=int)
    part[scored.rows] = (scored.training > 0) + 2 * (scored.held_out > 0)
    added = dict(decided.reindex(cells.index).items()) | {"part": parts[part]}
    return Predictions(cells, added, deployment.layout)


def _rows(
    deployment: Deployment,
    model: Any,
    cells: pd.DataFrame,
    columns: dict[str, Column],
    amounts: Any,
) -> Rows:
    """`columns` holds how each input is spelled in these cells, by the rule's name for it."""
    rule = deployment.rule
    if not deployment.needs_model:
        read = {name: columns[name] for name in rule.score_columns}
        scores = {name: quantities(cells[column.name], column) for name, column in read.items()}
        return Rows(scores, amounts=amounts)
    frame = pd.DataFrame({name: parse(cells[c.name], c) for name, c in columns.items()})
    try:
        return Rows(chances=rule.consult(model, frame), amounts=amounts)
    except (ValueError, KeyError, AttributeError) as error:
        raise InputError(
            "The model does not fit the rule and the inputs in metric.json.",
            "Use the two files of one fit, as they were written.",
        ) from error
