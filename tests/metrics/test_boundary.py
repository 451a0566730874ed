import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score, roc_curve

from metrics import Boundary, Confusion, LinearMetric, RatioMetric, Weights, named_metric
from metrics.binary.boundary import Sweep

ROWS = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 7), st.integers(0, 4)), max_size=25)
NAMES = ["f1", "f2", "jaccard", "accuracy", "am", "precision", "recall", "npv", "specificity"]


def columns(rows):
    return np.array([(0, 3, 1), (1, 4, 1), *rows]).T


@given(ROWS, st.sampled_from(NAMES))
def test_best_matches_brute_force_under_ties_and_weights(rows, name):
    (y, s, w), metric = columns(rows), named_metric(name)
    values = [metric(Confusion.from_predictions(y, s >= cut, w)) for cut in range(9)]
    point = Boundary.from_scores(y, s, w).best(metric)
    assert metric(point.confusion) == pytest.approx(np.nanmax(values))
    assert point.confusion == Confusion.from_predictions(y, point.flags(s), w)
    assert not point.reversed


@given(ROWS)
def test_counts_give_the_boundary_of_their_expanded_rows(rows):
    y, s, w = columns(rows)
    expanded = Boundary.from_scores(y.repeat(w), s.repeat(w))
    assert Boundary.from_scores(y, s, w).to_dict() == expanded.to_dict()


@given(ROWS)
def test_auc_and_calibration_match_scikit_learn(rows):
    y, s, w = columns(rows)
    assert Sweep.from_scores(y, s, w).auc() == pytest.approx(roc_auc_score(y, s, sample_weight=w))
    seen = s[w > 0]
    isotonic = IsotonicRegression().fit(s, y, w).predict(seen)
    assert Boundary.from_scores(y, s, w).probability(seen) == pytest.approx(isotonic)


def test_every_angle_gives_the_support_of_the_convex_hull():
    rng = np.random.default_rng(0)
    s = rng.random(500)
    y = rng.random(500) < s
    fpr, tpr, _ = roc_curve(y, s)
    points = np.c_[tpr * y.sum(), (1 - fpr) * (~y).sum()]
    points = np.r_[points, [y.sum(), (~y).sum()] - points]
    hull, boundary = points[ConvexHull(points).vertices], Boundary.from_scores(y, s)
    for angle in np.linspace(0, 2 * np.pi, 50):
        point, direction = boundary.at_angle(angle), [np.cos(angle), np.sin(angle)]
        c = Confusion.from_predictions(y, point.flags(s))
        assert c == point.confusion
        assert np.dot([c.tp, c.tn], direction) == pytest.approx((hull @ direction).max())


@pytest.mark.parametrize(
    ("y", "s", "name", "value"),
    [
        ([0, 0, 1, 1], [0.2, 0.6, 0.6, 0.9], "f1", 0.8),
        ([0, 0, 0, 1], [0.3] * 4, "f1", 0.4),
        ([-1, -1, 1, 1], [0.1, 0.2, 0.8, 0.9], "accuracy", 1),
    ],
)
def test_small_cases(y, s, name, value):
    assert named_metric(name)(Boundary.from_scores(y, s).best(name).confusion) == pytest.approx(
        value
    )


def test_a_rule_is_judged_on_fresh_rows():
    point = Boundary.from_scores([0, 1, 0, 1], [0.1, 0.4, 0.3, 0.9]).best("f1")
    fresh = Confusion.from_predictions([0, 1, 0, 1], point.flags([0.5, 0.3, 0.1, 0.9]))
    assert named_metric("f1")(fresh) == 0.5


def test_trivial_rules_have_names_and_survive_strict_json():
    boundary = Boundary.from_scores([0, 0, 0, 1], [0.3] * 4)
    again = Boundary.from_dict(json.loads(json.dumps(boundary.to_dict(), allow_nan=False)))
    assert again.best("accuracy").name == "flag nobody"
    assert again.best(LinearMetric.from_costs(9, 1)).name == "flag everybody"
    assert again.separation == 0


def test_a_stated_prevalence_changes_the_probability():
    boundary = Boundary.from_scores([0, 0, 1, 1], [0.5] * 4).at_prevalence(0.02)
    assert boundary.probability([0.5]) == pytest.approx([0.02])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 0, 1, 1], [0.1, 0.2, np.nan, 0.9]), "scores are missing"),
        (([0, np.nan, 1], [1, 2, 3]), "outcomes are missing"),
        ((["no", "yes"], [0.1, 0.9]), "Name the positive one"),
        (([0, 1, 2], [1, 2, 3]), "Name the positive one"),
        (([1, 1], [0.1, 0.9]), "only one class"),
        (([0, 1], [0.1]), "one score for each"),
        (([0, 1], [0.1, 0.9], [1, -1]), "negative"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        Boundary.from_scores(*arguments)


def test_a_metric_with_a_pole_is_refused():
    with pytest.raises(ValueError, match="passes through zero"):
        Boundary.from_scores([0, 1], [0, 1]).best(RatioMetric(Weights(tp=1), Weights(tp=1, tn=-1)))
