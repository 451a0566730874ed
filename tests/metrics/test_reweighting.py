import itertools

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import gmean, hmean
from sklearn.metrics import confusion_matrix, f1_score, recall_score

from metrics import GainMetric, MultiOutputRule, ReweightedClassifier, multioutput_score
from metrics.multiclass.gains import decide
from metrics.multiclass.named import as_matrix_metric
from metrics.multiclass.reweighting import reweight


def small_population(seed):
    """Six kinds of case and three classes, as weighted rows with their true probabilities."""
    rng = np.random.default_rng(seed)
    eta, mass = rng.dirichlet([2, 1, 0.5], 6), rng.dirichlet(np.ones(6))
    joint = mass[:, None] * eta
    return eta, joint, (eta.repeat(3, axis=0), np.tile(range(3), 6), joint.ravel())


@pytest.mark.parametrize("seed", range(6))
def test_gains_and_ratios_match_all_729_classifiers(seed):
    eta, joint, rows = small_population(seed)
    rng = np.random.default_rng(seed)
    every = joint.T @ np.eye(3)[np.array(list(itertools.product(range(3), repeat=6)))]
    for metric in (
        GainMetric(rng.normal(size=(3, 3))),
        GainMetric(rng.normal(size=(3, 3)) * 20, rng.random((3, 3))),
        as_matrix_metric("micro_f1", 3),
    ):
        decisions = reweight(metric, *rows).predict(eta)
        assert metric(joint.T @ np.eye(3)[decisions]) == pytest.approx(np.nanmax(metric(every)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["g_mean", "h_mean", "q_mean"])
def test_frank_wolfe_matches_a_general_optimiser_over_random_rules(name, seed):
    eta, joint, rows = small_population(seed)
    metric = as_matrix_metric(name, 3)
    best = minimize(
        lambda rule: -metric(joint.T @ rule.reshape(6, 3)),
        np.full(18, 1 / 3),
        bounds=[(1e-9, 1)] * 18,
        constraints={"type": "eq", "fun": lambda rule: rule.reshape(6, 3).sum(1) - 1},
    )
    mixed = reweight(metric, *rows)
    rules = np.eye(3)[[decide(eta, gain) for gain in mixed.gains]]
    mixed_rule = np.einsum("t,tij->ij", mixed.shares, rules)
    assert metric(joint.T @ mixed_rule) == pytest.approx(-best.fun, abs=0.003)


def test_without_signal_the_mixture_guesses_evenly_and_repeatably():
    X, y = np.zeros((9000, 1)), np.repeat([0, 1, 2], [6000, 2000, 1000])
    first, second = (
        ReweightedClassifier(metric="g_mean", random_state=0).fit(X, y).predict(X) for _ in range(2)
    )
    assert (first == second).all()
    assert recall_score(y, first, average=None) == pytest.approx([1 / 3] * 3, abs=0.06)


def test_values_match_scikit_learn_and_scipy():
    y, predicted = np.random.default_rng(0).integers(4, size=(2, 200))
    c, recalls = confusion_matrix(y, predicted), recall_score(y, predicted, average=None)
    expected = {
        "g_mean": gmean(recalls),
        "h_mean": hmean(recalls),
        "micro_f1": f1_score(y, predicted, labels=[1, 2, 3], average="micro"),
        "distance": -np.abs(y - predicted).mean(),
    }
    assert {name: as_matrix_metric(name, 4)(c) for name in expected} == pytest.approx(expected)


def test_costs_with_three_classes():
    p, metric = np.array([0.5, 0.3, 0.2]), GainMetric.from_miss_costs([1, 1, 10])
    assert decide(p[None], metric.gain).tolist() == [2]
    assert metric(np.outer(p, [0, 0, 1])) == pytest.approx(-0.8)


@pytest.mark.parametrize(
    ("ours", "theirs"), [("micro",) * 2, ("macro",) * 2, ("instance", "samples")]
)
def test_averages_match_scikit_learn(ours, theirs):
    y, predicted = np.random.default_rng(0).integers(2, size=(2, 40, 12))
    expected = f1_score(y, predicted, average=theirs)
    assert multioutput_score("micro_f1", y, predicted, 2, ours) == pytest.approx(expected)


@pytest.mark.parametrize("average", ["micro", "macro", "instance"])
def test_post_processing_with_missing_entries(average):
    rng = np.random.default_rng(0)
    eta = rng.beta(1, [3, 5, 9, 20], size=(4000, 4))
    p, y = np.stack([1 - eta, eta], axis=2), (rng.random(eta.shape) < eta).astype(float)
    y[rng.random(y.shape) < 0.3] = np.nan
    rule = MultiOutputRule.fit("micro_f1", p[:2000], y[:2000], average)
    before, after = (
        multioutput_score("micro_f1", y[2000:], decisions, 2, average)
        for decisions in (p[2000:].argmax(2), rule.predict(p[2000:]))
    )
    assert after > before + 0.08
    assert len(set(map(id, rule.rules))) == (4 if average == "macro" else 1)


def test_distance_costs_give_the_median():
    p = np.random.default_rng(0).dirichlet(np.ones(5), size=(50, 3))
    rule = MultiOutputRule.fit("distance", p, np.zeros((50, 3)), "macro")
    assert (rule.predict(p) == (p.cumsum(2) >= 0.5).argmax(2)).all()
    p[0, 0] = np.nan
    assert rule.predict(p)[0, 0] == -1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: GainMetric(np.ones((2, 3))), r"shape \(2, 3\)"),
        (lambda: GainMetric([[1, 2], [3]]), "square matrix"),
        (lambda: GainMetric(np.eye(2), np.zeros((2, 2))), "undefined everywhere"),
        (lambda: MultiOutputRule.fit("accuracy", np.ones((2, 2, 2)), [[0, 1]]), "have shape"),
        (lambda: MultiOutputRule.fit("g_mean", np.ones((1, 2, 2)), [[0, 0]]), "class 1 has no"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
