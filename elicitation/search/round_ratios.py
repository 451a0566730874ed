"""The search that people get: round ratios, until the rule is settled, and then two checks."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from elicitation.lazy import Cached
from elicitation.search.base import Bound, Estimate
from elicitation.search.grid_belief import (
    AnswerModel,
    Grid,
    GridBelief,
    Leanings,
    bound_of,
    prior_centre,
    quantiles,
    representatives,
)
from elicitation.search.limits import rules_within
from elicitation.search.pairs import ROUND_RATIOS, RoundPairs
from elicitation.search.questions import Answer, Question
from metrics import Boundary, Confusion, Constraints, CostMetric, LinearMetric
from metrics.decisions.regret import regret
from metrics.decisions.tally import Tally

FEWEST_QUESTIONS = 5
_PEOPLE = AnswerModel(
    blur={0.02: 0.35, 0.15: 0.25, 0.3: 0.4},
    slip={0.015: 0.6, 0.12: 0.4},
    band={0.0: 0.6, 0.25: 0.25, 0.6: 0.15},
    stamina={math.inf: 0.6, 4: 0.4},
)
# A wider prior lets one early slip send the questions off to absurd ratios.
_GRID = Grid(0.04, beyond=2, fade=0.6, model=_PEOPLE)
_MOST_REGRET, _MOST_AT_STAKE = 5, 1
"""Caps on a regret in choosing the estimate, and in going on, so that no absurd ratio decides."""
_OFF_THE_MEDIAN = 2e-4
"""The expected regret that the estimate must save, for each step of the grid from the median."""
_FIRST_QUESTION = (0.38, 0.62)
"""The quantiles of the prior between which the seed picks the first ratio to test."""
_MARGIN, _WIDE_MARGINS = 1.3, (3, 4.5, 7)
"""A check's ratio is at least this factor from the estimate: the first two, and later ones."""
_BETA_SQUARED = (0.1, 6)
"""The F-measures that the first check looks for: from about F0.3 to F2.5."""
_SHARE_FOUND, _MORE_FLAGGED = (0.2, 0.6), 1.8


def _two_digits(ratio: float) -> float:
    """A ratio as it would be said: "6.3 to 1", or "1 to 6.3"."""
    return float(f"{ratio:.2g}") if ratio >= 1 else 1 / float(f"{1 / ratio:.2g}")


_ROUNDED = np.array(list(map(_two_digits, _GRID.ratios)))


class RoundRatios:
    """All who answer on one boundary share this, since many of them give the same answers."""

    def __init__(self, boundary: Boundary, total: int | None, constraints: Constraints) -> None:
        self.pairs, self._centre = RoundPairs(boundary, total, constraints), prior_centre(boundary)
        self._rules = rules_within(boundary, constraints).per(1)
        used, self._rule_at = np.unique(self._best(_ROUNDED), return_inverse=True)
        # Weighting the positives by a cost ratio makes every error cost the same.
        ours, best = map(
            _weighted, (self._rules[used[:, None]], self._rules[self._best(_GRID.ratios)])
        )
        regrets = regret(CostMetric({"miss": 1, "false_alarm": 1}), ours, best)
        self._regrets = np.minimum(regrets, _MOST_REGRET)
        """By [rule, true ratio]."""
        self.estimate, self._ranked = Cached(self._estimate, 1024), Cached(self._rank, 1024)

    def _estimate(self, leanings: Leanings) -> tuple[Estimate, float]:
        """The estimate, and the part of its expected regret that more questions could remove.

        Of the likely ratios, it takes that of least expected regret. A guess removes nothing, so
        the search ends sooner the more likely it is that the expert has tired.
        """
        belief = self.belief(leanings)
        low, *middle, high = quantiles(_GRID.log_ratios, belief.mass, [0.05, 0.2, 0.5, 0.8, 0.95])
        first, median, last = _GRID.places(np.clip(middle, *agreed_range(leanings)))
        places = np.arange(first, last + 1)
        expected = self._regrets[self._rule_at[places]] @ belief.mass
        place = places[np.argmin(expected + _OFF_THE_MEDIAN * np.abs(places - median))]
        ratio = float(_ROUNDED[place])

        at_least, at_most = _unresolved(ratio, leanings, ROUND_RATIOS)
        interval = (
            min(_two_digits(math.exp(low)), at_least),
            max(_two_digits(math.exp(high)), at_most),
        )
        askable = self.pairs.ratios or ROUND_RATIOS
        bound = _one_sided(leanings) or bound_of(ratio, interval, (askable[0], askable[-1]))
        below, above = _unresolved(ratio, leanings, set(ROUND_RATIOS) - _called_same(leanings))
        resolvable = (below > _GRID.ratios) | (above < _GRID.ratios)
        at_stake = np.minimum(self._regrets[self._rule_at[place]], _MOST_AT_STAKE)
        avoidable = float(at_stake @ (belief.mass_if_meant * resolvable))
        return Estimate(LinearMetric.from_costs(ratio, 1), ratio, interval, bound), avoidable

    def belief(self, leanings: Leanings) -> GridBelief:
        return _GRID.belief(self._centre, _without_repeated_ties(leanings))

    def question(self, leanings: Leanings, answers: Sequence[Answer], seed: int) -> Question | None:
        # People anchor on the first question, so a panel's should differ.
        level = None if answers else np.random.default_rng(seed).uniform(*_FIRST_QUESTION)
        ratios, near = self._ranked(leanings, level)
        questions = (self.pairs.at_ratio(ratio, near, answers, seed) for ratio in ratios)
        return next(filter(None, questions), None)

    def _rank(self, leanings: Leanings, level: float | None) -> tuple[np.ndarray, Confusion]:
        """The ratios by how much they would tell or, given a quantile, by their nearness to it."""
        belief = self.belief(leanings)
        rows = representatives(belief.mass, 40)
        likely = _GRID.log_ratios[rows]
        ratios = np.array(sorted({*self.pairs.ratios} - _called_same(leanings)))
        if level is None:
            merit = belief.information(rows, likely - np.log(ratios)[:, None])
        else:
            merit = -np.abs(np.log(ratios) - np.quantile(likely, level))
        # The systems lie beside the least extreme rule that the expert may well want.
        modest = math.exp(min(max(self._centre, likely[10]), likely[-11]))
        near = self.pairs.sensible(self._rules[int(self._best(modest))])
        return ratios[np.argsort(-merit, kind="stable")], near

    def _best(self, ratios: float | np.ndarray) -> np.ndarray:
        return (np.multiply.outer(ratios, self._rules.fn) + self._rules.fp).argmin(axis=-1)

    def check(
        self, estimate: Estimate, shown: Sequence[Answer], number: int, seed: int
    ) -> Question | None:
        """Where no ratio can be tested on a check's own side, it takes the other, or an end."""
        pairs, ratio, (low, high) = self.pairs, estimate.cost_ratio, estimate.interval
        rule = self._rules[int(self._best(ratio))].per(pairs.total)
        margin = _MARGIN if number < 2 else _WIDE_MARGINS[number % len(_WIDE_MARGINS)]
        above = [slope for slope in pairs.ratios if slope > max(high, ratio * margin)]
        below = [slope for slope in pairs.ratios[::-1] if slope < min(low, ratio / margin)]
        farthest = sorted(pairs.ratios, key=lambda slope: -abs(math.log(slope / ratio)))
        for slope in (below + above if number % 2 else above + below) + farthest:
            near = pairs.sensible(self._flagging_more(rule) if number == 1 else rule)
            if number == 0 and slope > ratio and _could_be_f_measure(ratio, rule):
                # With the same false alarms and half as many found, its ratio is twice as high.
                found = rule.tp * np.clip(math.sqrt(low * ratio) / slope / _MARGIN, *_SHARE_FOUND)
                near = Confusion(found, rule.fp, rule.positives - found, rule.tn)
            if question := pairs.at_ratio(slope, near, shown, seed, short=number == 0):
                return question
        return None

    def _flagging_more(self, rule: Confusion) -> Confusion:
        """Where a cap would show.

        Someone with a cap picks the one system of a pair that keeps to it, which looks like a low
        ratio. Only where both break it can they say that neither will do.
        """
        corners, flagged = self.pairs.boundary.upper.per(rule.total), _MORE_FLAGGED * rule.flagged
        found = float(np.interp(flagged, corners.flagged, corners.tp))
        return self.pairs.system(rule.positives - found, flagged - found)


