"""Fields for numbers. Streamlit's own reads "12,5" as 125, and keeps its old value when refusing."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import streamlit as st

from elicitation.errors import InputError
from elicitation.tables import quoted
from elicitation.ui.widgets.page import show
from elicitation.views.markup import note

_PLAIN = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,3})?")
_GROUPED = re.compile(r"([1-9]\d{0,2}([,.' ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?")


@dataclass(frozen=True)
class Allowed:
    """What a field takes. In a `percent` field 15 is 15%, and these limits are shares: 0.15."""

    least: float | None = None
    most: float | None = None
    above: float | None = None
    below: float | None = None
    whole: bool = False
    percent: bool = False

    def read(self, text: str) -> float:
        """The number that was typed, or an `InputError`.

        >>> Allowed().read("12,5"), Allowed().read("31.4%"), Allowed(whole=True).read("120,000")
        (12.5, 0.314, 120000)
        """
        typed = " ".join(text.lower().replace("−", "-").split())
        digits = typed.removesuffix("%").strip().removeprefix("+")
        sign, digits = (-1, digits[1:]) if digits.startswith("-") else (1, digits)
        exact = sign * Decimal(self._with_a_point(digits, text))
        value = float(exact / 100 if self.percent or typed.endswith("%") else exact)
        if not math.isfinite(value):
            raise InputError(f"{quoted(text)} is too large.")
        if self.whole and value % 1:
            raise InputError(f"{quoted(text)} is not a whole number.")
        self._require_within(value, text)
        return int(value) if self.whole else value

    def spelled(self, value: float | None) -> str:
        """The text that reads as exactly this value."""
        if value is None:
            return ""
        exact = Decimal(str(value)) * (100 if self.percent else 1)
        return f"{exact.normalize():f}"

    def _with_a_point(self, digits: str, text: str) -> str:
        plain, grouped = _PLAIN.fullmatch(digits), _GROUPED.fullmatch(digits)
        if grouped and (self.whole or not plain):
            return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
        if grouped and grouped[2] == ",":
            either = f"Type {digits.replace(',', '')} or {float(digits.replace(',', '.')):g}."
            raise InputError(f"{quoted(text)} can be read in two ways.", either)
        if not plain:
            raise InputError(f"{quoted(text)} is not a number.", "Type one such as 12.5.")
        return digits.replace(",", ".")

    def _require_within(self, value: float, text: str) -> None:
        limits = {
            "at least": (self.least, float.__ge__),
            "over": (self.above, float.__gt__),
            "at most": (self.most, float.__le__),
            "under": (self.below, float.__lt__),
        }
        for words, (limit, keeps_to) in limits.items():
            if limit is not None and not keeps_to(value, limit):
                needed = f"{words} {self.spelled(limit)}{'%' * self.percent}"
                raise InputError(f"{quoted(text)} cannot be used: it must be {needed}.")


class Numbers:
    """The number fields of one form. Draw them all, and use none of them unless it is `ok`."""

    def __init__(self) -> None:
        self.ok = True

    def ask(
        self,
        label: str,
        value: float | None = None,
        allowed: Allowed = Allowed(),  # noqa: B008 (it is frozen)
        *,
        required: bool = False,
        **options: Any,
    ) -> Any:
        """A text field's number. It is None if that is empty, or refused with a message below."""
        text = st.text_input(label, allowed.spelled(value), **options).strip()
        try:
            if required and not text:
                raise InputError("This needs a number.")
            return allowed.read(text) if text else None
        except InputError as error:
            self.ok = False
            show(note(error, "error"))
            return None
