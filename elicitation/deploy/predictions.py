"""Decide the rows of a table: a study's own, or new ones if their numbers are in the same unit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from elicitation.deploy.capacity import Capacity, read_capacity, within_capacity
from elicitation.deploy.deployment import Deployment, ModelError
from elicitation.errors import InputError, Notice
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
    Profile,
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
        probabilities = rule.model_outputs(model, frame)
        inferred = rule.consult_groups(model, frame) if rule.infers_group else None
    except (ValueError, KeyError, AttributeError) as error:
        raise ModelError(
            "The model does not fit the rule and the inputs in metric.json.",
            "Use the two files of one fit, as they were written.",
        ) from error
    return Rows(probabilities=probabilities, amounts=amounts, member=member, inferred=inferred)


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


_FAR, _VERY_FAR = 8, 20  # Drift moves values by less than these factors, and a unit by more.
_FEW_ROWS, _MANY_ROWS = 5, 30
_SAME_SHAPE = 4  # how much the factors of the deciles may differ
_CURRENCY_CODES = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}


def require_same_unit(
    values: np.ndarray, now: Column, before: Column, profile: Profile, is_feature: bool
) -> None:
    """`before` and `profile` describe the column in the study.

    A model's feature, such as a running number, may leave the study's range in the same unit.
    """
    name = quoted(now.name)
    currencies = {_CURRENCY_CODES.get(each.currency, each.currency) for each in (now, before)}
    if len(currencies - {""}) > 1:
        raise InputError(
            f"Is column {name} in another currency? It is in {now.currency}, but the rule was made "
            f"for {before.currency}.",
            f"Convert it to {before.currency}, and write it with that sign or with none.",
        )
    values = values[np.isfinite(values)]
    if not len(factors := _factors(values, profile)):
        return
    factor, sizes = float(np.median(factors)), np.abs(values[values != 0])
    least, largest = profile.quantiles[0], np.abs(profile.quantiles).max()
    outside = np.mean((sizes > 2 * largest) | (sizes < least / 2))
    times = max(factor, 1 / factor)
    same_shape = len(factors) > 1 and factors.max() < _SAME_SHAPE * factors.min()
    rescaled = times > _VERY_FAR and same_shape and len(sizes) >= _MANY_ROWS
    out_of_range = times > _FAR and outside > 0.5 and (len(sizes) >= _FEW_ROWS or largest <= 1)
    # Any probability can occur, and a batch may hold only high or low ones.
    are_probabilities = largest <= 1 and sizes.max() <= 1
    if before.percent and not now.percent and factor > _FAR and outside > 0:
        remedy = "If these are percentages, give them their % signs, or divide them by 100."
    elif now.percent and not before.percent and factor < 1 / _FAR and largest > 1:
        remedy = "If the study's numbers were percentages too, remove the % signs."
    elif (rescaled or (out_of_range and not is_feature)) and not are_probabilities:
        power = 10 ** round(np.log10(times))
        times = power if 0.5 < times / power < 2 else float(f"{times:.2g}")
        remedy = f"If so, {'divide' if factor > 1 else 'multiply'} it by about {times:,.0f}."
    else:
        return
    raise InputError(
        f"Is column {name} in another unit? It runs from {_range(values, now)}, but ran from "
        f"{_range(np.array(profile.quantiles), before)} in the study.",
        f"{remedy} If the cases have truly changed so much, make a new study of them.",
    )


def _factors(values: np.ndarray, profile: Profile) -> np.ndarray:
    """How many times as large each decile has become. Zero is zero in any unit, so is left out."""
    if not len(values) or not profile.quantiles:
        return np.array([])
    levels = np.linspace(0, 1, len(profile.quantiles))[1:-1]
    now = np.abs(np.quantile(values, levels, method="inverted_cdf"))
    before = np.abs(profile.quantiles[1:-1])
    telling = (now > 1e-100) & (before > 1e-100) & (now < 1e100)
    return now[telling] / before[telling]


def _range(values: np.ndarray, column: Column) -> str:
    scale, sign = (100, "%") if column.percent else (1, "")
    ends = scale * values.min(), scale * values.max()
    digits = (f"{end:,.0f}" if 100 <= abs(end) < 1e15 else f"{end:.3g}" for end in ends)
    return " to ".join(each + sign for each in digits)
