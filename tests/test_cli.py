"""The command, from files to files."""

import io
import json
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from benchmarks.driving import free_port
from elicitation.cli import main
from elicitation.storage.store import Store
from elicitation.study.models import cluster
from elicitation.study.wording import Wording
from tests.studies import csv, fitted, grades, patients


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line, after saving any tables under the names given. Returns what it said."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, status=0, **tables):
        for name, table in tables.items():
            (tmp_path / f"{name}.csv").write_bytes(
                table if isinstance(table, bytes) else csv(table)
            )
        with pytest.raises(SystemExit) as end:
            main([*line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert end.value.code == status, err
        run.err = err
        if status == 2:
            return err
        return json.loads(out, parse_constant=pytest.fail) if "--json" in line else out

    return run


def repeated(y, s, times=50):
    return pd.DataFrame({"y": y * times, "s": s * times})


SCORES = "fit data.csv --target y --score s --json "


def test_fit_then_predict(run, tmp_path):
    line = (
        "fit data.csv --target ill --positive yes --ignore risk --cost-ratio 4 --model logistic"
        " --out out --json"
    )
    said = run(line, data=patients())
    assert said["features"] == ["age", "marker", "ward"]
    assert (said["rows_used"], said["rows_dropped"], said["threshold"]) == (600, 0, 0.2)
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"metric.json", "model.joblib", "predictions.csv", "report.html"}

    own = pd.read_csv("out/predictions.csv")
    held = own[own.part == "held out"].groupby(["ill", "flagged"]).size()
    assert held.tolist() == [said["held_out"][cell] for cell in ("tn", "fp", "fn", "tp")]
    run("predict out new.csv --out decided.csv", new=patients().drop(columns="ill"))
    assert pd.read_csv("decided.csv").flagged.equals(own.flagged)
    assert run(line.replace("--cost-ratio 4", "--metric out/metric.json")) == said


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
    ("data", "options", "words"),
    [
        (patients(), "--target sick --metric f1", "“sick”"),
        (patients().assign(ill="no"), "--target ill --metric f1", "one"),
        (patients(12), "--target ill --metric f1", "too few rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "--target ill --metric f1", "table"),
        (b"", "--target ill --metric f1", "empty"),
        (patients(), "--target ill --metric roc_auc", "threshold"),
        (patients(), "--target ill", "either a metric"),
        (patients(), "--target ill --cost-ratio nan", "above zero"),
        (patients(), "--target ill --metric f1 --positive maybe", "“maybe”"),
        (patients(), "--target ill --metric f1 --prevalence 2", "0.1 for 10%"),
        (patients(), "--target ill --metric f1 --score ward", "not a number"),
        (patients(), "--target ill --metric f1 --group ill", "two roles"),
        (patients(), "--target age --metric f1", "“age”"),
        (patients(), "--target ill --metric missing.json", "No such file"),
        (grades(), "--target grade --cost-ratio 3", "two classes"),
        (grades(), "--target grade --miss-cost x --false-alarm-cost 1", "two classes"),
        (grades(), "--target grade --metric g_mean --current-cut 0.5", "(--current-cut)"),
        (patients(), "--target ill --cost-ratio 2 --miss-cost 4", "either a metric"),
        (patients(), "--target ill --miss-cost 4", "(--false-alarm-cost)"),
        (patients(), "--target ill --miss-cost -4 --false-alarm-cost 1", "(--miss-cost)"),
        (patients(), "--target ill --miss-cost 4 --false-alarm-cost nan", "(--false-alarm-cost)"),
        (patients(), "--target ill --miss-cost loan --false-alarm-cost 1", "no column “loan”"),
        (patients(), "--target ill --miss-cost marker --false-alarm-cost 1", "negative"),
        (patients(), "--target ill --miss-cost 4 --false-alarm-cost ward", "not a number"),
        (patients(), "--target ill --metric f1 --review-cost 1", "(--review-cost)"),
        (patients(), "--target ill --cost-ratio 2 --review-at-most 0.1", "(--review-cost)"),
        (patients(), "--target ill --cost-ratio 2 --review-cost 1 --review-at-most 10", "10%"),
        (patients(), "--target ill --cost-ratio 2 --score age --probabilities", "“age”"),
        (patients(), "--target ill --cost-ratio 2 --current-cut 35", "(--current-cut)"),
        (patients(), "--target ill --cost-ratio 2 --compare sex", "no column “sex”"),
        (patients(), "--target ill --cost-ratio 2 --score risk --compare ward=1,2", "(--compare)"),
        (patients(), "--target ill --cost-ratio 2 --encoding klingon", "(--encoding)"),
        (b"[" * 100_000, "--target ill --metric data.csv", "not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message(run, data, options, words):
    last = run(f"fit data.csv {options}", status=2, data=data).splitlines()[-1]
    assert last.startswith("Error: ")
    assert words in last


LOANS = pd.DataFrame(
    {
        "y": [0, 0, 1, 0, 1, 1] * 40,
        "p": [0.05, 0.05, 0.3, 0.3, 0.8, 0.95] * 40,
        "loan": [10, 1000, 10, 100, 1000, 100] * 40,
        "t": range(240),
    }
)
BY_HAND = "fit data.csv --target y --score p --probabilities --time t --json --out out "
ON_AVERAGE = "--confidence average"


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


def test_an_encoding_is_named_and_then_remembered(run, tmp_path):
    data = repeated(["нет", "да"], [0.1, 0.9]).rename(columns={"s": "балл"})
    line = "fit data.csv --target y --positive да --score балл --cost-ratio 1 --out out"
    assert "(--encoding)" in run(line, status=2, data=data.to_csv(index=False).encode("cp1251"))
    run(line + " --encoding cp1251")
    run("predict out data.csv --out decided.csv")
    assert pd.read_csv("decided.csv").y.tolist()[:2] == ["нет", "да"]


def test_output_that_cannot_hold_a_letter(tmp_path, monkeypatch):
    (tmp_path / "data.csv").write_bytes(csv(LOANS.rename(columns={"p": "δ"})))
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    flags = ["--target", "y", "--score", "δ", "--time", "t", "--cost-ratio", "3"]
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(tmp_path / "data.csv"), *flags])
    assert "“\\u03b4”" in pipe.buffer.getvalue().decode("cp1252")


def test_an_interrupted_check_is_not_taken_for_one_that_failed(run, monkeypatch):
    monkeypatch.setattr("elicitation.api.results.load", Mock(side_effect=KeyboardInterrupt))
    run("check . data.csv", status=130, data=patients())


@pytest.mark.parametrize("error", [ZeroDivisionError, ValueError, EOFError, ImportError])
@pytest.mark.parametrize(
    "line",
    ["check . data.csv", "predict . data.csv --out a.csv", SCORES + "--cost-ratio 2", "studies"],
)
def test_an_unexpected_error_is_not_taken_for_a_verdict(run, monkeypatch, line, error):
    for step in ("api.results.load", "api.fitting.fit", "storage.store.Store.from_environment"):
        monkeypatch.setattr(f"elicitation.{step}", Mock(side_effect=error))
    run(line.replace("--json", ""), status=70, data=repeated([0, 1], [1, 2]))
    assert error.__name__ in run.err


def test_help_loads_no_heavy_library():
    code = "import sys, elicitation.cli; sys.exit(bool({'numpy', 'pandas'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_progress_is_shown_on_a_terminal_only(run, monkeypatch):
    run(SCORES + "--cost-ratio 2", data=repeated([0, 1, 1, 0], [1, 2, 1, 1]))
    assert run.err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run(SCORES + "--cost-ratio 2")
    assert "Checking the columns" in run.err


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
    assert result["notes"][-1] == f"Today's cut flags a case if {said} cases."


def test_outcomes_are_left_out_and_shares_are_read_with_their_sign(run):
    data = repeated(["abn", "nrm", "pending", "moved", "nrm"], [3, 1, 2, 2, 3])
    line = SCORES + "--cost-ratio 2 --ignore-outcome moved"
    assert "(--positive)" in run(line, status=2, data=data)
    result = run(f"{line} --positive abn --prevalence 2%")
    assert (result["classes"], result["rows_dropped"]) == ({"nrm": 100, "abn": 50}, 100)
    assert result == run(f"{line} --positive abn --prevalence 0.02")


def test_check_tells_a_scheduler_by_its_status(run, tmp_path):
    line = "fit data.csv --target ill --score risk --probabilities --cost-ratio 4 --out out"
    run(line, data=patients(4000))
    later = patients(2000, seed=1)
    said = run("check out later.csv --json --out check.html", later=later)
    flagged, ill = later.risk >= 0.2, later.ill == "yes"
    assert said["holds"] is True
    assert (said["counts"]["tp"], said["counts"]["fn"]) == (
        (flagged & ill).sum(),
        (~flagged & ill).sum(),
    )
    assert (tmp_path / "check.html").stat().st_size

    broken = later.assign(risk=later.risk.to_numpy()[::-1])
    assert run("check out later.csv --json", status=1, later=broken)["holds"] is False
    assert "“ill”" in run("check out later.csv", status=2, later=later.drop(columns="ill"))
    assert "overwrite" in run("check out data.csv --out data.csv", status=2)
    assert "no metric.json" in run("check nowhere data.csv", status=2)


def test_predict_refuses_another_scale_and_warns_of_gaps(run):
    run(BY_HAND.replace("--probabilities", "--cost-ratio 3"), data=LOANS)
    command = "predict out new.csv --out decided.csv"
    assert "in another unit?" in run(command, status=2, new=b"who,p\na,30\nb,\naverage,80\n")
    run(command, new=b"who,p\na,0.3\nb,\naverage,0.8\n")
    assert "Warning: 1 of 3 rows have no score" in run.err
    assert pd.read_csv("decided.csv").flagged.fillna(-1).tolist() == [1, -1, 1]


def test_predict_never_overwrites_its_input(run):
    run(SCORES + "--metric f1 --out out", data=repeated([0, 1], [0.1, 0.9]))
    assert "overwrite" in run("predict out data.csv --out data.csv", status=2)
    assert "as CSV" in run("predict out data.csv --out decided.xlsx", status=2)


@pytest.mark.parametrize(
    ("name", "target", "rows", "positives", "features"),
    [
        ("wdbc-data.csv", "diagnosis=M", 569, 212, 30),
        ("bank-additional.csv", "y=yes", 4119, 451, 20),
        ("Telco-Customer-Churn.csv", "Churn=Yes", 7043, 1869, 19),
        ("adult-train.csv", "column_15=>50K", 32561, 7841, 14),
        ("german.data.txt", "column_21=2", 1000, 300, 20),
        ("mammography.csv", "column_7=1", 11183, 260, 6),
        ("default of credit card clients.xlsx", "default payment next month=1", 30000, 6636, 23),
        ("classification-output-data.csv", "class=1", 181, 57, 10),
    ],
)
def test_files_as_people_download_them(run, public_data, name, target, rows, positives, features):
    column, positive = target.split("=")
    line = "fit --json --cost-ratio 5 --model logistic"
    said = run(line, public_data / "wild" / name, "--target", column, "--positive", positive)
    assert (said["rows_used"], said["positives"], len(said["features"])) == (
        rows,
        positives,
        features,
    )
    values = said["held_out_value"]
    assert values["This rule"] > max(values["Flag nobody"], values["Flag everybody"])


def test_wine_has_six_ordered_classes(run, public_data):
    line = "fit --json --target quality --metric accuracy --model logistic"
    said = run(line, public_data / "wild" / "winequality-red.csv")
    assert said["classes"] == {"3": 10, "4": 53, "5": 681, "6": 638, "7": 199, "8": 18}


def test_studies_lists_their_links(run):
    assert "no studies" in run("studies")
    owner = Store.from_environment().create(Wording("Screening"), fitted().table)
    assert f"Screening  (0 answers)  http://127.0.0.1:8501/?study={owner.token}" in run("studies")


def test_a_dask_cluster_gives_the_same_result(run):
    from distributed import LocalCluster

    cases = patients().assign(visit=range(600))
    lines = [
        f"fit data.csv --target ill --time visit --metric f1 --json --method {method}"
        for method in ("plugin", "logistic_erm")
    ]
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as local:
        for line in lines:
            done = local.scheduler.n_tasks
            assert run(line, data=cases) == run(line, "--scheduler", local.scheduler_address)
            assert local.scheduler.n_tasks > done


def test_a_scheduler_that_is_down(run, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.5)
    line = f"fit data.csv --target ill --metric f1 --scheduler tcp://127.0.0.1:{free_port()}"
    assert "cannot be reached" in run(line, status=2, data=patients())
