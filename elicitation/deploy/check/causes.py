"""What made a rule's cost change between two samples."""

from dataclasses import replace
from typing import Any

import numpy as np

from elicitation.deploy.deployment import Deployment
from metrics.binary.confusion import share
from metrics.decisions.decision import GAP
from metrics.decisions.tally import Tally

_MIX, _RATES, _SIZES = range(3)  # the factors of a tally


def causes(deployment: Deployment, before: Tally, after: Tally) -> dict[str, float]:
    """Split the change in cost into parts that add up to it, under their names in JSON.

    The causes are switched from `before` to `after` one at a time. Each gets the mean of what it
    adds in that order and in the reverse one.
    """
    decision, metric = deployment.decision, deployment.metric
    classes, actions = decision.shape
    cells: dict[str, tuple[int, Any]] = {"prevalence": (_MIX, np.s_[:])} if classes > 1 else {}
    if classes > 2:
        cells |= {f"recall of {name}": (_RATES, i) for i, name in enumerate(deployment.classes)}
    if classes == 2:
        cells |= {"recall": (_RATES, np.s_[1, :2]), "false_alarms": (_RATES, np.s_[0, :2])}
        cells |= {"reviews": (_RATES, np.s_[:, 2:])} if actions > 2 else {}
    measures = {harm: place for place, harm in enumerate(decision.amounts, 1)}
    cells |= {str(harm): (_SIZES, measures[harm]) for harm in deployment.realised}
    if deployment.amounts:
        cells["amounts"] = _SIZES, [measures[harm] for harm in deployment.amounts]
    if GAP in decision.harms:
        cells["gap"] = _SIZES, np.s_[1 + len(measures) :]

    def cost_with(switched: list[tuple[int, Any]]) -> float:
        factors, new = _factors(before, after), _factors(after, before)
        for factor, where in switched:
            factors[factor][where] = new[factor][where]
        mix, rates, sizes = factors
        rates += np.eye(classes, actions) * (1 - rates.sum(axis=1, keepdims=True))
        return float(metric.shortfall(replace(before, sums=sizes * mix[:, None] * rates)))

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
