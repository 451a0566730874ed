"""Where the standing steps of a log have brought an interview."""

from __future__ import annotations

from dataclasses import dataclass, field

from elicitation.search.interview.last_screen import Verdict
from elicitation.search.interview.log import InterviewLog, Reply, Request
from elicitation.search.interview.turns import (
    NO_LIMIT,
    Picked,
    Stage,
    Turn,
)
from elicitation.search.questions import Choice
from metrics.decisions.decision import Harm

_MORE_QUESTIONS, _SHIFT_QUESTIONS, _AFTER_A_NEIGHBOUR = 4, 8, 2
_ATTENTION_CHECKS, _AFTER_INSISTING = 6, 5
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
    grave: tuple[Harm, ...] | None = None
    """The harms that they marked as far worse than the rest, once they have been asked."""
    doubts: list[Reply] = field(default_factory=list)
    """The times that they have turned down the consequence, since they last asked for more."""
    insisting: list[Reply] = field(default_factory=list)
    """The choices of a neighbour that overrule the answers which led elsewhere."""
    attention_checks: int = 0
    """How many checks they have still to pass, for the last of those to stand."""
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
        self.signed, self.doubts, self.inattentive = False, [], False
        self.shifting |= request is Request.SHIFT
        self._go_on(_SHIFT_QUESTIONS if request is Request.SHIFT else _MORE_QUESTIONS)

    def _hear_verdict(self, reply: Reply) -> None:
        self.signed, self.attention_checks = reply.choice is Verdict.SIGN, 0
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
            self.attention_checks, self.owed = _ATTENTION_CHECKS, _AFTER_INSISTING
        elif len(sides) == _MOST_DOUBTS and reply.choice != sides[0]:
            self._stop_insisting()

    def _hear_choice(self, reply: Reply) -> None:
        if reply.choice is Choice.NEITHER:
            self.to_follow_up = reply.turn
            self.refused.append(reply.turn)
            return
        self.preferences.append(reply)
        if reply.turn.stage is not Stage.CHECK:
            self.owed, self.attention_checks = max(self.owed - 1, 0), 0
        elif reply.choice is reply.turn.foretold:
            self.attention_checks -= 1
        elif reply.turn.foretold:
            self._stop_insisting()
            self.inattentive, self.skipping, self.owed, self.attention_checks = True, True, 0, 0

    def _stop_insisting(self) -> None:
        self.insisting = [reply for reply in self.insisting if reply not in self.doubts]

    def _go_on(self, questions: int) -> None:
        self.owed, self.went_on, self.skipping = questions, True, False
