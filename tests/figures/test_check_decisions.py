"""Later checks of reviews, amounts and many classes, and of files that differ from the study's.

The rules are those of test_stakes.py, test_many_classes.py and test_check.py. Each later file
begins as the held-out rows, on which the rule was signed.
"""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import whichmetric
from metrics import GainMetric
from tests.figures import patients
from tests.figures.reading import Page
from tests.figures.test_many_classes import COSTS, OUR_COST, tickets

OWN = {"positive": "yes", "score": "risk", "time": "seen"}


def held_out(frame=None):
    frame = patients.one_by_one() if frame is None else frame
    return frame[frame.seen > "2024-04"].reset_index(drop=True)


def page_of(checked, folder):
    checked.save(folder / "check.html")
    return Page((folder / "check.html").read_text("utf-8"))


@pytest.fixture(scope="module")
def plain():
    return whichmetric.fit(patients.one_by_one(), "ill", cost_ratio=7, **OWN)


@pytest.fixture(scope="module")
def reviewing():
    costs = {"miss_cost": 10, "false_alarm_cost": 4, "review_cost": 1}
    return whichmetric.fit(patients.one_by_one(), "ill", probabilities=True, **costs, **OWN)


def test_more_reviews_get_the_blame(reviewing, tmp_path):
    """It was signed at 10 × 12 + 4 × 8 + 200 = 352."""
    later = held_out()
    later.loc[later.query("risk == 0.04 and ill == 'no'").index[:200], "risk"] = 0.3
    checked = reviewing.check(later)
    assert checked.holds is False
    unchanged = {"prevalence": 0, "recall": 0, "false_alarms": 0}
    assert checked.summary["causes"] == approx(unchanged | {"reviews": 200 / 352})
    page = page_of(checked, tmp_path)
    assert page.row("Share of cases sent", ["Signed", "Now"]) == [0.4, 0.8]
    assert page.says(
        "Among # cases, the rule leads to # missed cases, # false alarms and # reviews"
    ) == [*(500, 12, 8, 400)]


def test_fresh_cuts_save_the_reviews_that_are_no_longer_needed(reviewing):
    later = held_out().assign(ill=lambda rows: np.where(rows.risk > 0.5, "yes", "no"))
    assert reviewing.check(later).summary["fresh_cut_saves"] == approx(1)


def test_larger_amounts_get_the_blame(tmp_path):
    """Signed, 50 small loans were missed beside 398 false alarms. At 2.2 their cut is 0.31."""
    loans = pd.concat([patients.one_by_one().assign(loan=loan) for loan in (2, 30)])
    costs = {"miss_cost": "loan", "false_alarm_cost": 1}
    rule = whichmetric.fit(loans, "ill", probabilities=True, **costs, **OWN)
    checked = rule.check(held_out(loans).assign(loan=lambda rows: 1.1 * rows.loan))
    unchanged = {"prevalence": 0, "recall": 0, "false_alarms": 0}
    assert checked.summary["causes"] == approx(unchanged | {"amounts": 0.2 * 50 / 498})
    assert page_of(checked, tmp_path).row("Average “loan”", ["Signed", "Now"]) == [2, 2.2]


def test_many_classes(tmp_path):
    """The 46 urgent tickets with sign d now have sign a, so each costs 12 as a minor one."""
    metric = GainMetric(-np.array(COSTS))
    rule = whichmetric.fit(tickets(), "grade", time="day", model="logistic", metric=metric)
    later = tickets().query("day > '2024-05-18'").reset_index(drop=True)
    later.loc[(later.sign == "d") & (later.grade == "urgent"), "sign"] = "a"
    checked = rule.check(later)
    assert checked.holds is False
    unchanged = {"prevalence": 0, "recall of minor": 0, "recall of serious": 0}
    assert checked.summary["causes"] == approx(unchanged | {"recall of urgent": 12 * 46 / OUR_COST})
    assert 0 < checked.summary["fresh_cut_saves"] < 0.5
    page = page_of(checked, tmp_path)
    assert page.row("Share of “urgent”", ["Signed", "Now"]) == [76 / 94, 30 / 94]
    assert page.says("Among # cases, the rule leads to # mistakes") == [500, 148 + 46]


@pytest.mark.parametrize(
    ("yes", "no"), [("YES", " No "), ("Yes.", "'no'"), ("1", "0"), ("true", "false"), ("y", "n")]
)
def test_outcomes_may_be_spelled_otherwise_or_be_pending(plain, yes, no):
    later = held_out().replace({"ill": {"yes": yes, "no": no}})
    checked = plain.check(pd.concat([later, later.head(7).assign(ill="Pending")]))
    assert checked.counts == {"tp": 129, "fp": 131, "fn": 12, "tn": 228}
    assert checked.summary["rows_without_outcome"] == 7


@pytest.mark.parametrize(("outcome", "cause"), [("maybe", "“maybe”"), ("tbd", "None of the 500")])
def test_outcomes_that_cannot_be_used_are_named(plain, outcome, cause):
    with pytest.raises(whichmetric.InputError, match=cause):
        plain.check(held_out().assign(ill=outcome))


def test_a_table_of_counts_is_checked_as_its_cases():
    rule = whichmetric.fit(patients.counted(), "ill", cost_ratio=7, weight="patients", **OWN)
    for later in (held_out(patients.counted()), held_out()):
        assert rule.check(later).counts == {"tp": 129, "fp": 131, "fn": 12, "tn": 228}
    with pytest.raises(whichmetric.InputError, match="not whole"):
        rule.check(held_out(patients.counted()).assign(patients=1.5))


def test_a_stated_prevalence_outlasts_a_change_in_the_sample(tmp_path):
    rule = whichmetric.fit(patients.one_by_one(), "ill", cost_ratio=7, prevalence=0.2, **OWN)
    checked = rule.check(pd.concat([held_out(), held_out().query("ill == 'yes'")]))
    assert checked.summary["rise"] == approx(0)
    assert page_of(checked, tmp_path).says("assume that # …In this file # do") == [0.2, 282 / 641]


def test_only_the_first_few_shifted_columns_are_named():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(4000, 7)), columns=list("abcdefg"))
    frame["ill"] = np.where(frame.sum(axis=1) > rng.logistic(size=4000), "yes", "no")
    rule = whichmetric.fit(frame, "ill", cost_ratio=2, model="logistic")
    checked = rule.check(frame.assign(**{name: frame[name] + 1 for name in "abcdefg"}))
    assert sorted(checked.summary["shifted"]) == list("abcdefg")
    assert str(checked).count("(a lot)") == 5
    assert "(a lot) and 2 more." in str(checked)
