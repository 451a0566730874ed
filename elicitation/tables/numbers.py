"""Read numbers as people write them."""

import re
from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CURRENCY = r"(?:(?:US|R|A|C)?[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|kr\.?|zł)"
_SPACE = "[ \u00a0\u2009\u202f]"
_MINUS = "[-−–]"


def _pattern(decimal: str, thousands: str) -> str:
    group = f"(?:[{thousands}'’]|{_SPACE})"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+,\d{{3}})"
    if decimal == ",":  # Indian groups of two digits come only with a decimal point
        whole = whole.rpartition("|")[0] + ")"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    before, after = f"(?:{CURRENCY}{_SPACE}?)?", f"(?:{_SPACE}?(?:%|{CURRENCY}))?"
    sign = rf"(?:{_MINUS}|\+)"
    return (
        rf"^(?:(?:{sign}?{before}|{before}{sign}){digits}{after}"
        rf"|{before}\({before}{digits}{after}\){after}|{before}{digits}-)$"
    )


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
# A capital that touches its number is more often a code, as in seat 12A.
_MEASURED = re.compile(
    rf"{_MINUS}?[\d.,]*\d(?:{_SPACE}|(?![A-Z]))(?!{CURRENCY}$)((?:[^\W\d_]|[°/]){{1,10}})"
)


def to_numbers(cells: pa.Array, decimal: str) -> np.ndarray:
    """The cells' values, and NaN where there is no finite number.

    >>> to_numbers(pa.array(["1.234,5 €", "(12)", "12%", "12 kg"]), ",").tolist()
    [1234.5, -12.0, 0.12, nan]
    """
    numbers = _plain(cells, decimal)
    if numbers is None:
        valid = pc.match_substring_regex(cells, PATTERNS[decimal])
        cells = pc.if_else(valid, cells, None)
        numbers = _plain(cells, decimal)
    if numbers is None:
        numbers = _decorated(cells, decimal)
    values = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def unit_of(sample: list[str]) -> str:
    """The commonest unit, if most cells are a number with one of a few units.

    >>> unit_of(["12 kg", "7.5kg", "900 g"]), unit_of(["12A", "14C"]), unit_of(["5 EUR"])
    ('kg', '', '')
    """
    units = Counter(found[1] for cell in sample if (found := _MEASURED.fullmatch(cell)))
    measured = 0 < len(units) <= 3 and units.total() >= 0.8 * len(sample)
    return units.most_common(1)[0][0] if measured else ""


def without_unit(cells: pa.Array, unit: str) -> pa.Array:
    return pc.replace_substring_regex(cells, rf"(\d){_SPACE}?{unit}$", r"\1") if unit else cells


def _plain(cells: pa.Array, decimal: str) -> pa.Array | None:
    """The values, if all are bare digits. This is the common case, and ten times as fast."""
    if decimal == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    with suppress(pa.ArrowInvalid):
        cells[:100].cast(pa.float64())  # Arrow is slow to fail on a long column
        return cells.cast(pa.float64())
    return None


def _decorated(cells: pa.Array, decimal: str) -> pa.Array:
    negative = pc.match_substring_regex(cells, rf"^\D*(?:{_MINUS}|\()|-$")
    bare = pc.replace_substring_regex(cells, rf"{CURRENCY}|^{_MINUS}|-$|[^-\deE{decimal}]", "")
    size = pc.abs(pc.replace_substring(bare, ",", ".").cast(pa.float64()))
    size = pc.if_else(pc.match_substring(cells, "%"), pc.divide(size, 100), size)
    return pc.if_else(negative, pc.negate(size), size)
