"""Regret: how much worse a rule is than the best one, by any metric."""

import numpy as np

from metrics.binary.confusion import Amount
from metrics.binary.family import RatioMetric
from metrics.decisions.costs import CostMetric
from metrics.decisions.tally import Tally
from metrics.multiclass.named import MatrixMetric

Metric = RatioMetric | MatrixMetric | CostMetric

_LEAST_ERROR_RATE = 1e-4


def regret(metric: Metric, tally: Tally, best: Tally) -> Amount:
    """The extra shortfall of `tally` over `best`, as a share of that of `best`.

    A flawless best counts as one error in ten thousand, and doing better by luck as no regret.
    Either tally may be a stack.

    >>> from metrics import LinearMetric
    >>> ours, best = Tally.of_counts([[80, 10], [4, 6]]), Tally.of_counts([[75, 15], [1, 9]])
    >>> round(float(regret(LinearMetric.from_costs(5, 1), ours, best)), 9)  # 30 against 20
    0.5
    """
    extra = metric.shortfall(tally) - metric.shortfall(best)
    return np.maximum(extra, 0) / regret_unit(metric, best)


def regret_unit(metric: Metric, best: Tally) -> Amount:
    """The shortfall that counts as a regret of 100%."""
    floor = np.fmax(_LEAST_ERROR_RATE * metric.shortfall(best.flawless(error_rate=1)), 1e-12)
    return np.maximum(metric.shortfall(best), floor)
