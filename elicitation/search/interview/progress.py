"""Where the standing steps of a log have brought an interview."""

from __future__ import annotations

from dataclasses import dataclass, field

from elicitation.search.interview.last_screen import Verdict
from elicitation.search.interview.log import InterviewLog, Reply, Request, Stage, Turn
from elicitation.search.interview.stated_limits import NO_LIMIT
from elicitation.search.questions import Choice

_MORE_QUESTIONS, _SHIFT_QUESTIONS, _AFTER_A_NEIGHBOUR = 4, 8, 2
_MOST_DOUBTS = 3
"""An interview ends unconfirmed when its consequence has been turned down this often."""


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
    doubts: int = 0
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
            elif step.turn.stage is Stage.CONFIRM:
                progress._hear_verdict(step)
            elif step.turn.stage is not Stage.PRACTICE:
                progress._hear_choice(step)
        return progress

    @property
    def has_ended(self) -> bool:
        return self.signed or (self.doubts >= _MOST_DOUBTS and self.to_follow_up is None)

    @property
    def checks(self) -> list[Reply]:
        return [reply for reply in self.preferences if reply.turn.stage is Stage.CHECK]

    def _grant(self, request: Request) -> None:
        if request is Request.FINISH:
            self.skipping, self.owed = True, 0
            return
        self.signed, self.doubts = False, 0
        self.shifting |= request is Request.SHIFT
        self._go_on(_SHIFT_QUESTIONS if request is Request.SHIFT else _MORE_QUESTIONS)

    def _hear_verdict(self, reply: Reply) -> None:
        self.signed = reply.choice is Verdict.SIGN
        self.doubts += not self.signed
        if reply.choice is Choice.NEITHER:
            self.to_follow_up = reply.turn
        elif not self.signed:
            self.preferences.append(reply)
            self._go_on(_AFTER_A_NEIGHBOUR)

    def _hear_choice(self, reply: Reply) -> None:
        if reply.choice is Choice.NEITHER:
            self.to_follow_up = reply.turn
            self.refused.append(reply.turn)
            return
        self.preferences.append(reply)
        if reply.turn.stage is not Stage.CHECK:
            self.owed = max(self.owed - 1, 0)

    def _go_on(self, questions: int) -> None:
        self.owed, self.went_on, self.skipping = questions, True, False
