"""Read numbers and dates as people write them, in a table or in a form.

The reading is a list of rewrites that end in a plain number or date, so that an exported model,
which may hold no function of ours, can read in the very same way.
"""

import math
import re
from collections import Counter
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import InputError
from elicitation.tables.grid import Rewrite, matches, only, rewritten
from elicitation.tables.model import quoted

CURRENCY = r"(?:(?:US|R|A|C)?[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|kr\.?|zł)"
LIMIT = r"(?:[<>]=?|[≤≥]) ?"
_SPACE = "[ \u00a0\u2009\u202f]"
_MINUS = "[-−–]"
PERCENT = f"{_SPACE}?%"
_LARGEST = 1e15


def _pattern(decimal: str, thousands: str) -> str:
    group = f"(?:[{thousands}'’]|{_SPACE})"
    wholes = [r"\d+", rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+"]
    if decimal == ".":  # Indian groups of two digits come only with a decimal point
        wholes.append(r"[1-9]\d?(?:,\d\d)+,\d{3}")
    digits = rf"(?:(?:{'|'.join(wholes)})(?:[{decimal}]\d*)?|[{decimal}]\d+)"
    before, exponent = f"(?:{CURRENCY}{_SPACE}?)?", r"(?:[eE][-+]?\d+)?"
    after = f"(?:{_SPACE}?{CURRENCY})?"
    size = f"{digits}(?:{PERCENT}|{exponent}{after})"
    sign = rf"(?:{_MINUS}|\+)"
    signed = f"(?:{sign}?{before}|{before}{sign}){size}"
    bracketed = rf"{before}\({before}(?:{size}\){after}|{digits}\){PERCENT})"
    trailing_minus = f"{before}{digits}{exponent}-"
    return f"(?:{signed}|{bracketed}|{trailing_minus})".replace(r"\d", "[0-9]")


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_BEGINS_AS_A_NUMBER = f"^(?:[^A-Za-z0-9]|{CURRENCY})*[0-9]"
# A capital that touches its number is more often a code, as in seat 12A.
_MEASURED = re.compile(
    rf"(?:{LIMIT})?{_MINUS}?[\d.,]*\d(?:{_SPACE}|(?![A-Z]))"
    rf"(?!{CURRENCY}$)((?:[^\W\d_]|[°/]){{1,10}})"
)

# A spreadsheet stores a date as its number of days since this origin. These run from 1927 to 2119.
SERIAL, SERIAL_ORIGIN = r"[1-7][0-9]{4}(?:[.,][0-9]+)?", "1899-12-30"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_TIME = r"(?:(?:T|,? +)\d\d?:\d\d.{0,24})?"
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S.%f", " %H:%M:%S%z")

# Each spelling, with its only format or else its formats in the order of DATE_ORDERS.
_DATE_SPELLINGS = {
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-(?:0[1-9]|1[0-2])": ("ISO8601",),
    r"\d\d?/\d\d?/\d{4}": ("%d/%m/%Y", "%m/%d/%Y"),
    r"\d\d?/\d\d?/\d\d": ("%d/%m/%y", "%m/%d/%y", "%y/%m/%d"),
    r"\d\d?-\d\d?-\d{4}": ("%d-%m-%Y", "%m-%d-%Y"),
    r"\d\d-\d\d-\d\d": ("%d-%m-%y", "%m-%d-%y", "%y-%m-%d"),
    r"\d\d?\.\d\d?\.\d{4}": ("%d.%m.%Y", "%m.%d.%Y"),
    r"\d\d\.\d\d\.\d\d": ("%d.%m.%y", "%m.%d.%y", "%y.%m.%d"),
    r"\d\d?/(?:19|20)\d\d": ("%m/%Y",),
    r"\d{4}年\d\d?月\d\d?日": ("%Y年%m月%d日",),
    rf"\d\d?-{_MONTH}-\d\d": ("%d-%b-%y",),
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[- ]?{_MONTH}|{_MONTH}(?: {_DAY})?),?[- ]?\d{{4}}": ("mixed",),
}
MONTH_AND_DIGITS = rf"(?i)^{_MONTH}[-' /]\d\d$"  # May-22 could be a month or a day.
DATE_PATTERN = f"(?:{'|'.join(_DATE_SPELLINGS)}){_TIME}"
_COMPILED = {re.compile(f"(?:{p}){_TIME}", re.IGNORECASE): f for p, f in _DATE_SPELLINGS.items()}


def number_rewrites(decimal: str, unit: str = "", limits: bool = True) -> list[Rewrite]:
    """Return the rewrites that turn a trimmed cell into a plain number, or else empty it."""
    return [
        *([_without_unit(unit)] if unit else []),
        *([(f"^{LIMIT}", "")] if limits else []),
        only(f"(?-i:{PATTERNS[decimal]})"),
        (f"{CURRENCY}|{_SPACE}", ""),
        ("^(.*)-$", r"-\1"),
        ("^[−–(]", "-"),
        (f"[^-0-9eE%{decimal}]", ""),
        (",", "."),
        ("%", "e-2"),  # which is exact, as a division by 100 is not
    ]


