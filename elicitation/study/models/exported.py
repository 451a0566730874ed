"""A study's models, fitted again, and joined with a rule as one plain scikit-learn classifier.

Storing a model would take a pickle, and the seed makes each the same fit as the first. Nothing of
ours goes into an exported model, so that it loads where whichmetric is not installed.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils import check_array

from elicitation.errors import refusals
from elicitation.lazy import lazy
from elicitation.study.models import candidates, tidying
from elicitation.study.models.features import outputs_of, step
from elicitation.study.models.scored import ModelChoice, ScoredTable
from metrics import ChanceCurve, RatioMetric
from metrics.decisions.decision import LEAST_PROBABILITY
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


def after_tidying(refits: Refits, classifier: Any) -> Pipeline:
    return Pipeline([("tidy", refits.tidier), ("classify", classifier)])


def with_threshold(refits: Refits, threshold: float) -> Pipeline:
    """Predicts 1 from this probability up. `predict_proba` gives the probabilities."""
    classifier = FixedThresholdClassifier(
        FrozenEstimator(refits.calibrated),
        threshold=float(np.clip(threshold, -1, 2)),
        response_method="predict_proba",
    )
    return after_tidying(refits, classifier.fit(refits.tidy.iloc[[0, 0]], [0, 1]))


def amount_step(refits: Refits, column: str) -> Pipeline:
    usable = partial(check_array, ensure_non_negative=True, input_name="the amounts")
    return make_pipeline(refits.tidier_of(column), step(usable))


def group_step(refits: Refits, inferred: bool) -> Any:
    """Gives a column for each group: a case's probability of it, or else whether it is in it."""
    if inferred:
        return make_pipeline(refits.tidier, outputs_of([refits.group_model], refits.tidy))
    return refits.group_reader


def with_prices(
    refits: Refits,
    prices: np.ndarray,
    measures: Sequence[Any],
    labels: Sequence[Any],
    any_label: ChanceCurve | None = None,
) -> Pipeline:
    """Predicts the name in `labels` of the first action of least expected cost.

    `prices` is indexed `[measure, true class, action]`. Measure 0 is for a case. With a curve for
    `any_label`, each of the outcome's labels comes next. Each further one is for a unit of a column
    that the steps in `measures` give.
    """
    classes = prices.shape[1]
    if classes > 2 and not measures and len(labels) == classes:
        return _among_classes(refits, prices[0], labels)
    if any_label:
        outputs, of_labels = _of_labels(refits, any_label), len(refits.label_models)
    else:
        possible = step(np.clip, a_min=LEAST_PROBABILITY if classes == 2 else 0, a_max=None)
        outputs, of_labels = [outputs_of([refits.calibrated], refits.tidy), possible], 0
    inputs = make_pipeline(refits.tidier, *outputs)
    if further := [(f"measure_{place}", step) for place, step in enumerate(measures, 1)]:
        inputs = FeatureUnion([("chances", inputs), *further])

    # An expected cost is linear in the products of a probability and an amount.
    products = PolynomialFeatures(interaction_only=True).set_output(transform="default")
    powers = products.fit(np.zeros((1, classes + len(prices) - 1))).powers_
    terms = [tuple(np.flatnonzero(each)) for each in powers]
    by_term = np.zeros((len(terms), len(labels)))
    for measure, true in np.ndindex(prices.shape[:2]):
        term = (true,) if measure == 0 else (true, classes + measure - 1)
        is_a_label = 0 < measure <= of_labels  # Its input is a probability already.
        by_term[terms.index(term[is_a_label:])] += prices[measure, true]
    head = _cheapest(by_term, np.array(labels))
    return Pipeline([("inputs", inputs), ("products", products), ("classify", head)])


def _of_labels(refits: Refits, any_label: ChanceCurve) -> list[Any]:
    """Steps that give the probabilities of no label and of any, and then that of each label."""
    models = refits.label_models
    positive = step(np.take, indices=list(range(1, 2 * len(models), 2)), axis=1)
    none_and_any = make_pipeline(
        step(partial(np.subtract, 1)),
        step(np.prod, axis=1, keepdims=True),
        step(partial(np.subtract, 1)),
        step(np.interp, xp=any_label.scores, fp=any_label.chances),
        step(partial(np.multiply, [-1, 1])),
        step(partial(np.add, [1, 0])),
        step(np.clip, a_min=LEAST_PROBABILITY, a_max=None),
    )
    both = make_union(none_and_any, step(np.asarray))
    return [outputs_of(models, refits.tidy), positive, both, step(np.asarray)]


def inputs_behind(model: Pipeline, frame: pd.DataFrame) -> np.ndarray:
    """Each class's probability and then each measure, in a model that `with_prices` made."""
    return np.asarray(model.named_steps.get("inputs", model).transform(frame))


def _among_classes(refits: Refits, prices: np.ndarray, labels: Sequence[str]) -> Pipeline:
    """A stack, so that `transform` gives the probabilities."""
    names = np.array(labels, dtype=object)
    in_sorted_order = np.argsort(np.argsort(names))  # A stack numbers its classes so.
    stack = StackingClassifier(
        [("model", refits.calibrated)],
        FrozenEstimator(_cheapest(prices, in_sorted_order)),
        cv="prefit",
        stack_method="predict_proba",
    ).set_output(transform="default")
    return after_tidying(refits, stack.fit(refits.tidy.iloc[[0] * len(names)], names))


def _cheapest(prices: np.ndarray, labels: np.ndarray) -> Pipeline:
    """Names the first column of `prices` whose product with a row is least."""
    one_hot = np.eye(len(labels))
    return make_pipeline(
        step(np.dot, b=prices),
        step(np.argmin, axis=1),
        step(partial(np.take, one_hot, axis=0)),
        RidgeClassifier().fit(one_hot, labels),  # It has no `predict_proba` to mislead with.
    )
