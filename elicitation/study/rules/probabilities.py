"""From a model's output or the owner's scores to the probabilities that a rule goes by."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from elicitation.study.models.candidates import Calibration
from elicitation.study.rules.rows import Rows
from metrics import ChanceCurve
from metrics.decisions.decision import LEAST_PROBABILITY, Decision, Harm


@dataclass(frozen=True)
class Probabilities:
    """How a rule finds each class's probability: from the model, or from the owner's `scores`.

    One column of scores is for the positive class. It is negated if `reversed`, and then read
    through `curve` if there is one. Several columns are one for each class. A `calibration` takes
    them as logits or, with `logarithm`, takes their logarithms as logits.

    Several `labels` each have their own probabilities. Labels come together, so the probability
    that a case has any is `curve` at what it would be if they were independent.
    """

    scores: tuple[str, ...] = ()
    reversed: bool = False
    curve: ChanceCurve | None = None
    calibration: Calibration | None = None
    logarithm: bool = False
    labels: tuple[Probabilities, ...] = ()

    LEAST_SCORE: ClassVar[float] = 1e-6
    """Where logarithms are taken, a lower score counts as this one."""
    LARGEST_LOGIT: ClassVar[float] = 1e6

    def __call__(self, rows: Rows) -> np.ndarray:
        """Indexed `[row, class]`."""
        if self.calibration:
            return self.calibration(self.logits(rows))
        if self.labels:
            positive = 1 - np.prod(1 - self.of_labels(rows), axis=1)
        elif len(self.scores) > 1 or not (self.scores or self.curve):
            return self.inputs(rows)
        else:
            positive = rows.rising_scores(self.score, self.reversed)
        positive = self.curve(positive) if self.curve else positive
        return np.column_stack([1 - positive, positive])

    def of_labels(self, rows: Rows) -> np.ndarray:
        """Indexed `[row, label]`."""
        if not self.scores:
            return self.inputs(rows)
        return np.column_stack([label(rows)[:, 1] for label in self.labels])

    def with_amounts(
        self, rows: Rows, decision: Decision
    ) -> tuple[np.ndarray, dict[Harm, np.ndarray]]:
        """The probabilities, and what each row is expected to have at stake if it is positive."""
        probabilities = self(rows)
        amounts = {
            harm: rows.amounts[harm] for harm in decision.amounts if harm not in decision.labels
        }
        if self.labels:
            if_any = self.of_labels(rows).T / np.maximum(probabilities[:, 1], LEAST_PROBABILITY)
            amounts |= zip(decision.labels, if_any, strict=True)
        return probabilities, amounts

    @property
    def score(self) -> str | None:
        """For two classes, the owner's column, or None for the model."""
        return next(iter(self.scores), None)

    def inputs(self, rows: Rows) -> np.ndarray:
        if not self.scores:
            assert rows.chances is not None
            return rows.chances
        return np.column_stack([rows.scores[name] for name in self.scores])

    def logits(self, rows: Rows) -> np.ndarray:
        inputs = self.inputs(rows)
        logits = np.log(np.maximum(inputs, self.LEAST_SCORE)) if self.logarithm else inputs
        return logits.clip(-self.LARGEST_LOGIT, self.LARGEST_LOGIT)
