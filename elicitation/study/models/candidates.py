"""The models that are tried: how each is made, fitted, calibrated and wrapped for export."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from elicitation.study.data.settings import Settings
from elicitation.study.models import features
from elicitation.study.models.parallel import one_thread
from metrics.decisions.confidence import effective_size
from metrics.estimators.base import Rows
from metrics.estimators.weighted_erm import Loss, fit_with_weights, linear_model

MODEL_NAMES = {
    "logistic": "logistic regression",
    "splines": "logistic regression on splines",
    "boosting": "gradient boosting",
}
_MOST_CELLS_FOR_SPLINES = 150_000
"""Beyond this, splines take long, and boosting has the rows to find the curves itself."""
_LOGIT_OF_AN_UNSEEN_CLASS = -10.0
_KNOTS, _FAR, _LEAST_SLOPE = (0.15, 0.35, 0.55, 0.75, 0.9), 1000, 0.02
_CLEAR_GAIN = 10
"""In log likelihood. By chance, a broken line gains so much about once in a thousand times."""
_BINNED_ROWS, _ENOUGH_TO_BE_BINNED = 200_000, 20


@dataclass(frozen=True)
class Calibration:
    """Probabilities are softmax(slope × logits + intercepts). For two classes, Platt's scaling.

    Their log odds may first be mapped by a rising broken line through the points in `knots`.
    """

    slope: float
    intercepts: tuple[float, ...]
    knots: tuple[tuple[float, float], ...] = ()

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        if self.knots:
            logits = np.interp(np.diff(logits), *np.transpose(self.knots)) * [0, 1]
        return softmax(self.slope * logits + self.intercepts, axis=1)

    def shifted(self, by: Sequence[float]) -> "Calibration":
        return replace(self, intercepts=tuple(np.add(self.intercepts, by).tolist()))


def calibrate(logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[Calibration, float]:
    """The calibration with the least log loss, and that loss."""
    slopes, intercepts, loss = fit_slopes(logits[None], y, weights, least=1e-3)
    return Calibration(float(slopes[0]), tuple(intercepts.tolist())), loss


def calibrate_flexibly(logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Calibration:
    """As `calibrate`, but two classes get a broken line where it clearly beats a straight one.

    A model that lacks the right form, as a linear one often does, errs as no slope can mend.
    """
    straight, straight_loss = calibrate(logits, y, weights)
    if logits.shape[1] != 2:
        return straight
    log_odds, balanced = np.diff(logits), weights / np.bincount(y, weights)[y]
    inner = np.quantile(log_odds[:, 0], _KNOTS, weights=balanced, method="inverted_cdf")
    edges = np.unique(np.clip([-_FAR, *inner, _FAR], -_FAR, _FAR))
    pieces = np.array([log_odds.clip(*piece) for piece in pairwise(edges)])
    pieces -= pieces.mean(axis=1, keepdims=True)
    slopes, intercepts, loss = fit_slopes(pieces * [0, 1], y, weights, _LEAST_SLOPE)
    if (straight_loss - loss) * effective_size(weights) < _CLEAR_GAIN:
        return straight
    heights = np.append(0, np.cumsum(slopes * np.diff(edges)))
    heights -= np.interp(log_odds, edges, heights).mean()
    knots = tuple(zip(edges.tolist(), heights.tolist(), strict=True))
    return Calibration(1.0, tuple(intercepts.tolist()), knots)


def fit_slopes(
    logits: np.ndarray, y: np.ndarray, weights: np.ndarray, least: float = 0
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return each model's slope, the intercepts and the log loss, for `[model, row, class]`."""
    (models, _, classes), shares = logits.shape, weights / weights.sum()
    # Platt's softened targets keep the slope finite when the classes do not overlap.
    doubt = 1 / (np.bincount(y, minlength=classes) + 2)[y, None]
    targets = np.where(np.eye(classes, dtype=bool)[y], 1 - doubt, doubt / (classes - 1))

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_softmax(np.tensordot(x[:models], logits, 1) + x[models:], axis=1)
        error = (np.exp(log_p) - targets) * shares[:, None]
        gradient = np.append(np.tensordot(logits, error, 2), error.sum(axis=0))
        return -float(shares @ (targets * log_p).sum(axis=1)), gradient

    start = np.append(np.full(models, 1 / models), np.zeros(classes))
    bounds = [(least, 100)] * models + [(-50, 50)] * classes
    with one_thread():
        fit = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-12, "gtol": 1e-8})
    return fit.x[:models], fit.x[models:], float(fit.fun)


