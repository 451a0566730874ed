"""What if, on the 1,500 patients of patients.py. At 6,000 a year, each counts four times."""

import pytest
from pytest import approx
from scipy.stats import binom

from tests.figures import intervals, patients, surfaces
from tests.figures.patients import TOP_ONE, TOP_THREE, TOP_TWO
from tests.figures.reading import cuts_within, figures
from tests.figures.surfaces import Tab

SEVEN_TO_ONE = {"Cost ratio": 7, "Cases a year": 6000}
MONEY = {
    "What matters": "Costs in money",
    "One miss costs": 500,
    "One false alarm costs": 60,
    "One case found costs": 160,
    "One case cleared costs": 5,
    "Cases a year": 120_000,
}
OWN_CUT = {"The rule": "A threshold of my own", "Flag scores from": 0.6}
SURE = {"The rule": "The best within limits"}
ON_AVERAGE = {"Limits hold on new cases": "On average"}


@pytest.fixture
def study():
    return surfaces.new_study(patients.one_by_one(), "ill", scores=("risk",), time="seen")


@pytest.fixture
def tab(study):
    return Tab("what-if", study)


def cut(page):
    return page.says("“risk” of at least #")[0]


def test_a_cost_ratio_and_the_questions_about_it(tab):
    page = tab.fill(SEVEN_TO_ONE).page
    assert cuts_within(cut(page), TOP_THREE)
    assert page.says("# misses # are found") == [4 * 30, 375 / 405]
    assert page.says("# false alarms # of flags are right") == [4 * 375, 375 / 750]
    assert page.says("# flagged of # cases") == [4 * 750, 6000]
    assert page.says("# Cost counted in false alarms") == [4 * (7 * 30 + 375)]
    assert page.says("FN #, FP #") == [4 * 30, 4 * 375]  # The picture

    # At a ratio r it costs 30r + 375. The top two cost 150r + 95, and everybody 1,095.
    low, high = (375 - 1.05 * 95) / (1.05 * 150 - 30), (1.05 * 1095 - 375) / 30
    said = tab.ask("How wrong can we be?").page.says("within # of the best cost at # to #")
    assert said == [0.05, approx(low, rel=0.08), approx(high, rel=0.08)]  # Ratios are 6% apart.

    # Up to a threshold of 4% everybody is worth flagging, and from 90% nobody. A step is 1%.
    assert tab.ask("Worth using?").page.says("threshold probability from # to #") == [0.05, 0.89]


def test_other_metrics(tab):
    page = tab.fill(SEVEN_TO_ONE).ask("Other metrics").page
    best, top_two = 7 * 30 + 375, 7 * 150 + 95
    f1, f2, jaccard = 510 / 755, 1875 / 2370, 255 / 500
    for name, acts_like in {"Accuracy": 1, "F1": 2 / f1 - 1, "Jaccard": 1 / jaccard}.items():
        assert cuts_within(*page.row(name, ["Its rule"]), TOP_TWO)
        assert page.row(name, ["Acts like", "Misses", "False alarms"]) == [acts_like, 600, 380]
        assert figures(page.cell(name, "Cost counted")) == [4 * top_two, top_two / best - 1]
    assert page.row("F2", ["Acts like", "Misses", "False alarms"]) == [5 / f2 - 1, 120, 1500]
    assert figures(page.cell("F2", "Cost counted")) == [4 * best, 0]


def test_groups(tab):
    page = tab.fill({"Cost ratio": 7}).ask("Groups alike?").page
    # Only the lowest risk is not flagged. The south has two months.
    for ward, (ill, well, missed, cleared) in {
        "north": (45 + 50 + 20 + 10, 5 + 30 + 180 + 160, 10, 160),
        "south": (2 * (45 + 35 + 50 + 10), 2 * (5 + 25 + 50 + 280), 2 * 10, 2 * 280),
    }.items():
        found, alarms = ill - missed, well - cleared
        counts = page.row(ward, ["Cases", "Positive", "Misses", "False alarms"])
        assert counts == [ill + well, ill, missed, alarms]
        for column, count, of in (("Share found", found, ill), ("others flagged", alarms, well)):
            assert figures(page.cell(ward, column)) == [count / of, *intervals.of_share(count, of)]


def test_another_prevalence(tab):
    # Of 6,000, 300 are ill and 5,700 well. test_weights.py shows why 50 flags the top three.
    page = tab.fill({"Cost ratio": 50, "Cases a year": 6000, "Prevalence, %": 5}).page
    missed, alarms = 300 * 30 / 405, 5700 * 375 / 1095
    flagged = 300 - missed + alarms
    assert cuts_within(cut(page), TOP_THREE)
    assert page.says("# misses # are found") == [missed, 375 / 405]
    assert page.says("# false alarms # of flags are right") == [alarms, 1 - alarms / flagged]
    assert page.says("# Cost counted") == [50 * missed + alarms]


def test_a_cut_of_ones_own_beside_the_best():
    chances = {"scores": ("risk",), "time": "seen", "probabilities": True}
    tab = Tab("what-if", surfaces.new_study(patients.one_by_one(), "ill", **chances))
    page = tab.fill(SEVEN_TO_ONE | OWN_CUT).page
    assert page.says("one false alarm is as bad as about # misses") == [120 / 80]
    assert page.says("# more misses and # fewer false alarms") == [4 * (150 - 30), 4 * (375 - 95)]
    assert page.says("raises the cost from # to #") == [4 * (7 * 30 + 375), 4 * (7 * 150 + 95)]


def test_saved_scenarios(tab):
    tab.fill(SEVEN_TO_ONE | {"A name for this scenario": "Best"}).click("Save")
    page = tab.fill(OWN_CUT | {"A name for this scenario": "Today"}).click("Save").page
    columns = "Misses", "False alarms", "Cost"
    assert page.row("Best", columns) == [120, 1500, 2340]
    assert page.row("Today", columns) == [600, 380, 4580]


