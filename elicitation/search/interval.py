"""The search of Hiranandani, Boodaghians, Mehta and Koyejo (2019), as published."""

import math
from collections.abc import Sequence

import numpy as np

from elicitation.search.base import Estimate, Length, Search
from elicitation.search.pairs import STEEPEST, Pairs, shuffled
from elicitation.search.questions import Answer, Choice, Question
from metrics import Boundary, Confusion, LinearMetric


class IntervalSearch(Search[Estimate]):
    """Compares the boundary's points at five angles, and keeps the half around the best.

    A pair that is one system twice, is no trade-off, or has been answered is not asked. The first
    question tells an increasing metric from a decreasing one, unless `increasing` says so already.
    The interval is the range of angles that is left: it makes no allowance for a wrong answer.

    Parameters
    ----------
    boundary : Boundary
    max_questions : int, default=29
    seed : int, default=0
        Decides which system of a pair comes first.
    total : int, default=None
        How many cases each system is shown on. By default a power of ten.
    epsilon : float, default=0.02
        It stops when the range of angles is this narrow, in radians.
    increasing : bool, default=False
        Whether fewer errors are known to be better.

    Examples
    --------
    >>> from elicitation import SimulatedExpert
    >>> boundary = Boundary.from_scores([0, 0, 0, 1, 0, 1, 1], range(7))
    >>> search, expert = IntervalSearch(boundary), SimulatedExpert(LinearMetric.from_costs(7, 1))
    >>> boundary.best(search.estimate(expert.take(search)).metric).threshold
    3.0
    """

    lengths = Length(1, 28), Length(1, 28)

    def __init__(
        self,
        boundary: Boundary,
        max_questions: int = 29,
        seed: int = 0,
        *,
        total: int | None = None,
        epsilon: float = 0.02,
        increasing: bool = False,
    ) -> None:
        super().__init__(max_questions)
        self.seed, self.epsilon, self.increasing = seed, epsilon, increasing
        self.pairs = Pairs(boundary, total, seed)

    def next_question(self, answers: Sequence[Answer]) -> Question | None:
        return self._replay(answers)[2]

    def estimate(self, answers: Sequence[Answer]) -> Estimate:
        a, b, _ = self._replay(answers)
        angles = np.array([b, (a + b) / 2, a]) - math.pi * (a >= math.pi)
        tangents = np.tan(angles).clip(1 / STEEPEST, STEEPEST)
        low, ratio, high = (1 / tangents).tolist()
        return Estimate(LinearMetric.from_angle((a + b) / 2), ratio, (low, high))

    def _replay(self, answers: Sequence[Answer]) -> tuple[float, float, Question | None]:
        """The range of angles that these answers leave, and the question that would narrow it."""
        start = 0.0
        if not self.increasing:
            if not answers:  # So lopsided that only a decreasing metric takes the extra misses.
                return 0, math.pi / 2, self.pairs.at_slope(1 / STEEPEST, answers)
            start = math.pi * (answers[0].leaning < 0)
        known = {answer.question.pair: answer for answer in answers}
        a, b = start, start + math.pi / 2
        while b - a > self.epsilon:
            angles = np.linspace(a, b, 5)
            systems = [
                self.pairs.nearest(self.pairs.boundary.at_angle(t).confusion) for t in angles
            ]
            first = last = 0  # The run of angles that are equally best so far.
            for i in range(1, 5):
                rise = _rise(systems[i - 1], systems[i], known, decreasing=start > 0)
                if rise is None:
                    return a, b, shuffled(systems[i - 1], systems[i], self.seed, len(answers))
                if rise < 0:  # The metric is unimodal, so it only falls from here.
                    break
                first, last = (i if rise > 0 else first), i
            middle = int(np.clip(round((first + last) / 2), 1, 3))
            a, b = float(angles[middle - 1]), float(angles[middle + 1])
        return a, b, None


def _rise(
    before: Confusion, after: Confusion, known: dict[frozenset[Confusion], Answer], decreasing: bool
) -> int | None:
    """1 if `after` is the better system, −1 if the worse, 0 if neither, and None if not known."""
    question = Question(before, after)
    if not question.is_trade_off:
        fewer_errors = int(np.sign(before.fn + before.fp - after.fn - after.fp))
        return -fewer_errors if decreasing else fewer_errors
    if (answer := known.get(question.pair)) is None:
        return None
    if answer.leaning == 0:
        return 0
    chosen = answer.question.first if answer.choice is Choice.FIRST else answer.question.second
    return 1 if chosen == after else -1
