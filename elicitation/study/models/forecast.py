"""A fitted forecast of a quantity, with a second model of how far off it is likely to be.

As for a classifier, no step is a function of ours, so an exported model loads without whichmetric.
"""

import re
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.pipeline import Pipeline, make_pipeline, make_union

from elicitation.study.data import splits
from elicitation.study.data.cases import Cases
from elicitation.study.data.settings import Settings
from elicitation.study.models import candidates, features
from elicitation.study.models.choice import Chosen, Progress
from elicitation.study.models.exported import Refits
from elicitation.study.models.features import step
from elicitation.study.models.parallel import one_thread
from elicitation.study.models.scored import ModelChoice

NAMES = {
    "linear": "linear regression",
    "curves": "regression on splines",
    "shallow": "gradient boosting of small trees",
    "boosting": "gradient boosting",
}
_LEAST_SHARE, _YEAR = 0.05, 366


def choose_forecast(
    tidy: pd.DataFrame,
    cases: Cases,
    training: np.ndarray,
    folds: Sequence[splits.Fold],
    progress: Progress,
) -> Chosen:
    """Blend the candidates out of fold. Each row gets a forecast and its expected error."""
    assert cases.truth is not None
    outcome, seed, held_out = cases.truth[:, 0], cases.settings.seed, np.flatnonzero(training == 0)

    def unseen(name: str, target: np.ndarray, folds: Sequence[splits.Fold], rows: Any) -> Any:
        found = np.full(len(target), np.nan)
        for seen, scored in [*folds, (rows, held_out)]:
            model = _fit(name, tidy.iloc[seen], target[seen], training[seen], cases.settings)
            with one_thread():
                found[scored] = model.predict(tidy.iloc[scored])
        return found

    each = np.empty((len(outcome), len(NAMES)))
    for place, name in enumerate(NAMES):
        progress(0.05 + 0.2 * place, f"Fitting {NAMES[name]}")
        each[:, place] = unseen(name, outcome, folds, np.flatnonzero(training))
    tuning = np.flatnonzero(training * ~np.isnan(each[:, 0]))
    shares = _blend(each[tuning] - outcome[tuning, None], training[tuning])
    forecasts = (each @ shares).clip(_least(outcome))

    progress(0.8, "Fitting the size of the errors")
    parts = splits.at_random(
        cases.y, cases.units, tuning, splits.FOLDS, np.random.default_rng(seed)
    )
    parts = splits.usable(parts, cases.y) or [(tuning, tuning)]
    both = np.c_[forecasts, unseen("error", np.abs(outcome - forecasts), parts, tuning)]
    blend = {name: share for name, share in zip(NAMES, shares.tolist(), strict=True) if share}
    as_it_is = candidates.Calibration(1.0, (0.0,))
    return Chosen(ModelChoice(max(blend, key=blend.__getitem__), as_it_is, {}, blend), both, both)


def forecaster(refits: Refits) -> Pipeline:
    """Fit the same models again, as one step from a table to a forecast and its expected error."""
    summary, scored = refits.table.summary, refits.table.scored
    assert summary.model is not None and scored.truth is not None
    outcome, shares = scored.truth[:, 0], summary.model.shares

    def columns(names: Iterable[str], target: np.ndarray, weights: np.ndarray) -> Any:
        used, settings = weights > 0, summary.settings
        models = [_fit(n, refits.tidy[used], target[used], weights[used], settings) for n in names]
        return features.outputs_of(models, refits.tidy)

    forecast = make_pipeline(
        columns(shares, outcome, scored.training),
        step(np.dot, b=np.c_[list(shares.values())]),
        step(np.clip, a_min=_least(outcome), a_max=None),
    )
    error = columns(["error"], np.abs(outcome - scored.values[:, 0]), scored.tuning)
    return make_pipeline(refits.tidier, make_union(forecast, error))


