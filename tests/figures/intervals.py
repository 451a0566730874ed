"""What the intervals on a page should be, by closed forms."""

import math

from pytest import approx
from scipy.stats import binom, binomtest, norm

LEVEL = 0.9
_TAILS = (1 - LEVEL) / 2, (1 + LEVEL) / 2
# A quantile of 1,000 resamples is off by about 0.07 standard deviations, and this allows three
# times that. A 95% interval in place of a 90% one would move each end by 0.32.
_SLACK = 0.2


def of_count(count, cases):
    """Resampled, a count is binomial. Its quantiles are whole, so they may be off by one more."""
    resampled = binom(cases, count / cases)
    return [approx(end, abs=_SLACK * resampled.std() + 1) for end in resampled.ppf(_TAILS)]


def of_cost(errors, cases, level=LEVEL):
    """For the cost of 1,000 cases, where `errors` are pairs of a cost and how many cases had it.

    The mean is nearly normal. Cornish and Fisher's first term allows for its skew.
    """
    spread = [*errors, (0, cases - sum(count for _, count in errors))]
    mean = sum(cost * count for cost, count in spread) / cases
    second, third = (sum((c - mean) ** k * count for c, count in spread) / cases for k in (2, 3))
    error, skew = math.sqrt(second / cases), third / second**1.5 / math.sqrt(cases)
    ends = [mean + error * (z + skew * (z**2 - 1) / 6) for z in norm.interval(level)]
    return [approx(1000 * end, abs=1000 * _SLACK * error) for end in ends]


def of_share(count, cases, level=LEVEL):
    """Wilson's interval."""
    return [float(end) for end in binomtest(count, cases).proportion_ci(level, "wilson")]
