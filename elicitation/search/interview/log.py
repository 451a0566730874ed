"""What was shown and answered. An undo is one more step, so a log only ever grows."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from elicitation.lazy import lazy
from elicitation.search.interview.prompts import Limit, Verdict
from elicitation.search.questions import Answer, Choice


class Stage(StrEnum):
    PRACTICE = "practice"
    SEARCH = "search"
    CHECK = "check"
    SHIFT = "shift"
    LIMIT = "limit"
    CONFIRM = "confirm"


class Request(StrEnum):
    UNDO = "undo"
    FINISH = "finish"
    MORE = "more"
    SHIFT = "shift"


Response = Choice | Verdict | Limit
"""What can be said to a turn."""


@dataclass(frozen=True)
class Turn:
    """A question, and its place in the interview. `leg` is the index of its boundary.

    The stage gives the question's type: a `LimitQuestion` for a limit, a `Consequence` to confirm,
    and otherwise a pair of systems, as a `Question` or a `CostQuestion`.
    """

    stage: Stage
    leg: int
    question: Any


@dataclass(frozen=True)
class Reply:
    turn: Turn
    choice: Response

    @property
    def answer(self) -> Answer:
        """The reply to a pair of systems, as the searches take it."""
        return Answer(self.turn.question, Choice(str(self.choice)))


Step = Reply | Request


@dataclass(frozen=True)
class InterviewLog:
    steps: tuple[Step, ...] = ()

    @lazy
    def standing(self) -> tuple[int, ...]:
        """The places in the log of the steps that have not been undone."""
        kept: list[int] = []
        for place, step in enumerate(self.steps):
            if step is Request.UNDO:
                del kept[-1:]
            else:
                kept.append(place)
        return tuple(kept)

    @lazy
    def standing_steps(self) -> tuple[Step, ...]:
        return tuple(self.steps[place] for place in self.standing)

    def replies(self, *stages: Stage) -> list[Reply]:
        """The standing replies of these stages. By default, the pairs after the practice."""
        stages = stages or (Stage.SEARCH, Stage.CHECK, Stage.SHIFT)
        replies = (step for step in self.standing_steps if isinstance(step, Reply))
        return [reply for reply in replies if reply.turn.stage in stages]

    def then(self, step: Step) -> InterviewLog:
        return InterviewLog((*self.steps, step))