def to_try(tidy: pd.DataFrame) -> list[str]:
    has_splines = 0 < len(features.suited_to_splines(tidy)) * len(tidy) <= _MOST_CELLS_FOR_SPLINES
    return [name for name in MODEL_NAMES if has_splines or name != "splines"]


def linear_pipeline(
    tidy: pd.DataFrame, loss: Loss = "logistic", penalty: float = 1, splines: bool = False
) -> Pipeline:
    model = linear_model(loss).set_params(C=1 / penalty)
    return make_pipeline(features.for_linear_model(tidy, splines), model)


def new_model(name: str, tidy: pd.DataFrame, seed: int, penalty: float = 1) -> Pipeline:
    if name != "boosting":
        return linear_pipeline(tidy, penalty=penalty, splines=name == "splines")
    encoder, categories = features.for_trees(tidy, seed)
    trees = HistGradientBoostingClassifier(
        max_leaf_nodes=int(np.clip(len(tidy) / 150, 4, 31)),
        l2_regularization=3,
        max_features=0.5,
        categorical_features=categories or None,
        early_stopping=False,  # Its own validation split would ignore groups and time.
        random_state=seed,
    )
    return make_pipeline(encoder, trees)


def fit(model: Pipeline, tidy: pd.DataFrame, y: np.ndarray, weights: np.ndarray) -> Pipeline:
    if isinstance(model[-1], HistGradientBoostingClassifier):
        # It fails on a column with no value in the sample that it bins, so those become constants.
        fewest = 1 if len(tidy) <= _BINNED_ROWS else _ENOUGH_TO_BE_BINNED * len(tidy) / _BINNED_ROWS
        tidy = tidy.assign(**dict.fromkeys(tidy.columns[tidy.count() < fewest], 0.0))
    with one_thread():
        if np.ptp(weights) > 0:  # Equal weights are left out, since they slow boosting's binning.
            return fit_with_weights(model, Rows(tidy, y, weights / weights.mean()))
        model = clone(model)
        encoded = model[:-1].fit_transform(tidy, y)
        del tidy  # It is a copy of a fold's rows, and the longest step is still to come.
        model[-1].fit(encoded, y)
        return model


def new_group_model(tidy: pd.DataFrame, settings: Settings) -> Pipeline:
    name = "logistic" if settings.model == "best" else settings.model
    return new_model(name, tidy, settings.seed)


def fit_group_model(
    tidy: pd.DataFrame, member: np.ndarray, weights: np.ndarray, settings: Settings
) -> Pipeline:
    """A model of each row's group, from the rows that are in one and have some weight."""
    used = (member >= 0) & (weights > 0)
    return fit(new_group_model(tidy[used], settings), tidy[used], member[used], weights[used])


def logits_of(model: Pipeline, tidy: pd.DataFrame, classes: int) -> np.ndarray:
    with one_thread():
        raw = model.decision_function(tidy)
    logits = np.full((len(tidy), classes), _LOGIT_OF_AN_UNSEEN_CLASS)
    logits[:, model.classes_] = raw if raw.ndim == 2 else np.c_[np.zeros(len(raw)), raw]
    return logits


def calibrated(
    models: Mapping[str, Pipeline],
    shares: Mapping[str, float],
    calibration: Calibration,
    sample: pd.DataFrame,
) -> StackingClassifier:
    """Fitted models, blended and calibrated, as one classifier. It learns nothing from `sample`."""
    classes, intercepts = next(iter(models.values())).classes_, np.array(calibration.intercepts)
    slopes = calibration.slope * np.eye(len(intercepts))
    if len(intercepts) == 2:
        slopes, intercepts = slopes[1:, 1:], np.diff(intercepts)
    head = LogisticRegression()
    head.classes_, head.intercept_ = np.arange(len(classes)), intercepts
    head.coef_ = np.hstack([shares[name] * slopes for name in models])
    if calibration.knots:
        blended = features.step(np.dot, b=np.array([[shares[name]] for name in models]))
        edges, heights = np.transpose(calibration.knots)
        head.coef_ = slopes
        head = make_pipeline(blended, features.step(np.interp, xp=edges, fp=heights), head)
    stack = StackingClassifier(
        list(models.items()), FrozenEstimator(head), cv="prefit", stack_method="decision_function"
    ).set_output(transform="default")
    return features.abridged(stack.fit(sample.iloc[[0] * len(classes)], classes), models.values())
