"""What the present search makes of the answers in a log."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from elicitation.lazy import lazy
from elicitation.search.base import CostEstimate, Estimate, GuidedSearch, Search
from elicitation.search.interview.conclusion import Conclusion, Elicited
from elicitation.search.interview.last_screen import Verdict
from elicitation.search.interview.log import InterviewLog, Reply
from elicitation.search.interview.plan import Plan
from elicitation.search.interview.progress import Progress
from elicitation.search.interview.turns import (
    Picked,
    Stage,
    StatedLimit,
)
from elicitation.search.questions import Answer
from elicitation.search.ratio import RatioSearch
from metrics.decisions.decision import Harm
from metrics.decisions.limits import Constraints

_TIRED_FROM, _TIRED = 8, 0.72
"""After so many answers, an expert seems tired if that is more probable than this."""


@dataclass(frozen=True)
class Inference:
    plan: Plan
    log: InterviewLog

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
        return self.plan.other_search(self.default.constraints, self.progress) or self.default

    @lazy
    def estimate(self) -> Estimate | CostEstimate:
        return self.search.estimate(self.answers)

    @lazy
    def elicited(self) -> Elicited:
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
        checks, steps = self.progress.checks, self.log.standing_steps
        if not checks or len(self.log.missed_practice) > 1 or {*self.conflicts} - {checks[0]}:
            return False
        before = Inference(self.plan, InterviewLog(steps[: steps.index(checks[0])]))
        return before.estimate.conflicts_with(checks[0].answer)

    @lazy
    def answers(self) -> list[Answer]:
        return self.evidence(self.progress.insisting)

    def evidence(self, insisting: list[Reply]) -> list[Answer]:
        """Every preference as answers to pairs, but for those that `insisting` overrules."""
        answers: list[Answer] = []

        def believed() -> Mapping[Harm, float]:
            return self.default.estimate(answers).costs

        for reply in self.within_limits:
            if isinstance(reply.choice, Verdict):
                choice = reply.turn.question.as_answer(reply.choice, believed)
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
        return self.progress.inattentive or has_tired

    def conclude(self) -> Conclusion:
        """What the present search makes of the answers."""
        steps = self.log.steps
        places = tuple(place for place in self.log.standing if steps[place] in self.conflicts)
        return Conclusion(self.elicited, places, self._suggests_shift(), self.seems_tired)
