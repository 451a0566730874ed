"""A study's scored data, and the classifiers that follow from it.

No model is stored, since that would take a pickle. It is fitted again when it is needed, and the
seed makes that the same fit.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from elicitation.errors import refusals
from elicitation.study.models import candidates, tidying
from elicitation.study.models.scored import DataSummary, ScoredRows
from elicitation.study.storage.documents import Metric
from elicitation.study.tasks.rules import GainRule, Rule, ThresholdRule, WeightedFitRule
from elicitation.study.tasks.tuning import tuning_of
from metrics import RatioMetric
from metrics.confusion import share
from metrics.weighted_erm import Loss, choose_delta, fit_at


class Dataset:
    """What is large or slow is made when it is first needed, and then kept."""

    def __init__(
        self, scoring: DataSummary, scores: ScoredRows, cells: Callable[[], pd.DataFrame]
    ) -> None:
        self.scoring, self.scores, self.cells = scoring, scores, cells
        self.best_rule = lru_cache(8)(self._best_rule)
        self._weighted_model = lru_cache(4)(self._fit_weighted)

    @cached_property
    def tuning(self) -> Any:
        """A `TwoClassTuning` or a `ManyClassTuning`."""
        return tuning_of(self.scoring, self.scores)

    def _best_rule(self, metric: Metric) -> Rule:
        """The best rule by the method that the owner chose."""
        rule, method, scores = self.tuning.best(metric), self.scoring.settings.method, self.scores
        if method == "plugin" or not isinstance(metric, RatioMetric):
            return rule
        loss: Loss = "hinge" if method == "hinge_erm" else "logistic"
        split = [np.flatnonzero(scores.weighted_split == part) for part in (1, 2)]
        tidy = self._tidied[1]
        with refusals():
            model = candidates.linear_pipeline(tidy, loss)
            delta, _ = choose_delta(model, metric, tidy, scores.y, self._weights, split)
        return WeightedFitRule(float(delta), loss) if 0 < delta < 1 else rule

    def held_out_decisions(self, rule: Rule) -> np.ndarray:
        """The class that the rule gives to each held-out row."""
        held = self.scores.held_out > 0
        if isinstance(rule, WeightedFitRule):
            return self._weighted_model(rule).predict(self._tidied[1][held])
        if isinstance(rule, GainRule):
            return rule.decide(self.scores.values[held])
        return (self.scores_of(rule)[held] >= rule.rising).astype(int)

    def scores_of(self, rule: ThresholdRule) -> np.ndarray:
        names = [scorer.name for scorer in self.scoring.scorers]
        return self.scores.values[:, names.index(rule.score)]

    def at_prevalence(self, weights: np.ndarray) -> np.ndarray:
        """The rows' weights, with the classes in the stated proportion if there is one."""
        prevalence, y = self.scoring.settings.prevalence, self.scores.y
        if prevalence is None:
            return weights
        return weights * ([1 - prevalence, prevalence] / np.bincount(y, weights))[y]

    def worth(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """How many separate cases of each class these rows are worth (Kish's effective size)."""
        y, classes = self.scores.y[rows], len(self.scoring.classes)
        sums = np.bincount(y, weights, classes)
        if self.scoring.settings.counts:
            return sums
        return np.nan_to_num(share(sums**2, np.bincount(y, weights**2, classes)))

    def model(self, rule: Rule) -> Pipeline | None:
        """A plain scikit-learn classifier that follows the rule, unless scores are the owner's.

        It takes the table's feature columns, and predicts 1 or 0, or the classes' names.
        """
        if self.scoring.model is None:
            return None
        tidier, tidy = self._tidied
        if isinstance(rule, WeightedFitRule):
            classifier = self._weighted_model(rule)
        elif isinstance(rule, GainRule):
            gains, names = np.array(rule.matrix), np.array(self.scoring.classes, dtype=object)
            classifier = candidates.reweighted(self._calibrated, gains, names, tidy)
        else:
            classifier = FixedThresholdClassifier(
                FrozenEstimator(self._calibrated),
                threshold=float(np.clip(rule.threshold, -1, 2)),
                response_method="predict_proba",
            ).fit(tidy.iloc[[0, 0]], [0, 1])
        return Pipeline([("tidy", tidier), ("classify", classifier)])

    @cached_property
    def _tidied(self) -> tuple[Any, pd.DataFrame]:
        columns = self.scoring.features
        return tidying.tidied(columns, tidying.typed(self.cells().iloc[self.scores.rows], columns))

    @cached_property
    def _calibrated(self) -> Any:
        choice, scores, rows = self.scoring.model, self.scores, self.scores.training > 0
        assert choice is not None
        tidy = self._tidied[1][rows]
        model = candidates.new_model(choice.name, tidy, self.scoring.settings.seed)
        model = candidates.fit(model, tidy, scores.y[rows], scores.training[rows])
        return candidates.calibrated(model, choice.calibration, tidy)

    @cached_property
    def _weights(self) -> np.ndarray:
        """The training rows' weights at the stated prevalence, with a mean of one."""
        weights = self.at_prevalence(self.scores.training)
        return weights / weights[weights > 0].mean()

    def _fit_weighted(self, rule: WeightedFitRule) -> Pipeline:
        rows = self.scores.training > 0
        tidy, y, weights = self._tidied[1][rows], self.scores.y[rows], self._weights[rows]
        return fit_at(candidates.linear_pipeline(tidy, rule.loss), tidy, y, weights, rule.delta)
