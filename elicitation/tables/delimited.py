"""Cut delimited text into a grid, with Arrow's CSV reader, and work out its separator."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from elicitation.errors import InputError
from elicitation.tables import size_limits
from elicitation.tables.grid import TEXT, Grid, Rewrite, matches, rewritten, unquoted
from elicitation.tables.header_footer import is_value
from elicitation.tables.model import Layout, folded

_ONE_COLUMN = "\x1f"  # a separator that no text holds
_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 20, 200
_EXCEL_HINT = re.compile(rb'"?sep=([^\n"])"?[,;\t]*(?=\n)', re.IGNORECASE)
_NO_SEPARATORS = str.maketrans("", "", "\t;|, \n")
_QUOTED_CELL = re.compile(r'(?<![^\t;|, \n])"((?:[^"]++|"")*+)"?')
_ROW = re.compile(rf'(?:[^"\n]++|{_QUOTED_CELL.pattern}|")++')
_SINGLE_SPACES: list[Rewrite] = [("\t", " "), (r"(?m)^ +| +$", ""), (r'("[^"\n]*")|( ) +', r"\1\2")]


def read_delimited(text: bytes, separator: str | None, names: Sequence[str]) -> Grid:
    """Read UTF-8 text. `names` are the columns that it is expected to have."""
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if hint := _EXCEL_HINT.match(text):
        separator = separator or hint[1].decode()
        text = text[hint.end() :]  # Its line stays, so that the others keep their numbers.
    separator = separator or _find_separator(text, names)
    grid = _read_rows(_without_padding(text, separator), separator)
    grid.rewrite_cells(unquoted)
    grid.layout = Layout(separator=None if separator == _ONE_COLUMN else separator, form="text")
    grid.rows_start_quoted = 2 * text.count(b'\n"') >= len(grid.lines)
    return grid


def _without_padding(text: bytes, separator: str) -> bytes:
    """Remove the spaces that would make empty cells, or hide the quotation mark that opens one."""
    cells, start = pa.array([text], pa.large_binary()), f"(^|[\n{re.escape(separator)}])"
    if separator == " ":
        return rewritten(cells, _SINGLE_SPACES)[0].as_py()
    if b' "' in text and matches(cells, f'{start} +"')[0]:
        return rewritten(cells, [(f'{start} *("(?:[^"]|"")*")', r"\1\2")])[0].as_py()
    return text


def _read_rows(text: bytes, separator: str) -> Grid:
    """Split the text, and make sure that no stray quotation mark has swallowed a line."""
    line_count = text.count(b"\n") + (not text.endswith(b"\n"))
    widths = Counter(line.count(separator) + 1 for line in _sample_lines(text))
    if not widths and not text.strip():
        return Grid.of([])
    width = max(widths, key=widths.__getitem__, default=1)
    size_limits.check_shape(0 if b'"' in text else line_count - 1, width)

    grid = split_cells(text, separator, width)
    if grid and len(grid.lines) == line_count:
        return grid
    if line := _unclosed_quote(text, separator):
        # Exports that never quote may still hold quotation marks, as in a message or in 5".
        grid = None if separator == "," else split_cells(text, separator, width, quote=False)
        if not grid or np.ptp(grid.fields):
            cause = f"A quotation mark on line {line:,} is not closed where its cell ends."
            raise InputError(cause, "Close it or remove it.")
        grid.note("Quotation marks do not pair up, so they were read as ordinary text.")
        return grid
    if not grid:
        raise size_limits.row_too_long()
    breaks = sum(np.asarray(pc.count_substring(cells, "\n").fill_null(0)) for cells in grid.columns)
    grid.lines += np.cumsum(breaks) - breaks
    return grid


def split_cells(text: bytes, separator: str, width: int, quote: bool = True) -> Grid | None:
    """Return the untrimmed cells, or None if some row does not end.

    Arrow reads only the rows that have `width` cells. Any others are padded to one width, read in
    a second pass, and put back in their places.
    """
    columns, others = _parse(text, separator, width, quote)
    if not columns or not others:
        return Grid.of(columns) if columns else None
    height = len(columns[0]) + len(others)
    widest = max(width, *(row.actual_columns for row in others))
    size_limits.check_shape(height - 1, widest)
    padded = "\n".join(row.text + separator * (widest - row.actual_columns) for row in others)
    mended, unended = _parse(padded.encode(), separator, widest, quote)
    if not mended or unended:
        return None

    fields = np.full(height, width, np.int32)
    fields[[row.number - 1 for row in others]] = [row.actual_columns for row in others]
    order = np.argsort(np.argsort(fields != width, kind="stable"), kind="stable")
    columns += [pa.chunked_array([pa.nulls(height - len(others), TEXT)])] * (widest - width)
    for place, more in enumerate(mended):
        columns[place] = pa.chunked_array(columns[place].chunks + more.chunks, TEXT).take(order)
    return Grid(columns, np.arange(1, height + 1), fields)


def _parse(
    text: bytes, separator: str, width: int, quote: bool
) -> tuple[list[pa.ChunkedArray], list[csv.InvalidRow]]:
    """Return the columns of the rows of this width, or none on failure, and the other rows."""
    names = [str(place) for place in range(width)]
    batches, height, others = [], 0, list[csv.InvalidRow]()

    def set_aside(row: csv.InvalidRow) -> str:
        others.append(row)
        return "skip" if len(others) <= size_limits.MAX_ROWS + 1 else "error"

    # Rows are numbered only on one thread, and a row must fit into a block.
    read = csv.ReadOptions(
        use_threads=False, block_size=size_limits.MAX_ROW_BYTES, column_names=names
    )
    parsing = csv.ParseOptions(
        delimiter=separator,
        quote_char=quote and '"',
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    converting = csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False)
    try:
        reader = csv.open_csv(pa.BufferReader(text), read, parsing, converting)
        for batch in reader:
            batches.append(batch)
            height += len(batch)
            size_limits.check_shape(height + len(others) - 1, width)
    except pa.ArrowInvalid:
        size_limits.check_shape(len(others) - 1, 1)
        return [], others
    return pa.Table.from_batches(batches, reader.schema).columns, others


def _unclosed_quote(text: bytes, separator: str) -> int | None:
    """Return the first line with a quotation mark that joins lines and is not properly closed."""
    ends = f"\n{re.escape(separator)}"
    bare, on_many_lines = f'(?!")[^{ends}]*+', '"(?:[^"]++|"")*+" *'
    on_one_line = f'"(?:[^"\n]++|"")*+"[^{ends}]*+'  # Then text may follow the quotes.
    sound = re.match(
        rf"(?:(?:{bare}|{on_one_line}|{on_many_lines})(?:[{ends}]|\Z))*+".encode(), text
    )
    assert sound
    return text.count(b"\n", 0, sound.end()) + 1 if sound.end() < len(text) else None


def _sample_lines(text: bytes) -> list[str]:
    """Return the first rows that are not blank, with no separator left inside a quoted cell."""
    head = text[: max(text.find(b"\n", _SAMPLE_BYTES), _SAMPLE_BYTES)].decode(errors="ignore")
    mask = partial(_QUOTED_CELL.sub, lambda cell: cell[1].translate(_NO_SEPARATORS))
    rows = (mask(row[0]) for row in _ROW.finditer(head))
    return list(islice(filter(str.strip, rows), _SAMPLE_ROWS))


def _find_separator(text: bytes, names: Sequence[str] = ()) -> str:
    r"""Return the separator that cuts the first rows most evenly.

    A tie goes to the one that is rarer inside values, and a space is the last resort.

    >>> _find_separator(b"1,5;2,5\n3,5;4,5"), _find_separator(b"score\n0,5\n0,25") == _ONE_COLUMN
    (';', True)
    """
    lines = _sample_lines(text)
    if not lines or _is_one_column(lines, names):
        return _ONE_COLUMN
    evenness = {mark: _evenness([line.split(mark) for line in lines]) for mark in "\t;|,"}
    best = max(evenness, key=evenness.__getitem__)
    if evenness[best] >= 0.5:
        return best
    spaced = [line.split() for line in lines]
    has_values = any(is_value(cell) for row in spaced[-2:] for cell in row)
    # Under a lone word, these are more likely messages than a table, unless they hold many values.
    tabular = len(spaced[0]) > 1 or all(map(is_value, spaced[-1]))
    needed = 0.6 if has_values else 1
    if tabular and (has_values or len(spaced) > 4) and _evenness(spaced) >= needed:
        return " "
    return best if evenness[best] else _ONE_COLUMN


def _is_one_column(lines: list[str], names: Sequence[str]) -> bool:
    """Whether the first line is one expected name, or each line below it is one number or date."""
    first, *rest = lines
    if "".join(folded(first).split()) in ("".join(folded(name).split()) for name in names):
        return True
    if re.search("[\t;|,]", first) or not all(is_value(line) and "\t" not in line for line in rest):
        return False
    return " " not in first or not any(" " in line for line in rest)


def _evenness(rows: list[list[str]]) -> float:
    """Return the share of rows of the commonest width, or 0 if many rows are left uncut."""
    rows = [row for row in rows if "".join(row).strip()]
    cut = [i for i, row in enumerate(rows) if len(row) > 1]
    # Titles above the table and remarks below it are uncut too, and do not count against it.
    if not cut or len(cut) < max(len(rows) / 5, 0.75 * (cut[-1] - cut[0] + 1)):
        return 0
    if len(cut) == 1 < len(rows) and not any(map(is_value, rows[cut[0]])):
        return 0
    return max(Counter(len(rows[i]) for i in cut).values()) / len(rows)
