"""The search for many costs: each answer cuts the space of costs by a plane."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import cachedmethod

from elicitation.lazy import Cached, lazy
from elicitation.search.base import CostEstimate, GuidedSearch, Length
from elicitation.search.cost_pairs import CostPairs, sums_of
from elicitation.search.curvature import Curvature, likely_regret, value_of_asking
from elicitation.search.gap import Gap
from elicitation.search.gaussian_belief import NOTHING, Z_90, Evidence, GaussianBelief
from elicitation.search.questions import Answer, Question
from metrics import Constraints, DecisionProblem
from metrics.checks import checked_costs, listed
from metrics.decisions.decision import GAP, Harm

_FEWEST, _FOR_EACH_RATIO = 5, 9
_SURE = 0.95
_PAIRS_TRIED, _MOST_PAIRS = 8, 200
_MOST_IN_A_ROW = 3
"""The same two harms are not asked about more often than this running, if there are others."""
_BEFORE_THE_GAP, _ABOUT_THE_GAP = 3, 3
"""After so many answers a gap between groups is asked about, and at least so many times."""
_WIDER = 1.35
"""The belief is too sure after shortlists. Ranges so much wider cover simulated experts' costs."""
_ROUND_COUNTS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 70, 100, 150, 200])
_SHARING = Lock()

_Ranked = list[tuple[int, int, float]]
"""The places of two harms and the value of asking about them, the greatest value first."""


class _CurrentRule(NamedTuple):
    """The rule that a belief leads to: what it does, and how much a wrong cost would matter."""

    belief: GaussianBelief
    system: np.ndarray
    curvature: np.ndarray


