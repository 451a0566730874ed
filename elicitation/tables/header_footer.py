"""Find the rows that are not data: titles, the header, totals, and remarks under the table."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from statistics import mean

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.tables.grid import Grid, Row, matches
from elicitation.tables.model import folded
from elicitation.tables.notation import DATE_PATTERN, PATTERNS, to_numbers
from elicitation.tables.values import NO_QUANTITY

_VALUE = re.compile("|".join([*PATTERNS.values(), f"(?i:{DATE_PATTERN})"]))
_USUAL_NAME = re.compile(r"(?i)id|name|text|message|label|class|target|outcome|score|category")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%$€£]|[-+:]+|[kmc]?[gml]|years?|days?|USD|EUR|int(eger)?|float|str(ing)?"
)
_SAMPLE_ROWS, _FOOTER_ROWS, _LABEL_COLUMNS = 100, 10, 3
_TOTAL = r"(?:grand |sub[- ]?)?totals?|(?:zwischen|gesamt)?summe|gesamt"
_SUMMARY = rf"(?i)^(?:(?:.{{1,40}} )?(?:{_TOTAL})(?:[ :].{{0,40}})?|(?:sum|average|mean):?)$"


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date, which a column's name seldom is."""
    return len(cell) < 60 and bool(_VALUE.fullmatch(cell.strip()))


def _is_word(cell: str) -> bool:
    return cell.lower() not in NO_QUANTITY and not is_value(cell)


class _Sample:
    """What some rows of data hold, so that another row can be compared with them."""

    def __init__(self, rows: Sequence[Row], width: int) -> None:
        self.seen = [Counter(row.cells[i] for row in rows if row.cells[i]) for i in range(width)]
        self.numeric = [_mostly_values(cells) for cells in self.seen]  # Dates count as well.

    def resembles(self, row: Row) -> bool:
        """Whether a row has any cell that looks like data."""
        return any(is_value(c) or c in seen for c, seen in zip(row.cells, self.seen, strict=True))

    def misfits(self, row: Row) -> int:
        """How many cells are new words where numbers or dates belong."""
        return sum(
            numeric and cell not in seen and _is_word(cell)
            for cell, seen, numeric in zip(row.cells, self.seen, self.numeric, strict=True)
        )


def find_header(head: list[Row], names: Sequence[str], headerless: bool) -> tuple[Row | None, int]:
    """Return the header among the first non-blank rows, and the line on which the data start."""
    header = _row_with(names, head)
    if header is None and headerless:
        return None, 1
    if header is None:
        top = _first_below_titles(head)
        stack = _header_rows(head[top:])
        header = max(reversed(stack), key=_header_rank)
        if len(stack) == 1 and not _names_columns(header, head[top + 1 :]):
            # Then a sparse row above may be a case, or a header that lacks many names.
            first = next((row for row in head[:top] if _is_sparse_case(row, head[top:])), header)
            if first != header or not top or len(head[top - 1].filled) < 2:
                return None, first.line
            header = head[top - 1]
    return header, _header_rows(head[head.index(header) :])[-1].line + 1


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


def _row_with(names: Sequence[str], head: list[Row]) -> Row | None:
    """Return the row that holds the most of these names, if it holds enough to be the header."""
    wanted = set(map(folded, names))
    held = [len(wanted.intersection(map(folded, row.cells))) for row in head]
    best = head[np.argmax(held)]
    return best if 2 * max(held) >= min(len(wanted), len(best.filled)) > 0 else None


def _first_below_titles(head: list[Row]) -> int:
    """A title is at most half as full as a usual row. A header may lack just its first name."""
    sizes = [len(row.filled) for row in head]
    usual = max(sizes, key=lambda size: sizes.count(size) * size**2)
    lacks_first = [len(row.filled) == usual - 1 and not row.cells[0] for row in head]
    return next(i for i, size in enumerate(sizes) if 2 * size > usual or lacks_first[i])


def _header_rows(rows: list[Row]) -> list[Row]:
    """Return the first row, and those under it that hold names, units or remarks, not data."""
    width = len(rows[0].cells)
    last = 0
    for i, row in enumerate(rows[1:-1][:10], 1):
        if len(row.filled) >= len(rows[-1].filled) and any(map(is_value, row.filled)):
            break
        below = _Sample([other for other in rows[i + 1 :] if other.cells != row.cells], width)
        apart = row.line > rows[i - 1].line + 1
        if below.resembles(row):
            if not apart and len(rows[0].filled) == width:
                break
            continue  # under a title, this may be a remark such as "Exported, 2024-01-31"
        # One odd word may be a slip in the data, unless the row above is no header either.
        needed = 1 if apart or _header_rank(row) > _header_rank(rows[last]) else 2
        usual = sum(bool(_USUAL_NAME.fullmatch(cell)) for cell in row.cells)
        units = _holds_units(row) and any(compress(row.cells, below.numeric))
        if units or below.misfits(row) + usual >= needed:
            last = i
    return rows[: last + 1]


def _header_rank(row: Row) -> tuple[bool, int]:
    """Rank a candidate header: best is one that holds no units and many different names."""
    return not _holds_units(row), len(set(row.filled))


def _holds_units(row: Row) -> bool:
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in row.filled) > len(row.filled)


def _names_columns(row: Row, rows: list[Row]) -> bool:
    """Whether a row is a header, judged by how unlike it is to the `rows` below it."""
    # A header may come again further down, but only a case comes again and again.
    others = [other for other in rows if other.cells != row.cells]
    below = _Sample(others if len(others) > 0.7 * len(rows) else rows, len(row.cells))
    values = [cell for cell in row.filled if is_value(cell)]
    if below.misfits(row) or _counts_up(values):
        return True
    votes = -len(values)
    for cell, seen in zip(row.cells, below.seen, strict=True):
        if cell in seen:
            votes -= not is_value(cell)
        elif _is_word(cell):
            votes += 2 * bool(_USUAL_NAME.fullmatch(cell)) + (seen.total() > 5 * len(seen) > 0)
            votes -= len(cell.split()) > 5
    return votes > 0 or (votes == 0 and not values)


