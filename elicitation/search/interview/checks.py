"""The two checks of a yes-or-no interview: one just above the estimate's range, and one below."""

import math
from collections.abc import Sequence

import numpy as np

from elicitation.search.ladder import LadderSearch
from elicitation.search.questions import Answer, Estimate, Question
from elicitation.search.rules import best_within
from metrics import Confusion

_MARGIN = 1.3
"""A check's ratio is at least this factor from the estimate, so that its answer is clear."""
_BETA_SQUARED = (0.1, 6)
"""The F-measures that are looked for: from about F0.3 to F2.5. Beyond, the check is spared,
since it shows systems that find far fewer than the rule."""
_SHARE_FOUND = (0.2, 0.6)
_MORE_FLAGGED = 1.8


def ratio_check(
    number: int, ladder: LadderSearch, estimate: Estimate, shown: Sequence[Answer]
) -> Question | None:
    """Check 0 or 1. Where no ratio can be tested on its own side, it takes the other, or an end."""
    ratio, (low, high) = estimate.cost_ratio, estimate.interval
    rungs = ladder.pairs.rungs
    above = [rung for rung in rungs if rung > max(high, ratio * _MARGIN)]
    below = [rung for rung in rungs[::-1] if rung < min(low, ratio / _MARGIN)]
    rule = best_within(ladder.boundary, estimate.metric, ladder.constraints)
    rule = rule.per(ladder.pairs.feasible.total)
    farthest = sorted(rungs, key=lambda rung: -abs(np.log(rung / ratio)))
    for rung in (below + above if number else above + below) + farthest:
        near = ladder.pairs.sensible(rule)
        if number == 0 and rung > ratio and _could_be_f_measure(estimate, rule):
            near = _where_it_would_show(rung, math.sqrt(low * ratio), rule)
        elif number == 1:
            near = _where_a_cap_would_show(ladder, rule)
        if question := ladder.pairs.at_rung(rung, near, shown, ladder.seed):
            return question
    return None


def _where_a_cap_would_show(ladder: LadderSearch, rule: Confusion) -> Confusion:
    """A system that flags more than the rule.

    Someone with a cap picks the one system of a pair that keeps to it, which looks like a low
    ratio. Only where both break it can they say that neither will do.
    """
    corners = ladder.boundary.upper.per(rule.total)
    found = np.interp(_MORE_FLAGGED * rule.flagged, corners.flagged, corners.tp)
    false_alarms = _MORE_FLAGGED * rule.flagged - found
    beyond = Confusion(found, false_alarms, rule.positives - found, rule.negatives - false_alarms)
    return ladder.pairs.sensible(beyond)


def _could_be_f_measure(estimate: Estimate, rule: Confusion) -> bool:
    """Fβ's cost ratio at a system is (β²·positives + FP) / TP, which can be solved for β²."""
    beta_squared = (estimate.cost_ratio * rule.tp - rule.fp) / rule.positives
    return estimate.metric.is_linear and _BETA_SQUARED[0] <= beta_squared <= _BETA_SQUARED[1]


def _where_it_would_show(rung: float, ratio: float, rule: Confusion) -> Confusion:
    """A system at which an F-measure's ratio is clearly above the rung, unlike a fixed ratio.

    With the same false alarms and half as many found, every F-measure's ratio is twice as high.
    """
    found = rule.tp * np.clip(ratio / rung / _MARGIN, *_SHARE_FOUND)
    return Confusion(found, rule.fp, rule.positives - found, rule.tn)
