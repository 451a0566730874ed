"""The rules that a study can end in. `decide` is the only place where one is applied."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from elicitation.study.models import exported
from elicitation.study.models.candidates import Calibration
from elicitation.study.models.refits import Refits
from elicitation.study.rules.rows import Rows
from metrics import FLAG_NOBODY
from metrics.binary.calibration import ChanceCurve
from metrics.decisions.costs import FLAG, FLAG_ACTIONS, FLAG_CELLS, PASS, REVIEW, least_cost_actions
from metrics.estimators.weighted_erm import Loss
from metrics.multiclass.gain_search import decide

UNDECIDED = -1
"""The action of a row that has no score."""


class Rule:
    """Turns rows into actions: pass (0), flag (1) and review (2), or the classes' indexes."""

    kind: ClassVar[str]

    @property
    def score_columns(self) -> tuple[str, ...]:
        """The owner's columns that it reads. Without any, it reads a model's chances."""
        return ()

    @property
    def amount_columns(self) -> dict[str, str]:
        """The column that it reads for each harm that differs from case to case."""
        return {}

    @property
    def decision_column(self) -> str:
        """The one among its `columns` that says all that was decided."""
        return "flagged"

    def decide(self, rows: Rows) -> np.ndarray:
        raise NotImplementedError

    def export(self, refits: Refits, classes: Sequence[str]) -> Any:
        """The study's model with this rule, as a plain scikit-learn classifier."""
        raise NotImplementedError

    def consult(self, model: Any, frame: pd.DataFrame) -> np.ndarray:
        """The chances behind an exported model's decisions, with a column for each class."""
        return model.predict_proba(frame)

    def columns(self, rows: Rows, classes: Sequence[str]) -> dict[str, Any]:
        """The decisions, as the columns that a file of predictions gains."""
        actions = self.decide(rows)
        flagged = pd.array(actions == FLAG, dtype="Int8")
        flagged[actions == UNDECIDED] = pd.NA
        if rows.chances is None:
            return {"flagged": flagged}
        return {"probability": rows.chances[:, 1], "flagged": flagged}


@dataclass(frozen=True)
class ThresholdRule(Rule):
    """Flag the cases whose score is at least `threshold` or, with "<=", at most.

    `score` is the owner's column, or None for the model's chance. The threshold is on that score's
    own scale, unless it is one of the two trivial rules. `rounded` is a shorter number that
    decides every row of the study alike, for where the threshold is shown.
    """

    threshold: float
    score: str | None = None
    flag_when: Literal[">=", "<="] = ">="
    rounded: float | None = field(default=None, compare=False)
    kind: ClassVar[str] = "cut"

    @property
    def score_columns(self) -> tuple[str, ...]:
        return () if self.score is None else (self.score,)

    @property
    def shown(self) -> float:
        return self.threshold if self.rounded is None else self.rounded

    @property
    def rising(self) -> float:
        """The threshold on the study's inner scale, where a reversed score has been negated."""
        negated = self.flag_when == "<=" and math.isfinite(self.threshold)
        return -self.threshold if negated else self.threshold

    def decide(self, rows: Rows) -> np.ndarray:
        scores = rows.rising_scores(self.score, self.flag_when == "<=")
        flagged = (scores >= self.rising) & (self.threshold != FLAG_NOBODY)
        return np.where(np.isnan(scores), UNDECIDED, flagged)

    def export(self, refits: Refits, classes: Sequence[str]) -> Any:
        return exported.with_threshold(refits, self.threshold)


@dataclass(frozen=True)
class WeightedFitRule(Rule):
    """Flag as the linear model does that is fitted with class weights (1 − δ, δ).

    That model gives no chances, so its own decision stands in for them, as 0 or 1.
    """

    delta: float
    loss: Loss
    kind: ClassVar[str] = "weighted_fit"

    def decide(self, rows: Rows) -> np.ndarray:
        return rows.rising_scores(None).astype(int)

    def export(self, refits: Refits, classes: Sequence[str]) -> Any:
        return exported.after_tidying(refits, refits.weighted(self.delta, self.loss))

    def consult(self, model: Any, frame: pd.DataFrame) -> np.ndarray:
        return np.eye(2)[model.predict(frame)]

    def columns(self, rows: Rows, classes: Sequence[str]) -> dict[str, Any]:
        return {"flagged": self.decide(rows)}


