"""The paper's Figure 1: the best of all 1,024 classifiers is Theorem 2's threshold on η."""

import sys
from itertools import product
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from plotly.subplots import make_subplots

from benchmarks.common import save_figure, show
from benchmarks.reproductions.population import Population
from metrics import named_metric

NAMES = (
    *("accuracy", "am", "f0.5", "f1", "f2", "jaccard"),
    *("weighted_accuracy", "precision", "recall", "specificity", "npv"),
)
SEEDS = range(1000)
CLASSIFIERS = np.array(list(product([0, 1], repeat=10)))
ROUNDING = 1e-9


class Comparison(NamedTuple):
    best: np.ndarray
    delta: float
    shortfall: float


def population(seed: int) -> Population:
    """Section 4.1: ten points with random masses, and a sigmoid with a random slope."""
    rng, x = np.random.default_rng(seed), np.arange(1, 11)
    mass = rng.random(10)
    return Population(x, mass / mass.sum(), 1 / (1 + np.exp(-rng.normal() * x)))


def compare(name: str, points: Population) -> Comparison:
    """The brute-force classifier, δ*, and how much worse it is to threshold η at δ*."""
    metric = named_metric(name)
    values = metric(points.confusion(CLASSIFIERS))
    best = np.nanargmax(values)
    delta, reverse = metric.threshold(points.prevalence, values[best])
    # Precision and NPV put δ* exactly on a point's η, and rounding must not decide its side.
    rules = np.array([(points.eta >= delta + nudge) != reverse for nudge in (-1e-12, 1e-12)])
    reached = np.nanmax(metric(points.confusion(rules)))
    return Comparison(CLASSIFIERS[best], delta, float(values[best] - reached))


def measure(name: str) -> dict[str, str]:
    shortfalls = np.array([compare(name, population(seed)).shortfall for seed in SEEDS])
    return {
        "Metric": name,
        "Populations that agree": f"{np.sum(shortfalls < ROUNDING)} of {len(SEEDS)}",
        "Largest shortfall": f"{shortfalls.max():.0e}",
    }


def draw(names: tuple[str, ...] = ("am", "f1", "jaccard", "precision")) -> None:
    # Where η lies on one side of nearly every threshold, there is little to see.
    points = next(p for p in map(population, SEEDS) if 0.2 < p.prevalence < 0.4)
    figure = make_subplots(cols=len(names), shared_yaxes=True, subplot_titles=names)
    for column, name in enumerate(names, 1):
        best, delta, _ = compare(name, points)
        for label, y, mode, colour in (
            ("η", points.eta, "lines+markers", "#0072b2"),
            ("δ* of Theorem 2", [delta] * 10, "lines", "#d55e00"),
            ("best of 1,024 classifiers", best, "markers", "black"),
        ):
            style = {"mode": mode, "marker_color": colour, "showlegend": column == 1}
            figure.add_scatter(x=points.X, y=y, name=label, row=1, col=column, **style)
    figure.update_xaxes(title="x").update_layout(margin={"t": 30, "b": 40, "l": 40})
    save_figure(figure, "theorem_2", height=260)


def main() -> None:
    show("Brute force against Theorem 2", Parallel(-1)(map(delayed(measure), NAMES)))
    if "--draw" in sys.argv:
        draw()


if __name__ == "__main__":
    main()
