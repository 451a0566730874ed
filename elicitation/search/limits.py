"""Limits as the searches use them: on the totals of harms, and on a boundary's rules."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from metrics import Boundary, Confusion, RatioMetric
from metrics.decisions import enforce_limits as solver
from metrics.decisions.decision import Decision
from metrics.decisions.limits import Constraints
from metrics.decisions.tally import Tally


class Inequality(NamedTuple):
    """A system keeps to it if `weights @ harms <= bound`, with the harms in a decision's order."""

    weights: np.ndarray
    bound: float


def inequalities(
    constraints: Constraints, decision: Decision, class_sizes: np.ndarray
) -> list[Inequality]:
    """Each limit, written on the totals of the harms, for cases with these class sizes.

    Where a harm is done to either class, as a review is, a system does not say to which. It is
    given the benefit of the doubt.

    >>> plain = Decision.of_flags()
    >>> floor, sizes = Constraints(recall_at_least=0.75), np.array([60, 40])
    >>> [(weights[0].item(), most) for weights, most in inequalities(floor, plain, sizes)]
    [(1.0, 10.0)]
    """
    unit = dict(zip(decision.harms, np.eye(len(decision.harms)), strict=True))
    found = [Inequality(unit[h], cap * class_sizes.sum()) for h, cap in constraints.harms_at_most]
    harm_done = decision.tables.sum(axis=(0, 1))
    if harm_done.min(axis=1).any():  # With no flawless system, harms do not tell what is flagged.
        return found
    for limit in replace(constraints, harms_at_most=()).limits(decision):
        excess = (limit.numerator - limit.bound * limit.denominator) * (-1 if limit.is_floor else 1)
        if_flawless = excess[:, range(decision.classes), harm_done.argmin(axis=1)]
        added = excess - if_flawless[..., None]
        weights = [min(added[t > 0] / t[t > 0], default=0.0) for t in decision.tables]
        found.append(Inequality(np.array(weights), float(-class_sizes @ if_flawless[0])))
    return found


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
    return rules[solver.best_within(Tally.of_confusion(rules), metric(rules), constraints)]