def _weighted(rule: Confusion) -> Tally:
    ratios, ones = _GRID.ratios, np.ones_like(_GRID.ratios)
    return Tally.of_confusion(
        Confusion(rule.tp * ratios, rule.fp * ones, rule.fn * ratios, rule.tn * ones)
    )


def _could_be_f_measure(ratio: float, rule: Confusion) -> bool:
    """Fβ's cost ratio at a system is (β²·positives + FP) / TP, which can be solved for β²."""
    return _BETA_SQUARED[0] <= (ratio * rule.tp - rule.fp) / rule.positives <= _BETA_SQUARED[1]


def _without_repeated_ties(leanings: Leanings) -> Leanings:
    """An "about the same" puts the ratio in a band. Saying it again adds nothing."""
    return tuple(each for at, each in enumerate(leanings) if each[1] or each not in leanings[:at])


def _called_same(leanings: Leanings) -> set[float]:
    return {slope for slope, side in leanings if not side}


def agreed_range(leanings: Leanings) -> tuple[float, float]:
    """The middle half of the log ratios that every answer agrees with, or any if there are none.

    A ratio right beside an early question's slope leaves so narrow a range that the belief prefers
    a slip at that question. But someone who never contradicted themselves should not be overruled.
    """
    low = max((math.log(slope) for slope, side in leanings if side >= 0), default=math.inf)
    high = min((math.log(slope) for slope, side in leanings if side <= 0), default=-math.inf)
    return ((3 * low + high) / 4, (low + 3 * high) / 4) if low < high else (-math.inf, math.inf)


def _unresolved(
    ratio: float, leanings: Leanings, askable: Collection[float]
) -> tuple[float, float]:
    """The range around a ratio that no question could narrow.

    It reaches the askable ratio on each side, and any "about the same" that no choice contradicts.
    """
    above = max((slope for slope, side in leanings if side > 0), default=0)
    below = min((slope for slope, side in leanings if side < 0), default=math.inf)
    same = [slope for slope in _called_same(leanings) if above < slope < below]
    lower = max((each for each in askable if each <= ratio), default=ratio)
    higher = min((each for each in askable if each >= ratio), default=ratio)
    return min([lower, *same]), max([higher, *same])


def _one_sided(leanings: Leanings) -> Bound | None:
    """The bound that is all we know, if a whole search's answers point one way."""
    sides = [side for _, side in leanings]
    if len(sides) < FEWEST_QUESTIONS or abs(sum(sides)) < len(sides):
        return None
    return "at least" if sides[0] > 0 else "at most"
