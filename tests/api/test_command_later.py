"""The commands that use a saved rule: predict and check."""

import pandas as pd

from tests.api.commands import BY_HAND, LOANS, SCORES, repeated
from tests.studies import patients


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


def test_an_encoding_is_named_and_then_remembered(run, tmp_path):
    data = repeated(["нет", "да"], [0.1, 0.9]).rename(columns={"s": "балл"})
    line = "fit data.csv --target y --positive да --score балл --cost-ratio 1 --out out"
    assert "(--encoding)" in run(line, status=2, data=data.to_csv(index=False).encode("cp1251"))
    run(line + " --encoding cp1251")
    run("predict out data.csv --out decided.csv")
    assert pd.read_csv("decided.csv").y.tolist()[:2] == ["нет", "да"]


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
