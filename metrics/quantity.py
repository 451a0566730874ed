"""How much to plan for, where a unit short and a unit too many have different costs."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import make_scorer, mean_pinball_loss

from metrics.decisions.costs import CostMetric
from metrics.decisions.decision import Decision, HarmSpec

RAN_SHORT = "ran_short"
"""The number of cases that ran short. It can be capped, but has no cost of its own."""

_EVERY_CASE = ((0, 0, 1.0),)
PLANNING = Decision(
    classes=1,
    actions=("plan",),
    specs=tuple(HarmSpec(harm, _EVERY_CASE, "plan") for harm in ("miss", "false_alarm", RAN_SHORT)),
    preference=(0,),
)
"""Every case gets a plan. A unit short is tallied as a miss, and one too many as a false alarm."""


class QuantityMetric(CostMetric):
    """Minus the mean cost of a case, where each unit short and each unit too many has its cost.

    It is the pinball loss at `quantile`, times the sum of the two costs.

    Parameters
    ----------
    short : float
    over : float, default=1

    Examples
    --------
    >>> metric = QuantityMetric(short=4)
    >>> metric.quantile, metric([10, 20], [13, 18])
    (0.8, -5.5)
    """

    def __init__(self, short: float, over: float = 1.0) -> None:
        if not (0 < short < np.inf and 0 < over < np.inf):
            raise ValueError("A unit short and a unit too many must each cost more than zero.")
        super().__init__({"miss": short, "false_alarm": over}, decision=PLANNING)

    @property
    def quantile(self) -> float:
        """The quantile that the best plan is, and so the one to train a regressor for."""
        return self.costs["miss"] / sum(self.costs.values())

    def score(  # type: ignore[override]
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """`y_pred` holds the planned quantities."""
        loss = mean_pinball_loss(y_true, y_pred, sample_weight=sample_weight, alpha=self.quantile)
        return float(0 - loss * sum(self.costs.values()))

    __call__ = score  # type: ignore[assignment]

    def decide(self, *args: Any, **kwargs: Any) -> np.ndarray:
        raise ValueError(f"A quantity has no classes. Plan its {self.quantile:.3g} quantile.")

    def scorer(self) -> Any:  # type: ignore[override]
        """A scikit-learn scorer of a regressor's predictions, taken as plans."""
        return make_scorer(self.score)

    def to_dict(self) -> dict[str, Any]:
        short, over = self.costs.values()
        return {"name": self.name, "short": short, "over": over, "quantile": self.quantile}

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        try:
            return cls(fields["short"], fields["over"])
        except (KeyError, TypeError) as error:
            raise ValueError('A metric of a quantity needs "short" and "over".') from error
