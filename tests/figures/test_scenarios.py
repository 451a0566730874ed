"""An adopted scenario on the patients of patients.py speaks from what its owner typed."""

from dataclasses import replace
from functools import cache

from elicitation.study.findings.findings import compute_findings
from elicitation.study.record import Scenario, Study
from elicitation.study.wording import Wording
from elicitation.views.report.report import report
from metrics import Constraints, LinearMetric
from tests.figures import patients
from tests.figures.reading import Page
from tests.studies import task_on

SEVEN = LinearMetric.from_costs(7, 1)


@cache
def task():
    return task_on(patients.one_by_one(), scores=("risk",), time="seen")


def report_of(scenario, *saved):
    study = Study(Wording(), task().summary, scenarios=(scenario, *saved), adopted=scenario)
    return Page(report(compute_findings(study, task()), task()).decode())


def test_money():
    """The ratio is 340 / 55 = 6.2, so the top three risks are flagged."""
    costs = LinearMetric.from_costs(500, 60, found=160, cleared=5)
    page = report_of(Scenario("Budget", costs, volume=120_000, form="money"))
    ours = 500 * 12 + 60 * 131 + 160 * 129 + 5 * 228  # 35,640
    usual = 500 * 50 + 60 * 39 + 160 * 91 + 5 * 320  # 43,500
    typed = "costs #, one false alarm #, one case found # and one case rightly cleared #"
    assert page.says(typed) == [500, 60, 160, 5]
    assert page.row("This rule", ["Cost per 1,000"]) == [2 * ours]
    assert page.says("costs # less") == [1 - ours / usual]
    volume, year, *_, against = page.says("For # cases a year it costs about # (# to #), against #")
    assert [volume, year, against] == [120_000, round(240 * ours, -4), round(240 * usual, -5)]


def test_a_profit_is_compared_in_money_and_not_in_percent():
    costs = LinearMetric.from_costs(0, 100, found=-700)
    page = report_of(Scenario("Sales", costs, form="money"))
    ours, usual = 100 * 131 - 700 * 129, 100 * 39 - 700 * 91
    assert page.says("costs # less than the threshold at 0.5 for every 1,000") == [
        2 * (usual - ours)
    ]


def test_a_cap_is_compared_with_rules_that_keep_to_it():
    """The top risk is 10% of the 1,500, but 12% of the 500. The threshold at 0.5 flags 23%."""
    page = report_of(Scenario("Few", SEVEN, Constraints(0.11, confidence=None), form="ratio"))
    assert page.says("must flag at most # in #") == [110, 1000]
    assert page.cell("Flag nobody", "Beside") == "This rule is better"
    assert page.cell("Threshold at 0.5", "Beside") == "It breaks the limits"
    assert "This rule is worse" not in page.text
    assert page.says("To keep to them, this rule costs # more") == [(7 * 89 + 8) / 389 - 1]
    assert page.says("breaks a limit…at most 110 in 1,000 cases, but the figure is #") == [120]
    assert "may be chance" in page.text


def test_a_floor():
    """The top three risks catch 92.6% of the ill among the 1,500, and 91.5% among the 500."""
    floor = Scenario("Safe", LinearMetric.from_costs(2, 1), Constraints(recall_at_least=0.9))
    page = report_of(floor)
    assert page.says("must catch at least #") == [0.9]
    assert "The threshold at 0.5 would break the limits." in page.text
    assert "“flag everybody”" not in page.text
    assert "keeps to its limits" in page.text
    page = report_of(replace(floor, constraints=Constraints(None, 0.925, confidence=None)))
    assert page.says("at least # of those…but the figure is #") == [0.925, 129 / 141]
