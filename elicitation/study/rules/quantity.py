"""The rule for a quantity: a forecast, plus a margin that may grow with the forecast's size."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline, make_pipeline, make_union

from elicitation.study.models import exported, forecast
from elicitation.study.models.features import step
from elicitation.study.models.refits import Refits
from elicitation.study.rules.rows import KnownRows, Rows
from elicitation.study.rules.rules import UNDECIDED, Rule
from metrics.decisions.decision import Harm
from metrics.decisions.tally import Tally
from metrics.quantity import PLANNING, RAN_SHORT

HALF = 0.5 + 1e-9
"""Rounding adds this, so that a half goes up however floating point holds it."""
LARGEST_FORECAST = 1e15
CONSTANT, ROOT, FORECAST, ERROR = np.eye(4)
"""The terms of a plan: 1, the forecast's square root, the forecast, and its expected error."""

_LEVELS = np.array([0.2, 0.5, 0.8, 0.95])
_FOLDS, _CLEAR_GAIN, _LEAST_SPREAD = 5, 0.005, 0.02


@dataclass(frozen=True)
class PlanRule(Rule):
    """Plan the sum of the four terms, each times its coefficient.

    `score` is the owner's column of forecasts, or None for the model's. Only a model gives an
    expected error. A `whole` plan is rounded to the nearest whole number, and halves upwards.
    """

    coefficients: tuple[float, ...]
    score: str | None = None
    whole: bool = False
    never_negative: bool = False

    kind = "plan"
    decision = PLANNING

    @property
    def score_columns(self) -> tuple[str, ...]:
        return () if self.score is None else (self.score,)

    @property
    def decision_column(self) -> str:
        return "planned"

    def with_sum(self, coefficients: np.ndarray) -> PlanRule:
        return replace(self, coefficients=tuple(float(f"{each:.13g}") for each in coefficients))

    def terms(self, rows: Rows) -> np.ndarray:
        """Indexed `[row, term]`, with NaN where a row has no usable forecast."""
        size, error = (rows.scores[self.score], 0) if self.score else np.asarray(rows.chances).T
        size = np.where(np.abs(size) <= LARGEST_FORECAST, size, np.nan)
        return np.column_stack(np.broadcast_arrays(1, np.sqrt(size.clip(0)), size, error))

    def planned(self, rows: Rows) -> np.ndarray:
        sums = (self.terms(rows) * self.coefficients).sum(axis=1)
        sums = np.floor(sums + HALF) if self.whole else sums
        return np.maximum(sums, 0) if self.never_negative else sums

    def decide(self, rows: Rows) -> np.ndarray:
        return np.where(np.isnan(self.planned(rows)), UNDECIDED, 0)

    def realised(self, rows: KnownRows) -> dict[Harm, np.ndarray]:
        outcome, planned = outcome_of(rows), self.planned(rows)
        lacking = np.where(np.isclose(outcome, planned, 1e-13, 0), 0, outcome - planned)
        short, over = lacking.clip(0), (0 - lacking).clip(0)
        return {"miss": short, "false_alarm": over, RAN_SHORT: np.sign(short)}

    def tally(self, rows: KnownRows) -> Tally:
        return Tally.of(rows.y, self.decide(rows), PLANNING, rows.weights, self.realised(rows))

    def examples(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Return a few round forecasts that are typical of these rows, and the plan at each."""
        *_, sizes, errors = np.quantile(self.terms(rows), [0.1, 0.4, 0.7, 0.95], axis=0).T
        digits = 1 - math.floor(math.log10(np.ptp(sizes) / 2 or abs(sizes[0]) or 1))
        sizes, first = np.unique(sizes.round(digits), return_index=True)
        made_up = Rows(chances=np.c_[sizes, errors[first]])
        return sizes, replace(self, score=None).planned(made_up)

    def columns(self, rows: Rows, names: Sequence[str], actions: Any = None) -> dict[str, Any]:
        columns = {} if self.score else {"forecast": self.terms(rows) @ FORECAST}
        return columns | {"planned": pd.array(self.planned(rows), "Int64" if self.whole else float)}

    def export(self, refits: Refits, names: Sequence[str]) -> Any:
        constant, *others = self.coefficients
        size = step(np.take, indices=[0], axis=1)
        root = make_pipeline(size, step(partial(np.maximum, 0)), step(np.sqrt))
        steps = [make_union(root, step(np.asarray)), step(np.dot, b=np.c_[others])]
        steps.append(step(partial(np.add, constant + HALF * self.whole)))
        steps += [step(np.floor)] * self.whole + [
            step(partial(np.maximum, 0))
        ] * self.never_negative
        unchanged = LinearRegression()  # A pipeline needs a last step that can predict.
        unchanged.coef_, unchanged.intercept_ = np.ones(1), 0.0
        plan = make_pipeline(*steps, unchanged)
        return Pipeline([("inputs", forecast.forecaster(refits)), ("plan", plan)])

    def consult(self, model: Any, frame: pd.DataFrame) -> np.ndarray:
        return exported.inputs_behind(model, frame)


def outcome_of(rows: KnownRows) -> np.ndarray:
    assert rows.truth is not None
    return rows.truth[:, 0]


@dataclass(frozen=True, eq=False)
class LocationScale:
    """A model of the outcome as `centre + z × spread`, where z has one distribution for all cases.

    Both are coefficients of the terms. `as_is` is the rule that plans the forecast itself.
    """

    centre: np.ndarray
    spread: np.ndarray
    as_is: PlanRule

    @classmethod
    def chosen(cls, as_is: PlanRule, rows: KnownRows) -> LocationScale:
        """Return the simplest form that no other clearly beats in cross-validation."""
        fold = np.arange(len(rows)) * _FOLDS // len(rows)  # Neighbours may not be independent.
        losses = np.zeros(1)
        for held in np.equal.outer(np.unique(fold), fold):
            seen, unseen = rows.subset(~held), rows.subset(held)
            losses = losses + [
                cls(*form, as_is)._loss(seen, unseen) for form in _forms(as_is, seen)
            ]
        simplest = np.argmax(losses <= losses.min() * (1 + _CLEAR_GAIN))
        return cls(*list(_forms(as_is, rows))[simplest], as_is)

    def quantiles(self, rows: KnownRows, levels: Any) -> Any:
        """Return the z of least cost at each level. A row counts in proportion to its spread."""
        terms = self.as_is.terms(rows)
        errors, spreads = outcome_of(rows) - terms @ self.centre, terms @ self.spread
        z, weights = (
            errors[spreads > 0] / spreads[spreads > 0],
            (rows.weights * spreads)[spreads > 0],
        )
        return np.quantile(z, levels, weights=weights, method="inverted_cdf")

    def rule(self, z: float) -> PlanRule:
        return self.as_is.with_sum(self.centre + z * self.spread)

    def _loss(self, seen: KnownRows, unseen: KnownRows) -> float:
        """Return the pinball loss at the `_LEVELS`, each scaled so that they count about alike."""
        before, spreads = (self.as_is.terms(rows) @ self.spread for rows in (seen, unseen))
        beyond_any_margin = self.rule(0).realised(unseen)[RAN_SHORT][spreads == 0]
        if beyond_any_margin.any() or spreads.min() < 0 or before.max() <= 0:
            return math.inf
        loss = 0.0
        for level, z in zip(_LEVELS, self.quantiles(seen, _LEVELS), strict=True):
            harms = self.rule(z).realised(unseen)
            costs = level * harms["miss"] + (1 - level) * harms["false_alarm"]
            loss += unseen.weights @ costs / math.sqrt(level * (1 - level))
        return loss


def _forms(as_is: PlanRule, rows: KnownRows) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield centres with spreads, from the simplest: one margin for all, then one share for all."""
    terms, outcome = as_is.terms(rows), outcome_of(rows)
    never_negative = terms * (terms.min(axis=0) >= 0)

    def trust(spread: np.ndarray) -> np.ndarray:
        """The rows' factors in a least-squares fit, which are less where errors are large."""
        expected = terms @ spread
        return np.sqrt(rows.weights / np.maximum(expected, expected.mean() / 4 or 1))

    def fitted_spread(centre: np.ndarray) -> np.ndarray:
        errors, spread = np.abs(outcome - terms @ centre), CONSTANT
        for _ in range(2):
            spread = nnls(never_negative * trust(spread)[:, None], errors * trust(spread))[0]
        return spread + CONSTANT * _LEAST_SPREAD * errors.mean()

    spread = fitted_spread(FORECAST)
    yield from ((FORECAST, each) for each in (CONSTANT, FORECAST, ROOT, spread))
    line, factors = np.array([CONSTANT, FORECAST]), trust(spread)
    design = terms @ line.T * factors[:, None]
    corrected = np.linalg.lstsq(design, outcome * factors)[0] @ line
    yield from ((corrected, each) for each in (CONSTANT, fitted_spread(corrected)))
