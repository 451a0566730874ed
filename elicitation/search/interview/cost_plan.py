"""The interview about many harms: what does each one cost?"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from elicitation.lazy import lazy
from elicitation.search.cost_questions import CostEstimate, CostQuestion
from elicitation.search.costs import CostSearch
from elicitation.search.interview.elicited import Elicited, Worth
from elicitation.search.interview.flow import Flow
from elicitation.search.interview.log import InterviewLog, Reply, Response
from elicitation.search.interview.prompts import (
    Consequence,
    Limit,
    LimitOption,
    LimitQuestion,
    Verdict,
)
from elicitation.search.questions import Answer, Choice
from metrics import Constraints, DecisionProblem
from metrics.decisions.harms import ByHarm
from metrics.decisions.limits import Harm

_STOP_WITHIN, _LENGTH = 0.01, (5, 30)
_THOROUGH_WITHIN, _THOROUGH_LENGTH = 0.003, (15, 45)
_ENOUGH = 10
"""After this many answers, an expert who tires may skip to the consequence."""
_NEIGHBOURS = (2, 4, 10, 100)
"""By what factors a cost is moved, in turn, until it gives another rule."""
_LEAST_MOVE = 1.5
"""Choosing a neighbour says that the cost is off by at least this factor."""

_WORST: WeakKeyDictionary[DecisionProblem, dict[Harm, float]] = WeakKeyDictionary()


@dataclass(frozen=True)
class CostPlan:
    """`constraints` are the owner's. Every system keeps to them, but they are not elicited."""

    problem: DecisionProblem
    seed: int = 0
    thorough: bool = False
    constraints: Constraints = field(default_factory=Constraints)

    @lazy
    def scale(self) -> Mapping[Harm, float]:
        total = CostSearch(self.problem).total
        caps = dict(self.constraints.harms_at_most)
        return {
            harm: math.ceil(total * min(worst, caps.get(harm, worst)) - 1e-6)
            for harm, worst in _worst(self.problem).items()
        }

    def follow(self, log: InterviewLog) -> _CostFlow:
        return _CostFlow(self, log)


def _worst(problem: DecisionProblem) -> dict[Harm, float]:
    """The most that there can be of each harm for each case: what one action for all would do."""
    if problem not in _WORST:
        actions = range(len(problem.actions))
        rules = [problem.harms_of(np.full(len(problem.outcomes), action)) for action in actions]
        _WORST[problem] = {harm: max(rule[harm] for rule in rules) for harm in problem.harms}
    return _WORST[problem]


