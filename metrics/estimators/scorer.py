"""Scorers that need more than a model's `predict`: its probabilities, or each case's amount."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator


class CutScorer(BaseEstimator):
    """Scores the decisions that the metric makes of a model's probabilities.

    It is an estimator so that it has `set_score_request`, for metadata routing.
    """

    def __init__(self, metric: Any, options: dict[str, Any]) -> None:
        self.metric = metric
        self.options = options

    def score(
        self, estimator: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        probabilities = estimator.predict_proba(X)
        decisions = self.metric.decide(
            probabilities, estimator.classes_, sample_weight, **self.options
        )
        return self.metric.score(y, decisions, sample_weight, **self.options)

    __call__ = score

    def _accept_sample_weight(self) -> bool:
        """A search with several scorers asks each of them this, before it passes weights on."""
        return True


class CostScorer(CutScorer):
    """`columns` says which column of X holds each amount, by its name or its number."""

    def __init__(
        self, metric: Any, options: dict[str, Any], columns: dict[str, str | int], cut: bool
    ) -> None:
        super().__init__(metric, options)
        self.columns = columns
        self.cut = cut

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
        options = self.options | {
            "amount": amount,
            "false_alarm_amount": false_alarm_amount,
            "review_amount": review_amount,
        }
        options |= {name: _column(X, column) for name, column in self.columns.items()}
        if self.cut:
            probabilities = estimator.predict_proba(X)
            decisions = self.metric.decide(probabilities, estimator.classes_, **options)
        else:
            decisions = estimator.predict(X)
        return self.metric.score(y, decisions, sample_weight, **options)

    __call__ = score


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
