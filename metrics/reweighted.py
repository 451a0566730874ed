"""Any probabilistic classifier, post-processed for a metric of many classes."""

from typing import Any, Self

import numpy as np
from sklearn.model_selection import cross_val_predict
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from metrics.base import WrappingClassifier
from metrics.multiclass import GainMetric, as_matrix_metric
from metrics.reweighting import Reweighting, reweight


class ReweightedClassifier(WrappingClassifier):
    """Predicts the class with the highest expected gain, instead of the likeliest one.

    Parameters
    ----------
    estimator : classifier, default=None
        Needs `predict_proba`, and is better calibrated. The default is logistic regression.
    metric : array of shape (n_classes, n_classes), str or GainMetric, default="accuracy"
        A gain matrix is indexed `[true, predicted]`, in the order of `classes_`. A ratio such as
        "micro_f1" is found by bisection. "g_mean", "h_mean" and "q_mean" are found by Frank-Wolfe,
        which gives a random mixture of rules.
    random_state : int, RandomState or None, default=None
        Decides the folds and a mixture's draws.
    cv : int or splitter, default=5
        Every metric but a gain matrix is tuned on out-of-fold probabilities.
    steps : int, default=300
        Of Frank-Wolfe.
    n_jobs : int, default=None

    Attributes
    ----------
    estimator_ : classifier
        Fitted with each class's index in `classes_` as its label.
    reweighting_ : Reweighting
        The gain matrices, and the chance that each decides a case.

    Examples
    --------
    >>> X, y = [[0]] * 10, list("aaaaabbbcc")
    >>> gain = -np.array([[0, 1, 1], [1, 0, 1], [10, 10, 0]])
    >>> ReweightedClassifier(metric=gain).fit(X, y).predict([[0]]).tolist()
    ['c']
    """

    def __init__(
        self,
        estimator: Any = None,
        metric: Any = "accuracy",
        random_state: Any = None,
        *,
        cv: Any = 5,
        steps: int = 300,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.metric = metric
        self.random_state = random_state
        self.cv = cv
        self.steps = steps
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to X of shape (n_samples, n_features) and y of shape (n_samples,)."""
        X, y = self._start_fit(X, y)
        metric, estimator = as_matrix_metric(self.metric, len(self.classes_)), self._new_estimator()
        if not hasattr(estimator, "predict_proba"):
            raise ValueError(
                "The estimator has no predict_proba. Use CalibratedClassifierCV on it."
            )
        self.estimator_ = self._new_estimator().fit(X, y)
        if isinstance(metric, GainMetric) and metric.is_linear:
            self.reweighting_ = Reweighting.single(metric.gain)
        else:
            folds = self._folds(y, self.cv)
            probabilities = cross_val_predict(
                estimator, X, y, cv=folds, n_jobs=self.n_jobs, method="predict_proba"
            )
            self.reweighting_ = reweight(metric, probabilities, y, steps=self.steps)
        self.seed_ = int(check_random_state(self.random_state).randint(2**31))
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "reweighting_")
        probabilities = self.estimator_.predict_proba(X)
        return self.classes_[self.reweighting_.predict(probabilities, self.seed_)]
