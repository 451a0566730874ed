"""Later checks of files in which some outcomes, scores or amounts are missing.

The rule is that of test_check.py, which was signed at a cost of 0.43 on 129 found, 12 missed, 131
false alarms and 228 cleared.
"""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import mannwhitneyu

import whichmetric
from benchmarks.check import SEEN, Population
from elicitation.deploy.check.missing_outcomes import _rank_test
from metrics import Constraints, GainMetric
from tests.figures import patients
from tests.figures.reading import figures
from tests.figures.test_check import OPTIONS, later
from tests.figures.test_check_decisions import OWN, held_out, page_of
from tests.figures.test_many_classes import COSTS, tickets


def fit(frame=None, **options):
    frame = patients.one_by_one() if frame is None else frame
    return whichmetric.fit(frame, "ill", **options, **OPTIONS)


def unseen(frame):
    return frame.assign(ill=None)


def without_flagged(found, missed, alarms, cleared):
    return pd.concat([later(0, missed, 0, cleared), unseen(later(found, 0, alarms, 0))])


@pytest.fixture(scope="module")
def rule():
    return fit(cost_ratio=7)


@pytest.mark.parametrize(
    ("frame", "seen", "hidden"),
    [
        (without_flagged(516, 48, 524, 912), "pass", "flag"),
        (pd.concat([later(516, 0, 524, 0), unseen(later(0, 48, 0, 912))]), "flag", "pass"),
    ],
)
def test_an_action_without_outcomes_gets_no_verdict(rule, frame, seen, hidden):
    checked = rule.check(frame)
    said = checked.summary
    assert checked.holds is None
    assert [said[key] for key in ("cost", "rise", "fresh_cut_saves")] == [None] * 3
    assert (said["actions"][seen]["outcomes"], said["actions"][hidden]["outcomes"]) == (
        *("all", "unseen"),
    )
    assert f"and the outcomes of “{seen}”.\nNot compared: the outcomes of “{hidden}”" in str(
        checked
    )
    assert "fresh" not in str(checked)
    json.dumps(said, allow_nan=False)


def test_the_sample_that_would_settle_it(rule, tmp_path):
    """A passed case costs 7 with probability 0.05, and 48% of the cases are passed."""
    error_of_one = 0.48 * 7 * (0.05 * 0.95) ** 0.5 / 0.43
    flagged, passed = later(5160, 0, 5240, 0), later(0, 480, 0, 9120)
    checked = rule.check(pd.concat([flagged, unseen(passed)]))
    needed = checked.summary["actions"]["pass"]["sample_needed"]
    assert needed == approx((error_of_one / 0.08) ** 2, rel=0.15)
    page = page_of(checked, tmp_path)
    assert page.says("outcomes of a random # of the cases") == [needed]
    assert figures(page.cell("Pass", "Share of all")) == [0.48, 0.48]
    assert figures(page.cell("Pass", "Outcomes known")) == [0, 9600]
    assert figures(page.cell("Flag", "Share that")) == [129 / 260, 516 / 1040]

    passed = passed.sample(frac=1, random_state=0)
    audited = pd.concat([flagged, passed[:needed], unseen(passed[needed:])])
    assert rule.check(audited).holds is True


def test_a_rise_in_what_can_be_seen_fails(rule):
    checked = rule.check(without_flagged(364, 200, 676, 760))
    assert checked.holds is False
    assert checked.summary["cost"] == approx((7 * 200 + 1040 * 131 / 260) / 2000)
    assert checked.summary["fresh_cut_saves"] is None


@pytest.mark.parametrize(
    ("counts", "holds"),
    [
        ((0, 48, 0, 912), None),
        ((516, 0, 524, 0), None),
        ((9, 48, 2, 912), None),
        ((0, 564, 0, 1436), False),
    ],
)
def test_a_file_that_holds_the_cases_of_one_action_only(counts, holds):
    """The last is a score that has collapsed, so that every case is passed."""
    limits = Constraints(flagged_at_most=0.6, confidence=None)
    said = fit(cost_ratio=7, constraints=limits).check(later(*counts)).summary
    assert (said["holds"], said["fresh_cut_saves"]) == (holds, None)
    assert [(each["found"], each["broken"]) for each in said["limits"]] == [(None, False)]


