"""What a search for many costs asks, and what follows from the answers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from elicitation.lazy import lazy
from elicitation.search.cost_belief import Belief
from elicitation.search.questions import Answer, Choice
from metrics import CostMetric, GainMetric
from metrics.decisions.costs import FLAG_CELLS
from metrics.decisions.harms import ByHarm
from metrics.decisions.limits import Harm

Z_90 = 1.645
"""Half the width of a normal distribution's middle 90%, in standard deviations."""

AnyCosts = CostMetric | GainMetric | Mapping[Any, float]


@dataclass(frozen=True)
class CostQuestion:
    """Two systems to choose between, which differ in exactly two harms.

    Parameters
    ----------
    first, second : mapping of harm to float
        How much of every harm each system does.
    total : int
        Out of how many cases.

    Examples
    --------
    >>> question = CostQuestion(
    ...     {"miss": 10, "false_alarm": 80, "review": 50},
    ...     {"miss": 20, "false_alarm": 80, "review": 20},
    ...     total=1000,
    ... )
    >>> question.differing, question.slope
    (('miss', 'review'), 3.0)
    """

    first: Mapping[Harm, float]
    second: Mapping[Harm, float]
    total: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "first", ByHarm(self.first))
        object.__setattr__(self, "second", ByHarm(self.second))
        if self.first.keys() != self.second.keys() or len(self.differing) != 2:
            raise ValueError("The two systems must have the same harms, and differ in just two.")

    @lazy
    def differing(self) -> tuple[Harm, ...]:
        """The two harms in which the systems differ, in the order that a problem has them."""
        harms: list[Any] = [harm for harm, size in self.first.items() if size != self.second[harm]]
        named = [harm for harm in FLAG_CELLS if harm in harms]
        return (*named, *sorted(harm for harm in harms if harm not in named))

    @lazy
    def _excess(self) -> list[float]:
        """How much more of each differing harm the first system does."""
        return [self.first[harm] - self.second[harm] for harm in self.differing]

    @property
    def is_trade_off(self) -> bool:
        """Whether each system is the better one on one harm."""
        one, other = self._excess
        return one * other < 0

    @property
    def slope(self) -> float:
        """The cost of `differing[0]` over that of `differing[1]` at which the two are as good."""
        one, other = self._excess
        return -other / one

    @property
    def pair(self) -> frozenset[Mapping[Harm, float]]:
        """The two systems, whichever side each is on."""
        return frozenset((self.first, self.second))

    def with_less(self, harm: Harm) -> Choice:
        """The system that does less of a differing harm."""
        return Choice.FIRST if self.first[harm] < self.second[harm] else Choice.SECOND

    def leaning(self, choice: Choice) -> int:
        """1 if a choice puts the ratio of the two costs above the slope, −1 below, 0 near it."""
        if choice is Choice.EQUAL:
            return 0
        return 1 if choice is self.with_less(self.differing[0]) else -1

    def stakes(self, costs: AnyCosts) -> list[float]:
        """How much more the first system costs than the second, in each differing harm."""
        prices = self._prices(costs)
        return [prices[h] * more for h, more in zip(self.differing, self._excess, strict=True)]

    def choice_of(self, costs: AnyCosts) -> Choice:
        """What someone who holds these costs would answer."""
        one, other = self.stakes(costs)
        if math.isclose(one, -other, rel_tol=1e-12):
            return Choice.EQUAL
        return Choice.FIRST if one + other < 0 else Choice.SECOND

    def _prices(self, costs: AnyCosts) -> Mapping[Any, float]:
        if isinstance(costs, CostMetric):
            return dict.fromkeys(self.first, 0.0) | dict(costs.costs)
        if not isinstance(costs, GainMetric):
            return costs
        classes = sorted({harm[0] for harm in self.first if isinstance(harm, tuple)})
        if not costs.is_linear or len(classes) != len(costs.gain):
            raise ValueError("A gain matrix needs a row for each class asked about, and no ratio.")
        lost = np.diag(costs.gain)[:, None] - costs.gain
        return {(classes[i], classes[j]): float(cost) for (i, j), cost in np.ndenumerate(lost)}


@dataclass(frozen=True)
class CostEstimate:
    """The elicited cost of each harm, with a 90% interval.

    Parameters
    ----------
    costs : dict of harm to float
        In units of the reference.
    intervals : dict of harm to (float, float)
    reference : harm
        The harm whose cost is 1. It is the same for all who answer about one problem.
    asked : tuple of harms
        Those that some trade-off was about. The others' costs follow from the prior and from
        the harms that are like them.
    belief : Belief
        All that the answers say, with how the costs go together.

    Examples
    --------
    >>> from elicitation import CostSearch
    >>> from metrics import DecisionProblem
    >>> estimate = CostSearch(DecisionProblem.of_flags([0, 1], [0.2, 0.7])).estimate([])
    >>> estimate.reference, estimate.never_asked
    ('false_alarm', ('miss', 'false_alarm'))
    """

    costs: dict[Harm, float]
    intervals: dict[Harm, tuple[float, float]]
    reference: Harm
    asked: tuple[Harm, ...]
    belief: Belief = field(compare=False, repr=False)

    @property
    def never_asked(self) -> tuple[Harm, ...]:
        return tuple(harm for harm in self.costs if harm not in self.asked)

    @property
    def metric(self) -> CostMetric:
        return CostMetric(self.costs)

    def ratio(self, harm: Harm, other: Harm) -> tuple[float, float, float]:
        """One cost over another: the low end of its 90% interval, the guess, and the high end."""
        harms = list(self.costs)
        mean, spread = self.belief.log_ratio(harms.index(harm), harms.index(other))
        return math.exp(mean - Z_90 * spread), math.exp(mean), math.exp(mean + Z_90 * spread)

    def conflicts_with(self, answer: Answer) -> bool:
        """Whether an answer goes against the estimate by more than its range allows."""
        question: Any = answer.question
        if answer.choice is Choice.NEITHER:
            return False
        if not question.is_trade_off:
            return answer.choice is not question.with_less(question.differing[0])
        low, _, high = self.ratio(*question.differing)
        leaning = question.leaning(answer.choice)
        if leaning == 0:
            return not low / 2 < question.slope < high * 2
        return question.slope > high if leaning > 0 else question.slope < low
