"""What was shown, answered and concluded. An undo is one more step, so a log only ever grows."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from elicitation.lazy import lazy
from elicitation.search.interview.conclusion import Conclusion, Elicited
from elicitation.search.interview.last_screen import Verdict
from elicitation.search.interview.turns import Response, Stage, StatedLimit, Turn
from elicitation.search.questions import Answer, Choice
from metrics.decisions.decision import Harm


class Request(StrEnum):
    UNDO = "undo"
    FINISH = "finish"
    MORE = "more"
    SHIFT = "shift"


@dataclass(frozen=True)
class Reply:
    """The reply that ends an interview holds its conclusion, so the two are stored as one."""

    turn: Turn
    choice: Response
    conclusion: Conclusion | None = None

    @lazy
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
        steps = self.standing_steps
        return [step for step in steps if type(step) is Reply and step.turn.stage in stages]

    def then(self, step: Step) -> InterviewLog:
        return InterviewLog((*self.steps, step))

    @lazy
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