def _counts_up(values: list[str]) -> bool:
    """Whether the values are the names 0, 1, 2, … that pandas writes, or successive years."""
    if len(values) < 3 or not re.fullmatch(r"0|(19|20)\d\d", values[0]):
        return False
    return values == [str(int(values[0]) + step) for step in range(len(values))]


def _is_sparse_case(row: Row, rows: list[Row]) -> bool:
    below = _Sample(rows, len(row.cells))
    has_company = any(len(other.filled) <= len(row.filled) for other in rows[:-1])
    return not below.misfits(row) and (below.resembles(row) or has_company)


def find_totals(grid: Grid, keep: np.ndarray, categories: Sequence[str]) -> np.ndarray:
    """Mark the rows of totals. The word "total" is not enough, as it may be a category."""
    totals = np.zeros(len(keep), bool)
    known = pa.array([folded(category) for category in categories], pa.large_string())
    filled = [i for i, column in enumerate(grid.columns) if column.null_count < len(column)]
    for place in filled[:_LABEL_COLUMNS]:
        column = grid.columns[place]
        labelled = keep & matches(column, _SUMMARY)
        if labelled.any():
            labelled &= ~np.asarray(pc.is_in(pc.utf8_lower(column), known))
        if labelled.any() and (cases := keep & ~labelled).any():
            totals |= _true_totals(grid, place, labelled, cases)
    return totals


def _true_totals(grid: Grid, place: int, labelled: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """Mark the labelled rows that add up others, or whose label stands where no case's could."""
    rows = grid.rows(np.flatnonzero(cases)[-_SAMPLE_ROWS:])
    sample = _Sample(rows, len(grid.columns))
    lacks_words, has_words = np.zeros((2, len(cases)), bool)
    stated, agreeing = np.zeros((2, len(cases)), int)
    for i, column in enumerate(grid.columns):
        if sample.numeric[i]:
            stated += np.asarray(column.is_valid())
            agreeing[labelled] += _adds_up(column.combine_chunks(), labelled, cases)
        elif i != place and sample.seen[i].total() == len(rows):
            lacks_words |= np.asarray(column.is_null())
            has_words |= matches(column, r"\pL")
    # One of a case's several numbers may equal a sum by coincidence.
    adds_up = (agreeing > 0) & (2 * agreeing >= stated)
    bare_total = lacks_words & matches(grid.columns[place], f"(?i){_TOTAL}")
    return labelled & ~has_words & (sample.numeric[place] | adds_up | bare_total)


def _adds_up(cells: pa.Array, labelled: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """Whether each labelled cell is the sum or the mean of all above it, or of its own block."""
    readings = (to_numbers(cells, mark) for mark in ".,")
    values = max(readings, key=lambda read: np.isfinite(read).sum())
    counted = cases & np.isfinite(values)
    sums, counts = np.where(counted, values, 0).cumsum()[labelled], counted.cumsum()[labelled]
    block_sums, block_counts = np.diff(sums, prepend=0), np.diff(counts, prepend=0)
    stated = values[labelled]
    agrees = np.zeros(len(stated), bool)
    for total, count in ((sums, counts), (block_sums, block_counts)):
        agrees |= (count > 1) & (stated != 0) & np.isclose(stated, total, rtol=1e-6)
    # A case may well have the mean of a few others, but hardly a value that no other has as well.
    is_mean = np.isclose(stated, sums / np.maximum(counts, 1), rtol=1e-6)
    agrees |= is_mean & (counts > 2) & ~np.isin(stated, values[counted])
    # Where most rows with such labels do not add up, the few that do are a coincidence.
    return agrees & (2 * agrees.sum() >= len(agrees))


def find_footer(grid: Grid, keep: np.ndarray, totals: np.ndarray, cautious: bool) -> int | None:
    """Return the line where totals and remarks start. If `cautious`, keep every possible case."""
    rows = grid.rows(np.flatnonzero(keep)[-_SAMPLE_ROWS:])
    start = None
    for i in reversed(range(1, len(rows))[-_FOOTER_ROWS:]):
        # The rows just above may be remarks too, so the comparison is with earlier ones.
        above = rows[: max(len(rows) - _FOOTER_ROWS, (i + 1) // 2)]
        apart = rows[i].position - above[-1].position > i + 1 - len(above)
        if not (totals[rows[i].position] or _is_remark(rows[i], above, apart, cautious)):
            break
        start = rows[i].line
    return start


def _is_remark(row: Row, above: list[Row], apart: bool, cautious: bool) -> bool:
    label = row.filled[0]
    place = row.cells.index(label)
    sample = _Sample(above, len(row.cells))
    if label in sample.seen[place] or not _is_word(label):
        return False
    short = row.fields < min(other.fields for other in above)
    sparse = 2 * len(row.filled) <= min(len(other.filled) for other in above)
    out_of_place = sample.numeric[place] or not re.search(r"\w", label)
    wordier = all(len(label.split()) > len(cell.split()) for cell in sample.seen[place])
    if cautious:
        return sparse and len(row.filled) == 1 and (out_of_place or (apart and wordier))
    # A long message that lacks its label is wordy and sparse too, but is a case.
    sentence = wordier and (short or len(row.cells) > 2)
    return (short or sparse) and (apart or out_of_place or sentence)
