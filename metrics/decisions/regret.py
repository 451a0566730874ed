"""How far a rule falls short of a flawless one, and how much worse it is than the best."""

import numpy as np

from metrics.binary.confusion import Amount
from metrics.binary.family import RatioMetric
from metrics.decisions.costs import CostMetric
from metrics.decisions.tally import Tally
from metrics.multiclass.named import MatrixMetric

Metric = RatioMetric | MatrixMetric | CostMetric

_LEAST_ERROR_RATE = 1e-4


def value(metric: Metric, tally: Tally) -> Amount:
    """Larger is better. For costs it is minus the mean cost of a case."""
    return metric.of_tally(tally)


def shortfall(metric: Metric, tally: Tally) -> Amount:
    """How far the metric falls short of making no errors. For costs, the mean cost of errors."""
    return metric.shortfall(tally)


def regret(metric: Metric, tally: Tally, best: Tally) -> Amount:
    """The extra shortfall of `tally` over `best`, as a share of that of `best`.

    A flawless best counts as one error in ten thousand, and doing better by luck as no regret.
    Either tally may be a stack.

    >>> from metrics import LinearMetric
    >>> ours, best = Tally.of_counts([[80, 10], [4, 6]]), Tally.of_counts([[75, 15], [1, 9]])
    >>> round(float(regret(LinearMetric.from_costs(5, 1), ours, best)), 9)  # 30 against 20
    0.5
    """
    extra = shortfall(metric, tally) - shortfall(metric, best)
    return np.maximum(extra, 0) / regret_unit(metric, best)


def regret_unit(metric: Metric, best: Tally) -> Amount:
    """The shortfall that counts as a regret of 100%."""
    floor = np.fmax(_LEAST_ERROR_RATE * shortfall(metric, best.flawless(error_rate=1)), 1e-12)
    return np.maximum(shortfall(metric, best), floor)
