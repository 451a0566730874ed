"""Read a score or an amount, and write one as its column would."""

import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from elicitation.tables.grid import as_text, matches, unquoted
from elicitation.tables.missing import INFINITE, NO_QUANTITY, is_missing
from elicitation.tables.model import Column
from elicitation.tables.numbers import LIMIT
from elicitation.tables.values import finite_numbers

_YES = ("yes", "y", "true", "t", "positive", "pos", "1")
_NO = ("no", "n", "false", "f", "negative", "neg", "0")
YES_NO = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)
PAST_LIMIT = 1e-9  # how far "<5" lies below 5, as a share of 5


def quantities(cells: pd.Series, column: Column) -> np.ndarray:
    """The cells as numbers to rank or add up, with NaN where there is none.

    >>> from elicitation.tables import Kind
    >>> quantities(pd.Series(["31.4%", "-Inf", ">1", "?"]), Column("risk", Kind.NUMBER)).tolist()
    [0.314, -inf, 1.000000001, nan]
    >>> quantities(pd.Series(["POS", "neg"]), Column("test", Kind.CATEGORY, yes_no=True)).tolist()
    [1.0, 0.0]
    """
    text = unquoted(as_text(cells))
    if column.yes_no:
        return pc.ascii_lower(text).to_pandas().map(YES_NO).to_numpy(float, copy=True)
    values = finite_numbers(text, column, limits=True)
    for pattern, direction in (("^<[^=]", -1), ("^>[^=]", 1)):
        limits = values[past := matches(text, pattern)]
        values[past] += direction * np.where(limits == 0, 1, np.abs(limits)) * PAST_LIMIT
    gaps = np.flatnonzero(np.isnan(values))
    infinite = gaps[np.asarray(is_missing(text.take(gaps), INFINITE))]
    values[infinite] = np.where(matches(text.take(infinite), "^[-−]"), -np.inf, np.inf)
    return values


def unreadable(cells: pd.Series, column: Column) -> np.ndarray:
    """Whether each cell holds something that is neither a quantity nor a way to write a gap."""
    text = unquoted(as_text(cells))
    filled = np.asarray(text.is_valid()) & ~np.asarray(is_missing(text, NO_QUANTITY))
    return filled & np.isnan(quantities(cells, column))


def at_limits(cells: pd.Series, column: Column) -> np.ndarray:
    """Whether each cell is a limit, such as "<0.01"."""
    return matches(unquoted(as_text(cells)), f"^{LIMIT}") & ~np.isnan(quantities(cells, column))


def spelled(value: float, column: Column) -> str:
    """The number as the column would hold it, with all the digits that `quantities` needs.

    >>> from elicitation.tables import Kind
    >>> spelled(0.314, Column("risk", Kind.NUMBER, decimal=",", percent=True))
    '31,4%'
    >>> spelled(-1200.0, Column("debt", Kind.NUMBER, currency="$"))
    '-$1200'
    """
    value = float(value)
    if not math.isfinite(value):
        return "" if math.isnan(value) else f"{'-' * (value < 0)}Inf"
    if column.yes_no and value in (0, 1):
        return "yes" if value else "no"
    size = Decimal(repr(abs(value))).scaleb(2 * column.percent).normalize()
    positional = column.percent or -7 < size.adjusted() < 16
    digits = format(size, "f" if positional else "e").replace(".", column.decimal)
    sign = "-" if value < 0 else ""
    if column.percent:
        return f"{sign}{digits}%"
    if column.currency and column.decimal == "." and not column.currency[-1].isalpha():
        return f"{sign}{column.currency}{digits}"
    return f"{sign}{digits} {column.unit or column.currency}".rstrip()
