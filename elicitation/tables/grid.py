"""The form that every file format is brought into: a rectangle of trimmed text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import Notice
from elicitation.tables.model import Layout, SheetError, folded, names_listed, quoted

TEXT = pa.large_string()  # the type behind pandas' "str", so that handing over copies nothing
NOTHING = pa.scalar(None, TEXT)
PADDING = " \t\r\n\u00a0\u2009\u202f\u3000\u200b\ufeff\x1a"

# A regular expression and its replacement, which Arrow and Python's re must understand alike.
Rewrite = tuple[str, str]
UNQUOTE: Rewrite = ("""^'([^']*)'$|^=?"([^"]*)"$""", r"\1\2")


class Row(NamedTuple):
    position: int
    line: int
    fields: int
    cells: list[str]  # "" where empty

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass
class Grid:
    columns: list[pa.ChunkedArray]  # null where a cell is empty
    lines: np.ndarray  # each row's 1-based line
    fields: np.ndarray  # how many cells each row had before it was padded
    names: list[str] = field(default_factory=list)  # if the format keeps them apart from the rows
    layout: Layout = field(default_factory=Layout)  # as far as it is known yet
    sheets: tuple[str, ...] = ()
    notes: list[Notice] = field(default_factory=list)
    rows_start_quoted: bool = False
    starts_with_index: bool = False  # whether the header had no name for the first column

    @classmethod
    def of(cls, columns: list[pa.ChunkedArray]) -> "Grid":
        """A grid with one full row on each line."""
        height = len(columns[0]) if columns else 0
        return cls(columns, np.arange(1, height + 1), np.full(height, len(columns), np.int32))

    def rewrite_cells(self, rewrite: Callable[[pa.Array], pa.Array]) -> None:
        """Replace the columns one at a time, so that the table is never in memory twice."""
        for place, column in enumerate(self.columns):
            self.columns[place] = pa.chunked_array(map(rewrite, column.chunks), TEXT)

    def note(self, text: str, setting: str | None = None) -> None:
        self.notes.append(Notice(text, setting))

    def record_choice(
        self, what: str, name: str, among: Sequence[str], alike: Sequence[str], wanted: str | None
    ) -> None:
        """Record which sheet or file this is, or refuse it if it may not be the one that is meant.

        `alike` are those that have the same header as this one, itself included.
        """
        if wanted and folded(wanted) not in (folded(name), folded(name.rpartition("/")[2])):
            raise SheetError(f"There is no {what} {quoted(wanted)}.", among)
        if not wanted and len(alike) > 1:
            raise SheetError(f"Several {what}s have the same columns.", among)
        self.layout, self.sheets = replace(self.layout, sheet=name), tuple(among)
        if others := names_listed((other for other in among if other != name), 5):
            self.note(f"The {what} {quoted(name)} was read, and not {others}.", "sheet")

    def occupied(self) -> np.ndarray:
        """Whether each row holds anything."""
        found = np.zeros(len(self.lines), bool)
        for column in self.columns:
            found |= np.asarray(column.is_valid())
        return found

    def rows(self, positions: np.ndarray) -> list[Row]:
        """Return a few neighbouring rows as Python values. `positions` must be sorted."""
        if not len(positions):
            return []
        first, last = positions[[0, -1]]
        picked = pa.array(positions - first)
        columns = [column[first : last + 1].take(picked).to_pylist() for column in self.columns]
        return [
            Row(int(i), int(self.lines[i]), int(self.fields[i]), [cell or "" for cell in cells])
            for i, *cells in zip(positions, *columns, strict=True)
        ]


def tidy(cells: pa.Array) -> pa.Array:
    """Trim the cells, and make the empty ones null.

    >>> tidy(pa.array([" a ", " "])).to_pylist()
    ['a', None]
    """
    cells = pc.utf8_trim(cells.cast(TEXT), PADDING)
    empty = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(empty, NOTHING, cells) if empty.true_count else cells


def unquoted(cells: pa.Array) -> pa.Array:
    """Tidy the cells, and remove the quotes that CSV leaves on: 'a', "a" and Excel's ="007"."""
    cells = tidy(cells)
    if pc.ends_with(cells, "'").true_count or pc.ends_with(cells, '"').true_count:
        return tidy(rewritten(cells, [UNQUOTE]))
    return cells


def matches(cells: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False))


def only(pattern: str) -> Rewrite:
    """Return a rewrite that empties each cell that does not match, whatever its case."""
    return rf"(?is)^(?:({pattern})|.*)$", r"\1"


def rewritten(cells: pa.Array, rewrites: Sequence[Rewrite]) -> pa.Array:
    for pattern, replacement in rewrites:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def float_text(numbers: pa.Array) -> pa.Array:
    """Write each number as the shortest text that gives it back, and whole numbers in full.

    >>> float_text(pa.array([123456789012.0, 0.1, float("nan")])).to_pylist()
    ['123456789012', '0.1', None]
    """
    wide = numbers.cast(pa.float64())
    whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), 1e18))
    integers = pc.if_else(whole, wide, None).cast(pa.int64(), safe=False)
    text = pc.coalesce(integers.cast(TEXT), numbers.cast(TEXT))
    return pc.if_else(pc.is_nan(wide), NOTHING, text)


def as_text(cells: pd.Series) -> pa.Array:
    """A pandas column as one Arrow array of text."""
    text = pa.array(cells.astype("str"), TEXT)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
