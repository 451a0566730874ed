"""Algorithm 1: estimate the probability, then threshold it."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import cross_val_predict
from sklearn.utils import _safe_indexing

from metrics.base import TwoClassWrapper, margin
from metrics.boundary import Boundary
from metrics.family import RatioMetric
from metrics.named import as_metric


class PluginClassifier(TwoClassWrapper):
    """Any classifier, with the threshold that is best for a metric.

    Parameters
    ----------
    estimator : classifier, default=None
        Needs `predict_proba` or `decision_function`. The default is logistic regression.
    metric : str or RatioMetric, default="f1"
    random_state : int, RandomState or None, default=None
        Decides the split or the folds.
    method : {"cross_fit", "split", "direct"}, default="cross_fit"
        "split" is Algorithm 1 as published: fit on some rows, choose the threshold on the rest.
        "cross_fit" chooses it on out-of-fold scores and refits on all rows, which wastes none.
        "direct", for linear metrics, calibrates and takes the threshold from Remark 5.
    cv : int or splitter, default=5
    tuning_share : float, default=1/3
        The share of the rows on which "split" chooses the threshold.
    pos_label : label, default=None
        The positive class. The default is the last in sorted order.
    n_jobs : int, default=None

    Attributes
    ----------
    estimator_ : classifier
        Fitted with 1 for the positive class and 0 for the other.
    threshold_ : float
        Scores from here up are flagged or, if `reversed_`, those below. It is infinite when the
        best rule flags nobody or everybody.

    Examples
    --------
    >>> X, y = [[i] for i in range(20)], [0] * 15 + [1] * 5
    >>> PluginClassifier(metric="f1", random_state=0).fit(X, y).predict([[3], [19]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        estimator: Any = None,
        metric: str | RatioMetric = "f1",
        random_state: Any = None,
        *,
        method: Literal["cross_fit", "split", "direct"] = "cross_fit",
        cv: Any = 5,
        tuning_share: float = 1 / 3,
        pos_label: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.metric = metric
        self.random_state = random_state
        self.method = method
        self.cv = cv
        self.tuning_share = tuning_share
        self.pos_label = pos_label
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to X of shape (n_samples, n_features) and two-class y of shape (n_samples,)."""
        ways = {"cross_fit": self._cross_fit, "split": self._fit_split, "direct": self._fit_direct}
        if self.method not in ways:
            raise ValueError(f"method is {self.method!r}. Use one of {list(ways)}.")
        metric = as_metric(self.metric)
        self.threshold_, self.reversed_ = ways[self.method](metric, *self._start_fit(X, y))
        return self

    def _fit_split(self, metric: RatioMetric, X: Any, codes: np.ndarray) -> tuple[float, bool]:
        y, (fitting, tuning) = self._positive(codes), self._split(codes, self.tuning_share)
        self.estimator_ = self._new_estimator().fit(_safe_indexing(X, fitting), y[fitting])
        return _best_cut(metric, y[tuning], self._scores(_safe_indexing(X, tuning)))

    def _cross_fit(self, metric: RatioMetric, X: Any, codes: np.ndarray) -> tuple[float, bool]:
        y, folds = self._positive(codes), self._folds(codes, self.cv)
        self.estimator_ = self._new_estimator().fit(X, y)
        scores = _positive_column(
            cross_val_predict(
                self._new_estimator(), X, y, cv=folds, n_jobs=self.n_jobs, method=self._response
            )
        )
        return _best_cut(metric, y, scores)

    def _fit_direct(self, metric: RatioMetric, X: Any, codes: np.ndarray) -> tuple[float, bool]:
        if not metric.is_linear:
            raise ValueError('Only a linear metric has a direct threshold. Use "cross_fit".')
        y, folds = self._positive(codes), self._folds(codes, self.cv)
        self.estimator_ = CalibratedClassifierCV(
            self._new_estimator(), cv=folds, ensemble=False, n_jobs=self.n_jobs
        ).fit(X, y)
        return metric.threshold(float(y.mean()))

    @property
    def _response(self) -> str:
        return "predict_proba" if hasattr(self.estimator_, "predict_proba") else "decision_function"

    def _scores(self, X: Any) -> np.ndarray:
        return _positive_column(getattr(self.estimator_, self._response)(X))

    def _margin(self, X: Any) -> np.ndarray:
        return margin(self._scores(X), self.threshold_, self.reversed_)


def _best_cut(metric: RatioMetric, y: np.ndarray, scores: np.ndarray) -> tuple[float, bool]:
    best = Boundary.from_scores(y, scores).best(metric)
    if best.name:
        return best.threshold, best.reversed
    # Every cut down to the next score is as good on these rows. The middle is safest on new ones.
    below = scores[scores < best.threshold].max()
    return float(max((below + best.threshold) / 2, np.nextafter(below, np.inf))), best.reversed


def _positive_column(scores: np.ndarray) -> np.ndarray:
    return (scores if scores.ndim == 1 else scores[:, 1]).astype(float)