def test_a_random_audit_is_weighted_by_action(rule):
    audit = pd.concat([later(150, 48, 150, 952), unseen(later(350, 0, 350, 0))])
    checked = rule.check(audit)
    assert checked.holds is True
    assert checked.summary["cost"] == approx((7 * 48 + 500) / 2000)
    assert checked.counts == {"tp": 150, "fp": 150, "fn": 48, "tn": 952}
    assert checked.summary["groups"] == {"ward": {"north": checked.counts}}


def test_an_audit_is_as_noisy_as_its_own_rows(rule):
    """Of 9,600 passed cases 960 are audited, so the misses' share is known no better than that."""
    audit = pd.concat([later(5160, 48, 5240, 912), unseen(later(0, 432, 0, 8208))])
    signed = ((49 * 12 + 131) / 500 - 0.43**2) / 500
    now = 0.48**2 * 49 * 0.05 * 0.95 / 960 + 0.52**2 * 0.25 / 10_400
    reach = 1.645 * (signed + now) ** 0.5 / 0.43
    low, high = rule.check(audit).summary["rise_interval"]
    assert np.log((1 + high) / (1 + low)) / 2 == approx(reach, rel=0.1)


def test_an_audit_too_small_to_rule_out_a_large_rise_gets_no_verdict(rule):
    audit = pd.concat([later(516, 2, 524, 38), unseen(later(0, 46, 0, 874))])
    assert rule.check(audit).holds is None


def test_late_positives_never_hold_and_do_not_pass_for_false_alarms(rule):
    """Weighting the flagged cases that are known would count 1,040 × 524 / 576 false alarms."""
    checked = rule.check(pd.concat([later(52, 48, 524, 912), unseen(later(464, 0, 0, 0))]))
    assert (checked.holds, checked.summary["actions"]["flag"]["outcomes"]) == (None, "biased")


def test_errors_that_are_known_count_though_others_are_late(rule):
    checked = rule.check(pd.concat([later(100, 200, 524, 912), unseen(later(264, 0, 0, 0))]))
    assert checked.holds is False


def test_outcomes_that_are_selected_by_amount_are_no_random_sample():
    loans = pd.concat([patients.one_by_one().assign(loan=loan) for loan in (20, 30)])
    rule = fit(loans, probabilities=True, miss_cost="loan", false_alarm_cost=10)
    frame = held_out(loans)
    assert rule.check(frame).holds is True
    assert rule.check(frame.assign(ill=frame.ill.where(frame.loan == 20))).holds is None


@pytest.fixture(scope="module")
def on_normal_scores():
    study = Population().draw(8000, np.random.default_rng(0))
    return whichmetric.fit(study, "y", score="score", cost_ratio=5)


@pytest.mark.parametrize("seen", list(SEEN))
def test_a_known_population_whose_cost_is_up_by_a_half_never_holds(on_normal_scores, seen):
    rule, rng, same = on_normal_scores, np.random.default_rng(1), Population()
    cut = rule.summary["threshold"]
    worse = same.worsened("drift", 5, cut, 5)
    verdicts = [rule.check(p.draw_seen(10_000, seen, cut, rng)).holds for p in (same, worse)]
    assert verdicts[0] is not False and verdicts[1] is not True
    if "audit" in seen.lower():
        assert verdicts == [True, False]


def test_the_rank_test_agrees_with_scipy_and_takes_counts():
    rng = np.random.default_rng(0)
    values, cases = rng.integers(8, size=300), rng.integers(1, 4, 300)
    known = rng.random(300) < 0.5 + values / 60
    samples = (np.repeat(values[part], cases[part]) for part in (known, ~known))
    expected = mannwhitneyu(*samples, use_continuity=False).pvalue
    assert _rank_test(values, known, cases, None) == approx(expected, rel=0.02)


def test_shares_of_actions_count_every_row():
    costs = {"miss_cost": 10, "false_alarm_cost": 4, "review_cost": 1, "review_at_most": 0.5}
    rule, frame = fit(probabilities=True, **costs), held_out()
    flagged = rule.predict(frame).action == "flag"
    said = rule.check(frame.assign(ill=frame.ill.mask(flagged))).summary
    assert said["limits"] == [{"what": "review", "limit": 0.5, "found": 0.4, "broken": False}]
    assert said["holds"] is None


def test_a_floor_is_tested_with_the_noise_of_the_new_rows_alone():
    rule = fit(cost_ratio=1, constraints=Constraints(recall_at_least=0.9, confidence=None))
    assert rule.check(later(7220, 960, 7000, 13_820)).summary["limits"] == [
        {"what": "recall", "limit": 0.9, "found": approx(7220 / 8180), "broken": True}
    ]


