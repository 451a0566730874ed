"""The rule that leaves is the rule that was found, by whichever way it leaves."""

import io
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

import whichmetric
from elicitation.deploy.deployment import exported_model
from elicitation.deploy.predictions import own_predictions
from elicitation.errors import InputError
from elicitation.storage.formats.metric_file import dump_deployment
from elicitation.study.rules.rules import LeastCostRule, ThresholdRule
from elicitation.views.result.downloads import downloads
from elicitation.views.result.rule_words import rule_in_full
from elicitation.views.result.snippet import snippet
from tests.studies import fitted, grades, patients, task_on

ROWS = 320
CLASSES = ["9", "10", "11"]
GAINS = [[0, -1, -2], [-3, 0, -1], [-9, -4, 0]]


def plain(seed):
    """Scores of several habits, amounts, and a second outcome with three classes."""
    frame, rng = patients(ROWS, seed).drop(columns="patient_id"), np.random.default_rng(seed)
    chances = softmax(np.outer(frame.age - 50, [-0.1, 0, 0.1]), axis=1)
    grade = (rng.random(ROWS)[:, None] > chances.cumsum(axis=1)).sum(axis=1)
    return frame.assign(
        visit=range(ROWS),
        votes=(frame.risk * 3).round() / 3,
        safety=(850 - 500 * frame.risk).round(),
        loan=rng.choice([0, 12.5, 80, 1234.5], ROWS),
        margin=rng.choice([4, 30], ROWS),
        grade=np.array(CLASSES)[grade],
        **{f"p_{name}": chances[:, i].round(3) for i, name in enumerate(CLASSES)},
    )


def as_exported(frame, seed):
    """Every kind of column, in several spellings, as a German Excel saves them under a title."""
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta((frame.age * 9).round(), "D")
    spellings = rng.choice(["%d.%m.%Y", "%d.%m.%Y %H:%M", "%Y-%m-%d"], ROWS, p=[0.8, 0.1, 0.1])
    felt = np.where(rng.random(ROWS) < 0.3 + 0.4 * (frame.ill == "yes"), "bad", "fine")
    remarks = [f"on day {i} they felt {word}" if i % 9 else "n/a" for i, word in enumerate(felt)]

    def commas(values, pattern):
        return values.map(lambda x: "?" if pd.isna(x) else pattern.format(x).replace(".", ","))

    table = frame.assign(
        age=[day.strftime(spelling) for day, spelling in zip(days, spellings, strict=True)],
        marker=commas(frame.marker, "{:.3f}").mask(frame.marker < -1.5, "<-1,5"),
        ward=frame.ward.replace({"east": "Zürich"}).mask(rng.random(ROWS) < 0.1, " ZÜRICH"),
        risk=commas(frame.risk * 100, "{:.2f}%"),
        loan=commas(frame.loan, "{:.2f} €"),
        remark=remarks,
    )
    return f"Ward report\n{table.to_csv(index=False, sep=';', decimal=',')}".encode("cp1252")


OWN = ["risk", "votes", "safety", "p_9", "p_10", "p_11"]
# In order of time there is one split, which spares the outer cross-validation.
TWO = {"target": "ill", "positive": "yes", "time": "visit"}
MODEL = TWO | {"ignore": [*OWN, "grade", "margin"], "model": "logistic"}
MANY = {"target": "grade", "metric": GAINS, "time": "visit"}
BY_AMOUNT = {"miss_cost": "loan", "false_alarm_cost": "margin"}
KINDS = {
    "a model's cut": MODEL | {"cost_ratio": 5},
    "boosting for F1": MODEL | {"metric": "f1", "model": "boosting"},
    "a weighted fit": MODEL | {"cost_ratio": 3, "method": "hinge_erm"},
    "a model with amounts": MODEL | BY_AMOUNT,
    "a model with reviews": MODEL | BY_AMOUNT | {"review_cost": 3, "review_at_most": 0.2},
    "a model of many classes": MANY | {"ignore": [*OWN, "ill"], "model": "logistic"},
    "a cut on thirds": TWO | {"score": "votes", "cost_ratio": 1},
    "a cut on percents": TWO | {"score": "risk", "metric": "f2"},
    "a reversed cut": TWO | {"reverse": "safety", "miss_cost": 70, "false_alarm_cost": 20},
    "flag everybody": TWO | {"score": "votes", "cost_ratio": 1e6},
    "chances with amounts": TWO | {"score": "risk", "probabilities": True} | BY_AMOUNT,
    "a band of reviews": TWO | {"score": "risk", "cost_ratio": 4, "review_cost": 0.4},
    "reversed, with reviews": TWO | {"reverse": "safety", "review_cost": 2} | BY_AMOUNT,
    "scores of many classes": MANY | {"score": OWN[3:]},
    "chances of many classes": MANY | {"score": OWN[3:], "probabilities": True},
}


