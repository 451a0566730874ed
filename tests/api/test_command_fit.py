"""The fit command, from files to figures."""

import numpy as np
import pandas as pd
import pytest

from tests.api.commands import BY_HAND, LOANS, ON_AVERAGE, SCORES, repeated
from tests.studies import grades


def test_many_classes_with_a_gain_matrix(run, tmp_path):
    (tmp_path / "gains.json").write_text("[[1, 0, 0], [0, 1, 0], [0, 0, 50]]")
    line = "fit data.csv --target grade --model logistic --json --metric"
    assert run(line, "gains.json", data=grades())["held_out"]["matrix"][2][:2] == [0, 0]
    values = run(line, "g_mean")["held_out_value"]
    assert values["This rule"] > values["Likeliest class"]
    (tmp_path / "gains.json").write_text("[[1, 0], [0, 1]]")
    assert "3" in run(line, "gains.json", status=2)


def test_tied_scores_are_never_parted(run):
    said = run(SCORES + "--metric f1", data=repeated([0, 0, 1, 1], [0.2, 0.6, 0.6, 0.9], 2000))
    assert 0.2 < said["threshold"] <= 0.6
    assert said["held_out_value"]["This rule"] == pytest.approx(0.8, abs=0.02)


def test_constant_scores(run):
    said = run(SCORES + "--metric f1", data=repeated([0, 0, 0, 1], [0.3] * 4, 100))
    assert said["threshold"] == "flag everybody"
    assert said["held_out_value"]["This rule"] == pytest.approx(0.4)
    assert "no signal" in " ".join(said["warnings"])


def test_flagging_nobody_survives_export(run):
    data = repeated([0, 0, 1, 0, 1], [0.1, 0.2, 0.8, 0.9, 0.7])
    assert run(SCORES + "--cost-ratio 0.01 --out out", data=data)["threshold"] == "flag nobody"
    run("predict out data.csv --out decided.csv")
    assert not pd.read_csv("decided.csv").flagged.any()


@pytest.mark.parametrize("labels", [[-1, -1, 1, 1], ["no", "No ", "YES", "yes"]])
def test_the_positive_label_is_never_assumed_in_silence(run, labels):
    said = run(SCORES + "--metric accuracy", data=repeated(labels, [0.1, 0.2, 0.8, 0.9]))
    assert said["held_out_value"]["This rule"] == 1
    assert "taken as the positive" in " ".join(said["warnings"])


def test_several_values_count_as_positive(run):
    data = repeated(["a", "b", "c", "d"], [0.1, 0.2, 0.8, 0.9])
    assert run(SCORES + "--metric f1 --positive c --positive D", data=data)["positives"] == 100


def test_reversed_scores(run):
    data = repeated(["fraud", "fraud", "ok", "ok"], [0.1, 0.2, 0.8, 0.9])
    line = SCORES + "--metric f1 --positive fraud"
    assert "low scores mean “fraud”" in " ".join(run(line, data=data)["warnings"])
    assert run(line + " --reverse s --out out")["held_out_value"]["This rule"] == 1
    run("predict out data.csv --out decided.csv")
    assert pd.read_csv("decided.csv").flagged.tolist() == [1, 1, 0, 0] * 50


def test_a_missing_score_is_dropped_and_told(run):
    said = run(SCORES + "--metric f1", data=repeated([0, 0, 1, 1], [0.1, 0.2, None, 0.9]))
    assert (said["rows_dropped"], said["positives"], said["held_out"]["fn"]) == (50, 50, 0)
    assert "Left out 50 rows with no score" in " ".join(said["warnings"])


def test_another_prevalence(run):
    data = pd.DataFrame({"y": [1, 1, 0, 0], "s": [1, 0, 1, 0], "n": [9e6, 1e6, 1e6, 9e6]})
    held = run(SCORES + "--weight n --metric am --prevalence 0.01", data=data)["held_out"]
    assert held["tp"] / (held["tp"] + held["fp"]) == pytest.approx(0.083, abs=0.001)


def test_results_come_from_rows_that_the_cut_was_not_tuned_on(run):
    tuning = repeated([0, 1, 0, 1], [0.1, 0.4, 0.3, 0.9], 75)
    data = pd.concat([tuning, repeated([0, 1, 0, 1], [0.5, 0.3, 0.1, 0.9], 25)]).assign(
        t=range(400)
    )
    assert run(SCORES + "--metric f1 --time t", data=data)["held_out_value"]["This rule"] == 0.5