def _blend(errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the shares, which add up to 1, that give the least squared error."""
    scaled = errors * np.sqrt(weights)[:, None]
    scaled /= np.linalg.norm(scaled) or 1
    # With a row that asks for a sum of 1, the solution is the best such one, up to a factor.
    shares = nnls(np.vstack([scaled, np.ones(len(NAMES))]), np.append(0 * weights, 1))[0]
    shares *= shares > _LEAST_SHARE * shares.sum()
    return shares / shares.sum()


def _least(outcome: np.ndarray) -> float:
    return 0 if outcome.min() >= 0 else -np.inf


def _short_clocks(tidy: pd.DataFrame, time: str | None, years: int) -> list[str]:
    """Return the columns that count the days, if they span fewer than so many years."""
    clocks = tidy.filter(regex=rf"^number_\d+__(days__.*|{re.escape(time or '')})$")
    spans = clocks.max() - clocks.min()
    return [name for name in clocks if 0 < spans[name] < years * (_YEAR - 1)]


def _calendars(tidy: pd.DataFrame, clocks: list[str]) -> list[str]:
    """Return the columns, such as the month, that count up with a clock and start again each year.

    Until they have come round, they only repeat the trend. A model would carry that on, and then
    turn it upside down at New Year.
    """
    found = []
    for clock in clocks:
        numbers = tidy.filter(regex="^number").dropna(subset=clock).sort_values(clock)
        values, steps = numbers.to_numpy(), np.diff(numbers, axis=0)
        is_count = np.isin(values, range(_YEAR + 1)).all(axis=0) & (values.max(axis=0) > 1)
        keeps_pace = (steps <= np.diff(numbers[clock]).clip(1)[:, None]).all(axis=0)
        found += list(numbers.columns[is_count & keeps_pace & ((steps < 0).sum(axis=0) <= 2)])
    return [name for name in found if name not in clocks]


def _held_at_last(tidy: pd.DataFrame, clocks: list[str]) -> Any:
    """A step that stops the clocks at the latest of these rows."""
    steps = {x: [itemgetter(x), methodcaller("clip", upper=tidy[x].max())] for x in clocks}
    stopped = {name: partial(reduce, pd.DataFrame.pipe, each) for name, each in steps.items()}
    return step(methodcaller("assign", **stopped))


def _fit(
    name: str, tidy: pd.DataFrame, target: np.ndarray, weights: np.ndarray, settings: Settings
) -> Any:
    """Fit one candidate.

    A regression needs two years to tell a trend from a season. With less, only "linear" carries
    the trend on, and the others keep to the latest level, so that the blend can weigh the two.
    Trees carry nothing on, so they may use the calendar after one year.
    """
    is_positive, seed = target.min() >= 0 < target.max(), settings.seed
    is_regression = name in ("linear", "curves")
    clocks = _short_clocks(tidy, settings.time, years=2 if is_regression else 1)
    tidy = tidy.drop(columns=_calendars(tidy, clocks))
    if is_regression:
        splines = name == "curves" and not clocks and "splines" in candidates.to_try(tidy)
        model = Ridge()
        if name == "curves" and is_positive:
            size = target.mean()  # The loss grows with it, so the penalty and the tolerance do too.
            model = PoissonRegressor(alpha=size / len(target) / 10, tol=size / 10_000, max_iter=500)
        steps = [_held_at_last(tidy, clocks)] if name == "curves" and clocks else []
        steps += [features.for_linear_model(tidy, splines), model]
        return candidates.fit(make_pipeline(*steps), tidy, target, weights)
    encoder, categories = features.for_trees(tidy, seed)
    encoder.set_params(many__target_type="continuous")  # Whole numbers would pass for classes.
    trees = HistGradientBoostingRegressor(
        loss="poisson" if is_positive else "squared_error",
        max_iter=60 if name == "error" else 150,
        max_leaf_nodes=31 if name == "boosting" else int(np.clip(len(tidy) / 600, 4, 31)),
        max_features=0.5,
        categorical_features=categories or None,
        early_stopping=False,  # Its own validation split would ignore groups and time.
        random_state=seed,
    )
    return candidates.fit(make_pipeline(encoder, trees), tidy, target, weights)
