"""What scoring a table leaves behind. None of it changes afterwards."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from elicitation.errors import Notice
from elicitation.lazy import lazy
from elicitation.study.data.roles import FEATURE, ColumnRole
from elicitation.study.data.score_columns import ThresholdScale
from elicitation.study.data.settings import Settings
from elicitation.study.data.weights import at_prevalence, separate_cases
from elicitation.study.models.candidates import Calibration
from elicitation.tables import Column, Layout
from metrics import Boundary


@dataclass(frozen=True)
class ScoreSource:
    """One source of scores for two classes. `name` is the owner's column, or None for the model.

    `signal` is 1 if they rank clearly better than chance, −1 if clearly worse, and otherwise 0.
    """

    name: str | None
    boundary: Boundary
    auc: float
    signal: int


@dataclass(frozen=True)
class ModelChoice:
    """The candidates that are blended, each with its share. `name` has the largest."""

    name: str
    calibration: Calibration
    log_losses: dict[str, float]
    shares: dict[str, float]
    penalty: float = 1.0  # of the logistic regressions: 1 / C


@dataclass(frozen=True, eq=False)
class DataSummary:
    """What was read, how it was split and scored, and what is feasible. It holds no row."""

    settings: Settings
    file_name: str
    fingerprint: str
    layout: Layout
    roles: tuple[ColumnRole, ...]
    classes: tuple[str, ...]
    class_rows: tuple[int, ...]
    rows_dropped: int
    split: str
    model: ModelChoice | None
    sources: tuple[ScoreSource, ...]
    notes: tuple[Notice, ...]
    warnings: tuple[Notice, ...]
    versions: dict[str, str]
    groups: tuple[str, ...] = ()  # those in the column `fair_by` that have enough cases
    label_models: tuple[ModelChoice, ...] = ()  # one for each of several labels

    @property
    def favourable(self) -> int:
        """The index of the action that people want for themselves."""
        actions = self.settings.actions_for(self.classes)
        return actions.index(self.settings.favourable or actions[0])

    @property
    def features(self) -> tuple[Column, ...]:
        return tuple(each.column for each in self.roles if each.role == FEATURE)

    @property
    def best_source(self) -> ScoreSource | None:
        """The source with the largest AUC, which experts are asked about, if it has any signal."""
        best = max(self.sources, key=lambda source: source.auc, default=None)
        return best if best and best.signal > 0 else None

    def column(self, name: str) -> Column:
        return next(each.column for each in self.roles if each.column.name == name)


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Arrays over the usable rows, whose places in the table are `rows`.

    `values` has a column for each source of scores, negated where low means positive, or else one
    for each of many classes or of several labels. A tuning row's are out of fold, and a held-out
    row's come from the model that is exported. `training`, `tuning` and `held_out` are the row's
    weight in each part, and `units` is what is resampled.
    """

    rows: np.ndarray
    y: np.ndarray
    values: np.ndarray
    training: np.ndarray
    tuning: np.ndarray
    held_out: np.ndarray
    units: np.ndarray
    weighted_split: np.ndarray  # 1 where Algorithm 2 fits and 2 where it tunes
    amounts: dict[str, np.ndarray] = field(default_factory=dict)  # by the name of the column
    final: np.ndarray | None = None  # two classes: each row's probability by the exported model
    member: np.ndarray | None = None  # each row's index in the summary's groups, or −1
    inferred: np.ndarray | None = None  # [row, group]: by a model that did not see the row
    truth: np.ndarray | None = None  # a column for each of several labels, or one for a quantity
    order: np.ndarray | None = None  # each row's place in time, which rows may share

    def at_prevalence(self, weights: np.ndarray, prevalence: float | None) -> np.ndarray:
        """The rows' weights, with two classes in the given proportion if there is one."""
        return at_prevalence(self.y, weights, prevalence)


class ScoredTable:
    """A study's data. The rows and the cells may be large, so they are fetched when needed."""

    def __init__(
        self,
        summary: DataSummary,
        scored: Callable[[], ScoredRows],
        cells: Callable[[], pd.DataFrame],
    ) -> None:
        self.summary, self._scored, self.cells = summary, scored, cells

    @lazy
    def scored(self) -> ScoredRows:
        return self._scored()

    @property
    def threshold_scale(self) -> ThresholdScale:
        """For two classes only. A model's are those of the exported model."""
        rows, summary = self.scored, self.summary
        name = summary.sources[0].name
        column = summary.column(name) if name else None
        scores = rows.values[:, 0] if rows.final is None else rows.final
        return ThresholdScale.of(column, scores, rows.training + rows.held_out, summary.settings)

    def separate_cases(self, weights: np.ndarray) -> np.ndarray:
        """How many separate cases of each class these weights are worth (Kish's effective size)."""
        classes, counts = len(self.summary.classes), bool(self.summary.settings.counts)
        return separate_cases(self.scored.y, weights, classes, counts)
