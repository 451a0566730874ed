"""A scorer that judges a model by the decisions that the metric makes of its chances."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator


class CutScorer(BaseEstimator):
    """Being an estimator gives it `set_score_request`, for metadata routing."""

    def __init__(self, metric: Any, options: dict[str, Any]) -> None:
        self.metric = metric
        self.options = options

    def score(
        self, estimator: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        chances = estimator.predict_proba(X)
        decisions = self.metric.decide(chances, estimator.classes_, sample_weight, **self.options)
        return self.metric.score(y, decisions, sample_weight, **self.options)

    __call__ = score

    def _accept_sample_weight(self) -> bool:
        """A search with several scorers asks each of them this, before it passes weights on."""
        return True