@dataclass(frozen=True)
class CostRule(Rule):
    """Pass, review or flag each case: whichever is expected to cost least.

    `costs` prices each harm, and `amounts` names the column of each that has one. The owner's
    `score`, negated if `reversed`, becomes a chance by `curve`. Where no amount moves the rule,
    `rounded` holds short numbers for where passing ends and flagging begins, on the inner scale.
    """

    costs: tuple[tuple[str, float], ...]
    amounts: tuple[tuple[str, str], ...] = ()
    score: str | None = None
    reversed: bool = False
    curve: ChanceCurve | None = None
    rounded: tuple[float, float] | None = field(default=None, compare=False)
    kind: ClassVar[str] = "costs"

    @property
    def score_columns(self) -> tuple[str, ...]:
        return () if self.score is None else (self.score,)

    @property
    def amount_columns(self) -> dict[str, str]:
        return dict(self.amounts)

    @property
    def moved_by(self) -> list[str]:
        """The columns of amounts that change its decisions. One that costs nothing does not."""
        costs = dict(self.costs)
        return list(dict.fromkeys(column for harm, column in self.amounts if costs.get(harm)))

    @property
    def reviews(self) -> bool:
        return "review" in dict(self.costs)

    @property
    def decision_column(self) -> str:
        return "action" if self.reviews else "flagged"

    def chance(self, rows: Rows) -> np.ndarray:
        scores = rows.rising_scores(self.score, self.reversed)
        return self.curve(scores) if self.curve else scores

    def decide(self, rows: Rows) -> np.ndarray:
        chance = self.chance(rows)
        known = np.nan_to_num(chance)
        actions = least_cost_actions(known, dict(self.costs), rows.amounts, self.reviews)
        return np.where(np.isnan(chance), UNDECIDED, actions)

    def export(self, refits: Refits, classes: Sequence[str]) -> Any:
        measures = {harm: place for place, harm in enumerate(self.amount_columns, 1)}
        prices = np.zeros((1 + len(measures), 2, len(FLAG_ACTIONS)))
        for harm, cost in self.costs:
            for true, action in FLAG_CELLS[harm]:
                prices[measures.get(harm, 0), true, action] += cost
        order = [FLAG, PASS, REVIEW] if self.reviews else [FLAG, PASS]  # as ties are settled
        labels: list[Any] = [FLAG_ACTIONS[action] if self.reviews else action for action in order]
        columns = list(self.amount_columns.values())
        return exported.with_costs(refits, prices[..., order], columns, labels)

    def consult(self, model: Any, frame: pd.DataFrame) -> np.ndarray:
        return np.asarray(model["inputs"].transform(frame))[:, :2]

    def columns(self, rows: Rows, classes: Sequence[str]) -> dict[str, Any]:
        columns = super().columns(rows, classes)
        if self.reviews:
            columns["action"] = _named(self.decide(rows), FLAG_ACTIONS)
        return columns


@dataclass(frozen=True)
class GainRule(Rule):
    """Give each case the class with the highest expected gain. `matrix` is `[true, predicted]`.

    The owner's `scores`, one column for each class, are chances unless there is a `calibration`.
    That takes them as logits or, with `logarithm`, takes their logarithms as logits.
    """

    matrix: tuple[tuple[float, ...], ...]
    scores: tuple[str, ...] = ()
    calibration: Calibration | None = None
    logarithm: bool = False
    kind: ClassVar[str] = "gains"

    LEAST_SCORE: ClassVar[float] = 1e-6
    """Where logarithms are taken, a lower score counts as this one."""
    LARGEST_LOGIT: ClassVar[float] = 1e6

    @property
    def score_columns(self) -> tuple[str, ...]:
        return self.scores

    @property
    def decision_column(self) -> str:
        return "predicted"

    def logits(self, rows: Rows) -> np.ndarray:
        scores = np.column_stack([rows.scores[name] for name in self.scores])
        logits = np.log(np.maximum(scores, self.LEAST_SCORE)) if self.logarithm else scores
        return logits.clip(-self.LARGEST_LOGIT, self.LARGEST_LOGIT)

    def chances(self, rows: Rows) -> np.ndarray:
        if rows.chances is not None:
            return rows.chances
        return self.calibration(self.logits(rows)) if self.calibration else self.logits(rows)

    def decide(self, rows: Rows) -> np.ndarray:
        chances = self.chances(rows)
        best = decide(chances, np.array(self.matrix))
        return np.where(np.isnan(chances).any(axis=1), UNDECIDED, best)

    def export(self, refits: Refits, classes: Sequence[str]) -> Any:
        return exported.with_gains(refits, np.array(self.matrix), classes)

    def consult(self, model: Any, frame: pd.DataFrame) -> np.ndarray:
        return model.transform(frame)

    def columns(self, rows: Rows, classes: Sequence[str]) -> dict[str, Any]:
        return {"predicted": _named(self.decide(rows), classes)}


def _named(actions: np.ndarray, names: Sequence[str]) -> Any:
    return pd.array(pd.Categorical.from_codes(actions, list(names)), dtype="str")
