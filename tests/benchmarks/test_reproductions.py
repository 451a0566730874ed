from dataclasses import astuple

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from benchmarks.reproductions import consistency, figure_1, lemmas, tables
from benchmarks.reproductions.kernel import LATTICE, KernelClassifier
from benchmarks.reproductions.ordrec import LEVELS, OrdRec


@pytest.mark.parametrize("name", figure_1.NAMES)
def test_theorem_2_holds_on_the_papers_populations(name):
    for seed in range(20):
        assert figure_1.compare(name, figure_1.population(seed)).shortfall < figure_1.ROUNDING


def test_the_lattice_shortcut_is_nadaraya_watson():
    rng = np.random.default_rng(0)
    X, y, weights = rng.choice(LATTICE, 64), rng.integers(2, size=64), rng.random(64)
    kernel = weights * np.exp(-((X[:, None] - X) ** 2).sum(2) / (2 * (X.std() / 2) ** 2))
    estimate = KernelClassifier().fit(X, y, weights).predict_proba(X)[:, 1]
    assert estimate == pytest.approx(kernel @ y / kernel.sum(1))


def test_the_lemmas_bound_a_samples_gaps():
    population, n = consistency.POPULATIONS["Linear log odds"], 100_000
    gaps = lemmas.gaps(consistency.F1, population, n, seed=0)
    assert np.less(gaps, lemmas.bounds(consistency.F1, population.prevalence, n)).all()
    assert lemmas.bounds(consistency.F1, population.prevalence, 100)[1] == np.inf


def test_ordrecs_loss_and_gradient_follow_from_its_probabilities():
    rng = np.random.default_rng(0)
    shapes = [(LEVELS - 1,), (3, LEVELS - 1), (5,), (3, 2), (5, 2)]
    model = OrdRec(*(rng.normal(0, 0.5, shape) for shape in shapes))
    users, items = np.divmod(np.arange(15), 5)
    ratings, ends = (users + items) % LEVELS, np.cumsum([np.prod(shape) for shape in shapes])

    def loss(x):
        moved = OrdRec(*map(np.reshape, np.split(x, ends[:-1]), shapes))
        return -np.log(moved.probabilities(users, items)[np.arange(15), ratings]).sum()

    x = np.concatenate(astuple(model), axis=None)
    value, gradient = model.loss(users, items, ratings)
    assert value == pytest.approx(loss(x))
    assert gradient == pytest.approx(approx_fprime(x, loss), abs=1e-4)


@pytest.mark.usefixtures("public_data")
@pytest.mark.parametrize(
    ("name", "training", "test"),
    [
        ("Reuters", 5946, 2347),
        ("Letters", 16_000, 4000),
        ("Scene", 1137, 1093),
        ("Web page", 6956, 27_824),
        ("Image", 1300, 1010),
        ("Breast cancer", 463, 220),
        ("Spambase", 3071, 1530),
    ],
)
def test_the_splits_have_the_papers_sizes(name, training, test):
    assert np.bincount(tables.load(name, 0).training).tolist() == [test, training]
