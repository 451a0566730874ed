import itertools
import json

import numpy as np
import pytest
from sklearn import metrics as reference
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from metrics import Confusion, LinearMetric, RatioMetric, Weights, named_metric

REFERENCES = {
    "accuracy": reference.accuracy_score,
    "am": reference.balanced_accuracy_score,
    "f1": reference.f1_score,
    "f2": lambda *a, **k: reference.fbeta_score(*a, beta=2, **k),
    "F0.5": lambda *a, **k: reference.fbeta_score(*a, beta=0.5, **k),
    "jaccard": reference.jaccard_score,
    "precision": reference.precision_score,
    "recall": reference.recall_score,
    "specificity": lambda *a, **k: reference.recall_score(*a, pos_label=0, **k),
    "npv": lambda *a, **k: reference.precision_score(*a, pos_label=0, **k),
}
DECREASING = RatioMetric(Weights(fp=1, fn=2), Weights(tp=3, fp=1, fn=2, tn=1))
FAMILY = [*map(named_metric, [*REFERENCES, "weighted_accuracy", "fnr"]), DECREASING]


@pytest.mark.parametrize("name", REFERENCES)
def test_named_metrics_match_scikit_learn(name):
    rng = np.random.default_rng(0)
    y, flagged, weights = rng.integers(2, size=99), rng.integers(2, size=99), rng.random(99)
    value = named_metric(name)(Confusion.from_predictions(y, flagged, weights))
    assert value == pytest.approx(REFERENCES[name](y, flagged, sample_weight=weights))


def test_losses_become_one_minus_the_loss():
    c = Confusion(tp=40, fp=25, fn=10, tn=925)
    losses = {"fnr": 10 / 50, "fpr": 25 / 950, "fdr": 25 / 65, "for": 10 / 935, "error_rate": 0.035}
    for name, loss in losses.items():
        assert named_metric(name)(c) == pytest.approx(1 - loss)


@pytest.mark.parametrize("metric", FAMILY, ids=lambda m: m.name)
def test_reduced_form_gives_the_same_value(metric):
    c = Confusion(tp=0.12, fp=0.2, fn=0.08, tn=0.6)
    above, below = (np.dot(side, [1, c.tp, c.flagged]) for side in metric.reduced(0.2))
    assert above / below == pytest.approx(metric(c))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("metric", FAMILY, ids=lambda m: m.name)
def test_theorem_2_agrees_with_all_1024_classifiers(metric, seed):
    rng = np.random.default_rng(seed)
    mass, eta = rng.dirichlet(np.ones(10)), rng.random(10)

    def confusion(flags):
        ill, well = mass * eta, mass * (1 - eta)
        return Confusion(flags @ ill, flags @ well, (1 - flags) @ ill, (1 - flags) @ well)

    best = np.nanmax(metric(confusion(np.array(list(itertools.product([0, 1], repeat=10))))))
    delta, reverse = metric.threshold(mass @ eta, best)
    # A point whose probability is δ itself may go either way, and rounding must not decide it.
    rules = np.array([(eta >= delta + nudge) != reverse for nudge in (-1e-9, 1e-9)], dtype=int)
    assert np.nanmax(metric(confusion(rules))) == pytest.approx(best)
    assert reverse == (metric is DECREASING)


@pytest.mark.parametrize("metric", [*FAMILY, LinearMetric.from_costs(5, 1)], ids=lambda m: m.name)
def test_json_round_trip(metric):
    again = RatioMetric.from_json(metric.to_json())
    assert (again, again.name) == (metric, metric.name)
    assert json.loads(metric.to_json())["name"] == metric.name


def test_scorer_works_in_cross_validation_with_text_labels():
    X, y = make_classification(random_state=0)
    scorer = named_metric("f1").scorer(pos_label="fraud")
    ours = cross_val_score(LogisticRegression(), X, np.where(y, "fraud", "ok"), scoring=scorer)
    assert ours == pytest.approx(cross_val_score(LogisticRegression(), X, y, scoring="f1"))


def test_undefined_is_nan():
    assert np.isnan(named_metric("precision")(Confusion(tp=0, fp=0, fn=3, tn=4)))


def test_four_costs_reduce_to_one_ratio():
    metric = LinearMetric.from_costs(miss=110, false_alarm=25, found=10, cleared=5)
    assert metric.cost_ratio == 5
    assert 1 / np.tan(metric.angle) == pytest.approx(5)
    assert metric.threshold(0.3).delta == pytest.approx(1 / 6)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: named_metric("roc_auc"), "does not depend on a threshold"),
        (lambda: named_metric("luck"), "no two-class metric called 'luck'"),
        (lambda: RatioMetric(Weights(tp=1), Weights()), "undefined everywhere"),
        (lambda: LinearMetric.from_costs(-1, 1), "must cost more"),
        (lambda: LinearMetric.from_costs(np.nan, 1), "finite"),
        (lambda: RatioMetric.from_json("[1]"), "not a two-class metric"),
        (lambda: RatioMetric.from_json("{}"), "not a two-class metric"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
