"""The talk's small experiment: what re-weighting a model's probabilities gains over argmax."""

import numpy as np
from joblib import Parallel, delayed
from scipy.special import softmax

from benchmarks.common import show
from metrics import ReweightedClassifier

# The talk states none of these.
CLASSES, FEATURES, TRAINING_ROWS, TEST_ROWS = 10, 10, 5000, 50_000
SIGNALS, SKEWS = (0.01, 0.03, 0.1, 0.3, 1), (0, 0.1, 0.25, 0.5, 1, 2)
SEEDS = range(10)


def ratios(signal: float, skew: float, seed: int) -> tuple[float, float]:
    """The gain of the re-weighted model, and that of the best possible rule, over argmax's.

    `signal` and `skew` are the talk's d₁ and d₂.
    """
    rng, k = np.random.default_rng(seed), np.arange(1, CLASSES + 1)
    X = rng.normal(size=(TRAINING_ROWS + TEST_ROWS, FEATURES))
    eta = softmax(np.outer(X.sum(1), signal * abs(k - CLASSES)), axis=1)
    y = rng.multinomial(1, eta[:TRAINING_ROWS]).argmax(1)
    gain = np.diag(np.exp(-skew * k))
    model = ReweightedClassifier(metric=gain).fit(X[:TRAINING_ROWS], y)
    # Scoring against η itself leaves out the noise of drawn labels.
    X_test, expected = X[TRAINING_ROWS:], eta[TRAINING_ROWS:] @ gain
    plain, reweighted = (
        expected[np.arange(TEST_ROWS), decisions].mean()
        for decisions in (model.classes_[model.estimator_.predict(X_test)], model.predict(X_test))
    )
    return reweighted / plain, expected.max(1).mean() / plain


def cell(signal: float, skew: float) -> str:
    runs = Parallel(-1)(delayed(ratios)(signal, skew, seed) for seed in SEEDS)
    ours, best = np.mean(runs, axis=0)
    return f"{ours:.2f} ({best:.2f})"


def main() -> None:
    rows = [{"d₁": d1} | {f"d₂ = {d2}": cell(d1, d2) for d2 in SKEWS} for d1 in SIGNALS]
    show("Performance ratio of re-weighting (and of the best possible rule)", rows)


if __name__ == "__main__":
    main()
