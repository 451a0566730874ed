"""The time and memory that the boundary and its best F1 take, beside scikit-learn's ways."""

import math
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import TunedThresholdClassifierCV

from benchmarks.common import show, verdict
from metrics import Boundary, named_metric

MOST_SORTS, LEAST_SPEED_UP, MOST_MEMORY = 5, 5, 4


class ReadyScores(ClassifierMixin, BaseEstimator):
    """A classifier whose input is its output, so that only the tuning is timed."""

    def fit(self, scores: np.ndarray, y: np.ndarray) -> "ReadyScores":
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, scores: np.ndarray) -> np.ndarray:
        return scores


def by_boundary(y: np.ndarray, scores: np.ndarray) -> float:
    return float(named_metric("f1")(Boundary.from_scores(y, scores).best("f1").confusion))


def by_curve(y: np.ndarray, scores: np.ndarray) -> float:
    precision, recall, _ = precision_recall_curve(y, scores)
    return float(np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300)))


def by_grid(y: np.ndarray, scores: np.ndarray) -> float:
    model = ReadyScores().fit(scores, y)
    tuner = TunedThresholdClassifierCV(model, scoring="f1", cv="prefit", refit=False)
    return float(tuner.fit(scores, y).best_score_)


def timed(job: Callable[[], object], repeats: int) -> float:
    """The least processor time of some runs, which other programs disturb the least."""
    least = math.inf
    for _ in range(repeats):
        start = time.process_time()
        job()
        least = min(least, time.process_time() - start)
    return least


def peak_bytes(job: Callable[[], object]) -> int:
    tracemalloc.start()
    job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def measure(rows: int, prevalence: float) -> dict[str, str]:
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < prevalence).astype(int)
    scores = expit(rng.normal(1.5 * y))
    assert math.isclose(by_boundary(y, scores), by_curve(y, scores)), "The best F1s differ."
    sort, ours = timed(partial(np.sort, scores), 7), timed(partial(by_boundary, y, scores), 7)
    curve = timed(partial(precision_recall_curve, y, scores), 2)
    # On ten million scores the grid takes minutes.
    grid = timed(partial(by_grid, y, scores), 1) if rows <= 10**6 else None
    memory = peak_bytes(partial(by_boundary, y, scores)) / scores.nbytes
    return {
        "Scores": f"{rows:,}",
        "Positives": f"{prevalence:.0%}",
        "Time": f"{ours * 1000:.0f} ms",
        f"In np.sorts (at most {MOST_SORTS})": f"{ours / sort:.1f}",
        f"Faster than precision_recall_curve (at least {LEAST_SPEED_UP}×)": f"{curve / ours:.0f}×",
        "Faster than TunedThresholdClassifierCV": f"{grid / ours:.0f}×" if grid else "not run",
        f"Extra memory (at most {MOST_MEMORY}× the scores)": f"{memory:.1f}×",
        "Met": verdict(
            ours <= MOST_SORTS * sort, curve >= LEAST_SPEED_UP * ours, memory <= MOST_MEMORY
        ),
    }


def main() -> None:
    rows = [measure(rows, prevalence) for rows in (10**6, 10**7) for prevalence in (0.01, 0.3)]
    show("The boundary and its best F1", rows)


if __name__ == "__main__":
    main()
