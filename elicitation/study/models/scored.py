"""What scoring a table leaves behind. None of it changes afterwards."""

from __future__ import annotations

import io
from dataclasses import dataclass, field, fields
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from elicitation.errors import Notice
from elicitation.study.data.cases import FEATURE, ColumnRole
from elicitation.study.data.settings import Settings
from elicitation.study.models.candidates import Calibration
from elicitation.study.storage.documents import StoredBoundary
from elicitation.tables import Column, Layout

Said = Annotated[Notice, BeforeValidator(lambda v: {"text": v} if isinstance(v, str) else v)]


@dataclass(frozen=True)
class ScoreSource:
    """One source of scores for two classes. `name` is the owner's column, or None for the model."""

    name: str | None
    boundary: StoredBoundary
    auc: float
    signal: int


@dataclass(frozen=True)
class TradeOff:
    """One boundary that an interview asks about: `label` against `reference`, as class indexes."""

    label: int
    reference: int
    boundary: StoredBoundary


@dataclass(frozen=True)
class ModelChoice:
    name: str
    calibration: Calibration
    log_losses: dict[str, float]


@dataclass(frozen=True, eq=False)
class DataSummary:
    """What was read, how it was split and scored, and what is feasible. It holds no row."""

    settings: Settings
    file_name: str
    fingerprint: str
    layout: Layout
    uses: tuple[ColumnRole, ...]
    classes: tuple[str, ...]
    class_rows: tuple[int, ...]
    rows_dropped: int
    split: str
    model: ModelChoice | None
    scorers: tuple[ScoreSource, ...]
    legs: tuple[TradeOff, ...]
    notes: tuple[Said, ...]
    warnings: tuple[Said, ...]
    versions: dict[str, str]

    @property
    def many_classes(self) -> bool:
        return len(self.classes) > 2

    @property
    def features(self) -> tuple[Column, ...]:
        return tuple(use.column for use in self.uses if use.role == FEATURE)

    def column(self, name: str) -> Column:
        return next(use.column for use in self.uses if use.column.name == name)


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Arrays over the usable rows.

    `values` has a column for each scorer or, with many classes, each class's probability. A tuning
    row's are out of fold, and a held-out row's come from the model that is exported. `training`,
    `tuning` and `held_out` are the row's weight in each part, and `units` is what is resampled.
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
    final: np.ndarray | None = None  # two classes: each row's chance by the exported model

    def to_bytes(self) -> bytes:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        values = {f"values_{i}": column for i, column in enumerate(arrays.pop("values").T)}
        amounts = {f"amount_{name}": column for name, column in arrays.pop("amounts").items()}
        if self.final is None:
            del arrays["final"]
        return pd.DataFrame(arrays | values | amounts, copy=False).to_parquet()

    @classmethod
    def from_bytes(cls, data: bytes) -> ScoredRows:
        frame = pd.read_parquet(io.BytesIO(data))
        names = [field.name for field in fields(cls) if field.name in frame]
        values = frame.filter(regex="^values_").to_numpy()
        amounts = {
            name.removeprefix("amount_"): column.to_numpy()
            for name, column in frame.filter(regex="^amount_").items()
        }
        parts = {name: frame[name].to_numpy() for name in names}
        return cls(values=values, amounts=amounts, **parts)
