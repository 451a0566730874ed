"""Find the row that names the columns, and the row where the data start."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from statistics import mean

from elicitation.tables import dates, numbers
from elicitation.tables.grid import Row
from elicitation.tables.missing import NO_QUANTITY
from elicitation.tables.model import folded

_VALUE = re.compile("|".join([*numbers.PATTERNS.values(), f"(?i:{dates.PATTERN})"]))
_USUAL_NAME = re.compile(r"(?i)id|name|text|message|label|class|target|outcome|score|category")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%$€£]|[-+:]+|[kmc]?[gml]|years?|days?|USD|EUR|int(eger)?|float|str(ing)?"
)


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date, which a column's name seldom is.

    >>> is_value("1,5"), is_value("2024-01-31"), is_value("age")
    (True, True, False)
    """
    return len(cell) < 60 and bool(_VALUE.fullmatch(cell.strip()))


def is_word(cell: str) -> bool:
    return cell.lower() not in NO_QUANTITY and not is_value(cell)


@dataclass(frozen=True)
class Sample:
    """What some rows of data look like, to hold another row against."""

    seen: list[Counter[str]]  # each column's cells
    numeric: list[bool]  # whether it holds numbers or dates

    @classmethod
    def of(cls, rows: Sequence[Row], width: int) -> "Sample":
        seen = [Counter(row.cells[i] for row in rows if row.cells[i]) for i in range(width)]
        return cls(seen, [_mostly_values(cells) for cells in seen])

    def knows(self, row: Row) -> bool:
        """Whether a row has any cell that looks like data."""
        return any(is_value(c) or c in seen for c, seen in zip(row.cells, self.seen, strict=True))

    def misfits(self, row: Row) -> int:
        """How many cells are new words where numbers or dates belong."""
        return sum(
            numeric and cell not in seen and is_word(cell)
            for cell, seen, numeric in zip(row.cells, self.seen, self.numeric, strict=True)
        )


def find_header(head: list[Row], names: Sequence[str], headerless: bool) -> tuple[Row | None, int]:
    """The header among a file's first non-blank rows, and the line from which data follow."""
    header = _holding(names, head)
    if header is None and headerless:
        return None, 1
    if header is None:
        top = next((i for i, row in enumerate(head) if not _is_title(row, head)), 0)
        stack = _stacked(head[top:])
        header = max(reversed(stack), key=_merit)
        if len(stack) == 1 and not _names_columns(header, head[top + 1 :]):
            # Then a sparse row above may be a case, or a header that lacks many names.
            cases = (row for row in head[:top] if _is_sparse_case(row, head[top:]))
            first = next(cases, header)
            if first != header or not top or len(head[top - 1].filled) < 2:
                return None, first.line
            header = head[top - 1]
    return header, _stacked(head[head.index(header) :])[-1].line + 1


def is_prose(head: list[Row]) -> bool:
    """Whether the rows are sentences, with no short names above them and no values beside them."""
    columns = [list(filter(None, cells)) for cells in zip(*(r.cells for r in head), strict=True)]
    dense = [cells for cells in columns if len(cells) > 0.7 * len(head)]
    if not dense or not _wordy(head[0].filled) or any(is_value(cells[-1]) for cells in dense):
        return False
    punctuated = all(row.filled[-1].endswith((".", "!", "?")) for row in head[:3])
    varied = all(len(set(cells)) > 0.9 * len(cells) for cells in dense)
    return all(map(_wordy, dense)) or (punctuated and varied)


def _wordy(cells: Sequence[str]) -> bool:
    return mean(len(cell.split()) for cell in cells) > 2.5


def _mostly_values(cells: Counter[str]) -> bool:
    sample = [cell for cell in list(cells)[-20:] if cell.lower() not in NO_QUANTITY]
    return 2 * sum(cells[c] for c in sample if is_value(c)) > sum(cells[c] for c in sample)


def _holding(names: Sequence[str], head: list[Row]) -> Row | None:
    wanted = set(map(folded, names))
    if not wanted:
        return None
    best = max(head, key=lambda row: len(wanted.intersection(map(folded, row.cells))))
    held = len(wanted.intersection(map(folded, best.cells)))
    return best if 2 * held >= min(len(wanted), len(best.filled)) else None


def _is_title(row: Row, head: list[Row]) -> bool:
    """Whether a row is far emptier than the table's rows."""
    sizes = Counter(len(other.filled) for other in head)
    usual = max(sizes, key=lambda size: sizes[size] * size**2)
    unnamed_index = not row.cells[0] and len(row.filled) == usual - 1
    return 2 * len(row.filled) <= usual and not unnamed_index


def _stacked(rows: list[Row]) -> list[Row]:
    """The first row, and those under it that are names, units or remarks rather than data."""
    width = len(rows[0].cells)
    last = 0
    for i, row in enumerate(rows[1:-1][:10], 1):
        if len(row.filled) >= len(rows[-1].filled) and any(map(is_value, row.filled)):
            break
        below = Sample.of([other for other in rows[i + 1 :] if other.cells != row.cells], width)
        apart = row.line > rows[i - 1].line + 1
        if below.knows(row):
            if not apart and len(rows[0].filled) == width:
                break
            continue  # under a title, this may be a remark such as "Exported, 2024-01-31"
        # One odd word may be a slip in the data, unless the row above is no header either.
        needed = 1 if apart or _merit(row) > _merit(rows[last]) else 2
        usual = sum(bool(_USUAL_NAME.fullmatch(cell)) for cell in row.cells)
        units = _holds_units(row) and any(compress(row.cells, below.numeric))
        if units or below.misfits(row) + usual >= needed:
            last = i
    return rows[: last + 1]


def _merit(row: Row) -> tuple[bool, int]:
    """Names are not units, and tell the columns apart."""
    return not _holds_units(row), len(set(row.filled))


def _holds_units(row: Row) -> bool:
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in row.filled) > len(row.filled)


def _names_columns(row: Row, rows: list[Row]) -> bool:
    """Whether a row is unlike those below it."""
    # A header may come again further down, but only a case comes again and again.
    others = [other for other in rows if other.cells != row.cells]
    below = Sample.of(others if len(others) > 0.7 * len(rows) else rows, len(row.cells))
    values = [cell for cell in row.filled if is_value(cell)]
    if below.misfits(row) or _counts_up(values):
        return True
    votes = -len(values)
    for cell, seen in zip(row.cells, below.seen, strict=True):
        if cell in seen:
            votes -= not is_value(cell)
        elif is_word(cell):
            votes += 2 * bool(_USUAL_NAME.fullmatch(cell)) + (seen.total() > 5 * len(seen) > 0)
            votes -= len(cell.split()) > 5
    return votes > 0 or (votes == 0 and not values)


def _counts_up(values: list[str]) -> bool:
    """Whether the values are the names 0, 1, 2, … that pandas writes, or successive years."""
    if len(values) < 3 or not re.fullmatch(r"0|(19|20)\d\d", values[0]):
        return False
    return values == [str(int(values[0]) + step) for step in range(len(values))]


def _is_sparse_case(row: Row, rows: list[Row]) -> bool:
    below = Sample.of(rows, len(row.cells))
    has_company = any(len(other.filled) <= len(row.filled) for other in rows[:-1])
    return not below.misfits(row) and (below.knows(row) or has_company)
