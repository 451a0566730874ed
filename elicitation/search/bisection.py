"""The search of the plain study: each answer halves the range, and a wrong one can be outvoted."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from scipy.special import expit

from elicitation.search.base import Bound, Estimate, GuidedSearch, Length
from elicitation.search.checks import check_on_boundary
from elicitation.search.grid_belief import (
    STEP,
    AnswerModel,
    GridBelief,
    bound_of,
    prior_centre,
    quantiles,
    representatives,
    summarise,
)
from elicitation.search.limits import best_within, rules_within
from elicitation.search.pairs import ROUND_RATIOS, STEEPEST, Pairs, RoundPairs
from elicitation.search.questions import FLAGGED, Answer, Choice, Question, System
from metrics import Boundary, Confusion, CostMetric, LinearMetric, RatioMetric
from metrics.decisions.decision import Harm
from metrics.decisions.limits import NO_LIMITS, Constraints
from metrics.decisions.regret import regret
from metrics.decisions.tally import Tally

FEWEST_QUESTIONS, MOST_QUESTIONS, STOP_WITHIN = 5, 12, 0.06
"""What the app's plain interview uses."""
_EQUAL_COSTS = CostMetric({"miss": 1, "false_alarm": 1})
_DOUBT = 0.05
"""A search is settled when the probability of too high a regret is below this."""
_FIRST_QUESTION = (0.38, 0.62)
"""The quantiles of the prior between which the seed picks the first round ratio to test."""


class _Grid:
    """Candidates for the log cost ratio, `step` apart. They reach a little past what can be asked.

    The prior is level from 1:1 to the classes' odds and for `beyond` more, and then fades. A peak
    would spare a question near the centre, but cost several far from it.
    """

    def __init__(self, step: float, beyond: float, fade: float, model: AnswerModel) -> None:
        end = math.log(STEEPEST) + 0.7
        self.log_ratios = np.arange(-end, end, step)
        self.ratios = np.exp(self.log_ratios)
        self._beyond, self._fade, self._model = beyond, fade, model
        self.belief = lru_cache(256)(self._belief)

    def _belief(self, centre: float, leanings: tuple[tuple[float, int], ...]) -> GridBelief:
        """The belief before the last answer is usually still in the cache."""
        if leanings:
            slope, side = leanings[-1]
            gaps = self.log_ratios - math.log(slope)
            return self.belief(centre, leanings[:-1]).after([(gaps, side)])
        level_within = abs(centre) + self._beyond
        prior = expit((level_within - np.abs(self.log_ratios - centre)) / self._fade)
        return self._model.prior(prior)


_FINE = _Grid(STEP, beyond=3.5, fade=0.8, model=AnswerModel.as_sharp_as(STEP / 2))
_PEOPLE = AnswerModel(
    blur={0.02: 0.35, 0.15: 0.25, 0.3: 0.4},
    slip={0.015: 0.6, 0.12: 0.4},
    band={0.0: 0.6, 0.25: 0.25, 0.6: 0.15},
    stamina={math.inf: 0.8, 4: 0.12, 8: 0.08},
)
# A wider prior lets one early slip send the questions off to absurd ratios.
_ROUND = _Grid(0.02, beyond=2, fade=0.6, model=_PEOPLE)

_round_pairs = lru_cache(128)(RoundPairs)


@lru_cache(128)
def _rules(boundary: Boundary, constraints: Constraints) -> tuple[Confusion, Tally]:
    """The rules within the constraints, and the best of them under each candidate ratio."""
    rules = rules_within(boundary, constraints).per(1)
    costs = np.outer(rules.fn, _ROUND.ratios) + rules.fp[:, None]
    return rules, _under_each_ratio(rules[costs.argmin(axis=0)])


