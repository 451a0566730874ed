"""Write tables that are safe to open in a spreadsheet."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.tables.grid import TEXT, as_text, float_text
from elicitation.tables.numbers import PATTERNS

_BATCH_ROWS = 50_000
_FORMULA = r"^\s*[-=+@＝＋－＠]|^[\t\r]"
_EMPTY, _COMMA, _QUOTE, _LINE_END = (pa.scalar(mark, TEXT) for mark in ("", ",", '"', "\n"))


def write_csv(frame: pd.DataFrame) -> bytes:
    """The frame as CSV in UTF-8, with an apostrophe before any text that could be a formula.

    >>> print(write_csv(pd.DataFrame({"=a": ["=1+1", "-2"], "b": [-0.5, None]})).decode(), end="")
    '=a,b
    '=1+1,-0.5
    -2,
    """
    header = _escaped(pa.array(map(str, frame.columns), TEXT)).to_pylist()
    parts = [",".join(header).encode() + b"\n"]
    for start in range(0, 0 if frame.empty else len(frame), _BATCH_ROWS):
        columns = [_cells(column) for _, column in frame.iloc[start : start + _BATCH_ROWS].items()]
        # A lone empty cell would look like a blank line.
        gap = "" if len(columns) > 1 else '""'
        rows = pc.binary_join_element_wise(*(cells.fill_null(gap) for cells in columns), _COMMA)
        block = pc.binary_join(pa.LargeListArray.from_arrays([0, len(rows)], rows), _LINE_END)
        parts += [block[0].as_buffer(), b"\n"]
    return b"".join(parts)


def _cells(column: pd.Series) -> pa.Array:
    if pd.api.types.is_float_dtype(column):
        return float_text(pa.array(column))
    if pd.api.types.is_integer_dtype(column):
        return pa.array(column).cast(TEXT)
    return _escaped(as_text(column))


def _escaped(cells: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(cells, _FORMULA)
    if risky.true_count:
        number = pc.match_substring_regex(cells, "|".join(PATTERNS.values()))
        marked = pc.binary_join_element_wise(pa.scalar("'", TEXT), cells, _EMPTY)
        cells = pc.if_else(pc.and_not(risky, number), marked, cells)
    # Some spreadsheets split at semicolons or tabs, and a formula could start behind one.
    special = pc.match_substring_regex(cells, r'[,;\t"\r\n]')
    if special.true_count:
        doubled = pc.replace_substring(cells, '"', '""')
        cells = pc.if_else(
            special, pc.binary_join_element_wise(_QUOTE, doubled, _QUOTE, _EMPTY), cells
        )
    return cells
