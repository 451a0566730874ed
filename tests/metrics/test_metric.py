"""Every metric scores labels, decides from chances, is saved, and makes scorers."""

import itertools
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from scipy.stats import gmean, hmean
from sklearn import config_context
from sklearn import metrics as reference
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, TunedThresholdClassifierCV, cross_validate

from metrics import Confusion, GainMetric, LinearMetric, RatioMetric, named_metric
from metrics.multiclass.named import MeanOfRecalls, as_matrix_metric

RELEASES = Path(__file__).parent.parent / "releases"
COSTS = LinearMetric.from_costs(miss=9, false_alarm=1)
TRIAGE = GainMetric.from_costs([[0, 9, 20], [1, 0, 4], [2, 1, 0]], ["urgent", "soon", "routine"])


def exported(classes, version=2):
    return json.dumps({"version": version, "metric": COSTS.to_dict(), "classes": classes})


def recalls(*labels, **weights):
    return reference.recall_score(*labels, average=None, **weights)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("accuracy", reference.accuracy_score),
        ("micro_f1", lambda *a, **k: reference.f1_score(*a, labels=[*"bc"], average="micro", **k)),
        ("g_mean", lambda *a, **k: gmean(recalls(*a, **k))),
        ("h_mean", lambda *a, **k: hmean(recalls(*a, **k))),
        ("q_mean", lambda *a, **k: 1 - np.linalg.norm(1 - recalls(*a, **k)) / 3**0.5),
    ],
)
def test_many_class_scores_match_scikit_learn(name, expected):
    rng = np.random.default_rng(0)
    (y, chosen), weights = rng.choice([*"abc"], (2, 99)), rng.random(99)
    metric = as_matrix_metric(name, 3)
    assert metric.score(y, chosen, weights) == pytest.approx(
        expected(y, chosen, sample_weight=weights)
    )
    assert metric(y, chosen) == metric(reference.confusion_matrix(y, chosen))
    assert type(metric).from_json(metric.to_json()) == metric


def test_a_two_class_metric_takes_labels_or_a_confusion():
    y, flagged = [1, 1, 0, 0], [1, 0, 1, 0]
    assert COSTS(y, flagged) == COSTS(Confusion(1, 1, 1, 1)) == -10 / 4
    assert COSTS(y, flagged, sample_weight=[1, 2, 3, 2]) == -(2 * 9 + 3) / 8
    assert COSTS([*"aabb"], [*"abab"], pos_label="a") == -10 / 4


# Two of three positives are missed, and one of two negatives is flagged.
@pytest.mark.parametrize(
    ("classes", "y_true", "y_pred"),
    [
        (["o", "f"], [*"fffoo"], [*"foofo"]),
        (["o", "f"], pd.Series([*"FFFoo"], dtype="category"), pd.Series([*"foofo"])),
        (["o", "f"], [*"fffoo"], [1, 0, 0, 1, 0]),
        (["o", "f"], [True, True, True, False, False], [1, 0, 0, 1, 0]),
        (["2", "1"], [1, 1, 1, 2, 2], [1.0, 2.0, 2.0, 1.0, 2.0]),
        (["1", "0"], [*"00011"], [*"01101"]),
        (["any other", "a or b"], [*"abbcd"], [*"bcdac"]),
        (["any other", "a or b"], [*"abbcd"], [1, 0, 0, 1, 0]),
        (["any other", "3 or 4"], [3, 4, 4, 1, 2], [4, 1, 2, 3, 1]),
        (["o", "f or g"], ["f or g"] * 3 + ["o"] * 2, ["f or g", "o", "o", "f or g", "o"]),
    ],
)
@pytest.mark.parametrize("version", [1, 2])
def test_a_metric_file_knows_its_positive_class(classes, y_true, y_pred, version):
    metric = RatioMetric.from_json(exported(classes, version))
    assert metric.score(y_true, y_pred) == pytest.approx(-19 / 5)
    assert RatioMetric.from_json(metric.to_json()).classes == tuple(classes)


def test_decisions_that_are_all_alike_are_read_as_the_outcomes_are():
    assert RatioMetric.from_json(exported(["1", "2"])).score([1, 2], [1, 1]) == -9 / 2


@pytest.mark.parametrize(
    ("classes", "y_true", "y_pred", "message"),
    [
        (["ok", "fraud"], ["good", "bad"], ["good", "bad"], "classes are 'ok', 'fraud'"),
        (["ok", "fraud"], ["ok", "fraud"], ["ok", "unsure"], "'unsure'"),
        (["any other", "a or b"], ["x", "y"], ["x", "y"], "classes are 'any other', 'a or b'"),
        (["1", "0"], [0, 1], [0, 1], "read in two ways"),
        (["any other", "2 or 3"], [0, 1, 2], [0, 1, 1], "read in two ways"),
        (["0", "1"], [0, 1], [0.2, 0.7], "look like probabilities"),
        (["0", "1"], [0, 1], [0], "2 outcomes, but 1 decisions"),
        (["a", "b"], pd.array(["a", None], dtype="string"), ["a", "b"], "missing"),
    ],
)
def test_labels_that_do_not_fit_are_refused(classes, y_true, y_pred, message):
    with pytest.raises(ValueError, match=message):
        RatioMetric.from_json(exported(classes)).score(y_true, y_pred)


