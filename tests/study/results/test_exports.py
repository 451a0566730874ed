"""What the owner takes away does what the result says."""

import io
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from elicitation.errors import InputError
from elicitation.study.results import exports
from elicitation.study.results.findings import find
from elicitation.study.results.record import Scenario, Study
from elicitation.study.tasks.rules import ThresholdRule
from elicitation.study.wording import Wording
from metrics import LinearMetric, named_metric
from tests.simulation import expert
from tests.studies import answered, csv, fitted, grades, own_scores, patients, scored

COSTS = LinearMetric.from_costs(5, 1)


def findings_for(dataset, metric=COSTS, **scenario):
    return find(
        Study(Wording(), dataset.scoring, adopted=Scenario("", metric, **scenario)), dataset
    )


def messy():
    """Every kind of column, spelled as in an export from a German Excel."""
    frame, rng = patients().drop(columns="risk"), np.random.default_rng(0)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta((frame.age * 9).round(), "D")
    felt = np.where(rng.random(len(frame)) < 0.3 + 0.4 * (frame.ill == "yes"), "bad", "fine")
    return frame.assign(
        age=days.dt.strftime("%d.%m.%Y"),
        marker=frame.marker.map(lambda x: "?" if pd.isna(x) else f"{x:.3f}".replace(".", ",")),
        weight=[f"{kilos} kg" for kilos in (frame.age + 20).round().astype(int)],
        shop=[f"shop {i}" for i in rng.integers(0, 90, len(frame))],
        remark=[f"on day {i} they felt {word}" for i, word in enumerate(felt)],
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "logistic"},
        {"model": "boosting"},
        {"method": "logistic_erm"},
        {"method": "hinge_erm"},
    ],
)
@pytest.mark.parametrize("metric", [COSTS, named_metric("f1")], ids=["costs", "f1"])
def test_the_model_gives_the_reported_counts_on_the_raw_table(settings, metric):
    frame = messy()
    dataset = scored(frame, **settings)
    findings, held = findings_for(dataset, metric), dataset.scores.held_out > 0
    model = joblib.load(io.BytesIO(exports.model_bytes(dataset.model(findings.rule))))
    flags = model.predict(frame[held].iloc[:, ::-1])
    assert np.array_equal(
        confusion_matrix(frame.ill[held] == "yes", flags), findings.trials[0].matrix
    )


def test_many_classes_from_interview_to_model():
    frame = grades()
    dataset = scored(frame, "grade", model="logistic")
    findings = find(answered(dataset, (expert(2), expert(8))), dataset)
    assert dataset.scoring.classes == ("9", "10", "11")
    assert -findings.decision.metric.gain.min(axis=1) == pytest.approx([2, 1, 8], rel=0.1)
    held = frame[dataset.scores.held_out > 0]
    predicted = dataset.model(findings.rule).predict(held)
    matrix = confusion_matrix(held.grade, predicted, labels=["9", "10", "11"])
    assert np.array_equal(matrix, findings.trials[0].matrix)
    assert findings.trials[0].cost < findings.trials[1].cost


@pytest.mark.parametrize("own", [False, True], ids=["model", "own scores"])
def test_the_snippet_works_without_whichmetric(own, tmp_path):
    frame = patients() if own else messy()
    dataset = scored(frame, scores=("risk",) * own, model="logistic")
    findings = findings_for(dataset)
    (tmp_path / "new_cases.csv").write_bytes(csv(frame))
    if not own:
        (tmp_path / "model.joblib").write_bytes(exports.model_bytes(dataset.model(findings.rule)))
    absent = "import sys; sys.modules.update(metrics=None, elicitation=None)\n"
    code = absent + exports.snippet(findings) + "print(*cases['flagged'].astype(int))"
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    expected = pd.read_csv(io.BytesIO(exports.own_predictions(findings, dataset))).flagged
    assert list(map(int, run.stdout.split())) == expected.tolist(), run.stderr


def test_a_score_that_equals_the_cut_is_flagged():
    findings = findings_for(own_scores(), cut=ThresholdRule(0.5, "risk"))
    file = exports.MetricFile.from_bytes(exports.MetricFile.of(findings).to_bytes())
    decided, _ = exports.predict(file, None, b"risk\n0.2\n0.5\n0.5\n")
    assert pd.read_csv(io.BytesIO(decided)).flagged.tolist() == [0, 1, 1]

    row = patients().iloc[:1]
    chance = fitted().model(ThresholdRule(0.5)).predict_proba(row)[0, 1]
    assert fitted().model(ThresholdRule(chance)).predict(row) == 1
    assert fitted().model(ThresholdRule(np.nextafter(chance, 1))).predict(row) == 0


def test_a_new_file_in_another_unit_is_refused():
    frame = patients().assign(age=lambda frame: frame.age.astype(str) + " years")
    findings = findings_for(dataset := scored(frame, ignore=("risk",), model="logistic"))
    file, model = exports.MetricFile.of(findings), dataset.model(findings.rule)
    assert exports.predict(file, model, b"age,marker,ward\n61 years,1,east\n")
    with pytest.raises(InputError, match="is in months, but the rule was made for years"):
        exports.predict(file, model, b"age,marker,ward\n700 months,1,east\n")


def test_a_new_file_keeps_its_rows_and_identifiers():
    findings = findings_for(fitted())
    new = b"WARD;Marker;patient_id;age\nwest;1,5;007;61\n;;=1+1;\nEast ;-2,0;010;30\n"
    decided, _ = exports.predict(
        exports.MetricFile.of(findings), fitted().model(findings.rule), new
    )
    decided = pd.read_csv(io.BytesIO(decided), dtype={"patient_id": str})
    assert decided.patient_id.tolist() == ["007", "'=1+1", "010"]
    clean = pd.DataFrame(
        {"age": [61, None, 30], "marker": [1.5, None, -2], "ward": ["west", None, "east"]}
    )
    expected = fitted().model(findings.rule).predict_proba(clean)[:, 1]
    assert decided.probability.tolist() == pytest.approx(expected)
