"""`import whichmetric`: the command's numbers, from frames."""

import copy
import gc
import json
import subprocess
import sys
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import elicitation
import metrics
import whichmetric
from elicitation.cli import command
from elicitation.storage.store import Store
from elicitation.views.geometry.picture import SCRIPT
from tests.simulation import expert
from tests.studies import answer, grades, patients
from whichmetric import Constraints, CostMetric, GainMetric, InputError, SimulatedExpert

CASES = patients().assign(visit=range(600))
ILL = {"target": "ill", "positive": "yes", "time": "visit"}
RISK = ILL | {"score": "risk"}


@pytest.fixture(scope="module")
def by_model():
    return whichmetric.fit(CASES, **ILL, ignore="risk", model="logistic", cost_ratio=4)


def test_it_offers_every_public_name_and_imports_nothing_that_draws():
    assert {*metrics.__all__, *elicitation.__all__} < set(whichmetric.__all__)
    code = "import sys; from whichmetric import *; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"streamlit", "plotly", "sqlalchemy"} & set(run.stdout.split())


def test_pandas_polars_and_the_command_give_the_same_numbers(by_model, tmp_path, capsys):
    CASES.to_csv(data := tmp_path / "cases.csv", index=False)
    flags = "--target ill --positive yes --time visit --ignore risk --model logistic --cost-ratio 4"
    command(["fit", str(data), *flags.split(), "--json"], standalone_mode=False)
    assert json.loads(capsys.readouterr().out) == by_model.summary
    options = ILL | {"ignore": ["risk"], "model": "logistic", "cost_ratio": 4}
    assert whichmetric.fit(pl.from_pandas(CASES), **options).summary == by_model.summary

    expected = by_model.predict(data).probability.tolist()
    assert by_model.predict(CASES).probability.tolist() == expected
    assert by_model.predict(pl.from_pandas(CASES))["probability"].to_list() == expected


def test_predict_keeps_the_frame_as_it_is(by_model):
    index = pd.MultiIndex.from_tuples([("b", 2), ("a", 1), ("b", 2)])
    frame = CASES.head(3).set_axis(index).assign(flagged=["my", "own", "column"])
    before, decided = frame.copy(), by_model.predict(frame)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(decided[before.columns], before)
    assert decided.whichmetric_flagged.tolist() == by_model.model.predict(frame).tolist()


def test_typed_columns_are_not_guessed_again():
    """As text, 1.234 could be a thousand, and 007 a number."""
    rng = np.random.default_rng(0)
    dose, bay = rng.integers(1001, 9999, 200) / 1000, rng.choice(["007", "7", "12"], 200)
    frame = pd.DataFrame({"dose": dose, "bay": bay, "y": dose > 5, "visit": range(200)})
    result = whichmetric.fit(frame, "y", cost_ratio=1, model="logistic", time="visit")
    kinds = {column.name: str(column.kind) for column in result.deployment.inputs}
    assert kinds == {"dose": "number", "bay": "category"}
    assert result.predict(pd.DataFrame({"dose": [1.234, 8.5], "bay": "7"})).flagged.tolist() == [
        0,
        1,
    ]


def test_a_column_that_looks_wrong_is_warned_of_and_one_in_another_unit_refused(by_model):
    with pytest.warns(UserWarning, match="“age” may be on another scale"):
        by_model.predict(CASES.assign(age=CASES.age * 12))
    with pytest.raises(InputError, match=r"divide it by about 3[67]0"):
        by_model.predict(CASES.assign(age=CASES.age * 365))


def test_a_loaded_result_decides_and_checks_alike(by_model, tmp_path):
    by_model.save(tmp_path)
    loaded, later = whichmetric.load(tmp_path), patients(seed=1)
    decided = loaded.predict(later)
    pd.testing.assert_frame_equal(decided, by_model.predict(later))
    assert repr(loaded) in repr(by_model)

    counts = decided.value_counts(["ill", "flagged"]).sort_index().tolist()
    checked = loaded.check(later)
    assert [checked.counts[key] for key in ("tn", "fp", "fn", "tp")] == counts
    assert checked.holds is True
    assert checked.summary == by_model.check(later).summary
    metric = whichmetric.load_metric(tmp_path / "metric.json")
    said = decided.flagged.map({0: "no", 1: "yes"})
    assert metric.score(later.ill, said) == pytest.approx(-(counts[1] + 4 * counts[2]) / 600)


