"""Find the ways in which a column could be read as numbers or as dates."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.tables.dates import date_formats, to_dates
from elicitation.tables.missing import NO_QUANTITY, is_missing
from elicitation.tables.model import Kind
from elicitation.tables.numbers import to_numbers

_DATE_NAME = re.compile(r"(?i)date|datum|(^|_)(day|dt|dob)$")


@dataclass(frozen=True)
class Reading:
    """One way to read a column's distinct cells."""

    kind: Kind
    spelling: str  # the decimal mark, or the date format
    convention: str | None  # what it implies for the file: a decimal mark or a date order
    values: np.ndarray
    share: float  # of the cells that are not gaps, how many it reads


@dataclass(frozen=True)
class Tally:
    """A column's distinct cells in the order of their first rows, and how often each comes."""

    cells: pa.Array
    counts: np.ndarray

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Tally":
        cells, counts = column.drop_null().value_counts().flatten()
        return cls(cells, counts.to_numpy())

    def without(self, spellings: frozenset[str]) -> "Tally":
        kept = pc.invert(is_missing(self.cells, spellings))
        if not kept.false_count:
            return self
        return Tally(self.cells.filter(kept), self.counts[np.asarray(kept)])

    def sample(self, size: int = 50) -> list[str]:
        """The commonest cell, and others from all over the column."""
        if not len(self.cells):
            return []
        spread = np.arange(0, len(self.cells), len(self.cells) // size + 1)
        return self.cells.take(np.union1d(spread, self.counts.argmax())).to_pylist()

    @property
    def total(self) -> int:
        return int(self.counts.sum())


def best_readings(name: str, tally: Tally, forced: Kind | None) -> list[Reading]:
    """The reading that fits the most cells, or two if they fit equally well and disagree.

    >>> tally = Tally.of(pa.chunked_array([["1,234", "7"]]))
    >>> [reading.values.tolist() for reading in best_readings("dose", tally, None)]
    [[1234.0, 7.0], [1.234, 7.0]]
    """
    tally = tally.without(NO_QUANTITY)
    sample = tally.sample()
    readings: list[Reading] = []

    def attempt(kind: Kind, spelling: str, convention: str | None) -> None:
        values = (to_numbers if kind == Kind.NUMBER else to_dates)(tally.cells, spelling)
        share = tally.counts[~np.isnan(values)].sum() / max(tally.total, 1)
        readings.append(Reading(kind, spelling, convention, values, share))

    if forced in (None, Kind.DATE):
        formats = date_formats(sample)
        for date_format, order in zip(formats, ("dmy", "mdy"), strict=False):
            attempt(Kind.DATE, date_format, order if len(formats) > 1 else None)
        compact = any(re.fullmatch(r"(19|20)\d{6}", cell) for cell in sample)
        if compact and (forced or _DATE_NAME.search(name)):
            attempt(Kind.DATE, "%Y%m%d", None)
        if forced and not readings:
            attempt(Kind.DATE, "ISO8601", None)
    if forced in (None, Kind.NUMBER):
        marked = pc.match_substring_regex(tally.cells, "[.,]").true_count
        attempt(Kind.NUMBER, ".", "." if marked else None)
        # If the point reads every cell, a comma that fails on the sample cannot even tie.
        if marked and (
            readings[-1].share < 1 or not np.isnan(to_numbers(pa.array(sample), ",")).any()
        ):
            attempt(Kind.NUMBER, ",", ",")
    if not readings:
        return []

    best = max(readings, key=lambda reading: reading.share)
    tied = [r for r in readings if (r.kind, r.share) == (best.kind, best.share)]
    if len(tied) > 1 and np.array_equal(tied[0].values, tied[1].values, equal_nan=True):
        return [Reading(best.kind, best.spelling, None, best.values, best.share)]
    return tied
