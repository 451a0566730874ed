"""What made a rule's cost change between two samples."""

from dataclasses import replace
from typing import Any

import numpy as np

from metrics.binary.confusion import share
from metrics.decisions.decision import GAP
from metrics.decisions.regret import Metric, shortfall
from metrics.decisions.tally import Tally

_MIX, _RATES, _SIZES = range(3)  # the factors of a tally


def causes(metric: Metric, before: Tally, after: Tally) -> dict[str | int, float]:
    """Split the change in cost into parts that add up to it. A class stands for its errors.

    The causes are switched from `before` to `after` one at a time. Each gets the mean of what it
    adds in that order and in the reverse one.

    >>> from metrics import LinearMetric
    >>> before, after = Tally.of_counts([[[81, 9], [2, 8]], [[81, 9], [6, 4]]])
    >>> {c: round(x, 9) for c, x in causes(LinearMetric.from_costs(5, 1), before, after).items()}
    {'prevalence': 0.0, 1: 0.2, 0: 0.0}
    """
    (classes, actions), groups_from = before.decision.shape, 1 + len(before.decision.amounts)
    cells: dict[str | int, tuple[int, Any]] = {"prevalence": (_MIX, np.s_[:])}
    if classes > 2:
        cells |= {label: (_RATES, label) for label in range(classes)}
    else:
        cells |= {label: (_RATES, np.s_[label, :2]) for label in (1, 0)}
    if actions > classes == 2:
        cells["reviews"] = _RATES, np.s_[:, 2:]
    if before.decision.amounts:
        cells["amounts"] = _SIZES, np.s_[:groups_from]
    if GAP in before.decision.harms:
        cells["gap"] = _SIZES, np.s_[groups_from:]

    def cost_with(switched: list[tuple[int, Any]]) -> float:
        factors, new = _factors(before, after), _factors(after, before)
        for factor, where in switched:
            factors[factor][where] = new[factor][where]
        mix, rates, sizes = factors
        rates += np.eye(classes, actions) * (1 - rates.sum(axis=1, keepdims=True))
        return float(shortfall(metric, replace(before, sums=sizes * mix[:, None] * rates)))

    def added_in_turn(order: list[tuple[int, Any]]) -> np.ndarray:
        return np.diff([cost_with(order[:count]) for count in range(len(order) + 1)])

    order = list(cells.values())
    added = (added_in_turn(order) + added_in_turn(order[::-1])[::-1]) / 2
    return dict(zip(cells, added.tolist(), strict=True)) if np.isfinite(added).all() else {}


def _factors(tally: Tally, other: Tally) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each class's share, each action's share of a class, and each cell's other measures.

    A factor that is undefined for want of cases is taken from `other`, so it counts as unchanged.
    """

    def either(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
        ours, theirs = np.asarray(share(part, whole))
        return np.nan_to_num(np.where(np.isnan(ours), theirs, ours))

    both = Tally.stack([tally, other])
    rates = either(both.counts, both.class_sizes[..., None])
    sizes = either(both.sums, both.counts[:, None])
    sizes[0] = 1
    return tally.class_sizes / tally.total, rates, sizes