def test_a_notebook_shows_users_text_as_text():
    frame = CASES.rename(columns={"risk": "<img src=x>"})
    result = whichmetric.fit(frame, **ILL, score="<img src=x>", cost_ratio=4)
    assert "&lt;img src=x&gt;" in result._repr_html_()
    for html in (result._repr_html_(), result.check(frame)._repr_html_()):
        assert "<img" not in html
        assert html.replace(f"<script>{SCRIPT}</script>", "").count("<script") == 0


@pytest.mark.parametrize(
    "metric",
    [
        whichmetric.LinearMetric.from_costs(5, 1),
        CostMetric({"miss": 10, "false_alarm": 2}),
        CostMetric({("yes", "no"): 5, ("no", "yes"): 1}),
        GainMetric.from_costs([[0, 1], [5, 0]]),
        np.array([[0, -1], [-5, 0]]),
    ],
    ids=lambda metric: type(metric).__name__,
)
def test_one_ratio_however_it_is_stated(metric):
    said = whichmetric.fit(CASES, **RISK, probabilities=True, metric=metric).summary
    assert said["cost_ratio"] == pytest.approx(5)
    assert said["threshold"] == pytest.approx(1 / 6, abs=0.005)


@pytest.mark.parametrize(
    "metric",
    [
        GainMetric.from_costs([[0, 5], [1, 0]], ["cancer", "healthy"]),
        GainMetric.from_costs([[0, 1], [5, 0]], ["healthy", "cancer"]),
        CostMetric({("cancer", "healthy"): 5, ("healthy", "cancer"): 1}),
        [[0, -5], [-1, 0]],
    ],
)
@pytest.mark.parametrize(("positive", "ratio"), [("cancer", 5), (None, 5), ("healthy", 0.2)])
def test_a_matrix_keeps_its_classes_whichever_is_positive(metric, positive, ratio):
    cases = CASES.head(200).replace({"ill": {"yes": "cancer", "no": "healthy"}})
    cases["risk"] = 1 - cases.risk if positive == "healthy" else cases.risk
    said = whichmetric.fit(cases, **RISK | {"positive": positive}, metric=metric).summary
    assert said["cost_ratio"] == pytest.approx(ratio)


@pytest.mark.parametrize(("harm", "outcome"), [("miss", "yes"), ("false_alarm", "no")])
def test_a_plain_cut_keeps_to_a_cap_on_either_mistake(harm, outcome):
    cap = Constraints(harms_at_most={harm: 0.02}, confidence=None)
    result = whichmetric.fit(CASES, **RISK, cost_ratio=1, constraints=cap)
    tuned_on = result.predict(CASES.head(450))
    wrong = (tuned_on.ill == outcome) & (tuned_on.flagged == (outcome == "no"))
    assert wrong.sum() in (8, 9)


@pytest.mark.parametrize(
    "limit",
    [{"recall_at_least": 95}, {"flagged_at_most": np.nan}, {"harms_at_most": {"miss": -1}}],
)
def test_a_limit_that_is_no_share_is_refused(limit):
    with pytest.raises(ValueError, match="Give"):
        Constraints(**limit)


def test_a_study_is_not_looked_for_in_a_new_database(tmp_path):
    with pytest.raises(InputError, match="no database"):
        whichmetric.load_study("http://127.0.0.1:8501/?study=a", db=tmp_path / "typo.db")
    assert not (tmp_path / "typo.db").exists()


def test_a_metric_brings_its_positive_class_its_amounts_and_its_limits(tmp_path):
    costs = {"miss_cost": "age", "false_alarm_cost": 20, "review_cost": 2, "review_at_most": 0.1}
    floor, healthy = Constraints(recall_at_least=0.97), {"time": "visit", "reverse": "risk"}
    first = whichmetric.fit(CASES, "ill", positive="no", **healthy, **costs, constraints=floor)
    first.save(tmp_path)
    assert whichmetric.fit(CASES, "ill", **healthy, metric=tmp_path).summary == first.summary
    with pytest.raises(InputError, match="takes “no” as positive"):
        whichmetric.fit(CASES, **RISK, metric=tmp_path)


