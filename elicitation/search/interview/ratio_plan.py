"""The interview about a yes-or-no decision: how many false alarms is one miss worth?"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from elicitation.lazy import lazy
from elicitation.search.interval import IntervalSearch
from elicitation.search.interview.checks import ratio_check
from elicitation.search.interview.comparisons import conflicts_with, missed_practice
from elicitation.search.interview.elicited import Elicited
from elicitation.search.interview.flow import Flow
from elicitation.search.interview.log import InterviewLog, Reply, Request, Stage
from elicitation.search.interview.prompts import Consequence, LimitOption, LimitQuestion, Verdict
from elicitation.search.ladder import FEWEST_QUESTIONS, LadderSearch
from elicitation.search.pairs import Pairs
from elicitation.search.questions import Answer, Choice, Estimate, Question, SearchName
from elicitation.search.ratio import RatioSearch
from elicitation.search.rules import best_within, rules_within
from metrics import Boundary, Confusion, LinearMetric, RatioMetric
from metrics.decisions.limits import Constraints, Harm

STOP_WITHIN, MOST_QUESTIONS = 0.03, 11
_THOROUGH_WITHIN, _THOROUGH_LENGTH = 0.01, (10, 20)
_OTHER_LENGTHS = {"interval": (1, 28), "ratio": (20, 20)}
_NEIGHBOURS = (2, 3, 5, 10, 30, 100)
"""By what factors the ratio is moved, in turn, until it gives another rule."""


@dataclass(frozen=True)
class RatioPlan:
    """`rule_for` says what the rule that would be put to work does, for a metric and limits.

    By default that is the boundary's best point. A `thorough` interview asks more questions.
    """

    boundary: Boundary
    rule_for: Callable[[RatioMetric, Constraints], Confusion] | None = None
    search: SearchName = "bisection"
    seed: int = 0
    thorough: bool = False

    @lazy
    def pairs(self) -> Pairs:
        return Pairs(self.boundary, seed=self.seed)

    @lazy
    def scale(self) -> Mapping[Harm, float]:
        pairs = LadderSearch(self.boundary).pairs.feasible
        if self.search != "bisection":
            return {"miss": pairs.positives, "false_alarm": pairs.negatives}
        worst_practice = max(pairs.practice(1).pair, key=lambda system: system.fn)
        return {
            "miss": max(pairs.window.misses, worst_practice.fn),
            "false_alarm": max(pairs.window.false_alarms, worst_practice.fp),
        }

    def follow(self, log: InterviewLog) -> _RatioFlow:
        return _RatioFlow(self, log)


class _RatioFlow(Flow):
    def __init__(self, plan: RatioPlan, log: InterviewLog) -> None:
        super().__init__(log)
        self.plan, self._pairs = plan, plan.pairs
        self._constraints = _constraints_of(self.progress.limits, self._pairs)
        self._ladder = LadderSearch(plan.boundary, plan.seed, constraints=self._constraints)

    @property
    def length(self) -> tuple[int, int]:
        if self.progress.shifting:  # It asks what it owes, and no more.
            return 0, 0
        if self._search is not self._ladder:
            return _OTHER_LENGTHS[self.plan.search]
        return _THOROUGH_LENGTH if self.plan.thorough else (FEWEST_QUESTIONS, MOST_QUESTIONS)

    @lazy
    def elicited(self) -> Elicited:
        harms, asked = [("miss", "false_alarm")], [bool(self.answers)]
        return Elicited.of_estimates([self._estimate], harms, asked, self._constraints)

    @property
    def suggests_shift(self) -> bool:
        """The first check looks for a shift. Other conflicts point to carelessness instead."""
        if not self.allows(Request.SHIFT) or len(missed_practice(self.log)) > 1:
            return False
        checks = [each for each in self.progress.preferences if each.turn.stage is Stage.CHECK]
        return bool(checks) and self.conflicts == checks[:1]

    def allows(self, request: Request) -> bool:
        if request is Request.SHIFT:
            return self.finished and not self._looks_for_shift
        return super().allows(request)

    def practice(self, tries: int) -> Question:
        return self._pairs.practice(tries)

    def next_question(self, even_if_settled: bool) -> Question | None:
        within = _THOROUGH_WITHIN if self.plan.thorough else STOP_WITHIN
        may_stop = self._search is self._ladder and not even_if_settled
        if may_stop and self._ladder.settled(self.answers, within):
            return None
        return self._search.ask(self.answers)

    def has_enough(self) -> bool:
        return not self._looks_for_shift and self._ladder.settled(self.answers, STOP_WITHIN)

    def check(self, number: int) -> Question | None:
        shown = [each.answer for each in self.log.replies() if each.choice is not Choice.NEITHER]
        return ratio_check(number, self._ladder, self._estimate, shown)

    def is_conflict(self, reply: Reply) -> bool:
        return conflicts_with(self._estimate, reply)

    def follow_up(self, refused: Sequence[Any]) -> LimitQuestion:
        boundary, total = self.plan.boundary, self._pairs.total
        under_the_cap = rules_within(boundary, replace(self._constraints, recall_at_least=None))
        over_the_floor = rules_within(boundary, replace(self._constraints, flagged_at_most=None))
        fewest_misses = (1 - under_the_cap.recall.max()) * self._pairs.positives
        fewest_flagged = over_the_floor.per(total).flagged.min()
        misses = min(system.fn for system in refused)
        flagged = min(system.flagged for system in refused)
        options = (
            LimitOption("miss", misses, math.ceil(fewest_misses - 1e-6), self._pairs.positives),
            LimitOption("flagged", flagged, math.ceil(fewest_flagged - 1e-6), total),
        )
        return LimitQuestion(options)

    def keeps_to_limits(self, system: Confusion) -> bool:
        return bool(self._constraints.allow(system))

    def consequence(self) -> Consequence:
        rule = self._outcome(self._estimate.metric)
        stricter, looser = self._neighbour(rule, side=1), self._neighbour(rule, side=-1)
        return Consequence("miss", stricter, rule, looser, self._pairs.total)

    def as_answer(self, shown: Any, verdict: Verdict, earlier: list[Answer]) -> Answer:
        return Answer(Question(shown.system(verdict), shown.rule), Choice.FIRST)

    @property
    def _looks_for_shift(self) -> bool:
        return self.plan.search == "ratio" or self.progress.shifting

    @lazy
    def _search(self) -> LadderSearch | IntervalSearch | RatioSearch:
        boundary, seed, unending = self.plan.boundary, self.plan.seed, len(self.log.steps) + 1
        if self._looks_for_shift:
            return RatioSearch(boundary, unending, seed, constraints=self._constraints)
        # The published search can neither keep to a limit nor go on, so then the ladder takes over.
        if self.plan.search == "interval" and not (self._constraints or self.progress.went_on):
            return IntervalSearch(boundary, unending, seed, increasing=True)
        return self._ladder

    @lazy
    def _estimate(self) -> Estimate:
        return self._search.estimate(self.answers)

    def _outcome(self, metric: RatioMetric) -> Confusion:
        """What a metric's rule does, in whole counts out of the same total as every pair."""
        if self.plan.rule_for:
            rule = self.plan.rule_for(metric, self._constraints)
        else:
            rule = best_within(self.plan.boundary, metric, self._constraints)
        found = round(rule.recall * self._pairs.positives)
        false_alarms = round(rule.false_alarm_rate * self._pairs.negatives)
        if self._constraints.allow(rule):  # Then rounding must not seem to break a limit.
            window = self._pairs.window_of(self._constraints)
            most_flagged = int(window.flagged)
            found = min(max(found, self._pairs.positives - int(window.misses)), most_flagged)
            false_alarms = min(false_alarms, most_flagged - found)
        return self._pairs.system(self._pairs.positives - found, false_alarms)

    def _neighbour(self, rule: Confusion, side: int) -> Confusion | None:
        """The nearest rule that only someone with a higher (1) or lower (−1) ratio would prefer."""
        ratio = self._estimate.cost_ratio
        for factor in _NEIGHBOURS:
            other = self._outcome(LinearMetric.from_costs(ratio * factor**side, 1))
            pair = Question(other, rule)
            on_that_side = side * (rule.fn - other.fn) > 0
            if on_that_side and pair.is_trade_off and side * (pair.slope - ratio) > 0:
                return other
        return None


def _constraints_of(limits: Mapping[Harm, float], pairs: Pairs) -> Constraints:
    """Limits in counts, as shares. One that allows everything is no limit."""
    found = pairs.positives - limits.get("miss", pairs.positives)
    flagged = limits.get("flagged", pairs.total)
    return Constraints(
        flagged_at_most=flagged / pairs.total if flagged < pairs.total else None,
        recall_at_least=found / pairs.positives if found > 0 else None,
    )
