"""Metrics that are a ratio of two linear functions of the confusion.

Equation numbers are those of Koyejo, Natarajan, Ravikumar and Dhillon (2014).
"""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metrics.confusion import Amount, Confusion, share
from metrics.labels import is_positive


class Weights(NamedTuple):
    """One side of equation 3: a weight on each of the four rates, and a constant."""

    tp: float = 0.0
    fp: float = 0.0
    fn: float = 0.0
    tn: float = 0.0
    constant: float = 0.0

    def of(self, rates: Confusion) -> Amount:
        return self.constant + sum(w * rate for w, rate in zip(self[:4], rates, strict=True))

    def reduced(self, prevalence: float) -> tuple[float, float, float]:
        """Equation 4: the constant, the weight on TP and the weight on the share flagged."""
        return (
            self.constant + self.fn * prevalence + self.tn * (1 - prevalence),
            self.tp - self.fp - self.fn + self.tn,
            self.fp - self.tn,
        )


ONE = Weights(constant=1.0)


class Threshold(NamedTuple):
    """Theorem 2's rule: flag probabilities from `delta` up or, if `reversed`, those below it."""

    delta: float
    reversed: bool = False


@dataclass(frozen=True)
class RatioMetric:
    """`numerator / denominator`, on rates. Larger is better, and undefined is NaN.

    With `balanced`, the rates are taken as if both classes were equally common. That is how the
    constants come to depend on the prevalence, as they do in the AM measure.

    >>> jaccard = RatioMetric(Weights(tp=1), Weights(tp=1, fp=1, fn=1))
    >>> float(jaccard(Confusion(tp=2, fp=1, fn=1, tn=4)))
    0.5
    """

    numerator: Weights
    denominator: Weights = ONE
    balanced: bool = False
    name: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        for side in ("numerator", "denominator"):
            weights = Weights(*map(float, getattr(self, side)))
            if not np.isfinite(weights).all():
                raise ValueError(f"The weights in a metric's {side} must be finite numbers.")
            object.__setattr__(self, side, weights)
        if not any(self.denominator):
            raise ValueError(
                "This metric is undefined everywhere, because its denominator is zero. "
                "Give the denominator at least one weight."
            )

    def __call__(self, confusion: Confusion) -> Amount:
        rates = (confusion.at_prevalence(0.5) if self.balanced else confusion).per(1)
        return share(self.numerator.of(rates), self.denominator.of(rates))

    @property
    def is_linear(self) -> bool:
        """Whether d₁ = d₂ = 0, so that every classifier has the same denominator."""
        below = self.denominator
        return below.tp == below.fn and below.fp == below.tn

    def reduced(self, prevalence: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The constants (c₀, c₁, c₂) and (d₀, d₁, d₂) of equation 4."""
        up, down = (0.5 / prevalence, 0.5 / (1 - prevalence)) if self.balanced else (1, 1)
        c, d = (
            Weights(w.tp * up, w.fp * down, w.fn * up, w.tn * down, w.constant).reduced(prevalence)
            for w in (self.numerator, self.denominator)
        )
        return c, d

    def threshold(self, prevalence: float, best_value: float | None = None) -> Threshold:
        """Theorem 2. A linear metric needs no `best_value` (Corollary 4).

        >>> LinearMetric.from_costs(miss=3, false_alarm=1).threshold(prevalence=0.1)
        Threshold(delta=0.25, reversed=False)
        """
        if best_value is None and not self.is_linear:
            raise ValueError("The threshold of a ratio metric depends on its best value. Give it.")
        value = best_value or 0.0
        (_, c1, c2), (d0, d1, d2) = self.reduced(prevalence)
        # The theorem takes the denominator to be positive; here it is judged at a coin toss.
        sign = math.copysign(1, d0 + d1 * prevalence / 2 + d2 / 2)
        slope, offset = sign * (c1 - d1 * value), sign * (d2 * value - c2)
        if slope == 0:  # The probability does not matter: flag nobody, or everybody.
            return Threshold(math.inf if offset > 0 else -math.inf)
        return Threshold(offset / slope, reversed=bool(slope < 0))

    def cost_ratio_at(self, confusion: Confusion) -> float:
        """How many false alarms weigh as much as one miss, near this classifier."""
        delta = self.threshold(float(confusion.prevalence), float(self(confusion))).delta
        return math.inf if delta == 0 else 1 / delta - 1

    def scorer(self, pos_label: Any = None) -> Any:
        """A scikit-learn scorer, for `cross_val_score`, `GridSearchCV` and their kin."""
        from sklearn.metrics import make_scorer  # Slow to import, and only needed here.

        label = {} if pos_label is None else {"pos_label": pos_label}
        return make_scorer(self._score, **label)

    def _score(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        pos_label: Any = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        positive, flagged = is_positive(y_true, pos_label), is_positive(y_pred, pos_label)
        return float(self(Confusion.from_predictions(positive, flagged, sample_weight)))

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "numerator": self.numerator._asdict(),
            "denominator": self.denominator._asdict(),
            "balanced": self.balanced,
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    @staticmethod
    def from_dict(data: dict[str, Any]) -> RatioMetric:
        """The reverse of `to_dict`. It also takes the whole of an exported `metric.json`."""
        try:
            data = data.get("metric", data)
            above, below = Weights(**data["numerator"]), Weights(**data["denominator"])
            kind = LinearMetric if below == ONE else RatioMetric
            return kind(above, below, bool(data.get("balanced")), str(data.get("name", "")))
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(
                "This is not a two-class metric. It needs a numerator and a denominator, "
                "each with weights named tp, fp, fn, tn or constant."
            ) from error

    @staticmethod
    def from_json(text: str | bytes) -> RatioMetric:
        return RatioMetric.from_dict(json.loads(text))


@dataclass(frozen=True)
class LinearMetric(RatioMetric):
    """A weighted sum of the four rates. At one prevalence it has a single free number.

    >>> costs = LinearMetric.from_costs(miss=5, false_alarm=1)
    >>> costs.cost_ratio, round(math.degrees(costs.angle), 1)
    (5.0, 11.3)
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.denominator != ONE:
            raise ValueError("A linear metric has no denominator. Use RatioMetric.")

    @classmethod
    def from_costs(
        cls, miss: float, false_alarm: float, found: float = 0.0, cleared: float = 0.0
    ) -> LinearMetric:
        """Minus the mean cost of a case. Right decisions may cost something too."""
        if miss < found or false_alarm < cleared or (miss == found and false_alarm == cleared):
            raise ValueError(
                "An error must cost more than the right decision on the same case. "
                "Raise the cost of a miss or of a false alarm."
            )
        return cls(Weights(tp=0 - found, fp=0 - false_alarm, fn=0 - miss, tn=0 - cleared))

    @classmethod
    def from_angle(cls, angle: float) -> LinearMetric:
        """Weights (cos θ, sin θ) on (TP, TN), with θ in radians."""
        return cls(Weights(tp=math.cos(angle), tn=math.sin(angle)))

    @property
    def angle(self) -> float:
        """θ, in radians from 0 to 2π."""
        w = self.numerator
        return math.atan2(w.tn - w.fp, w.tp - w.fn) % math.tau

    @property
    def weights(self) -> tuple[float, float]:
        """The weights on (TP, TN), of unit length."""
        return math.cos(self.angle), math.sin(self.angle)

    @property
    def cost_ratio(self) -> float:
        """The cost of one miss over that of one false alarm: cot θ.

        A balanced metric's depends on the prevalence; ask `cost_ratio_at` for it.
        """
        w = self.numerator
        return math.inf if w.tn == w.fp else (w.tp - w.fn) / (w.tn - w.fp)
