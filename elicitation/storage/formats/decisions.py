"""How metrics, limits and rules are stored."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from elicitation.storage.formats.base import Stored
from elicitation.storage.formats.data import StoredCalibration, Trivial
from elicitation.study.rules.rules import CostRule, GainRule, ThresholdRule, WeightedFitRule
from metrics import ChanceCurve, Constraints, CostMetric, GainMetric, RatioMetric
from metrics.binary.boundary import threshold_from_json, threshold_to_json
from metrics.multiclass.named import MeanOfRecalls

Matrix = tuple[tuple[float, ...], ...]
Share = Annotated[float, Field(ge=0, le=1)]
FlagHarm = Literal[
    "miss", "missed_amount", "false_alarm", "false_alarm_amount", "review", "review_amount"
]


class _StoredMetric(Stored):
    """The same keys as the metric's own `to_dict`, so that the library reads `metric.json` too."""

    name: str

    @model_validator(mode="before")
    @classmethod
    def _from_working(cls, given: Any) -> Any:
        if not hasattr(given, "to_dict"):
            return given
        # The document that holds a metric names the classes once.
        return {key: field for key, field in given.to_dict().items() if key != "classes"}

    def value(self) -> Any:
        return type(self).working(self.model_dump())


class StoredWeights(Stored):
    tp: float
    fp: float
    fn: float
    tn: float
    constant: float


class StoredRatioMetric(_StoredMetric):
    working = RatioMetric.from_dict
    numerator: StoredWeights
    denominator: StoredWeights
    balanced: bool


class StoredGainMetric(_StoredMetric):
    working = GainMetric.from_dict
    gain: Matrix
    denominator: Matrix | None


class StoredCostMetric(_StoredMetric):
    working = CostMetric.from_dict
    costs: dict[FlagHarm, NonNegativeFloat]


class StoredMean(_StoredMetric):
    working = MeanOfRecalls.from_dict


StoredMetric = StoredRatioMetric | StoredGainMetric | StoredCostMetric | StoredMean


class StoredConstraints(Stored):
    working = Constraints
    flagged_at_most: Share | None = None
    recall_at_least: Share | None = None
    precision_at_least: Share | None = None
    harms_at_most: tuple[tuple[FlagHarm | tuple[int, int], NonNegativeFloat], ...] = ()


class StoredThresholdRule(Stored):
    threshold: float | Trivial
    score: str | None
    flag_when: Literal[">=", "<="]
    kind: Literal["cut"]

    @field_validator("threshold", mode="before")
    @classmethod
    def _named_if_trivial(cls, given: Any) -> Any:
        return threshold_to_json(given) if isinstance(given, float) else given

    def value(self) -> ThresholdRule:
        return ThresholdRule(threshold_from_json(self.threshold), self.score, self.flag_when)


class StoredWeightedFitRule(Stored):
    working = WeightedFitRule
    delta: Share
    loss: Literal["logistic", "hinge"]
    kind: Literal["weighted_fit"]


class StoredCurve(Stored):
    working = ChanceCurve
    scores: tuple[float, ...]
    chances: tuple[Share, ...]


class StoredCostRule(Stored):
    working = CostRule
    costs: tuple[tuple[FlagHarm, NonNegativeFloat], ...]
    amounts: tuple[tuple[FlagHarm, str], ...]
    score: str | None
    reversed: bool
    curve: StoredCurve | None
    kind: Literal["costs"]

    @model_validator(mode="after")
    def _each_amount_has_its_column(self) -> Self:
        if any(h.endswith("_amount") and h not in dict(self.amounts) for h, _ in self.costs):
            raise ValueError("a cost on an amount needs that amount's column")
        return self


class StoredGainRule(Stored):
    working = GainRule
    matrix: Matrix
    scores: tuple[str, ...] = ()
    calibration: StoredCalibration | None = None
    logarithm: bool = False
    kind: Literal["gains"]

    @model_validator(mode="after")
    def _square(self) -> Self:
        intercepts = self.calibration.intercepts if self.calibration else ()
        by_class = [*self.matrix, *filter(None, (self.scores, intercepts))]
        if any(len(each) != len(self.matrix) for each in by_class):
            raise ValueError("each row needs one entry for each class")
        return self


StoredRule = Annotated[
    StoredThresholdRule | StoredWeightedFitRule | StoredCostRule | StoredGainRule,
    Field(discriminator="kind"),
]
