"""Metrics that are a ratio of two linear functions of the confusion, and those that have names.

Equation numbers are those of Koyejo, Natarajan, Ravikumar and Dhillon (2014).
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metrics.binary.confusion import ONE, Amount, Confusion, Weights, share
from metrics.decisions.decision import Harm
from metrics.decisions.tally import Tally
from metrics.labels import checked_weights, is_positive, positive_and_flagged
from metrics.metric import Metric, checked_classes, class_probabilities, named_classes


class Threshold(NamedTuple):
    """Theorem 2's rule: flag probabilities from `delta` up or, if `reversed`, those below it."""

    delta: float
    reversed: bool = False


@dataclass(frozen=True)
class RatioMetric(Metric):
    """`numerator / denominator`, on rates. Larger is better, and undefined is NaN.

    Parameters
    ----------
    numerator, denominator : Weights
        The default denominator is 1.
    balanced : bool, default=False
        Take the rates as if both classes were equally common. That is how the constants come to
        depend on the prevalence, as they do in the AM measure.
    name : str, default=""
    classes : (negative, positive), default=None
        The classes' names, which a `metric.json` gives. They tell which label is the positive one.

    Examples
    --------
    >>> jaccard = RatioMetric(Weights(tp=1), Weights(tp=1, fp=1, fn=1))
    >>> float(jaccard(Confusion(tp=2, fp=1, fn=1, tn=4)))
    0.5
    >>> jaccard.score(["ill", "ill", "well"], ["ill", "well", "well"], pos_label="ill")
    0.5
    >>> LinearMetric.from_costs(miss=3, false_alarm=1).decide([0.2, 0.25, 0.3]).tolist()
    [0, 1, 1]
    """

    numerator: Weights
    denominator: Weights = ONE
    balanced: bool = False
    name: str = field(default="", compare=False)
    classes: tuple[str, ...] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        for side in ("numerator", "denominator"):
            weights = Weights(*map(float, getattr(self, side)))
            if not np.isfinite(weights).all():
                raise ValueError(f"The weights in a metric's {side} must be finite numbers.")
            object.__setattr__(self, side, weights)
        if not any(self.denominator):
            raise ValueError("This metric is undefined everywhere. Give its denominator a weight.")
        object.__setattr__(self, "classes", checked_classes(self.classes))
        if self.classes and len(self.classes) != 2:
            raise ValueError(f"This is a metric of two classes, but {len(self.classes)} are named.")

    def __call__(
        self,
        confusion: Any,
        y_pred: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        pos_label: Any = None,
    ) -> Amount:
        """`metric(confusion)` of a `Confusion`, or `metric(y_true, y_pred)` as in `score`."""
        if y_pred is not None:
            return self.score(confusion, y_pred, sample_weight, pos_label=pos_label)
        if self.balanced:
            confusion = confusion.at_prevalence(0.5)
        rates = confusion.per(1)
        return share(self.numerator.of(rates), self.denominator.of(rates))

    def of_tally(self, tally: Tally) -> Amount:
        return self(tally.confusion)

    def harm_costs(self) -> dict[Harm, float]:
        if self.denominator != ONE or self.balanced:
            return super().harm_costs()
        w = self.numerator
        return {"miss": w.tp - w.fn, "false_alarm": w.tn - w.fp}

    @property
    def is_linear(self) -> bool:
        """Whether d₁ = d₂ = 0, so that every classifier has the same denominator."""
        below = self.denominator
        return below.tp == below.fn and below.fp == below.tn

    def reduced(self, prevalence: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Return c and d of equation 4: each a constant, and weights on TP and the flag rate."""
        up, down = (0.5 / prevalence, 0.5 / (1 - prevalence)) if self.balanced else (1, 1)

        def constants(w: Weights) -> tuple[float, ...]:
            tp, fp, fn, tn = w.tp * up, w.fp * down, w.fn * up, w.tn * down
            return w.constant + fn * prevalence + tn * (1 - prevalence), tp - fp - fn + tn, fp - tn

        return constants(self.numerator), constants(self.denominator)

    def threshold(self, prevalence: float, best_value: float | None = None) -> Threshold:
        """Return the rule of Theorem 2. A linear metric needs no `best_value` (Corollary 4).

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

    def score(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        pos_label: Any = None,
    ) -> float:
        positive, flagged = positive_and_flagged(y_true, y_pred, pos_label, self.classes)
        weights = checked_weights(sample_weight, len(positive))
        return float(self(Confusion.from_predictions(positive, flagged, weights)))

    def decide(
        self,
        probabilities: ArrayLike,
        labels: ArrayLike = (0, 1),
        sample_weight: ArrayLike | None = None,
        *,
        pos_label: Any = None,
    ) -> np.ndarray:
        labels = np.asarray(labels)
        positive = is_positive(labels, pos_label, self.classes)
        if positive.all() or not positive.any():
            raise ValueError("To decide takes a positive label and a negative one.")
        p, expected = class_probabilities(probabilities, len(labels), sample_weight)
        risk = p[:, positive].sum(axis=1)
        positives, negatives = (expected[:, side].sum(axis=1) for side in (positive, ~positive))
        delta, reverse = self._expected_threshold(risk, positives, negatives)
        return np.where((risk >= delta) != reverse, labels[positive][0], labels[~positive][0])

    def _expected_threshold(
        self, risk: np.ndarray, positives: np.ndarray, negatives: np.ndarray
    ) -> Threshold:
        if self.is_linear and not self.balanced:
            return self.threshold(prevalence=0.5)  # Any prevalence gives the same.
        thresholds, place = np.unique(risk, return_inverse=True)
        # Each threshold passes all that lies below it, and one more rule passes everything.
        fn = np.append(0, np.bincount(place, positives).cumsum())
        tn = np.append(0, np.bincount(place, negatives).cumsum())
        rules = Confusion(tp=fn[-1] - fn, fp=tn[-1] - tn, fn=fn, tn=tn)
        values = np.nan_to_num([self(rules), self(rules.reversed())], nan=-np.inf)
        reverse, best = np.unravel_index(values.argmax(), values.shape)
        return Threshold(np.append(thresholds, np.inf)[best], bool(reverse))

    def scorer(self, pos_label: Any = None, *, cut: bool = False, **options: Any) -> Any:
        """A scikit-learn scorer. `pos_label` is as in `score`, and `cut` as in `Metric.scorer`."""
        if pos_label is not None:
            options["pos_label"] = pos_label
        return super().scorer(cut=cut, **options)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "numerator": self.numerator._asdict(),
            "denominator": self.denominator._asdict(),
            "balanced": self.balanced,
        } | named_classes(self.classes)

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> RatioMetric:
        try:
            above, below = Weights(**fields["numerator"]), Weights(**fields["denominator"])
            kind = LinearMetric if below == ONE else RatioMetric
            balanced, name = bool(fields.get("balanced")), str(fields.get("name", ""))
            return kind(above, below, balanced, name, fields.get("classes"))
        except (KeyError, TypeError) as error:
            raise ValueError(
                "This is not a two-class metric. It needs a numerator and a denominator, "
                "each with weights named tp, fp, fn, tn or constant."
            ) from error


