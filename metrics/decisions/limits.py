"""Floors and caps that a rule must keep to, whatever its errors cost."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from metrics.binary.confusion import Amount, Confusion

Harm = str | tuple[Any, Any]
"""A name such as "miss" or, among many classes, a (true, chosen) pair."""

_SLACK = 1e-12


@dataclass(frozen=True)
class Constraints:
    """What a rule must keep to. Without any, it is false.

    Parameters
    ----------
    flagged_at_most : float, default=None
        The share of all cases.
    recall_at_least, precision_at_least : float, default=None
    harms_at_most : mapping or pairs of (harm, float), default=()
        How much of a harm there may be for each case, such as `{"review": 0.1}`.

    Examples
    --------
    >>> bool(Constraints(recall_at_least=0.9).allow(Confusion(tp=8, fp=5, fn=2, tn=85)))
    False
    """

    flagged_at_most: float | None = None
    recall_at_least: float | None = None
    precision_at_least: float | None = None
    harms_at_most: tuple[tuple[Harm, float], ...] = ()

    def __post_init__(self) -> None:
        for name in ("flagged_at_most", "recall_at_least", "precision_at_least"):
            if (share := getattr(self, name)) is not None and not 0 <= share <= 1:
                raise ValueError(f"{name} is {share}. Give a share from 0 to 1, such as 0.95.")
        caps = dict(self.harms_at_most)
        for harm, cap in caps.items():
            if not 0 <= cap < math.inf:
                raise ValueError(f"The cap on {harm!r} is {cap}. Give 0 or more for each case.")
        object.__setattr__(self, "harms_at_most", tuple(caps.items()))

    def __bool__(self) -> bool:
        return self != Constraints()

    def __and__(self, other: "Constraints") -> "Constraints":
        """Both sets of constraints: of two on the same thing, the stricter."""

        def given(name: str) -> list[float]:
            values = getattr(self, name), getattr(other, name)
            return [value for value in values if value is not None]

        caps = dict(self.harms_at_most)
        for harm, cap in other.harms_at_most:
            caps[harm] = min(cap, caps.get(harm, cap))
        return Constraints(
            min(given("flagged_at_most"), default=None),
            max(given("recall_at_least"), default=None),
            max(given("precision_at_least"), default=None),
            tuple(caps.items()),
        )

    def allow(self, confusion: Confusion) -> Amount:
        """Whether a yes-or-no rule, or each of an array of them, keeps to all that it can break."""
        kept = np.ones(np.shape(confusion.tp), dtype=bool)
        if self.flagged_at_most is not None:
            kept &= confusion.flagged / confusion.total <= self.flagged_at_most + _SLACK
        if self.recall_at_least is not None:
            kept &= confusion.recall >= self.recall_at_least - _SLACK
        if self.precision_at_least is not None:
            kept &= confusion.precision >= self.precision_at_least - _SLACK
        errors: dict[Harm, Amount] = {"miss": confusion.fn, "false_alarm": confusion.fp}
        for harm, cap in self.harms_at_most:
            kept &= errors.get(harm, 0) / confusion.total <= cap + _SLACK
        return kept[()]


NO_LIMITS = Constraints()
