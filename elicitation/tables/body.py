"""Cut a grid down to its named columns and its rows of data, and say what was left out."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import InputError, Notice
from elicitation.tables.formats import no_table
from elicitation.tables.grid import Grid, Row, matches
from elicitation.tables.header_footer import find_footer, find_header, find_totals, is_prose
from elicitation.tables.model import CHOOSE_HEADER, Expected, lines_named, listed, quoted

_HEAD_ROWS = 100


@dataclass(frozen=True)
class Body:
    columns: dict[str, pa.ChunkedArray]
    lines: np.ndarray
    header_row: int
    index: str | None  # the first column, if the header has no name for it
    notes: list[Notice]


def find_body(grid: Grid, header_row: int | None, expected: Expected) -> Body:
    keep = grid.occupied()
    if not keep.any():
        raise no_table("empty")
    notes: list[Notice] = []
    header = None
    if grid.names is None:
        header = _trim(grid, keep, header_row, expected, notes)
    else:
        keep[:] = True  # a format that has no layout has no blank lines either
    if not keep.any():
        raise InputError(
            "The file has column names but no rows under them.",
            "Use a file with data or, if it has no header, choose line 0 as the header.",
            "header_row",
        )

    given = grid.names or (_aligned(header, grid, keep, notes) if header else [])
    given = given or [""] * len(grid.columns)
    mask = pa.array(keep)
    first, last = np.flatnonzero(keep)[[0, -1]]
    unbroken = keep[first:last].all()  # then a slice will do, which copies nothing
    columns = [c[first : last + 1] if unbroken else c.filter(mask) for c in grid.columns]
    # Without a header, a column is known by its place, so only those at the edges may go.
    used = [i for i, column in enumerate(columns) if given[i] or column.null_count < len(column)]
    used = used if any(given) else list(range(used[0], used[-1] + 1))
    if spare := len(columns) - len(used):
        notes.append(Notice(f"Left out {_count(spare, 'column')} with no name and no values."))

    names = _unique([given[i] for i in used], notes if any(given) else [])
    return Body(
        dict(zip(names, (columns[i] for i in used), strict=True)),
        grid.lines[keep],
        header.line if header else 0,
        names[0] if any(given) and not given[used[0]] else None,
        notes,
    )


def _trim(
    grid: Grid, keep: np.ndarray, header_row: int | None, expected: Expected, notes: list[Notice]
) -> Row | None:
    """Find the header, and take all that is not data out of `keep`."""

    def leave_out(rows: np.ndarray, what: str, setting: str | None = None) -> None:
        if rows.any():
            notes.append(Notice(f"Left out {lines_named(grid.lines[rows])}: {what}.", setting))
            keep[rows] = False

    occupied = keep.copy()
    header, start = _header(grid, np.flatnonzero(occupied), header_row, expected)
    if header:
        keep[header.position] = False
        leave_out(keep & (grid.lines < header.line), "text above the header")
        leave_out(keep & (grid.lines < start), "a second row of the header")
        leave_out(keep & _equal_to(header, grid), "the header again")
    else:
        leave_out(keep & (grid.lines < start), "text above the table")
        note = "There is no header, so the columns are named column_1, column_2 and so on."
        notes.append(Notice(note))
    if not keep.any():
        return header
    totals = find_totals(grid, keep, expected.categories)
    if (footer := find_footer(grid, keep, totals, bool(expected.study))) is not None:
        leave_out(keep & (grid.lines >= footer), "totals or remarks under the table")
    leave_out(keep & totals, "totals, which are no cases")
    if keep.any():
        _check_widths(grid, keep, header, notes)
        first, last = np.flatnonzero(keep)[[0, -1]]
        blank = first + np.flatnonzero(~occupied[first:last])
        if expected.study and len(grid.columns) == 1:
            keep[blank] = True  # each is a case whose only cell is empty
        elif len(blank):
            notes.append(Notice(f"Left out {_count(len(blank), 'blank row')}."))
    return header


def _header(
    grid: Grid, occupied: np.ndarray, line: int | None, expected: Expected
) -> tuple[Row | None, int]:
    if line is None:
        head = grid.rows(occupied[:_HEAD_ROWS])
        if not expected.names and is_prose(head):
            raise InputError(
                "The file looks like prose, not a table.",
                "Use a CSV, Excel or Parquet file, or choose the line with the column names.",
                "header_row",
            )
        return find_header(head, expected.names, expected.headerless)
    if line == 0:
        return None, 1
    rows = grid.rows(occupied[grid.lines[occupied] == line])
    if not rows:
        cause = f"Line {line:,} is blank or starts no row, so it cannot be the header."
        raise InputError(cause, CHOOSE_HEADER, "header_row")
    return rows[0], line + 1


def _equal_to(row: Row, grid: Grid) -> np.ndarray:
    same = np.ones(len(grid.lines), bool)
    for cell, column in zip(row.cells, grid.columns, strict=True):
        if cell and np.count_nonzero(same) > 1:
            same &= np.asarray(pc.equal(column, cell).fill_null(False))
    same[row.position] = False
    # In a narrow table, the names may also be values, as "spam" is. Then such rows are common.
    return same if np.count_nonzero(same) < len(same) / 4 or len(row.filled) > 2 else same & False


def _check_widths(grid: Grid, keep: np.ndarray, header: Row | None, notes: list[Notice]) -> None:
    """Refuse rows that spill over the table's edge, and report those that stop short of it."""
    usual = int(np.bincount(grid.fields[keep]).argmax())
    width = header.fields + _has_row_names(header, grid, keep) if header else usual
    for column in grid.columns[width:]:
        if len(spilling := np.flatnonzero(keep & np.asarray(column.is_valid()))):
            raise _too_long(grid.rows(spilling[:1])[0], width)
    # An empty last cell can hide a shift, so a rare longer row is reported even if it ends blank.
    longer = keep & (grid.fields > max(width, usual))
    if longer.any():
        notes.append(Notice(f"There are extra, empty cells on {lines_named(grid.lines[longer])}."))
    named = max(i + 1 for i, name in enumerate(header.cells) if name) if header else width
    short = keep & (grid.fields < named)
    if short.any():
        found = f"There are fewer than {named} cells on {lines_named(grid.lines[short])}."
        notes.append(Notice(f"{found} The last columns were taken to be the missing ones."))


