"""An interview is a plan and a log. All else is worked out from those two."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from elicitation.lazy import lazy
from elicitation.search.interview.comparisons import amounts, missed_practice
from elicitation.search.interview.elicited import Elicited
from elicitation.search.interview.log import (
    InterviewLog,
    Reply,
    Request,
    Response,
    Stage,
    Step,
    Turn,
)
from elicitation.search.interview.prompts import System, Verdict
from metrics.decisions.limits import Harm


class Course(Protocol):
    """Where a log stands in a plan. `Interview` says what each member means."""

    @property
    def turn(self) -> Turn | None: ...
    @property
    def finished(self) -> bool: ...
    @property
    def expected(self) -> tuple[int, int]: ...
    @property
    def elicited(self) -> Elicited: ...
    @property
    def conflicts(self) -> list[Reply]: ...
    @property
    def suggests_shift(self) -> bool: ...
    def allows(self, request: Request) -> bool: ...
    def accepts(self, choice: Response) -> bool: ...


class Plan(Protocol):
    """What to ask next, and what to make of the answers."""

    @property
    def scale(self) -> Mapping[Harm, float]:
        """The most of each harm that a pair shows, unless a limit or a shift leads elsewhere."""

    def follow(self, log: InterviewLog) -> Course: ...


@dataclass(frozen=True)
class Interview:
    """One expert's interview, as it stands.

    >>> from elicitation.search.interview import RatioPlan
    >>> from metrics import Boundary
    >>> interview = Interview(RatioPlan(Boundary.from_scores([0, 0, 0, 1, 0, 1, 1], range(7))))
    >>> interview.turn.stage.value, interview.answered, interview.finished
    ('practice', 0, False)
    """

    plan: Plan
    log: InterviewLog = field(default_factory=InterviewLog)

    def with_step(self, step: Step) -> Interview:
        return Interview(self.plan, self.log.then(step))

    @property
    def turn(self) -> Turn | None:
        """What to show, or None when the interview is over."""
        return self._course.turn

    @property
    def finished(self) -> bool:
        return self._course.finished

    @property
    def last_finished(self) -> Interview | None:
        """The interview as it stood when it was last over, whatever was begun since."""
        return self if self.finished else self._finished_earlier

    @property
    def answered(self) -> int:
        """How many pairs have been answered. The practice and undone answers do not count."""
        return len(self.log.replies())

    @property
    def expected(self) -> tuple[int, int]:
        """The least and the most that `answered` will be at the end.

        Setting a limit, turning down the consequence or asking for more can raise it.
        """
        return self._course.expected

    def allows(self, request: Request) -> bool:
        if request is Request.UNDO:
            return bool(self.log.standing)
        return self._course.allows(request)

    def accepts(self, choice: Response) -> bool:
        """Whether this is a valid reply to the present turn."""
        return self._course.accepts(choice)

    @property
    def elicited(self) -> Elicited:
        """What the answers so far say. The checks do not feed it, unless a shift is looked for."""
        return self._course.elicited

    @property
    def conflicts(self) -> list[Reply]:
        """The answers that go against the estimate by more than its range allows."""
        return self._course.conflicts

    @property
    def failed_checks(self) -> list[Reply]:
        return [reply for reply in self.conflicts if reply.turn.stage is Stage.CHECK]

    @property
    def missed_practice(self) -> list[Reply]:
        """The practice answers that did not pick the system that is better in every way."""
        return missed_practice(self.log)

    @property
    def suggests_shift(self) -> bool:
        """Whether checks failed in a way that a trade-off that shifts would explain."""
        return self._course.suggests_shift

    @property
    def confirmed(self) -> bool | None:
        """Whether the expert signed what `elicited` leads to, or None if they were never asked."""
        verdicts = self.log.replies(Stage.CONFIRM)
        if not verdicts:
            return None
        return self.finished and verdicts[-1].choice is Verdict.SIGN

    @lazy
    def scale(self) -> Mapping[Harm, float]:
        """The plan's scale, or more where a pair shown so far has gone beyond it."""
        turns = [reply.turn for reply in self.log.replies()]
        if self.turn and self.turn.stage not in (Stage.LIMIT, Stage.CONFIRM):
            turns.append(self.turn)
        systems: list[System] = [self.plan.scale]
        for turn in turns:
            systems += [turn.question.first, turn.question.second]
        shown = [amounts(system) for system in systems]
        return {harm: max(each.get(harm, 0) for each in shown) for harm in self.plan.scale}

    @lazy
    def _course(self) -> Course:
        return self.plan.follow(self.log)

    @lazy
    def _finished_earlier(self) -> Interview | None:
        steps = self.log.steps
        # Only a request can follow the end of an interview.
        requests = [place for place, step in enumerate(steps) if isinstance(step, Request)]
        earlier = (Interview(self.plan, InterviewLog(steps[:place])) for place in requests[::-1])
        return next((interview for interview in earlier if interview.finished), None)
