"""Score the training rows out of fold with each candidate, and blend them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy.special import softmax
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed

from elicitation.study.data.settings import Settings
from elicitation.study.data.splits import Fold
from elicitation.study.models import candidates
from elicitation.study.models.scored import ModelChoice
from metrics.decisions.confidence import effective_size

Progress = Callable[[float, str], None]
"""Called with the share of the work that is done, and what is being done now."""
_LEAST_SHARE, _CELLS_FOR_TWO_THREADS = 0.05, 50_000
_STRONGER_PENALTIES = 1e1, 1e2, 1e3, 1e4
_OVERFITTED_BELOW, _CLEAR_GAIN = 0.9, 4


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
    known, out_of_fold, penalty = (y[scored], training[scored]), {}, 1.0
    every_row, of_every_row = (seen, np.arange(len(y))), {}

    def logits(name: str, done: float, folds: Sequence[Fold], penalty: float) -> np.ndarray:
        model, parts = candidates.new_model(name, tidy.iloc[seen], settings.seed, penalty), []
        progress(done, doing := f"Fitting {candidates.MODEL_NAMES[name]}")
        for part in _fit_each(model, folds, tidy, y, training):
            parts.append(part)
            progress(done, doing)  # This is where a fit can be cancelled.
        return np.concatenate(parts)

    for place, name in enumerate(names):
        logits_on = partial(logits, name, 0.05 + 0.7 * place / len(names))
        if place == 0 and name != "boosting":  # Splines take the penalty of the plain model.
            penalty, out_of_fold[name] = _best_penalty(partial(logits_on, folds), *known)
        elif len(folds) == 1:  # That leaves a thread free for the final fit.
            both = logits_on([*folds, every_row], penalty)
            out_of_fold[name], of_every_row[name] = np.split(both, [len(scored)])
        else:
            out_of_fold[name] = logits_on(folds, penalty)
    choice = replace(blend(out_of_fold, *known, settings.prevalence), penalty=penalty)
    for name in choice.shares.keys() - of_every_row.keys():
        of_every_row[name] = logits(name, 0.75, [every_row], penalty)
    final = probabilities(choice, of_every_row)
    unseen = np.where(training[:, None] > 0, np.nan, final)
    unseen[scored] = probabilities(choice, out_of_fold)
    return Chosen(choice, unseen, final)


def _best_penalty(
    logits_at: Callable[[float], np.ndarray], y: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return a linear model's penalty and out-of-fold logits.

    A calibration slope well below 1 shows overfitting, and only then is a stronger penalty tried,
    so most tables need no further fit. It is kept if it clearly gains in log likelihood.
    """
    calibration, loss = candidates.calibrate(logits := logits_at(1.0), y, weights)
    best, to_beat = (1.0, logits), loss - _CLEAR_GAIN / effective_size(weights)
    for penalty in _STRONGER_PENALTIES:
        if calibration.slope >= _OVERFITTED_BELOW:
            break
        calibration, loss = candidates.calibrate(logits := logits_at(penalty), y, weights)
        if loss < to_beat:
            best, to_beat = (penalty, logits), loss
    return best


def infer_groups(
    tidy: pd.DataFrame,
    member: np.ndarray,
    training: np.ndarray,
    folds: Sequence[Fold],
    settings: Settings,
) -> np.ndarray:
    """Return each row's probability of each group: out of fold, or else by the exported model."""
    everybody, known = np.arange(len(member)), (member >= 0) & (training > 0)
    folds = [(seen[known[seen]], scored) for seen, scored in [(everybody, everybody), *folds]]
    folds = [fold for fold in folds if np.ptp(member[fold[0]]) > 0]
    model = candidates.new_group_model(tidy[known], settings)
    logits = np.empty((len(member), member.max() + 1))
    parts = _fit_each(model, folds, tidy, member, training)
    for (_, scored), part in zip(folds, parts, strict=True):
        logits[scored] = part
    return softmax(logits, axis=1)


def _fit_each(
    model: Pipeline, folds: Sequence[Fold], tidy: pd.DataFrame, y: np.ndarray, weights: np.ndarray
) -> Iterator[np.ndarray]:
    """Fit the model on each fold, side by side. Yield the logits of the rows that each scores."""
    workers = max(effective_n_jobs(None), 2 if tidy.size >= _CELLS_FOR_TWO_THREADS else 1)
    calls = (delayed(score_fold)(model, tidy, y, weights, fold) for fold in folds)
    return Parallel(workers, prefer="threads", return_as="generator")(calls)


def score_fold(
    model: Pipeline, tidy: pd.DataFrame, y: np.ndarray, weights: np.ndarray, fold: Fold
) -> np.ndarray:
    rows, scored = fold
    fitted = candidates.fit(model, tidy.iloc[rows], y[rows], weights[rows])
    pieces = np.array_split(scored, 1 + len(scored) // 20_000)  # Encoded rows take much memory.
    return np.vstack([candidates.logits_of(fitted, tidy.iloc[at], y.max() + 1) for at in pieces])


def blend(
    logits: Mapping[str, np.ndarray], y: np.ndarray, weights: np.ndarray, prevalence: float | None
) -> ModelChoice:
    """Find the weighted mean of the candidates' out-of-fold logits that has the least log loss."""
    losses = {name: candidates.calibrate(each, y, weights)[1] for name, each in logits.items()}
    slopes = candidates.fit_slopes(np.array(list(logits.values())), y, weights)[0]
    kept = {n: s for n, s in zip(logits, slopes, strict=True) if s > _LEAST_SHARE * slopes.sum()}
    kept = kept or {min(losses, key=losses.__getitem__): 1.0}
    shares = {name: float(slope / sum(kept.values())) for name, slope in kept.items()}

    calibration = candidates.calibrate_flexibly(_mean(shares, logits), y, weights)
    if prevalence:
        found = np.bincount(y, weights) / weights.sum()
        calibration = calibration.shifted(np.log([1 - prevalence, prevalence] / found))
    return ModelChoice(max(shares, key=shares.__getitem__), calibration, losses, shares)


def probabilities(choice: ModelChoice, logits: Mapping[str, np.ndarray]) -> np.ndarray:
    return choice.calibration(_mean(choice.shares, logits))


def _mean(shares: Mapping[str, float], logits: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.average([logits[name] for name in shares], axis=0, weights=list(shares.values()))
