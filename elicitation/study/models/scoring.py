"""Split a table, score its rows, and find the feasible set of each source of scores."""

from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd

from elicitation import __version__
from elicitation.errors import Notice
from elicitation.study.data import cautions, splits
from elicitation.study.data.cases import Cases, examine
from elicitation.study.data.combining import about_combining, one_score_is_used
from elicitation.study.data.groups import groups_of
from elicitation.study.data.settings import Settings
from elicitation.study.models import tidying
from elicitation.study.models.choice import Chosen, Progress, choose_model, infer_groups
from elicitation.study.models.forecast import choose_forecast
from elicitation.study.models.scored import (
    DataSummary,
    ModelChoice,
    ScoredRows,
    ScoredTable,
    ScoreSource,
)
from elicitation.tables import Table, quoted
from metrics import Boundary
from metrics.binary.sweep import Sweep

_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")


def score_table(
    table: Table, settings: Settings, file_name: str = "", progress: Progress = lambda *_: None
) -> ScoredTable:
    progress(0, "Checking the columns")
    cases = examine(table, splits.with_time_found(table, settings))
    settings, split = cases.settings, splits.hold_out(cases)
    frame = tidying.typed(table.cells.iloc[cases.rows], cases.features)
    warnings, notes = [*cases.warnings, *cautions.about_split(cases, split)], list(table.notes)
    leaks = [list(cautions.about_leaky_columns(part, frame)) for part in cases.parts]
    for part in cases.parts:
        warnings += cautions.about_cases(table, part, frame)
    groups = groups_of(table, cases, split.training)
    order = splits.time_order(table, settings, cases.rows, cases.truth, cases.scores)
    scores = replace(_own_scores(cases, split), member=groups.member, order=order)
    models: list[ModelChoice] = []
    if cases.features:
        tidy = tidying.tidied(cases.features, frame)[1]
        del frame
        scores, models = _scored_by_models(scores, cases, split, tidy, progress)
        if groups.names:
            progress(0.95, "Inferring the groups")
            groups = groups_of(table, cases, scores.tuning)  # With a time column, fewer rows tune.
            folds = splits.folds(cases, split)
            assert groups.member is not None
            inferred = infer_groups(tidy, groups.member, scores.training, folds, settings)
            scores = replace(scores, member=groups.member, inferred=inferred)
    warnings += groups.warnings

    progress(0.97, "Drawing the boundary")
    by_part, is_binary = np.hsplit(scores.values, len(cases.parts)), len(cases.classes) == 2
    for part, values, leaky in zip(cases.parts, by_part, leaks, strict=True):
        warnings += leaky or cautions.about_leaky_scores(part, values, scores.tuning)
        of_part = replace(scores, y=part.y, values=values)
        sources = sources_of(of_part, part.settings) if is_binary else ()
        for source in sources:
            condition = quoted(part.settings.target if settings.labels else part.classes[1])
            reverse = source.name in settings.reverse
            warnings += cautions.about_signal(source.name, source.signal, reverse, condition)
    if len(sources) > 1:
        notes.append(Notice(one_score_is_used(len(sources))))
        warnings += about_combining(cases, split)
    summary = DataSummary(
        settings=settings,
        file_name=file_name,
        fingerprint=table.fingerprint,
        layout=table.layout,
        roles=cases.roles,
        classes=cases.classes,
        class_rows=tuple(np.bincount(cases.y, minlength=len(cases.classes)).tolist()),
        rows_dropped=len(table.cells) - len(cases.y),
        split=split.description,
        model=next(iter(models), None),
        label_models=tuple(models) if settings.labels else (),
        sources=() if settings.labels else sources,
        groups=groups.names,
        notes=tuple(notes),
        warnings=tuple(dict.fromkeys(warnings)),
        versions={"whichmetric": __version__} | {name: version(name) for name in _LIBRARIES},
    )
    return ScoredTable(summary, lambda: scores, lambda: table.cells)


def _own_scores(cases: Cases, split: splits.Split) -> ScoredRows:
    """The rows with the owner's scores, if any. No model saw them, so all training rows tune."""
    return ScoredRows(
        rows=cases.rows,
        y=cases.y,
        values=cases.scores,
        training=split.training,
        tuning=split.training,
        held_out=split.held_out,
        units=cases.units,
        weighted_split=np.zeros(len(cases.y), dtype=np.int8),
        amounts=cases.amounts,
        truth=cases.truth,
    )


def _scored_by_models(
    rows: ScoredRows, cases: Cases, split: splits.Split, tidy: pd.DataFrame, progress: Progress
) -> tuple[ScoredRows, list[ModelChoice]]:
    """Fit a model for the outcome, or one for each of several labels."""
    parts, folds, each, models = cases.parts, splits.folds(cases, split), [], []
    for done, part in enumerate(parts):

        def of_all(share: float, doing: str, done: int = done) -> None:
            progress((done + share) / len(parts), doing)

        if len(part.classes) == 1:
            chosen = choose_forecast(tidy, part, split.training, folds, of_all)
        else:
            chosen = choose_model(tidy, part.y, split.training, folds, cases.settings, of_all)
        each.append(scored_by_model(rows, chosen, folds[-1]))
        models.append(chosen.model)
    if len(each) == 1:
        return each[0], models
    values = np.hstack([one.values for one in each])
    return replace(rows, values=values, tuning=each[0].tuning), models


def scored_by_model(rows: ScoredRows, chosen: Chosen, weighted_fold: splits.Fold) -> ScoredRows:
    """The same rows, with the probabilities that a model gave them without having seen them."""
    two_classes = len(chosen.model.calibration.intercepts) == 2
    values = chosen.unseen[:, 1:] if two_classes else chosen.unseen
    fitted_on, tuned_on = weighted_fold
    weighted_split = np.zeros(len(rows.y), dtype=np.int8)
    weighted_split[fitted_on], weighted_split[tuned_on] = 1, 2
    return replace(
        rows,
        values=values,
        tuning=np.where(np.isnan(values[:, 0]), 0, rows.training),
        weighted_split=weighted_split,
        final=chosen.final[:, 1] if two_classes else None,
    )


def sources_of(rows: ScoredRows, settings: Settings) -> tuple[ScoreSource, ...]:
    """What each source of scores for two classes can do on the tuning rows."""
    used, found = rows.tuning > 0, []
    sizes = np.bincount(rows.y[used], rows.tuning[used] if settings.counts else None)
    names: tuple[str | None, ...] = settings.scores or (None,)
    for name, values in zip(names, rows.values.T, strict=True):
        sweep = Sweep.from_scores(rows.y, values, rows.tuning)
        boundary, auc = Boundary.from_sweep(sweep), sweep.auc()
        if settings.prevalence:
            boundary = boundary.at_prevalence(settings.prevalence)
        found.append(ScoreSource(name, boundary, auc, cautions.above_chance(auc, *sizes.tolist())))
    return tuple(found)
