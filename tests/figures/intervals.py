"""What the intervals on a page should be, by closed forms."""

import math

from pytest import approx
from scipy.stats import binomtest, norm

LEVEL = 0.95
# A quantile of 1,000 resamples is off by about 0.085 standard deviations, and this allows three
# times that. A 90% interval in place of a 95% one would move each end by 0.32.
_SLACK = 0.25


def of_count(count, cases, out_of=1000):
    """Clopper and Pearson's interval. What is printed may be rounded."""
    exact = binomtest(count, cases).proportion_ci(LEVEL, "exact")
    error = (exact.high - exact.low) / (2 * norm.interval(LEVEL)[1])
    rounding = 0.005 if out_of == 1 else 0.5 / out_of
    return [approx(out_of * end, abs=out_of * (_SLACK * error + rounding)) for end in exact]


def of_cost(costs, cases):
    """For the cost of 1,000 cases, where `costs` are pairs of a cost and how many cases had it.

    Each end allows for one more case, the cheapest or the dearest. Under the Bayesian bootstrap the
    mean is nearly normal, with twice the usual skew, which Cornish and Fisher's first term covers.
    """
    spread = [*costs, (0, cases - sum(count for _, count in costs))]
    possible = [cost for cost, count in spread if count]

    def end(extra, z):
        every, n = [*spread, (extra, 1)], cases + 1
        mean = sum(cost * count for cost, count in every) / n
        second, third = (sum((c - mean) ** k * count for c, count in every) / n for k in (2, 3))
        error, skew = math.sqrt(second / n), 2 * third / second**1.5 / math.sqrt(n)
        return approx(
            1000 * (mean + error * (z + skew * (z**2 - 1) / 6)), abs=1000 * _SLACK * error
        )

    return list(map(end, (min(possible), max(possible)), norm.interval(LEVEL)))


def of_share(count, cases):
    """Wilson's interval."""
    return [float(end) for end in binomtest(count, cases).proportion_ci(LEVEL, "wilson")]


def doubled(counts):
    """From the 500 held-out cases to the 1,000 that a page counts out of."""
    return [2 * count for count in counts]
