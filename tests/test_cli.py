"""The command, from files to files."""

import json

import pandas as pd
import pytest

from benchmarks.driving import free_port
from elicitation.cli import main
from elicitation.study.models import cluster
from elicitation.study.storage.store import Store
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
        return (
            err
            if status
            else json.loads(out, parse_constant=pytest.fail)
            if "--json" in line
            else out
        )

    return run


def repeated(y, s, times=50):
    return pd.DataFrame({"y": y * times, "s": s * times})


SCORES = "fit data.csv --target y --score s --json "


def test_fit_then_predict(run, tmp_path):
    line = (
        "fit data.csv --target ill --ignore risk --cost-ratio 4 --model logistic --out out --json"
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
    assert said["threshold"] == 0.6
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
        (patients(), "--target ill --metric f1 --prevalence 2", "0.02 for 2%"),
        (patients(), "--target ill --metric f1 --score ward", "not a number"),
        (patients(), "--target ill --metric f1 --group ill", "two roles"),
        (patients(), "--target age --metric f1", "“age”"),
        (patients(), "--target ill --metric missing.json", "No such file"),
        (grades(), "--target grade --cost-ratio 3", "two classes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message(run, data, options, words):
    last = run(f"fit data.csv {options}", status=2, data=data).splitlines()[-1]
    assert last.startswith("Error: ")
    assert words in last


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
    owner = Store.from_environment().create(Wording("Screening"), fitted())
    assert f"Screening  (0 answers)  http://127.0.0.1:8501/?study={owner.token}" in run("studies")


def test_a_dask_cluster_gives_the_same_result(run):
    from distributed import LocalCluster

    lines = [
        f"fit data.csv --target ill --metric f1 --json --method {method}"
        for method in ("plugin", "logistic_erm")
    ]
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as local:
        for line in lines:
            done = local.scheduler.n_tasks
            assert run(line, data=patients()) == run(line, "--scheduler", local.scheduler_address)
            assert local.scheduler.n_tasks > done


def test_a_scheduler_that_is_down(run, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.5)
    line = f"fit data.csv --target ill --metric f1 --scheduler tcp://127.0.0.1:{free_port()}"
    assert "cannot be reached" in run(line, status=2, data=patients())
