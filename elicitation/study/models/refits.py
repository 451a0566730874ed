"""A study's models, fitted again when they are needed.

Storing one would take a pickle. The seed makes each the same fit as the first.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from elicitation.errors import refusals
from elicitation.lazy import lazy
from elicitation.study.models import candidates, tidying
from elicitation.study.models.scored import ModelChoice, ScoredTable
from metrics import RatioMetric
from metrics.estimators.base import Rows
from metrics.estimators.weighted_erm import Loss, choose_delta, fit_at


class Refits:
    def __init__(self, table: ScoredTable) -> None:
        self.table = table
        self.weighted = lru_cache(4)(self._fit_weighted)

    @property
    def tidier(self) -> Any:
        """The first step of every model."""
        return self._tidied[0]

    @property
    def tidy(self) -> pd.DataFrame:
        """The usable rows after that step."""
        return self._tidied[1]

    @lazy
    def calibrated(self) -> Any:
        """The chosen model, which gives probabilities for tidy rows."""
        assert self.table.summary.model is not None
        return self._refit(self.table.summary.model, self.table.scored.y)

    @lazy
    def label_models(self) -> list[Any]:
        """The same for each of several labels."""
        assert self.table.scored.truth is not None
        return list(map(self._refit, self.table.summary.label_models, self.table.scored.truth.T))

    def _refit(self, choice: ModelChoice, y: np.ndarray) -> Any:
        weights, seed = self.table.scored.training, self.table.summary.settings.seed
        tidy, y, weights = self.tidy[weights > 0], y[weights > 0], weights[weights > 0]
        models = {n: candidates.new_model(n, tidy, seed, choice.penalty) for n in choice.shares}
        fitted = {name: candidates.fit(model, tidy, y, weights) for name, model in models.items()}
        return candidates.calibrated(fitted, choice.shares, choice.calibration, tidy)

    @lazy
    def group_model(self) -> Pipeline:
        """The model that gives each group's probability for tidy rows."""
        scored, settings = self.table.scored, self.table.summary.settings
        assert scored.member is not None
        return candidates.fit_group_model(self.tidy, scored.member, scored.training, settings)

    @lazy
    def group_reader(self) -> Any:
        """A step from the table to a column of 0 and 1 for each group."""
        summary = self.table.summary
        assert summary.settings.fair_by
        return tidying.group_reader(summary.column(summary.settings.fair_by), summary.groups)

    def tidier_of(self, name: str) -> Any:
        """A step that reads one column, which need not be a feature."""
        return self._tidy([self.table.summary.column(name)])[0]

    def best_delta(self, metric: RatioMetric, loss: Loss) -> float:
        """The δ of Algorithm 2: the class weights (1 − δ, δ) that serve the metric best."""
        split = [np.flatnonzero(self.table.scored.weighted_split == part) for part in (1, 2)]
        model = self._linear(self.tidy, loss)
        with refusals():
            return float(choose_delta(model, metric, self._rows, [split])[0])

    def _fit_weighted(self, delta: float, loss: Loss) -> Pipeline:
        rows = self._rows[np.flatnonzero(self.table.scored.training)]
        return fit_at(self._linear(rows.X, loss), rows, delta)

    def _linear(self, tidy: pd.DataFrame, loss: Loss) -> Pipeline:
        assert self.table.summary.model is not None
        return candidates.linear_pipeline(tidy, loss, self.table.summary.model.penalty)

    @lazy
    def _tidied(self) -> tuple[Any, pd.DataFrame]:
        return self._tidy(self.table.summary.features)

    def _tidy(self, columns: Any) -> tuple[Any, pd.DataFrame]:
        frame = tidying.typed(self.table.cells(), columns, self.table.scored.rows)
        return tidying.tidied(columns, frame)

    @lazy
    def _rows(self) -> Rows:
        """All rows, with the training rows' weights at the stated prevalence and a mean of one."""
        scored = self.table.scored
        weights = scored.at_prevalence(scored.training, self.table.summary.settings.prevalence)
        return Rows(self.tidy, scored.y, weights / weights[weights > 0].mean())
