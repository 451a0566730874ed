"""A later check of the rule that flags the top three risks of patients.py, at 7 to 1.

It was signed on 500 rows: 129 found, 12 missed, 131 false alarms and 228 cleared, so a case cost
(7 × 12 + 131) / 500 = 0.43.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import whichmetric
from metrics import Constraints
from tests.figures import patients, surfaces
from tests.figures.reading import Page, figures

OPTIONS = {"positive": "yes", "score": "risk", "time": "seen", "compare": "ward"}


def later(found, missed, alarms, cleared, pending=0):
    kinds = [(0.6, "yes"), (0.04, "yes"), (0.3, "no"), (0.04, "no"), (0.9, None)]
    frame = pd.DataFrame(kinds, columns=["risk", "ill"]).assign(ward="north")
    return frame.loc[frame.index.repeat([found, missed, alarms, cleared, pending])]


@pytest.fixture(scope="module")
def rule():
    return whichmetric.fit(patients.one_by_one(), "ill", cost_ratio=7, **OPTIONS)


def test_the_same_cases_again_hold(rule):
    checked = rule.check(later(516, 48, 524, 912, pending=30))
    said = checked.summary
    assert checked.holds is True
    assert checked.counts == {"tp": 516, "fp": 524, "fn": 48, "tn": 912}
    # The 30 are flagged, so the 1,040 flagged cases with an outcome stand for 1,070.
    cost = (7 * 48 + 524 * 1070 / 1040) / 2030
    assert (said["cost"], said["signed_cost"], said["rise"]) == approx(
        (cost, 0.43, cost / 0.43 - 1)
    )
    assert (said["rows_used"], said["rows_without_outcome"]) == (2000, 30)
    assert said["groups"] == {"ward": {"north": checked.counts}}
    assert "30 with no outcome yet" in str(checked)


def test_more_misses_fail_and_get_the_blame(rule, tmp_path):
    checked = rule.check(later(364, 200, 524, 912))
    rise = (7 * 200 + 524) / 2000 / 0.43 - 1
    assert checked.holds is False
    assert checked.summary["causes"] == approx({"prevalence": 0, "recall": rise, "false_alarms": 0})
    checked.save(tmp_path / "check.html")
    page = Page((tmp_path / "check.html").read_text("utf-8"))
    assert page.says("on # new rows, its errors cost # more") == [2000, approx(rise, rel=0.04)]
    assert page.row("Share of those that are caught", ["Signed", "Now"]) == [129 / 141, 364 / 564]
    assert page.row("Share of the others", ["Signed", "Now"]) == [131 / 359, 131 / 359]
    assert figures(page.cell("Share of cases", "Now")) == [141 / 500]


def test_the_interval_allows_for_the_noise_of_both_samples(rule):
    def variance_of_log_cost(missed, alarms, cases):
        mean, square = (7 * missed + alarms) / cases, (49 * missed + alarms) / cases
        return (square - mean**2) / cases / mean**2

    reach = (
        1.645 * (variance_of_log_cost(12, 131, 500) + variance_of_log_cost(48, 524, 2000)) ** 0.5
    )
    low, high = rule.check(later(516, 48, 524, 912)).summary["rise_interval"]
    assert (1 + low, 1 + high) == approx((2.718**-reach, 2.718**reach), rel=0.04)


def test_a_change_of_prevalence_alone(rule):
    said = rule.check(later(129, 12, 3 * 131, 3 * 228)).summary
    rise = (7 * 12 + 3 * 131) / (141 + 3 * 359) / 0.43 - 1
    assert said["causes"] == approx({"prevalence": rise, "recall": 0, "false_alarms": 0})


def test_a_few_cases_cannot_tell(rule):
    checked = rule.check(later(4, 1, 5, 10))
    assert (checked.holds, checked.summary["too_few_cases"]) == (True, True)


def test_what_a_fresh_cut_would_save(rule):
    """The risk 0.3 is now never ill, so not flagging it saves its 524 false alarms."""
    frame = later(564, 0, 524, 912)
    assert rule.check(frame).summary["fresh_cut_saves"] == approx(1)
    assert "risk" in rule.check(frame).summary["shifted"]


def test_a_fresh_cut_weighs_the_new_chances_by_the_costs(rule):
    """At 7 to 1, the risk 0.3 is worth flagging only while over an eighth of its cases are ill."""

    def saving(ill):
        also_ill = pd.DataFrame({"risk": [0.3] * ill, "ill": "yes", "ward": "north"})
        frame = pd.concat([later(500, 0, 1000 - ill, 1000), also_ill])
        return rule.check(frame).summary["fresh_cut_saves"]

    assert saving(50) == approx(1 - 7 * 50 / 950)
    assert saving(170) == approx(0)


def test_two_limits_share_the_risk_of_a_false_alarm():
    """Each gets 2.5%, so luck may move a share by 2.24 standard errors."""
    limits = Constraints(recall_at_least=0.9, flagged_at_most=0.6, confidence=None)
    frame = patients.one_by_one()
    rule = whichmetric.fit(frame, "ill", cost_ratio=7, constraints=limits, **OPTIONS)
    # The cap of 60% is broken once it is passed by 2.24 × √(0.24/2,000) = 2.4%.
    for flagged, broken in [(0.619, False), (0.63, True)]:
        alarms = round(2000 * flagged) - 516
        said = rule.check(later(516, 48, alarms, 1436 - alarms)).summary
        assert [limit["broken"] for limit in said["limits"]] == [broken, False]
        assert ("missed a signed limit, but that may be luck" in said["sentence"]) != broken


def test_a_broken_limit_fails_however_little_it_costs():
    floor = Constraints(recall_at_least=0.9, confidence=None)
    rule = whichmetric.fit(patients.one_by_one(), "ill", cost_ratio=1, constraints=floor, **OPTIONS)
    checked = rule.check(later(400, 164, 100, 1336))
    assert checked.summary["rise"] < 0
    assert checked.summary["limits"] == [
        {"what": "recall", "limit": 0.9, "found": approx(400 / 564), "broken": True}
    ]
    assert checked.holds is False


def test_a_folder_without_signed_figures_gets_no_verdict(tmp_path):
    old = Path(__file__).parents[1] / "releases" / "0.1.0-own-scores"
    shutil.copy(old / "metric.json", tmp_path)
    stored = json.loads((old / "metric.json").read_bytes())
    rule, (no, yes) = stored["rule"], stored["classes"]
    flagged, passed = (rule["threshold"] + step for step in (0.01, -0.01))
    if rule["flag_when"] == "<=":
        flagged, passed = passed, flagged
    frame = pd.DataFrame({rule["score"]: [flagged] * 3 + [passed] * 5})
    frame[stored["target"]] = [yes, yes, no, yes, no, no, no, no]
    printed = surfaces.command("check", tmp_path, surfaces.saved(frame, tmp_path), "--json")
    assert json.loads(printed)["holds"] is None
    assert json.loads(printed)["counts"] == {"tp": 2, "fp": 1, "fn": 1, "tn": 4}
