"""The cases that a rule is applied to, and how it finds their probabilities."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from elicitation.study.models.candidates import Calibration
from elicitation.study.models.scored import ScoredTable
from metrics import ChanceCurve, DecisionProblem
from metrics.decisions.confidence import Sample
from metrics.decisions.decision import LEAST_PROBABILITY, Decision, Harm


@dataclass(frozen=True, eq=False)
class Rows:
    """All that a rule looks at.

    `scores` holds the owner's columns by name, on their own scale. `probabilities` is the model's
    output: a column for each class or label, or a forecast and its error. `amounts` holds each
    row's amount by harm. `member` is the index of its group or −1, and `inferred` its probability
    of each group.
    """

    scores: Mapping[str, np.ndarray] = field(default_factory=dict)
    probabilities: np.ndarray | None = None
    amounts: Mapping[Harm, np.ndarray] = field(default_factory=dict)
    member: np.ndarray | None = None
    inferred: np.ndarray | None = None

    def __len__(self) -> int:
        return len(
            next(iter(self.scores.values())) if self.probabilities is None else self.probabilities
        )

    def rising_scores(self, name: str | None, reverse: bool = False) -> np.ndarray:
        """The owner's column, or for None the model's probability. High means positive."""
        if name is not None:
            return -self.scores[name] if reverse else self.scores[name]
        assert self.probabilities is not None
        return self.probabilities[:, 1]


@dataclass(frozen=True, eq=False, kw_only=True)
class KnownRows(Rows):
    """Rows whose outcome is known, so that a rule can be judged on them.

    The amount of a label's miss is 1 where the row has the label. With `counts`, a weight is a
    number of separate cases. Rows that share a number in `units` are not independent, and those
    that share one in `groups` are tallied together. Tallies are scaled to any `prevalence`.
    """

    y: np.ndarray
    weights: np.ndarray
    decision: Decision
    counts: bool = True
    units: np.ndarray | None = None
    groups: np.ndarray | None = None
    prevalence: float | None = None
    truth: np.ndarray | None = None  # as in `ScoredRows`
    order: np.ndarray | None = None  # likewise

    @classmethod
    def of(cls, table: ScoredTable, weights: np.ndarray, decision: Decision) -> KnownRows:
        """The study's rows that have some of these weights, such as its held-out ones."""
        scored, settings, used = table.scored, table.summary.settings, weights > 0
        values, scores, probabilities = scored.values[used], {}, None
        if settings.scores:
            signs = [-1 if name in settings.reverse else 1 for name in settings.scores]
            scores = dict(zip(settings.scores, (values * signs).T, strict=True))
        else:
            probabilities = values if values.shape[1] > 1 else np.hstack([1 - values, values])
        amounts: dict = {h: scored.amounts[name][used] for h, name in settings.amounts.items()}
        truth = _at(scored.truth, used)
        amounts |= {harm: truth[:, i].astype(float) for i, harm in enumerate(decision.labels)}
        return cls(
            scores,
            probabilities,
            amounts,
            member=_at(scored.member, used),
            inferred=_at(scored.inferred, used),
            y=scored.y[used].astype(int),
            truth=truth,
            weights=weights[used],
            decision=decision,
            counts=bool(settings.counts),
            units=scored.units[used] if settings.split_by else None,
            order=_at(scored.order, used),
            prevalence=settings.prevalence,
        )

    def problem(self, probabilities: np.ndarray, amounts: Mapping[Harm, Any]) -> DecisionProblem:
        """The decision on these rows, which goes by these probabilities and expected amounts."""
        probabilities = probabilities / probabilities.sum(axis=1, keepdims=True)  # If rounded.
        shares = self.weights / self.weights.sum()
        known = self.member, self.inferred, self.amounts
        return DecisionProblem(self.decision, self.y, probabilities, shares, amounts, *known)

    def sample(self) -> Sample:
        """How far these rows can be trusted, if each is one case."""
        return Sample(
            self.decision,
            self.y,
            self.weights,
            dict(self.amounts),
            units=self.units,
            member=self.member,
            order=self.order,
            scores=np.array([*self.scores.values()]).T
            if self.probabilities is None
            else self.probabilities,
        )

    def subset(self, kept: np.ndarray) -> KnownRows:
        """Some of the rows, by a mask or by their places."""
        by_row = ["probabilities", "member", "inferred", "y", "truth", "weights"]
        by_row += ["units", "groups", "order"]
        return replace(
            self,
            scores={name: values[kept] for name, values in self.scores.items()},
            amounts={harm: values[kept] for harm, values in self.amounts.items()},
            **{name: _at(getattr(self, name), kept) for name in by_row},
        )


def _at(values: np.ndarray | None, kept: np.ndarray) -> Any:
    return None if values is None else values[kept]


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
            assert rows.probabilities is not None
            return rows.probabilities
        return np.column_stack([rows.scores[name] for name in self.scores])

    def logits(self, rows: Rows) -> np.ndarray:
        inputs = self.inputs(rows)
        logits = np.log(np.maximum(inputs, self.LEAST_SCORE)) if self.logarithm else inputs
        return logits.clip(-self.LARGEST_LOGIT, self.LARGEST_LOGIT)