def test_many_classes_are_matched_by_name():
    frame, costs = (
        grades().astype({"grade": int}).assign(visit=range(900)),
        np.array([[0, 1, 1], [1, 0, 1], [30, 30, 0]]),
    )
    options = {"target": "grade", "model": "logistic", "time": "visit"}
    in_order = whichmetric.fit(frame, **options, metric=-costs)
    turned = GainMetric.from_costs(costs[::-1, ::-1], ["11", "10", "9"])
    assert whichmetric.fit(frame, **options, metric=turned).summary == in_order.summary
    with pytest.raises(InputError, match="'11'"):
        whichmetric.fit(frame.replace({"grade": {11: 12}}), **options, metric=in_order.metric)

    X, y = frame[["x"]], frame.grade.astype(int)
    model = LogisticRegression().fit(X, y)
    best = (model.predict_proba(X) @ costs).argmin(axis=1)
    scorer = in_order.metric.scorer(cut=True)
    assert scorer(model, X, y) == pytest.approx(-costs[y - 9, best].mean())


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (CASES.to_numpy(), {"cost_ratio": 1}, "not a table"),
        (CASES.head(0), {"cost_ratio": 1}, "no rows"),
        (CASES, {"metric": len}, "not a metric"),
        (CASES, {"cost_ratio": 1, "model": "forest"}, "best, logistic, splines, boosting"),
        (CASES, {"cost_ratio": 1, "type": {"age": "float"}}, "number, category"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(data, options, words):
    with pytest.raises(InputError, match=words):
        whichmetric.fit(data, "ill", **options)


def test_a_misspelled_option_is_not_ignored():
    with pytest.raises(TypeError, match="no option 'scores'"):
        whichmetric.fit(CASES, "ill", scores="risk", cost_ratio=1)


def follow(link, simulated):
    answer(Store.from_environment().expert(link.partition("?expert=")[2]), simulated)


def test_an_elicited_metric_comes_back_without_a_download(quick_clicks):
    words = {"case": "patient", "miss": ("missed child", "missed children")}
    link = whichmetric.create_study(
        patients(4000), "ill", positive="yes", score="risk", words=words
    )
    assert link.startswith("http://127.0.0.1:8501/?expert=")
    assert link.owner_link not in link._repr_html_()
    with pytest.raises(InputError, match="Nobody has finished"):
        link.metric()

    follow(link, expert(6))
    metric = link.metric()
    miss, false_alarm = metric.score(["yes"], ["no"]), metric.score(["no"], ["yes"])
    assert miss / false_alarm == pytest.approx(6, rel=0.35)
    assert link.result().summary["cost_ratio"] == pytest.approx(miss / false_alarm)
    assert "missed child" in repr(link.result())

    other = link.invite("Simulated expert")
    for text in (copy.deepcopy(link), str(other), link.owner_link):
        assert whichmetric.load_study(text).metric() == metric
    with pytest.raises(InputError, match="No study"):
        whichmetric.load_study("http://127.0.0.1:8501/?study=unknown")


def test_a_study_with_amounts_and_reviews(quick_clicks):
    link = whichmetric.create_study(CASES, **RISK, amount="age", review=True, review_at_most=0.3)
    follow(
        link, SimulatedExpert({"miss": 1, "missed_amount": 0.1, "false_alarm": 1, "review": 0.2})
    )
    again = whichmetric.fit(CASES, **RISK, metric=link.metric(), amount="age", review_at_most=0.3)
    decided = link.result().predict(CASES)
    assert set(decided.action) == {"pass", "review", "flag"}
    assert again.predict(CASES).action.equals(decided.action)


def test_a_study_with_nothing_to_ask_is_not_stored():
    with pytest.raises(InputError, match="no signal"):
        whichmetric.create_study(CASES.assign(risk=0.5), **RISK)
    store = Store.from_environment()
    assert not store.listing(store.database.key)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cost_ratio": "5"}, "must be a number"),
        ({"cost_ratio": None, "metric": {"miss": 5, "false_alarm": 1}}, "holds no metric"),
        ({"current_cut": 30, "probabilities": True}, "The scores run from 0.0008 to 0.993"),
        ({"constraints": Constraints(harms_at_most={"miss": 0})}, "No number of cases is enough"),
        (
            {"constraints": Constraints(harms_at_most={"miss": 0.02, "false_alarm": 0.02})},
            "No rule can",
        ),
        ({"constraints": Constraints(harms_at_most=(("review", 0.1),))}, "no harm 'review'"),
        ({"constraints": Constraints(harms_at_most=(("mis", 0.1),))}, "'miss', 'false_alarm'"),
    ],
)
def test_a_cost_or_a_cap_that_does_not_fit_is_named(options, words):
    with pytest.raises(InputError, match=words):
        whichmetric.fit(CASES, **RISK, **{"cost_ratio": 3} | options)


