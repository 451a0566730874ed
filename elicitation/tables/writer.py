"""Write tables that are safe to open in a spreadsheet."""

import codecs

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.tables.grid import TEXT, as_text, float_text
from elicitation.tables.model import Layout
from elicitation.tables.notation import PATTERNS

_BATCH_ROWS = 50_000
_FORMULA = r"^\s*[-=+@＝＋－＠]|^[\t\r]"
_EMPTY, _QUOTE, _LINE_END = (pa.scalar(mark, TEXT) for mark in ("", '"', "\n"))


def write_csv(frame: pd.DataFrame, layout: Layout | None = None) -> bytes:
    """Write a frame as CSV in UTF-8, with an apostrophe before any text that could be a formula.

    If the frame's text came from a file with decimal commas, as its `layout` tells, numbers get
    them too, and semicolons separate the columns.

    >>> print(write_csv(pd.DataFrame({"=a": ["=1+1", "-2"], "b": [-0.5, None]})).decode(), end="")
    '=a,b
    '=1+1,-0.5
    -2,
    """
    # In other forms of file, it is we who spelled the numbers, with a point.
    commas = layout is not None and layout.decimal == "," and layout.suffix == ".csv"
    separator = ";" if commas else ","
    header = _escaped(pa.array(map(str, frame.columns), TEXT), commas).to_pylist()
    parts = [separator.join(header).encode() + b"\n"]
    gap = "" if frame.shape[1] > 1 else '""'  # a lone empty cell would look like a blank line
    for start in range(0, 0 if frame.empty else len(frame), _BATCH_ROWS):
        batch = frame.iloc[start : start + _BATCH_ROWS]
        columns = [_cells(column, commas).fill_null(gap) for _, column in batch.items()]
        rows = pc.binary_join_element_wise(*columns, pa.scalar(separator, TEXT))
        block = pc.binary_join(pa.LargeListArray.from_arrays([0, len(rows)], rows), _LINE_END)
        parts += [block[0].as_buffer().to_pybytes(), b"\n"]
    # Without the mark, Excel takes the text for the system's legacy encoding.
    mark = b"" if all(part.isascii() for part in parts) else codecs.BOM_UTF8
    return b"".join([mark, *parts])


def _cells(column: pd.Series, commas: bool) -> pa.Array:
    if pd.api.types.is_float_dtype(column):
        text = float_text(pa.array(column))
        return pc.replace_substring(text, ".", ",") if commas else text
    if pd.api.types.is_integer_dtype(column):
        return pa.array(column).cast(TEXT)
    return _escaped(as_text(column), commas)


def _escaped(cells: pa.Array, commas: bool) -> pa.Array:
    risky = pc.match_substring_regex(cells, _FORMULA)
    if risky.true_count:
        number = pc.match_substring_regex(cells, f"^(?:{'|'.join(PATTERNS.values())})$")
        marked = pc.binary_join_element_wise(pa.scalar("'", TEXT), cells, _EMPTY)
        cells = pc.if_else(pc.and_not(risky, number), marked, cells)
    # Some spreadsheets split at semicolons or tabs, and a formula could start behind one.
    comma = r",(?:\D|$)" if commas else ","
    special = pc.match_substring_regex(cells, rf'{comma}|[;\t"\r\n]')
    if special.true_count:
        doubled = pc.replace_substring(cells, '"', '""')
        in_quotes = pc.binary_join_element_wise(_QUOTE, doubled, _QUOTE, _EMPTY)
        cells = pc.if_else(special, in_quotes, cells)
    return cells
