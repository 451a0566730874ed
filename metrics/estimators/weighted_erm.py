"""Algorithm 2: put the threshold into the loss, as weights on the two classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.special import expit, logit
from sklearn import clone, config_context
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.parallel import Parallel, delayed

from metrics.binary.confusion import Confusion
from metrics.binary.family import RatioMetric, Threshold, as_metric
from metrics.estimators.base import (
    Folds,
    Rows,
    TwoClassWrapper,
    frozen_classifier,
    last_step,
    routing_enabled,
)

Loss = Literal["logistic", "hinge"]


def linear_model(loss: Loss) -> Any:
    """The L2-regularised linear model with this loss."""
    if loss == "logistic":
        return LogisticRegression(max_iter=1000)
    if loss == "hinge":
        return LinearSVC(loss="hinge", tol=1e-2, max_iter=20_000, random_state=0)
    raise ValueError(f'loss is {loss!r}. Use "logistic" or "hinge".')


def fit_with_weights(estimator: Any, rows: Rows) -> Any:
    """Fit a copy of `estimator`. The weights go to the steps that ask, or else to the last."""
    if routing_enabled() and get_routing_for_object(estimator).consumes("fit", ["sample_weight"]):
        return clone(estimator).fit(rows.X, rows.y, sample_weight=rows.weights, **rows.params)
    weighted = {f"{last_step(estimator)[0]}sample_weight": rows.weights}
    with config_context(enable_metadata_routing=False):
        return clone(estimator).fit(rows.X, rows.y, **rows.params, **weighted)


def fit_at(estimator: Any, rows: Rows, delta: float) -> Any:
    """Fit by equation 7, with both weights doubled so that δ = 1/2 is the unweighted fit."""
    delta = float(np.clip(delta, 1e-6, 1 - 1e-6))
    class_weights = 2 * np.where(rows.y == 1, 1 - delta, delta)
    return fit_with_weights(estimator, replace(rows, weights=rows.weights * class_weights))


def choose_delta(
    estimator: Any,
    metric: RatioMetric,
    rows: Rows,
    folds: Folds,
    grid: int | Sequence[float] = 25,
    n_jobs: int | None = None,
) -> Threshold:
    """Return the δ whose fits on the folds serve the metric best on their tuning rows."""
    prevalence = float(np.average(rows.y, weights=rows.weights))
    if metric.is_linear:  # Remark 5: no search is needed.
        return metric.threshold(prevalence)
    deltas = _deltas(grid, prevalence)
    parts = [(rows[fitting], rows[tuning]) for fitting, tuning in folds]
    tried = Parallel(n_jobs)(delayed(_confusion_at)(estimator, parts, each) for each in deltas)
    confusions = Confusion(*np.transpose(tried))
    values = np.array([metric(confusions), metric(confusions.reversed())])
    if np.isnan(values).all():
        raise ValueError("The metric is undefined for every fit. Check its denominator.")
    # Of equally good fits, take a plain one before a reversed one, and the middle δ.
    plain, opposite = values == np.nanmax(values)
    best = deltas[plain if plain.any() else opposite]
    return Threshold(float(best[len(best) // 2]), reversed=not plain.any())


def _deltas(grid: int | Sequence[float], prevalence: float) -> np.ndarray:
    if isinstance(grid, int):
        # Even steps in log odds are dense near 0, where a rare class needs it.
        low, high = min(prevalence / 2, 0.05), max((1 + prevalence) / 2, 0.95)
        grid = expit(np.linspace(logit(low), logit(high), grid)).tolist()
    deltas = np.asarray(grid, dtype=float)
    if deltas.ndim != 1 or not deltas.size or not ((deltas > 0) & (deltas < 1)).all():
        raise ValueError("grid must be a number of steps, or values between 0 and 1.")
    return deltas


def _confusion_at(estimator: Any, parts: list[tuple[Rows, Rows]], delta: float) -> np.ndarray:
    """Fit each fold at this δ, and return the total TP, FP, FN and TN."""
    counts = np.zeros(4)
    for fitting, tuning in parts:
        flagged = _signed_scores(fit_at(estimator, fitting, delta), tuning.X) >= 0
        counts += list(Confusion.from_predictions(tuning.y, flagged, tuning.weights))
    return counts


def _signed_scores(estimator: Any, X: Any) -> np.ndarray:
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(X).astype(float)
    return estimator.predict_proba(X)[:, 1] - 0.5


@dataclass(eq=False, repr=False, kw_only=True)
class WeightedERMClassifier(TwoClassWrapper):
    """A classifier fitted with weights (1 − δ, δ) on the classes, at the best δ for a metric.

    Parameters
    ----------
    estimator : classifier, default=None
        Its `fit` must take `sample_weight`, and it cannot be frozen. The default is the linear
        model with `loss`.
    metric : str or RatioMetric, default="f1"
        A linear metric takes one fit, and any other takes one for each δ of the grid.
    loss : {"logistic", "hinge"}, default="logistic"
    grid : int or sequence of float, default=25
        How many values of δ to try, or the values.
    cv : int, splitter or iterable of splits, default=None
        Choose δ on the pooled folds of this, in place of one split.
    refit : bool, default=True
        Fit on all rows once δ is chosen. The algorithm as published does not: it keeps the
        fit of the (last) split.
    random_state, tuning_share, pos_label, n_jobs
        As in `PluginClassifier`.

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

    loss: Loss = "logistic"
    grid: int | Sequence[float] = 25
    cv: Any = None
    refit: bool = True

    def _default_estimator(self) -> Any:
        return linear_model(self.loss)

    def _fit_params(self, weights: np.ndarray | None, params: dict[str, Any]) -> dict[str, Any]:
        """The rows' weights are left out here, since each fit multiplies them by its own."""
        return super()._fit_params(None, params)

    def _fit(self, rows: Rows, groups: Any) -> None:
        metric, estimator = as_metric(self.metric), self._new_estimator()
        if frozen_classifier(estimator) is not None:
            raise ValueError(
                "A frozen classifier cannot be fitted again with weights. Give it unfrozen, or "
                "use PluginClassifier, which only moves its threshold."
            )
        folds: Folds = []
        if not metric.is_linear:
            folds = [self._split(rows, groups)] if self.cv is None else self._folds(rows, groups)
        delta, self.reversed_ = choose_delta(estimator, metric, rows, folds, self.grid, self.n_jobs)
        if folds and not self.refit:
            rows = rows[folds[-1][0]]
        self.estimator_ = fit_at(estimator, rows, delta)
        self.delta_ = delta

    def _scores_and_rule(self, X: Any) -> tuple[np.ndarray, float, bool]:
        return _signed_scores(self.estimator_, X), 0.0, self.reversed_
