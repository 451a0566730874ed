"""The recipes of the manual run, and do what they say."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from sklearn.preprocessing import LabelEncoder
from xgboost import XGBClassifier

from elicitation.cli import command
from metrics import GainMetric

ROOT = Path(__file__).parents[2]


def cost(ill, chances, cut=1 / 8):
    return np.where(chances >= cut, ~ill, 7 * ill).mean()


def test_the_recipes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    page, made = (ROOT / "docs" / "recipes.md").read_text("utf-8"), {}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, made)
        else:
            command(shlex.split(code)[1:], standalone_mode=False)

    search, X, y = made["search"], made["X_test"], made["y_test"]
    ill = (y == "cancer").to_numpy()
    chances = search.predict_proba(X)[:, list(search.classes_).index("cancer")]
    assert search.best_params_["logisticregression__class_weight"] is None
    assert made["metric"].score(y, made["decisions"]) == pytest.approx(-cost(ill, chances))
    assert cost(ill, made["tuned"].predict(X) == "cancer") < cost(ill, chances, cut=0.5)

    xgb, lgbm = made["xgb"], made["lgbm"]
    histories = xgb.evals_result()["validation_0"], lgbm.evals_result_["valid_0"]
    for model, history in zip((xgb, lgbm), histories, strict=True):
        kept = cost(made["y_watch"].to_numpy(), model.predict_proba(made["X_watch"])[:, 1])
        assert list(history) == ["cost"]
        assert kept == pytest.approx(min(history["cost"]), abs=1e-6)
        assert len(history["cost"]) == np.argmin(history["cost"]) + 31


def test_a_metric_of_many_named_classes_stops_xgboost():
    rng = np.random.default_rng(0)
    names = np.array(["urgent", "soon", "routine"])
    truth = rng.choice(3, 600, p=[0.1, 0.3, 0.6])
    X, costs = rng.normal(truth)[:, None], np.array([[0, 9, 20], [1, 0, 4], [2, 1, 0]])
    encoder = LabelEncoder().fit(names)
    y = encoder.transform(names[truth])
    metric = GainMetric.from_costs(costs, names).for_codes(encoder.classes_)

    def mean_cost(y_true, chances):
        return -metric.score(y_true, metric.decide(chances, range(3)))

    model = XGBClassifier(max_depth=2, eval_metric=mean_cost, early_stopping_rounds=5, n_jobs=1)
    model.fit(X[:400], y[:400], eval_set=[(X[400:], y[400:])], verbose=False)
    chances = model.predict_proba(X[400:])[:, encoder.transform(names)]
    by_hand = costs[truth[400:], (chances @ costs).argmin(axis=1)].mean()
    assert model.best_score == pytest.approx(by_hand, abs=1e-6)
