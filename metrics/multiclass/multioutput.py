"""Post-processing for models that predict several outputs for each row.

Probabilities have shape (rows, outputs, classes), and outcomes have shape (rows, outputs) with
classes numbered from 0. NaN or a negative number marks an outcome that is missing.
"""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from metrics.multiclass.named import as_matrix_metric
from metrics.multiclass.reweighting import Reweighting, reweight

Average = Literal["micro", "macro", "instance"]


def multioutput_score(
    metric: Any, y_true: ArrayLike, y_pred: ArrayLike, classes: int, average: Average = "micro"
) -> float:
    """The metric of the pooled confusion (micro), or its mean over outputs (macro) or rows.

    Outputs and rows on which the metric is undefined are left out of the mean.

    Parameters
    ----------
    metric : str, GainMetric or array of shape (n_classes, n_classes)
    y_true, y_pred : array of shape (n_samples, n_outputs)
        Classes numbered from 0. In `y_true`, NaN or a negative number marks a missing outcome.
    classes : int
    average : {"micro", "macro", "instance"}, default="micro"

    Examples
    --------
    >>> y_true, y_pred = [[0, 1], [1, np.nan]], [[0, 0], [1, 1]]
    >>> multioutput_score("accuracy", y_true, y_pred, classes=2, average="instance")
    0.75
    """
    rows, outputs, known = _known(y_true, np.shape(y_pred), classes, average)
    predicted = np.asarray(y_pred)[rows, outputs]
    if not np.isin(predicted, range(classes)).all():
        raise ValueError(f"Every known outcome needs a prediction from 0 to {classes - 1}.")
    unit = {"micro": np.zeros_like(rows), "macro": outputs, "instance": rows}[average]
    confusions = np.zeros((unit.max() + 1, classes, classes))
    np.add.at(confusions, (unit, known, predicted.astype(int)), 1)
    values = as_matrix_metric(metric, classes)(confusions)
    if np.isnan(values).all():
        raise ValueError(f"The metric is undefined everywhere under {average} averaging.")
    return float(np.nanmean(values))


@dataclass(frozen=True)
class MultiOutputRule:
    """A plug-in rule for each output. Make one with `fit`.

    Examples
    --------
    >>> probabilities = np.array([[[0.4, 0.25, 0.35]]])
    >>> rule = MultiOutputRule.fit("distance", probabilities, [[2]])
    >>> rule.predict(probabilities).tolist()  # the median, where the mode is 0
    [[1]]
    """

    rules: tuple[Reweighting, ...]

    @classmethod
    def fit(
        cls, metric: Any, probabilities: ArrayLike, y_true: ArrayLike, average: Average = "micro"
    ) -> Self:
        """Tune on probabilities for entries that the model has not seen.

        Micro averaging shares one rule. Macro gives each output its own, or the shared one where
        it has too few outcomes to define the metric. Instance shares the rule that is best when
        every row weighs the same: exact for a linear metric, and an approximation for others.

        Parameters
        ----------
        metric, y_true, average
            As in `multioutput_score`.
        probabilities : array of shape (n_samples, n_outputs, n_classes)
        """
        p = _three_dimensional(probabilities)
        metric = as_matrix_metric(metric, p.shape[2])
        rows, outputs, known = _known(y_true, p.shape[:2], p.shape[2], average)
        entries = p[rows, outputs]
        if not np.isfinite(entries).all():
            raise ValueError("Some known outcomes have no probabilities. Mark them as missing.")
        outcomes_in_row = np.bincount(rows)[rows]
        weights = 1 / outcomes_in_row if average == "instance" else None
        shared = reweight(metric, entries, known, weights)
        if average != "macro" or metric.is_linear:
            return cls((shared,) * p.shape[1])

        def own(output: int) -> Reweighting:
            try:
                return reweight(metric, entries[outputs == output], known[outputs == output])
            except ValueError:
                return shared

        return cls(tuple(map(own, range(p.shape[1]))))

    def predict(self, probabilities: ArrayLike, seed: int = 0) -> np.ndarray:
        """Classes of shape (rows, outputs), and −1 where the probabilities are missing."""
        p = _three_dimensional(probabilities)
        fitted = len(self.rules), self.rules[0].gains.shape[-1]
        if p.shape[1:] != fitted:
            raise ValueError(f"The rule is for (outputs, classes) {fitted}, not {p.shape[1:]}.")
        decisions, given = np.full(p.shape[:2], -1), np.isfinite(p).all(axis=2)
        for output, rule in enumerate(self.rules):
            rows = given[:, output]
            decisions[rows, output] = rule.predict(p[rows, output], seed + output)
        return decisions


def _three_dimensional(probabilities: ArrayLike) -> np.ndarray:
    p = np.asarray(probabilities, dtype=float)
    if p.ndim != 3:
        raise ValueError(f"The probabilities have shape {p.shape}, not (rows, outputs, classes).")
    return p


def _known(
    y_true: ArrayLike, shape: tuple[int, ...], classes: int, average: Average
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, output and class of each outcome that is not missing."""
    y = np.asarray(y_true, dtype=float)
    if average not in ("micro", "macro", "instance"):
        raise ValueError(f'average is {average!r}. Use "micro", "macro" or "instance".')
    if y.ndim != 2 or y.shape != shape:
        raise ValueError(f"The outcomes have shape {y.shape}, but (rows, outputs) is {shape}.")
    rows, outputs = np.nonzero(y >= 0)
    if not len(rows) or not np.isin(y[rows, outputs], range(classes)).all():
        raise ValueError(f"The outcomes must be classes from 0 to {classes - 1}, not all missing.")
    return rows, outputs, y[rows, outputs].astype(int)