@dataclass(frozen=True)
class LinearMetric(RatioMetric):
    """A weighted sum of the four rates. At one prevalence it has a single free number.

    It is a `RatioMetric` whose denominator is 1. Make one with `from_costs` or `from_angle`.

    Examples
    --------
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


_POSITIVES, _NEGATIVES = Weights(tp=1, fn=1), Weights(fp=1, tn=1)
_FLAGGED, _CLEARED = Weights(tp=1, fp=1), Weights(fn=1, tn=1)

_FIXED = {
    "accuracy": LinearMetric(Weights(tp=1, tn=1)),
    "am": LinearMetric(Weights(tp=1, tn=1), balanced=True),
    "jaccard": RatioMetric(Weights(tp=1), Weights(tp=1, fp=1, fn=1)),
    "precision": RatioMetric(Weights(tp=1), _FLAGGED),
    "recall": RatioMetric(Weights(tp=1), _POSITIVES),
    "specificity": RatioMetric(Weights(tn=1), _NEGATIVES),
    "npv": RatioMetric(Weights(tn=1), _CLEARED),
}
# A loss becomes the utility 1 − loss, which is each time a metric with a name of its own.
_LOSSES = {
    "error_rate": "accuracy",
    "balanced_error_rate": "am",
    "fnr": "recall",
    "fpr": "specificity",
    "fdr": "precision",
    "for": "npv",
}
_SYNONYMS = {
    "balanced_accuracy": "am",
    "ppv": "precision",
    "sensitivity": "recall",
    "tpr": "recall",
    "tnr": "specificity",
}
_WITHOUT_THRESHOLD = re.compile(r".*(auc|auroc|average_precision|log_loss|brier|gini).*")


def f_beta(beta: float) -> RatioMetric:
    """Fβ, in which recall counts β times as much as precision."""
    if not beta > 0:
        raise ValueError(f"The β of an F-measure must be above zero, but it is {beta}.")
    found = 1 + beta**2
    return RatioMetric(Weights(tp=found), Weights(tp=found, fp=1, fn=beta**2), name=f"f{beta:g}")


def weighted_accuracy(tp: float = 2, tn: float = 2, fp: float = 1, fn: float = 1) -> RatioMetric:
    """Weighted right decisions over all weighted decisions. The defaults are the paper's."""
    return RatioMetric(Weights(tp=tp, tn=tn), Weights(tp, fp, fn, tn), name="weighted_accuracy")


def named_metric(name: str, **parameters: float) -> RatioMetric:
    """A metric by name. A loss such as "fnr" gives one minus the loss, so larger is better.

    Parameters
    ----------
    name : str
        Such as "accuracy", "am", "f1", "f0.5", "jaccard", "precision" or "recall".
    **parameters : float
        "f_beta" takes `beta`, and "weighted_accuracy" takes `tp`, `tn`, `fp` and `fn`.

    Examples
    --------
    >>> from metrics import Confusion
    >>> float(named_metric("f1")(Confusion(tp=2, fp=1, fn=0, tn=1)))
    0.8
    """
    key = re.sub(r"[\s-]+", "_", name.strip().lower())
    if key in ("f_beta", "fbeta"):
        return f_beta(**({"beta": 1.0} | parameters))
    if key == "weighted_accuracy":
        return weighted_accuracy(**parameters)
    if parameters:
        raise ValueError(f"The metric {name!r} takes no parameters.")
    if beta := re.fullmatch(r"f_?(\d*\.?\d+)", key):
        return f_beta(float(beta[1]))
    usual_name = (_LOSSES | _SYNONYMS).get(key, key)
    if known := _FIXED.get(usual_name):
        return replace(known, name=f"1 - {key}" if key in _LOSSES else key)
    choices = ", ".join([*_FIXED, "weighted_accuracy", "f1 (or f2, f0.5, ...)", *_LOSSES])
    if _WITHOUT_THRESHOLD.fullmatch(key):
        raise ValueError(
            f"{name!r} does not depend on a threshold, so it cannot choose one. Use: {choices}."
        )
    raise ValueError(f"There is no two-class metric called {name!r}. Use: {choices}.")


def as_metric(metric: str | RatioMetric) -> RatioMetric:
    return named_metric(metric) if isinstance(metric, str) else metric
