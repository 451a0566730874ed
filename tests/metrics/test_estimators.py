import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from metrics import LinearMetric, PluginClassifier, ReweightedClassifier, WeightedERMClassifier

COSTS = LinearMetric.from_costs(miss=4, false_alarm=1)


def population(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 1))
    eta = expit(2 * x[:, 0] - 2)
    return x, (rng.random(n) < eta).astype(int), eta


def failures_of_linear_svc(classifier):
    if getattr(classifier, "loss", None) != "hinge":
        return {}
    reason = "LinearSVC stops at a tolerance, so weights and repeats agree to two digits only"
    return {f"check_sample_weight_equivalence_on_{x}_data": reason for x in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        PluginClassifier(),
        PluginClassifier(method="split"),
        PluginClassifier(metric="accuracy", method="direct", cv=2),
        WeightedERMClassifier(grid=5),
        WeightedERMClassifier(metric=COSTS, loss="hinge"),
        ReweightedClassifier(),
        ReweightedClassifier(metric="g_mean", steps=20, cv=2),
    ],
    expected_failed_checks=failures_of_linear_svc,
)
def test_estimator_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "classifier",
    [
        PluginClassifier(metric=COSTS, method="split"),
        PluginClassifier(metric=COSTS),
        PluginClassifier(LinearSVC(), COSTS),
        PluginClassifier(LinearSVC(), COSTS, method="direct"),
        WeightedERMClassifier(metric=COSTS),
        WeightedERMClassifier(metric=COSTS, loss="hinge"),
    ],
)
def test_cost_is_near_that_of_the_bayes_rule(classifier):
    x, _, eta = population(50_000, seed=1)
    flagged = classifier.set_params(random_state=0).fit(*population(6000)[:2]).predict(x)
    cost = np.where(flagged, 1 - eta, 4 * eta).mean()
    assert cost < 1.03 * np.minimum(1 - eta, 4 * eta).mean()


@pytest.mark.parametrize("kind", [PluginClassifier, WeightedERMClassifier])
def test_f1_is_near_the_best_threshold_on_the_true_probability(kind):
    x, y, eta = population(30_000, seed=1)
    flagged = kind(metric="f1", random_state=0).fit(*population(6000)[:2]).predict(x)
    best = max(f1_score(y, eta >= cut) for cut in np.linspace(0.2, 0.5, 13))
    assert f1_score(y, flagged) > best - 0.01


@pytest.mark.parametrize("kind", [PluginClassifier, WeightedERMClassifier])
def test_a_decreasing_metric_reverses_the_rule(kind):
    x, y, _ = population(2000)
    classifier = kind(metric=LinearMetric.from_angle(5 * np.pi / 4), random_state=0).fit(x, y)
    assert classifier.predict([[-3], [4]]).tolist() == [1, 0]


@pytest.mark.parametrize("kind", [PluginClassifier, WeightedERMClassifier, ReweightedClassifier])
def test_sparse_features_are_never_made_dense(kind, monkeypatch):
    y = np.arange(20) % 2
    X = sparse.csr_matrix(np.eye(2)[y])
    monkeypatch.delattr("scipy.sparse._compressed._cs_matrix.toarray")
    assert (kind(random_state=0).fit(X, y).predict(X) == y).all()


@pytest.mark.parametrize("kind", [PluginClassifier, WeightedERMClassifier])
def test_text_in_a_pipeline_with_a_named_positive_class(kind):
    texts, y = ["wire money now", "lunch at noon"] * 10, ["fraud", "ok"] * 10
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
    classifier = kind(pipeline, "recall", random_state=0, pos_label="fraud").fit(texts, y)
    assert classifier.predict(["wire money now"]).tolist() == ["fraud"]
    with pytest.warns(UserWarning, match="Taking 'ok' as the positive class"):
        kind(pipeline).fit(texts, y)


def test_the_parallel_grid_gives_the_same_fit():
    x, y, _ = population(500)
    fits = [WeightedERMClassifier(random_state=0, n_jobs=jobs).fit(x, y) for jobs in (1, 2)]
    assert fits[0].decision_function(x) == pytest.approx(fits[1].decision_function(x))


@pytest.mark.parametrize(
    ("classifier", "y", "message"),
    [
        (PluginClassifier(), [0] * 9 + [1], "class 1 has 1 sample"),
        (PluginClassifier(method="direct"), [0, 1] * 5, "Only a linear metric"),
        (PluginClassifier(metric="roc_auc"), [0, 1] * 5, "does not depend on a threshold"),
        (ReweightedClassifier(metric=np.eye(3)), [0, 1] * 5, r"shape \(3, 3\), but there are 2"),
        (ReweightedClassifier(metric="g_mean"), list("aaaaabbbbc"), "class 'c' has 1 sample"),
    ],
)
def test_refusals(classifier, y, message):
    with pytest.raises(ValueError, match=message):
        classifier.fit(np.arange(10)[:, None], y)
