"""The decision curve of Vickers and Elkin (2006): is a model worth using at all?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from metrics.binary.sweep import Sweep

_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class DecisionCurve:
    """Net benefit for each case, at each threshold probability. Flagging nobody has none."""

    thresholds: np.ndarray
    model: np.ndarray
    everybody: np.ndarray
    prevalence: float

    @property
    def advantage(self) -> np.ndarray:
        """Of the model, over the better of flagging everybody and flagging nobody."""
        return self.model - np.maximum(self.everybody, 0)

    @property
    def useful(self) -> tuple[float, float] | None:
        """The unbroken run of thresholds, around its best, at which the model beats both."""
        better, best = self.advantage > _ROUNDING, self.advantage.argmax()
        if not better[best]:
            return None
        run_number = np.cumsum(~better)
        run = self.thresholds[better & (run_number == run_number[best])]
        return float(run[0]), float(run[-1])


def decision_curve(
    chances: ArrayLike,
    outcomes: ArrayLike,
    weights: ArrayLike | None = None,
    thresholds: ArrayLike | None = None,
) -> DecisionCurve:
    """TP/n − FP/n × t/(1 − t), where the cases with a probability of at least t are flagged.

    No threshold is chosen by the outcomes, so probabilities that mislead show as harm.

    Parameters
    ----------
    chances : array-like of shape (cases,)
    outcomes : array-like of shape (cases,)
        1 for a positive case, and 0 for another.
    weights : array-like of shape (cases,), default=None
    thresholds : array-like, default=None
        Rising, and below 1. By default each whole percent, and finer steps for a rare outcome.

    Examples
    --------
    >>> curve = decision_curve([0.1, 0.6, 0.6, 0.9], [0, 0, 1, 1], thresholds=[0.5, 0.75])
    >>> curve.model.tolist(), curve.everybody.tolist()
    ([0.25, 0.25], [0.0, -1.0])
    """
    weights = None if weights is None else np.asarray(weights, float)
    prevalence = float(np.average(np.asarray(outcomes), weights=weights))
    at = _usual_thresholds(prevalence) if thresholds is None else np.asarray(thresholds, float)
    rates = Sweep.from_scores(outcomes, chances, weights).at(at).per(1)
    odds = at / (1 - at)
    model, everybody = rates.tp - rates.fp * odds, prevalence - (1 - prevalence) * odds
    return DecisionCurve(at, model, everybody, prevalence)


def _usual_thresholds(prevalence: float) -> np.ndarray:
    finer = [
        np.arange(1, 100) / 10**digits for digits in range(3, 7) if prevalence < 50 / 10**digits
    ]
    return np.unique(np.concatenate([np.arange(1, 100) / 100, *finer]))
