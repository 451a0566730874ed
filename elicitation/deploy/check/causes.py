"""What made a rule's cost change between two samples."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from metrics.binary.confusion import share
from metrics.decisions.decision import GAP
from metrics.decisions.regret import Metric, shortfall
from metrics.decisions.tally import Tally

What = Literal["prevalence", "errors", "reviews", "amounts", "gap"]


@dataclass(frozen=True)
class Cause:
    """What one cause added to the cost of a case.

    "errors" are those on the class `label`, and "reviews" all the optional actions.
    """

    what: What
    added: float
    label: int | None = None


def causes(metric: Metric, before: Tally, after: Tally) -> tuple[Cause, ...]:
    """The change in cost, split into parts that add up to it.

    The causes are switched from `before` to `after` one at a time. Each gets the mean of what it
    adds in that order and in the reverse one.

    >>> from metrics import LinearMetric
    >>> from metrics.decisions.decision import PASS_OR_FLAG
    >>> before, after = Tally.of_counts([[[81, 9], [2, 8]], [[81, 9], [6, 4]]], PASS_OR_FLAG)
    >>> [(c.what, round(c.added, 9)) for c in causes(LinearMetric.from_costs(5, 1), before, after)]
    [('prevalence', 0.0), ('errors', 0.2), ('errors', 0.0)]
    """
    classes, actions = before.counts.shape
    labels = [1, 0] if classes == 2 else range(classes)
    parts: list[tuple[What, int | None]] = [("prevalence", None)]
    parts += [("errors", label) for label in labels]
    if actions > classes:
        parts.append(("reviews", None))
    if before.decision.amounts:
        parts.append(("amounts", None))
    if GAP in before.decision.harms:
        parts.append(("gap", None))

    def added_in_turn(order: list[tuple[What, int | None]]) -> np.ndarray:
        stages = [_blend(before, after, order[:switched]) for switched in range(len(order) + 1)]
        return np.diff(shortfall(metric, Tally.stack(stages)))

    added = (added_in_turn(parts) + added_in_turn(parts[::-1])[::-1]) / 2
    if not np.isfinite(added).all():
        return ()
    return tuple(
        Cause(what, float(part), label) for (what, label), part in zip(parts, added, strict=True)
    )


def _blend(before: Tally, after: Tally, switched: list[tuple[What, int | None]]) -> Tally:
    """Return a tally of one case, with the `switched` causes as in `after`, the rest as before."""
    mix, rates, sizes = _factors(before, after)
    new_mix, new_rates, new_sizes = _factors(after, before)
    classes = len(mix)
    for what, label in switched:
        if what == "prevalence":
            mix = new_mix
        elif what == "errors":
            rates[label, :classes] = new_rates[label, :classes]
        elif what == "reviews":
            rates[:, classes:] = new_rates[:, classes:]
        else:
            groups_from = 1 + len(before.decision.amounts)
            measures = slice(groups_from) if what == "amounts" else slice(groups_from, None)
            sizes[measures] = new_sizes[measures]
    right = np.diag_indices(classes)
    rates[right] += 1 - rates.sum(axis=1)
    return replace(before, sums=sizes * mix[:, None] * rates)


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
