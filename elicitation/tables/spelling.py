"""Work out how a column spells its numbers or dates, and raise a doubt where that is unclear."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import Notice
from elicitation.tables.dates import date_formats, is_serial, to_dates
from elicitation.tables.grid import matches
from elicitation.tables.model import DATE_ORDERS, Column, Expected, Kind, Layout, quoted
from elicitation.tables.numbers import CURRENCY, LIMIT, to_numbers
from elicitation.tables.values import INFINITE, NO_QUANTITY, is_missing

_DATE_NAME = re.compile(r"(?i)date|datum|(^|_)(day|dt|dob)$")
_LATE_YEAR = np.datetime64("2045")  # From here on, a two-digit year may well be of a birth.
_THOUSANDS = "a thousands mark"
_MOST_SLIPS = 0.01  # More unreadable numbers than this share are a spelling, not slips of the hand.


@dataclass(frozen=True)
class Distinct:
    """A column's distinct cells in the order of their first rows, and how often each comes."""

    cells: pa.Array
    counts: np.ndarray

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Distinct":
        cells, counts = column.drop_null().value_counts().flatten()
        return cls(cells, counts.to_numpy())

    def without(self, spellings: frozenset[str]) -> "Distinct":
        kept = pc.invert(is_missing(self.cells, spellings))
        if not kept.false_count:
            return self
        return Distinct(self.cells.filter(kept), self.counts[np.asarray(kept)])

    def sample(self, size: int = 50) -> list[str]:
        """The commonest cell, and others from all over the column."""
        if not len(self.cells):
            return []
        spread = np.arange(0, len(self.cells), len(self.cells) // size + 1)
        return self.cells.take(np.union1d(spread, self.counts.argmax())).to_pylist()

    @property
    def total(self) -> int:
        return int(self.counts.sum())


@dataclass(frozen=True)
class Candidate:
    """One way to read a column's distinct cells."""

    kind: Kind
    spelling: str  # the decimal mark, or the date format
    convention: str | None  # what it implies for the file: a decimal mark or a date order
    values: np.ndarray
    share: float  # of the cells that are not gaps, how many it reads


@dataclass(frozen=True)
class Draft:
    """A column as its own cells describe it. Other columns may still settle its spelling."""

    column: Column
    notes: list[Notice] = field(default_factory=list)
    convention: str | None = None  # the decimal mark or date order that its cells prove
    rivals: Mapping[str | None, str] | None = None  # spellings by convention, if several fit
    example: str = ""  # a cell that the rivals read differently


def best_candidates(
    name: str, distinct: Distinct, kind: Kind | None, date_order: str | None = None
) -> list[Candidate]:
    """Return the reading that fits the most cells, or several if they fit as well and disagree.

    >>> distinct = Distinct.of(pa.chunked_array([["1,234", "7"]]))
    >>> [candidate.values.tolist() for candidate in best_candidates("dose", distinct, None)]
    [[1234.0, 7.0], [1.234, 7.0]]
    """
    distinct = distinct.without(NO_QUANTITY)
    sample = distinct.sample()
    candidates: list[Candidate] = []

    def attempt(kind: Kind, spelling: str, convention: str | None) -> None:
        values = (to_numbers if kind == Kind.NUMBER else to_dates)(distinct.cells, spelling)
        share = distinct.counts[~np.isnan(values)].sum() / max(distinct.total, 1)
        candidates.append(Candidate(kind, spelling, convention, values, share))

    # Among numbers that only look like serial dates, one cell that is a date proves nothing.
    mostly_numbers = 2 * is_serial(pa.array(sample, pa.utf8())).sum() > len(sample)
    if kind == Kind.DATE or (kind is None and not mostly_numbers):
        formats = date_formats(sample)
        for date_format, order in zip(formats, DATE_ORDERS, strict=False):
            attempt(Kind.DATE, date_format, order if len(formats) > 1 else None)
        compact = any(re.fullmatch(r"(19|20)\d{6}", cell) for cell in sample)
        if compact and (kind or _DATE_NAME.search(name)):
            attempt(Kind.DATE, "%Y%m%d", None)
        if kind and not candidates:
            attempt(Kind.DATE, "ISO8601", None)
    if kind in (None, Kind.NUMBER):
        marked = pc.match_substring_regex(distinct.cells, "[.,]").true_count
        attempt(Kind.NUMBER, ".", "." if marked else None)
        # If the point reads every cell, a comma that fails on the sample cannot even tie.
        if marked and (
            candidates[-1].share < 1 or not np.isnan(to_numbers(pa.array(sample), ",")).any()
        ):
            attempt(Kind.NUMBER, ",", ",")
    return _best(candidates, date_order) if candidates else []


def _best(candidates: list[Candidate], date_order: str | None) -> list[Candidate]:
    best = max(candidates, key=lambda candidate: candidate.share)
    tied = [c for c in candidates if (c.kind, c.share) == (best.kind, best.share)]
    # 25/03/24 could always have the year first. But days taken for years spread over decades.
    may_be_year_first = len(tied) > 1 and tied[-1].convention == "ymd"
    if may_be_year_first and date_order != "ymd" and _span(tied[-1]) >= _span(best):
        tied.pop()
    if len(tied) > 1 and all(np.array_equal(c.values, best.values, equal_nan=True) for c in tied):
        return [replace(best, convention=None)]
    return tied


def _span(candidate: Candidate) -> int:
    years = candidate.values[~np.isnan(candidate.values)].astype("datetime64[Y]").astype(int)
    return int(np.ptp(years)) if len(years) else 0


def draft_values(
    column: Column,
    cells: pa.ChunkedArray,
    lines: np.ndarray,
    distinct: Distinct,
    candidates: list[Candidate],
    given: bool,
    expected: Expected,
) -> Draft:
    """Describe a column of numbers or dates, with a note or a doubt on each sort of odd cell.

    `given` says that its kind was not guessed, so that cells of another kind count as missing.
    """
    best, kind, name = candidates[0], column.kind, quoted(column.name)
    gap = np.asarray(is_missing(distinct.cells, NO_QUANTITY))
    read = np.zeros(len(gap), bool)
    read[~gap] = ~np.isnan(best.values)

    def located(which: np.ndarray, most: int = 1) -> str:
        examples = distinct.cells.filter(which)[:most]
        found = {str(cell): lines[pc.index(cells, cell).as_py()] for cell in examples}
        return ", ".join(f"{quoted(cell)} on line {line:,}" for cell, line in found.items())

    def counted(which: np.ndarray, most: int = 1) -> str:
        return f"{distinct.counts[which].sum():,} of {len(cells):,}, such as {located(which, most)}"

    infinite = np.asarray(is_missing(distinct.cells, INFINITE)) & (kind == Kind.NUMBER)
    unread = ~read & ~gap
    misspelled = unread & matches(distinct.cells, "[0-9]") if unread.any() else unread
    if not expected.study and distinct.counts[misspelled].sum() > max(1, _MOST_SLIPS * len(cells)):
        doubt = (
            f"In column {name}, many cells hold digits but are no {kind}s like the others: "
            f"{counted(misspelled, 3)}. They cannot count as missing, so correct them in the file."
        )
        column = replace(column, doubt=doubt)
    elif unread.any() and not given:
        doubt = (
            f"Column {name} holds mostly {kind}s, but {located(unread)} does not read like the "
            f"others. Correct such cells, or choose the column's type: as a {kind} they count as "
            "missing, and as a category each value stands for itself."
        )
        column = replace(column, doubt=doubt, doubt_setting="kinds")
    elif "%y" in best.spelling and not given and (best.values >= _LATE_YEAR).any():
        late = read.copy()
        late[~gap] = best.values >= _LATE_YEAR
        doubt = (
            f"In column {name}, {located(late)} could be of either century. Write the years in "
            "full, or choose the type date to have them run from 1969 to 2068."
        )
        column = replace(column, doubt=doubt, doubt_setting="kinds")

    odd = {}
    if not column.doubt:
        odd[f"cells that are not {kind}s count as missing"] = ~read & ~infinite
    if kind == Kind.DATE:
        odd["numbers are read as a spreadsheet's dates"] = is_serial(distinct.cells)
    else:
        odd["infinite values rank above or below all scores, and are missing to a model"] = infinite
        odd["limits rank just past their number"] = read & matches(distinct.cells, f"^{LIMIT}")
    notes = [
        Notice(f"In column {name}, {what}: {counted(which)}.")
        for what, which in odd.items()
        if which.any()
    ]

    if not given and kind == Kind.NUMBER and _may_be_serial_dates(best.values):
        maybe = (
            f"Column {name} is read as numbers. If they are a spreadsheet's dates, set its type."
        )
        notes.append(Notice(maybe, "kinds"))

    missing = len(cells) - int(distinct.counts[read].sum())
    column = replace(column, missing=missing, distinct=len(np.unique(best.values[read[~gap]])))
    column = _spelled(_with_signs(column, distinct.without(NO_QUANTITY).sample()), best.spelling)
    if len(candidates) == 1:
        return Draft(column, notes, None if column.doubt else best.convention)
    differs = read.copy()
    differs[~gap] &= np.any([other.values != best.values for other in candidates], axis=0)
    rivals = {candidate.convention: candidate.spelling for candidate in candidates}
    return Draft(column, notes, None, rivals, located(differs))


def _may_be_serial_dates(values: np.ndarray) -> bool:
    """Whether all would be days from the year 2000 to 2035. Either reading keeps their order."""
    return len(values) >= 10 and bool(((values >= 36_526) & (values < 49_675)).all())


def _with_signs(column: Column, sample: list[str]) -> Column:
    """The column with the percent or currency sign that most of its cells bear."""
    signs = [found[0] for cell in sample if (found := re.search(f"%|{CURRENCY}", cell))]
    if column.kind != Kind.NUMBER or 2 * len(signs) <= len(sample):
        return column
    sign = mode(signs)
    return replace(column, percent=True) if sign == "%" else replace(column, currency=sign)


def _spelled(column: Column, spelling: str) -> Column:
    if column.kind == Kind.NUMBER:
        return replace(column, decimal=spelling)
    return replace(column, date_format=spelling)


def with_conventions(layout: Layout, drafts: list[Draft], study: Layout | None) -> Layout:
    """Fill in the decimal mark and the date order: as the columns prove, or else as the study's."""
    proven = {draft.convention for draft in drafts}
    if layout.form != "text":
        proven.discard(".")  # It is we who spelled the file's true numbers with a point.

    def agreed(choices: Iterable[str]) -> str | None:
        found = proven.intersection(choices)
        return found.pop() if len(found) == 1 else None

    study = study or Layout()
    # Another separator means another program or country, whose decimal mark may differ too.
    earlier_decimal = study.decimal if study.separator == layout.separator else None
    return replace(
        layout,
        decimal=layout.decimal or agreed(".,") or earlier_decimal,
        date_order=layout.date_order or agreed(DATE_ORDERS) or study.date_order,
    )


def settle(draft: Draft, layout: Layout) -> Column:
    """Choose among rival spellings by the file's convention or a firm custom, or raise a doubt."""
    column, rivals = draft.column, draft.rivals
    if not rivals:
        return column
    if column.kind == Kind.DATE:
        meanings = {order: DATE_ORDERS[order] for order in DATE_ORDERS if order in rivals}
        # Nobody writes the month first with points.
        pointed = "%d." in rivals.get("dmy", "") and "ymd" not in rivals
        chosen, setting = layout.date_order or ("dmy" if pointed else None), "date_order"
        remedy = "Choose the date order."
    else:
        mark, other = (".", ",") if "." in draft.example else (",", ".")
        meanings = {mark: "a decimal mark", other: _THOUSANDS}
        pointed = layout.separator != ";" and (mark == "." or column.currency in ("$", "£"))
        chosen, setting = layout.decimal or ("." if pointed else None), "decimal"
        remedy = "Choose the decimal mark."
        if layout.form != "text" and mark == ".":
            chosen = "."

    subject = f"In column {quoted(column.name)}, {draft.example}"
    if chosen not in meanings:
        doubt = f"{subject} could have {' or '.join(meanings.values())}. {remedy}"
        return column if column.doubt else replace(column, doubt=doubt, doubt_setting=setting)
    if meanings[chosen] == _THOUSANDS:
        draft.notes.append(Notice(f"{subject} was read as having {_THOUSANDS}.", setting))
    return _spelled(column, rivals[chosen])
