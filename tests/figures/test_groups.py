"""The patients of patients.py, where the day shift sees the lowest and the highest risks.

A miss costs 5 and a false alarm 4, so the top two risks are flagged. On the 1,500, that passes 750
of the day's 900 and 400 of the night's 600. On the 500 it passes 240 of 300, and 130 of 200.
"""

import pytest

from tests.figures import patients, surfaces
from tests.figures.reading import Page
from tests.figures.surfaces import Tab

COSTS = {"One miss costs": 5, "One false alarm costs": 4}


@pytest.fixture
def study():
    frame = patients.one_by_one()
    frame["shift"] = frame.risk.map({0.04: "day", 0.3: "night", 0.6: "night", 0.9: "day"})
    settings = {"scores": ("risk",), "time": "seen", "probabilities": True, "fair_by": "shift"}
    return surfaces.new_study(frame, "ill", **settings)


def test_the_impact_ratio_of_a_rule_that_ignores_the_groups(study):
    tab = Tab("what-if", study).fill(COSTS)
    assert tab.page.says("gets “pass” # times as often") == [(400 / 600) / (750 / 900)]
    assert tab.page.row("The same rule", ["Extra cost at 0.8"]) == [0]
    tab.click("Save and adopt")
    page = Tab("result", study).page
    said = page.says("“pass” for # of “day” and # of “night”: an impact ratio of #")
    assert said == [240 / 300, 130 / 200, (130 / 200) / (240 / 300)]
    assert "neither reads nor infers “shift”" in page.text


def test_the_first_page_says_that_a_rule_reads_the_group(study):
    limit = {"To meet a limit between groups": "Read the group", "Impact ratio at least": "82%"}
    tab = Tab("what-if", study).fill(COSTS | limit | {"Limits hold on new cases": "On average"})
    assert tab.page.says("This scenario reaches #") == [750 / 900]  # The night passes everybody.
    tab.click("Save and adopt")
    report = Page(Tab("result", study).download("report.html").decode())
    first_page, _, rest = report.text.partition("Approved by")
    assert "favour each group at least 0.82 times as often" in first_page
    assert "This rule reads “shift”. So it treats people differently" in first_page
    assert "Groups by “shift”" in rest