@dataclass(frozen=True)
class Case:
    name: str
    values: pd.DataFrame
    folder: Path
    result: whichmetric.Result
    loaded: whichmetric.Decider
    decided: pd.DataFrame

    @property
    def column(self):
        return next(name for name in ("predicted", "action", "flagged") if name in self.decided)

    @property
    def decisions(self):
        return self.decided[self.column].tolist()


@pytest.fixture(scope="module", params=KINDS)
def case(request, tmp_path_factory):
    seed, folder = list(KINDS).index(request.param), tmp_path_factory.mktemp("rule")
    values, data = plain(seed), folder / "new_cases.csv"
    data.write_bytes(as_exported(values, seed))
    result = whichmetric.fit(data, **KINDS[request.param])
    (folder / "metric.json").write_bytes(dump_deployment(result.deployment))
    name = "model.joblib" if result.model else "rule.sql"
    (folder / name).write_bytes(downloads(result.findings, result.task)[name]())
    loaded = whichmetric.load(folder)
    return Case(request.param, values, folder, result, loaded, loaded.decisions(data).to_frame())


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


def test_the_snippet_decides_every_row_as_predict_does(case, monkeypatch):
    """Where there is a model, the snippet is that model on the file's raw text."""
    monkeypatch.chdir(case.folder)
    exec(snippet(case.result.findings, case.result.task), made := {})
    assert made["cases"][case.column].tolist() == case.decisions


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
    rule, summary = case.result.findings.rule, case.result.task.summary
    said = rule_in_full(rule, case.result.findings.study.wording, summary.column)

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
        sides = [score <= number("Pass it at"), score >= number("flag it at")]
        by_hand = np.select(sides, ["pass", "flag"], "review")
    else:
        by_hand = score <= number("at most") if "at most" in said else score >= number("at least")
    assert list(by_hand) == case.decisions


@pytest.mark.filterwarnings("ignore:.*(Column|no score)")
@settings(max_examples=4)
@given(data=st.data())
def test_predict_returns_as_many_rows_as_it_was_given(case, data):
    """However odd or bare the last of them are, and whichever rows come with them."""
    names = [column.name for column in case.loaded.deployment.inputs]
    amounts = set(case.loaded.deployment.rule.amount_columns.values())
    picked = data.draw(st.lists(st.integers(0, ROWS - 1), min_size=6, max_size=12))
    rows = case.decided.loc[picked, names].assign(who="someone")[["who", *names]]
    odd = data.draw(st.integers(0, 3))
    for place in range(len(rows) - odd, len(rows)):
        for name in sorted(set(names) - amounts):
            if data.draw(st.booleans()):
                rows.iloc[place, rows.columns.get_loc(name)] = data.draw(st.sampled_from(["", "?"]))
        rows.iloc[place, 0] = data.draw(st.sampled_from(["average", "Note", "Mean St 5", "x"]))
    (path := case.folder / "some.csv").write_text(rows.to_csv(index=False, sep=";"), "utf-8")

    whole = [case.decisions[row] for row in picked[: len(rows) - odd]]
    for decided in (case.loaded.predict(path), case.loaded.predict(rows)):
        assert len(decided) == len(rows)
        assert decided[case.column].tolist()[: len(whole)] == whole


def test_an_exported_model_needs_only_scikit_learn_and_pandas(tmp_path):
    (data := tmp_path / "new_cases.csv").write_bytes(as_exported(plain(0), 0))
    expected = []
    for place, kind in enumerate(
        ["a model's cut", "a model with reviews", "a model of many classes"]
    ):
        result = whichmetric.fit(data, **KINDS[kind])
        joblib.dump(result.model, tmp_path / f"{place}.joblib")
        expected.append([str(each) for each in result.decisions(data).to_frame().iloc[:, -1]])
    code = (
        "import sys\n"
        "class Absent:\n"
        "    def find_spec(name, *_):\n"
        "        if name in ('metrics', 'elicitation', 'pyarrow'): raise ImportError(name)\n"
        "sys.meta_path.insert(0, Absent)\n"
        "import joblib, pandas as pd\n"
        "cases = pd.read_csv('new_cases.csv', sep=';', skiprows=1, encoding='cp1252', dtype=str)\n"
        "for place in range(3): print(*joblib.load(f'{place}.joblib').predict(cases))"
    )
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert [line.split() for line in run.stdout.splitlines()] == expected, run.stderr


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