def test_pos_label_settles_a_doubt_and_must_occur():
    metric = RatioMetric.from_json(exported(["1", "0"]))
    assert metric.score([0, 1], [1, 1], pos_label=0) == -9 / 2
    assert metric.score([0, 1], [1, 1], pos_label=1) == -1 / 2
    assert COSTS.score([1, 2], [1, 1], pos_label="2") == -9 / 2
    assert COSTS.score(["ok", "fraud"], [0, 1], pos_label="fraud") == 0
    with pytest.raises(ValueError, match="pos_label is 'frawd'"):
        COSTS.score(["ok", "fraud"], ["ok", "ok"], pos_label="frawd")
    with pytest.raises(ValueError, match="pos_label is 1"):
        COSTS.score(["ok", "fraud"], [0, 1], pos_label=1)


def test_the_files_of_the_first_release_are_read():
    two = RatioMetric.from_json((RELEASES / "0.1.0" / "metric.json").read_bytes())
    assert two.score(["yes", "no"], ["no", "no"]) == pytest.approx(-7 / 2, rel=0.02)
    many = GainMetric.from_json((RELEASES / "0.1.0-many-classes" / "metric.json").read_bytes())
    assert many.classes == ("9", "10", "11")
    for kind in (int, str, float):
        y, chosen = np.array([[9, 10], [10, 10]]).astype(kind)
        assert many.score(y, chosen) == pytest.approx(-4 / 2, rel=0.01)


@pytest.mark.parametrize("names", list(itertools.permutations(TRIAGE.classes)))
def test_costs_follow_their_classes_in_any_order(names):
    metric = GainMetric.from_json(TRIAGE.for_classes(names).to_json())
    assert metric.classes == names
    assert metric.gain[names.index("urgent"), names.index("routine")] == -20
    assert metric.score(["urgent", "soon"], ["routine", "urgent"]) == -21 / 2
    assert TRIAGE.for_codes(names).score([names.index("urgent")], [names.index("soon")]) == -9


def test_a_ratio_is_reordered_whole_and_names_are_kept_only_if_set():
    metric = as_matrix_metric("micro_f1", 3)
    assert "classes" not in metric.to_dict()
    turned = metric.for_classes("abc").for_classes("cab")
    assert turned.score([*"abbc"], [*"bbac"]) == metric.score([*"abbc"], [*"bbac"]) == 2 / 3


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: TRIAGE.for_classes(["urgent", "soon", "later"]), "'routine'.*nothing of 'later'"),
        (lambda: TRIAGE.for_classes(["urgent", "soon"]), "the data's are 'urgent', 'soon'"),
        (lambda: TRIAGE.score([0, 1, 2], [0, 1, 2]), "nothing of 0, 1, 2"),
        (lambda: TRIAGE([0, 1, 2]), "or y_true and y_pred"),
        (lambda: GainMetric(np.eye(3)).score([1, 2], [1, 2]), "for_classes"),
        (lambda: GainMetric(np.eye(2)).score([1, 2], ["1", "2"]), "mix text and numbers"),
        (lambda: GainMetric(np.eye(3), classes=["a", "b"]), "there are 2 classes"),
        (lambda: GainMetric(np.eye(2), classes=[1, "1"]), "different names"),
        (lambda: GainMetric.from_json(COSTS.to_json()), "not a gain matrix"),
        (lambda: RatioMetric.from_json(exported(["a", "b"], version=4)), "newer whichmetric"),
        (lambda: COSTS.decide([0.2, 1.5]), "outside 0 to 1"),
        (lambda: TRIAGE.decide([[0.5, 0.5]], TRIAGE.classes), "each of 3 labels"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


@pytest.mark.parametrize("name", ["f1", "jaccard", "am", "accuracy", "weighted_accuracy"])
def test_two_class_decisions_are_the_best_of_all_256(name):
    metric, (chance, weights) = named_metric(name), np.random.default_rng(1).random((2, 8))

    def expected(flags):
        ill, well = weights * chance, weights * (1 - chance)
        return metric(Confusion(flags @ ill, flags @ well, (1 - flags) @ ill, (1 - flags) @ well))

    decided = metric.decide(np.c_[chance, 1 - chance], ["ill", "well"], weights, pos_label="ill")
    best = np.nanmax(expected(np.array(list(itertools.product([0, 1], repeat=8)))))
    assert expected(1 * (decided == "ill")) == pytest.approx(best)


@pytest.mark.parametrize("metric", [TRIAGE, as_matrix_metric("micro_f1", 3).for_classes("abc")])
def test_many_class_decisions_are_the_best_of_all_729(metric):
    chances = np.random.default_rng(0).dirichlet([0.3, 1, 2], 6)
    decided = metric.decide(chances[:, ::-1], metric.classes[::-1])
    chosen = decided[:, None] == np.array(metric.classes)
    every = np.eye(3)[np.array(list(itertools.product(range(3), repeat=6)))]
    assert metric(chances.T @ chosen) == pytest.approx(metric(chances.T @ every).max())


def test_a_mean_of_recalls_gives_a_rare_class_its_turn():
    chances = np.array([[0.99, 0.01]] * 8 + [[0.7, 0.3]] * 2)
    assert MeanOfRecalls("g_mean").decide(chances, ["a", "b"]).tolist() == ["a"] * 8 + ["b"] * 2


def screening(rows=3000):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 4))
    return X, np.where(rng.random(rows) < expit(X[:, 0] - 2.5), "fraud", "ok")


