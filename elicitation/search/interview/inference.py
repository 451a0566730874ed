"""How a log is read: where its steps have brought the interview, and what its answers say."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from elicitation.lazy import lazy
from elicitation.search.base import CostEstimate, Estimate, GuidedSearch, Search
from elicitation.search.interval import IntervalSearch
from elicitation.search.interview.conclusion import Conclusion, Elicited
from elicitation.search.interview.last_screen import Verdict
from elicitation.search.interview.log import InterviewLog, Reply, Request
from elicitation.search.interview.plan import Plan
from elicitation.search.interview.turns import NO_LIMIT, Picked, Stage, StatedLimit, Turn
from elicitation.search.questions import Answer, Choice
from elicitation.search.ratio import RatioSearch
from metrics.decisions.decision import Harm
from metrics.decisions.limits import Constraints

_MORE_QUESTIONS, _SHIFT_QUESTIONS, _AFTER_A_NEIGHBOUR, _AFTER_INSISTING = 4, 8, 2, 5
_ATTENTION_CHECKS, _ATTENTION_CHECKS_IF_TIRED = 6, 10
"""Someone who guesses passes the first number once in 64 times, and the second once in 1,024."""
_MOST_DOUBTS = 3
"""An interview ends unconfirmed when its consequence has been turned down this often."""
_TIRED_FROM, _TIRED = 8, 0.72
"""After so many answers, an expert seems tired if that is more probable than this."""


@dataclass
class Progress:
    preferences: list[Reply] = field(default_factory=list)
    """The answers to pairs, and the choices of a neighbour, in the order given."""
    refused: list[Turn] = field(default_factory=list)
    """The pairs of which neither system was acceptable."""
    to_follow_up: Turn | None = None
    """What has just been refused, until the expert has said why."""
    owed: int = 0
    """How many more questions to ask, even if the search is settled."""
    went_on: bool = False
    """Whether the search was taken up again after its end."""
    shifting: bool = False
    """Whether the expert asked for the questions on a trade-off that shifts."""
    skipping: bool = False
    """Whether they asked to skip to the last screen."""
    grave: tuple[Harm, ...] | None = None
    """The harms that they marked as far worse than the rest, once they have been asked."""
    doubts: list[Reply] = field(default_factory=list)
    """The times that they have turned down the consequence, since they last asked for more."""
    insisting: list[Reply] = field(default_factory=list)
    """The choices of a neighbour that overrule the answers which led elsewhere."""
    checks_passed: int | None = None
    """While the last of those is being put to the test, the checks of attention passed so far."""
    inattentive: bool = False
    signed: bool = False

    @classmethod
    def of(cls, log: InterviewLog) -> Progress:
        progress = cls()
        for step in log.standing_steps:
            if isinstance(step, Request):
                progress._grant(step)
            elif step.turn.stage is Stage.LIMIT:
                progress.to_follow_up = None
                progress.skipping &= step.choice == NO_LIMIT
            elif isinstance(step.choice, Picked) and step.turn.stage is Stage.GRAVEST:
                progress.grave = step.choice.harms
            elif step.turn.stage is Stage.CONFIRM:
                progress._hear_verdict(step)
            elif step.turn.stage is not Stage.PRACTICE:
                progress._hear_choice(step)
        return progress

    @property
    def has_ended(self) -> bool:
        return self.signed or (len(self.doubts) >= _MOST_DOUBTS and self.to_follow_up is None)

    @property
    def checks(self) -> list[Reply]:
        """Those that every interview has. The checks of attention are not among them."""
        checks = (reply for reply in self.preferences if reply.turn.stage is Stage.CHECK)
        return [reply for reply in checks if reply.turn.foretold is None]

    def _grant(self, request: Request) -> None:
        if request is Request.FINISH:
            self.skipping, self.owed = True, 0
            return
        self.signed, self.doubts, self.inattentive, self.checks_passed = False, [], False, None
        self.shifting |= request is Request.SHIFT
        self._go_on(_SHIFT_QUESTIONS if request is Request.SHIFT else _MORE_QUESTIONS)

    def _hear_verdict(self, reply: Reply) -> None:
        self.signed, self.checks_passed = reply.choice is Verdict.SIGN, None
        if self.signed:
            return
        self.doubts.append(reply)
        if reply.choice is Choice.NEITHER:
            self.to_follow_up = reply.turn
            return
        self.preferences.append(reply)
        self._go_on(_AFTER_A_NEIGHBOUR)
        # One choice of a neighbour may be a slip, and counts as one more answer. The same side a
        # second time overrules, unless a check of attention fails or the third choice turns back.
        sides = [each.choice for each in self.doubts]
        if sides == [reply.choice] * 2:
            self.insisting.append(reply)
            self.checks_passed, self.owed = 0, _AFTER_INSISTING
        elif len(sides) == _MOST_DOUBTS and reply.choice != sides[0]:
            self._stop_insisting()

    def _hear_choice(self, reply: Reply) -> None:
        if reply.choice is Choice.NEITHER:
            self.to_follow_up = reply.turn
            self.refused.append(reply.turn)
            return
        self.preferences.append(reply)
        if reply.turn.stage is not Stage.CHECK:
            self.owed, self.checks_passed = max(self.owed - 1, 0), None
        elif reply.choice is reply.turn.foretold:
            self.checks_passed = (self.checks_passed or 0) + 1
        elif reply.turn.foretold:
            self._stop_insisting()
            self.inattentive, self.skipping, self.owed, self.checks_passed = True, True, 0, None

    def _stop_insisting(self) -> None:
        self.insisting = [reply for reply in self.insisting if reply not in self.doubts]

    def _go_on(self, questions: int) -> None:
        self.owed, self.went_on, self.skipping = questions, True, False


@dataclass(frozen=True)
class Inference:
    """What the plan's search makes of the answers in a log."""

    plan: Plan
    log: InterviewLog = field(default_factory=InterviewLog)

    @lazy
    def progress(self) -> Progress:
        return Progress.of(self.log)

    @lazy
    def constraints(self) -> Constraints:
        return self.constraints_of(self.log.limits)

    def constraints_of(self, limits: Iterable[StatedLimit]) -> Constraints:
        most = {limit.harm: limit.at_most for limit in limits if limit.harm is not None}
        return self.plan.unlimited.as_constraints(most)

    @lazy
    def default(self) -> GuidedSearch[Any]:
        """The default search within the expert's limits, which makes the practice and checks."""
        return self.plan.search(self.constraints, self.progress.grave or ())

    @lazy
    def search(self) -> Search[Any]:
        """The search that asks and estimates."""
        plan, aims, progress = self.plan, self.default.constraints, self.progress
        if plan.boundary is None:
            return self.default
        if plan.method == "ratio" or progress.shifting:
            return RatioSearch(plan.boundary, seed=plan.seed, constraints=aims)
        # The published search can neither keep to a limit nor go on after its end.
        if plan.method == "interval" and not (aims or progress.went_on):
            return IntervalSearch(plan.boundary, seed=plan.seed, increasing=True)
        return self.default

    @lazy
    def estimate(self) -> Estimate | CostEstimate:
        return self.search.estimate(self.answers)

    @lazy
    def elicited(self) -> Elicited:
        """The stored conclusion or, until there is one, what the answers so far say."""
        return self.log.elicited if self.log.finished else self._elicited_now()

    def _elicited_now(self) -> Elicited:
        asked = {harm for answer in self.answers for harm in answer.question.differing}
        return Elicited.of(self.estimate, asked, self.constraints)

    @lazy
    def conflicts(self) -> list[Reply]:
        """The answers that go against the estimate by more than its range allows."""
        pairs = (reply for reply in self.within_limits if reply.turn.is_pair)
        return [reply for reply in pairs if self.estimate.conflicts_with(reply.answer)]

    def _suggests_shift(self) -> bool:
        """The first check looks for a shift. Other conflicts point to carelessness instead."""
        if self.plan.boundary is None or isinstance(self.search, RatioSearch):
            return False
        checks = self.progress.checks
        if not checks or len(self.log.missed_practice) > 1 or {*self.conflicts} - {checks[0]}:
            return False
        return self._before(checks[0]).estimate.conflicts_with(checks[0].answer)

    def _before(self, reply: Reply) -> Inference:
        earlier = takewhile(lambda step: step is not reply, self.log.standing_steps)
        return Inference(self.plan, InterviewLog(tuple(earlier)))

    @lazy
    def answers(self) -> list[Answer]:
        return self.evidence(self.progress.insisting)

    def evidence(self, insisting: list[Reply]) -> list[Answer]:
        """Every preference as answers to pairs, but for those that `insisting` overrules."""
        answers: list[Answer] = []
        for reply in self.within_limits:
            if isinstance(reply.choice, Verdict):
                choice = reply.turn.question.as_answer(reply.choice, self.default.estimate(answers))
                if reply in insisting:
                    answers = [each for each in answers if not choice.overrules(each)]
                answers.append(choice)
            elif isinstance(reply.choice, Picked):
                answers += reply.turn.question.as_answers(reply.choice, self.plan.scale)
            else:
                answers.append(reply.answer)
        return answers

    @lazy
    def within_limits(self) -> list[Reply]:
        """The preferences, but for those that a limit named later may have forced."""
        limits, steps = self.log.limits, self.log.standing_steps
        if not limits:
            return self.progress.preferences
        since_the_last = steps[steps.index(self.log.replies(Stage.LIMIT)[-1]) :]
        return [
            reply
            for reply in self.progress.preferences
            if reply in since_the_last
            or all(limit.allows(system) for limit in limits for system in reply.turn.systems)
        ]

    @lazy
    def seems_tired(self) -> bool:
        """Whether the answers have stopped hanging together, though the earlier ones did."""
        has_tired = self.log.answered >= _TIRED_FROM and self.default.tiring(self.answers) > _TIRED
        # A lucky run of guesses after the last screen does not clear them, but insisting can.
        was_tired = self._doubted_when_tired and not self.progress.insisting
        return self.progress.inattentive or has_tired or was_tired

    @lazy
    def _doubted_when_tired(self) -> bool:
        doubts = self.progress.doubts
        return bool(doubts) and self._before(doubts[0]).seems_tired

    @lazy
    def attention_checks(self) -> int:
        """How many the expert has still to pass, for their insisting to overrule their answers."""
        if (passed := self.progress.checks_passed) is None:
            return 0
        may_be_tired = self.plan.thorough or self._doubted_when_tired
        return max((_ATTENTION_CHECKS_IF_TIRED if may_be_tired else _ATTENTION_CHECKS) - passed, 0)

    def conclude(self) -> Conclusion:
        """What the present search makes of the answers."""
        steps = self.log.steps
        places = tuple(place for place in self.log.standing if steps[place] in self.conflicts)
        return Conclusion(self._elicited_now(), places, self._suggests_shift(), self.seems_tired)
