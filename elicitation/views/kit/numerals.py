"""Numbers as a person would write them."""

import math
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from decimal import Decimal

from elicitation.views.kit.markup import ranged, when


def about(value: float, digits: int = 2, rounding: Callable[[float], int] = round) -> str:
    """To a few significant digits, and never with an exponent.

    >>> about(7.03), about(1234.5), about(0.0456), about(6.91, rounding=math.ceil)
    ('7', '1,200', '0.046', '7')
    """
    if not math.isfinite(value) or value == 0:
        return {0: "0", math.inf: "∞", -math.inf: "-∞"}.get(value, "–")
    power = math.floor(math.log10(abs(value))) + 1 - int(digits)
    return f"{Decimal(rounding(round(float(value) / 10**power, 9))).scaleb(power).normalize():,f}"


def typed(value: float) -> str:
    """A number with the digits that a person gave it.

    >>> typed(12.5), typed(1234.0), typed(0.1 + 0.2)
    ('12.5', '1,234', '0.3')
    """
    return about(value, 9)


def price(value: float) -> str:
    """A cost with the digits that a person gave it or, if it was estimated, with three.

    >>> price(1234.56), price(0.113102655231)
    ('1,234.56', '0.113')
    """
    is_typed = math.isclose(value, float(f"{value:.9g}"), rel_tol=1e-14)
    return typed(value) if is_typed else about(value, 3)


def amount(value: float) -> str:
    """A count, which weights or scaling may have made fractional.

    >>> amount(1234.4), amount(3), amount(0.26), amount(0.004)
    ('1,234', '3', '0.3', '0.004')
    """
    if not abs(value) < 10:
        return "–" if math.isnan(value) else f"{value:,.0f}"
    return about(round(value, 9), 2 if abs(value) >= 1 else 1)


def percent(share: float, digits: int = 2) -> str:
    """
    >>> percent(0.125, 3), percent(0.9984), percent(0.0004)
    ('12.5%', '99.84%', '0.04%')
    """
    if math.isnan(share):
        return "–"
    if 0.99 < share < 1:  # Nearly all is not all.
        return f"{100 - Decimal(about(100 * (1 - share)))}%"
    return f"{about(100 * round(share, 9), max(digits, 3 * (share >= 1)))}%"


def with_range(figure: Iterable[float], spell: Callable[[float], str] = amount) -> str:
    """Return HTML for a value and the two ends of its interval."""
    value, *ends = figure
    if math.isnan(value):
        return "undefined"
    low, high = map(spell, ends)
    return spell(value) if low == high else ranged(spell(value), f"{low} to {high}")


def outwards(low: float, high: float) -> tuple[float, float]:
    """The ends of a range on any scale, rounded outwards to the digits that its width allows.

    >>> outwards(0.1234, 0.3012), outwards(1012.34, 1018.01)
    ((0.12, 0.31), (1012.3, 1018.1))
    """
    step = Decimal(1).scaleb(math.floor(math.log10(high - low)) - 1)
    below, above = (Decimal(repr(float(end))) / step for end in (low, high))
    return float(math.floor(below) * step), float(math.ceil(above) * step)


def signed(value: float) -> str:
    """
    >>> signed(12.2), signed(-3), signed(0)
    ('+12', '-3', '0')
    """
    return when(round(value, 9) > 0, "+") + amount(value)


def instant(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d at %H:%M UTC}"


def score(value: float) -> str:
    """The value of a metric such as F1."""
    return "undefined" if math.isnan(value) else f"{value:.3f}"


def extra(share: float) -> str:
    """Return words that compare a cost with a lower one, which the caller then names.

    >>> extra(0.58), extra(48.9)
    ('58% more than', '50 times as much as')
    """
    return f"{percent(share)} more than" if share < 2 else f"{about(1 + share)} times as much as"
