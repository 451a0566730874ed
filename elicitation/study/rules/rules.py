"""The rules that a study can end in."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from elicitation.study.data.actions import label_of
from elicitation.study.models import exported
from elicitation.study.models.exported import Refits
from elicitation.study.rules.rows import KnownRows, Probabilities, Rows
from metrics import FLAG_NOBODY
from metrics.decisions.decision import FLAG, PASS_OR_FLAG, Decision, Harm
from metrics.decisions.enforce_limits import memberships
from metrics.decisions.limits import GroupsInRule
from metrics.estimators.weighted_erm import Loss

UNDECIDED = -1
"""The action of a row that lacks a score or an amount."""


class Rule:
    """Turns rows into the indexes of its decision's actions."""

    kind: ClassVar[str]
    decision: Decision

    @property
    def score_columns(self) -> tuple[str, ...]:
        """The owner's columns that it reads. Without any, it reads a model's probabilities."""
        return ()

    @property
    def amount_columns(self) -> dict[Harm, str]:
        """The column that it reads for each harm that differs from case to case."""
        return {}

    @property
    def reads_group(self) -> bool:
        """Whether it needs the column of groups."""
        return False

    @property
    def infers_group(self) -> bool:
        """Whether it needs each row's probability of each group, from the model."""
        return False

    @property
    def decision_column(self) -> str:
        """The one among its `columns` that says all that was decided."""
        if self.decision.actions == tuple(range(self.decision.classes)):
            return "predicted"
        return "flagged" if self.decision.actions == PASS_OR_FLAG.actions else "action"

    def decide(self, rows: Rows) -> np.ndarray:
        raise NotImplementedError

    def expected_costs(self, rows: Rows) -> np.ndarray:
        """What each action is expected to cost, by `[row, action]`, in a unit of the rule's own."""
        raise NotImplementedError

    def realised(self, rows: KnownRows) -> Mapping[Harm, np.ndarray]:
        """What each of the decision's amounts comes to on rows that this rule decides."""
        return rows.amounts

    def export(self, refits: Refits, names: Sequence[str]) -> Any:
        """The study's model with this rule, as a plain scikit-learn classifier."""
        raise NotImplementedError

    def model_outputs(self, model: Any, frame: pd.DataFrame) -> np.ndarray:
        """The probabilities behind an exported model's decisions, by `[row, class or label]`."""
        return model.predict_proba(frame)

    def consult_groups(self, model: Any, frame: pd.DataFrame) -> np.ndarray:
        """Each row's probability of each group, in the exported model of a rule that infers it."""
        return exported.inputs_behind(model, frame)[:, -len(self.decision.groups) :]

    def columns(
        self, rows: Rows, names: Sequence[str], actions: np.ndarray | None = None
    ) -> dict[str, Any]:
        """The columns that a file of predictions gains. `names` are what it calls the actions.

        `actions` take the place of the rule's own, as they do under a capacity.
        """
        actions = self.decide(rows) if actions is None else actions
        named = pd.array(pd.Categorical.from_codes(actions, list(names)), dtype="str")
        if self.decision.classes > 2:
            return {self.decision_column: named}
        flagged = pd.array(actions == FLAG, dtype="Int8")
        flagged[actions == UNDECIDED] = pd.NA
        columns = {**self._probability_columns(rows), "flagged": flagged}
        if tuple(names) != PASS_OR_FLAG.actions:
            columns["action"] = named
        return columns

    def _probability_columns(self, rows: Rows) -> dict[str, np.ndarray]:
        return {} if rows.probabilities is None else {"probability": rows.probabilities[:, 1]}


@dataclass(frozen=True)
class ThresholdRule(Rule):
    """Flag the cases whose score is at least `threshold` or, with "<=", at most.

    `score` is the owner's column, or None for the model's probability. The threshold is on that
    score's own scale, unless it is one of the two trivial rules. `rounded` is a shorter number that
    decides every row of the study alike, for where the threshold is shown.
    """

    threshold: float
    score: str | None = None
    flag_when: Literal[">=", "<="] = ">="
    rounded: float | None = field(default=None, compare=False)

    kind = "cut"
    decision = PASS_OR_FLAG

    @property
    def score_columns(self) -> tuple[str, ...]:
        return () if self.score is None else (self.score,)

    @property
    def shown(self) -> float:
        return self.threshold if self.rounded is None else self.rounded

    @property
    def rising(self) -> float:
        """The threshold on the rising scale, where a reversed score has been negated."""
        negated = self.flag_when == "<=" and math.isfinite(self.threshold)
        return -self.threshold if negated else self.threshold

    def decide(self, rows: Rows) -> np.ndarray:
        scores = rows.rising_scores(self.score, self.flag_when == "<=")
        flagged = (scores >= self.rising) & (self.threshold != FLAG_NOBODY)
        return np.where(np.isnan(scores), UNDECIDED, flagged)

    def expected_costs(self, rows: Rows) -> np.ndarray:
        scores = rows.rising_scores(self.score, self.flag_when == "<=")
        return np.column_stack([scores, np.zeros(len(scores))])

    def export(self, refits: Refits, names: Sequence[str]) -> Any:
        return exported.with_threshold(refits, self.threshold)


