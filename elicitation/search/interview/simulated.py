"""A simulated expert's reply to every kind of turn, for tests and benchmarks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from elicitation.search.experts import SimulatedExpert
from elicitation.search.interview.interview import Interview
from elicitation.search.interview.last_screen import Consequence, Verdict
from elicitation.search.interview.log import Reply
from elicitation.search.interview.turns import (
    NO_LIMIT,
    LimitQuestion,
    Picked,
    Response,
    Shortlist,
    Stage,
    StatedLimit,
)
from elicitation.search.questions import FLAGGED, Choice, Question, System
from metrics import Confusion, Constraints
from metrics.decisions.decision import Harm

_SEEDS_APART = 2**32
_FAR_WORSE = 8
"""A harm is marked as grave if it feels this many times as bad as the median one."""
_CLEARLY_LESS = 0.05
"""Among many harms, a neighbour is chosen if it costs this much less than the rule."""


@dataclass(frozen=True)
class Interviewee:
    """Puts its limits first: a system that breaks one is never chosen. Then it asks `expert`."""

    expert: SimulatedExpert
    constraints: Constraints = field(default_factory=Constraints)

    def respond(self, interview: Interview) -> Response:
        assert interview.turn is not None
        stage, question = interview.turn.stage, interview.turn.question
        if stage is Stage.LIMIT:
            limits = self._limits(question, interview.plan.total)
            return next(filter(interview.accepts, limits), NO_LIMIT)
        if stage in (Stage.GRAVEST, Stage.WORST):
            return self._pick(question, stage, interview.answered)
        if stage is Stage.CONFIRM:
            # Its faults follow from the numbers shown, but a screen seen again is judged afresh.
            seen = len(interview.log.replies(Stage.CONFIRM))
            afresh = replace(self.expert, seed=self.expert.seed + seen * _SEEDS_APART)
            return replace(self, expert=afresh)._verdict(question)
        if stage is not Stage.PRACTICE:
            first, second = (self._allows(each, question.total) for each in interview.turn.systems)
            if first != second:
                return Choice.FIRST if first else Choice.SECOND
            if not first and interview.accepts(Choice.NEITHER):
                return Choice.NEITHER
        return self.expert.choose(question)

    def _pick(self, shortlist: Shortlist, stage: Stage, turn: int) -> Picked:
        """Each harm is felt with the expert's noise. A slip picks one harm at random."""
        rng, harms = np.random.default_rng([self.expert.seed, turn]), list(shortlist.sizes)
        felt = np.array([self._costs[harm] * size for harm, size in shortlist.sizes.items()])
        felt = felt * rng.lognormal(0, self.expert.waver / math.sqrt(2), len(harms))
        stands_out = felt >= (felt.max() if stage is Stage.WORST else _FAR_WORSE * np.median(felt))
        places = np.flatnonzero(stands_out).tolist()
        if rng.random() < self.expert.slip:
            places = [int(rng.integers(len(harms)))]
        return Picked(tuple(harms[at] for at in places[: 1 if stage is Stage.WORST else None]))

    @property
    def _costs(self) -> Mapping[Harm, float]:
        metric = self.expert.metric
        return metric if isinstance(metric, Mapping) else metric.harm_costs()

    def _allows(self, system: System, total: int) -> bool:
        if isinstance(system, Confusion):
            return bool(self.constraints.allow(system))
        caps = self.constraints.harms_at_most
        return all(system[harm] <= cap * total * (1 + 1e-9) for harm, cap in caps)

    def _limits(self, question: LimitQuestion, total: int) -> list[StatedLimit]:
        """Its limits in counts, the one that the refused systems broke the most first."""
        most: dict[Harm, float] = {h: cap * total for h, cap in self.constraints.harms_at_most}
        floor, cap = self.constraints.recall_at_least, self.constraints.flagged_at_most
        if floor is not None and (misses := question.option("miss")):
            most["miss"] = math.floor((1 - floor) * misses.out_of + 1e-9)
        if cap is not None:
            most[FLAGGED] = math.floor(cap * total + 1e-9)
        options = [option for option in question.options if option.harm in most]
        options.sort(key=lambda option: most[option.harm] - option.shown)
        return [StatedLimit(option.harm, most[option.harm]) for option in options]

    def _verdict(self, shown: Consequence) -> Response:
        if not self._allows(shown.rule, shown.total):
            return Choice.NEITHER
        for verdict, other in shown.systems.items():
            is_open = verdict is not Verdict.SIGN and self._allows(other, shown.total)
            if is_open and self._prefers(other, shown.rule):
                return verdict
        return Verdict.SIGN

    def _prefers(self, other: Any, rule: Any) -> bool:
        if isinstance(rule, Confusion):
            return self.expert.choose(Question(other, rule)) is Choice.FIRST
        costs = self._costs
        theirs, ours = (sum(cost * s[harm] for harm, cost in costs.items()) for s in (other, rule))
        return theirs < ours * (1 - _CLEARLY_LESS)


def reply_of(interview: Interview, expert: SimulatedExpert | Interviewee) -> Reply:
    """What this expert says to the present turn."""
    person = expert if isinstance(expert, Interviewee) else Interviewee(expert)
    if interview.turn is None:
        raise ValueError("This interview is over.")
    return Reply(interview.turn, person.respond(interview))


def finish(interview: Interview, expert: SimulatedExpert | Interviewee) -> Interview:
    """Answer to the end."""
    while interview.turn:
        interview = interview.with_step(reply_of(interview, expert))
    return interview