@pytest.mark.parametrize(
    ("ratio", "limit", "neighbours", "missed", "alarms"),
    [
        (7, {"Flag at most, of 1,000": 250}, TOP_TWO, 150, 95),  # They are 233 in 1,000.
        (7, {"Flag at most, of 1,000": "25%"}, TOP_TWO, 150, 95),
        (7, {"Precision at least, %": 80}, TOP_ONE, 270, 15),  # 90%; the top two have 73%.
        (1, {"Find at least, %": 90}, TOP_THREE, 30, 375),  # 93%; the top two find 63%.
    ],
)
def test_limits(tab, ratio, limit, neighbours, missed, alarms):
    page = tab.fill({"Cost ratio": ratio, "Cases a year": 6000} | SURE | limit | ON_AVERAGE).page
    unlimited = min(ratio * 30 + 375, ratio * 150 + 95)
    assert cuts_within(cut(page), neighbours)
    assert page.says("# misses … # false alarms # of")[:2] == [4 * missed, 4 * alarms]
    assert page.says("cost from # to #") == [4 * unlimited, 4 * (ratio * missed + alarms)]


def test_a_floor_gets_a_margin_by_default(tab, study):
    """The top three risks find 92.6% of the 405 ill, which is too few to be sure of 91%."""
    page = tab.fill({"Cost ratio": 1} | SURE | {"Find at least, %": 91}).page
    fewest = binom.ppf(0.95, 405, 0.91) + 1
    aim = approx((fewest - 0.5) / 405, abs=0.5 / 405)  # Any aim that takes so many cases to reach
    said = "To be # sure of finding #, it aims at #. That costs # more false alarms in #"
    assert page.says("# misses # are found") == [0, 1]
    assert page.says(said) == [0.95, 0.91, aim, 720 / 1.5, 1000]
    tab.click("Save and adopt")
    assert Tab("result", study).page.says(said) == [0.95, 0.91, aim, 720 / 1.5, 1000]


def test_costs_in_money(tab):
    # The ratio is (500 − 160) / (60 − 5) = 6.2, and 120,000 are 80 times 1,500.
    page = tab.fill(MONEY).page
    assert cuts_within(cut(page), TOP_THREE)
    assert page.says("# Cost in money") == [80 * (160 * 375 + 500 * 30 + 60 * 375 + 5 * 720)]


def test_adopted_costs_in_money(tab, study):
    tab.fill(MONEY).click("Save and adopt")
    page = Tab("result", study).page
    ours = 160 * 129 + 500 * 12 + 60 * 131 + 5 * 228  # 35,640 on the 500 held-out rows
    usual = 160 * 91 + 500 * 50 + 60 * 39 + 5 * 320  # 43,500
    assert page.says("costs # less") == [1 - ours / usual]
    assert page.row("This rule", ["Cost per 1,000"]) == [2 * ours]
    for typed in (500, 60, 160, 5, 120_000):
        assert typed in figures(page.text)
    assert approx(240 * ours, rel=0.01) in [float(each) for each in figures(page.text)]  # A year


def test_an_adopted_limit(tab, study):
    # The top risk is 100 in 1,000, and 120 when held out. The threshold at 0.5 would flag 260.
    tab.fill({"Cost ratio": 7} | SURE | {"Flag at most, of 1,000": 150} | ON_AVERAGE).click(
        "Save and adopt"
    )
    page = Tab("result", study).page
    assert page.row("This rule", ["Found", "Miss", "False alarm", "cleared"]) == [104, 178, 16, 702]
    assert "does worse" not in page.text


def test_it_says_how_result_differs(tab, study):
    assert "Adopt the scenario, and Result estimates" in tab.fill({"Cost ratio": 7}).page.text
    tab.click("Save and adopt")
    # In 1,000, the rule makes 20 misses and 250 false alarms here, and 24 and 262 when held out.
    said = Tab("what-if", study).page.says("Result expects # more misses and # more false alarms")
    assert said == [4, 12]


def test_a_reload_keeps_what_was_typed(tab, study):
    tab.fill(SEVEN_TO_ONE | SURE | {"Flag at most, of 1,000": 250} | ON_AVERAGE)
    assert Tab("what-if", study).page.says("# misses # are found") == [4 * 150, 255 / 405]


def test_every_single_action_is_a_baseline():
    """Of 1,000, 270 are ill. A miss costs 10, a false alarm 4 and a review 1."""
    chances = {"scores": ("risk",), "time": "seen", "probabilities": True, "review": True}
    tab = Tab("what-if", surfaces.new_study(patients.one_by_one(), "ill", **chances))
    tab.ask("Worth using?")
    page = tab.fill({"One miss costs": 10, "One false alarm costs": 4, "One review costs": 1}).page
    for rule, cost in {"Flag nobody": 2700, "Flag every": 4 * 730, "Review every": 1000}.items():
        assert page.row(rule, ["Cost"]) == [cost]
    assert page.says("and # with no model") == [1000]

    page = tab.fill({"Review at most, of 1,000": "35%"}).page
    assert "Review everybody (breaks the limits)" in page.text
    assert page.says("and # with no model") == [2700]
    assert page.row("This scenario", ["Reviews"]) == [400 / 1.5]


def test_limits_that_no_rule_keeps(tab):
    page = tab.fill(
        SURE | {"Find at least, %": 99.5, "Precision at least, %": 50} | ON_AVERAGE
    ).page
    assert page.says("precision of a rule that finds # is #") == [0.995, 405 / 1500]
    assert "99.5%" in page.text
