"""The search for many costs: each answer cuts the space of costs by a plane."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from elicitation.search.cost_belief import Belief, Evidence
from elicitation.search.cost_pairs import CostPairs
from elicitation.search.cost_questions import Z_90, CostEstimate, CostQuestion
from elicitation.search.cost_stakes import Stakes, likely_regret, worth_of_pairs
from elicitation.search.questions import Answer
from metrics import Constraints, DecisionProblem
from metrics.decisions.limits import Harm
from metrics.decisions.solver import limits_of

_FEWEST = 5
_SURE = 0.95
_PAIRS_TRIED = 8


class _Outlook(NamedTuple):
    """The rule that a belief leads to: what it does, and how a wrong cost would matter."""

    backdrop: np.ndarray
    curvature: np.ndarray


class CostSearch:
    """Finds a cost for each harm, by asking about the two whose ratio matters most to the rule.

    Parameters
    ----------
    problem : DecisionProblem
    max_questions : int, default=30
    seed : int, default=0
        It varies the first question, and which system is shown first.
    stop_within : float or None, default=0.03
        Stop, after five questions or more, when the chance that the rule's regret is above this
        share is less than 5%. With None, all the questions are asked.
    constraints : Constraints, default=None
        The systems shown keep to them, and a cost that they overrule needs no settling.

    Examples
    --------
    >>> from elicitation import SimulatedExpert
    >>> chance = np.linspace(0, 1, 500)
    >>> y = np.random.default_rng(0).random(500) < chance
    >>> problem = DecisionProblem.of_flags(y, chance, review=True)
    >>> search, costs = CostSearch(problem), {"miss": 4, "false_alarm": 1, "review": 0.3}
    >>> estimate = search.estimate(SimulatedExpert(costs).take(search))
    >>> problem.regret(estimate.costs, costs) < 0.01
    True
    """

    def __init__(
        self,
        problem: DecisionProblem,
        max_questions: int = 30,
        seed: int = 0,
        *,
        stop_within: float | None = 0.03,
        constraints: Constraints | None = None,
    ) -> None:
        if stop_within is not None and not stop_within >= 0:
            raise ValueError(f"stop_within is {stop_within}. Give a share such as 0.03, or None.")
        self.problem, self.max_questions, self.seed = problem, max_questions, seed
        self.stop_within, self.constraints = stop_within, constraints or Constraints()
        limits_of(problem, self.constraints)  # Refuses those that do not fit the problem.
        self._stakes = Stakes.of(problem)
        self._pairs = CostPairs(problem, self.constraints, seed)
        self._place = {harm: place for place, harm in enumerate(problem.harms)}

    @property
    def total(self) -> int:
        """Out of how many cases the systems are shown."""
        return self._pairs.total

    def ask(self, answers: Sequence[Answer]) -> CostQuestion | None:
        """The next question, or None when the search is over."""
        if len(answers) >= self.max_questions:
            return None
        evidence = self._evidence(answers)
        belief = self._stakes.prior.after(evidence)
        outlook = self._outlook(belief)
        if len(evidence) >= _FEWEST and self._is_settled(belief, outlook):
            return None

        best, best_worth = None, -1.0
        for tried, (one, other, worth) in enumerate(_ranked_pairs(belief, outlook)):
            if best and (worth <= best_worth or tried >= _PAIRS_TRIED):
                break
            mean, spread = belief.log_ratio(one, other)
            if not evidence:  # People anchor on the first question, so it varies.
                mean += spread * np.random.default_rng(self.seed).uniform(-0.3, 0.3)
            question = self._trade_off(outlook, one, other, mean, spread / 5, answers)
            if question is None:
                continue
            # The data may have no room for the slope, and a foregone answer teaches nothing.
            off = abs(math.log(question.slope) - mean) / math.hypot(spread, belief.blur)
            worth *= math.exp(-(max(off - 0.25, 0) ** 2))
            if worth > best_worth:
                best, best_worth = question, worth
        return best

    def estimate(self, answers: Sequence[Answer]) -> CostEstimate:
        """What the answers so far say."""
        evidence = self._evidence(answers)
        belief, reference = self._stakes.prior.after(evidence), self._stakes.reference
        costs, intervals = {}, {}
        for harm, place in self._place.items():
            mean, spread = belief.log_ratio(place, reference)
            costs[harm] = math.exp(mean)
            intervals[harm] = math.exp(mean - Z_90 * spread), math.exp(mean + Z_90 * spread)
        places = sorted({place for answer in evidence for place in (answer.one, answer.other)})
        asked = tuple(self.problem.harms[place] for place in places)
        return CostEstimate(costs, intervals, self.problem.harms[reference], asked, belief)

    def practice(self, turn: int) -> CostQuestion | None:
        """A pair in which one system is better on both harms, if the constraints leave one."""
        prior = self._stakes.prior
        outlook = self._outlook(prior)
        questions = (
            self._pairs.one_sided(outlook.backdrop, one, other, turn)
            for one, other, _ in _ranked_pairs(prior, outlook)
        )
        return next(filter(None, questions), None)

    def check(self, answers: Sequence[Answer], number: int) -> CostQuestion | None:
        """A trade-off well outside the estimate's range: even numbers above it, odd ones below.

        It is about two harms that were asked about, so that its answer can be foretold.
        """
        evidence = self._evidence(answers)
        belief = self._stakes.prior.after(evidence)
        outlook = self._outlook(belief)
        pairs = list(dict.fromkeys((answer.one, answer.other) for answer in evidence))
        pairs.sort(key=lambda pair: belief.log_ratio(*pair)[1])
        side = -1 if number % 2 else 1
        for one, other in pairs[number // 2 :] + pairs[: number // 2]:
            mean, spread = belief.log_ratio(one, other)
            target = mean + side * max(math.log(2), Z_90 * spread + 0.3)
            question = self._trade_off(outlook, one, other, target, 0.1, answers)
            if question and side * (math.log(question.slope) - mean) > Z_90 * spread:
                return question
        return None

    def system(self, costs: Mapping[Any, float]) -> dict[Harm, float]:
        """What the rule for these costs does within the constraints, out of `total`, rounded."""
        prices = self.problem.within(costs, self.constraints)
        return self._pairs.system(self.problem.totals(prices))

    def _is_settled(self, belief: Belief, outlook: _Outlook) -> bool:
        if self.stop_within is None:
            return False
        return likely_regret(outlook.curvature, belief, _SURE) < self.stop_within

    def _evidence(self, answers: Sequence[Answer]) -> list[Evidence]:
        evidence = []
        for answer in answers:
            question: Any = answer.question
            if (
                not isinstance(question, CostQuestion)
                or question.first.keys() != self._place.keys()
            ):
                raise ValueError("An answer is about other harms than this problem's.")
            if answer.is_evidence:
                one, other = (self._place[harm] for harm in question.differing)
                log_slope, leaning = math.log(question.slope), question.leaning(answer.choice)
                evidence.append(Evidence(one, other, log_slope, leaning))
        return evidence

    def _outlook(self, belief: Belief) -> _Outlook:
        sample = self._stakes.sample
        prices = dict(zip(sample.harms, np.exp(belief.mean).tolist(), strict=True))
        if self.constraints:
            # If no rule keeps to them, the questions still can, and `system` says so.
            with contextlib.suppress(ValueError):
                prices = sample.within(prices, self.constraints)
        backdrop = self._pairs.backdrop(self.problem.totals(prices))
        return _Outlook(backdrop, self._stakes.curvature(belief, np.log(list(prices.values()))))

    def _trade_off(
        self,
        outlook: _Outlook,
        one: int,
        other: int,
        log_slope: float,
        tolerance: float,
        answers: Sequence[Answer],
    ) -> CostQuestion | None:
        asked: list[Any] = [answer.question for answer in answers]
        tolerance = min(max(tolerance, 0.03), 0.2)
        return self._pairs.at_slope(
            outlook.backdrop, one, other, log_slope, tolerance, asked, turn=len(answers)
        )


def _ranked_pairs(belief: Belief, outlook: _Outlook) -> Iterator[tuple[int, int, float]]:
    """Every two harms, with the worth of asking about them, from the greatest down."""
    ones, others = np.triu_indices(len(belief.mean), 1)
    worths = np.maximum(worth_of_pairs(outlook.curvature, belief)[ones, others], 0)
    for pair in np.argsort(-worths, kind="stable"):
        yield int(ones[pair]), int(others[pair]), float(worths[pair])
