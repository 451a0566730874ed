"""Simulated experts, for tests, benchmarks and lessons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from elicitation.search.questions import Answer, Choice, Question, Search
from metrics import RatioMetric

_OTHER = {Choice.FIRST: Choice.SECOND, Choice.SECOND: Choice.FIRST, Choice.EQUAL: Choice.EQUAL}


@dataclass(frozen=True)
class SimulatedExpert:
    """Holds a hidden metric, and answers by it: exactly, unless it is given a fault.

    `slip` is the share of answers that are flipped. `waver` is the standard deviation of the log
    cost ratio from one question to the next. Within `indifference` of its log cost ratio, it says
    "about the same". Its faults depend on the seed and the counts, so a replay repeats them.
    """

    metric: RatioMetric
    slip: float = 0.0
    waver: float = 0.0
    indifference: float = 0.0
    seed: int = 0

    def choose(self, question: Question) -> Choice:
        rng = np.random.default_rng([self.seed, *map(int, (*question.first, *question.second))])
        slips, error = rng.random() < self.slip, rng.normal(0, self.waver)
        choice = question.choice_of(self.metric)
        if (self.waver or self.indifference) and question.is_trade_off:
            ratio = max(self.metric.cost_ratio_at(question.middle), 1e-300)
            gap = math.log(ratio / question.slope) + error
            choice = question.fewer_misses if gap > 0 else _OTHER[question.fewer_misses]
            choice = Choice.EQUAL if abs(gap) < self.indifference else choice
        return _OTHER[choice] if slips else choice

    def take(self, search: Search, earlier: Sequence[Answer] = ()) -> list[Answer]:
        """Answer a search to its end."""
        answers = list(earlier)
        while (question := search.ask(answers)) is not None:
            answers.append(Answer(question, self.choose(question)))
        return answers
