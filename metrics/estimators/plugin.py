"""Algorithm 1: estimate the probability, then threshold it."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

from metrics.binary.boundary import Boundary
from metrics.binary.family import RatioMetric, Threshold, as_metric
from metrics.estimators.base import Rows, TwoClassWrapper, frozen_classifier, probabilities_of


@dataclass(eq=False, repr=False, kw_only=True)
class PluginClassifier(TwoClassWrapper):
    """Any classifier, with the threshold that is best for a metric.

    Parameters
    ----------
    estimator : classifier, default=None
        Needs `predict_proba` or `decision_function`. The default is logistic regression.
        A `FrozenEstimator` is tuned on all the rows, so give rows that it has not learnt from.
    metric : str or RatioMetric, default="f1"
    random_state : int, RandomState or None, default=None
        Decides the split or the folds.
    method : {"cross_fit", "split", "direct"}, default="cross_fit"
        "split" is Algorithm 1 as published: fit on some rows, choose the threshold on the rest.
        "cross_fit" chooses it on out-of-fold scores and refits on all rows, which wastes none.
        "direct", for linear metrics, calibrates and takes the threshold from Remark 5.
    cv : int, splitter or iterable of splits, default=5
        A splitter need not test each row once. "split" takes a splitter's last split.
    tuning_share : float, default=1/3
        The share of the rows on which "split" chooses the threshold, unless `cv` is a splitter.
    pos_label : label, default=None
        The positive class. The default is the metric's, or else the last in sorted order.
    n_jobs : int, default=None

    Attributes
    ----------
    estimator_ : classifier
        Fitted with 1 for the positive class and 0 for the other, unless it is frozen.
    threshold_ : float
        Scores from here up are flagged or, if `reversed_`, those below. It is infinite when the
        best rule flags nobody or everybody.

    Examples
    --------
    >>> X, y = [[i] for i in range(20)], [0] * 15 + [1] * 5
    >>> PluginClassifier(metric="f1", random_state=0).fit(X, y).predict([[3], [19]]).tolist()
    [0, 1]
    """

    method: Literal["cross_fit", "split", "direct"] = "cross_fit"

    def _fit(self, rows: Rows, groups: Any) -> None:
        ways = {"cross_fit": self._cross_fit, "split": self._fit_split, "direct": self._fit_direct}
        if self.method not in ways:
            raise ValueError(f"method is {self.method!r}. Use one of {list(ways)}.")
        # A frozen model has seen none of the rows, so none need be kept from it.
        needs_no_split = isinstance(self.estimator, FrozenEstimator) and self.method == "split"
        way = self._cross_fit if needs_no_split else ways[self.method]
        self.threshold_, self.reversed_ = way(as_metric(self.metric), rows, groups)

    def _fit_split(self, metric: RatioMetric, rows: Rows, groups: Any) -> Threshold:
        if self.cv is None or isinstance(self.cv, Integral):
            fitting, tuning = self._split(rows, groups)
        else:
            fitting, tuning = self._folds(rows, groups)[-1]
        self.estimator_ = rows[fitting].fit(self._new_estimator(), self._labels)
        return _best_threshold(metric, rows[tuning], self._scores(rows[tuning].X))

    def _cross_fit(self, metric: RatioMetric, rows: Rows, groups: Any) -> Threshold:
        tuning, scores = self._unseen(rows, groups, _scores_of)
        self.estimator_ = rows.fit(self._new_estimator(), self._labels)
        return _best_threshold(metric, tuning, scores)

    def _fit_direct(self, metric: RatioMetric, rows: Rows, groups: Any) -> Threshold:
        if not metric.is_linear:
            raise ValueError('Only a linear metric has a direct threshold. Use "cross_fit".')
        folds = self._folds(rows, groups)
        tested = np.sort(np.concatenate([tuning for _, tuning in folds]))
        each_once = np.array_equal(tested, np.arange(len(rows.y)))
        estimator = self._new_estimator()
        holds_frozen = frozen_classifier(estimator) not in (None, estimator)
        # One calibration for all folds needs each row tested once, and it renumbers the classes,
        # which a frozen part cannot follow. Otherwise each fold has a calibration of its own.
        calibrated = CalibratedClassifierCV(
            estimator, cv=folds, ensemble=holds_frozen or not each_once, n_jobs=self.n_jobs
        )
        weighted = {} if np.all(rows.weights == 1) else {"sample_weight": rows.weights}
        with warnings.catch_warnings():  # It cannot see that `params` weighs a pipeline.
            warnings.filterwarnings("ignore", "Since .* does not appear to accept sample_weight")
            self.estimator_ = calibrated.fit(rows.X, self._labels[rows.y], **rows.params | weighted)
        return metric.threshold(prevalence=float(np.average(rows.y, weights=rows.weights)))

    def _scores(self, X: Any) -> np.ndarray:
        return _scores_of(self.estimator_, X, self._labels)

    def _scores_and_rule(self, X: Any) -> tuple[np.ndarray, float, bool]:
        return self._scores(X), self.threshold_, self.reversed_


def _scores_of(model: Any, X: Any, labels: np.ndarray) -> np.ndarray:
    """Scores that rise with the probability of `labels[1]`."""
    if hasattr(model, "predict_proba"):
        return probabilities_of(model, X, labels)[:, 1]
    scores = np.asarray(model.decision_function(X), dtype=float)
    scores = scores if scores.ndim == 1 else scores[:, 1]
    return scores if getattr(model, "classes_", labels)[1] == labels[1] else -scores


def _best_threshold(metric: RatioMetric, rows: Rows, scores: np.ndarray) -> Threshold:
    best = Boundary.from_scores(rows.y, scores, rows.weights).best(metric)
    if best.name:
        return Threshold(best.threshold, best.reversed)
    # Any threshold down to the next score is as good here. The middle is safest on new rows.
    below = scores[(scores < best.threshold) & (rows.weights > 0)].max()
    middle = max((below + best.threshold) / 2, np.nextafter(below, np.inf))
    return Threshold(float(middle), best.reversed)
