"""The one way from a file's bytes, or a frame, to a table."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import InputError
from elicitation.tables import limits
from elicitation.tables.body import find_body
from elicitation.tables.formats import read_grid
from elicitation.tables.grid import Grid
from elicitation.tables.kinds import describe
from elicitation.tables.model import Expected, Kind, Layout, Table
from elicitation.tables.typed import frame_columns, typed_grid
from elicitation.tables.writer import write_csv


def read_table(
    data: bytes,
    layout: Layout = Layout(),  # noqa: B008 (it is frozen)
    kinds: Mapping[str, Kind] | None = None,
    names: Sequence[str] = (),
) -> Table:
    r"""Read a file of any form that is known, or raise `InputError`.

    `kinds` overrules the guesses for the columns that it names. `names` are columns that the file
    is expected to have: a row that holds them is the header.

    >>> table = read_table(b"Sales in May\n\nshop;price\n007;1,5\n012;2\n")
    >>> [(column.name, str(column.kind), column.decimal) for column in table.columns]
    [('shop', 'category', '.'), ('price', 'number', ',')]
    >>> table.lines.tolist(), table.notes[0].text
    ([4, 5], 'Left out line 1: text above the header.')
    """
    return read_source(data, layout, Expected(names, kinds or {}))


def table_from_frame(frame: Any, kinds: Mapping[str, Kind] | None = None) -> Table:
    """The table of a pandas or Polars frame. Its types are kept, and its index is not used.

    Text is read as in a file, since it may hold dates or percents, but bare digits stay labels.

    >>> table = table_from_frame(pd.DataFrame({"shop": ["17", "12"], 2024: [1.234, None]}))
    >>> [(column.name, str(column.kind)) for column in table.columns]
    [('shop', 'category'), ('2024', 'number')]
    """
    return read_source(frame, Layout(), Expected(kinds=kinds or {}))


def read_source(source: Any, layout: Layout, expected: Expected) -> Table:
    try:
        if isinstance(source, bytes):
            table, content = _table(read_grid(source, layout, expected), layout, expected), source
        else:
            frame, left_out = frame_columns(source)
            table = _table(typed_grid(frame, left_out), layout, _with_types(expected, frame))
            content = write_csv(table.cells)
    except MemoryError as error:
        most = f"{limits.MAX_UNPACKED_BYTES / 1e6:g} MB"
        cause = f"The table does not fit into memory, or unpacks to over the limit of {most}."
        raise InputError(cause, "Use fewer rows or columns.") from error
    return replace(table, fingerprint=hashlib.sha256(content).hexdigest())


def _with_types(expected: Expected, frame: pa.Table) -> Expected:
    """Add what a frame's types say. Whole numbers are left open, as they may be identifiers."""
    kinds, codes = {}, []
    for name, values in zip(frame.column_names, frame.columns, strict=True):
        if pa.types.is_dictionary(values.type):
            kinds[name] = Kind.CATEGORY
        elif pa.types.is_floating(values.type) or pa.types.is_decimal(values.type):
            if (pc.max(pc.abs(values.cast(pa.float64()))).as_py() or 0) >= 1e16:
                kinds[name] = Kind.NUMBER
        elif "string" in str(values.type) and not values.type.num_fields:
            digits = pc.match_substring_regex(values.cast(pa.large_string()), r"^\d*$")
            if pc.all(digits).as_py():
                codes.append(name.strip())
    return replace(expected, kinds=kinds | dict(expected.kinds), codes=codes)


def _table(grid: Grid, layout: Layout, expected: Expected) -> Table:
    body = find_body(grid, layout.header_row, expected)
    layout = replace(
        layout,
        sheet=grid.sheet,
        separator=grid.separator,
        header_row=body.header_row,
        encoding=grid.encoding,
        form=grid.form,
    )
    columns, layout, notes = describe(body, layout, expected)

    cells = {name: pd.array(column, dtype="str") for name, column in body.columns.items()}
    all_notes = (*grid.notes, *body.notes, *notes)
    frame = pd.DataFrame(cells, copy=False)
    return Table(frame, columns, body.lines, layout, grid.sheets, all_notes, fingerprint="")
