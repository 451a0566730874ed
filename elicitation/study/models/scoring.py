"""The road from a table to its scores and boundaries."""

import itertools
from collections.abc import Callable
from importlib.metadata import version

import numpy as np
import pandas as pd

from elicitation import __version__
from elicitation.errors import Notice
from elicitation.study.data import cautions, splits
from elicitation.study.data.cases import Cases, examine
from elicitation.study.data.settings import Settings
from elicitation.study.models import candidates, tidying
from elicitation.study.models.dataset import Dataset
from elicitation.study.models.scored import (
    DataSummary,
    ModelChoice,
    ScoredRows,
    ScoreSource,
    TradeOff,
)
from elicitation.tables import Table, quoted
from metrics import Boundary
from metrics.sweep import Sweep

_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")

Progress = Callable[[float, str], None]
"""Told the share of the work that is done, and what is being done now."""


def score_table(
    table: Table, settings: Settings, file_name: str = "", progress: Progress = lambda *_: None
) -> Dataset:
    progress(0, "Checking the columns")
    cases = examine(table, settings)
    settings, split = cases.settings, splits.hold_out(cases)
    frame = tidying.typed(table.cells.iloc[cases.rows], cases.features)
    warnings = [*cases.guesses, *cautions.about_cases(cases, frame)]
    warnings += cautions.about_split(cases, split)
    values, model, weighted_split = cases.scores, None, np.zeros(len(cases.y), dtype=np.int8)
    if cases.features:
        tidy, folds = tidying.tidied(cases.features, frame)[1], splits.folds(cases, split)
        del frame
        values, model = _model_scores(cases, tidy, split, folds, progress)
        weighted_split[folds[-1][0]], weighted_split[folds[-1][1]] = 1, 2
    progress(0.97, "Drawing the boundary")
    tuning = np.where(np.isnan(values[:, 0]), 0, split.training)
    units = np.arange(len(cases.y)) if cases.groups is None else cases.groups
    scores = ScoredRows(
        cases.rows, cases.y, values, split.training, tuning, split.held_out, units, weighted_split
    )
    scorers: tuple[ScoreSource, ...] = ()
    if len(cases.classes) > 2:
        legs = _class_legs(cases, scores, warnings)
    else:
        scorers = _scorers(cases, scores, warnings)
        best = max(scorers, key=lambda scorer: scorer.auc)
        legs = (TradeOff(1, 0, best.boundary),) if best.signal > 0 else ()
    scoring = DataSummary(
        settings=settings,
        file_name=file_name,
        fingerprint=table.fingerprint,
        layout=table.layout,
        uses=cases.uses,
        classes=cases.classes,
        class_rows=tuple(np.bincount(cases.y).tolist()),
        rows_dropped=len(table.cells) - len(cases.y),
        split=split.description,
        model=model,
        scorers=scorers,
        legs=legs,
        notes=_notices(*table.notes),
        warnings=_notices(*cases.notes, *warnings),
        versions={"whichmetric": __version__} | {name: version(name) for name in _LIBRARIES},
    )
    return Dataset(scoring, scores, lambda: table.cells)


def _notices(*said: Notice | str) -> tuple[Notice, ...]:
    return tuple(each if isinstance(each, Notice) else Notice(each) for each in said)


