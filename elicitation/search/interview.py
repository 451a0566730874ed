"""A whole interview: the practice pair, the search, and the checks.

An interview is its plan and a log of steps, and all else is worked out from those. An undo is one
more step, so the log only ever grows.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Literal

from elicitation.search.bisection import BisectionSearch
from elicitation.search.interval import IntervalSearch
from elicitation.search.pairs import Pairs
from elicitation.search.questions import Answer, Choice, Estimate, Question, Search
from elicitation.search.ratio import SHIFTS, RatioSearch
from metrics import Boundary, LinearMetric

SearchName = Literal["bisection", "interval", "ratio"]

QUESTIONS: dict[SearchName, int] = {"bisection": 12, "interval": 28, "ratio": 20}
QUESTIONS_A_CLASS, MORE_QUESTIONS, SHIFT_QUESTIONS = 8, 4, 8
# Where along the boundary each check lies, and on which side of the estimate. F-measures weigh a
# miss more where misses are many, which is what the first check looks for.
_CHECKS = ((0.85, 1), (0.05, -1), (0.4, -1))
_SETTLED_REGRET, _SETTLED_AFTER = 0.02, 5


class Stage(StrEnum):
    PRACTICE = "practice"
    SEARCH = "search"
    CHECK = "check"
    SHIFT = "shift"


class Request(StrEnum):
    UNDO = "undo"
    FINISH = "finish"
    MORE = "more"
    SHIFT = "shift"


@dataclass(frozen=True)
class Turn:
    """A question, and its place in the interview. `leg` is the index of its boundary."""

    stage: Stage
    leg: int
    question: Question


@dataclass(frozen=True)
class Reply:
    turn: Turn
    choice: Choice

    @property
    def answer(self) -> Answer:
        return Answer(self.turn.question, self.choice)


Step = Reply | Request


@dataclass(frozen=True)
class Interview:
    """Two classes need one boundary. More need one for each class against a reference class."""

    boundaries: tuple[Boundary, ...]
    search: SearchName = "bisection"
    seed: int = 0
    steps: tuple[Step, ...] = ()
    many_classes: bool = False

    @cached_property
    def standing(self) -> list[int]:
        """The places in the log of the steps that have not been undone."""
        kept: list[int] = []
        for place, step in enumerate(self.steps):
            kept = kept[:-1] if step is Request.UNDO else [*kept, place]
        return kept

    def replies(self, *stages: Stage) -> list[Reply]:
        """The standing replies of these stages or, if none is named, of all but the practice."""
        stages = stages or (Stage.SEARCH, Stage.CHECK, Stage.SHIFT)
        steps = (self.steps[place] for place in self.standing)
        return [s for s in steps if isinstance(s, Reply) and s.turn.stage in stages]

    @cached_property
    def turn(self) -> Turn | None:
        """The question to show, or None when the interview is over."""
        stopped, _, shift_questions = self._requested
        if stopped:
            return None
        if shift_questions:
            left = shift_questions - len(self.replies(Stage.SHIFT))
            question = self._ratio_search().ask(self._answers(0)) if left > 0 else None
            return Turn(Stage.SHIFT, 0, question) if question else None
        practices = len(self.replies(Stage.PRACTICE))
        if practices == 0 or (practices == 1 and self.missed_practice):
            return Turn(Stage.PRACTICE, 0, self._pairs(0).practice(practices))
        for leg in range(len(self.boundaries)):
            if question := self._search(leg).ask(self._answers(leg, Stage.SEARCH)):
                return Turn(Stage.SEARCH, leg, question)
        return self._check()

    @property
    def expected(self) -> int:
        """About how many questions there will have been at the end, without the practice."""
        _, each, shift_questions = self._requested
        if shift_questions:
            return len(self.replies(Stage.SEARCH, Stage.CHECK)) + shift_questions
        if self.turn is None or self.turn.stage is Stage.CHECK:
            return len(self.replies(Stage.SEARCH)) + len(_CHECKS)
        return each * len(self.boundaries) + len(_CHECKS)

    @cached_property
    def estimates(self) -> tuple[Estimate, ...]:
        """One for each boundary. The checks do not feed them, unless a shift is looked for."""
        if self.replies(Stage.SHIFT):
            return (self._ratio_search().estimate(self._answers(0)),)
        legs = range(len(self.boundaries))
        return tuple(self._search(leg).estimate(self._answers(leg, Stage.SEARCH)) for leg in legs)

    @property
    def missed_practice(self) -> list[Reply]:
        """The practice answers that did not pick the system that is better on both errors."""
        practice = self.replies(Stage.PRACTICE)
        return [reply for reply in practice if reply.choice is not reply.turn.question.fewer_misses]

    @cached_property
    def conflicts(self) -> list[Reply]:
        """The answers that go against the estimate by more than its range allows."""

        def conflicting(reply: Reply) -> bool:
            estimate, question = self.estimates[reply.turn.leg], reply.turn.question
            ratio = max(estimate.metric.cost_ratio_at(question.middle), 1e-12)
            low, high = (ratio * end / estimate.cost_ratio for end in estimate.interval)
            if reply.choice is Choice.EQUAL:
                return not low / 2 < question.slope < high * 2
            return question.slope > high if reply.answer.leaning > 0 else question.slope < low

        return [reply for reply in self.replies() if conflicting(reply)]

    @property
    def failed_checks(self) -> list[Reply]:
        return [reply for reply in self.conflicts if reply.turn.stage is Stage.CHECK]

    @cached_property
    def suggests_shift(self) -> bool:
        """Whether checks failed in a way that a trade-off that shifts would explain."""
        if not (self.allows(Request.SHIFT) and self.failed_checks):
            return False
        if len(self.missed_practice) > 1:  # Then carelessness explains it better.
            return False
        return (self._ratio_search().estimate(self._answers(0)).shift or 0) >= SHIFTS

    def allows(self, request: Request) -> bool:
        stopped, _, shift_questions = self._requested
        if request is Request.UNDO:
            return bool(self.standing)
        if request is Request.FINISH:
            return self.turn is not None and self._settled
        if request is Request.MORE:  # The published search ends by its own rule.
            return self.turn is None and (
                stopped or bool(shift_questions) or self.search != "interval"
            )
        searched = self.search == "ratio" or bool(shift_questions)
        return self.turn is None and not searched and not self.many_classes

    @cached_property
    def _settled(self) -> bool:
        """Whether the estimate's rule is nearly the best one at both ends of its range."""
        if self.search == "ratio" or self._requested[2]:
            return False
        for leg, boundary in enumerate(self.boundaries):
            if len(self._answers(leg)) < _SETTLED_AFTER:
                return False
            estimate = self.estimates[leg]
            rule = boundary.best(estimate.metric).confusion
            for end in (LinearMetric.from_costs(ratio, 1) for ratio in estimate.interval):
                if end(rule) < end(boundary.upper).max() * (1 + _SETTLED_REGRET):
                    return False
        return True

    @cached_property
    def _requested(self) -> tuple[bool, int, int]:
        """Whether it was stopped, the search's questions a boundary, and those for a shift."""
        each = QUESTIONS[self.search]
        if self.many_classes and self.search == "bisection":
            each = QUESTIONS_A_CLASS
        stopped, shift_questions = False, 0
        for step in (self.steps[place] for place in self.standing):
            if step is Request.SHIFT:
                shift_questions = SHIFT_QUESTIONS
            elif step is Request.MORE and shift_questions:
                shift_questions += MORE_QUESTIONS
            elif step is Request.MORE and not stopped:
                each += math.ceil(MORE_QUESTIONS / len(self.boundaries))
            stopped = step is Request.FINISH
        return stopped, each, shift_questions

    def _check(self) -> Turn | None:
        done = len(self.replies(Stage.CHECK))
        if done >= len(_CHECKS):
            return None
        leg, (along, side) = done % len(self.boundaries), _CHECKS[done]
        pairs, estimate = self._pairs(leg), self.estimates[leg]
        place, end = pairs.place(along), estimate.interval[side > 0]
        distance = max(1.5, 1.1 * (end / estimate.cost_ratio) ** side)
        slope = estimate.metric.cost_ratio_at(place) * distance**side
        question = pairs.at_slope(slope, self._answers(leg), near=place)
        return Turn(Stage.CHECK, leg, question) if question else None

    def _answers(self, leg: int, *stages: Stage) -> list[Answer]:
        return [reply.answer for reply in self.replies(*stages) if reply.turn.leg == leg]

    def _pairs(self, leg: int) -> Pairs:
        return Pairs(self.boundaries[leg], seed=self.seed + leg)

    def _search(self, leg: int) -> Search:
        arguments = self.boundaries[leg], self._requested[1], self.seed + leg
        if self.search == "interval":  # The practice pair has shown that fewer errors are better.
            return IntervalSearch(*arguments, increasing=True)
        return (RatioSearch if self.search == "ratio" else BisectionSearch)(*arguments)

    def _ratio_search(self) -> RatioSearch:
        return RatioSearch(self.boundaries[0], len(self.steps) + 1, self.seed)