def test_cutting_picks_the_model_whose_chances_are_right():
    """Weighting the classes helps at a cut of 0.5, and spoils the chances that are to be cut."""
    metric, (X, y) = RatioMetric.from_json(exported(["ok", "fraud"])), screening()

    def search(scorer):
        grid = {"class_weight": [None, "balanced"]}
        return GridSearchCV(LogisticRegression(), grid, scoring=scorer).fit(X, y).best_estimator_

    right, wrong = search(metric.scorer(cut=True)), search(metric.scorer())
    assert (right.class_weight, wrong.class_weight) == (None, "balanced")
    costs = [
        np.where(model.predict_proba(X)[:, 0] >= 0.1, y == "ok", 9 * (y == "fraud")).mean()
        for model in (right, wrong)
    ]
    assert costs[0] < 0.8 * costs[1]
    assert metric.scorer(cut=True)(right, X, y) == pytest.approx(-costs[0])


def test_cutting_picks_the_model_that_sees_a_rare_costly_class():
    """Both models call every case routine, but one has chances that find the urgent ones."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (3000, 1))
    chances = softmax(np.c_[2 * X - 3.5, 0 * X - 3, 0 * X], axis=1)
    y = np.array(TRIAGE.classes)[rng.multinomial(1, chances).argmax(axis=1)]
    scoring = {"cut": TRIAGE.scorer(cut=True), "predict": TRIAGE.scorer()}
    search = GridSearchCV(LogisticRegression(), {"C": [1e-6, 1]}, scoring=scoring, refit=False)
    results = search.fit(X, y, sample_weight=np.ones(len(y))).cv_results_
    assert results["rank_test_predict"].tolist() == [1, 1]
    assert results["rank_test_cut"].tolist() == [2, 1]


def test_a_scorer_can_be_sent_to_another_process():
    (X, y), scorer = screening(400), COSTS.scorer("fraud", cut=True)
    model = LogisticRegression().fit(X, y)
    assert pickle.loads(pickle.dumps(scorer))(model, X, y) == scorer(model, X, y)


@pytest.mark.parametrize("cut", [False, True])
def test_scorers_take_routed_weights(cut):
    (X, y), weights = screening(400), np.arange(400.0)
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        scorer = COSTS.scorer("fraud", cut=cut).set_score_request(sample_weight=True)
        options = {"params": {"sample_weight": weights}, "cv": KFold(2), "scoring": scorer}
        found = cross_validate(model, X, y, **options)["test_score"][1]
    chance = LogisticRegression().fit(X[:200], y[:200]).predict_proba(X[200:])[:, 0]
    costs = np.where(chance >= (0.1 if cut else 0.5), y[200:] == "ok", 9 * (y[200:] == "fraud"))
    assert found == pytest.approx(-np.average(costs, weights=weights[200:]))


def test_a_metric_serves_as_a_function_in_make_scorer():
    X, y = screening(400)
    scorer = reference.make_scorer(COSTS, pos_label="fraud")
    scores = cross_validate(LogisticRegression(C=1e-9), X, y, scoring=scorer)["test_score"]
    assert scores.mean() == pytest.approx(-9 * np.mean(y == "fraud"))


def test_the_tuner_finds_the_cut_when_the_positive_class_sorts_first():
    metric, (X, y) = RatioMetric.from_json(exported(["ok", "fraud"])), screening()
    tuned = TunedThresholdClassifierCV(LogisticRegression(), scoring=metric.scorer(), thresholds=30)
    assert tuned.fit(X, y).predict([[-0.5, 0, 0, 0], [1, 0, 0, 0]]).tolist() == ["ok", "fraud"]
