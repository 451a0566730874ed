"""The decision curve of Vickers and Elkin (2006): is a model worth using at all?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from metrics.binary.sweep import Sweep


@dataclass(frozen=True, eq=False)
class DecisionCurve:
    """Net benefit for each case, at each threshold probability. Flagging nobody has none."""

    thresholds: np.ndarray
    model: np.ndarray
    everybody: np.ndarray
    prevalence: float

    @property
    def useful(self) -> tuple[float, float] | None:
        """The unbroken run of thresholds, around its best, at which the model is worth using."""
        advantage = self.model - np.maximum(self.everybody, 0)
        better, best = advantage > 1e-12, advantage.argmax()
        if not better[best]:
            return None
        run_number = np.cumsum(~better)
        run = self.thresholds[better & (run_number == run_number[best])]
        return float(run[0]), float(run[-1])


def decision_curve(
    probabilities: ArrayLike, outcomes: ArrayLike, weights: np.ndarray | None = None
) -> DecisionCurve:
    """Return TP/n − FP/n × t/(1 − t), where the cases with a probability of at least t are flagged.

    The thresholds t are the whole percents, with finer steps for a rare outcome. None is chosen by
    the outcomes, so probabilities that mislead show as harm.

    >>> curve = decision_curve([0.1, 0.6, 0.6, 0.9], [0, 0, 1, 1])
    >>> curve.model[[49, 74]].tolist(), curve.everybody[[49, 74]].tolist()  # At 50% and 75%
    ([0.25, 0.25], [0.0, -1.0])
    """
    prevalence = float(np.average(np.asarray(outcomes), weights=weights))
    scales = [10**digits for digits in range(2, 7) if digits == 2 or prevalence < 50 / 10**digits]
    at = np.unique(np.divide.outer(np.arange(1, 100), scales))
    rates = Sweep.from_scores(outcomes, probabilities, weights).at(at).per(1)
    odds = at / (1 - at)
    model, everybody = rates.tp - rates.fp * odds, prevalence - (1 - prevalence) * odds
    return DecisionCurve(at, model, everybody, prevalence)
