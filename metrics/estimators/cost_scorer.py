"""The scorer's former home."""

from metrics.estimators.scorer import CostScorer

__all__ = ["CostScorer"]
