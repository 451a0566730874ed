"""The search for an expert whose trade-off shifts along the boundary, as F1's does.

Every increasing metric of the family ranks systems as gain / (gain + loss) does, where
gain = r₁·TP + TN and loss = r₀·FN + FP. So it has two free numbers: the cost ratio r₀ near a
perfect system, and r₁ near one that is always wrong. They are equal for a linear metric, and Fβ
has r₀ = β² and r₁ = ∞. Between them the cost ratio is (r₀·gain + r₁·loss) / (gain + loss).
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import logit

from elicitation.lazy import Cached
from elicitation.search.base import Estimate, Length, Search
from elicitation.search.grid_belief import (
    STEP,
    AnswerModel,
    GridBelief,
    prior_centre,
    representatives,
    summarise,
)
from elicitation.search.pairs import Pairs
from elicitation.search.questions import Answer, Question
from metrics import Boundary, Confusion, RatioMetric, Weights
from metrics.decisions.limits import Constraints

SHIFTS = 0.5
"""One cost ratio is taken to be enough unless a shift is at least this probable."""

_ON_A_LINE, _ON_THE_PLANE, _ENDLESS = 2000, 46368, 16.0
_PRIOR_SCALE, _SHARPEST = 1.4, 0.015
_MODEL = AnswerModel.as_sharp_as(_SHARPEST)


@cache
def _candidates() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """log r₀ and log r₁ around the prior's centre, and the prior. The linear ones come first."""
    line = _PRIOR_SCALE * logit((np.arange(_ON_A_LINE) + 0.5) / _ON_A_LINE)
    # A Fibonacci lattice covers the plane evenly, without random numbers.
    index = np.arange(_ON_THE_PLANE)
    x, y = (logit((index * step % _ON_THE_PLANE + 0.5) / _ON_THE_PLANE) for step in (1, 28657))
    kinds = [
        (line, line, 0.35),
        (line - 1, np.full_like(line, _ENDLESS), 0.15),  # Fβ and Jaccard
        (line + 1, np.full_like(line, -_ENDLESS), 0.05),  # the same for the negative class
        (np.array([-_ENDLESS, _ENDLESS]), np.array([_ENDLESS, -_ENDLESS]), 0.03),  # precision, NPV
        (_PRIOR_SCALE * x, _PRIOR_SCALE * y, 0.42),
    ]
    columns = [(r0, r1, np.full(len(r0), mass / len(r0))) for r0, r1, mass in kinds]
    near_perfect, near_worst, prior = map(np.concatenate, zip(*columns, strict=True))
    return near_perfect, near_worst, prior


