"""A number that someone typed into a field, read as a table's cell would be."""

import math
from decimal import Decimal

import pyarrow as pa

from elicitation.errors import InputError
from elicitation.tables.model import quoted
from elicitation.tables.numbers import to_numbers


def entered_number(
    text: str, what: str, least: float = -1e15, most: float = 1e15, percent: bool = False
) -> float | None:
    """The number, or None for a blank. A comma is the decimal mark unless it groups thousands.

    With `percent`, the field and its bounds are in percent, and a share comes back.

    >>> [entered_number(text, "The cost") for text in ("12,5", "€1,200", "35%", " ")]
    [12.5, 1200.0, 0.35, None]
    >>> entered_number("150", "The prevalence", 0, 100, percent=True)
    Traceback (most recent call last):
    elicitation.errors.InputError: The prevalence is 150%. Give a number from 0 to 100.
    """
    text = text.strip()
    if not text:
        return None
    spelled = text.removesuffix("%") + "%" if percent else text
    readings = (float(to_numbers(pa.array([spelled]), mark, limits=False)[0]) for mark in ".,")
    number = next((each for each in readings if not math.isnan(each)), None)
    if number is None:
        raise InputError(f"{what} is {quoted(text)}.", "Give a number, such as 12.5.")
    scale = 100 if percent else 1
    if not least / scale <= number <= most / scale:
        bounds = f"from {least:,.15g} to {most:,.15g}"
        if most >= 1e15:
            bounds = f"of {least:,.15g} or more" if number < least else "with fewer digits"
        raise InputError(f"{what} is {spelled}.", f"Give a number {bounds}.")
    return number


def as_entered(number: float | None, percent: bool = False) -> str:
    """The text that `entered_number` reads as this number.

    >>> as_entered(120000.0), as_entered(0.995, percent=True), as_entered(None)
    ('120,000', '99.5', '')
    """
    if number is None:
        return ""
    exact = Decimal(repr(float(number) + 0.0)).scaleb(2 * percent)
    return f"{exact.normalize():,f}"
