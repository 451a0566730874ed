"""Turn a column's text into its values, and write a value as its column would."""

import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.tables.grid import as_text, matches, rewritten, tidy, unquoted
from elicitation.tables.model import Column, Kind
from elicitation.tables.notation import LIMIT, PERCENT, to_dates, to_numbers

# Among categories, only what programs write for a gap is one: "None", "unknown" and "-" are
# answers that people give. A spelling means the same in the study's file and in one to be scored.
MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "(null)", "<null>", "\\n"}
    | {"(blank)", "#n/a", "#na", "#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!"}
    | {"#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!"}
    | {"#getting_data", "#python!", "#external!", "#timeout!", "#error!"}
)

INFINITE = frozenset(
    sign + word for sign in ("", "+", "-", "−") for word in ("inf", "infinity", "∞")
)

# Among numbers or dates, these cannot be values either.
NO_QUANTITY = (
    MISSING
    | {"none", "nil", "missing", "unknown", "not available", "undefined", "n.a", "n.d.", "#nv"}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "0000-00-00", "0000-00-00 00:00:00"}
    | INFINITE
)

_YES = ("yes", "y", "true", "t", "positive", "pos", "1")
_NO = ("no", "n", "false", "f", "negative", "neg", "0")
YES_NO = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)
PAST_LIMIT = 1e-9  # how far "<5" lies below 5, as a share of 5


def is_among(cells: pa.Array, spellings: frozenset[str]) -> np.ndarray:
    """Whether each cell is one of the spellings, in any case."""
    return np.asarray(pc.is_in(pc.ascii_lower(cells), pa.array(spellings, cells.type)))


def parse(cells: pd.Series, column: Column) -> pd.Series:
    """Return the values of a column, missing where a cell is empty or cannot be read as its kind.

    >>> parse(pd.Series(["12,5%", "?"]), Column("rate", Kind.NUMBER, decimal=",")).tolist()
    [0.125, nan]
    >>> parse(pd.Series(["yes", "Yes ", "Yes", "n/a"]), Column("ill", Kind.CATEGORY)).tolist()
    ['Yes', 'Yes', 'Yes', nan]
    """
    text = as_text(cells)
    values: np.ndarray | pd.api.extensions.ExtensionArray
    if column.kind == Kind.NUMBER:
        values = _finite_numbers(unquoted(text), column, limits=not column.limits_are_gaps)
    elif column.kind == Kind.DATE:
        coded = unquoted(text).dictionary_encode(null_encoding="encode")
        values = to_dates(coded.dictionary, column.date_format or "ISO8601")[coded.indices]
    else:
        text = tidy(text)
        text = pc.if_else(is_among(text, MISSING), None, text)
        values = pd.array(_merged(text) if column.kind == Kind.CATEGORY else text, dtype="str")
    return pd.Series(values, index=cells.index, name=cells.name)


def quantities(cells: pd.Series, column: Column) -> np.ndarray:
    """Return the cells as scores or amounts, with NaN where there is none.

    >>> quantities(pd.Series(["31.4%", "-Inf", ">1", "?"]), Column("risk", Kind.NUMBER)).tolist()
    [0.314, -inf, 1.000000001, nan]
    >>> quantities(pd.Series(["POS", "neg"]), Column("test", Kind.CATEGORY, yes_no=True)).tolist()
    [1.0, 0.0]
    """
    text = unquoted(as_text(cells))
    if column.yes_no:
        return pc.ascii_lower(text).to_pandas().map(YES_NO).to_numpy(float, copy=True)
    values = _finite_numbers(text, column, limits=True)
    for pattern, direction in (("^<[^=]", -1), ("^>[^=]", 1)):
        limits = values[past := matches(text, pattern)]
        values[past] += direction * np.where(limits == 0, 1, np.abs(limits)) * PAST_LIMIT
    gaps = np.flatnonzero(np.isnan(values))
    infinite = gaps[is_among(text.take(gaps), INFINITE)]
    values[infinite] = np.where(matches(text.take(infinite), "^[-−]"), -np.inf, np.inf)
    return values


def unreadable(cells: pd.Series, column: Column) -> np.ndarray:
    """Whether each cell holds something that is neither a quantity nor a way to write a gap."""
    filled = ~is_among(unquoted(as_text(cells)).fill_null(""), NO_QUANTITY)
    return filled & np.isnan(quantities(cells, column))


def at_limits(cells: pd.Series, column: Column) -> np.ndarray:
    """Whether each cell is a limit, such as "<0.01"."""
    return matches(unquoted(as_text(cells)), f"^{LIMIT}") & ~np.isnan(quantities(cells, column))


def spelled(value: float, column: Column) -> str:
    """Write a number as the column would, with all the digits that `quantities` needs.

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


def _finite_numbers(text: pa.Array, column: Column, limits: bool) -> np.ndarray:
    values = to_numbers(text, column.decimal, column.unit, limits)
    if column.divides_percent:
        percent = matches(text, "%") & ~np.isnan(values)
        hundredths = rewritten(text.filter(percent), [(PERCENT, "")])
        values[percent] = to_numbers(hundredths, column.decimal) / 100
    return values


def category_keys(spellings: pa.Array) -> pa.Array:
    """Return each spelling in lower case and with single spaces, so that variants match."""
    lower = pc.utf8_lower(pc.utf8_normalize(spellings, "NFD"))  # macOS stores accents apart
    return pc.replace_substring_regex(lower, "[\\s\u00a0]+", " ")


def _merged(text: pa.Array) -> pa.Array:
    """Give each cell its category's commonest spelling. A tie goes by the alphabet."""
    tally = pa.Table.from_struct_array(text.drop_null().value_counts())
    spellings = tally.sort_by([("counts", "descending"), ("values", "ascending")])["values"]
    spellings = spellings.combine_chunks()
    keys = category_keys(spellings)
    return spellings.take(pc.index_in(keys, keys)).take(pc.index_in(text, spellings))
