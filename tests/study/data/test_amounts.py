"""Columns that say how much is at stake in each case."""

import numpy as np
import pytest

from elicitation.errors import InputError
from elicitation.storage.formats.scores import dump_scored, load_scored
from elicitation.study.data.cases import examine
from elicitation.study.data.role_columns import read_amounts
from elicitation.study.data.settings import Settings
from elicitation.tables import read_table
from tests.studies import csv, grades, patients, scored

BILLS = patients(200).assign(Bill=np.arange(200) % 50 * 12.5)


def examined(frame, target="ill", **settings):
    return examine(read_table(csv(frame)), Settings(target, **settings))


def with_bill(cell):
    return BILLS.assign(Bill=[cell if row == 7 else bill for row, bill in enumerate(BILLS.Bill)])


@pytest.mark.parametrize(
    ("settings", "role"),
    [
        ({}, "feature"),
        ({"scores": ("risk",)}, "amount"),
        ({"ignore": ("bill",)}, "amount"),
        ({"weight": "bill"}, "weight"),
    ],
)
def test_an_amount_keeps_the_role_that_it_would_have_anyway(settings, role):
    cases = examined(BILLS, amount="bill", **settings)
    assert cases.roles[-1].role == role
    assert cases.settings.amounts == {"missed_amount": "Bill"}
    assert cases.amounts["Bill"].tolist() == BILLS.Bill[cases.rows].tolist()


def test_amounts_follow_the_rows_that_are_kept_into_storage():
    frame = with_bill(None).assign(fee=3.0)
    frame.loc[7, "ill"] = None  # A row that is not used needs no amount.
    rows = scored(frame, scores=("risk",), amount="Bill", false_alarm_amount="fee").scored
    amounts = load_scored(dump_scored(rows)).amounts
    assert amounts["Bill"].tolist() == BILLS.Bill.drop(7).tolist()
    assert amounts["fee"].tolist() == [3] * 199


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("-5", "is “-5”, which is negative"),
        ("lots", "is “lots”, which is not a number"),
        ("inf", "is “inf”, which is"),
        ("<100", "is “<100”, which is not a number"),
    ],
)
def test_a_bad_amount_is_refused_by_column_line_and_value(cell, words):
    expected = f"On line 9, the amount in “Bill” {words}"
    with pytest.raises(InputError, match=expected) as refusal:
        examined(with_bill(cell), false_alarm_amount="Bill")
    assert refusal.value.setting == "false_alarm_amount"
    with pytest.raises(InputError, match=expected):
        read_amounts(read_table(csv(with_bill(cell))), "bill")


def test_amounts_are_read_as_they_are_typed():
    table = read_table(csv(BILLS.assign(Bill="$1,250.50")))
    assert set(read_amounts(table, "Bill")) == {1250.5}


@pytest.mark.parametrize(
    ("frame", "settings", "words"),
    [
        (grades(), {"target": "grade", "amount": "x"}, "amount at stake needs two classes"),
        (grades(), {"target": "grade", "review": True}, "Give a table of costs"),
        (BILLS, {"amount": "Bill", "method": "hinge_erm"}, "Choose the plug-in method"),
        (BILLS, {"review": True, "method": "hinge_erm"}, "Choose the plug-in method"),
        (BILLS, {"amount": "ill"}, "two roles: outcome and amount"),
        (BILLS, {"review": True, "review_at_most": 10}, "0.1 for 10%"),
        (BILLS, {"review_at_most": 0.1}, "no case can be reviewed"),
    ],
)
def test_settings_that_do_not_go_together(frame, settings, words):
    with pytest.raises(InputError, match=words):
        examined(frame, **settings)


@pytest.mark.parametrize(
    ("name", "settings", "counts"),
    [("n", {}, True), ("n", {"amount": "n"}, False), ("loan_amount", {}, False)],
)
def test_whole_amounts_as_weights_are_not_numbers_of_cases(name, settings, counts):
    frame = patients(200).assign(**{name: np.arange(200) % 7 + 100})
    assert examined(frame, weight=name, **settings).settings.counts is counts


def test_a_row_with_a_blank_amount_is_left_out_and_listed():
    cases = examined(with_bill(None), amount="Bill")
    assert cases.rows.tolist() == [row for row in range(200) if row != 7]
    assert cases.warnings[0].text == "Left out 1 row with no amount in “Bill” (line 9)."


ILL, SOME = BILLS.ill == "yes", np.arange(200) % 3 > 0


@pytest.mark.parametrize("setting", ["amount", "false_alarm_amount"])
@pytest.mark.parametrize(
    "bill",
    [
        BILLS.Bill.where(ILL, 0),
        BILLS.Bill.where(ILL & SOME, 0),
        BILLS.Bill.where(ILL),
        BILLS.Bill.where(~ILL, 0),
        (BILLS.Bill + 100).where(ILL, 5),
    ],
)
def test_an_amount_that_is_only_known_afterwards_is_refused(bill, setting):
    with pytest.raises(InputError, match=r"gives away “ill”.*size of a loan") as refusal:
        examined(BILLS.assign(Bill=bill), scores=("risk",), **{setting: "Bill"})
    assert refusal.value.setting == setting


@pytest.mark.parametrize("bill", [BILLS.Bill.where(ILL | SOME, 0), BILLS.Bill * (1 + ILL)])
def test_an_amount_that_is_merely_related_to_the_outcome_is_used(bill):
    assert len(examined(BILLS.assign(Bill=bill), amount="Bill").y) == 200
