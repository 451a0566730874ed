"""Cut a grid down to its named columns and its rows of data, and say what was left out."""

import numpy as np
import pyarrow.compute as pc

from elicitation.errors import InputError
from elicitation.tables.grid import Grid, Row, matches
from elicitation.tables.header_footer import find_footer, find_header, find_totals, is_prose
from elicitation.tables.model import CHOOSE_HEADER, Expected, lines_named, listed, quoted

_HEAD_ROWS, _SETTING = 100, "header_row"


def no_table(what: str) -> InputError:
    remedy = "Use CSV, Excel, Parquet, JSON records, SPSS, Stata or SAS."
    return InputError(f"The file is {what}, not a table.", remedy)


def cut_to_body(grid: Grid, header_row: int | None, expected: Expected) -> int:
    """Leave only the data in the grid, and name its columns. Return the header's line, or 0."""
    if not grid.occupied().any():
        raise no_table("empty")
    line = 0 if grid.names else _Trimmer(grid, expected).trim(header_row)
    given, named = grid.names, any(grid.names)
    used = [i for i, cells in enumerate(grid.columns) if given[i] or cells.null_count < len(cells)]
    if not named:  # A column is then known by its place, so only those at the edges may go.
        used = list(range(used[0], used[-1] + 1))
    if spare := len(given) - len(used):
        grid.note(f"Left out {_count(spare, 'column')} with no name and no values.")
    grid.columns, given = [grid.columns[i] for i in used], [given[i] for i in used]
    grid.names, grid.starts_with_index = _unique(given), named and not given[0]
    changed = [(i, name) for i, name in enumerate(grid.names, 1) if name != given[i - 1]]
    if named and changed:
        changes = [f"column {i} is now {quoted(name)}" for i, name in changed]
        grid.note(f"Some names were empty or repeated: {listed(changes, 6)}.")
    return line


