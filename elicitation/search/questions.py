"""What is asked, what is answered, and what follows from the answers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, Protocol

from metrics import Confusion, RatioMetric

Bound = Literal["at least", "at most"]
SearchName = Literal["bisection", "interval", "ratio"]


class Choice(StrEnum):
    """What an expert says of two systems.

    `EQUAL` is "about the same". `NEITHER` is "neither is acceptable", which says nothing of costs,
    so the searches take no evidence from it.

    Parameters
    ----------
    value : {"first", "second", "equal", "neither"}

    Examples
    --------
    >>> Choice("equal") is Choice.EQUAL
    True
    """

    FIRST = "first"
    SECOND = "second"
    EQUAL = "equal"
    NEITHER = "neither"


@dataclass(frozen=True)
class Question:
    """Two systems to choose between, in whole counts.

    Parameters
    ----------
    first, second : Confusion
        What each system does on the same cases.

    Examples
    --------
    >>> Question(Confusion(367, 40, 6, 587), Confusion(361, 10, 12, 617)).slope
    5.0
    """

    first: Confusion
    second: Confusion

    @property
    def is_trade_off(self) -> bool:
        """Whether each system is the better one on one kind of error."""
        return (self.first.fn - self.second.fn) * (self.first.fp - self.second.fp) < 0

    @property
    def slope(self) -> float:
        """The cost ratio at which the two systems of a trade-off are equally good."""
        return (self.first.fp - self.second.fp) / (self.second.fn - self.first.fn)

    @property
    def fewer_misses(self) -> Choice:
        return Choice.FIRST if self.first.fn < self.second.fn else Choice.SECOND

    @property
    def middle(self) -> Confusion:
        return Confusion(*((a + b) / 2 for a, b in zip(self.first, self.second, strict=True)))

    @property
    def pair(self) -> frozenset[Confusion]:
        """The two systems, whichever side each is on."""
        return frozenset((self.first, self.second))

    def choice_of(self, metric: RatioMetric) -> Choice:
        """What someone who holds this metric would answer. Undefined never wins."""
        first, second = (float(metric(system)) for system in (self.first, self.second))
        if math.isclose(first, second, rel_tol=1e-12) or (math.isnan(first) and math.isnan(second)):
            return Choice.EQUAL
        return Choice.FIRST if first > second or math.isnan(second) else Choice.SECOND


@dataclass(frozen=True)
class Answer:
    """A choice, with the counts that were shown. Estimates use nothing else.

    Parameters
    ----------
    question : Question or CostQuestion
    choice : Choice or str

    Examples
    --------
    >>> question = Question(Confusion(367, 40, 6, 587), Confusion(361, 10, 12, 617))
    >>> Answer(question, "first").leaning
    1
    """

    question: Question
    choice: Choice

    def __post_init__(self) -> None:
        object.__setattr__(self, "choice", Choice(self.choice))

    @property
    def leaning(self) -> int:
        """1 if the cost ratio is above the question's slope, −1 if below, and 0 otherwise."""
        if self.choice in (Choice.EQUAL, Choice.NEITHER):
            return 0
        return 1 if self.choice is self.question.fewer_misses else -1

    @property
    def is_evidence(self) -> bool:
        """Whether it says anything about costs."""
        return self.choice is not Choice.NEITHER and self.question.is_trade_off


@dataclass(frozen=True)
class Estimate:
    """The elicited metric, and its cost ratio with a 90% interval.

    Parameters
    ----------
    metric : RatioMetric
    cost_ratio : float
        One miss over one false alarm. Where the trade-off shifts, it is that at the best rule.
    interval : (float, float)
    bound : {"at least", "at most"}, default=None
        Set when the answers leave the ratio open on one side.
    shift : float, default=None
        The probability that the trade-off shifts, where the search looked for that.

    Examples
    --------
    >>> from metrics import LinearMetric
    >>> Estimate(LinearMetric.from_costs(6, 1), 6.0, (5.0, 7.0)).interval
    (5.0, 7.0)
    """

    metric: RatioMetric
    cost_ratio: float
    interval: tuple[float, float]
    bound: Bound | None = None
    shift: float | None = None


class Search(Protocol):
    def ask(self, answers: Sequence[Answer]) -> Question | None:
        """The next question, or None when the search is over."""

    def estimate(self, answers: Sequence[Answer]) -> Estimate:
        """What the answers so far say."""
