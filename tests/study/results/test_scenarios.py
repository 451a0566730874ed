"""Each answer of What if, against a direct pass over the out-of-fold rows."""

import numpy as np
import pytest
from scipy.stats import binomtest

from elicitation.errors import InputError
from elicitation.study.results import fairness, scenarios
from elicitation.study.results.record import Constraints, Scenario
from elicitation.study.tasks.rules import ThresholdRule
from metrics import LinearMetric
from tests.studies import fitted, own_scores, patients, scored

COSTS = LinearMetric.from_costs(5, 1)


def rows_of(dataset):
    used = dataset.scores.tuning > 0
    return dataset.scores.y[used] == 1, dataset.scores.values[used, 0]


def every_cut(dataset):
    """TP, FP and FN at each distinct score."""
    y, scores = rows_of(dataset)
    flags = scores >= np.unique(scores)[:, None]
    return (flags & y).sum(1), (flags & ~y).sum(1), (~flags & y).sum(1)


@pytest.mark.parametrize(
    "limits",
    [
        Constraints(),
        Constraints(0.04),
        Constraints(None, 0.98),
        Constraints(None, None, 0.8),
        Constraints(0.3, 0.5, 0.6),
    ],
)
def test_the_best_rule_within_limits(limits):
    tp, fp, fn = every_cut(own_scores())
    total = len(rows_of(own_scores())[0])
    allowed = (
        ((tp + fp) / total <= (limits.flagged_at_most or 1))
        & (tp / (tp + fn) >= (limits.recall_at_least or 0))
        & (tp / (tp + fp) >= (limits.precision_at_least or 0))
    )
    outcome = scenarios.play(own_scores(), Scenario("", COSTS, limits, volume=total))
    least, unlimited = (5 * fn + fp)[allowed].min(), (5 * fn + fp).min()
    assert 5 * outcome.confusion.fn + outcome.confusion.fp == pytest.approx(least)
    assert outcome.price == pytest.approx(least / unlimited - 1)


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        (Constraints(0.01, 0.95), "most sparing rule that catches 95%"),
        (Constraints(None, 0.99, 0.9), "precision"),
    ],
)
def test_an_impossible_limit_is_explained(limits, words):
    with pytest.raises(InputError, match=words):
        scenarios.play(own_scores(), Scenario("", COSTS, limits))


def test_the_ratio_that_a_cut_implies():
    assert fitted().tuning.implied_ratio(ThresholdRule(0.35)) == pytest.approx(0.65 / 0.35)
    # The owner's scores are true chances here, so their calibration changes little.
    assert own_scores().tuning.implied_ratio(ThresholdRule(0.35, "risk")) == pytest.approx(
        1.86, rel=0.35
    )


def test_another_prevalence_keeps_the_rates_and_moves_the_cut():
    y, scores = rows_of(fitted())
    outcome = scenarios.play(fitted(), Scenario("", COSTS, prevalence=0.02, volume=50_000))
    odds = (1 / 5) * (y.mean() / (1 - y.mean())) / (0.02 / 0.98)
    assert outcome.rule.threshold == pytest.approx(odds / (1 + odds))
    flags = scores >= outcome.rule.threshold
    assert outcome.confusion.tp == pytest.approx(1000 * flags[y].mean())
    assert outcome.confusion.fp == pytest.approx(49_000 * flags[~y].mean())


def test_net_benefit_follows_the_formula():
    y, scores = rows_of(fitted())
    p = np.array([0.05, 0.2, 0.5, 0.7])
    curve, flags = scenarios.decision_curve(fitted().tuning, (1 - p) / p), scores >= p[:, None]
    assert curve.model == pytest.approx((flags & y).mean(1) - (flags & ~y).mean(1) * p / (1 - p))
    assert curve.everybody == pytest.approx(y.mean() - (1 - y.mean()) * p / (1 - p))


def test_regret_across_ratios_and_prevalences():
    tuning, (tp, fp, fn) = own_scores().tuning, every_cut(own_scores())
    rule = tuning.best(COSTS)
    found, kept = scenarios.robustness(tuning, rule, 5), tuning.confusion(rule)
    for row in (0, 4, 8):
        share, ratios = found.prevalences[row], found.ratios[:, None]
        miss, alarm = ratios * share / (tp + fn)[0], (1 - share) / fp.max()
        least = (miss * fn + alarm * fp).min(axis=1)
        assert found.regrets[row] == pytest.approx(
            (miss[:, 0] * kept.fn + alarm * kept.fp) / least - 1
        )
    low, high = found.near_best
    assert low < 5 < high
    assert found.regrets[4][(found.ratios >= low) & (found.ratios <= high)].max() <= 0.05


def test_f1_as_a_rival():
    tp, fp, fn = every_cut(own_scores())
    best = np.argmax(2 * tp / (2 * tp + fp + fn))
    f1 = next(rival for rival in scenarios.rivals(own_scores().tuning, COSTS) if rival.name == "F1")
    assert (f1.confusion.fn, f1.confusion.fp) == pytest.approx((fn[best], fp[best]))
    assert f1.regret == pytest.approx((5 * fn + fp)[best] / (5 * fn + fp).min() - 1)


def test_rates_by_group():
    frame = patients(4000)[own_scores().scores.tuning > 0]
    found = {
        group.name: group
        for group in fairness.by_group(own_scores(), "ward", ThresholdRule(0.3, "risk"))
    }
    assert set(found) == {"east", "north", "south", "(missing)"}
    east = frame[(frame.ward == "east") & (frame.ill == "yes")]
    wilson = binomtest((east.risk >= 0.3).sum(), len(east)).proportion_ci(0.9, "wilson")
    assert (found["east"].caught.low, found["east"].caught.high) == pytest.approx(wilson, abs=1e-4)
    few = frame[frame.ward.isna()].ill.value_counts().min() < 30
    assert (found["east"].small, found["(missing)"].small) == (False, few)


def test_each_model_wins_where_it_is_better():
    """One model is sure only of the top cases, and the other only of the bottom ones."""
    frame = patients(6000)
    frame = frame.assign(top=frame.risk.clip(lower=0.5), bottom=frame.risk.clip(upper=0.25))
    tuning = scored(frame, scores=("top", "bottom")).tuning
    runs = scenarios.winners(tuning)
    for ratio, winner in ((1 / 3, "top"), (10, "bottom")):
        assert tuning.best(LinearMetric.from_costs(ratio, 1)).score == winner
        assert [name for name, low, high in runs if low <= ratio <= high] == [winner]