class _Trimmer:
    """For text and sheets, which may hold more than a table. `keep` marks the rows still in."""

    def __init__(self, grid: Grid, expected: Expected) -> None:
        self.grid, self.expected, self.keep = grid, expected, grid.occupied()

    def trim(self, header_row: int | None) -> int:
        grid, keep, blank = self.grid, self.keep, ~self.keep
        header, start = self._header(header_row)
        if header:
            keep[header.position] = False
            self._leave_out(grid.lines < header.line, "text above the header")
            self._leave_out(grid.lines < start, "a second row of the header")
            self._leave_out(self._repeating(header), "the header again")
        else:
            self._leave_out(grid.lines < start, "text above the table")
            grid.note("There is no header, so the columns are named column_1, column_2 and so on.")
        self._require_rows()
        totals = find_totals(grid, keep, self.expected.categories)
        if footer := find_footer(grid, keep, totals, cautious=bool(self.expected.study)):
            self._leave_out(grid.lines >= footer, "totals or remarks under the table")
        self._leave_out(totals, "totals, which are no cases")
        self._require_rows()

        has_row_names = header is not None and self._has_row_names(header)
        self._check_widths(header, has_row_names)
        first, last = np.flatnonzero(keep)[[0, -1]]
        if self.expected.study and len(grid.columns) == 1:
            keep[first:last] |= blank[first:last]  # Each is a case whose only cell is empty.
        elif blank[first:last].any():
            grid.note(f"Left out {_count(blank[first:last].sum(), 'blank row')}.")

        names = header.cells if header else [""] * len(grid.columns)
        if has_row_names:
            grid.note("The header is one cell short, so the first column was taken for row names.")
            names = ["", *names[:-1]]
        unbroken = keep[first:last].all()  # Then a slice will do, which copies nothing.
        grid.columns = [c[first : last + 1] if unbroken else c.filter(keep) for c in grid.columns]
        grid.names, grid.lines = [" ".join(name.split()) for name in names], grid.lines[keep]
        return header.line if header else 0

    def _leave_out(self, rows: np.ndarray, what: str) -> None:
        if (rows := rows & self.keep).any():
            self.grid.note(f"Left out {lines_named(self.grid.lines[rows])}: {what}.")
            self.keep[rows] = False

    def _require_rows(self) -> None:
        if not self.keep.any():
            remedy = "Use a file with data or, if it has no header, choose line 0 as the header."
            raise InputError("The file has column names but no rows under them.", remedy, _SETTING)

    def _header(self, line: int | None) -> tuple[Row | None, int]:
        """Return the header, if there is one, and the line on which the data start."""
        if line == 0:
            return None, 1
        if line:
            if rows := self.grid.rows(np.flatnonzero(self.keep & (self.grid.lines == line))):
                return rows[0], line + 1
            cause = f"Line {line:,} is blank or starts no row, so it cannot be the header."
            raise InputError(cause, CHOOSE_HEADER, _SETTING)
        head = self.grid.rows(np.flatnonzero(self.keep)[:_HEAD_ROWS])
        if not self.expected.names and is_prose(head):
            remedy = "Use a CSV, Excel or Parquet file, or choose the line with the column names."
            raise InputError("The file looks like prose, not a table.", remedy, _SETTING)
        return find_header(head, self.expected.names, self.expected.headerless)

    def _repeating(self, header: Row) -> np.ndarray:
        same = np.ones(len(self.keep), bool)
        for name, column in zip(header.cells, self.grid.columns, strict=True):
            if name and np.count_nonzero(same) > 1:
                same &= np.asarray(pc.equal(column, name).fill_null(False))
        same[header.position] = False
        # In a narrow table the names may also be values, as "spam" is. Then such rows are common.
        return same & (same.mean() < 1 / 4 or len(header.filled) > 2)

    def _has_row_names(self, header: Row) -> bool:
        """Whether each row starts with a name that the header has no cell for, as R writes them."""
        grid = self.grid
        if (grid.fields[self.keep] != header.fields + 1).any():
            return False
        first, last = (grid.columns[i].filter(self.keep) for i in (0, header.fields))
        if grid.layout.separator == ",":
            # A comma inside a value also adds a cell. But R quotes its row names, which are numbers
            # unless they were set, and a file with decimal points has no decimal commas.
            points = (matches(cells[:_HEAD_ROWS], r"^-?\d*\.\d+$").any() for cells in grid.columns)
            if not (grid.rows_start_quoted and (matches(first, r"^\d+$").all() or any(points))):
                return False
        return last.null_count < len(last) and len(first.unique()) == len(first)

    def _check_widths(self, header: Row | None, has_row_names: bool) -> None:
        """Refuse rows that spill over the table's edge, and report those that stop short of it."""
        grid, keep = self.grid, self.keep
        usual = int(np.bincount(grid.fields[keep]).argmax())
        width = header.fields + has_row_names if header else usual
        for column in grid.columns[width:]:
            for row in grid.rows(np.flatnonzero(keep & np.asarray(column.is_valid()))[:1]):
                raise InputError(
                    f"Line {row.line:,} has {row.fields} cells where the table has {width}, and "
                    f"ends in {quoted(row.filled[-1])}.",
                    "Put quotes around any value that holds the separator, give every column a "
                    "name, or choose the header's line or another separator.",
                    "separator",
                )
        # An empty last cell can hide a shift, so a rare longer row is reported though it ends so.
        if (longer := keep & (grid.fields > max(width, usual))).any():
            grid.note(f"There are extra, empty cells on {lines_named(grid.lines[longer])}.")
        named = max(i + 1 for i, name in enumerate(header.cells) if name) if header else width
        if (short := keep & (grid.fields < named)).any():
            found = f"There are fewer than {named} cells on {lines_named(grid.lines[short])}."
            grid.note(f"{found} The last columns were taken to be the missing ones.")


def _unique(given: list[str]) -> list[str]:
    """Number the names that are empty or repeated, avoiding those that other columns have."""
    names: dict[str, None] = {}
    reserved = set(given)
    for place, name in enumerate(given, 1):
        stem = new = name or f"column_{place}"
        copy = 1
        while new in names or (new != name and new in reserved):
            copy += 1
            new = f"{stem}_{copy}"
        names[new] = None
    return list(names)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
