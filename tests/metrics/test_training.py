"""The estimators take splitters, groups, weights and frozen models as scikit-learn's own do."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from metrics import (
    GainMetric,
    LinearMetric,
    PluginClassifier,
    RatioMetric,
    ReweightedClassifier,
    WeightedERMClassifier,
)

COSTS = LinearMetric.from_costs(miss=4, false_alarm=1)
ROWS = 900
rng = np.random.default_rng(0)
X = rng.normal(size=(ROWS, 1))
Y = (rng.random(ROWS) < expit(2 * X[:, 0] - 1.5)).astype(int)
GROUPS, WEIGHTS = np.arange(ROWS) % 30, np.where(Y, 5.0, 1.0)

KINDS = {
    "cross_fit": partial(PluginClassifier, random_state=0),
    "split": partial(PluginClassifier, random_state=0, method="split"),
    "direct": partial(PluginClassifier, metric=COSTS, random_state=0, method="direct"),
    "erm": partial(WeightedERMClassifier, random_state=0, grid=5),
    "reweighted": partial(ReweightedClassifier, metric="micro_f1", random_state=0),
}
each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


class Spy(LogisticRegression):
    """Notes each row's number, which is in a second column, whenever it learns or judges."""

    seen = None

    def fit(self, X, y, sample_weight=None, note=None):
        self.learnt_ = X[:, 1].astype(int)
        Spy.seen.append(("fit", self.learnt_, sample_weight, note))
        return super().fit(X * [1, 0], y, sample_weight)

    def decision_function(self, X):
        Spy.seen.append(("judge", self.learnt_, X[:, 1].astype(int), None))
        return super().decision_function(X * [1, 0])


NUMBERED = np.c_[X, np.arange(ROWS)]


@pytest.fixture
def seen():
    """What the spies saw: (rows, weights, note) of each fit, or (learnt, judged, _)."""
    Spy.seen = []
    return lambda what: [entry[1:] for entry in Spy.seen if entry[0] == what]


def assert_groups_kept_apart(judgements):
    assert judgements
    for learnt, judged, _ in judgements:
        assert not set(GROUPS[learnt]) & set(GROUPS[judged])