@pytest.mark.parametrize(
    ("costs", "actions"),
    [
        # Passing costs 0.5, 50, 3, 30, 800 and 95; flagging 38, 38, 28, 28, 8 and 2.
        ("--miss-cost loan --false-alarm-cost 40", "010111"),
        ("--miss-cost loan --false-alarm-cost 40 --review-cost 5", "0r0rr1"),
        (
            "--miss-cost loan --false-alarm-cost 40 --review-cost 5 --review-at-most 0.2 "
            + ON_AVERAGE,
            "0r0111",
        ),
        # Passing costs 5, 5, 30, 30, 80 and 95; flagging 9.5, 950, 7, 70, 200 and 5.
        ("--miss-cost 100 --false-alarm-cost loan", "001001"),
        ("--miss-cost 4000 --false-alarm-cost 900 --review-cost loan", "r0rr11"),
        ("--cost-ratio 4 --review-cost 0.25", "00rr11"),
        ("--miss-cost 90 --false-alarm-cost 30", "001111"),
    ],
)
def test_costs_as_numbers_and_as_columns(run, costs, actions):
    held_out = run(BY_HAND + costs, data=LOANS)["held_out"]
    run("predict out data.csv --out decided.csv")
    decided = pd.read_csv("decided.csv").head(6)
    assert decided.flagged.tolist() == [int(action == "1") for action in actions]
    if "r" in actions:
        names = {"0": "pass", "1": "flag", "r": "review"}
        assert decided.action.tolist() == [names[action] for action in actions]

    keys = {"00": "tn", "01": "fp", "10": "fn", "11": "tp"}
    keys |= {"0r": "reviewed_negative", "1r": "reviewed_positive"} if "r" in actions else {}
    happened = [f"{y}{action}" for y, action in zip(LOANS.y, actions, strict=False)]
    assert held_out == {key: 10 * happened.count(cell) for cell, key in keys.items()}


def test_a_cost_column_is_a_feature_only_if_it_would_be_anyway(run):
    line = "fit data.csv --target y --time t --model logistic --json --false-alarm-cost 40"
    assert run(line + " --miss-cost loan", data=LOANS)["features"] == ["p", "loan"]
    assert run(line + " --miss-cost loan --ignore loan")["features"] == ["p"]


def test_chances_of_many_classes_are_found_by_their_names(run, tmp_path):
    chances = [[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.2, 0.5, 0.3]] * 40
    data = pd.DataFrame(chances, columns=["p_low", "p_mid", "p_top"])
    data = data.assign(y=["low", "mid", "top"] * 40, t=range(120))
    (tmp_path / "gains.json").write_text("[[0, -1, -1], [-1, 0, -1], [-4, -4, 0]]")
    line = "fit data.csv --target y --time t --metric gains.json --probabilities --json"
    line += " --score p_top --score p_low --score p_mid"
    assert run(line, data=data)["held_out"]["matrix"] == (10 * np.eye(3)).tolist()
    assert "add up to 1.05" in run(line, status=2, data=data.assign(p_top=data.p_top + 0.05))


def test_todays_cut_and_groups_reach_the_report(run, tmp_path):
    run(BY_HAND + "--cost-ratio 3 --current-cut 90% --compare loan=55,555", data=LOANS)
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "555" in report
    # Today 20 of the 60 held-out cases are missed. This rule raises 10 false alarms.
    values = run(BY_HAND + "--cost-ratio 3 --current-cut 0.9")["held_out_value"]
    assert values["This rule"] == pytest.approx(-10 / 60)
    assert [value for name, value in values.items() if "Today" in name] == [pytest.approx(-1)]


@pytest.mark.parametrize(
    ("scores", "flags", "said"),
    [
        ([5, 10, 30, 80], "--current-cut 10%", "“s” is 10 or more: 150 of these 200"),
        ([0.05, 0.1, 0.3, 0.8], "--current-cut 30%", "“s” is 0.3 or more: 100 of these 200"),
        (["5%", "10%", "30%", "80%"], "--current-cut 0.8", "“s” is 80% or more: 50 of these 200"),
        ([80, 30, 10, 5], "--reverse s --current-cut 5%", "“s” is 5 or less: 50 of these 200"),
    ],
)
def test_todays_cut_is_read_in_the_unit_of_the_scores_and_shown_back(run, scores, flags, said):
    result = run(f"{SCORES}--cost-ratio 2 {flags}", data=repeated([0, 1, 0, 1], scores))
    assert result["notes"][-1] == f"Today's threshold flags a case if {said} cases."


def test_outcomes_are_left_out_and_shares_are_read_with_their_sign(run):
    data = repeated(["abn", "nrm", "pending", "moved", "nrm"], [3, 1, 2, 2, 3])
    line = SCORES + "--cost-ratio 2 --ignore-outcome moved"
    assert "(--positive)" in run(line, status=2, data=data)
    result = run(f"{line} --positive abn --prevalence 2%")
    assert (result["classes"], result["rows_dropped"]) == ({"nrm": 100, "abn": 50}, 100)
    assert result == run(f"{line} --positive abn --prevalence 0.02")