def _under_each_ratio(rule: Confusion) -> Tally:
    """Weighting the positives by a cost ratio makes every error cost the same."""
    ratios, ones = _ROUND.ratios, np.ones_like(_ROUND.ratios)
    weighted = Confusion(rule.tp * ratios, rule.fp * ones, rule.fn * ratios, rule.tn * ones)
    return Tally.of_confusion(weighted)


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
        self._round_pairs = _round_pairs(boundary, total, self.constraints)
        self._grid = _FINE if stop_within is None else _ROUND

    def next_question(self, answers: Sequence[Answer]) -> Question | None:
        return self._halve(answers) if self._grid is _FINE else self._test_a_round_ratio(answers)

    def estimate(self, answers: Sequence[Answer]) -> Estimate:
        mass, agreed = self._belief(answers).mass, _agreed_range(answers)
        if self._grid is _FINE:
            return summarise(_FINE.log_ratios, mass, self.pairs.slopes, within=agreed)
        median = quantiles(_ROUND.log_ratios, mass, [0.5])[0]
        ratio = _two_digits(math.exp(np.clip(median, *agreed)))
        low, high = quantiles(_ROUND.ratios, mass, [0.05, 0.95]).tolist()
        at_least, at_most = _unresolved(ratio, answers, ROUND_RATIOS)
        interval = min(_two_digits(low), at_least), max(_two_digits(high), at_most)
        askable = self._round_pairs.ratios or ROUND_RATIOS
        bound = _one_sided(answers) or bound_of(ratio, interval, (askable[0], askable[-1]))
        return Estimate(LinearMetric.from_costs(ratio, 1), ratio, interval, bound)

    def is_settled(self, answers: Sequence[Answer], within: float) -> bool:
        if self._grid is _FINE or len(_leanings(answers)) < FEWEST_QUESTIONS:
            return False
        ratio = self.estimate(answers).cost_ratio
        _, best = _rules(self.boundary, self.constraints)
        ours = _under_each_ratio(self._best_rule(ratio))
        regrets = regret(_EQUAL_COSTS, ours, best)
        # No question can tell apart the candidates between two ratios that may still be asked.
        low, high = _unresolved(ratio, answers, set(ROUND_RATIOS) - _called_same(answers))
        resolvable = (low > _ROUND.ratios) | (high < _ROUND.ratios)
        return bool(self._belief(answers).mass[(regrets > within) & resolvable].sum() < _DOUBT)

    def practice(self, turn: int) -> Question:
        return self.pairs.practice(turn)

    def check(self, answers: Sequence[Answer], number: int, estimate: Any) -> Question | None:
        rule = best_within(self.boundary, estimate.metric, self.constraints).per(self.total)
        return check_on_boundary(self._round_pairs, rule, estimate, answers, number, self.seed)

    def system(self, costs: Mapping[Harm, float] | RatioMetric) -> Confusion:
        if not isinstance(costs, RatioMetric):
            costs = LinearMetric.from_costs(costs["miss"], costs["false_alarm"])
        return self.pairs.rounded(best_within(self.boundary, costs, self.constraints))

    def scale(self) -> Mapping[Harm, float]:
        misses, false_alarms = self._round_pairs.most_sensible()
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

    def _belief(self, answers: Sequence[Answer]) -> GridBelief:
        leanings = _leanings(answers)
        if self._grid is _ROUND:
            leanings = list(_without_repeated_ties(leanings))
        return self._grid.belief(prior_centre(self.boundary), tuple(leanings))

    def _halve(self, answers: Sequence[Answer]) -> Question | None:
        belief = self._belief(answers)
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

    def _test_a_round_ratio(self, answers: Sequence[Answer]) -> Question | None:
        belief, pairs, called_same = self._belief(answers), self._round_pairs, _called_same(answers)
        rows = representatives(belief.mass, 60)
        likely = _ROUND.log_ratios[rows]
        ratios = np.array([ratio for ratio in pairs.ratios if ratio not in called_same])
        if not len(ratios):
            return None
        if answers:
            merit = belief.information(rows, likely - np.log(ratios)[:, None])
        else:  # People anchor on the first question, so a panel's should differ.
            level = np.random.default_rng(self.seed).uniform(*_FIRST_QUESTION)
            merit = -np.abs(np.log(ratios) - np.quantile(likely, level))
        # The systems lie beside the least extreme rule that the expert may well want.
        modest = np.clip(prior_centre(self.boundary), likely[15], likely[-16])
        near = pairs.sensible(self._best_rule(math.exp(modest)))
        for ratio in ratios[np.argsort(-merit, kind="stable")]:
            if question := pairs.at_ratio(ratio, near, answers, self.seed):
                return question
        return None

    def _best_rule(self, ratio: float) -> Confusion:
        rules, _ = _rules(self.boundary, self.constraints)
        return rules[int(np.argmin(ratio * rules.fn + rules.fp))]


def _leanings(answers: Sequence[Answer]) -> list[tuple[float, int]]:
    """Each slope that was tested, and on which side of it the answer puts the cost ratio."""
    return [(answer.question.slope, answer.leaning) for answer in answers if answer.is_evidence]


def _without_repeated_ties(leanings: list[tuple[float, int]]) -> Iterator[tuple[float, int]]:
    """An "about the same" puts the ratio in a band. Saying it again adds nothing."""
    for place, (slope, side) in enumerate(leanings):
        if side or (slope, side) not in leanings[:place]:
            yield slope, side


def _called_same(answers: Sequence[Answer]) -> set[float]:
    return {slope for slope, side in _leanings(answers) if not side}


def _agreed_range(answers: Sequence[Answer]) -> tuple[float, float]:
    """The middle half of the log ratios that every answer agrees with, or any if there are none.

    A ratio right beside an early question's slope leaves so narrow a range that the belief prefers
    a slip at that question. But someone who never contradicted themselves should not be overruled.
    """
    leanings = _leanings(answers)
    low = max((math.log(slope) for slope, side in leanings if side >= 0), default=math.inf)
    high = min((math.log(slope) for slope, side in leanings if side <= 0), default=-math.inf)
    return ((3 * low + high) / 4, (low + 3 * high) / 4) if low < high else (-math.inf, math.inf)


def _unresolved(
    ratio: float, answers: Sequence[Answer], askable: Collection[float]
) -> tuple[float, float]:
    """The range around a ratio that no question could narrow.

    It reaches the askable ratio on each side, and any "about the same" that no choice contradicts.
    """
    leanings = _leanings(answers)
    above = max((slope for slope, side in leanings if side > 0), default=0)
    below = min((slope for slope, side in leanings if side < 0), default=math.inf)
    same = [slope for slope in _called_same(answers) if above < slope < below]
    lower = max((each for each in askable if each <= ratio), default=ratio)
    higher = min((each for each in askable if each >= ratio), default=ratio)
    return min([lower, *same]), max([higher, *same])


def _one_sided(answers: Sequence[Answer]) -> Bound | None:
    """The bound that is all we know, if a whole search's answers point one way."""
    sides = [side for _, side in _leanings(answers)]
    if len(sides) < FEWEST_QUESTIONS or abs(sum(sides)) < len(sides):
        return None
    return "at least" if sides[0] > 0 else "at most"


def _two_digits(ratio: float) -> float:
    """A ratio as it would be said: "6.3 to 1", or "1 to 6.3"."""
    return float(f"{ratio:.2g}") if ratio >= 1 else 1 / float(f"{1 / ratio:.2g}")
