"""The course of an interview: practice, search, checks, and the consequence to confirm.

At any pair the expert may say that neither system is acceptable, and is then asked for a limit.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from elicitation.lazy import lazy
from elicitation.search.base import Length
from elicitation.search.costs import CostSearch
from elicitation.search.interview.inference import Inference
from elicitation.search.interview.last_screen import Consequence, Verdict
from elicitation.search.interview.log import InterviewLog, Reply, Request, Step
from elicitation.search.interview.plan import Preference
from elicitation.search.interview.turns import (
    LimitOption,
    LimitQuestion,
    Response,
    Shortlist,
    Stage,
    StatedLimit,
    Turn,
)
from elicitation.search.questions import Answer, Choice, Question, System, size_of
from elicitation.search.ratio import RatioSearch
from metrics import Confusion
from metrics.decisions.limits import NO_LIMITS

_CHECKS, _MOST_REFUSALS = 2, 4
_FAR_OFF = 0.1
"""Only a regret above this keeps a search going beyond its usual length."""
_ROUGHLY = 0.03
"""Once regret is very likely below this, the expert may skip the rest of a longer search."""


class Narrowing(NamedTuple):
    """An answer on a boundary, with the 90% range of the cost ratio before and after it."""

    first: Confusion
    second: Confusion
    choice: Choice
    stage: Stage
    before: tuple[float, float]
    after: tuple[float, float]

    @property
    def slope(self) -> float:
        return Question(self.first, self.second).slope


@dataclass(frozen=True)
class Interview(Inference):
    """One expert's interview, as it stands. All of it follows from a plan and a log.

    >>> from elicitation.search.interview import Plan
    >>> from metrics import Boundary
    >>> interview = Interview(Plan(Boundary.from_scores([0, 0, 0, 1, 0, 1, 1], range(7))))
    >>> interview.turn.stage.value, interview.answered, interview.finished
    ('practice', 0, False)
    """

    @property
    def finished(self) -> bool:
        return self.log.finished

    @property
    def answered(self) -> int:
        return self.log.answered

    @lazy
    def turn(self) -> Turn | None:
        """The present question, or None when the interview is over."""
        if self.finished:
            return None
        if refused := self.progress.to_follow_up:
            return Turn(Stage.LIMIT, self._limit_question(refused.systems))
        if question := self._practice_pair():
            return Turn(Stage.PRACTICE, question)
        if self.plan.gravest and self.progress.grave is None and not self.answered:
            return Turn(Stage.GRAVEST, self.plan.gravest)
        if earlier := self._earlier_limit():
            return Turn(Stage.LIMIT, earlier)
        if turn := self._attention_check() or self._search_turn() or self._check():
            return turn
        rule = self._rule_for(self.elicited.metric or self.estimate.costs)
        shown = Consequence.around(rule, self.estimate, self._rule_for, self.plan.total)
        return Turn(Stage.CONFIRM, shown)

    @lazy
    def expected(self) -> tuple[int, int]:
        """The least and the most that `answered` will be at the end.

        Setting a limit, turning down the consequence or asking for more can raise it.
        """
        answered, checks = self.answered, self._checks_left + self.attention_checks
        if self.turn is None or self.turn.stage is Stage.CONFIRM:
            return answered, answered
        # Only on a whole boundary is there sure to be a pair for each check.
        is_whole = self.plan.boundary is not None and not self.default.constraints
        sure_checks = checks if is_whole else 0
        at_least = max(self.progress.owed, self.turn.stage in (Stage.SEARCH, Stage.WORST))
        fewest = max(self._length.fewest - self._searched, at_least)
        most = max(self._length.most - self._searched, at_least)
        return answered + fewest + sure_checks, answered + most + checks

    @lazy
    def shown(self) -> list[System]:
        """The systems of every question so far, the present one included."""
        turns = [self.turn, *(reply.turn for reply in self.log.replies())]
        return [system for turn in turns if turn for system in turn.systems]

    def allows(self, request: Request) -> bool:
        if request is Request.UNDO:
            return bool(self.log.standing)
        if request is Request.MORE:
            return self.finished
        # The search for a shift cannot be cut short, and need not be asked for twice.
        if isinstance(self.search, RatioSearch):
            return False
        if request is Request.SHIFT:
            return self.finished and self.plan.boundary is not None
        if self.turn is None or self.turn.stage not in (Stage.SEARCH, Stage.WORST):
            return False
        has_enough = self._searched >= self._length.enough
        return has_enough or self.default.is_settled(self.answers, _ROUGHLY)

    def accepts(self, choice: Response) -> bool:
        """Whether this is a valid reply to the present turn."""
        if self.turn is None or not self.turn.accepts(choice):
            return False
        if isinstance(choice, StatedLimit):
            return self._can_keep_to(choice)
        if choice is Choice.NEITHER and self.turn.stage is not Stage.CONFIRM:
            refused = [turn.question for turn in self.progress.refused]
            may_refuse = self.turn.question not in refused and len(refused) < _MOST_REFUSALS
            return may_refuse and self.turn.stage is not Stage.PRACTICE
        return True

    def tightest(self, option: LimitOption) -> int:
        """The least limit that the data can support, along with the other limits."""

        def is_supported(at_most: int) -> bool:
            return self._can_keep_to(StatedLimit(option.harm, at_most))

        return bisect_left(range(math.floor(option.out_of)), True, key=is_supported)

    def with_step(self, step: Step) -> Interview:
        """The interview after a step. A reply that ends it is given the conclusion."""
        after = Interview(self.plan, self.log.then(step))
        if isinstance(step, Reply) and after.progress.has_ended:
            return Interview(self.plan, self.log.then(replace(step, conclusion=after.conclude())))
        return after

    def replay(self) -> list[Narrowing]:
        """Each answer on a boundary, up to where the interview was last finished."""
        log = self.log.last_finished or self.log

        def range_after(steps: int) -> tuple[float, float]:
            so_far = Interview(self.plan, InterviewLog(log.standing_steps[:steps]))
            return so_far.elicited.relative_costs[0].interval

        pairs = log.replies()
        starts = [place for place, step in enumerate(log.standing_steps) if step in pairs]
        ranges = [range_after(steps) for steps in (*starts, len(log.standing_steps))]
        answers = [(reply.answer, reply.turn.stage) for reply in pairs]
        return [
            Narrowing(each.question.first, each.question.second, each.choice, stage, *ends)
            for (each, stage), ends in zip(answers, pairwise(ranges), strict=True)
        ]

    @lazy
    def _length(self) -> Length:
        if self.progress.shifting:  # It asks the questions that it owes, and no more.
            return Length(0, 0)
        length = self.search.lengths[self.plan.thorough]
        # A shortlist takes longer to read than a pair, and tells more.
        return length._replace(most=length.most - 5) if self.plan.shortlist else length

    @lazy
    def _searched(self) -> int:
        """How many preferences count towards the search's length."""
        return sum(reply.turn.stage is not Stage.CHECK for reply in self.within_limits)

    def _practice_pair(self) -> Question | None:
        """Everyone gets one practice pair, and whoever misses it gets one more."""
        tries = len(self.log.replies(Stage.PRACTICE))
        is_due = tries == 0 or (tries == 1 and self.log.missed_practice)
        return self.default.practice(tries) if is_due and not self.answered else None

    def _limit_question(self, refused: list[System]) -> LimitQuestion:
        most = self.plan.unlimited.limit_options(refused, self.estimate.costs)
        least = {harm: min(size_of(harm, system) for system in refused) for harm in most}
        return LimitQuestion(tuple(LimitOption(harm, least[harm], most[harm]) for harm in most))

    def _earlier_limit(self) -> LimitQuestion | None:
        asked = [reply.turn.question for reply in self.log.replies(Stage.LIMIT)]
        return next((each for each in self.plan.earlier_limits if each not in asked), None)

    def _search_turn(self) -> Turn | None:
        search, answers = self.search, self.answers
        length, searched = self._length, self._searched
        # Once an expert tires, a run of guesses could lead far from what was found.
        if self.progress.skipping or (self.seems_tired and not self.progress.owed):
            return None
        within = length.within if searched < length.usual else _FAR_OFF
        may_stop = not self.progress.owed and searched >= length.fewest
        if may_stop and (searched >= length.most or search.is_settled(answers, within)):
            return None
        if isinstance(search, CostSearch) and self.plan.shortlist:
            return Turn(Stage.WORST, Shortlist(search.shortlist(answers, self.plan.shortlist)))
        question = search.next_question(answers)
        stage = Stage.SHIFT if self.progress.shifting else Stage.SEARCH
        return Turn(stage, question) if question else None

    @property
    def _checks_left(self) -> int:
        # Early on, the checks can clear someone who only slipped. Later they would be guesses.
        if self.progress.skipping or (self.plan.thorough and self.seems_tired):
            return 0
        return max(_CHECKS - len(self.progress.checks), 0)

    def _check(self) -> Turn | None:
        left = self._checks_left
        question = left and self.default.check(self._seen, _CHECKS - left, self.estimate)
        return Turn(Stage.CHECK, question) if question else None

    def _attention_check(self) -> Turn | None:
        """A pair with the same clear answer, whether or not the expert has changed their mind."""
        if not (left := self.attention_checks):
            return None
        search, verdict = self.default, self.progress.insisting[-1]
        before = search.estimate(self.evidence(insisting=[]))
        harm, side = verdict.turn.question.harm, 1 if verdict.choice is Verdict.LESS_HARM else -1
        changed = before.costs | {harm: before.costs[harm] * 100.0**side}
        for number in (_CHECKS * left, _CHECKS * left + 1):
            question = search.check(self._seen, number, before)
            if question and question.choice_of(before.costs) is question.choice_of(changed):
                return Turn(Stage.CHECK, question, foretold=question.choice_of(changed))
        easy = search.practice(1 + left)  # No trade-off lies on the far side of the estimate.
        return Turn(Stage.CHECK, easy, easy.with_less(easy.differing[0])) if easy else None

    @property
    def _seen(self) -> list[Answer]:
        """All that a check must not repeat, and may be about."""
        pairs = (reply for reply in self.log.replies() if reply.turn.is_pair)
        shown = [reply.answer for reply in pairs if reply.choice is not Choice.NEITHER]
        return self.answers if self.plan.shortlist else shown

    def _rule_for(self, preference: Preference) -> System:
        if isinstance(preference, Mapping):
            unpriced = {each.harm: 0.0 for each in self.elicited.relative_costs if not each.price}
            preference = {**preference, **unpriced}
        try:
            return self.plan.rule(preference, self.constraints)
        except ValueError:  # The limits were met under other costs. Show what is possible.
            return self.plan.rule(preference, NO_LIMITS)

    def _can_keep_to(self, limit: StatedLimit) -> bool:
        constraints = self.constraints_of([*self.log.limits, limit])
        try:
            self.plan.search(constraints, ()).system(self.estimate.costs)
        except ValueError:
            return False
        return True
