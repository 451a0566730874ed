"""The record to sign off."""

import html
import re
from dataclasses import replace

import pytest

from elicitation.study.results.findings import find
from elicitation.study.results.record import Constraints, Scenario
from elicitation.study.wording import Noun, Wording
from elicitation.views import result
from elicitation.views.report import report
from metrics import LinearMetric, named_metric
from metrics.multiclass import as_matrix_metric
from tests.simulation import expert
from tests.studies import answered, fitted, grades, own_scores, patients, scored

TYPED = "<script>**x**</script>"


def test_it_holds_the_record_and_no_row():
    study = answered(fitted(), expert(7), expert(2), expert(30))
    *kept, last = study.sittings
    last = replace(last, name=TYPED, comment=TYPED, left_out=True)
    wording = Wording(TYPED, miss=Noun(TYPED, TYPED), introduction=TYPED)
    page = report(find(replace(study, wording=wording, sittings=(*kept, last)), fitted())).decode()
    text = html.unescape(page)
    assert f"Interview: {TYPED} (left out by the owner)" in text
    assert "They disagree" in text
    assert "second look" not in text
    assert fitted().scoring.fingerprint in text
    assert page.count("(check)") == 9
    assert not re.search(r"<script|<link|<img|href=|src=|@import", page)
    assert not any(identifier in text for identifier in patients().patient_id)


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario("Shifting", named_metric("f2")),
        Scenario("Capped", LinearMetric.from_costs(500, 20), Constraints(0.04), money=True),
        Scenario("Rare", LinearMetric.from_costs(1e-4, 1), prevalence=0.001),
        Scenario("Everybody", named_metric("recall")),
        Scenario("Hardly anybody", named_metric("precision")),
    ],
    ids=lambda scenario: scenario.name,
)
@pytest.mark.parametrize("dataset", [fitted, own_scores])
def test_it_names_the_adopted_scenario(dataset, scenario):
    study = replace(answered(dataset()), adopted=scenario)
    text = html.unescape(report(find(study, dataset())).decode())
    assert f"adopted the scenario “{scenario.name}”" in text
    assert not re.search(r"\b(nan|inf)\b", text)


def test_hasty_answers_are_pointed_out_beside_the_result():
    findings = find(answered(fitted(), expert(7), seconds=0.5), fitted())
    assert "Simulated expert 1 (answered too fast" in "".join(result.decision(findings))


def test_many_classes():
    dataset = scored(grades(), "grade", model="logistic")
    study = answered(dataset, (expert(2), expert(8)), (expert(3), expert(8)))
    for adopted in ("least_regret", Scenario("Even", as_matrix_metric("g_mean", 3))):
        assert "Likeliest class" in report(find(replace(study, adopted=adopted), dataset)).decode()


def test_a_rule_that_is_no_better_than_the_default_is_called_so():
    findings = find(
        replace(answered(fitted()), adopted=Scenario("", named_metric("accuracy"))), fitted()
    )
    assert "no better than" in result.comparison(findings)[0]
