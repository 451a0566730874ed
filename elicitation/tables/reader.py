"""The one way from a file's bytes to a table."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from elicitation.errors import InputError
from elicitation.tables.body import find_body
from elicitation.tables.formats import read_grid
from elicitation.tables.kinds import describe
from elicitation.tables.model import Kind, Layout, Table, find_name


def read_table(
    data: bytes,
    layout: Layout = Layout(),  # noqa: B008 (it is frozen)
    kinds: Mapping[str, Kind] | None = None,
    names: Sequence[str] = (),
) -> Table:
    r"""Read delimited text, gzip, a workbook or Parquet, or raise `InputError`.

    `kinds` overrules the guesses for the columns that it names. `names` are columns that the file
    is expected to have: a row that holds them is the header.

    >>> table = read_table(b"Sales in May\n\nshop;price\n007;1,5\n012;2\n")
    >>> [(column.name, str(column.kind), column.decimal) for column in table.columns]
    [('shop', 'category', '.'), ('price', 'number', ',')]
    >>> table.lines.tolist(), table.notes
    ([4, 5], ('Left out line 1: text above the header.',))
    """
    try:
        return _read(data, layout, kinds or {}, names)
    except MemoryError as error:
        raise InputError(
            "There is not enough memory for this table. Use fewer rows or columns."
        ) from error


def _read(data: bytes, layout: Layout, kinds: Mapping[str, Kind], names: Sequence[str]) -> Table:
    grid = read_grid(data, layout, names)
    body = find_body(grid, layout.header_row, names)
    layout = replace(layout, sheet=grid.sheet, separator=grid.separator, header_row=body.header_row)

    found = list(body.columns)
    places = ((find_name(name, found), kind) for name, kind in kinds.items())
    forced = {found[place]: Kind(kind) for place, kind in places if place is not None}
    typed = grid.sheet is not None or grid.names is not None
    columns, layout, notes = describe(body, layout, forced, typed)

    cells = {name: pd.array(column, dtype="str") for name, column in body.columns.items()}
    return Table(
        cells=pd.DataFrame(cells, copy=False),
        columns=columns,
        lines=body.lines,
        layout=layout,
        sheets=grid.sheets,
        notes=(*grid.notes, *body.notes, *notes),
        fingerprint=hashlib.sha256(data).hexdigest(),
    )