def test_a_floor_that_depends_on_unseen_outcomes_is_broken_only_if_it_is_so_at_best():
    rule = fit(cost_ratio=1, constraints=Constraints(recall_at_least=0.9, confidence=None))
    (limit,) = rule.check(without_flagged(300, 48, 740, 912)).summary["limits"]
    assert (limit["found"], limit["broken"]) == (None, False)
    (limit,) = rule.check(without_flagged(300, 200, 300, 1200)).summary["limits"]
    assert (limit["found"], limit["broken"]) == (approx(600 / 800), True)


def test_many_classes_need_outcomes_for_each_decision():
    metric = GainMetric(-np.array(COSTS))
    rule = whichmetric.fit(tickets(), "grade", time="day", model="logistic", metric=metric)
    frame = rule.predict(tickets().query("day > '2024-05-18'"))
    checked = rule.check(frame.assign(grade=frame.grade.mask(frame.predicted == "urgent")))
    assert checked.holds is None
    assert "where the decision is “urgent”" in checked.summary["sentence"]


def test_a_mean_of_recalls_needs_every_class():
    rule = whichmetric.fit(tickets(), "grade", time="day", model="logistic", metric="g_mean")
    checked = rule.check(tickets().query("grade != 'urgent'"))
    assert checked.holds is None
    assert "none has the outcome “urgent”" in checked.summary["sentence"]


@pytest.mark.parametrize(("blank", "holds"), [(4667, False), (100, True)])
def test_a_rule_that_leaves_many_cases_undecided_does_not_hold(rule, blank, holds):
    unscored = later(0, 0, 0, blank).assign(risk=np.nan)
    said = rule.check(pd.concat([later(516, 48, 524, 912), unscored])).summary
    assert (said["holds"], said["rows_without_score"]) == (holds, blank)
    assert ("70% of the cases get no decision" in said["sentence"]) != holds


def test_a_row_with_a_blank_amount_gets_no_decision():
    loans = patients.one_by_one().assign(loan=lambda frame: 20.0 + np.arange(len(frame)) % 9)
    rule = fit(loans, probabilities=True, miss_cost="loan", false_alarm_cost=10)
    frame = held_out(loans)
    checked = rule.check(pd.concat([frame, frame.head(3).assign(loan=np.nan)]))
    assert (checked.holds, checked.summary["rows_without_score"]) == (True, 3)
    assert checked.counts == rule.check(frame).counts


def test_outcomes_that_the_study_left_out_are_unknown():
    frame = patients.one_by_one()
    frame = pd.concat([frame, frame[::40].assign(ill="moved away")])
    rule = fit(frame, cost_ratio=7, ignore_outcome="moved away")
    assert rule.check(held_out(frame)).counts == {"tp": 129, "fp": 131, "fn": 12, "tn": 228}


def test_a_file_in_another_unit_gets_a_question():
    def in_percent(frame, sign):
        return frame.assign(risk=(100 * frame.risk).map(f"{{:g}}{sign}".format))

    rule = fit(in_percent(patients.one_by_one(), "%"), cost_ratio=7)
    assert rule.check(in_percent(held_out(), "%")).holds is True
    with pytest.raises(whichmetric.InputError, match="another unit"):
        rule.check(in_percent(held_out(), ""))


def test_as_many_may_be_undecided_as_in_the_study():
    frame = patients.one_by_one()
    frame = pd.concat([frame, frame[::2].assign(risk=np.nan)])
    assert whichmetric.fit(frame, "ill", cost_ratio=7, **OWN).check(held_out(frame)).holds


@pytest.mark.parametrize(
    "options",
    [{"metric": name} for name in ("f1", "recall", "am")]
    + [{"cost_ratio": 7}, {"cost_ratio": 7, "prevalence": 0.2}],
    ids=str,
)
def test_rows_that_lack_a_class_get_no_verdict(options, tmp_path):
    rule = fit(**options)
    for frame, absent in [(later(0, 0, 131, 228), "yes"), (later(129, 6, 0, 0), "no")]:
        checked = rule.check(frame)
        assert checked.holds is None
        assert f"none has the outcome “{absent}”" in checked.summary["sentence"]
        json.dumps(checked.summary, allow_nan=False)
        checked.save(tmp_path / "check.html")
