"""The default search: one question a halving, and a wrong answer can be outvoted."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import expit

from elicitation.search.answer_model import STEP, AnswerModel, quantiles, representatives
from elicitation.search.pairs import STEEPEST, Pairs
from elicitation.search.questions import Answer, Choice, Estimate, Question
from metrics import Boundary, LinearMetric, RatioMetric

_END = math.log(STEEPEST) + 0.7
_LOG_RATIOS = np.arange(-_END, _END, STEP)
_MODEL = AnswerModel(sharpest=STEP / 2)
_ANY = (-math.inf, math.inf)


def prior_centre(boundary: Boundary) -> float:
    """A log cost ratio halfway between counting every error alike and every class alike."""
    return math.log(1 / boundary.prevalence - 1) / 2


def _prior(boundary: Boundary) -> np.ndarray:
    """Level from 1:1 to the classes' odds and for a factor of about 30 beyond, then fading.

    A peak would spare a question near the centre, but cost several far from it.
    """
    centre = prior_centre(boundary)
    return expit((abs(centre) + 3.5 - np.abs(_LOG_RATIOS - centre)) / 0.8)


def summarise(
    log_ratios: np.ndarray,
    mass: np.ndarray,
    pairs: Pairs,
    metric: RatioMetric | None = None,
    within: tuple[float, float] = _ANY,
) -> Estimate:
    """The best guess and the 90% interval of a belief about the cost ratio.

    When answers agree, the belief has a spike on a wide base. The median can slide off the spike,
    so the guess is the value with the least expected logarithm of its error, `within` a range.
    """
    likely = quantiles(log_ratios, mass, (np.arange(110) + 0.5) / 110)
    guess = likely[5 + np.argmin(np.log(np.abs(likely[5:-5, None] - likely) + 0.01).sum(axis=1))]
    guess = np.clip(guess, *within)
    # A cell of the grid is the finest that is known, so the interval covers its end cells whole.
    ends = min(likely[5], guess) - STEP, max(likely[-6], guess) + STEP
    ratio, low, high = np.exp([guess, *ends]).tolist()
    lowest, highest = pairs.slopes
    bound: Literal["at least", "at most"] | None = None
    if high > highest and ratio > highest / 2:
        bound = "at least"
    elif low < lowest and ratio < lowest * 2:
        bound = "at most"
    return Estimate(metric or LinearMetric.from_costs(ratio, 1), ratio, (low, high), bound)


class BisectionSearch:
    """Binary search over the boundary's angle, for an expert with one cost ratio.

    A question is a chord of the boundary whose slope is the ratio to be tested. It aims at the
    "median" of the belief, or where the answer is expected to give the most "information". The
    default is the median until an answer is "about the same", which leaves the median where it was.

    >>> from elicitation import SimulatedExpert
    >>> boundary = Boundary.from_scores([0, 0, 0, 1, 0, 1, 1], range(7))
    >>> search, expert = BisectionSearch(boundary), SimulatedExpert(LinearMetric.from_costs(7, 1))
    >>> round(search.estimate(expert.take(search)).cost_ratio)
    7
    """

    def __init__(
        self,
        boundary: Boundary,
        max_questions: int = 12,
        seed: int = 0,
        *,
        total: int | None = None,
        aim: Literal["median", "information"] | None = None,
    ) -> None:
        self.max_questions, self.aim = max_questions, aim
        self.pairs = Pairs(boundary, total, seed)
        self._prior = _prior(boundary)

    def ask(self, answers: Sequence[Answer]) -> Question | None:
        if len(answers) >= self.max_questions:
            return None
        belief = self._belief(answers)
        rows = representatives(belief, 125)
        likely = _LOG_RATIOS[rows]
        target = likely[62]
        undecided = any(answer.choice is Choice.EQUAL for answer in answers)
        if self.aim == "information" or (self.aim is None and undecided):
            candidates = np.clip(likely[2::5], *np.log(self.pairs.slopes))
            told = _MODEL.information(belief[rows], likely - candidates[:, None])
            target = candidates[np.argmax(told)]
        tolerance = np.clip((likely[75] - likely[50]) / 4, STEP / 2, 0.05)
        return self.pairs.at_slope(math.exp(target), answers, tolerance)

    def estimate(self, answers: Sequence[Answer]) -> Estimate:
        mass = self._belief(answers).sum(axis=1)
        return summarise(_LOG_RATIOS, mass, self.pairs, within=_agreed_range(answers))

    def _belief(self, answers: Sequence[Answer]) -> np.ndarray:
        trade_offs = (answer for answer in answers if answer.is_evidence)
        evidence = ((_LOG_RATIOS - math.log(a.question.slope), a.leaning) for a in trade_offs)
        return _MODEL.believe(self._prior, evidence)


def _agreed_range(answers: Sequence[Answer]) -> tuple[float, float]:
    """The middle half of the log ratios that every answer agrees with, or any if there are none.

    A ratio right beside an early question's slope leaves so narrow a range that the belief prefers
    a slip at that question. But someone who never contradicted themselves should not be overruled.
    """
    sides = [(math.log(a.question.slope), a.leaning) for a in answers if a.is_evidence]
    low = max((slope for slope, leaning in sides if leaning >= 0), default=math.inf)
    high = min((slope for slope, leaning in sides if leaning <= 0), default=-math.inf)
    return ((3 * low + high) / 4, (low + 3 * high) / 4) if low < high else _ANY
