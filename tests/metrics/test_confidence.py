"""Limits that hold on new cases, against the binomial distribution and known populations."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from metrics import Constraints, DecisionProblem
from metrics.decisions.confidence import Sample, TooFewCases
from metrics.decisions.decision import PASS_OR_FLAG

COSTS = {"miss": 1, "false_alarm": 1}


def normals(positives, negatives, rng):
    """Two normal classes 2 apart, with each case's true probability."""
    y = np.repeat([1, 0], [positives, negatives])
    scores = rng.normal(2 * y)
    return y, expit(2 * scores - 2 + np.log(positives / negatives))


@pytest.mark.parametrize(("positives", "misses"), [(59, 0), (100, 1), (300, 8), (1000, 38)])
def test_a_recall_floor_stops_at_the_order_statistic(positives, misses):
    assert (
        stats.binom.cdf(misses, positives, 0.05)
        <= 0.05
        < stats.binom.cdf(misses + 1, positives, 0.05)
    )
    problem = DecisionProblem.of_flags(*normals(positives, 2000, np.random.default_rng(0)))
    priced = problem.within(COSTS, Constraints(recall_at_least=0.95))
    assert problem.totals(priced)["miss"] * (positives + 2000) == pytest.approx(misses)


def test_too_few_cases_are_told_with_what_they_support():
    problem = DecisionProblem.of_flags(*normals(58, 500, np.random.default_rng(0)))
    with pytest.raises(TooFewCases, match=r"58 cases, .* takes 59\. Loosen it to 0.949") as raised:
        problem.within(COSTS, Constraints(recall_at_least=0.95))
    problem.within(COSTS, Constraints(recall_at_least=raised.value.supported - 1e-9))
    with pytest.raises(TooFewCases, match="no number is enough"):
        problem.within(COSTS, Constraints(recall_at_least=1))
    on_average = problem.within(COSTS, Constraints(recall_at_least=1, confidence=None))
    assert problem.totals(on_average)["miss"] == 0


@pytest.mark.parametrize(
    "limit", [{"recall_at_least": 0.9}, {"flagged_at_most": 0.1}, {"precision_at_least": 0.85}]
)
def test_a_limit_holds_on_the_population(limit):
    rng, held = np.random.default_rng(0), {0.95: [], None: []}
    quantiles = stats.norm.ppf((np.arange(5000) + 0.5) / 5000)
    y, scores = np.repeat([1, 0], 5000), np.append(quantiles + 2, quantiles)
    population = DecisionProblem.of_flags(
        y, expit(2 * scores - 2 + np.log(1 / 3)), sample_weight=np.where(y, 1, 3)
    )
    for _ in range(80):
        positives = rng.binomial(800, 0.25)
        y = np.repeat([1, 0], [positives, 800 - positives])
        problem = DecisionProblem.of_flags(y, expit(2 * rng.normal(2 * y) - 2 + np.log(1 / 3)))
        for confidence, results in held.items():
            constraints = Constraints(**limit, confidence=confidence)
            with suppress(TooFewCases):
                actions = population.action_codes(problem.within(COSTS, constraints))
                results.append(constraints.kept_by(population.tally(actions)))
    assert len(held[0.95]) >= 70
    assert np.mean(held[0.95]) >= 0.89  # 95%, less two and a half standard errors of 80 samples
    assert np.mean(held[None]) <= 0.7


def test_rows_count_as_the_separate_cases_that_they_are_worth():
    floor, y = Constraints(recall_at_least=0.9), np.repeat([1, 0], 100)
    plain = Sample(PASS_OR_FLAG, y, np.ones(200))
    thrice = Sample(PASS_OR_FLAG, y.repeat(3), np.ones(600), units=np.arange(200).repeat(3))
    counted = Sample(
        PASS_OR_FLAG, np.array([1, 0]), np.array([100.0, 100]), cases=np.array([100, 100])
    )
    aims = [each.aims(floor).recall_at_least for each in (plain, thrice, counted)]
    assert aims == pytest.approx([aims[0]] * 3)

    uneven = replace(plain, weights=np.tile([1.0, 3], 100))
    assert uneven.separate_cases(*floor.limits(PASS_OR_FLAG)) == pytest.approx(200**2 / 500)


def test_the_stricter_confidence_is_kept():
    loose = Constraints(recall_at_least=0.9, confidence=None)
    assert (loose & Constraints()).confidence is None
    assert (loose & Constraints(flagged_at_most=0.5, confidence=0.99)) == Constraints(
        0.5, 0.9, confidence=0.99
    )
    with pytest.raises(ValueError, match="confidence is 95"):
        Constraints(confidence=95)
