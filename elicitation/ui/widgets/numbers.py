"""Number fields. Streamlit's own reads "12,5" as 125, and can keep an old value in silence."""

from dataclasses import dataclass

from elicitation.errors import InputError
from elicitation.tables import quoted
from elicitation.tables.entered import as_entered, entered_number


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
        value = entered_number(text, "This", percent=self.percent)
        if value is None:
            raise InputError("This needs a number.")
        if self.whole and value % 1:
            raise InputError(f"{quoted(text)} is not a whole number.")
        self._require_within(value, text)
        return int(value) if self.whole else value

    def spelled(self, value: float | None) -> str:
        """The text that reads as exactly this value."""
        return as_entered(value, self.percent)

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
