"""Score the training rows out of fold with each candidate, and blend them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from elicitation.study.data.settings import Settings
from elicitation.study.data.splits import Fold
from elicitation.study.models import candidates
from elicitation.study.models.scored import ModelChoice

Progress = Callable[[float, str], None]
"""Called with the share of the work that is done, and what is being done now."""
_LEAST_SHARE = 0.05


class Logits(NamedTuple):
    """One candidate's logits for each row and class. The two parts are as in `Chosen`."""

    unseen: np.ndarray
    final: np.ndarray


@dataclass(frozen=True, eq=False)
class Chosen:
    """The blend of the candidates, and the probabilities that it gives each row.

    `final` comes from the fit on all training rows. `unseen` comes from a fit that never saw the
    row, and is NaN for a training row that no fold scores.
    """

    model: ModelChoice
    unseen: np.ndarray
    final: np.ndarray


def choose_model(
    tidy: pd.DataFrame,
    y: np.ndarray,
    training: np.ndarray,
    folds: Sequence[Fold],
    settings: Settings,
    progress: Progress,
) -> Chosen:
    """`training` is each row's weight in the fit, and 0 for a row that is held out."""
    names = candidates.to_try(tidy) if settings.model == "best" else [settings.model]
    if settings.method != "plugin":  # The questions must show what a linear model can reach.
        names = ["logistic"]
    seen, scored = np.flatnonzero(training), np.concatenate([rows for _, rows in folds])
    jobs = [*folds, (seen, np.arange(len(y)))]
    tried = {}
    for i, name in enumerate(names):
        model = candidates.new_model(name, tidy.iloc[seen], settings.seed)
        workers = effective_n_jobs(None) if tidy.size < 50_000 else max(effective_n_jobs(None), 2)
        calls = (delayed(score_fold)(model, tidy, y, training, fold) for fold in jobs)
        results = []
        for result in Parallel(workers, prefer="threads", return_as="generator")(calls):
            results.append(result)
            share = (i + len(results) / len(jobs)) / len(names)
            progress(0.05 + 0.9 * share, f"Trying {candidates.MODEL_NAMES[name]}")
        final = results.pop()
        unseen = np.where(training[:, None] > 0, np.nan, final)
        unseen[scored] = np.concatenate(results)
        tried[name] = Logits(unseen, final)
    return blend(tried, y, training, settings.prevalence)


def score_fold(
    model: Pipeline, tidy: pd.DataFrame, y: np.ndarray, weights: np.ndarray, fold: Fold
) -> np.ndarray:
    rows, scored = fold
    fitted = candidates.fit(model, tidy.iloc[rows], y[rows], weights[rows])
    return candidates.logits_of(fitted, tidy.iloc[scored], y.max() + 1)


def blend(
    tried: Mapping[str, Logits], y: np.ndarray, training: np.ndarray, prevalence: float | None
) -> Chosen:
    """The weighted mean of the candidates' logits that has the least log loss out of fold."""
    any_unseen = next(iter(tried.values())).unseen
    scored = (training > 0) & ~np.isnan(any_unseen[:, 0])
    y, weights = y[scored], training[scored]
    unseen = {name: logits.unseen[scored] for name, logits in tried.items()}
    losses = {name: candidates.calibrate(each, y, weights)[1] for name, each in unseen.items()}
    shares = _shares(unseen, y, weights) or {min(losses, key=losses.__getitem__): 1.0}

    def mean(parts: Sequence[np.ndarray]) -> np.ndarray:
        return np.average(parts, axis=0, weights=list(shares.values()))

    blended = Logits(*map(mean, zip(*(tried[name] for name in shares), strict=True)))
    calibration, _ = candidates.calibrate(blended.unseen[scored], y, weights)
    if prevalence:
        found = np.bincount(y, weights) / weights.sum()
        calibration = calibration.shifted(np.log([1 - prevalence, prevalence] / found))
    choice = ModelChoice(max(shares, key=shares.__getitem__), calibration, losses, shares)
    return Chosen(choice, *map(calibration, blended))


def _shares(
    unseen: Mapping[str, np.ndarray], y: np.ndarray, weights: np.ndarray
) -> dict[str, float]:
    """Each candidate's share of the blend, without those that add next to nothing."""
    slopes = candidates.fit_slopes(np.array(list(unseen.values())), y, weights)[0]
    kept = {n: s for n, s in zip(unseen, slopes, strict=True) if s > _LEAST_SHARE * slopes.sum()}
    return {name: float(slope / sum(kept.values())) for name, slope in kept.items()}
