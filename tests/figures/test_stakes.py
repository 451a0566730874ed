"""The patients of patients.py, with a person to refer to, or with an amount at stake.

A miss costs 10, a false alarm 4 and a review 1. Passing a risk p is expected to cost 10p, and
flagging it 4(1 − p). So a review is cheapest from 0.1 to 0.75, which holds two of the four risks.
"""

import pandas as pd
import pytest

from elicitation.study.findings.margins import margins
from elicitation.study.wording import Wording
from elicitation.views.what_if import review
from metrics import Constraints, CostMetric
from tests.figures import intervals, patients, surfaces
from tests.figures.reading import Page, cuts_within, figures
from tests.studies import task_on

CHANCES = "--target", "ill", "--score", "risk", "--time", "seen", "--probabilities"
REVIEWS = "--miss-cost", 10, "--false-alarm-cost", 4, "--review-cost", 1
COLUMNS = "Missed cases", "False alarms", "Reviews"


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviews")
    return surfaces.fit(patients.one_by_one(), folder, *CHANCES, *REVIEWS).report


def test_the_costs_and_the_rule(reviewed):
    assert reviewed.says("One missed case costs #, one false alarm # and one review #") == [
        10,
        4,
        1,
    ]
    assert reviewed.says("go by “risk”: pass at … review above # and below #") == [0.1, 0.75]
    assert reviewed.says("pass at # or less, … and flag at # or more") == [0.1, 0.75]
    assert "every review gets its case right" in reviewed.text


def test_beside_the_best_single_cut(reviewed):
    # With no reviews the ratio is 2.5, so the best cut flags the top three risks.
    ours, single = 10 * 12 + 4 * 8 + 200, 10 * 12 + 4 * 131
    assert reviewed.row("This rule", [*COLUMNS, "Cost per 1,000"]) == [24, 16, 400, 2 * ours]
    assert reviewed.row("Best single", [*COLUMNS, "Cost per 1,000"]) == [24, 262, 0, 2 * single]
    assert cuts_within(*reviewed.says("Best single threshold (risk ≥ #)"), patients.TOP_THREE)
    assert reviewed.says("costs # less than the best single threshold") == [1 - ours / single]
    errors = [(10, 12), (4, 8), (1, 200)]
    assert reviewed.interval("This rule", "Cost") == intervals.of_cost(errors, 500)
    assert reviewed.interval("This rule", "Reviews") == intervals.of_count(200, 500)


def test_each_action_has_its_share_of_cases_and_its_event_rate(reviewed):
    for action, (ill, cases) in {"Pass": (12, 240), "Review": (77, 200), "Flag": (52, 60)}.items():
        shares = {"Share of cases": (cases, 500), "Event rate": (ill, cases), "of all": (ill, 141)}
        for column, (count, of) in shares.items():
            expected = [count / of, *intervals.of_share(count, of)]
            assert figures(reviewed.cell(action, column)) == expected
    assert "Specificity" not in reviewed.text
    assert "PPV" not in reviewed.text


def test_how_far_each_cost_may_be_off():
    """On the 1,500 the rule costs 30m + 15f + 600r. Each end is where that is 1.05 of a rival's.

    The rivals are 150m + 260 and 1,410 for a miss, 700 + 95f and 1,050 for a false alarm, and
    1,500r and 680 + 400r for a review.
    """
    settings = {"scores": ("risk",), "time": "seen", "probabilities": True, "review": True}
    task = task_on(patients.one_by_one(), **settings)
    found = margins(task, CostMetric({"miss": 10, "false_alarm": 4, "review": 1}), Constraints())
    assert [(each.harm, each.low, each.high) for each in found] == [
        (harm, pytest.approx(low, rel=0.01), pytest.approx(high, rel=0.01))
        for harm, low, high in [
            ("review", 360 / 975, 354 / 180),
            ("false_alarm", 165 / 84.75, 202.5 / 15),
            ("miss", 387 / 127.5, 820.5 / 30),
        ]
    ]
    assert [each.leeway for each in found] == pytest.approx([1.967, 2.055, 2.735], rel=0.01)
    page = Page("".join(review.margins(found, False, task.vocabulary(Wording()))))
    assert "while the truth is 0.37 to 1.9." in page.text


def test_a_cap_on_reviews(tmp_path):
    """To review at most 30%, the risk of 0.6 must be flagged: a review is priced just over 1.6."""
    options = *CHANCES, *REVIEWS, "--review-at-most", 0.3
    report = surfaces.fit(patients.one_by_one(), tmp_path, *options).report
    assert report.says("must lead to at most # reviews in # cases") == [300, 1000]
    assert report.row("This rule", COLUMNS) == [24, 78, 260]
    low, high = map(float, report.says("review above # and below #"))
    assert 0.04 <= low < 0.3 < high <= 0.6
    assert "keeps to its limits" in report.text


def test_scores_that_are_no_chances_and_run_backwards(tmp_path):
    frame = patients.one_by_one()
    frame["risk"] = frame.risk.map({0.04: 800, 0.3: 700, 0.6: 600, 0.9: 500})
    report = surfaces.fit(frame, tmp_path, *CHANCES[:-1], "--reverse", "risk", *REVIEWS).report
    passing, flagging = map(float, report.says("pass at # or more, … and flag at # or less"))
    assert 500 <= flagging < 600 < 700 < passing <= 800
    assert report.says("review above # and below #") == [flagging, passing]
    assert report.row("This rule", COLUMNS) == [24, 16, 400]


@pytest.fixture(scope="module")
def loans():
    """Each patient twice: a miss costs 2 for one and 30 for the other, and a false alarm 1.

    The cuts are 1/3, which flags the top two risks, and 1/31, which flags everybody. One cut for
    both goes by the mean of 16, and flags the top three.
    """
    return pd.concat([patients.one_by_one().assign(loan=loan) for loan in (2, 30)])


AMOUNTS = *CHANCES, "--miss-cost", "loan", "--false-alarm-cost", 1


def test_amounts(loans, tmp_path):
    report = surfaces.fit(loans, tmp_path, *AMOUNTS).report
    columns = "Missed cases", "Sum of “loan”", "False alarms", "Cost per 1,000"
    assert report.row("This rule", columns) == [50, 2 * 50, 39 + 359, 498]
    assert report.row("Best single", columns) == [24, 32 * 12, 2 * 131, 646]
    assert report.says("than the best single threshold. … it costs # less") == [1 - 498 / 646]
    for loan, cut in {"2": 1 / 3, "30": 1 / 31}.items():
        assert report.cell(loan, "Flag", "If “loan” is").endswith("or more")
        assert report.row(loan, ["Pass", "Flag"], "If “loan” is") == [cut, cut]
    assert figures(report.cell("Flag", "expected cost")) == [1, 1]  # (1 − chance) × 1
    assert report.cell("Pass", "expected cost") == "probability × 1 × “loan”"


def test_what_the_command_says(loans, tmp_path):
    said = Page(surfaces.command("fit", surfaces.saved(loans, tmp_path), *AMOUNTS))
    assert said.says("If “loan” is 2: pass below # and flag at # or more") == [1 / 3, 1 / 3]
    assert said.says("# missed cases, # of “loan” in missed cases and # false") == [50, 100, 398]
