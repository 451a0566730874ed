"""Each answer of What if, against a direct pass over the out-of-fold rows."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from elicitation.errors import InputError
from elicitation.study.findings import fairness
from elicitation.study.findings.accuracy import decision_curve
from elicitation.study.findings.scenarios import run_scenario
from elicitation.study.findings.what_if import curve_of
from elicitation.study.record import Grouping, Scenario
from elicitation.study.rules import sensitivity as review
from elicitation.study.rules.rules import ThresholdRule
from elicitation.study.rules.sensitivity import winners
from metrics import Constraints, LinearMetric
from tests.studies import fitted, own_scores, patients, task_on

COSTS = LinearMetric.from_costs(5, 1)


def rows_of(dataset):
    used = dataset.table.scored.tuning > 0
    return dataset.table.scored.y[used] == 1, dataset.table.scored.values[used, 0]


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
    (tp, fp, fn), limits = every_cut(own_scores()), replace(limits, confidence=None)
    total = len(rows_of(own_scores())[0])
    allowed = (
        ((tp + fp) / total <= (limits.flagged_at_most or 1))
        & (tp / (tp + fn) >= (limits.recall_at_least or 0))
        & (tp / (tp + fp) >= (limits.precision_at_least or 0))
    )
    outcome = run_scenario(own_scores(), Scenario("", COSTS, limits, volume=total))
    smooth, best = (5 * t.confusion.fn + t.confusion.fp for t in (outcome.tally, outcome.unlimited))
    assert outcome.price == pytest.approx(max(smooth / best - 1, 0))

    # A smooth cut does not chase the luck of the rows, but it keeps to the limits on them.
    assert limits.kept_by(outcome.tally)
    assert (5 * fn + fp)[allowed].min() <= smooth + 1e-6

    # The scores are the true chances, so what each cut is expected to cost is known.
    risk = rows_of(own_scores())[1]
    expected = np.where(risk >= np.unique(risk)[:, None], 1 - risk, 5 * risk).sum(axis=1)
    (ours,) = expected[np.isclose(tp + fp, outcome.tally.confusion.flagged)]
    assert ours < 1.01 * expected[allowed].min()


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        (Constraints(0.01, 0.95), "most sparing rule that finds 95%"),
        (Constraints(None, 0.99, 0.9), "precision"),
    ],
)
def test_an_impossible_limit_is_explained(limits, words):
    with pytest.raises(InputError, match=words):
        run_scenario(own_scores(), Scenario("", COSTS, limits))


def test_the_ratio_that_a_cut_implies():
    assert fitted().tuning.implied_ratio(ThresholdRule(0.35)) == pytest.approx(0.65 / 0.35)
    # The owner's scores are true chances here, so their calibration changes little.
    assert own_scores().tuning.implied_ratio(ThresholdRule(0.35, "risk")) == pytest.approx(
        1.86, rel=0.35
    )


def test_another_prevalence_keeps_the_rates_and_moves_the_cut():
    y, scores = rows_of(fitted())
    outcome = run_scenario(fitted(), Scenario("", COSTS, prevalence=0.02, volume=50_000))
    odds = (1 / 5) * (y.mean() / (1 - y.mean())) / (0.02 / 0.98)
    assert outcome.rule.threshold == pytest.approx(odds / (1 + odds))
    flags = scores >= outcome.rule.threshold
    assert outcome.tally.confusion.tp == pytest.approx(1000 * flags[y].mean())
    assert outcome.tally.confusion.fp == pytest.approx(49_000 * flags[~y].mean())


def test_net_benefit_follows_the_formula():
    y, scores = rows_of(fitted())
    curve = curve_of(fitted(), run_scenario(fitted(), Scenario("", COSTS)))
    p = curve.thresholds
    flags = scores >= p[:, None]
    assert curve.model == pytest.approx((flags & y).mean(1) - (flags & ~y).mean(1) * p / (1 - p))
    assert curve.everybody == pytest.approx(y.mean() - (1 - y.mean()) * p / (1 - p))


def test_net_benefit_is_what_dcurves_gives():
    """The values are those of dcurves 1.1.7. Some chances lie on each threshold."""
    places = np.arange(200)
    chances = places * 37 % 100 / 100
    curve = decision_curve(chances, places * 53 % 97 / 97 < chances)
    at = np.searchsorted(curve.thresholds, [0.05, 0.2, 0.5, 0.8])
    assert curve.model[at] == pytest.approx([0.4921052632, 0.40625, 0.25, 0.125])
    assert curve.everybody[at] == pytest.approx([0.4947368421, 0.4, 0.04, -1.4])


def test_regret_across_ratios_and_prevalences():
    """The model's scores are probabilities, so the best cut follows from the costs."""
    tuning, (y, scores) = fitted().tuning, rows_of(fitted())
    found = review.robustness(tuning, tuning.best(COSTS), 5)
    for row in (0, 4, 8):
        share, ratios = found.prevalences[row], found.ratios[:, None]
        miss, alarm = ratios * share / y.sum(), (1 - share) / (~y).sum()
        kept, least = (
            np.where(scores >= cut, alarm * ~y, miss * y).sum(axis=1)
            for cut in (1 / 6, alarm / (alarm + miss))
        )
        assert found.regrets[row] == pytest.approx(np.maximum(kept / least - 1, 0), abs=1e-9)
    low, high = found.near_best
    assert low <= 5 <= high
    assert found.regrets[4][(found.ratios >= low) & (found.ratios <= high)].max() <= 0.05