def _too_long(row: Row, width: int) -> InputError:
    return InputError(
        f"Line {row.line:,} has {row.fields} cells where the table has {width}, and ends in "
        f"{quoted(row.filled[-1])}.",
        "Put quotes around any value that holds the separator, give every column a name, or "
        "choose the header's line or another separator.",
        "separator",
    )


def _has_row_names(header: Row, grid: Grid, keep: np.ndarray) -> bool:
    """Whether each row starts with a name that the header has no cell for, as R writes them."""
    if (grid.fields[keep] != header.fields + 1).any():
        return False
    first, last = (grid.columns[i].filter(keep) for i in (0, header.fields))
    if grid.separator == ",":
        # A comma inside a value also adds a cell. But R quotes its row names, which are numbers
        # unless they were set, and a file with decimal points has no decimal commas.
        points = (matches(column[:_HEAD_ROWS], r"^-?\d*\.\d+$").any() for column in grid.columns)
        if not (grid.rows_start_quoted and (matches(first, r"^\d+$").all() or any(points))):
            return False
    return last.null_count < len(last) and len(first.unique()) == len(first)


def _aligned(header: Row, grid: Grid, keep: np.ndarray, notes: list[Notice]) -> list[str]:
    names = [" ".join(name.split()) for name in header.cells]
    if not _has_row_names(header, grid, keep):
        return names
    note = "The header is one cell short, so the first column was taken for row names."
    notes.append(Notice(note))
    return ["", *names[:-1]]


def _unique(given: list[str], notes: list[Notice]) -> list[str]:
    names: dict[str, None] = {}
    reserved, changes = set(given), []
    for place, name in enumerate(given, 1):
        stem = new = name or f"column_{place}"
        copy = 1
        while new in names or (new != name and new in reserved):
            copy += 1
            new = f"{stem}_{copy}"
        names[new] = None
        if new != name:
            changes.append(f"column {place} is now {quoted(new)}")
    if changes:
        notes.append(Notice(f"Some names were empty or repeated: {listed(changes, 6)}."))
    return list(names)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
