"""The rules of a boundary that keep to an expert's limits, and the best of them."""

import numpy as np

from metrics import Boundary, Confusion, RatioMetric
from metrics.decisions.limits import Constraints


def rules_within(boundary: Boundary, constraints: Constraints) -> Confusion:
    """The corners that keep to the constraints, and the points where an edge meets a limit.

    Where no rule keeps to them all, every corner is given.
    """
    corners = boundary.upper
    positives, negatives = corners.positives[0], corners.negatives[0]
    tp, fp = list(corners.tp), list(corners.fp)
    if constraints.recall_at_least is not None:
        tp.append(constraints.recall_at_least * positives)
        # Of corners that find as many, the first has the fewest false alarms.
        found, first = np.unique(corners.tp, return_index=True)
        fp.append(np.interp(tp[-1], found, corners.fp[first]))
    if constraints.flagged_at_most is not None:
        flagged = constraints.flagged_at_most * (positives + negatives)
        tp.append(np.interp(flagged, corners.flagged, corners.tp))
        fp.append(np.interp(flagged, corners.flagged, corners.fp))
    found, false_alarms = np.array(tp), np.array(fp)
    rules = Confusion(found, false_alarms, positives - found, negatives - false_alarms)
    allowed = constraints.allow(rules)
    return rules[allowed] if allowed.any() else corners


def best_within(boundary: Boundary, metric: RatioMetric, constraints: Constraints) -> Confusion:
    """What the best point of the boundary does, of those that keep to the constraints.

    >>> from metrics import LinearMetric
    >>> boundary = Boundary.from_scores([0, 0, 1, 0, 0, 1], range(6))
    >>> best_within(boundary, LinearMetric.from_costs(1, 1), Constraints(recall_at_least=1)).fp
    2.0
    """
    rules = rules_within(boundary, constraints)
    values = np.nan_to_num(metric(rules), nan=-np.inf)
    return rules[int(np.argmax(values))]
