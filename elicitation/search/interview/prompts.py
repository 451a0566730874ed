"""What an interview asks besides pairs: the follow-up on a limit, and the last screen."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from metrics import Confusion
from metrics.decisions.limits import Harm

System = Confusion | Mapping[Harm, float]
"""What a rule does: the counts of a yes-or-no decision, or how much there is of each harm."""


@dataclass(frozen=True)
class Limit:
    """ "At most this much of this harm", in the counts that were shown. See also `NO_LIMIT`."""

    harm: Harm | None
    at_most: float = 0


NO_LIMIT = Limit(None)
"""The reply "I have no limit after all"."""


@dataclass(frozen=True)
class LimitOption:
    """One thing that there may be too much of.

    For two classes `harm` is "miss" or "flagged". `shown` is the least of it in what was refused.
    A limit lies between `lowest`, below which no rule also keeps to the other limits, and
    `out_of`, the most that there can be.
    """

    harm: Harm
    shown: float
    lowest: float
    out_of: float


@dataclass(frozen=True)
class LimitQuestion:
    """Follows "neither is acceptable": what is there too much of, and how much would do?"""

    options: tuple[LimitOption, ...]

    def option(self, harm: Harm | None) -> LimitOption | None:
        return next((option for option in self.options if option.harm == harm), None)

    def accepts(self, limit: Limit) -> bool:
        if option := self.option(limit.harm):
            return option.lowest <= limit.at_most <= option.out_of
        return limit == NO_LIMIT


class Verdict(StrEnum):
    SIGN = "sign"
    STRICTER = "stricter"
    LOOSER = "looser"


@dataclass(frozen=True)
class Consequence:
    """What the expert's own rule does to `total` cases, between two neighbours.

    The stricter one has less of `harm`, and the looser one more. Either is None if there is no
    such rule within the expert's limits.
    """

    harm: Harm
    stricter: System | None
    rule: System
    looser: System | None
    total: int

    def system(self, verdict: Verdict) -> System | None:
        """The one that a verdict chooses."""
        if verdict is Verdict.SIGN:
            return self.rule
        return self.stricter if verdict is Verdict.STRICTER else self.looser
