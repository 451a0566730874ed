"""The report, for each kind of decision. tests/figures holds its numbers."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from elicitation.search.interview import RelativeCost
from elicitation.study.data.cost_table import CostTable
from elicitation.study.findings.findings import compute_findings
from elicitation.study.record import Options, Scenario, Study
from elicitation.study.wording import Noun, Wording
from elicitation.views.kinds import classes
from elicitation.views.report.report import report
from elicitation.views.result import headline, result
from metrics import Constraints, CostMetric, GainMetric, LinearMetric, named_metric
from metrics.multiclass.named import as_matrix_metric
from tests.figures.reading import Page, figures
from tests.simulation import expert
from tests.studies import answered, fitted, grades, own_scores, patients, task_on

TYPED = "<script>**x**</script>"


def text_of(study, task):
    text = Page(report(compute_findings(study, task), task).decode()).text
    assert not re.search(r"\b(nan|inf|None)\b|\(∞|–\s*%", text)
    return text


def adopting(task, scenario, **options):
    return Study(Wording(), task.summary, (), (scenario,), scenario, Options(**options))


def test_it_holds_the_record_and_no_row():
    study = answered(fitted(), expert(7), expert(1), expert(30))
    *kept, last = study.experts
    last = replace(last, name=TYPED, comment=TYPED, left_out=True)
    wording = Wording(TYPED, miss=Noun(TYPED, TYPED), introduction=TYPED)
    findings = compute_findings(replace(study, wording=wording, experts=(*kept, last)), fitted())
    page = report(findings, fitted()).decode()
    text = html.unescape(page)
    first_page = Page(page.partition("<footer>")[0]).text
    assert f"Left out by the owner: {TYPED}." in first_page
    for part in ("The decision", "Who said what", "What changes", "What could go wrong"):
        assert part in first_page
    assert fitted().summary.fingerprint in text
    assert page.count("<script") == 1  # That of the picture
    assert not re.search(r"<link|<img|href=|src=|@import", page)
    assert '{"' not in Page(page).text
    assert not any(identifier in text for identifier in patients().patient_id)


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario("Shifting", named_metric("f2")),
        Scenario("Capped", LinearMetric.from_costs(500, 20), Constraints(0.04), form="money"),
        Scenario("Rare", LinearMetric.from_costs(1e-4, 1), prevalence=0.001),
        Scenario("Everybody", named_metric("recall")),
        Scenario("Hardly anybody", named_metric("precision")),
        Scenario("Profit", LinearMetric.from_costs(0, 5, found=-90), volume=5000, form="money"),
    ],
    ids=lambda scenario: scenario.name,
)
@pytest.mark.parametrize("task", [fitted, own_scores])
def test_it_names_the_adopted_scenario(task, scenario):
    text = text_of(adopting(task(), scenario, current_cut=0.3), task())
    assert f"adopted the scenario “{scenario.name}”" in text


def test_hasty_answers_are_pointed_out_beside_the_result():
    findings = compute_findings(answered(fitted(), expert(7), seconds=0.5), fitted())
    shown = [block for block in result.summary(findings) if isinstance(block, str)]
    assert "Simulated expert 1 (answered too fast" in "".join(shown)


def test_a_small_table_is_judged_on_every_row():
    text = text_of(adopting(fitted(), Scenario("", named_metric("accuracy"))), fitted())
    assert "Measured on all 600 cases" in text
    assert "they tie" in text


def test_amounts_with_a_model():
    frame = patients().assign(loan=lambda each: each.age**2)
    task = task_on(frame, ignore=("risk",), model="logistic", amount="loan", review=True)
    metric = CostMetric({"missed_amount": 0.01, "false_alarm": 5, "review": 1})
    text = text_of(adopting(task, Scenario("Loans", metric, form="harms")), task)
    assert "go by its probability and its “loan”: pass, review or flag" in text
    assert "The rule in a picture" in text


def test_many_classes():
    task = task_on(grades(), "grade", model="logistic")
    assert "Likeliest class" in text_of(
        adopting(task, Scenario("", as_matrix_metric("g_mean", 3))), task
    )

    metric = GainMetric.from_costs([[0, 1, 2.3], [3, 0, 1.2], [7, 5, 0]])
    findings = compute_findings(adopting(task, Scenario("", metric)), task)
    costs = {harm: -metric.gain[harm] for harm in findings.harms if harm != (0, 1)}
    relative_costs = tuple(
        RelativeCost(h, (0, 1), c, (c / 2, c * 2), asked=h[0] == 2) for h, c in costs.items()
    )
    elicited = replace(findings, adopted=replace(findings.adopted, relative_costs=relative_costs))
    page, names = Page("".join(classes.View().the_rule(elicited))), task.summary.classes
    cells = [[page.cell(f"Truly “{a}”", f"Taken for “{b}”") for b in names] for a in names]
    assert cells == [
        ["0", "1", "2 (not asked)"],
        ["3 (not asked)", "0", "1 (not asked)"],
        ["7 (3 to 14)", "5 (2.5 to 10)", "0"],
    ]


def test_a_class_with_two_held_out_cases_and_one_with_none():
    truth = np.repeat(["cat", "dog", "elk"], [100, 100, 8])
    chances = np.random.default_rng(0).dirichlet(np.ones(4), len(truth))
    chances = (chances + (truth[:, None] == ["cat", "dog", "elk", "owl"]) / 3) * 3 / 4
    frame = pd.DataFrame(chances, columns=["p_cat", "p_dog", "p_elk", "p_owl"])
    scores = tuple(frame)
    frame = frame.assign(truth=truth, day=np.arange(len(truth)) % 4)
    task = task_on(frame, "truth", scores=scores, probabilities=True, time="day")
    scenario = Scenario("", GainMetric.from_costs(1 - np.eye(4)))
    page = Page(report(compute_findings(adopting(task, scenario), task), task).decode())
    found, low, high = map(float, figures(page.cell("This rule", "“elk” found")))
    exact = binomtest(round(2 * found), 2).proportion_ci()
    assert [low, high] == pytest.approx(list(exact), abs=0.05)
    assert page.cell("This rule", "“owl” found") == "undefined"
    assert page.row("“cat” for all", ["Cost per 10,000"]) == [10_000 * 27 / 52]


def test_a_result_says_when_it_rests_on_one_person():
    alone, two = (answered(fitted(), *[expert(7)] * n) for n in (1, 2))
    (said,) = headline.one_expert(compute_findings(alone, fitted()))
    low, high = map(float, Page(said).says("one miss at # to # false alarms"))
    assert 0.7 < low < 7 < high < 70
    assert not list(headline.one_expert(compute_findings(two, fitted())))


def test_a_table_with_gains_is_shown_as_the_owner_gave_it():
    cells = (-10.0, 2.0, 4.0), (2.0, 0.0, 2.0), (4.0, 2.0, -1.0)
    costs = CostTable(("9", "10", "11"), ("low", "middle", "high"), cells)
    task = task_on(grades(300), "grade", costs=costs, model="logistic")
    page = Page("".join(result.summary(compute_findings(answered(task), task))))
    assert page.says("each “9” case gains # and each “11” case gains #") == [10, 1]
    assert page.says("It costs # more than the best action") == [14]
    assert page.row("Truly “9”", ["Given “low”", "Given “middle”", "Given “high”"]) == [-10, 2, 4]