def test_a_confusion_is_capped_by_its_classes_names():
    options = {"target": "grade", "model": "logistic", "metric": np.eye(3)}

    def capped(harm):
        cap = Constraints(harms_at_most=((harm, 0.01),))
        return whichmetric.fit(frame, **options, constraints=cap).summary

    frame = grades().replace({"9": "a", "10": "b", "11": "c"})
    assert capped(("c", "b")) == capped((2, 1)) != whichmetric.fit(frame, **options).summary
    with pytest.raises(InputError, match="needs two classes"):
        whichmetric.fit(frame, **options, constraints=Constraints(recall_at_least=0.9))


def test_a_result_that_is_dropped_frees_its_rows(tmp_path):
    result = whichmetric.fit(CASES, **RISK, cost_ratio=3)
    result.save(tmp_path)
    task = weakref.ref(result.task)
    del result
    gc.collect()
    assert task() is None


def test_a_yes_or_no_test_gets_its_own_counts_and_ties_with_itself():
    """The counts nearly tie with flagging nobody, which some folds therefore choose."""
    said = ["yes"] * 34 + ["no"] * 16 + ["yes"] * 28 + ["no"] * 122
    cases = pd.DataFrame({"test": said, "ill": [1] * 50 + [0] * 150})
    text = repr(whichmetric.fit(cases, "ill", score="test", cost_ratio=1))
    assert "Flag each case for which “test” says yes." in text
    assert "34 found, 16 missed, 28 false alarms, 122 rightly cleared" in text
    assert "decides every case as the test as it stands does: they tie" in text
    assert "could put the cut" not in text


def test_limits_among_scores_rank_past_their_number_and_are_told_of_once():
    marker = ["<0.01"] * 20 + ["0.01"] * 20 + [f"0.{n}" for n in range(10, 90)] + [">1"] * 20
    cases = pd.DataFrame({"marker": marker, "ill": [0] * 20 + [1] * 120})
    result = whichmetric.fit(cases, "ill", score="marker", cost_ratio=1)
    assert result.predict(cases)["flagged"].tolist() == cases["ill"].tolist()
    assert repr(result).count("just past") == 1


def test_a_column_that_the_model_does_not_use_is_named():
    cases = CASES.assign(patient_id=[f"P{n:05}" for n in range(len(CASES))])
    result = whichmetric.fit(cases, **ILL, ignore="risk", model="logistic", cost_ratio=4)
    assert "Note: Left out “patient_id”: it is an identifier." in repr(result)


def test_fit_takes_the_owners_words():
    words = {"title": "Ward 7", "miss": ("missed sepsis", "missed cases of sepsis")}
    result = whichmetric.fit(patients(), "ill", score="risk", cost_ratio=3, words=words)
    assert result.findings.study.wording.title == "Ward 7"
    assert "One missed sepsis is as bad as" in str(result)


def test_a_case_is_no_total_just_because_one_of_its_numbers_is_a_sum():
    result = whichmetric.fit(CASES, **RISK, cost_ratio=3)
    risks, loans = [0.1, 0.2, 0.9, 0.4], [10, 30, 40, 20]
    new = pd.DataFrame({"who": ["a", "b", "average", "c"], "risk": risks, "loan": loans, "age": 50})
    assert result.predict(new).flagged.notna().tolist() == [True] * 4