def _model_scores(
    cases: Cases,
    tidy: pd.DataFrame,
    split: splits.Split,
    folds: list[splits.Fold],
    progress: Progress,
) -> tuple[np.ndarray, ModelChoice]:
    """Score the training rows out of fold with each model, and keep the better one."""
    settings, y = cases.settings, cases.y
    names = list(candidates.MODEL_NAMES) if settings.model == "best" else [settings.model]
    if settings.method != "plugin":  # The questions must show what a linear model can reach.
        names = ["logistic"]
    training, held = np.flatnonzero(split.training), np.flatnonzero(split.held_out)
    scored = np.concatenate([rows for _, rows in folds])
    steps = iter(np.linspace(0.05, 0.95, len(names) * (len(folds) + 2)).tolist())

    def cross_fit(name: str) -> tuple[np.ndarray, candidates.Calibration, float]:
        done = itertools.count()

        def report() -> None:
            fits = f"{next(done)} of {len(folds) + 1} fits"
            progress(next(steps), f"Trying {candidates.MODEL_NAMES[name]}: {fits}")

        report()
        model = candidates.new_model(name, tidy.iloc[training], settings.seed)
        # The last "fold" is the model that gets exported, which scores the held-out rows.
        jobs = [*folds, (training, held)]
        logits = candidates.out_of_fold(model, tidy, y, cases.weights, jobs, report)
        return logits, *candidates.calibrate(logits[scored], y[scored], cases.weights[scored])

    tried = {name: cross_fit(name) for name in names}
    losses = {name: loss for name, (_, _, loss) in tried.items()}
    best = min(losses, key=losses.__getitem__)
    logits, calibration, _ = tried[best]
    if settings.prevalence:
        found = np.bincount(y[scored], cases.weights[scored]) / cases.weights[scored].sum()
        calibration = calibration.shifted(
            np.log([1 - settings.prevalence, settings.prevalence] / found)
        )
    probabilities = calibration(logits)
    values = probabilities[:, 1:] if len(cases.classes) == 2 else probabilities
    return values, ModelChoice(best, calibration, losses)


def _judge(
    cases: Cases, y: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> tuple[Boundary, float, int]:
    """The boundary of some scores, their AUC, and whether that is above or below chance."""
    sweep, used = Sweep.from_scores(y, values, weights), weights > 0
    sizes = np.bincount(y[used], weights[used] if cases.settings.counts else None)
    auc = sweep.auc()
    return Boundary.from_sweep(sweep), auc, cautions.above_chance(auc, *sizes.tolist())


def _scorers(cases: Cases, scores: ScoredRows, warnings: list[str]) -> tuple[ScoreSource, ...]:
    settings, found = cases.settings, []
    names: tuple[str | None, ...] = settings.scores or (None,)
    for name, values in zip(names, scores.values.T, strict=True):
        boundary, auc, signal = _judge(cases, scores.y, values, scores.tuning)
        if settings.prevalence:
            boundary = boundary.at_prevalence(settings.prevalence)
        found.append(ScoreSource(name, boundary, auc, signal))
        condition = quoted(cases.classes[1])
        warnings += cautions.about_signal(name, signal, name in settings.reverse, condition)
    return tuple(found)


def _class_legs(cases: Cases, scores: ScoredRows, warnings: list[str]) -> tuple[TradeOff, ...]:
    """A two-class boundary for each class against the commonest one.

    It re-decides the cases that the model gives to either of the two, which leaves the other
    classes as they were. Where those cases are too few, it re-decides all cases of the two.
    """
    y, p, weights = (a[scores.tuning > 0] for a in (scores.y, scores.values, scores.tuning))
    reference, likeliest, legs = int(np.bincount(y, weights).argmax()), p.argmax(axis=1), []
    for label in (label for label in range(len(cases.classes)) if label != reference):
        theirs = np.isin(y, (label, reference))
        share = (p[:, label] + 1e-300) / (p[:, label] + p[:, reference] + 2e-300)
        for rows in (theirs & np.isin(likeliest, (label, reference)), theirs):
            member = (y[rows] == label).astype(int)
            if 0 < member.sum() < len(member):
                boundary, _, signal = _judge(cases, member, share[rows], weights[rows])
                if signal > 0:
                    legs.append(TradeOff(label, reference, boundary))
                    break
        else:
            one, other = (quoted(cases.classes[i]) for i in (label, reference))
            warnings.append(
                f"The model finds no signal that tells {one} from {other}, so nobody is asked "
                "about it, and missing either costs the same. You can set its cost under What if."
            )
    return tuple(legs)
