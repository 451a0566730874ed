"""Any probabilistic classifier, post-processed for a metric of many classes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from metrics.estimators.base import Rows, WrappingClassifier, probabilities_of
from metrics.multiclass.gains import GainMetric
from metrics.multiclass.named import STEPS, as_matrix_metric
from metrics.multiclass.reweighting import Reweighting, reweight


@dataclass(eq=False, repr=False)
class ReweightedClassifier(WrappingClassifier):
    """Predicts the class with the highest expected gain, instead of the likeliest one.

    Parameters
    ----------
    estimator : classifier, default=None
        Needs `predict_proba`, and is better calibrated. The default is logistic regression.
        A `FrozenEstimator` is tuned on all the rows, so give rows that it has not learnt from.
    metric : array of shape (n_classes, n_classes), str or GainMetric, default="accuracy"
        A gain matrix is indexed `[true, predicted]`, in the order of `classes_`, unless it is a
        `GainMetric` that names its classes. A ratio such as "micro_f1" is found by bisection.
        "g_mean", "h_mean" and "q_mean" are found by Frank-Wolfe, which gives a random mixture.
    random_state : int, RandomState or None, default=None
        Decides the folds and a mixture's draws.
    cv : int, splitter or iterable of splits, default=5
        Every metric but a gain matrix is tuned on out-of-fold probabilities.
    steps : int, default=300
        Of Frank-Wolfe.
    n_jobs : int, default=None

    Attributes
    ----------
    estimator_ : classifier
        Fitted with each class's index in `classes_` as its label, unless it is frozen.
    reweighting_ : Reweighting
        The gain matrices, and the probability that each decides a case.

    Examples
    --------
    >>> X, y = [[0]] * 10, list("aaaaabbbcc")
    >>> gain = -np.array([[0, 1, 1], [1, 0, 1], [10, 10, 0]])
    >>> ReweightedClassifier(metric=gain).fit(X, y).predict([[0]]).tolist()
    ['c']
    """

    metric: Any = "accuracy"
    steps: int = field(default=STEPS, kw_only=True)

    def _fit(self, rows: Rows, groups: Any) -> None:
        metric = as_matrix_metric(self.metric, len(self.classes_))
        if metric.classes:
            metric = metric.for_classes(self.classes_.tolist())
        if not hasattr(self._new_estimator(), "predict_proba"):
            raise ValueError("The estimator has no predict_proba. Use CalibratedClassifierCV.")
        self.estimator_ = rows.fit(self._new_estimator(), self._labels)
        if isinstance(metric, GainMetric) and metric.is_linear:
            self.reweighting_ = Reweighting.single(metric.gain)
        else:
            tuning, probabilities = self._unseen(rows, groups, probabilities_of)
            y, weights = tuning.y, tuning.weights
            self.reweighting_ = reweight(metric, probabilities, y, weights, steps=self.steps)
        self.seed_ = int(check_random_state(self.random_state).randint(2**31))

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row of X."""
        check_is_fitted(self, "reweighting_")
        probabilities = probabilities_of(self.estimator_, X, self._labels)
        return self.classes_[self.reweighting_.predict(probabilities, self.seed_)]
