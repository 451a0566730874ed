"""The rule that leaves is the rule that was found, by whichever way it leaves."""

import json
import re
import shutil
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import whichmetric
from elicitation.deploy.predictions import own_predictions
from elicitation.study.wording import Actions
from elicitation.views.result.downloads import downloads, snippet
from elicitation.views.result.rule_words import in_words
from tests.deploy.kinds import CLASSES, KINDS, OWN_ACTIONS, ROWS, case_of


@pytest.fixture(params=[kind for kind in KINDS if kind not in OWN_ACTIONS])
def case(request):
    return case_of(request.param)


def test_predict_gives_the_held_out_counts(case):
    own = own_predictions(case.result.deployment, case.result.model, case.result.task).to_frame()
    assert own[case.column].tolist() == case.decisions
    assert len(set(case.decisions)) > 1 or case.name == "flag everybody"

    held, said = own[own.part == "held out"], case.result.summary["held_out"]
    if case.column == "predicted":
        counted = held.value_counts(["grade", "predicted"])
        assert [[counted.get((a, b), 0) for b in CLASSES] for a in CLASSES] == said["matrix"]
        return
    action = held.get("action", held.flagged.map({0: "pass", 1: "flag"}))
    keys = {"yes flag": "tp", "no flag": "fp", "yes pass": "fn", "no pass": "tn"}
    keys |= {"yes review": "reviewed_positive", "no review": "reviewed_negative"}
    counted = (held.ill + " " + action).map(keys).value_counts().to_dict()
    assert counted == {key: count for key, count in said.items() if count}


@pytest.mark.parametrize("case", KINDS, indirect=True)
def test_the_snippet_decides_every_row_as_predict_does(case, monkeypatch):
    """Where there is a model, the snippet is that model on the file's raw text."""
    monkeypatch.chdir(case.folder)
    exec(snippet(case.result.findings, case.result.task), made := {})
    assert made["cases"][case.column].tolist() == case.decisions


@pytest.mark.parametrize("kind", OWN_ACTIONS)
def test_a_check_counts_the_owners_actions_as_predict_gives_them(kind):
    case = case_of(kind)
    assert len(set(case.decisions)) > 1
    counted = case.loaded.check(case.folder / "new_cases.csv").summary["actions"]
    assert {name: each["rows"] for name, each in counted.items()} == {
        name: case.decisions.count(name) for name in case.result.deployment.actions
    }


@pytest.mark.parametrize("kind", ["a model of labels", "scores of labels"])
def test_each_labels_probability_is_given_and_leads_to_the_action(kind):
    decided = case_of(kind).decided
    at_stake = 4 * decided.probability_old + 20 * decided.probability_young
    costs = {"home": at_stake, "observe": 1 + 0.4 * at_stake, "admit": 9 - 9 * decided.probability}
    assert pd.DataFrame(costs).idxmin(axis=1).tolist() == decided.action.tolist()


@pytest.mark.parametrize("kind", ["a model's cut", "a cut on percents"])
def test_two_actions_in_the_owners_names_are_in_every_export(kind, tmp_path, monkeypatch):
    result, names = case_of(kind).result, ("let's wait", "treat")
    wording = replace(result.findings.study.wording, actions=Actions(names[0], "refer", names[1]))
    findings = copy(result.findings)
    object.__setattr__(findings, "study", replace(findings.study, wording=wording))
    renamed = whichmetric.Result(findings, result.task)
    file = "model.joblib" if result.model else "rule.sql"
    monkeypatch.chdir(tmp_path)
    shutil.copy(case_of(kind).folder / "new_cases.csv", ".")
    Path(file).write_bytes(downloads(findings, result.task)[file]())
    exec(snippet(findings, result.task), made := {})
    expected = [names[flagged] for flagged in case_of(kind).decisions]
    assert made["cases"].action.tolist() == expected
    assert renamed.decisions("new_cases.csv").to_frame().action.tolist() == expected
    if file == "rule.sql":
        assert made["decided"].action.tolist() == expected


