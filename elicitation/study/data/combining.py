"""Whether several of the owner's scores rank the cases better together than the best does alone."""

import numpy as np
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from elicitation.errors import Notice
from elicitation.study.data import splits
from elicitation.study.data.cases import Cases
from elicitation.tables import quoted

_CASES_A_CLASS, _LEAST_GAIN, _STANDARD_ERRORS = 5000, 0.01, 2.5


def one_score_is_used(scores: int) -> str:
    return (
        f"A rule uses one of the {scores} scores, the best for its costs. It does not combine them."
    )


def about_combining(cases: Cases, split: splits.Split) -> list[Notice]:
    """Return a warning if a cross-validated combination has a clearly larger AUC."""
    rng = np.random.default_rng(cases.settings.seed)
    rows = _sample(cases, split, rng)
    y, ranks = cases.y[rows], rankdata(cases.scores[rows], axis=0) / len(rows)
    units = np.arange(len(rows)) if cases.groups is None else cases.groups[rows]
    folds = splits.at_random(y, units, np.arange(len(rows)), splits.FOLDS, rng)
    if len(splits.usable(folds, y)) < splits.FOLDS:
        return []
    model = make_pipeline(SplineTransformer(), LogisticRegression(max_iter=1000))
    combined = cross_val_predict(model, ranks, y, cv=folds, method="decision_function")

    together, alone = _placements(combined, y), [_placements(column, y) for column in ranks.T]
    best = int(np.argmax([each[y == 1].mean() for each in alone]))
    gain = together - alone[best]
    noise = np.sqrt(sum(gain[y == label].var() / (y == label).sum() for label in (0, 1)))
    if gain[y == 1].mean() < max(_LEAST_GAIN, _STANDARD_ERRORS * noise):
        return []
    text = (
        f"Combined, the {len(alone)} scores do clearly better than any one: their cross-validated "
        f"AUC is {together[y == 1].mean():.2f}, against {alone[best][y == 1].mean():.2f} for "
        f"{quoted(cases.settings.scores[best])}. To combine them, name no scores, so that a model "
        "is fitted on them."
    )
    return [Notice(text, "scores")]


def _sample(cases: Cases, split: splits.Split, rng: np.random.Generator) -> np.ndarray:
    """Draw training rows from each class. A row that counts many cases may be drawn many times."""
    counts = split.training if cases.settings.counts else split.training > 0
    share_drawn = np.minimum(1, _CASES_A_CLASS / np.bincount(cases.y, counts))
    drawn = rng.binomial(counts.astype(np.int64), share_drawn[cases.y])
    return np.repeat(np.arange(len(counts)), drawn)


def _placements(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the share of the other class that each case is ranked rightly against.

    Its mean over either class is the AUC, and its variances give DeLong's standard error.
    """
    below = rankdata(scores)
    for label in (0, 1):
        member = y == label
        below[member] = (below[member] - rankdata(scores[member])) / (~member).sum()
    return np.where(y == 1, below, 1 - below)