def test_f1_as_a_rival():
    tp, fp, fn = every_cut(own_scores())
    best = np.argmax(2 * tp / (2 * tp + fp + fn))
    f1 = next(rival for rival in review.rivals(own_scores().tuning, COSTS) if rival.name == "F1")
    assert (f1.confusion.fn, f1.confusion.fp) == pytest.approx((fn[best], fp[best]))
    ours = own_scores().tuning.confusion(own_scores().best_rule(COSTS))
    assert f1.regret == pytest.approx((5 * fn + fp)[best] / (5 * ours.fn + ours.fp) - 1)


def test_rates_by_group():
    frame = patients(4000)[own_scores().table.scored.tuning > 0]
    rule, weights = ThresholdRule(0.3, "risk"), own_scores().table.scored.tuning
    compared = fairness.compare_in_study(own_scores(), rule, Grouping("ward"), weights)
    found = {group.name: group for group in compared.groups}
    assert set(found) == {"east", "north", "south", "(missing)"}
    east = frame[(frame.ward == "east") & (frame.ill == "yes")]
    wilson = binomtest((east.risk < 0.3).sum(), len(east)).proportion_ci(0.95, "wilson")
    missed = found["east"].mistaken[1]
    assert missed.ranged()[1:] == pytest.approx(wilson, abs=1e-4)
    few = frame[frame.ward.isna()].ill.value_counts().min() < 30
    assert (found["east"].small, found["(missing)"].small) == (False, few)


def test_each_model_wins_where_it_is_better():
    """One model is sure only of the top cases, and the other only of the bottom ones."""
    frame = patients(6000)
    frame = frame.assign(top=frame.risk.clip(lower=0.5), bottom=frame.risk.clip(upper=0.25))
    tuning = task_on(frame, scores=("top", "bottom")).tuning
    runs = winners(tuning)
    for ratio, winner in ((1 / 3, "top"), (10, "bottom")):
        assert tuning.best(LinearMetric.from_costs(ratio, 1)).score == winner
        assert [name for name, low, high in runs if low <= ratio <= high] == [winner]


@pytest.mark.parametrize(("groups", "is_clear"), [(2, True), (7, False)])
def test_a_gap_between_groups_must_be_wider_among_many(groups, is_clear):
    """Wilson's intervals of 20 and 39 in 100 part at 95%, and overlap at 1 − 0.05 / 6."""
    rates = [fairness.Rate(share, 100) for share in [0.2, 0.39, *[0.3] * (groups - 2)]]
    each = tuple(fairness.Group("", None, (), (rate, None)) for rate in rates)
    comparison = fairness.GroupComparison(Grouping("ward"), each, None, False)
    assert bool(comparison.clear_gaps) is is_clear
