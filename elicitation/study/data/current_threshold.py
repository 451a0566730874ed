"""The threshold that the owner uses today: how it is read, and how it is shown back."""

from dataclasses import dataclass, field

import numpy as np

from elicitation.study.data.settings import Settings
from elicitation.study.data.typed_numbers import Threshold
from elicitation.tables import Column, quoted, spelled


@dataclass(frozen=True, eq=False)
class ThresholdScale:
    """The scores that today's threshold applies to: the owner's first column, or else the model's.

    `scores` are as the table has them, and `cases` is the number of cases in each row.
    """

    column: Column | None = None
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))
    cases: np.ndarray = field(default_factory=lambda: np.empty(0))
    reverse: bool = False

    @classmethod
    def of(
        cls, column: Column | None, ranked: np.ndarray, weights: np.ndarray, settings: Settings
    ) -> "ThresholdScale":
        """`ranked` are the scores as a study keeps them, negated if low means positive."""
        reverse = bool(column and column.name in settings.reverse)
        cases = weights if settings.counts else np.ones(len(ranked))
        return cls(column, -ranked if reverse else ranked, cases, reverse)

    @property
    def threshold(self) -> Threshold:
        percent = bool(self.column and self.column.percent)
        return Threshold(
            "current_cut", "Today's threshold", blank="None", scores=self.scores, percent=percent
        )

    def effect_of(self, threshold: float) -> str:
        """Say how the threshold was read, and how many cases it flags."""
        flagged = self.scores <= threshold if self.reverse else self.scores >= threshold
        condition = f"the model's probability is {threshold:g}"
        if self.column:
            condition = f"{quoted(self.column.name)} is {spelled(threshold, self.column)}"
        side = "less" if self.reverse else "more"
        return (
            f"Today's threshold flags a case if {condition} or {side}: "
            f"{self.cases @ flagged:,.0f} of these {self.cases.sum():,.0f} cases."
        )
