"""A scorer that needs more than a model's `predict`: its probabilities, or each case's amount."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.metrics import make_scorer


@dataclass(eq=False, repr=False)
class CostScorer(BaseEstimator):
    """Scores a model's `predict` or, with `cut`, the metric's decisions on its probabilities.

    `columns` names or numbers the column of X that holds each amount. The scorer is an estimator so
    that it has `set_score_request`, for metadata routing.
    """

    metric: Any
    options: dict[str, Any]
    columns: dict[str, str | int] = field(default_factory=dict)
    cut: bool = True

    def score(
        self,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        amount: ArrayLike | None = None,
        false_alarm_amount: ArrayLike | None = None,
        review_amount: ArrayLike | None = None,
    ) -> float:
        names = "amount", "false_alarm_amount", "review_amount"
        routed = zip(names, (amount, false_alarm_amount, review_amount), strict=True)
        options = self.options | {name: values for name, values in routed if values is not None}
        options |= {name: _column(X, column) for name, column in self.columns.items()}
        if self.cut:
            probabilities, labels = estimator.predict_proba(X), estimator.classes_
            decisions = self.metric.decide(probabilities, labels, sample_weight, **options)
        else:
            decisions = estimator.predict(X)
        return self.metric.score(y, decisions, sample_weight, **options)

    __call__ = score

    def __getattr__(self, name: str) -> Any:
        """A search expects more of a scorer than a call, so scikit-learn's own answers the rest."""
        if name.startswith("__") or "metric" not in vars(self):
            raise AttributeError(name)
        return getattr(make_scorer(self.metric.score, **self.options), name)


def _column(X: Any, column: Any) -> ArrayLike:
    if np.ndim(column):
        raise ValueError(
            "A scorer sees only some of the rows, so it cannot take the amounts themselves. "
            "Name their column of X, or pass them by metadata routing."
        )
    if column in list(getattr(X, "columns", ())):
        return X[column]
    if isinstance(column, str):
        raise ValueError(f"X has no column called {column!r} to take the amounts from.")
    return np.asarray(X)[:, column]