def to_numbers(cells: pa.Array, decimal: str, unit: str = "", limits: bool = True) -> np.ndarray:
    """Return the values of trimmed cells, and NaN where there is no finite number.

    >>> to_numbers(pa.array(["1.234,5 €", "(12)", "31,4%", "<5", "12 kg"]), ",").tolist()
    [1234.5, -12.0, 0.314, 5.0, nan]
    """
    numbers = _plain(cells, decimal)
    if numbers is None:
        bare = pc.match_substring_regex(cells, f"^-?[0-9]+(?:[{decimal}][0-9]+)?$")
        odd = pc.invert(bare).fill_null(False)
        others = cells.filter(odd)
        # The full patterns are slow to compile, so they are tried only if some cell could match.
        could_match = matches(others, _BEGINS_AS_A_NUMBER).any()
        rewrites = number_rewrites(decimal, unit, limits) if could_match else [("(?s).+", "")]
        mended = rewritten(others, rewrites)
        cells = pc.replace_with_mask(pc.replace_substring(cells, ",", "."), odd, mended)
        numbers = pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64())
    values = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def entered_number(text: str, what: str, percent: bool = False) -> float | None:
    """Read a form's field, or None if blank. A comma is decimal unless it groups thousands.

    With `percent`, the number is a percentage even without its sign, and a share comes back.

    >>> [entered_number(text, "The cost") for text in ("12,5", "€1,200", "35%", " ")]
    [12.5, 1200.0, 0.35, None]
    >>> entered_number("15", "The prevalence", percent=True)
    0.15
    """
    text = text.strip()
    if not text:
        return None
    spelled = text.removesuffix("%") + "%" if percent else text
    for decimal in ".,":
        number = float(to_numbers(pa.array([spelled]), decimal, limits=False)[0])
        if abs(number) > _LARGEST:
            raise InputError(f"{what} is {quoted(text)}.", "Give a number with fewer digits.")
        if not math.isnan(number):
            return number
    raise InputError(f"{what} is {quoted(text)}.", "Give a number, such as 12.5.")


def as_entered(number: float | None, percent: bool = False) -> str:
    """Return the text that `entered_number` reads as this number.

    >>> as_entered(120000.0), as_entered(0.995, percent=True), as_entered(None)
    ('120,000', '99.5', '')
    """
    if number is None:
        return ""
    exact = Decimal(repr(float(number) + 0.0)).scaleb(2 * percent)
    return f"{exact.normalize():,f}"


def unit_of(sample: list[str]) -> str:
    """Return the commonest unit, if most cells are a number with one of a few units.

    >>> unit_of(["12 kg", "7.5kg", "900 g"]), unit_of(["12A", "14C"]), unit_of(["5 EUR"])
    ('kg', '', '')
    """
    units = Counter(found[1] for cell in sample if (found := _MEASURED.fullmatch(cell)))
    measured = 0 < len(units) <= 3 and units.total() >= 0.8 * len(sample)
    return units.most_common(1)[0][0] if measured else ""


def without_unit(cells: pa.Array, unit: str) -> pa.Array:
    return rewritten(cells, [_without_unit(unit)])


def _without_unit(unit: str) -> Rewrite:
    return f"([0-9]){_SPACE}?{re.escape(unit)}$", r"\1"


def _plain(cells: pa.Array, decimal: str) -> pa.Array | None:
    """Return the values if all are bare digits. That is the common case, and ten times as fast."""
    if decimal == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    with suppress(pa.ArrowInvalid):
        cells[:100].cast(pa.float64())  # Arrow is slow to fail on a long column
        return cells.cast(pa.float64())
    return None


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
    fitting = (t for t in _TIMES if any(_converted(example, f + t).notna().all() for f in formats))
    time = next(fitting, "")
    return tuple(day + time for day in formats)


def date_rewrites(date_format: str) -> list[Rewrite]:
    """Return the rewrites that prepare a trimmed cell for pandas, or empty it if it is no date."""
    # pandas would also take "today" or "7" for a date.
    shape = r"\d{8}" if date_format == "%Y%m%d" else DATE_PATTERN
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
    has_times = matches(cells, ":").any()
    for attempt in date_attempts(date_format):
        if len(left) and (has_times or ":" not in attempt):
            found = _converted(left, attempt)
            dates[left.index] = found.to_numpy()
            left = left[found.isna()]
    if (serial := is_serial(cells)).any():
        days = cells.filter(serial).to_pandas().str.replace(",", ".").astype(float)
        dates[serial] = pd.to_datetime(days, unit="D", origin=SERIAL_ORIGIN).dt.round("s")
    return dates


def is_serial(cells: pa.Array) -> np.ndarray:
    return matches(cells, f"^{SERIAL}$")


def _converted(cells: pd.Series, date_format: str) -> pd.Series:
    dates = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True, cache=False)
    return dates.dt.tz_localize(None).dt.as_unit("us")
