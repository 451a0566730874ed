"""The rule for a quantity: a forecast, plus a margin that may grow with the forecast's size."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize, nnls
from scipy.special import ndtri
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline, make_pipeline, make_union

from elicitation.study.models import exported, forecast
from elicitation.study.models.exported import Refits
from elicitation.study.models.features import step
from elicitation.study.rules.rows import KnownRows, Rows
from elicitation.study.rules.rules import UNDECIDED, Rule
from metrics.binary.confusion import share
from metrics.decisions.decision import Harm
from metrics.decisions.tally import Tally
from metrics.quantity import PLANNING, RAN_SHORT

HALF = 0.5 + 1e-9
"""Rounding adds this, so that a half goes up however floating point holds it."""
LARGEST_FORECAST = 1e15
CONSTANT, ROOT, FORECAST, ERROR = np.eye(4)
"""The terms of a plan: 1, the forecast's square root, the forecast, and its expected error."""

_LEVELS = np.array([0.2, 0.5, 0.8, 0.95])
_SCALES = 1 / np.sqrt(_LEVELS * (1 - _LEVELS))
"""Factors with which the pinball losses at the levels count about alike."""
_FOLDS, _CLEAR_GAIN, _LEAST_SPREAD, _MANY_ZEROS = 5, 0.005, 0.02, 0.1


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

    def with_coefficients(self, coefficients: np.ndarray) -> PlanRule:
        return replace(self, coefficients=tuple(float(f"{each:.13g}") for each in coefficients))

    def terms(self, rows: Rows) -> np.ndarray:
        """Indexed `[row, term]`, with NaN where a row has no usable forecast."""
        size, error = (
            (rows.scores[self.score], 0) if self.score else np.asarray(rows.probabilities).T
        )
        size = np.where(np.abs(size) <= LARGEST_FORECAST, size, np.nan)
        return np.column_stack(np.broadcast_arrays(1, np.sqrt(size.clip(0)), size, error))

    def planned(self, rows: Rows) -> np.ndarray:
        return self.rounded((self.terms(rows) * self.coefficients).sum(axis=1))

    def rounded(self, sums: np.ndarray) -> np.ndarray:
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
        made_up = Rows(probabilities=np.c_[sizes, errors[first]])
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

    def model_outputs(self, model: Any, frame: pd.DataFrame) -> np.ndarray:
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
        losses, censored = np.zeros(1), _has_many_zeros(as_is, rows)
        for held in np.equal.outer(np.unique(fold), fold):
            seen, unseen = rows.subset(~held), rows.subset(held)
            losses = losses + [
                cls(*form, as_is)._loss(seen, unseen) for form in _forms(as_is, seen, censored)
            ]
        simplest = np.argmax(losses <= losses.min() * (1 + _CLEAR_GAIN))
        return cls(*list(_forms(as_is, rows, censored))[simplest], as_is)

    def errors(self, rows: KnownRows) -> np.ndarray:
        """Return each row's z, which is 0 where there is no spread."""
        terms = self.as_is.terms(rows)
        return np.nan_to_num(share(outcome_of(rows) - terms @ self.centre, terms @ self.spread))

    def quantiles(self, rows: KnownRows, levels: Any) -> Any:
        """Return the z of least cost at each level. A row counts in proportion to its spread."""
        rows = rows.subset(self.as_is.terms(rows) @ self.spread > 0)
        centres, spreads = (self.as_is.terms(rows) @ each for each in (self.centre, self.spread))
        z, weights = self.errors(rows), rows.weights * spreads
        if not _has_many_zeros(self.as_is, rows):
            return np.quantile(z, levels, weights=weights, method="inverted_cdf")
        # A plan that is held at zero does not move with z, so the best z is no plain quantile.
        # But for a constant, the loss is the units too many less `level` times the units planned.
        tried = np.unique(z)
        over, planned = (_ramps(tried, starts, weights) for starts in (z, -centres / spreads))
        return tried[np.vectorize(lambda level: np.argmin(over - level * planned))(levels)]

    def rule(self, z: float) -> PlanRule:
        return self.as_is.with_coefficients(self.centre + z * self.spread)

    def _loss(self, seen: KnownRows, unseen: KnownRows) -> float:
        """Return the sum of the scaled pinball losses at the `_LEVELS`."""
        before, spreads = (self.as_is.terms(rows) @ self.spread for rows in (seen, unseen))
        beyond_any_margin = self.rule(0).realised(unseen)[RAN_SHORT][spreads == 0]
        if beyond_any_margin.any() or spreads.min() < 0 or before.max() <= 0:
            return math.inf
        centres, margins = self.as_is.terms(unseen) @ self.centre, self.quantiles(seen, _LEVELS)
        plans = self.as_is.rounded(centres + np.outer(margins, spreads))
        short, levels = outcome_of(unseen) - plans, _LEVELS[:, None]
        return float(_SCALES @ (short * (levels - (short < 0))) @ unseen.weights)


def _forms(
    as_is: PlanRule, rows: KnownRows, censored: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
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
    if censored:
        yield _censored_form(terms, outcome, rows.weights, spread)


def _has_many_zeros(as_is: PlanRule, rows: KnownRows) -> bool:
    zeros = np.average(outcome_of(rows) == 0, weights=rows.weights)
    return as_is.never_negative and bool(zeros >= _MANY_ZEROS)


def _censored_form(
    terms: np.ndarray, outcome: np.ndarray, weights: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit centre and spread together, by the loss at the `_LEVELS` of plans that stop at zero.

    Where many outcomes are zero, the median reaches zero well before the mean does, so the centre
    must be free to go below it. This is Powell's censored quantile regression.
    """
    unit, sizes = outcome.mean() or 1, np.abs(terms).mean(axis=0)
    scale = unit / np.where(sizes > 0, sizes, unit)  # Each coefficient is then of the order of 1.
    design, shares = terms * scale / unit, np.outer(weights / weights.sum(), _SCALES)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        centre, spread, z = np.split(values, 3)
        sums = design @ (centre[:, None] + np.outer(spread, z))
        over = sums.clip(0) - outcome[:, None] / unit
        slopes = shares * ((over > 0) - _LEVELS)
        by_level = design.T @ (slopes * (sums > 0))
        return np.sum(slopes * over), np.r_[by_level.sum(axis=1), by_level @ z, spread @ by_level]

    # The plan must not fall as the forecast grows, nor as z does.
    free, positive = (-np.inf, np.inf), (0.0, np.inf)
    bounds = [free, positive, positive, free]
    bounds += [positive if least >= 0 else (0, 0) for least in terms.min(axis=0)] + [free] * 4
    start = np.r_[FORECAST / scale, spread / scale, ndtri(_LEVELS)]
    found = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x
    centre, spread = found[:4] * scale, found[4:8] * scale
    return centre, spread + CONSTANT * _LEAST_SPREAD * (terms @ spread).mean()


def _ramps(points: np.ndarray, starts: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Return the sum of slope × max(point − start, 0) at each of the sorted points."""
    first = np.searchsorted(points, starts)
    slope, offset = (np.bincount(first, x, len(points) + 1)[:-1] for x in (slopes, slopes * starts))
    return points * slope.cumsum() - offset.cumsum()