@dataclass(frozen=True)
class WeightedFitRule(Rule):
    """Flag as the linear model does that is fitted with class weights (1 − δ, δ).

    That model gives no probabilities, so its own decision stands in for them, as 0 or 1.
    """

    delta: float
    loss: Loss

    kind = "weighted_fit"
    decision = PASS_OR_FLAG

    def decide(self, rows: Rows) -> np.ndarray:
        return rows.rising_scores(None).astype(int)

    def export(self, refits: Refits, names: Sequence[str]) -> Any:
        return exported.after_tidying(refits, refits.weighted(self.delta, self.loss))

    def model_outputs(self, model: Any, frame: pd.DataFrame) -> np.ndarray:
        return np.eye(2)[model.predict(frame)]

    def _probability_columns(self, rows: Rows) -> dict[str, np.ndarray]:
        return {}


@dataclass(frozen=True)
class GroupPrices:
    """What a limit between the groups of `column` adds to the prices: see `Decision.prices`."""

    how: GroupsInRule
    column: str
    shifts: tuple[tuple[tuple[float, ...], ...], ...]


@dataclass(frozen=True)
class LeastCostRule(Rule):
    """Give each case the action of least expected cost.

    `costs` prices each harm, and `amounts` names the column of each harm that is an amount. Where
    the rule comes down to thresholds on one score, `rounded` holds short numbers for them, on the
    rising scale.
    """

    decision: Decision
    costs: tuple[tuple[Harm, float], ...]
    amounts: tuple[tuple[Harm, str], ...] = ()
    probabilities: Probabilities = field(default_factory=Probabilities)
    groups: GroupPrices | None = None
    rounded: tuple[float, ...] | None = field(default=None, compare=False)

    kind = "least_cost"

    @property
    def score_columns(self) -> tuple[str, ...]:
        return self.probabilities.scores

    @property
    def amount_columns(self) -> dict[Harm, str]:
        columns = dict(self.amounts)
        return {harm: columns[harm] for harm in self.decision.amounts if harm in columns}

    @property
    def moved_by(self) -> list[str]:
        """The columns of amounts that change its decisions. One that costs nothing does not."""
        costs = dict(self.costs)
        return list(dict.fromkeys(column for harm, column in self.amounts if costs.get(harm)))

    @property
    def ranked_prices(self) -> np.ndarray:
        """What every export is made from: see `Decision.ranked_prices`."""
        return self.decision.ranked_prices(dict(self.costs), self.shifts)

    @property
    def shifts(self) -> np.ndarray | None:
        return None if self.groups is None else np.array(self.groups.shifts)

    @property
    def reads_group(self) -> bool:
        return self.groups is not None and self.groups.how == "read"

    @property
    def infers_group(self) -> bool:
        return self.groups is not None and self.groups.how == "inferred"

    def for_group(self, group: int | None) -> LeastCostRule:
        """The rule as it treats the known members of one group or, for None, of no group."""
        assert self.groups is not None
        if group is None:
            return replace(self, groups=None)
        return replace(
            self, groups=replace(self.groups, how="never", shifts=(self.groups.shifts[group],))
        )

    def decide(self, rows: Rows) -> np.ndarray:
        expected = self._expected(self.ranked_prices, rows)
        actions = np.array(self.decision.preference)[expected.argmin(axis=1)]
        return np.where(np.isnan(expected[:, 0]), UNDECIDED, actions)

    def expected_costs(self, rows: Rows) -> np.ndarray:
        return self._expected(self.decision.prices(dict(self.costs), self.shifts), rows)

    def _expected(self, prices: np.ndarray, rows: Rows) -> np.ndarray:
        """NaN for a row that lacks a score or an amount, even one that costs nothing."""
        probabilities, amounts = self.probabilities.with_amounts(rows, self.decision)
        how = self.groups.how if self.groups else "never"
        membership = memberships(how, self.decision, rows.member, rows.inferred)
        expected = self.decision.expected_costs(prices, probabilities, amounts, membership)
        expected[np.isnan(sum(amounts.values(), start=probabilities.sum(axis=1)))] = np.nan
        return expected

    def _probability_columns(self, rows: Rows) -> dict[str, np.ndarray]:
        if not self.decision.labels:
            return super()._probability_columns(rows)
        names = (f"probability_{label_of(harm)}" for harm in self.decision.labels)
        each = dict(zip(names, self.probabilities.of_labels(rows).T, strict=True))
        return {"probability": self.probabilities(rows)[:, 1], **each}

    def export(self, refits: Refits, names: Sequence[str]) -> Any:
        flags_only = self.decision_column == "flagged"
        labels = [action if flags_only else names[action] for action in self.decision.preference]
        measures = [exported.amount_step(refits, name) for name in self.amount_columns.values()]
        if self.reads_group or self.infers_group:
            measures.append(exported.group_step(refits, self.infers_group))
        any_label = self.probabilities.curve if self.decision.labels else None
        return exported.with_prices(refits, self.ranked_prices, measures, labels, any_label)

    def model_outputs(self, model: Any, frame: pd.DataFrame) -> np.ndarray:
        inputs, labels = exported.inputs_behind(model, frame), len(self.decision.labels)
        return inputs[:, 2 : 2 + labels] if labels else inputs[:, : self.decision.classes]


@dataclass(frozen=True)
class SameForAll(Rule):
    """Give every case one action. It needs no model, so it is a baseline for every other rule."""

    decision: Decision
    action: int

    kind = "same_for_all"

    def decide(self, rows: Rows) -> np.ndarray:
        return np.full(len(rows), self.action)
