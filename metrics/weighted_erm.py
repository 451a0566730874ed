"""Algorithm 2: put the threshold into the loss, as weights on the two classes."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from metrics.base import TwoClassWrapper, margin
from metrics.confusion import Confusion
from metrics.family import RatioMetric, Threshold
from metrics.named import as_metric

Loss = Literal["logistic", "hinge"]


def linear_model(loss: Loss) -> Any:
    """The L2-regularised linear model with this loss."""
    if loss == "logistic":
        return LogisticRegression(max_iter=1000)
    if loss == "hinge":
        return LinearSVC(loss="hinge", tol=1e-2, max_iter=20_000, random_state=0)
    raise ValueError(f'loss is {loss!r}. Use "logistic" or "hinge".')


def fit_with_weights(estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> Any:
    """A fitted copy of `estimator`. In a pipeline the weights go to the last step."""
    route, last = "", estimator
    while isinstance(last, Pipeline):
        name, last = last.steps[-1]
        route += f"{name}__"
    return clone(estimator).fit(X, y, **{f"{route}sample_weight": weights})


def fit_at(estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray, delta: float) -> Any:
    """Equation 7, with both weights doubled so that δ = 1/2 is the unweighted fit."""
    delta = float(np.clip(delta, 1e-6, 1 - 1e-6))
    return fit_with_weights(estimator, X, y, 2 * weights * np.where(y == 1, 1 - delta, delta))


def choose_delta(
    estimator: Any,
    metric: RatioMetric,
    X: Any,
    y: np.ndarray,
    weights: np.ndarray,
    split: Sequence[np.ndarray],
    grid: int | Sequence[float] = 25,
    n_jobs: int | None = None,
) -> Threshold:
    """The δ whose fit on the first part of `split` is best on the second."""
    prevalence = float(np.average(y, weights=weights))
    if metric.is_linear:  # Remark 5: no search is needed.
        return metric.threshold(prevalence)
    if isinstance(
        grid, int
    ):  # Even steps in log odds are dense near 0, where a rare class needs it.
        low, high = min(prevalence / 2, 0.05), max((1 + prevalence) / 2, 0.95)
        grid = expit(np.linspace(logit(low), logit(high), grid)).tolist()
    deltas = np.asarray(grid, dtype=float)
    if deltas.ndim != 1 or not deltas.size or not ((deltas > 0) & (deltas < 1)).all():
        raise ValueError("grid must be a number of steps, or values between 0 and 1.")
    parts = [(_safe_indexing(X, rows), y[rows], weights[rows]) for rows in split]
    tried = Parallel(n_jobs)(delayed(_try)(estimator, *parts, delta) for delta in deltas)
    values = np.array([metric(c) for c in tried] + [metric(c.reversed()) for c in tried])
    if np.isnan(values).all():
        raise ValueError("The metric is undefined for every fit. Check its denominator.")
    ties = np.flatnonzero(values == np.nanmax(values))
    ties = ties[ties // len(deltas) == ties[0] // len(deltas)]
    reverse, index = divmod(int(ties[len(ties) // 2]), len(deltas))
    return Threshold(float(deltas[index]), bool(reverse))


def _try(estimator: Any, fitting: tuple, tuning: tuple, delta: float) -> Confusion:
    X, y, weights = fitting
    fitted = fit_at(estimator, X, y, weights, delta)
    X, y, weights = tuning
    return Confusion.from_predictions(y, _signed_scores(fitted, X) >= 0, weights)


def _signed_scores(estimator: Any, X: Any) -> np.ndarray:
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(X).astype(float)
    return estimator.predict_proba(X)[:, 1] - 0.5


class WeightedERMClassifier(TwoClassWrapper):
    """A classifier fitted with weights (1 − δ, δ) on the classes, at the best δ for a metric.

    Parameters
    ----------
    estimator : classifier, default=None
        Its `fit` must take `sample_weight`. The default is the linear model with `loss`.
    metric : str or RatioMetric, default="f1"
        A linear metric takes one fit, and any other takes one for each δ of the grid.
    random_state : int, RandomState or None, default=None
        Decides the split.
    loss : {"logistic", "hinge"}, default="logistic"
    grid : int or sequence of float, default=25
        How many values of δ to try, or the values.
    tuning_share : float, default=1/3
        The share of the rows on which δ is chosen.
    refit : bool, default=True
        Fit on all rows once δ is chosen. The algorithm as published does not.
    pos_label : label, default=None
        The positive class. The default is the last in sorted order.
    n_jobs : int, default=None
        How many values of δ are fitted at once.

    Attributes
    ----------
    estimator_ : classifier
        Fitted with 1 for the positive class and 0 for the other.
    delta_ : float
    reversed_ : bool
        Whether the metric is best served by the opposite of `estimator_`'s decisions.

    Examples
    --------
    >>> from metrics import LinearMetric
    >>> X, y = [[i] for i in range(20)], [0] * 15 + [1] * 5
    >>> WeightedERMClassifier(metric=LinearMetric.from_costs(4, 1)).fit(X, y).delta_
    0.2
    """

    def __init__(
        self,
        estimator: Any = None,
        metric: str | RatioMetric = "f1",
        random_state: Any = None,
        *,
        loss: Loss = "logistic",
        grid: int | Sequence[float] = 25,
        tuning_share: float = 1 / 3,
        refit: bool = True,
        pos_label: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.metric = metric
        self.random_state = random_state
        self.loss = loss
        self.grid = grid
        self.tuning_share = tuning_share
        self.refit = refit
        self.pos_label = pos_label
        self.n_jobs = n_jobs

    def _new_estimator(self) -> Any:
        return linear_model(self.loss) if self.estimator is None else clone(self.estimator)

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to X of shape (n_samples, n_features) and two-class y of shape (n_samples,)."""
        metric, estimator = as_metric(self.metric), self._new_estimator()
        X, codes = self._start_fit(X, y)
        y, weights = self._positive(codes), np.ones(len(codes))
        split = [] if metric.is_linear else self._split(codes, self.tuning_share)
        self.delta_, self.reversed_ = choose_delta(
            estimator, metric, X, y, weights, split, self.grid, self.n_jobs
        )
        if split and not self.refit:
            X, y, weights = (_safe_indexing(values, split[0]) for values in (X, y, weights))
        self.estimator_ = fit_at(estimator, X, y, weights, self.delta_)
        return self

    def _margin(self, X: Any) -> np.ndarray:
        return margin(_signed_scores(self.estimator_, X), 0.0, self.reversed_)