@each_kind
@pytest.mark.parametrize(
    "cv",
    [
        TimeSeriesSplit(3),
        ShuffleSplit(3, test_size=0.3, random_state=0),
        RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0),
        PredefinedSplit(np.where(np.arange(ROWS) < 500, -1, 0)),
        GroupKFold(3),
        GroupShuffleSplit(2, test_size=0.3, random_state=0),
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_any_splitter_is_followed(kind, cv, seen):
    groups = GROUPS if "Group" in type(cv).__name__ else None
    classifier = kind(Spy(), cv=cv).fit(NUMBERED, Y, groups=groups)
    splits = [(tuple(fitting), tuple(tuning)) for fitting, tuning in cv.split(X, Y, groups)]
    followed = {(tuple(learnt), tuple(judged)) for learnt, judged, _ in seen("judge")}
    assert followed == set(splits[-1:] if kind is KINDS["split"] else splits)
    best = max(f1_score(Y, X[:, 0] > cut) for cut in np.linspace(-1, 2, 13))
    assert f1_score(Y, classifier.predict(NUMBERED)) > best - 0.06


@each_kind
def test_groups_stay_together_without_a_splitter(kind, seen):
    kind(Spy()).fit(NUMBERED, Y, groups=GROUPS)
    assert_groups_kept_apart(seen("judge"))


def test_there_are_no_more_folds_than_groups(seen):
    PluginClassifier(Spy()).fit(NUMBERED, Y, groups=GROUPS % 3)
    assert len(seen("judge")) == 3
    with pytest.raises(ValueError, match="one group"):
        PluginClassifier().fit(X, Y, groups=np.zeros(ROWS))


@each_kind
def test_a_fold_that_lacks_a_class_is_passed_over(kind):
    y = np.where(np.arange(ROWS) < 250, 0, Y)
    assert kind(cv=TimeSeriesSplit(3)).fit(X, y).predict([[-3], [4]]).tolist() == [0, 1]


def test_a_class_that_comes_late_keeps_its_column():
    y = np.digitize(X[:, 0], [-0.5, 0.5])
    kept = (y != 0) | (np.arange(ROWS) > 300)
    classifier = ReweightedClassifier(metric="g_mean", cv=TimeSeriesSplit(3), steps=20)
    assert classifier.fit(X[kept], y[kept]).predict([[-2], [0], [2]]).tolist() == [0, 1, 2]


@each_kind
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.filterwarnings("error")
def test_weights_are_repeated_rows_in_a_pipeline_too(kind, routing):
    repeated, half = np.repeat(np.arange(ROWS), WEIGHTS.astype(int)), np.arange(ROWS) % 2
    grid = np.linspace(-3, 3, 200)[:, None]
    with config_context(enable_metadata_routing=routing):
        model = LogisticRegression()
        model = make_pipeline(model.set_fit_request(sample_weight=True) if routing else model)
        weighted = kind(model, cv=PredefinedSplit(half)).fit(X, Y, WEIGHTS).predict(grid)
    as_rows = kind(cv=PredefinedSplit(half[repeated])).fit(X[repeated], Y[repeated]).predict(grid)
    assert weighted.tolist() == as_rows.tolist()
    assert weighted.sum() > kind(cv=PredefinedSplit(half)).fit(X, Y).predict(grid).sum()


@each_kind
def test_metadata_is_routed_through_a_search(kind, seen):
    with config_context(enable_metadata_routing=True):
        spy = Spy().set_fit_request(sample_weight=True, note=True)
        classifier = kind(spy, cv=GroupKFold(2)).set_fit_request(sample_weight=True)
        scorer = COSTS.scorer().set_score_request(sample_weight=True)
        search = GridSearchCV(classifier, {}, scoring=scorer, cv=GroupKFold(2), error_score="raise")
        search.fit(NUMBERED, Y, groups=GROUPS, sample_weight=GROUPS + 1.0, note=np.arange(ROWS))
    assert_groups_kept_apart(seen("judge"))
    for rows, weights, note in seen("fit"):
        assert note.tolist() == rows.tolist()
        by_class = weights / (GROUPS[rows] + 1)
        assert all(np.ptp(by_class[Y[rows] == label]) < 1e-9 for label in (0, 1))


@each_kind
def test_the_default_estimator_needs_no_request(kind):
    with config_context(enable_metadata_routing=True):
        routed = kind().fit(X, Y, WEIGHTS, GROUPS).predict(X)
    assert routed.tolist() == kind().fit(X, Y, WEIGHTS, GROUPS).predict(X).tolist()


def test_weights_are_never_dropped_in_silence():
    with pytest.warns(UserWarning, match="KNeighborsClassifier takes no sample_weight"):
        PluginClassifier(KNeighborsClassifier()).fit(X, Y, WEIGHTS)
    with config_context(enable_metadata_routing=True), pytest.raises(UnsetMetadataPassedError):
        PluginClassifier(LogisticRegression()).fit(X, Y, WEIGHTS)


def test_the_weights_of_delta_need_no_request():
    classifier = WeightedERMClassifier(make_pipeline(StandardScaler(), LogisticRegression()), COSTS)
    plain = classifier.fit(X, Y).decision_function(X)
    with config_context(enable_metadata_routing=True):
        assert classifier.fit(X, Y).decision_function(X) == pytest.approx(plain)


WRAPPINGS = {
    "alone": FrozenEstimator,
    "in a pipeline": lambda model: make_pipeline(FrozenEstimator(model)),
    "calibrated": lambda model: CalibratedClassifierCV(FrozenEstimator(model)),
}
LABELS = [("ok", "fraud"), ("benign", "cancer"), (0, 1), (1, 0), (2, 1), (True, False)]


@pytest.mark.parametrize("model", [LogisticRegression, LinearSVC])
@pytest.mark.parametrize("labels", LABELS, ids=str)
@pytest.mark.parametrize("method", ["cross_fit", "split"])
def test_a_frozen_model_gets_its_best_cut(model, labels, method):
    y = np.array(labels)[Y]
    frozen = FrozenEstimator(model().fit(X[:300], y[:300]))
    classifier = PluginClassifier(frozen, COSTS, method=method, pos_label=labels[1]).fit(X, y)
    flagged, every_cut = classifier.predict(X) == labels[1], X[:, 0] >= X
    least = np.where(every_cut, 1 - Y, 4 * Y).sum(axis=1).min()
    assert np.where(flagged, 1 - Y, 4 * Y).sum() == least


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
@pytest.mark.parametrize("labels", [("ok", "fraud"), (1, 0)], ids=str)
@pytest.mark.parametrize("method", ["cross_fit", "direct"])
def test_a_frozen_model_inside_another(wrap, labels, method):
    y = np.array(labels)[Y]
    model = wrap(LogisticRegression().fit(X, y))
    classifier = PluginClassifier(model, COSTS, 0, method=method, pos_label=labels[1]).fit(X, y)
    assert classifier.predict([[-0.7], [0.7]]).tolist() == list(labels)


def test_a_frozen_model_of_many_classes():
    y = np.array(["low", "mid", "high"])[np.digitize(X[:, 0], [-0.5, 0.5])]
    frozen = FrozenEstimator(LogisticRegression().fit(X, y))
    for metric in ("accuracy", "g_mean"):
        classifier = ReweightedClassifier(frozen, metric, steps=20).fit(X, y)
        assert classifier.predict([[-2], [0], [2]]).tolist() == ["low", "mid", "high"]
    with pytest.raises(ValueError, match="frozen model's classes"):
        ReweightedClassifier(frozen).fit(X, np.where(y == "mid", "middle", y))


def test_a_frozen_model_that_learnt_numbers_is_taken_only_where_that_is_clear():
    frozen = FrozenEstimator(LogisticRegression().fit(X, Y))
    classifier = PluginClassifier(frozen, pos_label="yes").fit(X, np.where(Y, "yes", "no"))
    assert classifier.predict([[-3], [3]]).tolist() == ["no", "yes"]
    with pytest.raises(ValueError, match=r"classes are \[0, 1\]"):
        PluginClassifier(frozen, pos_label="fraud").fit(X, np.where(Y, "fraud", "ok"))


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
def test_weighted_fitting_refuses_a_frozen_classifier(wrap):
    with pytest.raises(ValueError, match="cannot be fitted again"):
        WeightedERMClassifier(wrap(LogisticRegression().fit(X, Y))).fit(X, Y)


def test_a_frozen_transformer_is_no_frozen_classifier():
    model = make_pipeline(FrozenEstimator(StandardScaler().fit(X)), LogisticRegression())
    assert WeightedERMClassifier(model, COSTS).fit(X, Y).predict([[-1], [1]]).tolist() == [0, 1]


@pytest.mark.filterwarnings("error")
def test_the_estimators_go_by_the_metrics_names():
    y = np.where(Y, "fraud", "ok")
    named = RatioMetric.from_dict({"metric": COSTS.to_dict(), "classes": ["ok", "fraud"]})
    gains = GainMetric.from_costs([[0, 1], [4, 0]], classes=["ok", "fraud"])
    for classifier in (
        PluginClassifier(metric=named, random_state=0),
        WeightedERMClassifier(metric=named),
        ReweightedClassifier(metric=gains),
    ):
        assert classifier.fit(X, y).predict([[-0.7], [0.5]]).tolist() == ["ok", "fraud"]
        with pytest.raises(ValueError, match="'ok', 'fraud'"):
            classifier.fit(X, np.where(Y, "bad", "good"))


@pytest.mark.parametrize("kind", [PluginClassifier, WeightedERMClassifier, ReweightedClassifier])
@pytest.mark.parametrize("container", [np.ndarray.tolist, pd.DataFrame, pl.DataFrame])
def test_any_container_and_any_transform_output_give_the_same_decisions(kind, container):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(120, 2))
    outcomes, weights = features[:, 0] + rng.normal(size=120) > 0.5, rng.integers(1, 4, 120)
    metric = "g_mean" if kind is ReweightedClassifier else "f1"
    model = kind(
        make_pipeline(StandardScaler(), LogisticRegression()), metric, random_state=0, cv=2
    )
    expected = model.fit(features, outcomes, weights).predict(features)
    with config_context(transform_output="pandas"):
        given = container(features)
        assert model.fit(given, outcomes, weights).predict(given).tolist() == expected.tolist()
