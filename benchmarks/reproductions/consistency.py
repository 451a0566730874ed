"""Theorems 10 and 11: the regret in F1 as the sample grows, beside the published rates."""

import sys
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from plotly.subplots import make_subplots
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.common import save_figure, show
from benchmarks.reproductions import lemmas
from benchmarks.reproductions.kernel import LATTICE, KernelClassifier
from benchmarks.reproductions.population import Population
from metrics import Boundary, Confusion, PluginClassifier, WeightedERMClassifier, named_metric

F1 = named_metric("f1")
SIZES, SEEDS = (100, 400, 1600, 6400, 25_600), range(40)
LEMMA_SIZES, LEMMA_SEEDS = (100, 1000, 10_000, 100_000, 1_000_000), range(200)
ESTIMATES = {"logistic": LogisticRegression(solver="newton-cholesky"), "kernel": KernelClassifier()}
_MASS, (_U, _V) = np.full(len(LATTICE), 1 / len(LATTICE)), LATTICE.T
POPULATIONS = {
    # An irrational slope gives each point an η of its own.
    "Linear log odds": Population(LATTICE, _MASS, expit(3 * _U + np.sqrt(3) * _V - 1.5)),
    "Curved log odds": Population(LATTICE, _MASS, expit(3 * _U - 5 * _V**2)),
}


def regrets(population: Population, n: int, seed: int) -> dict[str, float]:
    points, y = population.draw(n, seed)
    X, flags = population.X[points], {}
    grid = round(2 * n ** (1 / 3))  # A fixed grid of δ would put a floor under the regret.
    for name, model in ESTIMATES.items():
        first = PluginClassifier(model, F1, seed, method="split").fit(X, y)
        second = WeightedERMClassifier(model, F1, seed, grid=grid, refit=False).fit(X, y)
        flags[f"Algorithm 1, {name}"] = first.predict(population.X)
        flags[f"Algorithm 2, {name}"] = second.predict(population.X)
        # The same estimate of η with δ by formula shows how much of the regret is the search's.
        delta, _ = F1.threshold(y.mean(), F1(Confusion.from_predictions(y, first.predict(X))))
        flags[f"Equation 5, {name}"] = first.estimator_.predict_proba(population.X)[:, 1] >= delta
    best = F1(Boundary.from_sweep(population.sweep).best(F1).confusion)
    return {method: best - F1(population.confusion(each)) for method, each in flags.items()}


def regret_curves(population: Population) -> pd.DataFrame:
    def mean_at(n: int) -> pd.Series:
        runs = Parallel(-1)(delayed(regrets)(population, n, seed) for seed in SEEDS)
        return pd.DataFrame(runs).mean()

    curves = pd.DataFrame(map(mean_at, SIZES), index=SIZES)
    return curves.assign(**{"log n / n": np.log(SIZES) / SIZES})


def lemma_curves(population: Population) -> pd.DataFrame:
    def row(n: int) -> list[float]:
        gaps = Parallel(-1)(delayed(lemmas.gaps)(F1, population, n, seed) for seed in LEMMA_SEEDS)
        seen = np.quantile(gaps, 1 - lemmas.RHO, axis=0)
        allowed = lemmas.bounds(F1, population.prevalence, n)
        return [seen[0], allowed[0], seen[1], allowed[1]]

    columns = ["Best rule", "Lemma 8", "Worst threshold", "Lemma 9"]
    return pd.DataFrame(map(row, LEMMA_SIZES), LEMMA_SIZES, columns).replace(np.inf, np.nan)


def as_rows(curves: pd.DataFrame) -> list[dict[str, Any]]:
    """Each curve's values, and the exponent of the power of n that fits them best."""
    rows = []
    for name, curve in curves.items():
        cells = {f"{n:,}": "–" if np.isnan(value) else f"{value:.2g}" for n, value in curve.items()}
        known = curve.dropna()
        slope = np.polyfit(np.log(known.index), np.log(known), 1)[0]
        rows.append({"n": name, **cells, "Exponent": f"{slope:.2f}"})
    return rows


def draw(panels: dict[str, pd.DataFrame]) -> None:
    colours = {"Algorithm 1": "#0072b2", "Algorithm 2": "#d55e00", "Equation 5": "#009e73"}
    figure = make_subplots(cols=len(panels), shared_yaxes=True, subplot_titles=list(panels))
    for column, curves in enumerate(panels.values(), 1):
        for name in curves:
            method, _, estimate = name.partition(", ")
            line = {
                "color": colours.get(method, "black"),
                "dash": "dot" if estimate == "kernel" else None,
            }
            style = {"mode": "lines", "line": line, "showlegend": column == 1}
            figure.add_scatter(
                x=curves.index, y=curves[name], name=name, row=1, col=column, **style
            )
    figure.update_xaxes(type="log", dtick=1, title="n").update_yaxes(
        type="log", dtick=1, tickformat="~r"
    )
    figure.update_layout(yaxis_title="regret in F1", margin={"t": 30, "b": 40})
    save_figure(figure, "consistency", height=340)


def main() -> None:
    panels = {name: regret_curves(population) for name, population in POPULATIONS.items()}
    for name, curves in panels.items():
        show(f"{name}: mean regret in F1", as_rows(curves))
    gaps = lemma_curves(POPULATIONS["Linear log odds"])
    show(f"The {1 - lemmas.RHO:.0%} quantile of |Lₙ − L|, and its bounds", as_rows(gaps))
    if "--draw" in sys.argv:
        draw(panels)


if __name__ == "__main__":
    main()
