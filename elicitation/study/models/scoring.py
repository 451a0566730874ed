"""Split a table, score its rows, and find the feasible set of each source of scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy
import sklearn

from elicitation import __version__
from elicitation.errors import Notice
from elicitation.study.data import cautions, splits
from elicitation.study.data.cases import examine
from elicitation.study.data.cautions import about_combining, one_score_is_used
from elicitation.study.data.groups import groups_of
from elicitation.study.data.settings import Settings
from elicitation.study.data.times import time_order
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
from metrics.binary.boundary import Sweep

FIRST_STEP = "Checking the columns"
_LIBRARIES = {"scikit-learn": sklearn, "numpy": np, "scipy": scipy, "pandas": pd}
_VERSIONS = {name: library.__version__ for name, library in _LIBRARIES.items()}


def score_table(
    table: Table, settings: Settings, file_name: str = "", progress: Progress = lambda *_: None
) -> ScoredTable:
    progress(0, FIRST_STEP)
    summary, rows = Scoring(table, settings, file_name).finish(progress)
    return ScoredTable(summary, lambda: rows, lambda: table.cells)


class Scoring:
    """Takes all that it needs from a table at once, so that a worker can free the table and fit."""

    def __init__(self, table: Table, settings: Settings, file_name: str) -> None:
        self.cases = cases = splits.with_time_found(table, examine(table, settings))
        self.split = split = splits.hold_out(cases)
        self.folds = splits.folds(cases, split) if cases.features else []
        tuning, weighted_split = _tuning(split, self.folds)
        groups = groups_of(table, cases, tuning)
        self.rows = ScoredRows(
            rows=cases.rows,
            y=cases.y,
            values=cases.scores,
            training=split.training,
            tuning=tuning,
            held_out=split.held_out,
            units=cases.units,
            weighted_split=weighted_split,
            amounts=cases.amounts,
            member=groups.member,
            truth=cases.truth,
            order=time_order(table, cases.settings, cases.rows, cases.truth, cases.scores),
        )
        frame = tidying.typed(table.cells, cases.features, cases.rows)
        warnings = [*cases.warnings, *cautions.about_split(cases, split)]
        for part in cases.parts:
            warnings += cautions.about_cases(table, part, frame)
        self.leaks = [list(cautions.about_leaky_columns(part, frame)) for part in cases.parts]
        self.tidy = tidying.tidied(cases.features, frame)[1] if cases.features else frame
        self.summary = DataSummary(
            settings=cases.settings,
            file_name=file_name,
            fingerprint=table.fingerprint,
            layout=table.layout,
            roles=cases.roles,
            classes=cases.classes,
            class_rows=tuple(np.bincount(cases.y, minlength=len(cases.classes)).tolist()),
            rows_dropped=len(table.cells) - len(cases.y),
            split=split.description,
            model=None,
            sources=(),
            groups=groups.names,
            notes=table.notes,
            warnings=(*warnings, *groups.warnings),
            versions={"whichmetric": __version__} | _VERSIONS,
        )

    def finish(self, progress: Progress) -> tuple[DataSummary, ScoredRows]:
        """Fit the models, if the owner has no scores, and judge each source of scores."""
        cases, summary, settings = self.cases, self.summary, self.cases.settings
        rows, models = self._fit(progress) if cases.features else (self.rows, ())
        progress(0.97, "Drawing the boundary")
        notes, warnings = list(summary.notes), list(summary.warnings)
        by_part, is_binary = np.hsplit(rows.values, len(cases.parts)), len(cases.classes) == 2
        for part, values, leaky in zip(cases.parts, by_part, self.leaks, strict=True):
            warnings += leaky or cautions.about_leaky_scores(part, values, rows.tuning)
            of_part = replace(rows, y=part.y, values=values)
            sources = sources_of(of_part, part.settings) if is_binary else ()
            for source in sources:
                condition = quoted(part.settings.target if settings.labels else part.classes[1])
                reverse = source.name in settings.reverse
                warnings += cautions.about_signal(source.name, source.signal, reverse, condition)
        if len(sources) > 1:
            notes.append(Notice(one_score_is_used(len(sources))))
            warnings += about_combining(cases, self.split)
        summary = replace(
            summary,
            model=next(iter(models), None),
            label_models=models if settings.labels else (),
            sources=() if settings.labels else sources,
            notes=tuple(notes),
            warnings=tuple(dict.fromkeys(warnings)),
        )
        return summary, rows

    def _fit(self, progress: Progress) -> tuple[ScoredRows, tuple[ModelChoice, ...]]:
        """Fit a model for the outcome or for each of several labels, and one for the groups."""
        rows, parts, settings = self.rows, self.cases.parts, self.cases.settings
        fitted: list[Chosen] = []

        def of_all(share: float, doing: str) -> None:
            progress((len(fitted) + share) / len(parts), doing)

        for part in parts:
            if settings.quantity:
                chosen = choose_forecast(self.tidy, part, rows.training, self.folds, of_all)
            else:
                chosen = choose_model(
                    self.tidy, part.y, rows.training, self.folds, settings, of_all
                )
            fitted.append(chosen)
        is_binary = len(self.cases.classes) == 2  # Then only the positive class's column is kept.
        rows = replace(rows, values=np.hstack([each.unseen[:, is_binary:] for each in fitted]))
        if is_binary and not settings.labels:
            rows = replace(rows, final=chosen.final[:, 1])
        if rows.member is not None:
            progress(0.95, "Inferring the groups")
            inferred = infer_groups(self.tidy, rows.member, rows.training, self.folds, settings)
            rows = replace(rows, inferred=inferred)
        return rows, tuple(each.model for each in fitted)


def _tuning(split: splits.Split, folds: Sequence[splits.Fold]) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of the rows that a fold scores, and the last fold as Algorithm 2's split.

    The owner's own scores have no folds. No model saw their rows, so all training rows tune.
    """
    scored = np.full(len(split.training), not folds)
    weighted_split = np.zeros(len(scored), np.int8)
    for _, rows in folds:
        scored[rows] = True
    for fitted_on, tuned_on in folds[-1:]:
        weighted_split[fitted_on], weighted_split[tuned_on] = 1, 2
    return split.training * scored, weighted_split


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
