"""Later checks of actions that change the outcome, and of several labels.

The offer costs 0.5 and stops a quarter of a loss of 10, so the top three risks of patients.py get
it. It was signed at (10 × 12 + 7.5 × 129 + 0.5 × 260) / 500 = 2.435 a case.
"""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import whichmetric
from elicitation.deploy.check.later_rows import read_outcomes
from elicitation.deploy.check.verdict import Check
from elicitation.views.check.check import to_keep
from tests.figures import patients
from tests.figures.reading import figures
from tests.figures.test_check import later
from tests.figures.test_check_decisions import OWN, held_out, page_of


def fit(*actions, frame=None, target="ill", **options):
    frame = patients.one_by_one() if frame is None else frame
    options = {"miss_cost": 10} | OWN | options
    return whichmetric.fit(frame, target, actions=["wait", *actions], probabilities=True, **options)


@pytest.fixture(scope="module")
def offer():
    return fit("offer,stops=25%,cost=0.5")


def test_an_offer_that_works_does_not_fail(offer, tmp_path):
    checked = offer.check(later(387, 48, 653, 912))
    said = checked.summary
    assert (said["holds"], said["cost"], said["signed_cost"]) == (None, None, approx(2.435))
    assert [each["outcomes"] for each in said["actions"].values()] == ["all", "unseen"]
    page = page_of(checked, tmp_path)
    assert page.says("The # outcomes that follow “offer” count as unknown") == [1040]
    # An offered case's cost has a standard deviation of 3.75: (0.52 × 3.75 / 2.435 / 0.08)² = 100.
    assert page.says("withhold “offer” from a random #") == [approx(100, abs=20)]
    assert figures(page.cell("Wait", "Share that")) == [0.05, 0.05]


def test_a_rise_among_those_who_got_no_offer_fails(offer):
    said = offer.check(later(387, 300, 653, 660)).summary
    assert said["holds"] is False
    assert said["cost"] == approx((10 * 300 + 7.5 * 516 + 0.5 * 1040) / 2000)


@pytest.mark.parametrize("withheld", ["Wait", "none"])
@pytest.mark.parametrize(("ill", "holds"), [(129, True), (230, False)])
def test_a_sample_that_got_no_offer_settles_it(offer, withheld, ill, holds):
    parts = {"offer": later(290, 0, 490, 0), withheld: later(ill, 48, 260 - ill, 912)}
    frame = pd.concat([rows.assign(action=done) for done, rows in parts.items()])
    frame["risk"] = frame.risk.replace(0.3, 0.6)
    said = offer.check(offer.predict(frame)).summary
    assert (said["holds"], said["actions"]["offer"]["rows_with_outcome"]) == (holds, 260)
    assert said["cost"] == approx((10 * 48 + 7.5 * 4 * ill + 0.5 * 1040) / 2000)


def test_a_waiting_list_is_no_random_sample(offer):
    said = offer.check(offer.predict(held_out(), capacity={"offer": 130})).summary
    assert (said["holds"], said["actions"]["offer"]["outcomes"]) == (None, "biased")


def test_a_file_of_treated_cases_alone_gets_no_verdict(offer, tmp_path):
    checked = offer.check(later(387, 0, 653, 0))
    assert (checked.holds, checked.summary["rows_used"]) == (None, 0)
    table = read_outcomes(offer.deployment, later(387, 0, 653, 0))
    assert to_keep(Check(offer.deployment, lambda: None, table), "new.csv", "", 0).rows == 0
    json.dumps(checked.summary, allow_nan=False)
    checked.save(tmp_path / "check.html")


def test_what_was_done_must_be_an_action(offer):
    with pytest.raises(whichmetric.InputError, match="“action” holds “voucher”"):
        offer.check(held_out().assign(action="voucher"))


def test_an_action_that_leaves_the_outcome_alone_is_checked_in_full():
    said = fit("offer,stops=25%,cost=0.5,changes_outcome=no").check(held_out()).summary
    assert (said["holds"], said["cost"]) == (True, approx(2.435))


def test_a_check_says_what_a_capacity_cost(tmp_path):
    """Here 40 offers are not made, so 30 misses cost 2.5 more each, and 40 × 0.5 is saved."""
    rule = fit("offer,stops=25%,cost=0.5,changes_outcome=no")
    extra = pd.DataFrame({"risk": 0.6, "ill": ["yes"] * 30 + ["no"] * 10, "action": "wait"})
    checked = rule.check(pd.concat([rule.predict(held_out()), extra], ignore_index=True))
    by_rule = 500 * 2.435 + 30 * 7.5 + 40 * 0.5
    page = page_of(checked, tmp_path)
    assert checked.summary["cost"] == approx(by_rule / 540)
    assert page.says("In # of # rows, the file names another action") == [40, 540]
    assert page.says("What was done cost # more") == [round(55 / by_rule, 2)]


