"""The search of the plain study: each answer halves the range, and a wrong one can be outvoted."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from elicitation.lazy import lazy
from elicitation.search.base import Estimate, GuidedSearch, Length
from elicitation.search.grid_belief import (
    STEP,
    AnswerModel,
    Grid,
    GridBelief,
    Leanings,
    prior_centre,
    representatives,
    summarise,
)
from elicitation.search.limits import best_within
from elicitation.search.pairs import Pairs
from elicitation.search.questions import FLAGGED, Answer, Choice, Question, System
from elicitation.search.round_ratios import FEWEST_QUESTIONS, RoundRatios, agreed_range
from metrics import Boundary, Confusion, LinearMetric, RatioMetric
from metrics.decisions.decision import Harm
from metrics.decisions.limits import NO_LIMITS, Constraints

MOST_QUESTIONS, STOP_WITHIN = 12, 0.06
"""What the app's plain interview uses."""
_LIKELY_AT_MOST = 4
"""With a normal error in the log ratio, regret is below four times its mean in 95% of cases."""
_FINE = Grid(STEP, beyond=3.5, fade=0.8, model=AnswerModel.as_sharp_as(STEP / 2))
_round_ratios = lru_cache(128)(RoundRatios)


class BisectionSearch(GuidedSearch[Estimate]):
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
        very likely costs at most this share more than the best one. The app uses 0.06, and two
        checks. With None, it asks all its questions, ever more finely.
    total : int, default=None
        How many cases each system is shown on. By default a power of ten that leaves enough of
        the rarer class.
    aim : {"median", "information"}, default=None
        Without `stop_within`: ask at the median of the belief, or where the answer should tell
        most. By default the median, until an "about the same" leaves the median where it was.
    constraints : Constraints, default=None
        A floor on recall or a cap on the share flagged, which every system shown keeps to.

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

    lengths = Length(FEWEST_QUESTIONS, MOST_QUESTIONS, STOP_WITHIN, usual=9), Length(10, 20, 0.01)

    def __init__(
        self,
        boundary: Boundary,
        max_questions: int = 12,
        seed: int = 0,
        stop_within: float | None = None,
        *,
        total: int | None = None,
        aim: Literal["median", "information"] | None = None,
        constraints: Constraints | None = None,
    ) -> None:
        if stop_within is not None and not 0 <= stop_within < 1:
            raise ValueError(
                f"stop_within is a share of the best rule's cost, but this one is {stop_within}. "
                "For 3%, give 0.03."
            )
        super().__init__(max_questions, stop_within)
        self.boundary, self.seed, self.aim = boundary, seed, aim
        self.constraints = constraints or NO_LIMITS
        self.pairs = Pairs(boundary, total, seed, self.constraints)
        self.total = self.pairs.total
        self._given_total = total

    @lazy
    def _round(self) -> RoundRatios:
        return _round_ratios(self.boundary, self._given_total, self.constraints)

    def next_question(self, answers: Sequence[Answer]) -> Question | None:
        if self.stop_within is not None:
            return self._round.question(_leanings(answers), answers, self.seed)
        belief = self._fine_belief(answers)
        rows = representatives(belief.mass, 125)
        likely = _FINE.log_ratios[rows]
        target = likely[62]
        undecided = any(answer.choice is Choice.EQUAL for answer in answers)
        if self.aim == "information" or (self.aim is None and undecided):
            candidates = np.clip(likely[2::5], *np.log(self.pairs.slopes))
            target = candidates[np.argmax(belief.information(rows, likely - candidates[:, None]))]
        middle_fifth = likely[75] - likely[50]
        tolerance = np.clip(middle_fifth / 4, STEP / 2, 0.05)
        return self.pairs.at_slope(math.exp(target), answers, tolerance)

    def estimate(self, answers: Sequence[Answer]) -> Estimate:
        if self.stop_within is not None:
            return self._round.estimate(_leanings(answers))[0]
        mass, agreed = self._fine_belief(answers).mass, agreed_range(_leanings(answers))
        return summarise(_FINE.log_ratios, mass, self.pairs.slopes, within=agreed)

    def _fine_belief(self, answers: Sequence[Answer]) -> GridBelief:
        return _FINE.belief(prior_centre(self.boundary), _leanings(answers))

    def is_settled(self, answers: Sequence[Answer], within: float) -> bool:
        if self.stop_within is None or len(leanings := _leanings(answers)) < FEWEST_QUESTIONS:
            return False
        return _LIKELY_AT_MOST * self._round.estimate(leanings)[1] < within

    def tiring(self, answers: Sequence[Answer]) -> float:
        return self._round.belief(_leanings(answers)).tiring

    def practice(self, turn: int) -> Question:
        return self.pairs.practice(turn)

    def check(self, answers: Sequence[Answer], number: int, estimate: Any) -> Question | None:
        return self._round.check(estimate, answers, number, self.seed)

    def system(self, costs: Mapping[Harm, float] | RatioMetric) -> Confusion:
        if not isinstance(costs, RatioMetric):
            costs = LinearMetric.from_costs(costs["miss"], costs["false_alarm"])
        return self.pairs.rounded(best_within(self.boundary, costs, self.constraints))

    def scale(self) -> Mapping[Harm, float]:
        misses, false_alarms = self._round.pairs.most_sensible()
        worst = max(self.practice(1).pair, key=lambda system: system.fn)
        return {"miss": max(misses, worst.fn), "false_alarm": max(false_alarms, worst.fp)}

    def limit_options(self, refused: Sequence[System], costs: Any) -> Mapping[Harm, float]:
        return {"miss": self.pairs.positives, FLAGGED: self.total}

    def as_constraints(self, most: Mapping[Harm, float]) -> Constraints:
        """A limit on misses is a floor on recall."""
        positives, total = self.pairs.positives, self.total
        found, flagged = positives - most.get("miss", positives), most.get(FLAGGED, total)
        return Constraints(
            flagged_at_most=flagged / total if flagged < total else None,
            recall_at_least=found / positives if found > 0 else None,
        )


def _leanings(answers: Sequence[Answer]) -> Leanings:
    return tuple((each.question.slope, each.leaning) for each in answers if each.is_evidence)