@pytest.mark.parametrize(("amount", "fault"), [(-5, "negative"), ("x", "not a")])
def test_a_bad_amount_is_refused_by_predict_and_by_the_model(with_amounts, amount, fault):
    cases = plain(1).head(3).assign(loan=[80, amount, 12])
    with pytest.raises(InputError, match=f"line 2, the amount in “loan” is.*{fault}"):
        with_amounts.predict(cases)
    with pytest.raises(ValueError, match="the amounts"):
        with_amounts.model.predict(cases)


def test_a_case_without_an_amount_gets_no_decision(with_amounts, tmp_path, monkeypatch):
    cases = plain(1).head(3).assign(loan=[1234.5, None, 0])
    with pytest.warns(UserWarning, match="1 of 3 rows have no amount in “loan”, so no decision"):
        assert with_amounts.predict(cases).flagged.tolist() == [1, pd.NA, 0]
    monkeypatch.chdir(tmp_path)
    cases.to_parquet("new_cases.parquet")
    joblib.dump(with_amounts.model, "model.joblib")
    exec(snippet(with_amounts.findings, with_amounts.task), made := {})
    assert made["cases"].flagged.tolist() == [1, pd.NA, 0]


@pytest.mark.filterwarnings("error:X.*feature names")
@pytest.mark.parametrize("case", list(KINDS)[:6], indirect=True)
def test_scikit_learn_may_be_set_to_give_frames(case):
    data, plainly = case.folder / "new_cases.csv", case.loaded.model.predict(case.decided).tolist()
    with sklearn.config_context(transform_output="pandas"):
        assert case.loaded.model.predict(case.decided).tolist() == plainly == case.decisions
        again = whichmetric.fit(data, **KINDS[case.name])
        for rule in case.loaded, again:
            assert rule.decisions(data).to_frame()[case.column].tolist() == case.decisions


def test_a_model_reads_a_spreadsheets_serial_numbers_as_dates():
    frame = plain(0)[["age", "ill", "visit"]]
    days = (frame.age * 40).round() + 43000.25
    dated = frame.assign(age=pd.Timestamp("1899-12-30") + pd.to_timedelta(days, "D"))
    model = whichmetric.fit(dated, **TWO, model="logistic", cost_ratio=3).model
    expected = model.predict_proba(dated)
    assert np.ptp(expected[:, 1]) > 0.3
    for serials in days, days.astype(str).str.replace(".", ","):
        assert np.array_equal(model.predict_proba(frame.assign(age=serials)), expected)


@pytest.fixture(scope="module")
def with_amounts():
    return whichmetric.fit(plain(0), **MODEL | BY_AMOUNT)


def test_a_new_file_in_another_unit_is_refused():
    frame = patients().assign(age=lambda frame: frame.age.astype(str) + " years")
    result = whichmetric.fit(frame, "ill", positive="yes", score="age", cost_ratio=5)
    assert result.predict(pd.DataFrame({"age": ["90 years"]})).flagged.tolist() == [1]
    with pytest.raises(InputError, match=r"is in months, but the rule.* years"):
        result.predict(pd.DataFrame({"age": ["700 months"]}))


def test_a_new_file_keeps_its_rows_and_identifiers(with_amounts, tmp_path):
    new = "WARD;Marker;patient_id;age;loan;margin\nwest;1,5;007;61;80;4\n;;=1+1;;0;4\n"
    (tmp_path / "new.csv").write_text(new)
    written = with_amounts.decisions(tmp_path / "new.csv").to_csv()
    decided = pd.read_csv(io.BytesIO(written), sep=";", decimal=",", dtype={"patient_id": str})
    assert decided.patient_id.tolist() == ["007", "'=1+1"]
    clean = pd.DataFrame({"age": [61, None], "marker": [1.5, None], "ward": ["west", None]})
    clean = clean.assign(loan=[80, 0], margin=4)
    chances = with_amounts.model["inputs"].transform(clean)[:, 1]
    assert decided.probability.tolist() == pytest.approx(chances)
