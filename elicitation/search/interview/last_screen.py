"""The last question: would the expert sign what their rule does, or take a neighbour of it?"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from elicitation.search.base import CostEstimate, Estimate
from elicitation.search.questions import Answer, Choice, Question, System, harms_of
from metrics import Confusion
from metrics.checks import ByHarm
from metrics.decisions.decision import GAP, Harm

_FACTORS = (2, 3, 5, 10, 30, 100)
"""By how much a cost is moved, in turn, until it gives another rule."""
_MOST_DOUBT = 2
"""However wide its range, a cost that is off by this factor is worth a neighbour."""
_LEAST_MOVE = 1.5
"""Among many harms, choosing a neighbour says that a cost is off by at least this factor."""

Costs = Mapping[Harm, float]
RuleFor = Callable[[Costs], System]


class Verdict(StrEnum):
    SIGN = "sign"
    LESS_HARM = "less_harm"
    MORE_HARM = "more_harm"


@dataclass(frozen=True)
class Consequence:
    """What the expert's rule does to `total` cases, between rules with less and more of `harm`.

    A neighbour is None if there is no such rule within the expert's limits.
    """

    harm: Harm
    with_less: Any
    rule: Any
    with_more: Any
    total: int

    def __post_init__(self) -> None:
        for name in ("with_less", "rule", "with_more"):
            if not isinstance(system := getattr(self, name), Confusion | None):
                object.__setattr__(self, name, ByHarm(system))

    @classmethod
    def around(
        cls, rule: System, estimate: Estimate | CostEstimate, rule_for: RuleFor, total: int
    ) -> Consequence:
        """Of more than two harms, the neighbours vary the gap, or else the costliest one asked."""
        costs, sizes = estimate.costs, harms_of(rule)
        asked = [harm for harm in costs if harm not in estimate.known] or list(costs)
        costliest = max(asked, key=lambda harm: costs[harm] * sizes[harm])
        harm = GAP if GAP in asked else costliest if len(costs) > 2 else asked[0]
        less, more = (_neighbour(sizes, estimate, harm, side, rule_for) for side in (1, -1))
        return cls(harm, less, rule, more, total)

    @property
    def systems(self) -> dict[Verdict, Any]:
        """Those on show, from left to right, by the verdict that chooses each."""
        verdicts = Verdict.LESS_HARM, Verdict.SIGN, Verdict.MORE_HARM
        shown = zip(verdicts, (self.with_less, self.rule, self.with_more), strict=True)
        return {verdict: system for verdict, system in shown if system is not None}

    def as_answer(self, verdict: Verdict, believed: Estimate | CostEstimate) -> Answer:
        """The choice of a neighbour, as an answer to a trade-off between two harms.

        Where more differ, their changes are priced as `believed`, and put on the largest of them.
        """
        chosen, rule, harm = self.systems[verdict], self.rule, self.harm
        if len(harms_of(rule)) == 2:
            return Answer(Question(chosen, rule, self.total), Choice.FIRST)
        costs, side = believed.costs, 1 if verdict is Verdict.LESS_HARM else -1
        spared = side * (rule[harm] - chosen[harm])
        paid = {h: side * costs[h] * (chosen[h] - rule[h]) for h in costs if h != harm and costs[h]}
        against = max(paid, key=paid.__getitem__)
        breaks_even = sum(paid.values()) / spared / costs[against]
        moved = costs[harm] / costs[against] * _LEAST_MOVE**side
        slope = breaks_even if breaks_even > 0 and side * (breaks_even - moved) > 0 else moved
        nothing = dict.fromkeys(costs, 0.0)
        question = Question(nothing | {against: slope}, nothing | {harm: 1.0}, self.total)
        return Answer(question, Choice.FIRST if side > 0 else Choice.SECOND)


def _neighbour(
    rule: Costs, estimate: Estimate | CostEstimate, harm: Harm, side: int, rule_for: RuleFor
) -> System | None:
    """The nearest rule that takes a higher (1) or lower (−1) cost of `harm` than the answers allow.

    A nearer one would be a toss-up, and one that looks better than the rule does so by luck.
    """
    costs, (low, high) = estimate.costs, estimate.intervals[harm]
    # Among many costs the ranges are too wide to keep clear of.
    is_alone = len(costs.keys() - {estimate.reference, *estimate.known}) == 1
    doubt = min(math.sqrt(high / low), _MOST_DOUBT) if is_alone else 1
    at_the_edge = costs | {harm: costs[harm] * doubt**side}
    for factor in (each for each in _FACTORS if each > doubt**2):
        other = rule_for(costs | {harm: costs[harm] * factor**side})
        more = {each: _visible(size, rule[each]) for each, size in harms_of(other).items()}
        is_trade_off = side * more[harm] < 0 < max(side * extra for extra in more.values())
        if is_trade_off and sum(at_the_edge[each] * extra for each, extra in more.items()) > 0:
            return other
    return None


def _visible(size: float, other: float) -> float:
    """The difference of two figures, or 0 if rounding may show them as the same."""
    return size - other if abs(size - other) >= min(1, 0.1 * max(size, other)) else 0