class _CostFlow(Flow):
    always_checks = False

    def __init__(self, plan: CostPlan, log: InterviewLog) -> None:
        super().__init__(log)
        self.plan = plan

    @property
    def length(self) -> tuple[int, int]:
        return _THOROUGH_LENGTH if self.plan.thorough else _LENGTH

    @lazy
    def elicited(self) -> Elicited:
        estimate = self._estimate
        reference, asked = estimate.reference, estimate.asked
        worths = tuple(
            Worth(harm, reference, cost, estimate.intervals[harm], asked=harm in asked)
            for harm, cost in estimate.costs.items()
            if harm != reference
        )
        return Elicited(worths, self._caps(self.progress.limits))

    def accepts(self, choice: Response) -> bool:
        """A cap is refused if no rule keeps to it along with the others."""
        if not super().accepts(choice):
            return False
        if not isinstance(choice, Limit) or choice.harm is None:
            return True
        caps = self._caps(self.progress.limits | {choice.harm: choice.at_most})
        try:
            self.plan.problem.within(self._estimate.costs, self.plan.constraints & caps)
        except ValueError:
            return False
        return True

    def practice(self, tries: int) -> CostQuestion | None:
        return self._search().practice(tries)

    def next_question(self, even_if_settled: bool) -> CostQuestion | None:
        within = _THOROUGH_WITHIN if self.plan.thorough else _STOP_WITHIN
        return self._search(None if even_if_settled else within).ask(self.answers)

    def has_enough(self) -> bool:
        return len(self.answers) >= _ENOUGH

    def check(self, number: int) -> CostQuestion | None:
        return self._search().check(self.answers, number)

    def is_conflict(self, reply: Reply) -> bool:
        return self._estimate.conflicts_with(reply.answer)

    def follow_up(self, refused: Sequence[Any]) -> LimitQuestion:
        """Every harm that was on show: those in which the systems differ, then the costliest."""
        costs = self._estimate.costs
        least = {harm: min(system[harm] for system in refused) for harm in costs}
        most = {harm: max(system[harm] for system in refused) for harm in costs}
        harms = [harm for harm in costs if most[harm] > 0]
        harms.sort(key=lambda harm: (least[harm] == most[harm], -costs[harm] * most[harm]))
        scale = self.plan.scale
        return LimitQuestion(tuple(LimitOption(h, least[h], 0, scale[h]) for h in harms))

    def keeps_to_limits(self, system: Mapping[Harm, float]) -> bool:
        return all(system[harm] <= cap for harm, cap in self.progress.limits.items())

    def consequence(self) -> Consequence:
        costs = self._estimate.costs
        rule = self._outcome(costs)
        harm = _at_issue(costs, rule)
        stricter, looser = (self._neighbour(rule, harm, side) for side in (1, -1))
        return Consequence(harm, stricter, rule, looser, self._unlimited.total)

    def as_answer(self, shown: Any, verdict: Verdict, earlier: list[Answer]) -> Answer:
        """The other harms' changes are priced as then believed, and put on the largest of them."""
        costs = self._unlimited.estimate(earlier).costs
        chosen, harm = shown.system(verdict), shown.harm
        side = 1 if verdict is Verdict.STRICTER else -1
        spared = side * (shown.rule[harm] - chosen[harm])
        paid = {h: side * costs[h] * (chosen[h] - shown.rule[h]) for h in costs if h != harm}
        against = max(paid, key=paid.__getitem__)
        believed = costs[harm] / costs[against]
        even_at = sum(paid.values()) / spared / costs[against]
        if side > 0:
            slope = max(even_at, believed * _LEAST_MOVE)
        else:
            slope = min(even_at, believed / _LEAST_MOVE) if even_at > 0 else believed / _LEAST_MOVE
        nothing = dict.fromkeys(costs, 0.0)
        question = CostQuestion(nothing | {against: slope}, nothing | {harm: 1.0}, shown.total)
        choice = Choice.FIRST if side > 0 else Choice.SECOND
        return Answer(question, choice)  # type: ignore[arg-type]

    @lazy
    def _unlimited(self) -> CostSearch:
        return CostSearch(self.plan.problem, constraints=self.plan.constraints)

    @lazy
    def _estimate(self) -> CostEstimate:
        return self._unlimited.estimate(self.answers)

    def _caps(self, limits: Mapping[Harm, float]) -> Constraints:
        shares = ((harm, cap / self._unlimited.total) for harm, cap in limits.items())
        return Constraints(harms_at_most=tuple(shares))

    def _search(self, stop_within: float | None = None) -> CostSearch:
        constraints = self.plan.constraints & self._caps(self.progress.limits)
        problem, unending, seed = self.plan.problem, len(self.log.steps) + 1, self.plan.seed
        return CostSearch(problem, unending, seed, stop_within=stop_within, constraints=constraints)

    def _outcome(self, costs: Mapping[Harm, float]) -> ByHarm:
        try:
            return ByHarm(self._search().system(costs))
        except ValueError:  # The caps were met under other costs. The expert sees what is possible.
            return ByHarm(self._unlimited.system(costs))

    def _neighbour(self, rule: ByHarm, harm: Harm, side: int) -> ByHarm | None:
        """The nearest rule that trades this harm for others: less of it (1), or more (−1)."""
        costs = self._estimate.costs
        for factor in _NEIGHBOURS:
            other = self._outcome(costs | {harm: costs[harm] * factor**side})
            less = {each: side * (rule[each] - other[each]) for each in costs}
            if less[harm] > 0 and min(less.values()) < 0:
                return other
        return None


def _at_issue(costs: Mapping[Harm, float], rule: ByHarm) -> Harm:
    """What a stricter rule has less of: the harm that costs most in all, but never false alarms.

    Nobody would call a lender stricter for approving more.
    """
    missed = [harm for harm in ("miss", "missed_amount") if harm in costs]
    return max(missed or costs, key=lambda harm: costs[harm] * rule[harm])
