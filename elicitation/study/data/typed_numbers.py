"""Numbers that people type, into a field or after a flag: plain ones, shares and thresholds."""

import operator
import re
from dataclasses import dataclass, field

import numpy as np

from elicitation.errors import InputError
from elicitation.tables import quoted
from elicitation.tables.notation import as_entered, entered_number

_FRACTION = re.compile(r"(.+?)\s*(?:/|\b(?:in|out of|of|per)\b)\s*(.+)", re.IGNORECASE)
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Number:
    """What a field for a number is called, and what it accepts.

    With `out_of` it holds a share: a bare 15 is 15 out of so many, while "15%" and "3 in 20" mean
    the same in every such field. Its value and its bounds are then fractions, such as 0.15.
    `blank` is what the field shows while it is empty.

    >>> reviews = Number("reviews", "Review at most, of 1,000", most=1, out_of=1000)
    >>> reviews.read("150"), reviews.read("15%"), reviews.spelled(0.04)
    (0.15, 0.15, '40')
    """

    name: str
    label: str
    least: float = 0
    most: float = 1e15
    whole: bool = False
    out_of: int | None = None
    blank: str | None = None

    def read(self, text: str) -> float | None:
        """Return the value, or None for a blank. Raise `InputError` if it is wrong or ambiguous."""
        text = text.strip()
        if not text:
            return None
        value = self._value_of(text)
        for words, bound, beyond in (
            ("at least", self.least, operator.lt),
            ("at most", self.most, operator.gt),
        ):
            if beyond(value, bound):
                raise self._refusal(text, f"It must be {words} {self.spelled(bound)}.")
        if self.whole and value % 1:
            raise self._refusal(text, "Give a whole number.")
        return int(value) if self.whole else value

    def spelled(self, value: float | None) -> str:
        """Return text that `read` turns back into this value."""
        if value is None:
            return ""
        bare = _tidy(value * (self.out_of or 1))
        if self._is_ambiguous(bare):
            return f"{as_entered(_tidy(value), percent=True)}%"
        return as_entered(bare)

    def _value_of(self, text: str) -> float:
        if not self.out_of:
            if "%" in text:
                raise self._refusal(text, "It is no share, so give it without a % sign.")
            return self._parsed(text)
        if "%" in text:
            return self._parsed(text)
        if fraction := _FRACTION.fullmatch(text):
            part, total = map(self._parsed, fraction.groups())
            if total <= 0:
                raise self._refusal(text, "Give a share, such as 15% or 3 in 20.")
            return _tidy(part / total)
        bare = self._parsed(text)
        if self._is_ambiguous(bare):
            few = f"{text}%" if self.out_of == 100 else f"{text} in {self.out_of:,}"
            many = f"{as_entered(bare, percent=True)}%"
            raise self._refusal(text, f"Is that {many} or {few}? Write it as one of those.")
        return _tidy(bare / self.out_of)

    def _is_ambiguous(self, bare: float) -> bool:
        """In a field for so many out of 100 or 1,000, a bare 0.15 may have been meant as 15%."""
        return (self.out_of or 1) > 1 and 0 < abs(bare) < 1

    def _parsed(self, text: str) -> float:
        return entered_number(text, quoted(self.label)) or 0.0

    def _refusal(self, text: str, remedy: str) -> InputError:
        return InputError(f"{quoted(self.label)} is {quoted(text)}.", remedy, self.name)


@dataclass(frozen=True)
class Threshold(Number):
    """A threshold in the unit of `scores`: "10%" is 0.1 on probabilities, and 10 on 0 to 100.

    `scores` are as the table has them, and empty for a model that is not fitted yet. `percent` says
    that the table writes them with % signs, so that they are fractions however large they are.

    >>> Threshold("cut", "The cut", scores=np.array([2, 95])).read("10%")
    10.0
    """

    least: float = -1e15
    scores: np.ndarray = field(default_factory=lambda: np.empty(0), compare=False)
    percent: bool = False

    def spelled(self, value: float | None) -> str:
        """Return text that `read` turns back into this value, to the last digit."""
        if value is None:
            return ""
        if self.percent:
            return f"{as_entered(value, percent=True)}%"
        return as_entered(value) + "%" * self._may_be_a_fraction(value)

    @property
    def _range(self) -> tuple[float, float]:
        known = self.scores[~np.isnan(self.scores)]
        return (known.min(), known.max()) if known.size else (0, 1)

    def _may_be_a_fraction(self, value: float) -> bool:
        """Whether nearly all scores lie above it, and they could be percentages."""
        low, high = self._range
        fits_in_percent = 0 <= low <= 100 * value <= high and 1 < round(high, 3) <= 100
        return bool(value and fits_in_percent and np.mean(self.scores >= value) > _NEARLY_ALL)

    def _value_of(self, text: str) -> float:
        low, high = self._range
        span = f"The scores run from {low:.3g} to {high:.3g}."
        value = super()._value_of(text) if self.out_of else self._parsed(text)
        in_percent = _tidy(100 * value)

        if self.percent or round(max(-low, high), 3) <= 1:
            if not (-1 if low < 0 else 0) <= value <= max(1, high):
                raise self._refusal(text, f"{span} Write 35 in 100 as 35%.")
            return value
        if "%" in text:
            if not (low >= 0 and 0 <= in_percent <= high <= 100):
                raise self._refusal(text, f"{span} Give one of those, without a % sign.")
            return in_percent
        if self._may_be_a_fraction(value):
            question = f"Is that {in_percent:g}% or {value:g}%? Write it as one of those."
            raise self._refusal(text, f"{span} {question}")
        return value


def _tidy(value: float) -> float:
    """Drop the stray last digit that multiplying or dividing can leave."""
    return float(f"{value:.15g}")
