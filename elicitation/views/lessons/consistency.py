from collections.abc import Iterator
from functools import cache
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

from elicitation.views.kit import charts
from elicitation.views.kit.markup import Block, note
from elicitation.views.lessons import population
from elicitation.views.lessons.lesson import Knob, Lesson
from metrics import Confusion, PluginClassifier, WeightedERMClassifier, named_metric

SIZES, _SAMPLES, _METRIC = (30, 100, 300, 1000, 3000), 8, named_metric("f2")
_NAMES = "Algorithm 1: tune the cut", "Algorithm 2: weight the fit", "The cut of 0.5"


class _Logistic(ClassifierMixin, BaseEstimator):
    """Logistic regression on one feature. Hundreds of these fits take less than a second."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any = 1.0) -> Self:
        design, self.coef_ = np.c_[np.ones(len(X)), X], np.zeros(2)
        for _ in range(6):  # Newton's steps, with a slight penalty to keep them finite.
            p = expit(design @ self.coef_)
            curvature = (design.T * (sample_weight * p * (1 - p))) @ design + 0.01 * np.eye(2)
            slope = design.T @ (sample_weight * (y - p)) - 0.01 * self.coef_
            self.coef_ = self.coef_ + np.linalg.solve(curvature, slope)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.coef_[0] + self.coef_[1] * X[:, 0]


@cache
def regrets(size: int) -> np.ndarray:
    """Each method's mean shortfall from the best F2, worked out on the whole population."""
    rng, everyone = np.random.default_rng(size), population.X[:, None]
    eta, values = population.chance(population.X), []
    for _ in range(_SAMPLES):
        X = rng.uniform(-1, 1, (size, 1))
        y = rng.random(size) < population.chance(X[:, 0])
        models = (
            PluginClassifier(_Logistic(), _METRIC, 0, method="split"),
            WeightedERMClassifier(
                _Logistic(), _METRIC, 0, grid=np.linspace(0.05, 0.55, 6).tolist()
            ),
            _Logistic(),
        )
        flags = np.array([model.fit(X, y).decision_function(everyone) > 0 for model in models])
        values.append(
            _METRIC(Confusion(flags @ eta, flags @ (1 - eta), ~flags @ eta, ~flags @ (1 - eta)))
        )
    return _METRIC(population.boundary().best(_METRIC).confusion) - np.mean(values, axis=0)


def draw(size: int) -> Iterator[Block]:
    sizes = [each for each in SIZES if each <= size]
    found, traces = np.array([regrets(each) for each in sizes]).T, []
    styles = zip(
        (charts.BLUE, charts.ORANGE, charts.GREY), charts.DASHES, charts.SYMBOLS, strict=False
    )
    for name, row, (colour, dash, symbol) in zip(_NAMES, found, styles, strict=True):
        traces += [
            charts.line(sizes, row, name, colour, dash),
            charts.dots(sizes, row, "", colour, symbol, 9, [f"{v:.4f}" for v in row]),
        ]
    said = (
        "With {:,} cases, the two algorithms fall {:.3f} and {:.3f} short of the best F2, and the "
        "cut of 0.5 falls {:.3f} short. More data mends the first two, but never the wrong cut."
    ).format(size, *found[:, -1])
    axes = (
        charts.axis("Cases to learn from", (25, 3600), type="log"),
        charts.axis("Regret: shortfall from the best F2", (-0.005, 0.25)),
    )
    yield charts.chart(said, traces, *axes)
    yield note(said, "info")


LESSON = Lesson(
    "More data, less regret",
    "Both algorithms approach the best possible rule as the data grow. The usual cut of 0.5 "
    f"approaches the best rule for accuracy instead. Each point is the mean of {_SAMPLES} samples.",
    (Knob.slider("size", "Cases to learn from", SIZES, 100),),
    draw,
    r"""
Regret is $L^* - L(\hat f)$, computed here on the whole population. Algorithm 1 estimates $\eta$ on
two thirds of the cases and picks the best threshold on the rest. Algorithm 2 fits with weights
$(1-\delta, \delta)$ on the two classes, and picks $\delta$ in the same way. Koyejo, Natarajan,
Ravikumar and Dhillon (2014) show that the regret of both goes to zero in probability, if the
estimate of $\eta$ or the weighted fit is itself consistent.
""",
)
