"""Turn a column's text into its values."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.tables.dates import to_dates
from elicitation.tables.grid import as_text, tidy, unquoted
from elicitation.tables.missing import is_missing
from elicitation.tables.model import Column, Kind
from elicitation.tables.numbers import to_numbers


def parse(cells: pd.Series, column: Column) -> pd.Series:
    """The values of a column, missing where a cell is empty or cannot be read as its kind.

    >>> parse(pd.Series(["12,5%", "?"]), Column("rate", Kind.NUMBER, decimal=",")).tolist()
    [0.125, nan]
    >>> parse(pd.Series(["yes", "Yes ", "Yes", "n/a"]), Column("ill", Kind.CATEGORY)).tolist()
    ['Yes', 'Yes', 'Yes', nan]
    """
    text = as_text(cells)
    values: np.ndarray | pd.api.extensions.ExtensionArray
    if column.kind == Kind.NUMBER:
        values = finite_numbers(unquoted(text), column, limits=not column.first_release)
    elif column.kind == Kind.DATE:
        coded = unquoted(text).dictionary_encode(null_encoding="encode")
        values = to_dates(coded.dictionary, column.date_format or "ISO8601")[coded.indices]
    else:
        text = tidy(text)
        text = pc.if_else(is_missing(text), None, text)
        values = pd.array(_merged(text) if column.kind == Kind.CATEGORY else text, dtype="str")
    return pd.Series(values, index=cells.index, name=cells.name)


def finite_numbers(text: pa.Array, column: Column, limits: bool) -> np.ndarray:
    values = to_numbers(text, column.decimal, column.unit, limits)
    if column.first_release and (percent := pc.match_substring(text, "%")).true_count:
        hundredths = to_numbers(
            pc.replace_substring_regex(text, "[ \u00a0\u2009\u202f]?%", ""), column.decimal
        )
        divided = np.asarray(percent.fill_null(False)) & ~np.isnan(values)
        return np.where(divided, hundredths / 100, values)
    return values


def category_keys(spellings: pa.Array) -> pa.Array:
    """What is left of each spelling without its case and padding.

    >>> category_keys(pa.array(["New  York"])).to_pylist()
    ['new york']
    """
    lower = pc.utf8_lower(pc.utf8_normalize(spellings, "NFD"))  # macOS stores accents apart
    return pc.replace_substring_regex(lower, "[\\s\u00a0]+", " ")


def _merged(text: pa.Array) -> pa.Array:
    """Each cell in its category's commonest spelling. A tie does not depend on the rows' order."""
    tally = pa.Table.from_struct_array(text.drop_null().value_counts())
    spellings = tally.sort_by([("counts", "descending"), ("values", "ascending")])["values"]
    spellings = spellings.combine_chunks()
    keys = category_keys(spellings)
    return spellings.take(pc.index_in(keys, keys)).take(pc.index_in(text, spellings))
