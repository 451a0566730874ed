"""What is asked, and what is answered."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

import numpy as np

from elicitation.lazy import lazy
from metrics import Confusion, CostMetric, GainMetric, RatioMetric
from metrics.checks import ByHarm
from metrics.decisions.decision import GAP, Harm
from metrics.quantity import RAN_SHORT

SearchName = Literal["bisection", "interval", "ratio"]

System = Confusion | Mapping[Harm, float]
"""What a rule does: the four counts of a yes-or-no decision, or the total of each harm."""

AnyCosts = CostMetric | GainMetric | Mapping[Any, float]


FLAGGED = "flagged"
"""Numbers of cases that have no cost of their own, but that an expert may limit."""


def harms_of(system: System) -> Mapping[Harm, float]:
    """The total of each harm."""
    if isinstance(system, Confusion):
        return {"miss": system.fn, "false_alarm": system.fp}
    return {harm: size for harm, size in system.items() if harm != RAN_SHORT}


def size_of(harm: Harm, system: System) -> float:
    """The total of a harm, or of anything else that can be limited."""
    if isinstance(system, Confusion):
        return system.flagged if harm == FLAGGED else harms_of(system)[harm]
    return system[harm]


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
    """Two systems to choose between, which differ in two harms.

    Parameters
    ----------
    first, second : Confusion, or mapping of harm to float
        What each system does on the same cases.
    total : int, default=0
        The number of those cases. Confusions give their own.

    Examples
    --------
    >>> Question(Confusion(367, 40, 6, 587), Confusion(361, 10, 12, 617)).slope
    5.0
    >>> question = Question(
    ...     {"miss": 10, "false_alarm": 80, "review": 50},
    ...     {"miss": 20, "false_alarm": 80, "review": 20},
    ...     total=1000,
    ... )
    >>> question.differing, question.slope
    (('miss', 'review'), 3.0)
    """

    first: Any
    second: Any
    total: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.first, Confusion):
            object.__setattr__(self, "total", self.first.total)
            return
        object.__setattr__(self, "first", ByHarm(self.first))
        object.__setattr__(self, "second", ByHarm(self.second))
        if self.first.keys() != self.second.keys() or len(self.differing) != 2:
            raise ValueError("The two systems must have the same harms, and differ in just two.")

    def __hash__(self) -> int:
        return hash(self.pair)  # A frozenset keeps its hash, and every click hashes a whole log.

    @lazy
    def differing(self) -> tuple[Harm, ...]:
        """The two harms in which the systems differ: misses first, a gap last, and else by name."""
        if isinstance(self.first, Confusion):
            return tuple(harms_of(self.first))
        harms = (harm for harm, size in harms_of(self.first).items() if size != self.second[harm])
        return tuple(sorted(harms, key=lambda h: (not str(h).startswith("miss"), h == GAP, h)))

    @lazy
    def excess(self) -> dict[Harm, float]:
        """How much more of each differing harm the first system does."""
        first, second = harms_of(self.first), harms_of(self.second)
        return {harm: first[harm] - second[harm] for harm in self.differing}

    @lazy
    def is_trade_off(self) -> bool:
        """Whether each system is the better one on one harm."""
        one, other = self.excess.values()
        return one * other < 0

    @lazy
    def slope(self) -> float:
        """The cost of `differing[0]` over that of `differing[1]` at which the two are as good."""
        one, other = self.excess.values()
        return -other / one

    def log_slope(self, harm: Harm) -> float:
        """The log of the slope, taken as the cost of this differing harm over that of the other."""
        return math.log(self.slope) * (1 if harm == self.differing[0] else -1)

    @lazy
    def pair(self) -> frozenset[Any]:
        """The two systems, whichever side each is on."""
        return frozenset((self.first, self.second))

    @property
    def middle(self) -> Confusion:
        """The point halfway between two confusions."""
        return Confusion(*((a + b) / 2 for a, b in zip(self.first, self.second, strict=True)))

    def with_less(self, harm: Harm) -> Choice:
        """The system that does less of a differing harm."""
        return Choice.FIRST if self.excess[harm] < 0 else Choice.SECOND

    def leaning(self, choice: Choice) -> int:
        """1 if a choice puts the cost ratio above the slope, −1 if below, and 0 otherwise."""
        if choice in (Choice.EQUAL, Choice.NEITHER):
            return 0
        return 1 if choice is self.with_less(self.differing[0]) else -1

    def choice_of(self, metric: RatioMetric | AnyCosts) -> Choice:
        """What someone who holds this metric would answer. An undefined value never wins."""
        if isinstance(metric, RatioMetric):
            first, second = (float(metric(system)) for system in (self.first, self.second))
        else:
            one, other = self.stakes(metric)
            first, second = -one, other
        if math.isclose(first, second, rel_tol=1e-12) or (math.isnan(first) and math.isnan(second)):
            return Choice.EQUAL
        return Choice.FIRST if first > second or math.isnan(second) else Choice.SECOND

    def stakes(self, costs: AnyCosts) -> list[float]:
        """How much more the first system costs than the second, in each differing harm."""
        prices = self._prices(costs)
        return [prices[harm] * more for harm, more in self.excess.items()]

    def _prices(self, costs: AnyCosts) -> Mapping[Any, float]:
        if isinstance(costs, CostMetric):
            return dict.fromkeys(self.differing, 0.0) | dict(costs.costs)
        if not isinstance(costs, GainMetric):
            return costs
        classes = sorted({harm[0] for harm in self.first if isinstance(harm, tuple)})
        if not costs.is_linear or len(classes) != len(costs.gain):
            raise ValueError("A gain matrix needs a row for each class asked about, and no ratio.")
        lost = np.diag(costs.gain)[:, None] - costs.gain
        return {(classes[i], classes[j]): float(cost) for (i, j), cost in np.ndenumerate(lost)}


CostQuestion = Question


@dataclass(frozen=True)
class Answer:
    """A choice, with the counts that were shown. Estimates use nothing else.

    Parameters
    ----------
    question : Question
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

    @lazy
    def leaning(self) -> int:
        """1 if the cost ratio is above the question's slope, −1 if below, and 0 otherwise."""
        return self.question.leaning(self.choice)

    @lazy
    def is_evidence(self) -> bool:
        """Whether it says anything about costs."""
        return self.choice is not Choice.NEITHER and self.question.is_trade_off

    def overrules(self, earlier: Answer) -> bool:
        """Whether this choice leaves no cost ratio that an earlier answer agrees with."""
        if self.question.differing != earlier.question.differing:
            return False
        goes_past = self.leaning * (self.question.slope - earlier.question.slope) >= 0
        return earlier.leaning != self.leaning and goes_past
