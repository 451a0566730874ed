"""What every metric can do: score labels, decide from probabilities, and be saved."""

import json
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import make_scorer

from metrics.binary.confusion import Amount
from metrics.checks import checked_probabilities
from metrics.decisions.decision import Harm
from metrics.decisions.tally import Tally
from metrics.estimators.scorer import CostScorer
from metrics.labels import checked_weights, text_of

FILE_VERSIONS = (1, 2, 3)
"""The versions of `metric.json` whose metric can be read."""


class Metric(ABC):
    """A number for a set of decisions. Larger is better, and undefined is NaN."""

    @abstractmethod
    def score(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the metric of these decisions. Labels match `classes` by their text.

        Parameters
        ----------
        y_true, y_pred : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), default=None
        pos_label : label, default=None
            For two classes. It is needed unless 1 marks the positives, or the metric has `classes`.
        """

    @abstractmethod
    def decide(
        self, probabilities: ArrayLike, labels: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> np.ndarray:
        """Return each row's best label, if the probabilities are calibrated.

        A linear metric has a fixed rule. Any other takes the rule that is best for the expected
        confusion matrix of all these rows.

        Parameters
        ----------
        probabilities : array of shape (n_samples, n_labels)
            With two labels, one column alone is the probability of `labels[1]`.
        labels : array of shape (n_labels,)
            The label of each column, such as a model's `classes_`.
        sample_weight, pos_label
            As in `score`.
        """

    @abstractmethod
    def of_tally(self, tally: Tally) -> Amount:
        """The metric of what a rule did, or of each of a stack of tallies."""

    def shortfall(self, tally: Tally) -> Amount:
        """How far a rule falls short of making no errors. For costs, the mean cost of its harms."""
        return self.of_tally(tally.flawless()) - self.of_tally(tally)

    def harm_costs(self) -> dict[Harm, float]:
        """What each harm costs beyond the right decision. Only a linear metric has such costs."""
        raise ValueError("This metric is not a sum of costs.")

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The metric as plain values, which strict JSON can hold."""

    @classmethod
    @abstractmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        """The reverse of `to_dict`."""

    @property
    def __name__(self) -> str:
        """`make_scorer` and others take a metric for a function, and ask its name."""
        return str(getattr(self, "name", "") or type(self).__name__)

    def agrees_with(self, other: "Metric") -> bool:
        """Whether the two are the same but for their own names and those of the classes."""
        unnamed = {"name": None, "classes": None}
        return self.to_dict() | unnamed == other.to_dict() | unnamed

    def to_json(self) -> str:
        """The metric as text, for `from_json`."""
        return json.dumps(self.to_dict())

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The reverse of `to_dict`. It also takes the whole of an exported `metric.json`."""
        return cls._from_fields(metric_fields(data))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """The reverse of `to_json`. It also takes the whole of an exported `metric.json`."""
        return cls.from_dict(json.loads(text))

    def scorer(self, *, cut: bool = False, **options: Any) -> Any:
        """A scikit-learn scorer, for `cross_val_score`, `GridSearchCV` and their kin.

        Parameters
        ----------
        cut : bool, default=False
            Judge the decisions that `decide` makes of the model's `predict_proba`, in place of
            those of its `predict`. Use it to compare models that will be thresholded for it.
        **options
            Passed to `score` and `decide`.
        """
        return CostScorer(self, options) if cut else make_scorer(self.score, **options)


def metric_fields(data: Any) -> dict[str, Any]:
    """Return a metric's own fields, with the classes' names if it comes inside a `metric.json`."""
    fields = data.get("metric", data) if isinstance(data, dict) else None
    if not isinstance(fields, dict):
        return {}  # Each kind of metric says what it lacks.
    if data.get("version", 1) not in FILE_VERSIONS:
        raise ValueError(
            f"This metric.json is of version {data['version']}, from a newer whichmetric. "
            "Upgrade it."
        )
    return fields | {"classes": fields.get("classes") or data.get("classes")}


def checked_classes(classes: Any) -> tuple[str, ...] | None:
    """The classes' names as text, if there are any."""
    if classes is None:
        return None
    names = tuple(map(text_of, classes)) if np.ndim(classes) == 1 else ()
    if len(names) < 2 or len(set(names)) < len(names):
        raise ValueError(f"The classes are {classes!r}. Give two or more different names.")
    return names


def named_classes(classes: tuple[str, ...] | None) -> dict[str, Any]:
    """Return the entry of `to_dict` for the classes, which is empty unless they have names."""
    return {"classes": list(classes)} if classes else {}


def class_probabilities(
    probabilities: ArrayLike, classes: int, sample_weight: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities by `[row, class]`: as they are, and times the rows' weights."""
    p = np.asarray(probabilities, dtype=float)
    if p.ndim == 1 and classes == 2:
        p = np.column_stack([1 - p, p])
    if p.ndim != 2 or p.shape[1] != classes:
        remedy = f"Give a column for each of {classes} labels."
        raise ValueError(f"The probabilities have shape {p.shape}. {remedy}")
    p = checked_probabilities(p, "probabilities", p.shape)
    weights = checked_weights(sample_weight, len(p))
    return p, p if weights is None else p * weights[:, None]
