"""The exported model by itself."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.preprocessing import StandardScaler

import whichmetric
from elicitation.deploy.deployment import exported_model
from elicitation.study.rules.rules import LeastCostRule, ThresholdRule
from tests.deploy.kinds import KINDS, TWO, case_of, plain
from tests.studies import fitted, grades, patients, task_on


def test_an_exported_model_needs_only_scikit_learn_and_pandas(tmp_path):
    kinds = [
        "a model's cut",
        "a model with reviews",
        "a model of many classes",
        "a model of labels",
    ]
    folders = [str(case_of(kind).folder) for kind in kinds]
    expected = [list(map(str, case_of(kind).decisions)) for kind in kinds]
    code = (
        "import sys\n"
        "class Absent:\n"
        "    def find_spec(name, *_):\n"
        "        if name in ('metrics', 'elicitation', 'pyarrow'): raise ImportError(name)\n"
        "sys.meta_path.insert(0, Absent)\n"
        "import joblib, pandas as pd\n"
        "options = dict(sep=';', skiprows=1, encoding='cp1252', dtype=str)\n"
        "for folder in sys.argv[1:]:\n"
        "    cases = pd.read_csv(folder + '/new_cases.csv', **options)\n"
        "    print(*joblib.load(folder + '/model.joblib').predict(cases))"
    )
    command = [sys.executable, "-c", code, *folders]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert [line.split() for line in run.stdout.splitlines()] == expected, run.stderr


@pytest.mark.parametrize("kind", ["a model's cut", "a model of labels"])
def test_printing_a_model_does_not_descend_into_its_encoders(kind, monkeypatch):
    """Each level of nesting doubles the work, so that would take minutes."""
    model, printed = case_of(kind).loaded.model, []
    monkeypatch.setattr(StandardScaler, "get_params", lambda *_, **__: printed.append(1) or {})
    assert repr(model).startswith("Pipeline(")
    assert not printed


def test_a_model_leaves_its_input_as_it_was():
    model = exported_model(fitted(), ThresholdRule(0.5), ("pass", "flag"))
    frame = patients()
    tidy = model[0].transform(frame)
    model.predict(frame), model[1].predict(tidy)
    pd.testing.assert_frame_equal(frame, patients())
    pd.testing.assert_frame_equal(tidy, model[0].transform(patients()))


def test_a_chance_that_equals_the_cut_is_flagged():
    def model(threshold):
        return exported_model(fitted(), ThresholdRule(threshold), ("pass", "flag"))

    row = patients().iloc[:1]
    chance = model(0.5).predict_proba(row)[0, 1]
    assert model(chance).predict(row) == 1
    assert model(np.nextafter(chance, 1)).predict(row) == 0


def test_a_model_of_many_classes_claims_no_chances_and_gives_a_tie_to_the_first():
    task, frame = task_on(grades(), "grade", model="logistic"), grades(20)
    first, second, last = task.decision.actions
    costs = (((first, last), 1), ((second, last), 1))
    model = exported_model(task, LeastCostRule(task.decision, costs), task.summary.classes)
    assert not hasattr(model, "predict_proba")
    assert model.transform(frame).sum(axis=1) == pytest.approx(1)
    assert set(model.predict(frame)) == {"9"}


@pytest.mark.filterwarnings("error:X.*feature names")
@pytest.mark.parametrize("kind", [kind for kind in KINDS if "model" in KINDS[kind]])
def test_scikit_learn_may_be_set_to_give_frames(kind):
    case = case_of(kind)
    data, plainly = case.folder / "new_cases.csv", case.loaded.model.predict(case.decided).tolist()
    with sklearn.config_context(transform_output="pandas"):
        assert case.loaded.model.predict(case.decided).tolist() == plainly == case.decisions
        again = whichmetric.fit(data, **KINDS[case.name])
        for rule in case.loaded, again:
            assert rule.decisions(data).to_frame()[case.column].tolist() == case.decisions


@pytest.mark.filterwarnings("error::pandas.errors.PandasChangeWarning")
def test_a_model_reads_a_spreadsheets_serial_numbers_as_dates():
    frame = plain(0)[["age", "ill", "visit"]]
    days = (frame.age * 40).round() + 43000.25
    dated = frame.assign(age=pd.Timestamp("1899-12-30") + pd.to_timedelta(days, "D"))
    model = whichmetric.fit(dated, **TWO, model="logistic", cost_ratio=3).model
    expected = model.predict_proba(dated)
    assert np.ptp(expected[:, 1]) > 0.3
    for serials in days, days.astype(str).str.replace(".", ","):
        assert np.array_equal(model.predict_proba(frame.assign(age=serials)), expected)


@pytest.mark.filterwarnings("error::pandas.errors.PandasChangeWarning")
def test_a_model_reads_dates_of_eight_digits_whatever_type_pandas_gave_them():
    frame = plain(0)[["age", "ill", "visit"]]
    dates = pd.Timestamp("2010-01-01") + pd.to_timedelta((frame.pop("age") * 40).round(), "D")
    digits, gap = dates.dt.strftime("%Y%m%d"), frame.index == 3
    rule = whichmetric.fit(frame.assign(date=digits), **TWO, model="logistic", cost_ratio=3)

    def probabilities(cells):
        return rule.model.predict_proba(frame.assign(date=cells)).tolist()

    assert np.ptp(probabilities(dates), axis=0).min() > 0.3
    assert probabilities(digits) == probabilities(digits.astype(int)) == probabilities(dates)
    for no_date in np.nan, 7, 2024, 20241399:
        numbers = digits.astype(int).mask(gap, no_date)
        assert probabilities(numbers) == probabilities(dates.mask(gap))
