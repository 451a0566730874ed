"""The interview of version 0.1: a fixed number of questions for each boundary, then three checks.

Studies begun under that version still use it. It must go on asking and finding exactly the same.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from elicitation.lazy import lazy
from elicitation.search.bisection import BisectionSearch
from elicitation.search.interval import IntervalSearch
from elicitation.search.interview.comparisons import conflicts_with, missed_practice, needs_practice
from elicitation.search.interview.elicited import Elicited
from elicitation.search.interview.log import InterviewLog, Reply, Request, Response, Stage, Turn
from elicitation.search.pairs import Pairs
from elicitation.search.questions import Answer, Choice, Estimate, Search, SearchName
from elicitation.search.ratio import SHIFTS, RatioSearch
from metrics import Boundary, LinearMetric
from metrics.decisions.limits import Constraints, Harm

_QUESTIONS: dict[SearchName, int] = {"bisection": 12, "interval": 28, "ratio": 20}
_QUESTIONS_A_CLASS, _MORE_QUESTIONS, _SHIFT_QUESTIONS = 8, 4, 8
# Where along the boundary each check lies, and on which side of the estimate. F-measures weigh a
# miss more where misses are many, which is what the first check looks for.
_CHECKS = ((0.85, 1), (0.05, -1), (0.4, -1))
_SETTLED_REGRET, _SETTLED_AFTER = 0.02, 5


@dataclass(frozen=True)
class FixedPlan:
    """Two classes have one boundary. More have one for each class against a reference class.

    `harms` gives each boundary's (harm, against): what its misses and its false alarms are.
    """

    boundaries: tuple[Boundary, ...]
    harms: tuple[tuple[Harm, Harm], ...] = (("miss", "false_alarm"),)
    search: SearchName = "bisection"
    seed: int = 0

    @property
    def many_classes(self) -> bool:
        return isinstance(self.harms[0][0], tuple)

    @lazy
    def scale(self) -> Mapping[Harm, float]:
        """Its pairs may lie anywhere. Each is a `Question`, with the harms of two classes."""
        legs = [Pairs(boundary) for boundary in self.boundaries]
        return {
            "miss": max(pairs.positives for pairs in legs),
            "false_alarm": max(pairs.negatives for pairs in legs),
        }

    def follow(self, log: InterviewLog) -> _FixedCourse:
        return _FixedCourse(self, log)


class _Requested(NamedTuple):
    stopped: bool
    questions_a_leg: int
    shift_questions: int


@dataclass(frozen=True)
class _FixedCourse:
    plan: FixedPlan
    log: InterviewLog

    @lazy
    def turn(self) -> Turn | None:
        if self._requested.stopped:
            return None
        if self._requested.shift_questions:
            left = self._requested.shift_questions - len(self.log.replies(Stage.SHIFT))
            question = self._ratio_search().ask(self._answers(0)) if left > 0 else None
            return Turn(Stage.SHIFT, 0, question) if question else None
        if needs_practice(self.log):
            tries = len(self.log.replies(Stage.PRACTICE))
            return Turn(Stage.PRACTICE, 0, self._pairs(0).practice(tries))
        for leg in self._legs:
            if question := self._search(leg).ask(self._answers(leg, Stage.SEARCH)):
                return Turn(Stage.SEARCH, leg, question)
        return self._check()

    @property
    def finished(self) -> bool:
        return self.turn is None

    @property
    def expected(self) -> tuple[int, int]:
        answered = len(self.log.replies())
        if self.turn is None:
            return answered, answered
        if self._requested.shift_questions:
            most = answered - len(self.log.replies(Stage.SHIFT)) + self._requested.shift_questions
        elif self.turn.stage is Stage.CHECK:
            most = len(self.log.replies(Stage.SEARCH)) + len(_CHECKS)
        else:
            most = self._requested.questions_a_leg * len(self._legs) + len(_CHECKS)
            if self.plan.search == "interval":  # The published search ends by its own rule.
                return answered + 1, most
        return most, most

    @lazy
    def elicited(self) -> Elicited:
        asked = [bool(self._answers(leg)) for leg in self._legs]
        return Elicited.of_estimates(self._estimates, self.plan.harms, asked, Constraints())

    @lazy
    def conflicts(self) -> list[Reply]:
        replies = self.log.replies()
        return [each for each in replies if conflicts_with(self._estimates[each.turn.leg], each)]

    @lazy
    def suggests_shift(self) -> bool:
        if not self.allows(Request.SHIFT):
            return False
        if not any(reply.turn.stage is Stage.CHECK for reply in self.conflicts):
            return False
        if len(missed_practice(self.log)) > 1:  # Then carelessness explains it better.
            return False
        return (self._ratio_search().estimate(self._answers(0)).shift or 0) >= SHIFTS

    def allows(self, request: Request) -> bool:
        stopped, _, shift_questions = self._requested
        if request is Request.FINISH:
            return not self.finished and self._settled
        if request is Request.MORE:
            can_go_on = stopped or shift_questions > 0 or self.plan.search != "interval"
            return self.finished and can_go_on
        return self.finished and not self._looks_for_shift and not self.plan.many_classes

    def accepts(self, choice: Response) -> bool:
        return not self.finished and choice in (Choice.FIRST, Choice.SECOND, Choice.EQUAL)

    @property
    def _legs(self) -> range:
        return range(len(self.plan.boundaries))

    @property
    def _looks_for_shift(self) -> bool:
        return self.plan.search == "ratio" or self._requested.shift_questions > 0

    @lazy
    def _estimates(self) -> tuple[Estimate, ...]:
        if self.log.replies(Stage.SHIFT):
            return (self._ratio_search().estimate(self._answers(0)),)
        return tuple(
            self._search(leg).estimate(self._answers(leg, Stage.SEARCH)) for leg in self._legs
        )

    @lazy
    def _settled(self) -> bool:
        """Whether the estimate's rule is nearly the best one at both ends of its range."""
        if self._looks_for_shift:
            return False
        for leg, boundary in enumerate(self.plan.boundaries):
            if len(self._answers(leg)) < _SETTLED_AFTER:
                return False
            estimate = self._estimates[leg]
            rule = boundary.best(estimate.metric).confusion
            for end in (LinearMetric.from_costs(ratio, 1) for ratio in estimate.interval):
                if end(rule) < end(boundary.upper).max() * (1 + _SETTLED_REGRET):
                    return False
        return True

    @lazy
    def _requested(self) -> _Requested:
        each = _QUESTIONS[self.plan.search]
        if self.plan.many_classes and self.plan.search == "bisection":
            each = _QUESTIONS_A_CLASS
        stopped, shift_questions = False, 0
        for step in self.log.standing_steps:
            if step is Request.SHIFT:
                shift_questions = _SHIFT_QUESTIONS
            elif step is Request.MORE and shift_questions:
                shift_questions += _MORE_QUESTIONS
            elif step is Request.MORE and not stopped:
                each += math.ceil(_MORE_QUESTIONS / len(self._legs))
            stopped = step is Request.FINISH
        return _Requested(stopped, each, shift_questions)

    def _check(self) -> Turn | None:
        done = len(self.log.replies(Stage.CHECK))
        if done >= len(_CHECKS):
            return None
        leg, (along, side) = done % len(self._legs), _CHECKS[done]
        pairs, estimate = self._pairs(leg), self._estimates[leg]
        place, end = pairs.place(along), estimate.interval[side > 0]
        distance = max(1.5, 1.1 * (end / estimate.cost_ratio) ** side)
        slope = estimate.metric.cost_ratio_at(place) * distance**side
        question = pairs.at_slope(slope, self._answers(leg), near=place)
        return Turn(Stage.CHECK, leg, question) if question else None

    def _answers(self, leg: int, *stages: Stage) -> list[Answer]:
        return [reply.answer for reply in self.log.replies(*stages) if reply.turn.leg == leg]

    def _pairs(self, leg: int) -> Pairs:
        return Pairs(self.plan.boundaries[leg], seed=self.plan.seed + leg)

    def _search(self, leg: int) -> Search:
        boundary, seed = self.plan.boundaries[leg], self.plan.seed + leg
        questions = self._requested.questions_a_leg
        if self.plan.search == "interval":  # The practice has shown that fewer errors are better.
            return IntervalSearch(boundary, questions, seed, increasing=True)
        kind = RatioSearch if self.plan.search == "ratio" else BisectionSearch
        return kind(boundary, questions, seed)

    def _ratio_search(self) -> RatioSearch:
        return RatioSearch(self.plan.boundaries[0], len(self.log.steps) + 1, self.plan.seed)
