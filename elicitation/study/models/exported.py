"""A model with its rule, as one plain scikit-learn classifier that takes the table's columns.

Nothing of ours goes into one, so that it loads where whichmetric is not installed.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures
from sklearn.svm import LinearSVC
from sklearn.utils import check_array

from elicitation.study.models.refits import Refits
from metrics.decisions.costs import TIE


def after_tidying(refits: Refits, classifier: Any) -> Pipeline:
    return Pipeline([("tidy", refits.tidier), ("classify", classifier)])


def with_threshold(refits: Refits, threshold: float) -> Pipeline:
    """Predicts 1 from this chance up. `predict_proba` gives the chances."""
    classifier = FixedThresholdClassifier(
        FrozenEstimator(refits.calibrated),
        threshold=float(np.clip(threshold, -1, 2)),
        response_method="predict_proba",
    )
    return after_tidying(refits, classifier.fit(refits.tidy.iloc[[0, 0]], [0, 1]))


def with_gains(refits: Refits, gains: np.ndarray, classes: Sequence[str]) -> Pipeline:
    """Predicts the class with the highest expected gain. `transform` gives the chances."""
    names = np.array(classes, dtype=object)
    order = np.argsort(names)  # as scikit-learn keeps classes
    head = _highest_of(gains.T[order], np.arange(len(names)))
    head.intercept_ = -order * TIE * np.abs(gains).max() / len(names)  # The first wins a tie.
    stack = StackingClassifier(
        [("model", refits.calibrated)],
        FrozenEstimator(head),
        cv="prefit",
        stack_method="predict_proba",
    )
    return after_tidying(refits, stack.fit(refits.tidy.iloc[[0] * len(names)], names))


def with_costs(
    refits: Refits, costs: np.ndarray, amounts: Sequence[str], actions: Sequence[Any]
) -> Pipeline:
    """Predicts the action of least expected cost, and the first of equals.

    `costs` is indexed `[measure, true, action]`, where measure 0 is for a case and each further
    one for a unit of a column in `amounts`. The step "inputs" gives the two chances first.
    """
    chances = make_pipeline(refits.tidier, FunctionTransformer(refits.calibrated.predict_proba))
    usable = partial(check_array, ensure_non_negative=True, input_name="the amounts")
    readers = [
        (f"amount_{place}", make_pipeline(refits.tidier_of(name), FunctionTransformer(usable)))
        for place, name in enumerate(amounts)
    ]
    inputs = FeatureUnion([("chances", chances), *readers])

    # An expected cost is linear in the products of a chance and an amount.
    width = 2 + len(amounts)
    products = PolynomialFeatures(interaction_only=True).fit(np.zeros((1, width)))
    terms = [tuple(np.flatnonzero(powers)) for powers in products.powers_]
    gains = np.zeros((len(actions), len(terms)))
    for measure, true in np.ndindex(costs.shape[:2]):
        term = (true,) if measure == 0 else (true, 1 + measure)
        gains[:, terms.index(term)] = -costs[measure, true]
    head = _highest_of(gains, np.array(actions))
    return Pipeline([("inputs", inputs), ("products", products), ("classify", head)])


def _highest_of(weights: np.ndarray, labels: np.ndarray) -> LinearSVC:
    """Names the row of weights with the highest product. It claims to give no chances."""
    head = LinearSVC()
    head.classes_, head.coef_, head.intercept_ = labels, weights, np.zeros(len(labels))
    return head
