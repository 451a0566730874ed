"""The numbers in a column that has a role: scores, amounts, weights and times.

A study and a file that is scored later go through the same functions, so they are read alike.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from elicitation.errors import InputError
from elicitation.tables import (
    Column,
    Kind,
    Table,
    at_limits,
    names_listed,
    parse,
    quantities,
    quoted,
    unreadable,
)

BEYOND_ALL = 1e308
"""Stands for an infinite score, since infinite thresholds flag nobody or everybody."""

ROUNDING = 0.001
"""How far past 0 or 1 a probability may lie. It is then taken as 0 or 1."""

LARGEST_AMOUNT = 1e15


def read_scores(table: Table, name: str) -> np.ndarray:
    """A column's scores, all finite, with NaN for a gap."""
    column = table.column(name)
    column.require_clear()
    cells = table.cells[column.name]
    if column.kind is not Kind.NUMBER:
        _refuse_unread(table, column, unreadable(cells, column), "score")
    return np.clip(quantities(cells, column), -BEYOND_ALL, BEYOND_ALL)


def read_amounts(
    table: Table, name: str, setting: str | None = None, among: np.ndarray | None = None
) -> np.ndarray:
    """A column's amounts, with NaN for a gap. Refuse any that is negative or no number.

    With `among`, only the rows that it marks are checked.
    """
    column = table.column(name)
    cells = table.cells[column.name]
    as_numbers = replace(column, kind=Kind.NUMBER, yes_no=False)
    values = quantities(cells, as_numbers)
    faults = {
        "not a number": unreadable(cells, as_numbers) | at_limits(cells, as_numbers),
        "negative": values < 0,
        "over 10¹⁵": values > LARGEST_AMOUNT,
    }
    for fault, wrong in faults.items():
        rows = np.flatnonzero(wrong if among is None else wrong & among)
        if len(rows):
            others = f" So it is in {len(rows):,} of {len(cells):,} rows." * (len(rows) > 1)
            raise InputError(
                f"On line {table.lines[rows[0]]:,}, the amount in {quoted(column.name)} is "
                f"{quoted(str(cells.iloc[rows[0]]))}, which is {fault}.{others}",
                "Give an amount of zero or more, or leave the cell empty.",
                setting,
            )
    column.require_clear()
    return values


def read_times(table: Table, name: str) -> np.ndarray:
    """Numbers, or dates as seconds, with NaN for a gap."""
    column = table.column(name)
    if column.kind is not Kind.DATE:
        return read_numbers(table, name, "time")
    column.require_clear()
    since = parse(table.cells[column.name], column) - pd.Timestamp(0)
    return since.dt.total_seconds().to_numpy()


def read_numbers(table: Table, name: str, role: str) -> np.ndarray:
    """A column's numbers, with NaN for a gap. A cell that is neither is refused."""
    column = table.column(name)
    column.require_clear()
    values = parse(table.cells[column.name], replace(column, kind=Kind.NUMBER)).to_numpy()
    if column.kind is not Kind.NUMBER:
        filled = parse(table.cells[column.name], replace(column, kind=Kind.TEXT)).notna()
        _refuse_unread(table, column, filled.to_numpy() & np.isnan(values), role)
    return values


def _refuse_unread(table: Table, column: Column, unread: np.ndarray, role: str) -> None:
    if unread.any():
        first = int(unread.argmax())
        cell = quoted(str(table.cells[column.name].iloc[first]))
        raise InputError(
            f"The {role} column {quoted(column.name)} holds {cell} on line "
            f"{table.lines[first]:,}, which is not a number{' or a date' * (role == 'time')}.",
            "Correct such cells, empty them to leave their rows out, or choose another column.",
        )


def require_probabilities(
    values: np.ndarray, names: Sequence[str], lines: np.ndarray
) -> np.ndarray:
    """Return the probabilities, clipped to 0 and 1. Refuse scores that cannot be probabilities.

    `values` has a column for each of `names` and a row for each of `lines`, and may have gaps.
    Three or more columns are taken as one for each class, and must add up to 1.
    """
    columns = np.reshape(values, (len(lines), len(names)))
    remedy = "Correct the scores, or do not say that they are probabilities."
    for row, place in np.argwhere((columns < -ROUNDING) | (columns > 1 + ROUNDING))[:1]:
        value = "infinite" if abs(columns[row, place]) >= BEYOND_ALL else columns[row, place]
        raise InputError(
            f"A probability lies between 0 and 1, but on line {lines[row]:,} the score in "
            f"{quoted(names[place])} is {value}.",
            remedy,
            "probabilities",
        )
    if len(names) > 2 and not (sound := adds_up(columns)).all():
        row = int(sound.argmin())
        raise InputError(
            f"The probabilities of all classes add up to 1, but on line {lines[row]:,} those in "
            f"{names_listed(names, 10)} add up to {columns[row].sum():.3g}.",
            remedy,
            "probabilities",
        )
    return np.clip(values, 0, 1)


def adds_up(probabilities: np.ndarray) -> np.ndarray:
    """Whether each row has a gap or adds up to 1, allowing for rounding to one or two decimals."""
    tenths = probabilities.round(1)
    in_tenths = np.allclose(probabilities, tenths, rtol=0, atol=1e-9, equal_nan=True)
    allowed = probabilities.shape[1] * (0.05 if in_tenths else 0.005) + 1e-9
    return ~(abs(probabilities.sum(axis=1) - 1) > allowed)
