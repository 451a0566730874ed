"""Read numbers as people write them, in a table or in a form.

The reading is a list of rewrites that end in a plain number, so that an exported model, which may
hold no function of ours, can read in the very same way.
"""

import math
import re
from collections import Counter
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import InputError
from elicitation.tables.grid import Rewrite, only, rewritten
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
# A capital that touches its number is more often a code, as in seat 12A.
_MEASURED = re.compile(
    rf"(?:{LIMIT})?{_MINUS}?[\d.,]*\d(?:{_SPACE}|(?![A-Z]))"
    rf"(?!{CURRENCY}$)((?:[^\W\d_]|[°/]){{1,10}})"
)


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
        mended = rewritten(cells.filter(odd), number_rewrites(decimal, unit, limits))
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
