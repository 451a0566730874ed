"""What a tally is worth by any metric, and how much worse it is than the best."""

import numpy as np

from metrics.binary.confusion import Amount, share
from metrics.binary.family import RatioMetric
from metrics.decisions.costs import CostMetric
from metrics.decisions.tally import Tally
from metrics.multiclass.named import MatrixMetric

Metric = RatioMetric | MatrixMetric | CostMetric

_ALL_BUT_FLAWLESS = 1e-4


def value(metric: Metric, tally: Tally) -> Amount:
    """Larger is better. For costs it is minus the mean cost of a case."""
    if isinstance(metric, CostMetric):
        spent = sum(cost * tally.harm(harm) for harm, cost in metric.costs.items())
        return -share(spent, tally.total)
    if isinstance(metric, RatioMetric):
        return metric(tally.confusion)
    return metric(tally.counts)


def shortfall(metric: Metric, tally: Tally) -> Amount:
    """How far the metric falls short of making no errors. For costs, the mean cost of errors."""
    return value(metric, tally.flawless()) - value(metric, tally)


def regret(metric: Metric, tally: Tally, best: Tally) -> Amount:
    """The extra shortfall of `tally` over `best`, as a share of that of `best`.

    A flawless best counts as one error in ten thousand, and doing better by luck as no regret.

    >>> from metrics import LinearMetric
    >>> ours, best = Tally.of_counts([[80, 10], [4, 6]]), Tally.of_counts([[75, 15], [1, 9]])
    >>> round(float(regret(LinearMetric.from_costs(5, 1), ours, best)), 9)  # 30 against 20
    0.5
    """
    least = shortfall(metric, best)
    floor = shortfall(metric, best.flawless(_ALL_BUT_FLAWLESS))
    return np.maximum(shortfall(metric, tally) - least, 0) / max(least, floor, 1e-12)
