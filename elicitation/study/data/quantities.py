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
    listed,
    parse,
    quantities,
    quoted,
    unreadable,
)

BEYOND_ALL = 1e308
"""Stands for an infinite score, since infinite cuts are the rules that flag nobody or everybody."""

_LARGEST_AMOUNT = 1e15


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
    """A column's amounts. Each row, or each that `among` marks, must have one of zero or more."""
    column = table.column(name)
    cells = table.cells[column.name]
    values = np.where(at_limits(cells, column), np.nan, _as_numbers(table, column))
    wrong = ~((values >= 0) & (values <= _LARGEST_AMOUNT))
    if among is not None:
        wrong &= among
    if wrong.any():
        first, count = int(wrong.argmax()), int(wrong.sum())
        fault = _fault_of_amount(cells.iloc[first], values[first])
        others = f" In all, {count:,} of {len(wrong):,} rows have no usable amount." * (count > 1)
        raise InputError(
            f"On line {table.lines[first]:,}, the amount in {quoted(column.name)} {fault}.{others}",
            "Give every row an amount of zero or more, or take such rows out.",
            setting,
        )
    column.require_clear()
    return values


def _fault_of_amount(cell: object, value: float) -> str:
    if pd.isna(cell) or not str(cell).strip():
        return "is missing"
    if np.isnan(value):
        return f"is {quoted(str(cell))}, which is not a number"
    return f"is {quoted(str(cell))}, which is {'negative' if value < 0 else 'over 10¹⁵'}"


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
    values = _as_numbers(table, column)
    if column.kind is not Kind.NUMBER:
        filled = parse(table.cells[column.name], replace(column, kind=Kind.TEXT)).notna()
        _refuse_unread(table, column, filled.to_numpy() & np.isnan(values), role)
    return values


def _as_numbers(table: Table, column: Column) -> np.ndarray:
    return parse(table.cells[column.name], replace(column, kind=Kind.NUMBER)).to_numpy()


def _refuse_unread(table: Table, column: Column, unread: np.ndarray, role: str) -> None:
    if unread.any():
        first = int(unread.argmax())
        cell = quoted(str(table.cells[column.name].iloc[first]))
        raise InputError(
            f"The {role} column {quoted(column.name)} holds {cell} on line "
            f"{table.lines[first]:,}, which is not a number{' or a date' * (role == 'time')}.",
            "Correct such cells, choose another column, or set its type to numbers so that their "
            "rows are left out.",
            "kinds",
        )


def require_chances(values: np.ndarray, names: Sequence[str], lines: np.ndarray) -> None:
    """Refuse scores that cannot be chances. A gap is no fault.

    `values` has a column for each of `names`, as it stands in the file, and a row for each of
    `lines`. Three or more columns are taken as one for each class, and must add up to 1.
    """
    values = np.reshape(values, (len(lines), len(names)))
    remedy = "Correct the scores, or do not say that they are chances."
    for name, column in zip(names, values.T, strict=True):
        outside = (column < 0) | (column > 1)
        if outside.any():
            first = int(outside.argmax())
            value = "infinite" if abs(column[first]) >= BEYOND_ALL else f"{column[first]:.15g}"
            raise InputError(
                f"A chance lies between 0 and 1, but on line {lines[first]:,} the score in "
                f"{quoted(name)} is {value}.",
                remedy,
                "probabilities",
            )
    if len(names) > 2:
        totals = values.sum(axis=1)
        off = abs(totals - 1) > len(names) * _rounding(values) + 1e-9
        if off.any():
            first = int(off.argmax())
            raise InputError(
                f"The chances of all classes add up to 1, but on line {lines[first]:,} those in "
                f"{listed([quoted(name) for name in names], 10)} add up to {totals[first]:.3g}.",
                remedy,
                "probabilities",
            )


def _rounding(chances: np.ndarray) -> float:
    """How far rounding may have moved one chance. Two decimals are always allowed for."""
    in_tenths = np.allclose(chances, chances.round(1), rtol=0, atol=1e-9, equal_nan=True)
    return 0.05 if in_tenths else 0.005
