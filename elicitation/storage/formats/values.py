"""How a table's columns, the owner's settings, the scoring, metrics and rules are stored."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PlainSerializer,
    PositiveFloat,
    model_validator,
)

from elicitation.errors import Notice
from elicitation.storage.formats.base import SCHEMAS, Stored, store
from elicitation.study.data.actions import Action
from elicitation.study.data.cost_table import CostTable
from elicitation.study.data.roles import ColumnRole
from elicitation.study.data.settings import Settings
from elicitation.study.models.candidates import Calibration
from elicitation.study.models.scored import DataSummary, ModelChoice, ScoreSource
from elicitation.study.rules.quantity import PlanRule
from elicitation.study.rules.rows import Probabilities
from elicitation.study.rules.rules import (
    GroupPrices,
    LeastCostRule,
    Rule,
    ThresholdRule,
    WeightedFitRule,
)
from elicitation.tables import Column, Layout, Profile
from metrics import (
    Boundary,
    ChanceCurve,
    Constraints,
    CostMetric,
    GainMetric,
    QuantityMetric,
    RatioMetric,
)
from metrics.binary.boundary import threshold_from_json, threshold_to_json
from metrics.decisions.decision import Decision, HarmSpec
from metrics.decisions.regret import Metric
from metrics.multiclass.named import MeanOfRecalls

Share = Annotated[float, Field(ge=0, le=1)]
_Matrix = tuple[tuple[float, ...], ...]
_Candidate = Literal["logistic", "splines", "boosting", "linear", "curves", "shallow"]
_Threshold = Annotated[  # Strict JSON has no infinity, so the two trivial rules go by their names.
    float | Literal["flag nobody", "flag everybody"],
    BeforeValidator(lambda given: threshold_to_json(given) if isinstance(given, float) else given),
    AfterValidator(threshold_from_json),
    PlainSerializer(threshold_to_json),
]
StoredHarm = str | tuple[NonNegativeInt, NonNegativeInt]
"""A name, or a (true, chosen) pair of the classes' indexes."""
SCHEMAS[tuple[Any, Any]] = tuple[NonNegativeInt, NonNegativeInt]


class _ByItsDict(Stored):
    """Has the keys of a value's own `to_dict`, so that the library reads `metric.json` too."""

    @model_validator(mode="before")
    @classmethod
    def _from_working(cls, given: Any) -> Any:
        if not hasattr(given, "to_dict"):
            return given
        # The document that holds a metric names the classes once.
        return {key: field for key, field in given.to_dict().items() if key != "classes"}

    def value(self) -> Any:
        return type(self).working(self.model_dump())


# The table and its scoring


def _settings(counts: bool | None, **fields: Any) -> Settings:
    return Settings(weights_are="counts" if counts else "importance", **fields)


class StoredBoundary(_ByItsDict):
    working = Boundary.from_dict
    thresholds: tuple[_Threshold, ...] = Field(min_length=2)
    tp: tuple[float, ...]
    fp: tuple[float, ...]

    @model_validator(mode="after")
    def _one_of_each_for_a_corner(self) -> Self:
        if not len(self.thresholds) == len(self.tp) == len(self.fp):
            raise ValueError("each corner needs a threshold and two counts")
        return self


SCHEMAS[Boundary] = StoredBoundary
store(Layout, optional_from="encoding")
store(
    Column,
    optional_from="doubt_setting",
    decimal=Literal[".", ","],
    missing=NonNegativeInt,
    distinct=NonNegativeInt,
)
store(Profile, rows=NonNegativeInt)
store(ColumnRole)
store(Notice)
store(Action)
store(CostTable)
store(
    Settings,
    make=_settings,
    optional_from="probabilities",
    model=str,
    weights_are=None,
    counts=bool | None,
    confidence=(float | None, None),
)
store(ScoreSource, signal=Literal[-1, 0, 1])
store(Calibration, optional_from="knots")
store(
    ModelChoice,
    optional_from="penalty",
    name=_Candidate,
    log_losses=dict[_Candidate, float],
    shares=Annotated[dict[_Candidate, float], Field(min_length=1)],
    penalty=PositiveFloat,
)
store(
    DataSummary,
    optional_from="groups",
    classes=Field(min_length=1),
    class_rows=tuple[NonNegativeInt, ...],
    rows_dropped=NonNegativeInt,
)

# Decisions, metrics and limits


class StoredHarmSpec(Stored):
    working = HarmSpec
    name: StoredHarm
    cells: tuple[tuple[NonNegativeInt, NonNegativeInt, NonNegativeFloat], ...]
    counted_by: str | None = None


