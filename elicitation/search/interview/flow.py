"""The course of an interview: practice, search, checks, and the consequence to confirm.

At any pair the expert may say that neither system is acceptable, and is then asked for a limit.
What differs between kinds of decision is left to a subclass.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from elicitation.lazy import lazy
from elicitation.search.interview.comparisons import Comparison, needs_practice
from elicitation.search.interview.elicited import Elicited
from elicitation.search.interview.log import InterviewLog, Reply, Request, Response, Stage, Turn
from elicitation.search.interview.progress import Progress
from elicitation.search.interview.prompts import Consequence, Limit, LimitQuestion, System, Verdict
from elicitation.search.questions import Answer, Choice

CHECKS = 2
_MOST_REFUSALS = 4


class Flow(ABC):
    always_checks = True
    """Whether a pair can be found for each check, as long as the expert sets no limit."""

    def __init__(self, log: InterviewLog) -> None:
        self.log, self.progress = log, Progress.of(log)

    @lazy
    def turn(self) -> Turn | None:
        progress = self.progress
        if progress.finished:
            return None
        if progress.to_follow_up is not None:
            return Turn(Stage.LIMIT, 0, self.follow_up(_systems_of(progress.to_follow_up)))
        if question := self._practice_pair():
            return Turn(Stage.PRACTICE, 0, question)
        if question := self._search_pair():
            return Turn(Stage.SHIFT if progress.shifting else Stage.SEARCH, 0, question)
        if self._checks_left and (question := self.check(CHECKS - self._checks_left)):
            return Turn(Stage.CHECK, 0, question)
        return Turn(Stage.CONFIRM, 0, self.consequence())

    @property
    def finished(self) -> bool:
        return self.progress.finished

    @property
    def expected(self) -> tuple[int, int]:
        answered = len(self.log.replies())
        if self.turn is None or self.turn.stage is Stage.CONFIRM:
            return answered, answered
        checks = self._checks_left
        sure_checks = checks if self.always_checks and not self.progress.limits else 0
        if self.turn.stage is Stage.CHECK:
            return answered + max(sure_checks, 1), answered + checks
        at_least = max(self.progress.owed, self.turn.stage is not Stage.LIMIT)
        fewest, most = (max(end - len(self.answers), at_least) for end in self.length)
        return answered + fewest + sure_checks, answered + most + checks

    @lazy
    def conflicts(self) -> list[Reply]:
        answered = (reply for reply in self._within_limits if reply.turn.stage is not Stage.CONFIRM)
        return [reply for reply in answered if self.is_conflict(reply)]

    @property
    def suggests_shift(self) -> bool:
        return False

    def allows(self, request: Request) -> bool:
        if request is Request.FINISH:
            return self.turn is not None and self.turn.stage is Stage.SEARCH and self.has_enough()
        return request is Request.MORE and self.finished

    def accepts(self, choice: Response) -> bool:
        if self.turn is None:
            return False
        stage, question = self.turn.stage, self.turn.question
        if stage is Stage.LIMIT:
            return isinstance(choice, Limit) and question.accepts(choice)
        if stage is Stage.CONFIRM:
            on_show = isinstance(choice, Verdict) and question.system(choice) is not None
            return on_show or choice is Choice.NEITHER
        if choice is Choice.NEITHER:
            refused = self.progress.refused
            may_refuse = question not in refused and len(refused) < _MOST_REFUSALS
            return may_refuse and stage is not Stage.PRACTICE
        return isinstance(choice, Choice)

    @lazy
    def answers(self) -> list[Answer]:
        """The search's evidence.

        Choosing a neighbour counts as one more answer, since it too can be a slip. Choosing the
        same side the second time overrules the answers that led elsewhere, unless the third choice
        turns back. The third itself overrules nothing: it ends the interview, so nothing could
        replace them.
        """
        verdicts = [reply for reply in self._within_limits if reply.turn.stage is Stage.CONFIRM]
        one_side = len({reply.choice for reply in verdicts[:3]}) == 1
        insisting = verdicts[1] if one_side and len(verdicts) > 1 else None
        answers: list[Answer] = []
        for reply in self._within_limits:
            if reply.turn.stage is Stage.CONFIRM:
                choice = self.as_answer(reply.turn.question, Verdict(str(reply.choice)), answers)
                if reply is insisting:
                    overrules = Comparison.of(choice).overrules
                    answers = [each for each in answers if not overrules(Comparison.of(each))]
                answers.append(choice)
            elif reply.turn.stage is not Stage.CHECK or self.progress.shifting:
                answers.append(reply.answer)
        return answers

    @lazy
    def _within_limits(self) -> list[Reply]:
        """A choice may have been forced by a limit that was named later. Those are left out."""
        if not self.progress.limits:
            return self.progress.preferences
        return [
            reply
            for reply in self.progress.preferences
            if all(map(self.keeps_to_limits, _systems_of(reply.turn.question)))
        ]

    def _practice_pair(self) -> Any:
        if not needs_practice(self.log) or self.log.replies():
            return None
        return self.practice(len(self.log.replies(Stage.PRACTICE)))

    def _search_pair(self) -> Any:
        if self.progress.hurried:
            return None
        fewest, most = self.length
        if self.progress.owed or len(self.answers) < fewest:
            return self.next_question(even_if_settled=True)
        return self.next_question(even_if_settled=False) if len(self.answers) < most else None

    @property
    def _checks_left(self) -> int:
        if self.progress.hurried:
            return 0
        return CHECKS - sum(reply.turn.stage is Stage.CHECK for reply in self.progress.preferences)

    @property
    @abstractmethod
    def length(self) -> tuple[int, int]:
        """The fewest and the most answers that the search takes."""

    @property
    @abstractmethod
    def elicited(self) -> Elicited: ...

    @abstractmethod
    def practice(self, tries: int) -> Any:
        """A pair in which one system is better in every way, or None if there is none."""

    @abstractmethod
    def next_question(self, even_if_settled: bool) -> Any:
        """The search's next pair, or None if it is settled or has none."""

    @abstractmethod
    def has_enough(self) -> bool:
        """Whether the expert may skip the rest of the search."""

    @abstractmethod
    def check(self, number: int) -> Any:
        """A pair whose answer the estimate foretells, or None if there is none."""

    @abstractmethod
    def is_conflict(self, reply: Reply) -> bool: ...

    @abstractmethod
    def follow_up(self, refused: Sequence[System]) -> LimitQuestion: ...

    @abstractmethod
    def keeps_to_limits(self, system: Any) -> bool: ...

    @abstractmethod
    def consequence(self) -> Consequence: ...

    @abstractmethod
    def as_answer(self, shown: Consequence, verdict: Verdict, earlier: list[Answer]) -> Answer:
        """The choice of a neighbour, as an answer to a trade-off between two harms."""


def _systems_of(question: Any) -> list[System]:
    """Those that a refusal is about."""
    if isinstance(question, Consequence):
        return [question.rule]
    return [question.first, question.second]
