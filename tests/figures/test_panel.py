"""A panel on the patients of patients.py.

panel.zip is an export by release 0.1.0. Simulated experts who never err have finished in it: A
holds a cost ratio of 1.3, B of 1.6 and C of 12. D, who holds 0.3, is left out. Their answers give
each ratio to within 2%. On the 1,500 rows, the errors cost each of them:

              the top two risks           the top three
    A    1.3 × 150 + 95 =   290     1.3 × 30 + 375 = 414
    B    1.6 × 150 + 95 =   335     1.6 × 30 + 375 = 423
    C     12 × 150 + 95 = 1,895      12 × 30 + 375 = 735

A regret goes by the errors that the calibrated probabilities predict, which differ from these
counts by a few cases.
"""

import json
from pathlib import Path

import pytest
from pytest import approx

from elicitation.storage.store import Store
from elicitation.study.panel.panel import panel_of
from tests.figures import surfaces
from tests.figures.patients import TOP_THREE, TOP_TWO
from tests.figures.reading import Page, cuts_within, figures
from tests.figures.surfaces import Tab

SETTLEMENTS = "The median", "least worst regret"
COUNTS = "Found", "Miss", "False alarm", "cleared"


@pytest.fixture
def study():
    return surfaces.imported_study(Path(__file__).with_name("panel.zip"))


def about(value):
    """To two digits, of a figure that rests on an estimated ratio."""
    return approx(value, rel=0.015)


@pytest.fixture
def regrets(tmp_path):
    """Those of A and B if the top three risks are flagged, and that of C if the top two are."""
    export = Path(__file__).with_name("panel.zip").read_bytes()
    owner = Store(str(tmp_path / "copy.db")).restore(export)
    panel = panel_of(owner.study(), owner.task())
    two, three = (each.expected.confusion for each in (panel.median, panel.least_regret))
    assert (two.fn, two.fp, three.fn, three.fp) == approx((150, 95, 30, 375), abs=4)

    def regret(ratio, given, own):
        return about((ratio * given.fn + given.fp) / (ratio * own.fn + own.fp) - 1)

    return regret(1.3, three, two), regret(1.6, three, two), regret(12, two, three)


def test_the_experts_and_their_regrets(study, regrets):
    a, b, c = regrets
    report = Page(Tab("result", study).download("report.html").decode())
    panel = Tab("panel", study)
    both_parts = Page(panel.html + panel.open("Settle it").html)
    for page in (both_parts, report):
        for name, ratio in {"A": 1.3, "B": 1.6, "C": 12, "D": 0.3}.items():
            estimate, low, high = figures(page.cell(f"Simulated {name}", "Cost ratio"))
            assert estimate == ratio
            assert float(low) <= ratio <= float(high)
        assert "They disagree" in page.text
        # The 400 of 1,500 who have a risk of 0.3
        assert page.says("would decide # of every #") == [1000 * 400 / 1500, 1000]

        median, least_regret = page.row("Cost ratio", SETTLEMENTS)
        assert median == 1.6
        assert 280 / 120 < float(least_regret) < 12  # Any of these flags the top three.
        assert page.row("Simulated A", SETTLEMENTS) == [0, a]
        assert page.row("Simulated B", SETTLEMENTS) == [0, b]
        assert page.row("Simulated C", SETTLEMENTS) == [c, 0]
        worst = page.row("Worst regret", SETTLEMENTS)
        assert worst == [c, a]


def test_the_median_is_the_result(study, regrets):
    result = Tab("result", study)
    for page in (result.page, Page(result.download("report.html").decode())):
        ratio, low, high = page.says("as bad as about # false alarms (# to #)")
        assert ratio == 1.6
        assert (low, high) == (1.3, 12)
        assert page.says("median of # experts") == [3]
        assert page.row("This rule", COUNTS) == [2 * count for count in (91, 50, 39, 320)]
        assert page.row("This rule", ["Cost per 1,000"]) == [2 * (1.6 * 50 + 39)]
    assert result.page.says("errors could cost up to # more") == [regrets[2]]
    file = json.loads(result.download("metric.json"))
    assert file["cost_ratio"] == approx(1.6, rel=0.003)
    assert file["interval"] == approx([1.3, 12], rel=0.003)
    assert cuts_within(file["rule"]["threshold"], TOP_TWO)


def test_the_other_settlement(study):
    Tab("panel", study).open("Settle it").fill({"Which is exported?": "The least worst regret"})
    result = Tab("result", study)
    file = json.loads(result.download("metric.json"))
    assert cuts_within(file["rule"]["threshold"], TOP_THREE)
    assert result.page.row("This rule", COUNTS) == [2 * count for count in (129, 12, 131, 228)]
    assert result.page.row("This rule", ["Cost per"]) == [2 * (file["cost_ratio"] * 12 + 131)]


def leave_out(study, *experts):
    tab = Tab("panel", study)
    for expert in experts:
        tab.fill({"Expert": expert}).click("Leave this interview out")


def test_one_expert_alone(study):
    leave_out(study, "Simulated A", "Simulated B")
    result = Tab("result", study)
    page, file = result.page, json.loads(result.download("metric.json"))
    assert file["cost_ratio"] == approx(12, rel=0.003)
    low, high = file["interval"]
    assert 7 < low <= 10 < 15 <= high < 20  # It takes in one round ratio on each side, not two.
    assert page.says("as bad as about # false alarms (# to #)") == [12, int(low), high]
    assert page.says("from # answers") == [12 + 3]  # The search, and its checks
    assert page.says("# of # unannounced checks") == [3, 3]
    assert page.says("costs # less") == [1 - (12 * 12 + 131) / (12 * 50 + 39)]


def test_everybody_left_out(study):
    leave_out(study, "Simulated A", "Simulated B", "Simulated C")
    assert "left out" in Tab("result", study).page.text


def test_a_scenario_beside_the_experts_rule(study):
    page = Tab("what-if", study).fill({"Cost ratio": 7, "Cases a year": 6000}).page
    assert page.says("# fewer misses and # more false alarms") == [4 * (150 - 30), 4 * (375 - 95)]


def test_the_result_names_who_was_left_out(study):
    assert "Simulated D" in Tab("result", study).page.text
