"""Signs that a study's results should not be taken at face value."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from elicitation.errors import Notice
from elicitation.study.data import leaks, splits
from elicitation.study.data.cases import Cases
from elicitation.study.data.roles import FEATURE, LEFT_OUT
from elicitation.study.data.splits import Split
from elicitation.tables import (
    Column,
    Kind,
    Table,
    named_as_identifier,
    named_as_time,
    parse,
    quoted,
)
from metrics import Boundary
from metrics.binary.boundary import Sweep

_MANY_COPIES, _FIRM, _FEW_KINDS = 0.1, 100, 20
# Stricter than for one column, since sound models of easy problems reach 0.996 and 0.96.
_NEARLY_PERFECT_AUC, _NEARLY_PERFECT_SEPARATION, _NEARLY_NO_ERROR = 0.998, 0.975, 0.02
_FAIR_SHARE_HELD_OUT, _FEW_GROUPS = (0.125, 0.5), 5
_BANDS, _BEYOND_NOISE, _FAR_IN_ODDS = 5, 3.5, 1.3


def above_chance(auc: float, positives: float, negatives: float) -> int:
    """1 if scores rank clearly better than chance, −1 if clearly worse, and otherwise 0.

    >>> above_chance(0.6, 500, 500), above_chance(0.6, 10, 500), above_chance(0.1, 50, 50)
    (1, 0, -1)
    """
    noise = math.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    return int(np.sign(auc - 0.5)) if abs(auc - 0.5) > max(2 * noise, 0.01) else 0


def about_cases(table: Table, cases: Cases, features: pd.DataFrame) -> Iterator[Notice]:
    sizes, rarest = cases.sizes, cases.rarest
    if sizes[rarest] < _FIRM and len(cases.classes) > 1:
        yield Notice(
            f"Only {sizes[rarest]:.0f} of the {sizes.sum():,.0f} {cases.counted} have "
            f"{quoted(cases.classes[rarest])} in {quoted(cases.settings.target)}, too few "
            "for a firm answer. Mind the ranges, and add cases if you can."
        )
    if cases.groups is None:
        yield from _about_identifiers(table, cases)
    if cases.groups is None and cases.features:
        yield from _about_duplicates(cases, features)
    if cases.settings.probabilities:
        yield from _about_calibration(cases)


def about_leaky_columns(cases: Cases, features: pd.DataFrame) -> Iterator[Notice]:
    if not cases.features or len(cases.classes) < 2:
        return
    sample = leaks.sample_of(cases.y)
    for column in cases.features:
        ordered = column.kind in (Kind.NUMBER, Kind.DATE)
        if leaks.gives_away(features[column.name].iloc[sample], cases.y[sample], ordered):
            yield Notice(
                f"The column {quoted(column.name)} nearly gives away "
                f"{quoted(cases.settings.target)} on its own. If it is only known afterwards, the "
                "results are too good: leave it out.",
                "ignore",
            )


def about_leaky_scores(cases: Cases, scores: np.ndarray, weights: np.ndarray) -> Iterator[Notice]:
    """Warn of a model's scores, or the owner's, if they rank the cases almost without a fault."""

    def nearly_perfect(label: int, column: int) -> bool:
        used = weights > 0
        sweep = Sweep.from_scores(cases.y[used] == label, scores[used, column], weights[used])
        separation = Boundary.from_sweep(sweep).separation
        return sweep.auc() >= _NEARLY_PERFECT_AUC or separation >= _NEARLY_PERFECT_SEPARATION

    if len(cases.classes) == 2:
        found = any(nearly_perfect(1, column) for column in range(scores.shape[1]))
    elif cases.settings.quantity and cases.truth is not None:
        outcome, forecast = cases.truth[weights > 0, 0], scores[weights > 0, 0]
        spread = np.abs(outcome - np.median(outcome)).mean()
        found = np.abs(outcome - forecast).mean() < _NEARLY_NO_ERROR * spread
    else:
        found = all(nearly_perfect(label, label) for label in np.unique(cases.y[weights > 0]))
    target = quoted(cases.settings.target)
    if found and cases.features:
        yield Notice(
            f"The model is nearly perfect, so some columns together give away {target}. If any is "
            "only known afterwards, the results are too good: leave it out.",
            "ignore",
        )
    elif found:
        yield Notice(
            f"The scores nearly give away {target}. If they were made once it was known, or by a "
            "model that was fitted on these rows, the results are too good: use scores that were "
            "made beforehand, or out of fold.",
            "scores",
        )


def _about_identifiers(table: Table, cases: Cases) -> Iterator[Notice]:
    """One person's rows on both sides of a split flatter a rule, whatever the column's role."""
    for use in cases.roles:
        column = use.column
        if use.role not in (FEATURE, LEFT_OUT) or column.name in cases.settings.ignore:
            continue
        filled = len(table.cells) - column.missing
        if _FEW_KINDS < column.distinct < filled and _looks_like_identifier(table, column):
            used = ", so it is used as a feature" * (use.role == FEATURE)
            yield Notice(
                f"The column {quoted(column.name)} looks like an identifier, but its values repeat "
                f"({column.distinct:,} different ones in {filled:,} rows){used}. If it names a "
                "person or an account, the results may be too good: make it the group column.",
                "split_by",
            )


def _looks_like_identifier(table: Table, column: Column) -> bool:
    """By its name, or because its values are of one length and end in a long run of digits."""
    if named_as_identifier(column.name):
        return True
    if column.date_format or named_as_time(column.name):
        return False
    if column.kind is Kind.IDENTIFIER:
        return True
    if column.kind not in (Kind.NUMBER, Kind.CATEGORY):
        return False
    sample = table.cells[column.name].head(1000)
    codes = parse(sample, Column(column.name, Kind.TEXT)).dropna()
    serial = codes.str.fullmatch(r"\d{7,}|[A-Za-z]+[-_ ]?\d{3,}")
    return bool(serial.all() and codes.str.len().nunique() == 1)


def _about_duplicates(cases: Cases, features: pd.DataFrame) -> Iterator[Notice]:
    hashes = pd.util.hash_pandas_object(features, index=False).to_numpy()
    outcomes = pd.DataFrame(cases.y if cases.truth is None else cases.truth)
    rows = hashes + pd.util.hash_pandas_object(outcomes, index=False).to_numpy()
    copies = len(rows) - len(pd.unique(rows))
    if copies > _MANY_COPIES * len(rows):
        yield Notice(
            f"{copies:,} of {len(rows):,} rows are duplicates: they repeat another row's features "
            f"and {quoted(cases.settings.target)}. If they are the same cases, the results are "
            "too good: remove them, or name a group column.",
            "split_by",
        )


def _about_calibration(cases: Cases) -> Iterator[Notice]:
    """Warn of each column of probabilities that is clearly not calibrated, by its worst band."""
    settings, y, weights = cases.settings, cases.y, cases.weights
    variances = weights if settings.counts else weights**2
    if settings.prevalence:
        factors = [1 - settings.prevalence, settings.prevalence] / np.bincount(y, weights)
        weights, variances = weights * factors[y], variances * factors[y] ** 2
    for i, name in enumerate(settings.scores):
        label = i if len(cases.classes) > 2 else 1
        predicted = cases.scores[:, i]
        if name in settings.reverse:
            label, predicted = 0, -predicted
        if found := _contradiction(predicted, y == label, weights, variances):
            claimed, seen = found
            yield Notice(
                f"The outcomes contradict the probabilities in {quoted(name)}: where these average "
                f"{_percent(claimed)}, {_percent(seen)} of cases have "
                f"{quoted(cases.classes[label])}. The rule trusts them all the same. To have them "
                "calibrated, do not say that they are probabilities.",
                "probabilities",
            )


def _contradiction(
    predicted: np.ndarray, happened: np.ndarray, weights: np.ndarray, variances: np.ndarray
) -> tuple[float, float] | None:
    """Return the predicted and observed rate of the band where they differ most, if it matters."""
    quantiles = np.arange(1, _BANDS) / _BANDS
    edges = np.quantile(predicted, quantiles, weights=weights, method="inverted_cdf")
    band = np.searchsorted(edges, predicted)
    worst, found = _BEYOND_NOISE, None
    for rows in (predicted >= 0, *(band == i for i in np.unique(band))):
        p, w = predicted[rows], weights[rows]
        claimed, seen = np.average(p, weights=w), np.average(happened[rows], weights=w)
        # The larger of the promised and the observed spread, so that one rare case proves nothing.
        spread = max(variances[rows] @ (p * (1 - p)), variances[rows] @ (happened[rows] - p) ** 2)
        errors = abs(seen - claimed) * w.sum() / math.sqrt(spread) if spread else 0
        odds = sorted([claimed * (1 - seen), seen * (1 - claimed)])
        if errors > worst and odds[1] > _FAR_IN_ODDS * odds[0]:
            worst, found = errors, (float(claimed), float(seen))
    return found


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.1 <= share <= 0.9 else f"{share:.1%}"


def about_split(cases: Cases, split: Split) -> Iterator[Notice]:
    settings, rows = cases.settings, len(cases.y)
    group, time = quoted(str(settings.split_by)), quoted(str(settings.time))
    held = split.held_out > 0
    used = int((held | (split.training > 0)).sum())
    if used < rows:
        yield Notice(
            f"{rows - used:,} of {rows:,} rows are not used. Their {group} has rows both before "
            f"and after the split in {time}, and can keep those of only one side."
        )
    if not (settings.split_by or settings.time):
        return
    least, most = _FAIR_SHARE_HELD_OUT
    units = len(np.unique(cases.units[held]))
    if not least <= held.sum() / used <= most:
        why = (
            f"many rows share one {time}" if settings.time else f"groups in {group} differ in size"
        )
        yield Notice(
            f"{held.sum():,} of {used:,} rows are held out, far from a quarter, because {why}. "
            "The results on them may not hold for the rest.",
            "time" if settings.time else "split_by",
        )
    elif settings.split_by and units < _FEW_GROUPS:
        yield Notice(
            f"Only {units} of the {cases.units.max() + 1:,} groups in {group} "
            f"{'is' if units == 1 else 'are'} held out, so the results may not hold for others, "
            "and their ranges are too narrow.",
            "split_by",
        )


def about_signal(
    name: str | None, signal: int, reversed_already: bool, condition: str
) -> Iterator[Notice]:
    scores = f"The scores in {quoted(name)}" if name else "The model's scores"
    if signal < 0 and name:
        end, remedy = ("high", "Do not reverse") if reversed_already else ("low", "Reverse")
        text = f"{scores} run backwards: {end} scores mean {condition}. {remedy} them."
        yield Notice(text, "reverse")
    elif signal <= 0:
        yield Notice(
            f"{scores} carry no signal: they tell the outcomes apart no better than a coin does, "
            "so there is no real trade-off to ask about. Check the outcome, or add columns or rows."
        )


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
