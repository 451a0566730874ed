"""A choice between two systems, read in the same way for every kind of decision."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from elicitation.search.interview.log import InterviewLog, Reply, Stage, Turn
from elicitation.search.interview.prompts import System
from elicitation.search.questions import Answer, Choice, Estimate
from metrics import Confusion
from metrics.decisions.limits import Harm


def amounts(system: System) -> Mapping[Harm, float]:
    """How much there is of each harm."""
    if isinstance(system, Confusion):
        return {"miss": system.fn, "false_alarm": system.fp}
    return system


class Comparison(NamedTuple):
    """One `harm` is worse than `slope` of `against` (leaning 1), less bad (−1), or as bad (0)."""

    harm: Harm
    against: Harm
    slope: float
    leaning: int

    @classmethod
    def of(cls, answer: Answer) -> Comparison:
        """From an answer to a trade-off between two harms."""
        first, second = amounts(answer.question.first), amounts(answer.question.second)
        harm, against = (each for each in first if first[each] != second[each])
        slope = (first[against] - second[against]) / (second[harm] - first[harm])
        spares_harm = Choice.FIRST if first[harm] < second[harm] else Choice.SECOND
        if answer.choice is Choice.EQUAL:
            return cls(harm, against, slope, 0)
        return cls(harm, against, slope, 1 if answer.choice is spares_harm else -1)

    def goes_against(self, low: float, high: float) -> bool:
        """Whether it is at odds with a ratio in this range."""
        if self.leaning == 0:
            return not low / 2 < self.slope < high * 2
        return self.slope > high if self.leaning > 0 else self.slope < low

    def overrules(self, earlier: Comparison) -> bool:
        """Whether this choice leaves no ratio that the earlier one agrees with."""
        if (self.harm, self.against) != (earlier.harm, earlier.against):
            return False
        goes_past = self.leaning * (self.slope - earlier.slope) >= 0
        return earlier.leaning != self.leaning and goes_past


def conflicts_with(estimate: Estimate, reply: Reply) -> bool:
    """Whether an answer goes against an estimate by more than its range allows."""
    ratio_there = max(estimate.metric.cost_ratio_at(reply.turn.question.middle), 1e-12)
    low, high = (ratio_there * end / estimate.cost_ratio for end in estimate.interval)
    return Comparison.of(reply.answer).goes_against(low, high)


def better_system(turn: Turn) -> Choice:
    """The right answer to a practice pair, in which one system has less of every harm."""
    first, second = amounts(turn.question.first), amounts(turn.question.second)
    return Choice.FIRST if sum(first.values()) < sum(second.values()) else Choice.SECOND


def missed_practice(log: InterviewLog) -> list[Reply]:
    practice = log.replies(Stage.PRACTICE)
    return [reply for reply in practice if reply.choice is not better_system(reply.turn)]


def needs_practice(log: InterviewLog) -> bool:
    """Everyone gets one practice pair, and whoever misses it gets one more."""
    done = len(log.replies(Stage.PRACTICE))
    return done == 0 or (done == 1 and bool(missed_practice(log)))
