"""A number that someone typed into a field, read as a table's cell would be."""

import math
from decimal import Decimal

import pyarrow as pa

from elicitation.errors import InputError
from elicitation.tables.model import quoted
from elicitation.tables.numbers import to_numbers

_LARGEST = 1e15


def entered_number(text: str, what: str, percent: bool = False) -> float | None:
    """Return the number, or None for a blank. A comma is a decimal mark unless it groups thousands.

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
