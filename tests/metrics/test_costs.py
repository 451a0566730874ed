import json
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score

from metrics import CostMetric

LOANS = CostMetric({"missed_amount": 0.5, "false_alarm": 1, "review": 0.3})
QUEUE = CostMetric(
    {("a", "b"): 1, ("a", "c"): 2, ("b", "a"): 3, ("b", "c"): 4, ("c", "a"): 5, ("c", "b"): 6}
)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"risk": rng.normal(size=300), "loan": rng.lognormal(1, 1, 300)})
    return X, (X.risk + rng.normal(size=300) > 0.8).to_numpy()


def test_it_is_a_frozen_value():
    one, other = CostMetric({"miss": 5, "review": 1}), CostMetric({"review": 1.0, "miss": 5.0})
    assert len({one, other, pickle.loads(pickle.dumps(one))}) == 1
    assert one != CostMetric({"miss": 5, "review": 2})
    with pytest.raises(TypeError):
        one.costs["miss"] = 6


@pytest.mark.parametrize(
    "metric", [LOANS, QUEUE, CostMetric({(np.int64(2), np.int64(10)): 1, (10, 2): 3})]
)
def test_it_comes_back_from_json(metric):
    assert CostMetric.from_json(metric.to_json()) == metric
    assert CostMetric.from_json(json.dumps({"version": 2, "metric": metric.to_dict()})) == metric


@pytest.mark.parametrize(
    ("y_true", "y_pred", "pos_label"),
    [
        ([1, 1, 0, 0], [0, 1, 1, 0], None),
        ([True, True, False, False], ["pass", "flag", "flag", "pass"], None),
        (["bad", "bad", "ok", "ok"], ["ok", "bad", "bad", "ok"], "bad"),
        (["bad", "bad", "ok", "ok"], ["pass", "flag", "flag", "pass"], "bad"),
        (["fail", "fail", "pass", "pass"], ["pass", "fail", "fail", "pass"], "fail"),
        (["pass", "pass", "fail", "fail"], ["fail", "pass", "pass", "fail"], "pass"),
    ],
)
def test_decisions_may_be_labels_or_actions(y_true, y_pred, pos_label):
    metric = CostMetric({"miss": 7, "false_alarm": 1})
    assert metric(y_true, y_pred, pos_label=pos_label) == -(7 + 1) / 4


def test_a_metric_file_says_which_label_is_which():
    file = {"classes": ["repaid", "default"], "metric": {"costs": {"miss": 7, "false_alarm": 1}}}
    metric = CostMetric.from_json(CostMetric.from_dict(file).to_json())
    for decisions in (["repaid", "repaid"], ["pass", "pass"], [0, 0]):
        assert metric(["default", "repaid"], decisions) == -3.5
    assert metric.decide([0.9, 0.8], ["default", "repaid"]).tolist() == ["repaid", "default"]
    assert CostMetric({("9", "10"): 1, ("10", "9"): 5})([10, 9], [9, 9]) == -2.5


def test_amounts_reviews_and_weights_by_hand():
    score = LOANS.score([1, 0, 0], ["pass", "review", "flag"], [1, 2, 3], amount=[10, 99, 99])
    assert score == pytest.approx(-(5 + 2 * 0.3 + 3) / 6)


def test_classes_agree_with_the_confusion_matrix():
    y_true, y_pred = np.random.default_rng(0).choice(list("abc"), (2, 200))
    costs = confusion_matrix(y_true, y_pred) * [[0, 1, 2], [3, 0, 4], [5, 6, 0]]
    assert QUEUE(y_true, y_pred) == pytest.approx(-costs.sum() / 200)


def test_it_decides_in_the_models_own_order_of_labels():
    # Choosing a, b or c expects 2.1, 2.3 or 1.8.
    assert QUEUE.decide([[0.3, 0.5, 0.2]], ["c", "a", "b"]).tolist() == ["c"]
    plain = CostMetric({"miss": 4, "false_alarm": 1})
    chosen = plain.decide([[0.2, 0.8], [0.1, 0.9]], ["bad", "ok"], pos_label="bad")
    assert chosen.tolist() == ["bad", "ok"]


@pytest.mark.parametrize("cut", [False, True])
def test_a_scorer_takes_amounts_from_a_column_or_by_routing(table, cut):
    X, y = table
    model, folds, by_hand = LogisticRegression(), StratifiedKFold(3), []
    for train, test in folds.split(X, y):
        p = model.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])[:, 1]
        lost = 0.5 * X.loan.to_numpy()[test]
        actions = np.argmin([p * lost, 1 - p, 0 * p + 0.3], axis=0) if cut else 1 * (p > 0.5)
        by_hand.append(-np.choose(actions, [y[test] * lost, ~y[test], 0.3]).mean())

    def scores(X, scorer, **params):
        return cross_val_score(model, X, y, cv=folds, scoring=scorer, params=params)

    assert scores(X, LOANS.scorer(cut=cut, amount="loan")) == pytest.approx(by_hand)
    assert scores(X.to_numpy(), LOANS.scorer(cut=cut, amount=1)) == pytest.approx(by_hand)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = LOANS.scorer(cut=cut).set_score_request(amount=True)
        assert scores(X, routed, amount=X.loan) == pytest.approx(by_hand)
    scorer = pickle.loads(pickle.dumps(LOANS.scorer(cut=cut, amount="loan")))
    grid = GridSearchCV(model, {"C": [1.0]}, scoring=scorer, cv=folds).fit(X, y)
    assert grid.best_score_ == pytest.approx(np.mean(by_hand))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: CostMetric({}), "a cost for each harm"),
        (lambda: CostMetric({"mis": 1}), "no harm 'mis'"),
        (lambda: CostMetric({"miss": np.nan}), "cost of 'miss' is nan"),
        (lambda: CostMetric({("a", "b"): 1}), r"leave out \('b', 'a'\)"),
        (lambda: CostMetric.from_json('{"gain": []}'), "not a metric of costs"),
        (lambda: LOANS([0, 1], [0, 1]), "needs each case's amount"),
        (lambda: LOANS([0, 1], [0, 1], amount=[1, -1]), "amount is negative"),
        (lambda: LOANS([0, 1], [0]), "one decision for each outcome"),
        (lambda: CostMetric({"miss": 1})([0], ["review"]), 'a cost for "review"'),
        (lambda: QUEUE(["a"], ["d"]), "nothing of 'd'"),
    ],
)
def test_bad_input_is_refused_by_name(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
