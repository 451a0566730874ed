"""Work out how a column spells its numbers or dates, and raise a doubt where that is unclear."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import Notice
from elicitation.tables.grid import matches
from elicitation.tables.model import DATE_ORDERS, Column, Kind, Layout, quoted
from elicitation.tables.notation import (
    CURRENCY,
    LIMIT,
    PATTERNS,
    date_formats,
    is_serial,
    to_dates,
    to_numbers,
)
from elicitation.tables.values import INFINITE, MISSING, NO_QUANTITY, is_among

_DATE_NAME = re.compile(r"(?i)date|datum|(^|_)(day|dt|dob)$")
_WITH_A_COMMA = re.compile(f"(?:{LIMIT})?{PATTERNS[',']}")
_LATE_YEAR = np.datetime64("2045")  # From here on, a two-digit year may well be of a birth.
_RECENT_SERIALS = 36_526, 49_675  # a spreadsheet's days from the year 2000 to 2035
_THOUSANDS = "a thousands mark"
_MOST_SLIPS = 0.01  # More unreadable numbers than this share are a spelling, not slips of the hand.


class Distinct:
    """A column's distinct `cells` that are not missing, in order of appearance, with `counts`.

    `gaps` marks those that count as missing only among numbers and dates, such as "unknown".
    """

    def __init__(self, column: pa.ChunkedArray, lines: np.ndarray) -> None:
        cells, counts = column.drop_null().value_counts().flatten()
        present = ~is_among(cells, MISSING)
        self.cells, self.counts = cells.filter(present), counts.to_numpy()[present]
        self.gaps, self.total = is_among(self.cells, NO_QUANTITY), int(self.counts.sum())
        self._column, self._lines = column, lines

    def sample(self, which: np.ndarray | None = None) -> list[str]:
        """Return the commonest of the marked cells, and up to 50 from all over the column."""
        places = np.arange(len(self.cells)) if which is None else np.flatnonzero(which)
        if not len(places):
            return []
        spread, commonest = places[:: len(places) // 50 + 1], places[self.counts[places].argmax()]
        return self.cells.take(np.union1d(spread, commonest)).to_pylist()

    def located(self, which: np.ndarray, most: int = 1) -> str:
        """Quote the first of the marked cells, with their lines."""
        examples = self.cells.filter(which)[:most].to_pylist()
        lines = {cell: self._lines[pc.index(self._column, cell).as_py()] for cell in examples}
        return ", ".join(f"{quoted(cell)} on line {line:,}" for cell, line in lines.items())

    def counted(self, which: np.ndarray, most: int = 1) -> str:
        count = f"{self.counts[which].sum():,} of {len(self._column):,}"
        return f"{count}, such as {self.located(which, most)}"


class Reading(NamedTuple):
    """One way to read a column's distinct cells."""

    kind: Kind
    spelling: str  # the decimal mark, or the date format
    convention: str | None  # what it implies for the file: a decimal mark or a date order
    values: np.ndarray
    share: float  # of the cells that are not gaps, how many it reads


def best_readings(
    name: str, distinct: Distinct, kind: Kind | None, date_order: str | None
) -> list[Reading]:
    """Return the reading that fits the most cells, or several if they fit as well and disagree.

    >>> distinct = Distinct(pa.chunked_array([["1,234", "7"]]), np.array([2, 3]))
    >>> [reading.values.tolist() for reading in best_readings("dose", distinct, None, None)]
    [[1234.0, 7.0], [1.234, 7.0]]
    """
    cells, sample = pc.if_else(distinct.gaps, None, distinct.cells), distinct.sample(~distinct.gaps)
    readings: list[Reading] = []

    def attempt(kind: Kind, spelling: str, convention: str | None = None) -> None:
        values = (to_numbers if kind == Kind.NUMBER else to_dates)(cells, spelling)
        read, filled = (distinct.counts[~out].sum() for out in (np.isnan(values), distinct.gaps))
        readings.append(Reading(kind, spelling, convention, values, read / max(filled, 1)))

    # Among numbers that only look like serial dates, one cell that is a date proves nothing.
    mostly_numbers = 2 * is_serial(pa.array(sample, pa.utf8())).sum() > len(sample)
    if kind == Kind.DATE or (kind is None and not mostly_numbers):
        formats = date_formats(sample)
        for date_format, order in zip(formats, DATE_ORDERS, strict=False):
            attempt(Kind.DATE, date_format, order if len(formats) > 1 else None)
        compact = any(re.fullmatch(r"(19|20)\d{6}", cell) for cell in sample)
        if compact and (kind or _DATE_NAME.search(name)):
            attempt(Kind.DATE, "%Y%m%d")
        if kind and not readings:
            attempt(Kind.DATE, "ISO8601")
    if kind in (None, Kind.NUMBER):
        marked = matches(cells, "[.,]").any()
        attempt(Kind.NUMBER, ".", "." if marked else None)
        # If the point reads every cell, a comma that fails on the sample cannot even tie.
        if marked and (readings[-1].share < 1 or all(map(_WITH_A_COMMA.fullmatch, sample))):
            attempt(Kind.NUMBER, ",", ",")
    return _best(readings, date_order) if readings else []


