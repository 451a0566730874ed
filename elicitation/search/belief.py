"""What the two-class searches believe before any answer, and how a belief is summed up."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from elicitation.search.answer_model import STEP, quantiles
from elicitation.search.pairs import STEEPEST, Pairs
from elicitation.search.questions import Answer, Bound, Estimate
from metrics import Boundary, LinearMetric, RatioMetric

_ANY = (-math.inf, math.inf)


def log_ratio_grid(step: float) -> np.ndarray:
    """The candidates for the log cost ratio. They reach a little past what can be asked."""
    end = math.log(STEEPEST) + 0.7
    return np.arange(-end, end, step)


def prior_centre(boundary: Boundary) -> float:
    """A log cost ratio halfway between counting every error alike and every class alike."""
    return math.log(1 / boundary.prevalence - 1) / 2


def prior(boundary: Boundary, log_ratios: np.ndarray, beyond: float, fade: float) -> np.ndarray:
    """Level from 1:1 to the classes' odds and for `beyond` more in the logarithm, then fading.

    A peak would spare a question near the centre, but cost several far from it.
    """
    centre = prior_centre(boundary)
    level_within = abs(centre) + beyond
    return expit((level_within - np.abs(log_ratios - centre)) / fade)


def agreed_range(answers: Sequence[Answer]) -> tuple[float, float]:
    """The middle half of the log ratios that every answer agrees with, or any if there are none.

    A ratio right beside an early question's slope leaves so narrow a range that the belief prefers
    a slip at that question. But someone who never contradicted themselves should not be overruled.
    """
    sides = [(math.log(a.question.slope), a.leaning) for a in answers if a.is_evidence]
    low = max((slope for slope, leaning in sides if leaning >= 0), default=math.inf)
    high = min((slope for slope, leaning in sides if leaning <= 0), default=-math.inf)
    return ((3 * low + high) / 4, (low + 3 * high) / 4) if low < high else _ANY


def bound_of(
    ratio: float, interval: tuple[float, float], askable: tuple[float, float]
) -> Bound | None:
    """On which side, if any, an estimate runs into the end of the ratios that can be asked."""
    (low, high), (lowest, highest) = interval, askable
    if high > highest and ratio > highest / 2:
        return "at least"
    if low < lowest and ratio < lowest * 2:
        return "at most"
    return None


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
    central = likely[5:-5]
    errors = np.abs(central[:, None] - likely)
    guess = central[np.argmin(np.log(errors + 0.01).sum(axis=1))]
    guess = np.clip(guess, *within)
    # A cell of the grid is the finest that is known, so the interval covers its end cells whole.
    ends = min(central[0], guess) - STEP, max(central[-1], guess) + STEP
    ratio, low, high = np.exp([guess, *ends]).tolist()
    bound = bound_of(ratio, (low, high), pairs.slopes)
    return Estimate(metric or LinearMetric.from_costs(ratio, 1), ratio, (low, high), bound)
