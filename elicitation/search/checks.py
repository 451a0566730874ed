"""The checks of a yes-or-no interview: trade-offs just above the estimate's range, or below."""

import math
from collections.abc import Sequence

import numpy as np

from elicitation.search.base import Estimate
from elicitation.search.pairs import RoundPairs
from elicitation.search.questions import Answer, Question
from metrics import Confusion

_MARGIN, _WIDE_MARGINS = 1.3, (3, 4.5, 7)
"""A check's ratio is at least this factor from the estimate: the first two, and later ones."""
_BETA_SQUARED = (0.1, 6)
"""The F-measures that are looked for: from about F0.3 to F2.5. Beyond, the check is spared,
since it shows systems that find far fewer than the rule."""
_SHARE_FOUND = (0.2, 0.6)
_MORE_FLAGGED = 1.8


def check_on_boundary(
    pairs: RoundPairs,
    rule: Confusion,
    estimate: Estimate,
    shown: Sequence[Answer],
    number: int,
    seed: int,
) -> Question | None:
    """Where no ratio can be tested on a check's own side, it takes the other, or an end."""
    ratio, (low, high) = estimate.cost_ratio, estimate.interval
    margin = _MARGIN if number < 2 else _WIDE_MARGINS[number % len(_WIDE_MARGINS)]
    above = [slope for slope in pairs.ratios if slope > max(high, ratio * margin)]
    below = [slope for slope in pairs.ratios[::-1] if slope < min(low, ratio / margin)]
    farthest = sorted(pairs.ratios, key=lambda slope: -abs(np.log(slope / ratio)))
    for slope in (below + above if number % 2 else above + below) + farthest:
        near = pairs.sensible(rule)
        if number == 0 and slope > ratio and _could_be_f_measure(estimate, rule):
            near = _where_it_would_show(slope, math.sqrt(low * ratio), rule)
        elif number == 1:
            near = _where_a_cap_would_show(pairs, rule)
        if question := pairs.at_ratio(slope, near, shown, seed, short=number == 0):
            return question
    return None


def _where_a_cap_would_show(pairs: RoundPairs, rule: Confusion) -> Confusion:
    """A system that flags more than the rule.

    Someone with a cap picks the one system of a pair that keeps to it, which looks like a low
    ratio. Only where both break it can they say that neither will do.
    """
    corners = pairs.boundary.upper.per(rule.total)
    found = np.interp(_MORE_FLAGGED * rule.flagged, corners.flagged, corners.tp)
    false_alarms = _MORE_FLAGGED * rule.flagged - found
    beyond = Confusion(found, false_alarms, rule.positives - found, rule.negatives - false_alarms)
    return pairs.sensible(beyond)


def _could_be_f_measure(estimate: Estimate, rule: Confusion) -> bool:
    """Fβ's cost ratio at a system is (β²·positives + FP) / TP, which can be solved for β²."""
    beta_squared = (estimate.cost_ratio * rule.tp - rule.fp) / rule.positives
    return estimate.metric.is_linear and _BETA_SQUARED[0] <= beta_squared <= _BETA_SQUARED[1]


def _where_it_would_show(slope: float, ratio: float, rule: Confusion) -> Confusion:
    """A system at which an F-measure's ratio is clearly above the slope, unlike a fixed ratio.

    With the same false alarms and half as many found, every F-measure's ratio is twice as high.
    """
    found = rule.tp * np.clip(ratio / slope / _MARGIN, *_SHARE_FOUND)
    return Confusion(found, rule.fp, rule.positives - found, rule.tn)
