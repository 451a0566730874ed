"""Simulated experts, for tests, benchmarks and lessons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from elicitation.search.base import Search
from elicitation.search.questions import Answer, Choice, Question
from metrics import Confusion, RatioMetric

_OTHER = {Choice.FIRST: Choice.SECOND, Choice.SECOND: Choice.FIRST, Choice.EQUAL: Choice.EQUAL}
_TINY = 1e-300


@dataclass(frozen=True)
class SimulatedExpert:
    """Holds a hidden metric, and answers by it: exactly, unless it is given a fault.

    Its faults depend on the seed and the numbers shown, so a replay repeats them.

    Parameters
    ----------
    metric : RatioMetric, CostMetric, GainMetric or mapping of harm to cost
        A `RatioMetric` answers the searches for one ratio, and the others answer `CostSearch`.
    slip : float, default=0
        The share of answers that are flipped.
    waver : float, default=0
        The standard deviation of the log cost ratio from one question to the next.
    indifference : float, default=0
        Within this of its log cost ratio, it says "about the same".
    seed : int, default=0

    Examples
    --------
    >>> question = Question({"miss": 1, "review": 90}, {"miss": 3, "review": 10}, total=1000)
    >>> SimulatedExpert({"miss": 50, "review": 1}).choose(question).value
    'first'
    >>> SimulatedExpert({"miss": 50, "review": 1}, indifference=0.3).choose(question).value
    'equal'
    """

    metric: Any
    slip: float = 0.0
    waver: float = 0.0
    indifference: float = 0.0
    seed: int = 0

    def choose(self, question: Question) -> Choice:
        rng = np.random.default_rng([self.seed, *_fingerprint(question)])
        slips, error = rng.random() < self.slip, rng.normal(0, self.waver)
        choice = question.choice_of(self.metric)
        if (self.waver or self.indifference) and question.is_trade_off:
            gap, if_above = self._gap(question), question.with_less(question.differing[0])
            choice = if_above if gap + error > 0 else _OTHER[if_above]
            choice = Choice.EQUAL if abs(gap + error) < self.indifference else choice
        return _OTHER[choice] if slips else choice

    def take(self, search: Search[Any], earlier: Sequence[Answer] = ()) -> list[Answer]:
        """Answer a search to its end."""
        answers = list(earlier)
        while (question := search.ask(answers)) is not None:
            answers.append(Answer(question, self.choose(question)))
        return answers

    def _gap(self, question: Question) -> float:
        """The log of its own cost ratio over a trade-off's slope."""
        if isinstance(self.metric, RatioMetric):
            return math.log(max(self.metric.cost_ratio_at(question.middle), _TINY) / question.slope)
        one, other = (max(abs(stake), _TINY) for stake in question.stakes(self.metric))
        return math.log(one) - math.log(other)


def _fingerprint(question: Question) -> list[int]:
    """Whole numbers that tell a question from any other, in any unit of money."""
    if isinstance(question.first, Confusion):
        return [int(count) for count in (*question.first, *question.second)]
    harms = sorted(question.first, key=str)
    sizes = [system[harm] for system in (question.first, question.second) for harm in harms]
    return [int(f"{size:.3e}"[:5].replace(".", "")) for size in sizes]
