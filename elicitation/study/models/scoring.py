"""Split a table, score its rows, and find the feasible set of each source of scores."""

from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd
from scipy.special import softmax

from elicitation import __version__
from elicitation.errors import Notice
from elicitation.study.data import cautions, splits
from elicitation.study.data.cases import Cases, examine
from elicitation.study.data.combining import about_combining, one_score_is_used
from elicitation.study.data.groups import groups_of
from elicitation.study.data.settings import Settings
from elicitation.study.models import candidates, tidying
from elicitation.study.models.choice import Chosen, Progress, choose_model
from elicitation.study.models.scored import (
    DataSummary,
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
    cases = examine(table, settings)
    settings, split = cases.settings, splits.hold_out(cases)
    frame = tidying.typed(table.cells.iloc[cases.rows], cases.features)
    warnings = [
        *cases.warnings,
        *cautions.about_cases(table, cases, frame),
        *cautions.about_split(cases, split),
    ]
    leaks, notes = list(cautions.about_leaky_columns(cases, frame)), list(table.notes)
    groups = groups_of(table, cases, split.training)
    scores, model = replace(_own_scores(cases, split), member=groups.member), None
    if cases.features:
        tidy, folds = tidying.tidied(cases.features, frame)[1], splits.folds(cases, split)
        del frame
        chosen = choose_model(tidy, cases.y, split.training, folds, settings, progress)
        scores, model = scored_by_model(scores, chosen, folds[-1]), chosen.model
        if groups.names:
            progress(0.95, "Inferring the groups")
            groups = groups_of(table, cases, scores.tuning)  # With a time column, fewer rows tune.
            scores = replace(scores, member=groups.member)
            scores = replace(scores, inferred=_inferred(scores, tidy, folds, settings))
    warnings += groups.warnings
    progress(0.97, "Drawing the boundary")
    warnings += leaks or cautions.about_leaky_scores(cases, scores.values, scores.tuning)
    sources = sources_of(scores, settings) if len(cases.classes) == 2 else ()
    for source in sources:
        reverse, condition = source.name in settings.reverse, quoted(cases.classes[1])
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
        model=model,
        sources=sources,
        groups=groups.names,
        notes=tuple(notes),
        warnings=tuple(warnings),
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
    )


def scored_by_model(rows: ScoredRows, chosen: Chosen, weighted_fold: splits.Fold) -> ScoredRows:
    """The same rows, with the probabilities that a model gave them without having seen them."""
    two_classes = chosen.unseen.shape[1] == 2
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


def _inferred(
    rows: ScoredRows, tidy: pd.DataFrame, folds: list[splits.Fold], settings: Settings
) -> np.ndarray:
    """Return the groups' probabilities: out of fold if a row tunes, else by the exported model."""
    assert rows.member is not None
    member, everybody = rows.member, np.arange(len(rows.y))
    logits = np.empty((len(member), member.max() + 1))
    for seen, scored in [(everybody, everybody), *folds]:
        weights = rows.training * np.isin(everybody, seen) * (member >= 0)
        if len(np.unique(member[weights > 0])) > 1:
            model = candidates.fit_group_model(tidy, member, weights, settings)
            logits[scored] = candidates.logits_of(model, tidy.iloc[scored], logits.shape[1])
    return softmax(logits, axis=1)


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
