"""Cut delimited text into a grid.

Arrow is fast, but reads only rectangles and does not number lines. The csv module reads the rest.
"""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from elicitation.errors import InputError, Notice
from elicitation.tables import limits
from elicitation.tables.grid import TEXT, Grid, unquoted
from elicitation.tables.separator import ONE_COLUMN

_BLOCK_BYTES = 1 << 22
_BATCH_CELLS = 200_000
_LONGEST_LINE = 10_000_000
csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))


def read_delimited(text: bytes, separator: str) -> Grid:
    if separator == " ":
        text = _single_spaced(text)
    line_end = b"\n" if b"\n" in text else b"\r"
    height = text.count(line_end) + (not text.endswith(line_end))
    if b'"' not in text:  # then every line is a row, and a refusal need not wait for the reading
        limits.check_shape(height - 1, text.count(separator.encode()) // height + 1)
    try:
        grid = _read_rectangle(text, separator, height) or _read_ragged(text, separator)
    except _OpenQuote:
        # Exports that never quote may still hold quotation marks, as in a message or in 5".
        plain = separator != "," and _read_rectangle(text, separator, height, quote=False)
        if not plain:
            raise
        grid = plain
        note = "Quotation marks do not pair up, so they were read as ordinary text."
        grid.notes.append(Notice(note))
    grid.separator = None if separator == ONE_COLUMN else separator
    return grid


class _OpenQuote(InputError):
    """A quotation mark would swallow the lines after it."""


def _single_spaced(text: bytes) -> bytes:
    spaced = pa.array([text.replace(b"\t", b" ")], pa.large_binary())
    for pattern, kept in [
        (r"\r\n?", "\n"),
        (r"(?m)^ +| +$", ""),
        (r'("[^"\n]*")|( ) +', r"\1\2"),
    ]:
        spaced = pc.replace_substring_regex(spaced, pattern, kept)
    return spaced[0].as_py()


def _read_rectangle(text: bytes, separator: str, height: int, quote: bool = True) -> Grid | None:
    """The grid, if each line is one row and all are equally wide."""
    _, first = next(_records(text, separator, quote), (0, []))
    limits.check_shape(0, len(first))
    names = [str(i) for i in range(len(first) or 1)]
    chunks: list[list[pa.Array]] = [[] for _ in names]
    rows = 0
    with suppress(pa.ArrowInvalid):
        for batch in pyarrow.csv.open_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char=quote and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        ):
            rows += len(batch)
            limits.check_shape(rows - 1, len(names))
            for column, cells in zip(chunks, batch.columns, strict=True):
                column.append(unquoted(cells))
        if rows == height:
            return Grid.of([pa.chunked_array(column, TEXT) for column in chunks])
    return None


def _read_ragged(text: bytes, separator: str) -> Grid:
    """The grid, with the shorter rows padded."""
    lines, fields, tables = [], [], []
    height = width = 0
    for numbers, rows in _batches(_records(text, separator)):
        sizes = np.fromiter(map(len, rows), np.int32)
        height, width = height + len(rows), max(width, int(sizes.max()))
        limits.check_shape(height - 1, width)
        cells = unquoted(pa.array(rows, pa.list_(TEXT)).flatten())
        starts = sizes.cumsum() - sizes
        padded = {
            str(i): cells.take(pa.array(starts + i, mask=sizes <= i)) for i in range(width or 1)
        }
        tables.append(pa.table(padded))
        lines.append(numbers)
        fields.append(sizes)
    if not tables:
        return Grid.of([])
    columns = pa.concat_tables(tables, promote_options="default").columns
    return Grid(columns, np.concatenate(lines), np.concatenate(fields))


def _batches(
    records: Iterator[tuple[int, list[str]]],
) -> Iterator[tuple[np.ndarray, list[tuple[str, ...]]]]:
    lines, rows, size = [], [], 0
    for line, row in records:
        lines.append(line)
        rows.append(tuple(row))  # the garbage collector soon stops tracking a tuple of text
        size += len(row) + 1
        if size > _BATCH_CELLS:
            yield np.array(lines), rows
            lines, rows, size = [], [], 0
    if rows:
        yield np.array(lines), rows


def _records(text: bytes, separator: str, quote: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line."""
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8")
    number = 1
    taken: list[str] = []

    def lines() -> Iterator[str]:
        while line := stream.readline(_LONGEST_LINE):
            if len(line) == _LONGEST_LINE:
                raise InputError(
                    f"Line {number:,} is over the limit of {_LONGEST_LINE:,} characters. "
                    "Use a table with one case on each line."
                )
            taken.append(line)
            yield line

    mark = '"' if quote else None
    reader = csv.reader(lines(), delimiter=separator, quotechar=mark, skipinitialspace=True)
    try:
        for row in reader:
            if len(taken) > 1:  # only flawless quoting may join lines
                list(csv.reader(taken, reader.dialect, strict=True))
            yield number, row
            number += len(taken)
            taken.clear()
    except csv.Error as error:
        raise _OpenQuote(
            f"A quotation mark on line {number:,} is not closed where its cell ends. "
            "Close it or remove it."
        ) from error