def _check_decision(decision: Decision) -> None:
    classes, actions = decision.shape
    cells = [cell for spec in decision.specs for cell in spec.cells]
    if any(true >= classes or action >= actions for true, action, _ in cells):
        raise ValueError("a harm is done to a class or by an action that is not there")
    if sorted(decision.preference) != list(range(actions)) or decision.favourable >= actions:
        raise ValueError("the order of preference must hold each action once")
    if len(decision.gains) not in (0, len(decision.labels) + 1 if decision.labels else classes):
        raise ValueError("each outcome needs one gain")


StoredDecision: Any = store(
    Decision,
    check=_check_decision,
    optional_from="groups",
    classes=Field(ge=2, le=100),
    actions=Annotated[tuple[str | int, ...], Field(min_length=2, max_length=100)],
    specs=Annotated[tuple[StoredHarmSpec, ...], Field(min_length=1, max_length=200)],
    groups=Field(max_length=100),
    favourable=NonNegativeInt,
    changing=tuple[NonNegativeInt, ...],
    gains=tuple[NonNegativeFloat, ...],
)


class StoredMean(_ByItsDict):
    working = MeanOfRecalls.from_dict
    name: str


class StoredWeights(Stored):
    tp: float
    fp: float
    fn: float
    tn: float
    constant: float


class StoredRatioMetric(_ByItsDict):
    working = RatioMetric.from_dict
    name: str
    numerator: StoredWeights
    denominator: StoredWeights
    balanced: bool


class StoredGainMetric(_ByItsDict):
    working = GainMetric.from_dict
    name: str
    gain: _Matrix
    denominator: _Matrix | None


class StoredCostMetric(_ByItsDict):
    working = CostMetric.from_dict
    name: str
    costs: dict[str, NonNegativeFloat]


class StoredOwnCostMetric(_ByItsDict):
    working = CostMetric.from_dict
    name: str
    costs: tuple[tuple[StoredHarm, NonNegativeFloat], ...]
    decision: StoredDecision


class StoredQuantityMetric(_ByItsDict):
    working = QuantityMetric.from_dict
    name: str
    short: float
    over: float
    quantile: Share


SCHEMAS[RatioMetric] = StoredRatioMetric
SCHEMAS[Metric] = (
    StoredRatioMetric
    | StoredGainMetric
    | StoredCostMetric
    | StoredOwnCostMetric
    | StoredQuantityMetric
    | StoredMean
)
store(
    Constraints,
    optional_from="flagged_at_most",
    flagged_at_most=Share | None,
    recall_at_least=Share | None,
    precision_at_least=Share | None,
    harms_at_most=tuple[tuple[StoredHarm, NonNegativeFloat], ...],
    confidence=(Share | None, None),
    impact_ratio_at_least=Share | None,
    recall_gap_at_most=Share | None,
    doubts=None,
)

# Rules


def _check_least_cost_rule(rule: LeastCostRule) -> None:
    decision, source = rule.decision, rule.probabilities
    if not set(dict(rule.costs)) <= set(decision.harms):
        raise ValueError("a cost is on a harm that no action does")
    if set(dict(rule.amounts)) != set(decision.amounts) - set(decision.labels):
        raise ValueError("each amount needs its column")
    if rule.groups:
        rows = 1 if rule.groups.how == "never" else len(decision.groups)
        if np.shape(rule.groups.shifts) != (rows, *decision.shape):
            raise ValueError("each group needs a price for each class and action")
    if decision.classes == 2 and any(cost < 0 for _, cost in rule.costs):
        raise ValueError("a cost is negative")
    if len(source.labels) != len(decision.labels):
        raise ValueError("each label needs its probabilities")
    scores = len(decision.labels) or (decision.classes if decision.classes > 2 else 1)
    if len(source.scores) not in (0, scores) or (
        source.calibration and len(source.calibration.intercepts) != decision.classes
    ):
        raise ValueError("each class needs one score and one intercept")


store(ChanceCurve, chances=tuple[Share, ...])
store(Probabilities, optional_from="scores")
store(GroupPrices)
SCHEMAS[Rule] = Annotated[
    store(ThresholdRule, optional_from="rounded", threshold=_Threshold, kind=Literal["cut"])
    | store(WeightedFitRule, delta=Share, kind=Literal["weighted_fit"])
    | store(
        LeastCostRule,
        check=_check_least_cost_rule,
        optional_from="groups",
        amounts=tuple[tuple[str, str], ...],
        kind=Literal["least_cost"],
    )
    | store(PlanRule, coefficients=tuple[float, float, float, float], kind=Literal["plan"]),
    Field(discriminator="kind"),
]
