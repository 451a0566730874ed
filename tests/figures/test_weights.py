"""The patients of patients.py, where some matter more, or the illness is rarer than in the file."""

import pytest
from pytest import approx

from tests.figures import patients, surfaces
from tests.figures.patients import TOP_THREE
from tests.figures.reading import cuts_within

OWN_SCORES = "--target", "ill", "--score", "risk", "--time", "seen"
COLUMNS = "Found", "Miss", "False alarm", "cleared", "Cost per 1,000"


@pytest.fixture(scope="module")
def weighted(tmp_path_factory):
    """The ill weigh 6, the well 1, but the well with the top risk 2.5. Each error costs 1.

    At a risk of 0.3 the ill now outweigh the well, by 720 to 280. At 0.04 they do not: 180 to 720.
    With no weights the rule would stop at 0.6.
    """
    frame = patients.one_by_one().assign(stake=1.0)
    frame.loc[frame.risk == 0.9, "stake"] = 2.5
    frame.loc[frame.ill == "yes", "stake"] = 6
    options = "--cost-ratio", 1, "--weight", "stake", "--weights-are", "importance"
    return surfaces.fit(frame, tmp_path_factory.mktemp("weighted"), *OWN_SCORES, *options)


def test_importance(weighted):
    # Eight well patients have the top risk, which adds 8 × 1.5 = 12 to either rule's false alarms.
    ours, usual = [6 * 129, 6 * 12, 131 + 12, 228], [6 * 91, 6 * 50, 39 + 12, 320]
    whole = 6 * 141 + 359 + 12
    assert cuts_within(weighted.metric_json["rule"]["threshold"], TOP_THREE)
    assert weighted.json["held_out"] == dict(zip(("tp", "fn", "fp", "tn"), ours, strict=True))
    assert weighted.json["held_out_value"]["This rule"] == approx(-(72 + 143) / whole)
    assert (weighted.json["rows_used"], weighted.json["positives"]) == (2000, 546)
    assert weighted.report.row("This rule", COLUMNS) == [
        1000 * n / whole for n in (*ours, 72 + 143)
    ]
    assert weighted.report.row("Threshold at 0.5", COLUMNS) == [
        1000 * n / whole for n in (*usual, 351)
    ]
    assert weighted.report.says("costs # less") == [1 - 215 / 351]


def test_rows_are_resampled_with_their_weights(weighted):
    # 12 missed rows have an exact interval of 6.2 to 21 (Poisson), and each weighs 6 of 1,217.
    ends = weighted.report.interval("This rule", "Miss")
    assert ends == [approx(1000 * 6 * rows / 1217, rel=0.08) for rows in (6.2, 21)]


def test_weights_are_not_called_cases(weighted):
    assert weighted.report.says("# held-out rows") == [500]
    assert weighted.report.says("which sums to #") == [6 * 141 + 359 + 12]
    assert "Cost per 1,000 units of “stake”" in weighted.report.text


def test_a_stated_prevalence(tmp_path):
    """At 5%, each well patient stands for (0.95 / 1,095) / (0.05 / 405) = 7.03 times as many.

    So a risk of 0.3 is worth flagging from a ratio of 2.33 × 7.03 = 16, and 0.04 from 169. A ratio
    of 50 lies between, though at the file's own prevalence it would flag everybody.
    """
    options = "--cost-ratio", 50, "--prevalence", 0.05
    found = surfaces.fit(patients.one_by_one(), tmp_path, *OWN_SCORES, *options)
    ill, well = 25 / 141, 475 / 359  # The 500 held-out rows stand for 25 ill and 475 well.
    ours = [129 * ill, 12 * ill, 131 * well, 228 * well]
    usual = [91 * ill, 50 * ill, 39 * well, 320 * well]
    our_cost, usual_cost = 50 * 12 * ill + 131 * well, 50 * 50 * ill + 39 * well

    assert cuts_within(found.metric_json["rule"]["threshold"], TOP_THREE)
    assert found.json["cost_ratio"] == approx(50)
    assert found.json["held_out"] == approx(dict(zip(("tp", "fn", "fp", "tn"), ours, strict=True)))
    assert found.json["held_out_value"]["This rule"] == approx(-our_cost / 500)
    columns = *COLUMNS[:-1], "Cost per 10,000"  # So rare an illness is counted out of more cases.
    for rule, of_500 in {
        "This rule": [*ours, our_cost],
        "Threshold at 0.5": [*usual, usual_cost],
        "Flag nobody": [0, 25, 0, 475, 50 * 25],
        "Flag everybody": [25, 0, 475, 0, 475],
    }.items():
        assert found.report.row(rule, columns) == [20 * each for each in of_500]
    assert found.report.says("costs # less") == [1 - our_cost / usual_cost]
    assert found.report.says("scaled as if #") == [0.05]
    # A risk of 0.04 among these rows is a far smaller chance among all.
    said, was = 30 / (30 + 720 * 7.03), 12 * ill / (12 * ill + 228 * well)
    assert found.report.says("Said #, was #") == [said, was]
