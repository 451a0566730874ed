"""The default search: one question a halving, and a wrong answer can be outvoted."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from elicitation.search.answer_model import STEP, AnswerModel, representatives
from elicitation.search.belief import agreed_range, log_ratio_grid, prior, summarise
from elicitation.search.ladder import LadderSearch
from elicitation.search.pairs import Pairs
from elicitation.search.questions import Answer, Choice, Estimate, Question
from metrics import Boundary

_LOG_RATIOS = log_ratio_grid(STEP)
_MODEL = AnswerModel.as_sharp_as(STEP / 2)


class BisectionSearch:
    """Binary search over the boundary's angle, for an expert with one cost ratio.

    A question is a pair of systems that are equally good at the ratio to be tested.

    Parameters
    ----------
    boundary : Boundary
    max_questions : int, default=12
    seed : int, default=0
        Decides which system comes first and, with `stop_within`, the first ratio tested.
    stop_within : float, default=None
        For people. Only round ratios are tested, and the search stops once the estimate's rule
        very likely costs at most this share more than the best one. The app uses 0.03. With None,
        it asks all its questions, ever more finely.
    total : int, default=None
        How many cases each system is shown on. By default a power of ten that leaves enough of
        the rarer class.
    aim : {"median", "information"}, default=None
        Without `stop_within`: ask at the median of the belief, or where the answer should tell
        most. By default the median, until an "about the same" leaves the median where it was.

    Examples
    --------
    >>> from elicitation import SimulatedExpert
    >>> from metrics import LinearMetric
    >>> boundary = Boundary.from_scores([0, 0, 0, 1, 0, 1, 1], range(7))
    >>> search, expert = BisectionSearch(boundary), SimulatedExpert(LinearMetric.from_costs(7, 1))
    >>> round(search.estimate(expert.take(search)).cost_ratio)
    7
    >>> len(expert.take(BisectionSearch(boundary, stop_within=0.03)))
    5
    """

    def __init__(
        self,
        boundary: Boundary,
        max_questions: int = 12,
        seed: int = 0,
        stop_within: float | None = None,
        *,
        total: int | None = None,
        aim: Literal["median", "information"] | None = None,
    ) -> None:
        if stop_within is not None and not 0 <= stop_within < 1:
            raise ValueError(
                f"stop_within is a share of the best rule's cost, but this one is {stop_within}. "
                "For 3%, give 0.03."
            )
        self.max_questions, self.stop_within, self.aim = max_questions, stop_within, aim
        self.pairs = Pairs(boundary, total, seed)
        self._ladder = LadderSearch(boundary, seed, total)

    def ask(self, answers: Sequence[Answer]) -> Question | None:
        """The next question, or None when the search is over."""
        if len(answers) >= self.max_questions:
            return None
        if self.stop_within is None:
            return self._halve(answers)
        if self._ladder.settled(answers, self.stop_within):
            return None
        return self._ladder.ask(answers)

    def estimate(self, answers: Sequence[Answer]) -> Estimate:
        """What the answers so far say."""
        if self.stop_within is not None:
            return self._ladder.estimate(answers)
        mass = self._belief(answers).sum(axis=1)
        return summarise(_LOG_RATIOS, mass, self.pairs, within=agreed_range(answers))

    def _halve(self, answers: Sequence[Answer]) -> Question | None:
        belief = self._belief(answers)
        rows = representatives(belief, 125)
        likely = _LOG_RATIOS[rows]
        target = likely[62]
        undecided = any(answer.choice is Choice.EQUAL for answer in answers)
        if self.aim == "information" or (self.aim is None and undecided):
            candidates = np.clip(likely[2::5], *np.log(self.pairs.slopes))
            told = _MODEL.information(belief[rows], likely - candidates[:, None])
            target = candidates[np.argmax(told)]
        middle_fifth = likely[75] - likely[50]
        tolerance = np.clip(middle_fifth / 4, STEP / 2, 0.05)
        return self.pairs.at_slope(math.exp(target), answers, tolerance)

    def _belief(self, answers: Sequence[Answer]) -> np.ndarray:
        telling = (answer for answer in answers if answer.is_evidence)
        evidence = ((_LOG_RATIOS - math.log(a.question.slope), a.leaning) for a in telling)
        at_first = prior(self.pairs.boundary, _LOG_RATIOS, beyond=3.5, fade=0.8)
        return _MODEL.believe(at_first, evidence)
