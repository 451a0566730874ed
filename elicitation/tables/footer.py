"""Find the rows that are no cases: totals, and remarks under the table."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.tables.grid import Grid, Row, matches
from elicitation.tables.header import Sample, is_word
from elicitation.tables.model import folded
from elicitation.tables.numbers import to_numbers

_SAMPLE_ROWS, _FOOTER_ROWS, _LABEL_COLUMNS = 100, 10, 3
_TOTAL = r"(?:grand |sub[- ]?)?totals?|(?:zwischen|gesamt)?summe|gesamt"
_SUMMARY = rf"(?i)^(?:(?:.{{1,40}} )?(?:{_TOTAL})(?:[ :].{{0,40}})?|(?:sum|average|mean):?)$"


def find_totals(grid: Grid, keep: np.ndarray, categories: Sequence[str]) -> np.ndarray:
    """Which rows sum others up. A word such as "total" is not enough, as it may be a category."""
    totals = np.zeros(len(keep), bool)
    known = pa.array([folded(category) for category in categories], pa.large_string())
    filled = [i for i, column in enumerate(grid.columns) if column.null_count < len(column)]
    for place in filled[:_LABEL_COLUMNS]:
        column = grid.columns[place]
        labelled = keep & matches(column, _SUMMARY)
        if labelled.any():
            labelled &= ~np.asarray(pc.is_in(pc.utf8_lower(column), known))
        if labelled.any() and (cases := keep & ~labelled).any():
            totals |= _proven(grid, place, labelled, cases)
    return totals


def _proven(grid: Grid, place: int, labelled: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """The labelled rows that cannot be cases, by where the label stands or by their arithmetic."""
    rows = grid.rows(np.flatnonzero(cases)[-_SAMPLE_ROWS:])
    sample = Sample.of(rows, len(grid.columns))
    adds_up, lacks_words = np.zeros(len(cases), bool), np.zeros(len(cases), bool)
    has_words = np.zeros(len(cases), bool)
    for i, column in enumerate(grid.columns):
        if sample.numeric[i]:
            adds_up[labelled] |= _adds_up(column.combine_chunks(), labelled, cases)
        elif i != place and sample.seen[i].total() == len(rows):
            lacks_words |= np.asarray(column.is_null())
            has_words |= matches(column, r"\pL")
    bare_total = lacks_words & matches(grid.columns[place], f"(?i){_TOTAL}")
    return labelled & ~has_words & (sample.numeric[place] | adds_up | bare_total)


def _adds_up(cells: pa.Array, labelled: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """Whether each labelled cell is the sum or the mean of all above it, or of its own block."""
    values = max((to_numbers(cells, mark) for mark in ".,"), key=lambda v: np.isfinite(v).sum())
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
    """The line from which all rows are totals or remarks. If `cautious`, none could be a case."""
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
    sample = Sample.of(above, len(row.cells))
    if label in sample.seen[place] or not is_word(label):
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
