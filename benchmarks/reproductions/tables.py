"""The paper's Tables 1 and 2: ERM and both algorithms, with the app's default beside them."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression

from benchmarks.common import show
from benchmarks.reproductions.datasets import LOADERS, Data
from benchmarks.reproductions.default_model import DefaultModel
from metrics import Confusion, PluginClassifier, RatioMetric, WeightedERMClassifier, named_metric

METHODS = ("ERM", "Algorithm 1", "Algorithm 2")
RANDOM_SPLITS = ("Web page", "Image", "Breast cancer", "Spambase")
# The paper does not state its penalty, and on two of its sets the penalty decides the picture.
VARIANTS: dict[str, dict[str, Any]] = {
    "": {},
    "penalised intercept": {"solver": "liblinear"},
    "penalty × 100": {"C": 0.01},
}


class Row(NamedTuple):
    data: str
    published: tuple[float, float, float]
    least_positives: int = 1
    variant: str = ""


REUTERS = [
    Row("Reuters", (0.5151, 0.4980, 0.4855)),
    Row("Reuters", (0.7624, 0.7600, 0.7449), least_positives=10),
    Row("Reuters", (0.8428, 0.8510, 0.8560), least_positives=50),
    Row("Reuters", (0.9675, 0.9670, 0.9670), least_positives=100),
]
SCENE = Row("Scene", (0.3953, 0.6891, 0.5916))
TABLE_1 = [
    *REUTERS,
    Row("Letters", (0.4827, 0.5742, 0.5686)),
    SCENE,
    Row("Web page", (0.6254, 0.6269, 0.6267)),
    *(row._replace(variant="penalised intercept") for row in REUTERS),
    SCENE._replace(variant="penalty × 100"),
]
TABLE_2 = [
    Row("Scene", (0.9000, 0.9000, 0.9105)),
    Row("Image", (0.9060, 0.9063, 0.9025)),
    Row("Breast cancer", (0.9860, 0.9910, 0.9910)),
    Row("Spambase", (0.9463, 0.9550, 0.9430)),
]


@cache
def load(name: str, seed: int) -> Data:
    """Only the tasks with a positive on both sides count, as in the paper."""
    data = LOADERS[name](seed)
    return Data(data.X, data.Y[:, data.positives() > 0], data.training)


def tasks(data: Data) -> Iterator[tuple[Any, np.ndarray, Any]]:
    """For each task: the training rows, their outcomes, and the test rows."""
    X, X_test = data.X[data.training], data.X[~data.training]
    return ((X, y, X_test) for y in data.Y[data.training].T)


def run_methods(
    X: Any, y: np.ndarray, X_test: Any, metric: RatioMetric, variant: str, seed: int
) -> list[np.ndarray]:
    """The test decisions of each of `METHODS`."""
    # Newton's method converges on unscaled columns, but only a narrow table can afford it.
    solver = "newton-cholesky" if X.shape[1] < 100 else "lbfgs"
    model = LogisticRegression(solver=solver, max_iter=1000, random_state=seed)
    model.set_params(**VARIANTS[variant])
    erm = model.fit(X, y).predict(X_test)
    if y.sum() < 2:  # One positive cannot be in both parts, so the threshold stays at 1/2.
        return [erm] * len(METHODS)
    grid = 25 if X.shape[1] < 1000 else 13  # Reuters would take most of the time.
    algorithms = (
        PluginClassifier(model, metric, seed, method="split"),
        WeightedERMClassifier(model, metric, seed, grid=grid, refit=False),
    )
    return [erm, *(algorithm.fit(X, y).predict(X_test) for algorithm in algorithms)]


@cache
def method_flags(name: str, metric: RatioMetric, variant: str, seed: int) -> np.ndarray:
    """Decisions of shape (methods, tasks, test rows)."""
    jobs = (delayed(run_methods)(*task, metric, variant, seed) for task in tasks(load(name, seed)))
    return np.stack(Parallel(-1)(jobs), axis=1)


@cache
def default_models(name: str, seed: int) -> list[DefaultModel]:
    return Parallel(-1)(delayed(DefaultModel.fit)(*task, seed) for task in tasks(load(name, seed)))


def macro_score(row: Row, metric: RatioMetric, seed: int, flags: Any) -> float:
    data = load(row.data, seed)
    pairs = zip(data.Y[~data.training].T, flags, strict=True)
    scores = np.array([metric(Confusion.from_predictions(*pair)) for pair in pairs])
    return float(scores[data.positives() >= row.least_positives].mean())


def default_cell(row: Row, metric: RatioMetric) -> str:
    # The app holds its features in a dense table, which Reuters is too wide for.
    if row.data == "Reuters" or row.variant:
        return "–"
    seeds = range(3 if row.data in RANDOM_SPLITS else 1)  # It is by far the slowest column.
    flags = {seed: [m.flags(metric) for m in default_models(row.data, seed)] for seed in seeds}
    return summary([macro_score(row, metric, *run) for run in flags.items()])


def summary(scores: list[float]) -> str:
    spread = f" ± {np.std(scores, ddof=1):.3f}" if np.ptp(scores) > 0 else ""
    return f"{np.mean(scores):.4f}{spread}"


def measure(row: Row, metric: RatioMetric) -> dict[str, str]:
    label = row.data
    if row.data == "Reuters":
        topics = np.sum(load(row.data, 0).positives() >= row.least_positives)
        label += f", C = {row.least_positives} ({topics} topics)"
    cells = {"Data": label + (f", {row.variant}" if row.variant else "")}
    # A random split moves the test rows too, so its mean needs more seeds to settle.
    seeds = range(10 if row.data in RANDOM_SPLITS else 3)
    runs = {seed: method_flags(row.data, metric, row.variant, seed) for seed in seeds}
    for i, method in enumerate(METHODS):
        scores = [macro_score(row, metric, seed, flags[i]) for seed, flags in runs.items()]
        cells[method] = f"{summary(scores)} ({row.published[i]:.4f})"
    return cells | {"App's default": default_cell(row, metric)}


def main() -> None:
    for title, rows, name in (
        ("Table 1: F1", TABLE_1, "f1"),
        ("Table 2: weighted accuracy", TABLE_2, "weighted_accuracy"),
    ):
        show(f"{title}, ours (published)", [measure(row, named_metric(name)) for row in rows])


if __name__ == "__main__":
    main()