def test_a_frames_snippet_and_its_metric_break_ties_as_predict_does(tmp_path, monkeypatch):
    """At (0.5, 0.4, 0.1), the first two classes are each expected to cost 0.6."""
    chances = [(0.5, 0.4, 0.1), (0.1, 0.8, 0.1), (0.1, 0.1, 0.8)] * 20
    frame = pd.DataFrame(chances, columns=["p_a", "p_b", "p_c"]).assign(y=list("abc") * 20)
    metric = whichmetric.GainMetric.from_costs([[0, 1, 2], [1, 0, 1], [2, 1, 0]])
    result = whichmetric.fit(frame, "y", score=list(frame)[:3], probabilities=True, metric=metric)
    monkeypatch.chdir(tmp_path)
    frame.to_parquet("new_cases.parquet")
    Path("rule.sql").write_bytes(downloads(result.findings, result.task)["rule.sql"]())
    exec(snippet(result.findings, result.task), made := {})
    for decided in made["cases"], result.predict(frame):
        assert decided.predicted.tolist() == frame.y.tolist()
    assert metric.decide(chances, list("abc")).tolist() == frame.y.tolist()


def test_metric_json_decides_every_row_as_predict_does(case):
    rule = json.loads((case.folder / "metric.json").read_bytes())["rule"]
    if rule["kind"] == "weighted_fit":
        assert rule["delta"] == case.result.summary["threshold"]
    elif rule["kind"] == "least_cost":
        by_hand = by_classes if case.column == "predicted" else by_costs
        assert by_hand(rule, rule["probabilities"], case) == case.decisions
    else:
        threshold = {"flag everybody": -np.inf}.get(rule["threshold"], rule["threshold"])
        score = case.values[rule["score"]] if rule["score"] else case.decided.probability
        flagged = score >= threshold if rule["flag_when"] == ">=" else score <= threshold
        assert flagged.tolist() == case.decisions


def by_classes(rule, source, case):
    if not source["scores"]:
        chances = case.loaded.model.transform(case.decided)
    elif calibration := source["calibration"]:
        logits = np.log(case.values[source["scores"]].clip(1e-6).to_numpy())
        chances = softmax(calibration["slope"] * logits + calibration["intercepts"], axis=1)
    else:
        chances = case.values[source["scores"]].to_numpy()
    costs, labels = np.zeros((3, 3)), rule["decision"]["actions"]
    for (true, chosen), cost in rule["costs"]:
        costs[labels.index(true), labels.index(chosen)] = cost
    return [CLASSES[best] for best in (chances @ costs).round(9).argmin(axis=1)]


def by_costs(rule, source, case):
    chance = case.values[source["scores"][0]] if source["scores"] else case.decided.probability
    if curve := source["curve"]:
        chance = np.interp(-chance if source["reversed"] else chance, *curve.values())
    sizes = {harm: case.values[name] for harm, name in rule["amounts"]}

    def price(kind):
        return sum(cost * sizes.get(harm, 1) for harm, cost in rule["costs"] if kind in harm)

    expected = pd.DataFrame(
        {"flag": (1 - chance) * price("false_alarm"), "pass": chance * price("miss")}
    )
    if case.column == "flagged":
        return (expected.round(9).idxmin(axis=1) == "flag").tolist()
    return expected.assign(review=price("review")).round(9).idxmin(axis=1).tolist()


def test_the_printed_rule_decides_every_row_as_predict_does(case):
    rule = case.result.findings.rule
    said = in_words(rule, case.loaded.deployment.vocabulary).full

    def number(after):
        spelled = re.search(rf"{after} (\d+(?:[.,]\d+)?%?)", said)[1]
        return float(spelled.replace(",", ".").replace("%", "e-2"))

    if rule.amount_columns or case.column == "predicted" or rule.kind == "weighted_fit":
        assert "at least" not in said, "Such a rule has no one cut to print."
        return
    score = case.values[rule.score_columns[0]] if rule.score_columns else case.decided.probability
    if "everybody" in said:
        by_hand = [1] * ROWS
    elif case.column == "action":
        sides = [score <= number("pass at"), score >= number("flag at")]
        by_hand = np.select(sides, ["pass", "flag"], "review")
    else:
        by_hand = score <= number("at most") if "at most" in said else score >= number("at least")
    assert list(by_hand) == case.decisions