class RatioSearch(Search[Estimate]):
    """Finds any increasing metric of the family, and says whether one cost ratio is enough.

    It uses all the answers that it is given, so it can carry on from another search's.

    Parameters
    ----------
    boundary : Boundary
    max_questions : int, default=20
    seed : int, default=0
        Decides which system of a pair comes first.
    total : int, default=None
        How many cases each system is shown on. By default a power of ten.
    constraints : Constraints, default=None
        A floor on recall or a cap on the share flagged, which every system shown keeps to.

    Examples
    --------
    >>> from elicitation import SimulatedExpert
    >>> from metrics import named_metric
    >>> boundary = Boundary.from_scores([0, 0, 0, 1, 0, 1, 1], range(7))
    >>> search = RatioSearch(boundary, max_questions=10)
    >>> search.estimate(SimulatedExpert(named_metric("f1")).take(search)).metric.is_linear
    False
    """

    lengths = Length(20, 20), Length(20, 20)

    def __init__(
        self,
        boundary: Boundary,
        max_questions: int = 20,
        seed: int = 0,
        *,
        total: int | None = None,
        constraints: Constraints | None = None,
    ) -> None:
        super().__init__(max_questions)
        self.pairs = Pairs(boundary, total, seed, constraints or Constraints())
        *log_ratios, self._prior = _candidates()
        self._r0, self._r1 = np.exp(np.array(log_ratios) + prior_centre(boundary))
        along, depth = np.meshgrid([0.03, 0.1, 0.25, 0.45, 0.65, 0.85], [0, 0.1, 0.4])
        self.places = self.pairs.place(along.ravel(), depth.ravel())
        self._belief = Cached(self._belief_after, 2)

    def next_question(self, answers: Sequence[Answer]) -> Question | None:
        belief = self._belief(_evidence(answers))
        rows = representatives(belief.mass, 150)

        def best_three(aims: list[tuple[Confusion, float]]) -> list[Question]:
            """Of the questions at these places and quantiles of the belief, the most telling."""
            pool = []
            for place, level in aims:
                local = self._log_ratios(place, rows)
                low, target, high = np.quantile(local, [0.3, level, 0.7])
                tolerance = np.clip((high - low) / 8, STEP, 0.05)
                if question := self.pairs.at_slope(math.exp(target), answers, tolerance, place):
                    pool.append(question)
            gaps = np.reshape([self._gaps(question, rows) for question in pool], (-1, len(rows)))
            told = belief.information(rows, gaps)
            return [pool[i] for i in np.argsort(-told, kind="stable")[:3]]

        # A long chord does not fit where it was aimed, so aim again from where it landed.
        rough = best_three([(self.places[i], 0.5) for i in range(len(self.places.tp))])
        fine = best_three([(q.middle, level) for q in rough for level in (0.1, 0.3, 0.5, 0.7, 0.9)])
        return fine[0] if fine else None

    def estimate(self, answers: Sequence[Answer]) -> Estimate:
        evidence = _evidence(answers)
        mass, askable = self._belief(evidence).mass, self.pairs.slopes
        shift = float(mass[_ON_A_LINE:].sum())
        if shift < SHIFTS:
            linear = summarise(np.log(self._r0[:_ON_A_LINE]), mass[:_ON_A_LINE], askable)
            return replace(linear, shift=shift)
        # Where some metrics fit every answer, the expert is not overruled in favour of a blur.
        fits = np.ones(len(mass), dtype=bool)
        for answer in evidence:
            fits &= answer.leaning * self._gaps(answer.question) >= -2 * _SHARPEST
        shifting, fitting = mass[_ON_A_LINE:], (mass * fits)[_ON_A_LINE:]
        # Of the likely metrics, take the one whose trade-offs are nearest to all the others'.
        rows = _ON_A_LINE + representatives(fitting if fitting.any() else shifting, 150)
        local = self._log_ratios(self.places[:, None], rows)
        off_centre = np.abs(local - np.median(local, axis=1)[:, None])
        central = rows[np.argmin(off_centre.sum(axis=0))]
        metric = _metric(self._r0[central], self._r1[central])
        best = self.pairs.boundary.best(metric).confusion
        return replace(summarise(self._log_ratios(best), mass, askable, metric), shift=shift)

    def _log_ratios(self, at: Confusion, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        r0, r1 = self._r0[rows], self._r1[rows]
        gain, loss = r1 * at.tp + at.tn, r0 * at.fn + at.fp
        return np.log((r0 * gain + r1 * loss) / (gain + loss))

    def _gaps(self, question: Question, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        # Level lines are straight, so the one through the pair's middle says which end is better.
        return self._log_ratios(question.middle, rows) - math.log(question.slope)

    def _belief_after(self, evidence: tuple[Answer, ...]) -> GridBelief:
        """The belief before the last answer is usually still in the cache."""
        if not evidence:
            return _MODEL.prior(self._prior)
        last = evidence[-1]
        return self._belief(evidence[:-1]).after(self._gaps(last.question), last.leaning)


def _evidence(answers: Sequence[Answer]) -> tuple[Answer, ...]:
    return tuple(answer for answer in answers if answer.is_evidence)


def _metric(r0: float, r1: float) -> RatioMetric:
    tp, tn, fn, fp = r1 / max(r1, 1), 1 / max(r1, 1), r0 / max(r0, 1), 1 / max(r0, 1)
    return RatioMetric(Weights(tp=tp, tn=tn), Weights(tp, fp, fn, tn))
