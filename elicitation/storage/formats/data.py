"""How a table's columns, the owner's settings and the table's scoring are stored."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from elicitation.errors import Notice
from elicitation.storage.formats.base import Stored, working
from elicitation.study.data.actions import Action, CostTable
from elicitation.study.data.roles import ColumnRole
from elicitation.study.data.settings import Settings
from elicitation.study.models.candidates import Calibration
from elicitation.study.models.scored import DataSummary, ModelChoice, ScoreSource
from elicitation.tables import Column, Kind, Layout, Profile
from metrics import Boundary

Trivial = Literal["flag nobody", "flag everybody"]
"""Strict JSON has no infinity, so these two thresholds go by their names."""
Candidate = Literal["logistic", "splines", "boosting", "linear", "curves", "shallow"]


class StoredLayout(Stored):
    working = Layout
    sheet: str | None
    separator: str | None
    header_row: int | None
    decimal: str | None
    date_order: str | None
    encoding: str | None = None
    form: str | None = None


class StoredColumn(Stored):
    name: str
    kind: Literal["number", "category", "date", "text", "identifier", "empty"]
    decimal: Literal[".", ","]
    date_format: str | None
    missing: NonNegativeInt
    distinct: NonNegativeInt
    doubt: str | None
    unit: str
    doubt_setting: str | None = None
    percent: bool = False
    currency: str = ""
    yes_no: bool = False
    limits_are_gaps: bool = False
    divides_percent: bool = False

    def value(self) -> Column:
        fields: dict[str, Any] = dict(self) | {"kind": Kind(self.kind)}
        return Column(**fields)


class StoredProfile(Stored):
    working = Profile
    rows: NonNegativeInt
    missing: float
    quantiles: tuple[float, ...]
    categories: tuple[str, ...]
    shares: tuple[float, ...]
    more: bool


class StoredNotice(Stored):
    working = Notice
    text: str
    setting: str | None


class StoredAction(Stored):
    working = Action
    name: str
    stops: float
    cost: float | str | None
    needless: float | str | None
    changes_outcome: bool | None


class StoredCostTable(Stored):
    working = CostTable
    outcomes: tuple[str, ...]
    actions: tuple[str, ...]
    cells: tuple[tuple[float, ...], ...]


class StoredSettings(Stored):
    target: str
    positive: tuple[str, ...]
    scores: tuple[str, ...]
    reverse: tuple[str, ...]
    split_by: str | None
    time: str | None
    weight: str | None
    counts: bool | None
    ignore: tuple[str, ...]
    prevalence: float | None
    model: str
    method: Literal["plugin", "logistic_erm", "hinge_erm"]
    search: Literal["bisection", "interval", "ratio"]
    seed: int
    probabilities: bool = False
    amount: str | None = None
    false_alarm_amount: str | None = None
    review_amount: str | None = None
    review: bool = False
    review_at_most: float | None = None
    ignore_outcome: tuple[str, ...] = ()
    keep_outcome: tuple[str, ...] = ()
    recall_at_least: float | None = None
    precision_at_least: float | None = None
    flag_at_most: float | None = None
    confidence: float | None = None
    fair_by: str | None = None
    impact_ratio_at_least: float | None = None
    recall_gap_at_most: float | None = None
    favourable: str | None = None
    groups_in_rule: Literal["never", "inferred", "read"] = "never"
    actions: tuple[StoredAction, ...] = ()
    costs: StoredCostTable | None = None
    at_most: tuple[tuple[str, float], ...] = ()
    known: tuple[tuple[str, float], ...] = ()
    labels: tuple[str, ...] = ()
    quantity: bool = False

    def value(self) -> Settings:
        fields = working(dict(self))
        return Settings(weights_are="counts" if fields.pop("counts") else "importance", **fields)


class StoredRole(Stored):
    working = ColumnRole
    column: StoredColumn
    role: str
    reason: str


class StoredBoundary(Stored):
    thresholds: tuple[float | Trivial, ...] = Field(min_length=2)
    tp: tuple[float, ...]
    fp: tuple[float, ...]

    @model_validator(mode="before")
    @classmethod
    def _from_working(cls, given: Any) -> Any:
        return given.to_dict() if isinstance(given, Boundary) else given

    @model_validator(mode="after")
    def _one_of_each_for_a_corner(self) -> Self:
        if not len(self.thresholds) == len(self.tp) == len(self.fp):
            raise ValueError("each corner needs a threshold and two counts")
        return self

    def value(self) -> Boundary:
        return Boundary.from_dict(dict(self))


class StoredSource(Stored):
    working = ScoreSource
    name: str | None
    boundary: StoredBoundary
    auc: float
    signal: Literal[-1, 0, 1]


class StoredCalibration(Stored):
    working = Calibration
    slope: float
    intercepts: tuple[float, ...]
    knots: tuple[tuple[float, float], ...] = ()


class StoredModelChoice(Stored):
    working = ModelChoice
    name: Candidate
    calibration: StoredCalibration
    log_losses: dict[Candidate, float]
    shares: dict[Candidate, float] = Field(min_length=1)
    penalty: float = Field(1.0, gt=0)


class StoredSummary(Stored):
    working = DataSummary
    settings: StoredSettings
    file_name: str
    fingerprint: str
    layout: StoredLayout
    roles: tuple[StoredRole, ...]
    classes: tuple[str, ...] = Field(min_length=1)
    class_rows: tuple[NonNegativeInt, ...]
    rows_dropped: NonNegativeInt
    split: str
    model: StoredModelChoice | None
    sources: tuple[StoredSource, ...]
    notes: tuple[StoredNotice, ...]
    warnings: tuple[StoredNotice, ...]
    versions: dict[str, str]
    groups: tuple[str, ...] = ()
    label_models: tuple[StoredModelChoice, ...] = ()