def test_a_vaccine_is_known_by_its_effect():
    """It was signed at (10 × 12 + 2 × 131) / 500. Taken as seen, all 1,040 doses are needless."""
    vaccinated = later(0, 48, 1040, 912)
    plain = whichmetric.fit(patients.one_by_one(), "ill", cost_ratio=5, **OWN)
    for rule in fit("vaccinate,stops=1,needless=2"), plain:
        checked = rule.check(vaccinated)
        assert checked.holds is None
        assert "taken to prevent it" in str(checked)
        assert rule.check(later(0, 200, 1040, 760)).holds is False
        assert rule.check(later(200, 48, 2400, 912)).holds is False
        assert rule.check(held_out()).holds is True
    said = fit("vaccinate,stops=1,needless=2,changes_outcome=no").check(vaccinated).summary
    assert (said["holds"], said["cost"]) == (False, approx((10 * 48 + 2 * 1040) / 2000))


def labelled(frame):
    """Every ill patient has a fever, and those at the risk 0.9 a rash too."""
    fever = frame.ill == "yes"
    rash = fever & (frame.risk == 0.9)
    scores = {"p_rash": frame.risk.where(frame.risk == 0.9, 0.0)}
    return frame.assign(fever=1 * fever, rash=1 * rash, **scores).drop(columns="ill")


@pytest.fixture(scope="module")
def labels():
    """It treats the top three risks, and was signed at (7 × 12 + 131) / 500 = 0.43."""
    return whichmetric.fit(
        labelled(patients.one_by_one()),
        ["fever", "rash"],
        score=["risk", "p_rash"],
        time="seen",
        probabilities=True,
        actions=["wait", "treat,stops=1,needless=1"],
        miss_cost=[7, 20],
    )


@pytest.mark.parametrize("words", [(0, 1), ("No", "yes"), (False, True)], ids=str)
def test_the_same_labels_hold_however_they_are_spelled(labels, words):
    frame = labelled(held_out())
    said = labels.check(frame.assign(rash=np.take(words, frame.rash))).summary
    assert (said["holds"], said["cost"], said["signed_cost"]) == (True, approx(0.43), approx(0.43))


def test_a_label_that_is_now_missed_gets_the_blame(labels, tmp_path):
    frame = labelled(held_out())
    frame.loc[(frame.risk == 0.04) & (frame.fever == 1), "rash"] = 1
    checked = labels.check(frame)
    assert (checked.holds, checked.summary["cost"]) == (False, approx(0.43 + 20 * 12 / 500))
    causes = {cause: added for cause, added in checked.summary["causes"].items() if added > 1e-9}
    assert causes == approx({"missed rash": 20 * 12 / 215})
    assert page_of(checked, tmp_path).row("Missed “rash”", ["Signed", "Now"]) == [0, 24]


def test_an_audit_of_labels_stands_for_the_rows_that_lack_one(labels):
    frame = labelled(held_out())
    unread = frame[frame.risk == 0.04].assign(fever=0, rash=np.nan)
    said = labels.check(pd.concat([frame, frame[frame.risk > 0.04], unread])).summary
    assert (said["holds"], said["cost"], said["rows_without_outcome"]) == (True, approx(0.43), 240)


def test_unseen_labels_are_taken_as_signed(labels):
    frame = labelled(held_out())
    treated = frame[frame.risk > 0.04]
    unread = frame[frame.risk == 0.04].assign(fever=np.nan, rash=np.nan)
    assert labels.check(pd.concat([treated, unread])).holds is None
    healthy = treated.assign(fever=treated.rash)
    said = labels.check(pd.concat([healthy, healthy, healthy, unread])).summary
    assert (said["holds"], said["cost"]) == (False, approx((7 * 12 + 3 * (260 - 52)) / 1020))


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda f: f.drop(columns="rash"), "no column “rash”"), (lambda f: f.assign(rash=2), "“2”")],
)
def test_labels_that_cannot_be_read_are_named(labels, change, cause):
    with pytest.raises(whichmetric.InputError, match=cause):
        labels.check(change(labelled(held_out())))