class CostSearch(GuidedSearch[CostEstimate]):
    """Finds a cost for each harm, by asking about the two whose ratio matters most to the rule.

    Parameters
    ----------
    problem : DecisionProblem
    max_questions : int, default=30
    seed : int, default=0
        It varies the first question, and which system is shown first.
    stop_within : float or None, default=0.03
        Stop, after five questions or more, when the probability that the rule's regret is above
        this share is less than 5%. With None, all the questions are asked.
    constraints : Constraints, default=None
        The systems shown keep to them, with the margin that their confidence calls for. A cost
        that they overrule needs no settling. Limits between groups are left out.
    known : mapping of harm to float, default=None
        Costs that are never asked about, and give their unit to the rest. A harm that is known to
        cost 0 is never traded against another.
    grave : collection of harms, default=()
        Those that the expert has marked as far worse than the rest.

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
        known: Mapping[Harm, float] | None = None,
        grave: Collection[Harm] = (),
    ) -> None:
        if stop_within is not None and not stop_within >= 0:
            raise ValueError(f"stop_within is {stop_within}. Give a share such as 0.03, or None.")
        super().__init__(max_questions, stop_within)
        self.problem, self.seed, known = problem, seed, known or {}
        self._place = {harm: place for place, harm in enumerate(problem.harms)}
        if strange := [harm for harm in (*known, *grave) if harm not in self._place]:
            raise ValueError(
                f"There is no harm {listed(strange)} here. The harms: {listed(problem.harms)}."
            )
        self.known = checked_costs(known, list(known))
        self.unknown = [harm for harm in problem.harms if harm not in known]
        self.constraints = replace(
            constraints or Constraints(), impact_ratio_at_least=None, recall_gap_at_most=None
        )
        self._curvature = Curvature.of(problem)
        self._fixed = {self._place[harm]: cost for harm, cost in self.known.items()}
        marked = [self._place[harm] for harm in grave if harm not in known]
        prior = self._curvature.prior.with_grave(marked).given(self._fixed)
        self.gap = Gap.of(problem, prior.mean)
        self._aims = problem.sample.aims(self.constraints)
        self._pairs = CostPairs(problem, self._aims, seed, self.gap)
        self.total = self._pairs.total
        most = _FOR_EACH_RATIO * (len(self.unknown) - (not any(self.known.values())))
        self.lengths = (
            Length(5, min(5 + most, 30), 0.01, enough=10),
            Length(15, min(15 + most, 45), 0.003, enough=10),
        )
        self._premises = self.known, frozenset(marked), self.constraints
        # One screen needs each of these several times.
        self._belief, self._read = Cached(prior.after, 2), Cached(self._as_evidence, 2)

    def next_question(self, answers: Sequence[Answer]) -> Question | None:
        evidence = self._evidence(answers)
        rule = self._rule(evidence)
        ranked, lately = self._ranked_pairs(rule), [each[:2] for each in evidence[-_MOST_IN_A_ROW:]]
        choices = [[pair for pair in ranked if lately.count(pair[:2]) < _MOST_IN_A_ROW], ranked]
        if len(evidence) >= _BEFORE_THE_GAP and self._owes_gap(evidence):
            choices.insert(0, [pair for pair in ranked if self._place[GAP] in pair[:2]])
        return next(filter(None, (self._best(rule, pairs, answers) for pairs in choices)), None)

    def _best(
        self, rule: _CurrentRule, ranked: _Ranked, answers: Sequence[Answer]
    ) -> Question | None:
        best, best_value = None, -1.0
        for tried, (one, other, value) in enumerate(ranked):
            if best and (value <= best_value or tried >= _PAIRS_TRIED):
                break
            mean, spread = rule.belief.log_ratio(one, other)
            if not any(each.is_evidence for each in answers):
                # People anchor on the first question, so it varies.
                mean += spread * np.random.default_rng(self.seed).uniform(-0.3, 0.3)
            tolerance = min(max(spread / 5, 0.03), 0.2)
            question = self._pairs.at_slope(rule.system, one, other, mean, tolerance, answers)
            if question is None:
                continue
            # The data may have no room for the slope, and a foregone answer teaches nothing.
            off = abs(question.log_slope(self.problem.harms[one]) - mean)
            off /= math.hypot(spread, rule.belief.blur)
            value *= math.exp(-(max(off - 0.25, 0) ** 2))
            if value > best_value:
                best, best_value = question, value
        return best

    def estimate(self, answers: Sequence[Answer]) -> CostEstimate:
        evidence = self._evidence(answers)
        belief, unit = self._belief(evidence), self.known.get(self._reference, 1.0)
        if len({answer.screen for answer in evidence}) < len(evidence) / 2:
            belief = belief._replace(covariance=_WIDER**2 * belief.covariance)
        costs, intervals = {}, {}
        for harm, place in self._place.items():
            mean, spread = belief.log_ratio(place, self._place[self._reference])
            costs[harm] = cost = self.known.get(harm, unit * math.exp(mean))
            intervals[harm] = cost * math.exp(-Z_90 * spread), cost * math.exp(Z_90 * spread)
        places = {place for answer in evidence for place in (answer.one, answer.other)}
        asked = tuple(harm for harm in self.unknown if self._place[harm] in places)
        known, decision = tuple(self.known), self.problem.decision
        return CostEstimate(costs, intervals, self._reference, asked, belief, known, decision)

    @lazy
    def _reference(self) -> Harm:
        """A known harm, a false alarm, or else the harm whose cost matters most to the rule."""
        decision = self.problem.decision
        if known := decision.reference(self.known):
            return known
        if "false_alarm" in self.unknown:
            return "false_alarm"
        prior = self._curvature.prior.given(self._fixed)
        matters = self._curvature.at(prior, prior.mean).diagonal()
        counts = [h for h in self.unknown if h != GAP and h not in sums_of(decision)]
        return max(counts or self.unknown or self.known, key=lambda h: matters[self._place[h]])

    def is_settled(self, answers: Sequence[Answer], within: float) -> bool:
        if len(evidence := self._evidence(answers)) < _FEWEST or self._owes_gap(evidence):
            return False
        rule = self._rule(evidence)
        return likely_regret(rule.curvature, rule.belief, _SURE) < within

    def tiring(self, answers: Sequence[Answer]) -> float:
        return self._belief(self._evidence(answers)).tiring

    def shortlist(self, answers: Sequence[Answer], length: int) -> dict[Harm, int]:
        """The harms whose ratios matter most, in numbers that are believed to be equally bad."""
        rule = self._rule(self._evidence(answers))
        values, log_costs = value_of_asking(rule.curvature, rule.belief), rule.belief.mean
        in_reach = np.abs(np.subtract.outer(log_costs, log_costs)) < math.log(_ROUND_COUNTS[-1] / 3)
        values = np.where(in_reach, values, -1e9)
        np.fill_diagonal(values, -np.inf)
        values[list(self._fixed)] = values[:, list(self._fixed)] = -np.inf
        places = list(np.unravel_index(np.argmax(values), values.shape))
        while len(places) < length:
            places.append(np.argmax(values[places].sum(axis=0)))
        places = np.random.default_rng([self.seed, len(answers)]).permutation(places).tolist()
        log_counts = math.log(3) + log_costs[places].max() - log_costs[places]
        nearest = np.abs(log_counts[:, None] - np.log(_ROUND_COUNTS)).argmin(axis=1)
        harms = [self.problem.harms[place] for place in places]
        return dict(zip(harms, _ROUND_COUNTS[nearest].tolist(), strict=True))

    def practice(self, turn: int) -> Question | None:
        rule = self._rule(())
        questions = (
            self._pairs.one_sided(rule.system, one, other, turn)
            for one, other, _ in self._ranked_pairs(rule)
            if self._place.get(GAP) not in (one, other)
        )
        return next(filter(None, questions), None)

    def check(
        self, answers: Sequence[Answer], number: int, estimate: Any = None
    ) -> Question | None:
        """It is about two harms that were asked about, so that its answer can be foretold."""
        belief = (estimate or self.estimate(answers)).belief
        system = self._rule_for(belief).system
        pairs = list(dict.fromkeys((each.one, each.other) for each in self._evidence(answers)))
        pairs.sort(key=lambda pair: belief.log_ratio(*pair)[1])
        side = -1 if number % 2 else 1
        for one, other in pairs[number // 2 :] + pairs[: number // 2]:
            mean, spread = belief.log_ratio(one, other)
            target = mean + side * max(math.log(2 if number < 2 else 3), Z_90 * spread + 0.3)
            question = self._pairs.at_slope(system, one, other, target, 0.1, answers)
            harm = self.problem.harms[one]
            if question and side * (question.log_slope(harm) - mean) > Z_90 * spread:
                return question
        return None

    def system(self, costs: Any) -> dict[Harm, float]:
        prices = self.problem.within(costs, self.constraints)
        return self._pairs.system(self.problem.totals(prices))

    def scale(self) -> Mapping[Harm, float]:
        decision, caps = self.problem.decision, self.constraints.bounds
        at_stake = self.problem.tally(np.zeros_like(self.problem.outcomes)).per(1).sums.sum(axis=-1)
        at_stake = at_stake[: 1 + len(decision.amounts)]  # The other measures count groups.
        one_action_for_all = np.einsum("hmta,mt->ha", decision.tables, at_stake)
        most = dict(zip(decision.harms, one_action_for_all.max(axis=1), strict=True))
        if self.gap:
            most[GAP] = min(self.gap.behind, 1 - self.gap.if_flawless, self.gap.if_flawless)
        return {
            harm: math.ceil(self.total * min(worst, caps.get(harm, worst)) - 1e-6)
            for harm, worst in most.items()
        }

    def _owes_gap(self, evidence: tuple[Evidence, ...]) -> bool:
        asked = sum(self._place.get(GAP) in (each.one, each.other) for each in evidence)
        return GAP in self.unknown and asked < _ABOUT_THE_GAP

    def _evidence(self, answers: Sequence[Answer]) -> tuple[Evidence, ...]:
        return self._read(tuple(answers))

    def _as_evidence(self, answers: Sequence[Answer]) -> tuple[Evidence, ...]:
        evidence, screen, last = [], 0, None
        for answer in answers:
            question = answer.question
            # The answers that come from one shortlist have their second system in common.
            screen, last = screen + (question.second != last), question.second
            if not isinstance(question.first, dict) or question.first.keys() != self._place.keys():
                raise ValueError("An answer is about other harms than this problem's.")
            one, other = sorted(self._place[harm] for harm in question.differing)
            if answer.is_evidence and self._askable[one, other]:
                harm = self.problem.harms[one]
                leaning = answer.leaning * (1 if harm == question.differing[0] else -1)
                evidence.append(Evidence(one, other, question.log_slope(harm), leaning, screen))
        return tuple(evidence)

    @cachedmethod(
        lambda self: self._curvature.rules,
        key=lambda self, evidence: (self._premises, evidence),
        lock=lambda _: _SHARING,
    )
    def _rule(self, evidence: tuple[Evidence, ...]) -> _CurrentRule:
        """It does not depend on the seed, so experts whose answers begin alike share the work."""
        return self._rule_for(self._belief(evidence))

    def _rule_for(self, belief: GaussianBelief) -> _CurrentRule:
        sample = self._curvature.sample
        prices = dict(zip(sample.harms, np.exp(belief.mean).tolist(), strict=True)) | self.known
        if self.constraints:
            # If no rule keeps to them, the questions still can, and `system` says so.
            with contextlib.suppress(ValueError):
                prices = sample.within(prices, self._aims)
        # The rates of small groups need every case. Other totals are only shown in round numbers.
        totals = (self.problem if self.gap else sample).totals(prices)
        log_prices = np.log([price or NOTHING for price in prices.values()])
        curvature = self._curvature.at(belief, log_prices)
        if self.gap:
            curvature = curvature + self.gap.curvature(totals, belief.mean)
            totals = self.gap.visible(totals)
        return _CurrentRule(belief, self._pairs.typical_system(totals), curvature)

    @lazy
    def _askable(self) -> np.ndarray:
        """For each harm and each later one: neither is known to be free, and one is not known."""
        known = np.array([self.known.get(harm, math.nan) for harm in self.problem.harms])
        is_open, is_free = np.isnan(known), known == 0
        return np.triu((is_open[:, None] | is_open) & ~(is_free[:, None] | is_free), 1)

    def _ranked_pairs(self, rule: _CurrentRule) -> _Ranked:
        ones, others = np.nonzero(self._askable)
        values = np.maximum(value_of_asking(rule.curvature, rule.belief)[ones, others], 0)
        best = np.argsort(-values, kind="stable")[:_MOST_PAIRS]
        return list(zip(*(each[best].tolist() for each in (ones, others, values)), strict=True))
