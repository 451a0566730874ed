"""The cases that a rule is applied to, be they a study's own or new ones."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from elicitation.study.models.scored import ScoredTable
from metrics import DecisionProblem
from metrics.decisions.confidence import Sample
from metrics.decisions.decision import Decision, Harm


@dataclass(frozen=True, eq=False)
class Rows:
    """All that a rule looks at.

    `scores` holds the owner's columns by name, on their own scale. `chances` is the model's
    output: a column for each class or label, or a forecast and its error. `amounts` holds each
    row's amount by harm. `member` is the index of its group or −1, and `inferred` its probability
    of each group.
    """

    scores: Mapping[str, np.ndarray] = field(default_factory=dict)
    chances: np.ndarray | None = None
    amounts: Mapping[Harm, np.ndarray] = field(default_factory=dict)
    member: np.ndarray | None = None
    inferred: np.ndarray | None = None

    def __len__(self) -> int:
        return len(next(iter(self.scores.values())) if self.chances is None else self.chances)

    def rising_scores(self, name: str | None, reverse: bool = False) -> np.ndarray:
        """The owner's column, or for None the model's probability. High means positive."""
        if name is not None:
            return -self.scores[name] if reverse else self.scores[name]
        assert self.chances is not None
        return self.chances[:, 1]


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
        values, scores, chances = scored.values[used], {}, None
        if settings.scores:
            signs = [-1 if name in settings.reverse else 1 for name in settings.scores]
            scores = dict(zip(settings.scores, (values * signs).T, strict=True))
        else:
            chances = values if values.shape[1] > 1 else np.hstack([1 - values, values])
        amounts: dict = {h: scored.amounts[name][used] for h, name in settings.amounts.items()}
        truth = _at(scored.truth, used)
        amounts |= {harm: truth[:, i].astype(float) for i, harm in enumerate(decision.labels)}
        return cls(
            scores,
            chances,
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

    def evidence(self) -> Sample:
        """How far these rows can be trusted, if each is one case."""
        return Sample(
            self.decision,
            self.y,
            self.weights,
            dict(self.amounts),
            units=self.units,
            member=self.member,
            order=self.order,
            scores=np.array([*self.scores.values()]).T if self.chances is None else self.chances,
        )

    def subset(self, kept: np.ndarray) -> KnownRows:
        """Some of the rows, by a mask or by their places."""
        by_row = ["chances", "member", "inferred", "y", "truth", "weights"]
        by_row += ["units", "groups", "order"]
        return replace(
            self,
            scores={name: values[kept] for name, values in self.scores.items()},
            amounts={harm: values[kept] for harm, values in self.amounts.items()},
            **{name: _at(getattr(self, name), kept) for name in by_row},
        )


def _at(values: np.ndarray | None, kept: np.ndarray) -> Any:
    return None if values is None else values[kept]
