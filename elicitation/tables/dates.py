"""Read dates as people write them."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa

from elicitation.tables.grid import Rewrite, matches, only, rewritten

# A spreadsheet stores a date as its number of days since this origin. These run from 1927 to 2119.
SERIAL, SERIAL_ORIGIN = r"[1-7][0-9]{4}(?:[.,][0-9]+)?", "1899-12-30"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_TIME = r"(?:(?:T|,? +)\d\d?:\d\d.{0,24})?"
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S.%f", " %H:%M:%S%z")

# Each spelling, with its only format or else its formats in the order of DATE_ORDERS.
_SPELLINGS = {
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-(?:0[1-9]|1[0-2])": ("ISO8601",),
    r"\d\d?/\d\d?/\d{4}": ("%d/%m/%Y", "%m/%d/%Y"),
    r"\d\d?/\d\d?/\d\d": ("%d/%m/%y", "%m/%d/%y", "%y/%m/%d"),
    r"\d\d?-\d\d?-\d{4}": ("%d-%m-%Y", "%m-%d-%Y"),
    r"\d\d-\d\d-\d\d": ("%d-%m-%y", "%m-%d-%y", "%y-%m-%d"),
    r"\d\d?\.\d\d?\.\d{4}": ("%d.%m.%Y", "%m.%d.%Y"),
    r"\d\d\.\d\d\.\d\d": ("%d.%m.%y", "%m.%d.%y", "%y.%m.%d"),
    r"\d\d?/(?:19|20)\d\d": ("%m/%Y",),
    rf"\d\d?-{_MONTH}-\d\d": ("%d-%b-%y",),
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[- ]?{_MONTH}|{_MONTH}(?: {_DAY})?),?[- ]?\d{{4}}": ("mixed",),
}
PATTERN = f"(?:{'|'.join(_SPELLINGS)}){_TIME}"
_COMPILED = {re.compile(f"(?:{p}){_TIME}", re.IGNORECASE): f for p, f in _SPELLINGS.items()}


def date_formats(sample: list[str]) -> tuple[str, ...]:
    """Return the formats that most of the dates in a sample could be in.

    >>> date_formats(["01/02/2024 09:30", "soon"]), date_formats(["soon"])
    (('%d/%m/%Y %H:%M', '%m/%d/%Y %H:%M'), ())
    """
    found = [(f, cell) for cell in sample for p, f in _COMPILED.items() if p.fullmatch(cell)]
    if not found:
        return ()
    counts = Counter(formats for formats, _ in found)
    # Every other format also reads ISO 8601, so that one is the last choice.
    formats = max(counts, key=lambda each: (each != ("ISO8601",), counts[each]))
    if "%" not in formats[0]:
        return formats
    example = pd.Series([next(cell for its, cell in found if its == formats)])
    fitting = (t for t in _TIMES if any(_convert(example, f + t).notna().all() for f in formats))
    time = next(fitting, "")
    return tuple(day + time for day in formats)


def date_rewrites(date_format: str) -> list[Rewrite]:
    """Return the rewrites that prepare a trimmed cell for pandas, or empty it if it is no date."""
    # pandas would also take "today" or "7" for a date.
    shape = r"\d{8}" if date_format == "%Y%m%d" else PATTERN
    return [only(shape.replace(r"\d", "[0-9]")), (" ?(?:UTC|GMT)$", "Z"), (", ", " ")]


def date_attempts(date_format: str) -> list[str]:
    """Return the formats to try in turn: this one, its day with any time or none, and ISO 8601."""
    day = date_format.partition(" ")[0]
    others = [day + time for time in _TIMES] if "%" in day else []
    return list(dict.fromkeys([date_format, *others, "ISO8601"]))


def to_dates(cells: pa.Array, date_format: str) -> np.ndarray:
    """Return the cells as timestamps, in UTC if they name a zone, and NaT where there is none.

    >>> to_dates(pa.array(["2024-03-01T12:00+02:00", "today"]), "ISO8601").astype(str).tolist()
    ['2024-03-01T10:00:00.000000', 'NaT']
    """
    left = rewritten(cells, date_rewrites(date_format)).to_pandas().dropna()
    left = left[left != ""]
    dates = np.full(len(cells), np.datetime64("NaT", "us"))
    for attempt in date_attempts(date_format):
        if left.empty:
            break
        found = _convert(left, attempt)
        dates[left.index] = found.to_numpy()
        left = left[found.isna()]
    if (serial := is_serial(cells)).any():
        days = cells.filter(serial).to_pandas().str.replace(",", ".").astype(float)
        dates[serial] = pd.to_datetime(days, unit="D", origin=SERIAL_ORIGIN).dt.round("s")
    return dates


def is_serial(cells: pa.Array) -> np.ndarray:
    return matches(cells, f"^{SERIAL}$")


def _convert(cells: pd.Series, date_format: str) -> pd.Series:
    dates = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True, cache=False)
    return dates.dt.tz_localize(None).dt.as_unit("us")
