"""What was shown, answered and concluded. An undo is one more step, so a log only ever grows."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from elicitation.lazy import lazy
from elicitation.search.interview.conclusion import Conclusion, Elicited
from elicitation.search.interview.last_screen import Verdict
from elicitation.search.interview.shortlist import Picked
from elicitation.search.interview.stated_limits import StatedLimit
from elicitation.search.questions import Answer, Choice, Question, System
from metrics.decisions.decision import Harm


class Stage(StrEnum):
    PRACTICE = "practice"
    GRAVEST = "gravest"
    SEARCH = "search"
    WORST = "worst"
    CHECK = "check"
    SHIFT = "shift"
    LIMIT = "limit"
    CONFIRM = "confirm"


class Request(StrEnum):
    UNDO = "undo"
    FINISH = "finish"
    MORE = "more"
    SHIFT = "shift"


Response = Choice | Verdict | StatedLimit | Picked
"""What can be said to a turn."""


@dataclass(frozen=True)
class Turn:
    """A question, and its place in the interview.

    The stage gives the question's type: a `LimitQuestion` for a limit, a `Consequence` to confirm,
    a `Shortlist` for the gravest or the worst, and otherwise a `Question`. A check of whether an
    expert is still paying attention has an answer that is `foretold`.
    """

    stage: Stage
    question: Any
    foretold: Choice | None = None

    def accepts(self, choice: Response) -> bool:
        """Whether this is one of the replies that the question has."""
        if self.stage is Stage.LIMIT:
            return isinstance(choice, StatedLimit) and self.question.accepts(choice)
        if self.stage is Stage.CONFIRM:
            return choice is Choice.NEITHER or choice in self.question.systems
        if self.is_pair or not isinstance(choice, Picked):
            return self.is_pair and isinstance(choice, Choice)
        on_show = set(choice.harms) <= set(self.question.sizes)
        return on_show and (self.stage is Stage.GRAVEST or len(choice.harms) == 1)

    @property
    def is_pair(self) -> bool:
        return isinstance(self.question, Question)

    @property
    def systems(self) -> list[System]:
        """The systems that the expert judges: a pair, or the rule to sign."""
        if self.stage is Stage.CONFIRM:
            return [self.question.rule]
        return [self.question.first, self.question.second] if self.is_pair else []

    @property
    def better_system(self) -> Choice:
        """The right answer to a practice pair, in which one system does less of both harms."""
        return self.question.with_less(self.question.differing[0])


@dataclass(frozen=True)
class Reply:
    """The reply that ends an interview holds its conclusion, so the two are stored as one."""

    turn: Turn
    choice: Response
    conclusion: Conclusion | None = None

    @property
    def answer(self) -> Answer:
        """The reply to a pair of systems, as the searches take it."""
        return Answer(self.turn.question, Choice(str(self.choice)))


Step = Reply | Request


@dataclass(frozen=True)
class InterviewLog:
    """All that can be said of an interview without running a search is said here."""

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
        """The standing replies of these stages. By default, the numbered questions."""
        stages = stages or (Stage.SEARCH, Stage.WORST, Stage.CHECK, Stage.SHIFT)
        replies = (step for step in self.standing_steps if isinstance(step, Reply))
        return [reply for reply in replies if reply.turn.stage in stages]

    def then(self, step: Step) -> InterviewLog:
        return InterviewLog((*self.steps, step))

    @property
    def answered(self) -> int:
        """How many questions have been answered. The practice and undone answers do not count."""
        return len(self.replies())

    @property
    def missed_practice(self) -> list[Reply]:
        practice = self.replies(Stage.PRACTICE)
        return [reply for reply in practice if reply.choice is not reply.turn.better_system]

    @lazy
    def limits(self) -> dict[StatedLimit, Turn]:
        """Each limit, with the turn that asked for it. It replaces any earlier one on its harm."""
        latest: dict[Harm, tuple[StatedLimit, Turn]] = {}
        for reply in self.replies(Stage.LIMIT):
            if isinstance(reply.choice, StatedLimit) and reply.choice.harm is not None:
                latest[reply.choice.harm] = reply.choice, reply.turn
        return dict(latest.values())

    # Its end

    @lazy
    def conclusion(self) -> Conclusion | None:
        """That of the last reply, unless more questions have been asked for since."""
        for step in reversed(self.standing_steps):
            if isinstance(step, Reply):
                return step.conclusion
            if step in (Request.MORE, Request.SHIFT):
                break
        return None

    @property
    def finished(self) -> bool:
        return self.conclusion is not None

    @property
    def last_finished(self) -> InterviewLog | None:
        """The log as it stood when it was last finished, whatever was begun since."""
        return self if self.finished else self._finished_earlier

    @property
    def elicited(self) -> Elicited:
        if self.conclusion is None:
            raise ValueError("This interview is not finished.")
        return self.conclusion.elicited

    @property
    def conflicts(self) -> list[Reply]:
        """The answers that go against the conclusion by more than its range allows."""
        places = self.conclusion.conflicts if self.conclusion else ()
        return [step for place in places if isinstance(step := self.steps[place], Reply)]

    @property
    def failed_checks(self) -> list[Reply]:
        return [reply for reply in self.conflicts if reply.turn.stage is Stage.CHECK]

    @property
    def suggests_shift(self) -> bool:
        return self.conclusion is not None and self.conclusion.suggests_shift

    @property
    def tired(self) -> bool:
        return self.conclusion is not None and self.conclusion.tired

    @property
    def confirmed(self) -> bool | None:
        """Whether the expert signed what their answers lead to, or None if they were not asked."""
        verdicts = self.replies(Stage.CONFIRM)
        if not verdicts:
            return None
        return self.finished and verdicts[-1].choice is Verdict.SIGN

    @lazy
    def _finished_earlier(self) -> InterviewLog | None:
        # Only a request can follow the end of an interview.
        requests = [place for place, step in enumerate(self.steps) if isinstance(step, Request)]
        earlier = (InterviewLog(self.steps[:place]) for place in reversed(requests))
        return next((log for log in earlier if log.finished), None)