def _best(readings: list[Reading], date_order: str | None) -> list[Reading]:
    best = max(readings, key=lambda reading: reading.share)
    tied = [each for each in readings if (each.kind, each.share) == (best.kind, best.share)]
    # 25/03/24 could always have the year first. But days taken for years spread over decades.
    may_be_year_first = len(tied) > 1 and tied[-1].convention == "ymd"
    if may_be_year_first and date_order != "ymd" and _year_span(tied[-1]) >= _year_span(best):
        tied.pop()
    if len(tied) > 1 and all(np.array_equal(r.values, best.values, equal_nan=True) for r in tied):
        return [best._replace(convention=None)]
    return tied


def _year_span(reading: Reading) -> int:
    years = reading.values[~np.isnan(reading.values)].astype("datetime64[Y]").astype(int)
    return int(np.ptp(years)) if len(years) else 0


@dataclass
class Draft:
    """A column as its own cells describe it. Other columns may still settle its spelling."""

    column: Column
    notes: list[Notice] = field(default_factory=list)
    convention: str | None = None  # the decimal mark or date order that its cells prove
    rivals: dict[str | None, str] | None = None  # spellings by convention, if several fit
    example: str = ""  # a cell that the rivals read differently

    @property
    def name(self) -> str:
        return quoted(self.column.name)

    def change(self, **fields: Any) -> None:
        self.column = replace(self.column, **fields)

    def note(self, text: str, setting: str | None = None) -> None:
        self.notes.append(Notice(text, setting))

    def read(self, cells: Distinct, readings: list[Reading], guessed: bool, scoring: bool) -> None:
        """Describe numbers or dates, with a note or a doubt on each sort of odd cell."""
        best = readings[0]
        read = ~np.isnan(best.values)
        self._spell(best.spelling)
        self._raise_doubts(cells, best, guessed, scoring)
        self._note_odd_cells(cells, best, guessed)
        missing = self.column.missing + int(cells.counts[~read].sum())
        self.change(missing=missing, distinct=len(np.unique(best.values[read])))

        sample = cells.sample(~cells.gaps)
        signs = [found[0] for cell in sample if (found := re.search(f"%|{CURRENCY}", cell))]
        if best.kind == Kind.NUMBER and 2 * len(signs) > len(sample):
            self.change(percent=mode(signs) == "%", currency=mode(signs).strip("%"))
        if len(readings) > 1:
            differs = read & np.any([other.values != best.values for other in readings], axis=0)
            self.rivals = {reading.convention: reading.spelling for reading in readings}
            self.example = cells.located(differs)
        elif not self.column.doubt:
            self.convention = best.convention

    def _raise_doubts(self, cells: Distinct, best: Reading, guessed: bool, scoring: bool) -> None:
        """If the owner chose the kind, words count as missing. In a file to be scored, all do."""
        kind, unread = best.kind, np.isnan(best.values) & ~cells.gaps
        misspelled = unread & matches(cells.cells, "[0-9]") if unread.any() else unread
        most_slips = max(1, _MOST_SLIPS * (cells.total + self.column.missing))
        if not scoring and cells.counts[misspelled].sum() > most_slips:
            self._doubt(
                f"In column {self.name}, many cells hold digits but are no {kind}s like the "
                f"others: {cells.counted(misspelled, 3)}. They cannot count as missing, so correct "
                "them in the file."
            )
        if guessed and unread.any():
            self._doubt(
                f"Column {self.name} holds mostly {kind}s, but {cells.located(unread)} does not "
                f"read like the others. Correct such cells, or choose the column's type: as a "
                f"{kind} they count as missing, and as a category each value stands for itself.",
                "kinds",
            )
        if guessed and "%y" in best.spelling and (late := best.values >= _LATE_YEAR).any():
            self._doubt(
                f"In column {self.name}, {cells.located(late)} could be of either century. Write "
                "the years in full, or choose the type date to have them run from 1969 to 2068.",
                "kinds",
            )

    def _note_odd_cells(self, cells: Distinct, best: Reading, guessed: bool) -> None:
        def report(which: np.ndarray, what: str) -> None:
            if which.any():
                self.note(f"In column {self.name}, {what}: {cells.counted(which)}.")

        read = ~np.isnan(best.values)
        infinite = is_among(cells.cells, INFINITE) & (best.kind == Kind.NUMBER)
        if not self.column.doubt:
            report(~read & ~infinite, f"cells that are not {best.kind}s count as missing")
        if best.kind == Kind.DATE:
            report(is_serial(cells.cells), "numbers are read as a spreadsheet's dates")
            return
        ranked = "infinite values rank above or below all scores, and are missing to a model"
        report(infinite, ranked)
        report(read & matches(cells.cells, f"^{LIMIT}"), "limits rank just past their number")
        values = best.values[~cells.gaps]
        if guessed and len(values) and (np.digitize(values, _RECENT_SERIALS) == 1).all():
            advice = "If they are a spreadsheet's dates, set its type."
            self.note(f"Column {self.name} is read as numbers. {advice}", "kinds")

    def settle(self, layout: Layout) -> None:
        """Choose among rival spellings by the file's convention or a firm custom, or doubt."""
        if not (rivals := self.rivals):
            return
        if self.column.kind == Kind.DATE:
            meanings = {order: DATE_ORDERS[order] for order in DATE_ORDERS if order in rivals}
            # Nobody writes the month first with points.
            pointed = "%d." in rivals.get("dmy", "") and "ymd" not in rivals
            chosen = layout.date_order or ("dmy" if pointed else None)
            setting, remedy = "date_order", "Choose the date order."
        else:
            mark, other = (".", ",") if "." in self.example else (",", ".")
            meanings = {mark: "a decimal mark", other: _THOUSANDS}
            pointed = mark == "." or self.column.currency in ("$", "£")
            chosen = layout.decimal or ("." if pointed and layout.separator != ";" else None)
            setting, remedy = "decimal", "Choose the decimal mark."
            if layout.form != "text" and mark == ".":
                chosen = "."

        subject = f"In column {self.name}, {self.example}"
        if chosen not in meanings:
            self._doubt(f"{subject} could have {' or '.join(meanings.values())}. {remedy}", setting)
            return
        self._spell(rivals[chosen])
        if meanings[chosen] == _THOUSANDS:
            self.note(f"{subject} was read as having {_THOUSANDS}.", setting)

    def _spell(self, spelling: str) -> None:
        self.change(**{"decimal" if self.column.kind == Kind.NUMBER else "date_format": spelling})

    def _doubt(self, doubt: str, setting: str | None = None) -> None:
        """Only the first doubt is kept."""
        if not self.column.doubt:
            self.change(doubt=doubt, doubt_setting=setting)


def with_conventions(layout: Layout, drafts: list[Draft], study: Layout) -> Layout:
    """Fill in the decimal mark and the date order: as the columns prove, or else as the study's."""
    proven = {draft.convention for draft in drafts}
    if layout.form != "text":
        proven.discard(".")  # It is we who spelled the file's true numbers with a point.

    def agreed(choices: Iterable[str]) -> str | None:
        found = proven.intersection(choices)
        return found.pop() if len(found) == 1 else None

    # Another separator means another program or country, whose decimal mark may differ too.
    earlier_decimal = study.decimal if study.separator == layout.separator else None
    decimal = layout.decimal or agreed(".,") or earlier_decimal
    date_order = layout.date_order or agreed(DATE_ORDERS) or study.date_order
    return replace(layout, decimal=decimal, date_order=date_order)
