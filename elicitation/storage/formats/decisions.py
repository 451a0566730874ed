"""How metrics, limits and rules are stored."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, field_validator, model_validator

from elicitation.storage.formats.base import Stored
from elicitation.storage.formats.data import StoredCalibration, Trivial
from elicitation.study.rules.probabilities import Probabilities
from elicitation.study.rules.quantity import PlanRule
from elicitation.study.rules.rules import GroupPrices, LeastCostRule, ThresholdRule, WeightedFitRule
from metrics import ChanceCurve, Constraints, CostMetric, GainMetric, QuantityMetric, RatioMetric
from metrics.binary.boundary import threshold_from_json, threshold_to_json
from metrics.decisions.decision import Decision, HarmSpec
from metrics.decisions.limits import GroupsInRule
from metrics.multiclass.named import MeanOfRecalls

Matrix = tuple[tuple[float, ...], ...]
Share = Annotated[float, Field(ge=0, le=1)]
StoredHarm = str | tuple[NonNegativeInt, NonNegativeInt]
"""A name, or a (true, chosen) pair of the classes' indexes."""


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


class StoredHarmSpec(Stored):
    working = HarmSpec

    name: StoredHarm
    cells: tuple[tuple[NonNegativeInt, NonNegativeInt, NonNegativeFloat], ...]
    counted_by: str | None = None


class StoredDecision(Stored):
    working = Decision

    classes: int = Field(ge=2, le=100)
    actions: tuple[str | int, ...] = Field(min_length=2, max_length=100)
    specs: tuple[StoredHarmSpec, ...] = Field(min_length=1, max_length=200)
    preference: tuple[int, ...]
    groups: tuple[str, ...] = Field((), max_length=100)
    favourable: NonNegativeInt = 0
    changing: tuple[NonNegativeInt, ...] = ()
    labels: tuple[str, ...] = ()
    gains: tuple[NonNegativeFloat, ...] = ()

    @model_validator(mode="after")
    def _within_its_table(self) -> Self:
        cells = [cell for spec in self.specs for cell in spec.cells]
        if any(true >= self.classes or action >= len(self.actions) for true, action, _ in cells):
            raise ValueError("a harm is done to a class or by an action that is not there")
        if (
            sorted(self.preference) != list(range(len(self.actions)))
            or self.favourable not in self.preference
        ):
            raise ValueError("the order of preference must hold each action once")
        if len(self.gains) not in (0, len(self.labels) + 1 if self.labels else self.classes):
            raise ValueError("each outcome needs one gain")
        return self


class StoredCostMetric(_StoredMetric):
    working = CostMetric.from_dict
    costs: dict[str, NonNegativeFloat]


class StoredOwnCostMetric(_StoredMetric):
    working = CostMetric.from_dict
    costs: tuple[tuple[StoredHarm, NonNegativeFloat], ...]
    decision: StoredDecision


class StoredMean(_StoredMetric):
    working = MeanOfRecalls.from_dict


class StoredQuantityMetric(_StoredMetric):
    working = QuantityMetric.from_dict
    short: float
    over: float
    quantile: Share


StoredMetric = (
    StoredRatioMetric
    | StoredGainMetric
    | StoredCostMetric
    | StoredOwnCostMetric
    | StoredQuantityMetric
    | StoredMean
)


class StoredConstraints(Stored):
    working = Constraints
    flagged_at_most: Share | None = None
    recall_at_least: Share | None = None
    precision_at_least: Share | None = None
    harms_at_most: tuple[tuple[StoredHarm, NonNegativeFloat], ...] = ()
    confidence: Share | None = None
    impact_ratio_at_least: Share | None = None
    recall_gap_at_most: Share | None = None
    groups_in_rule: GroupsInRule = "never"


class StoredThresholdRule(Stored):
    threshold: float | Trivial
    score: str | None
    flag_when: Literal[">=", "<="]
    rounded: float | None = None
    kind: Literal["cut"]

    @field_validator("threshold", mode="before")
    @classmethod
    def _named_if_trivial(cls, given: Any) -> Any:
        return threshold_to_json(given) if isinstance(given, float) else given

    def value(self) -> ThresholdRule:
        return ThresholdRule(
            threshold_from_json(self.threshold), self.score, self.flag_when, self.rounded
        )


class StoredWeightedFitRule(Stored):
    working = WeightedFitRule
    delta: Share
    loss: Literal["logistic", "hinge"]
    kind: Literal["weighted_fit"]


class StoredCurve(Stored):
    working = ChanceCurve
    scores: tuple[float, ...]
    chances: tuple[Share, ...]


class StoredProbabilities(Stored):
    working = Probabilities

    scores: tuple[str, ...] = ()
    reversed: bool = False
    curve: StoredCurve | None = None
    calibration: StoredCalibration | None = None
    logarithm: bool = False
    labels: tuple["StoredProbabilities", ...] = ()


class StoredGroupPrices(Stored):
    working = GroupPrices

    how: GroupsInRule
    column: str
    shifts: tuple[Matrix, ...]


class StoredLeastCostRule(Stored):
    working = LeastCostRule

    decision: StoredDecision
    costs: tuple[tuple[StoredHarm, float], ...]
    amounts: tuple[tuple[str, str], ...]
    probabilities: StoredProbabilities
    groups: StoredGroupPrices | None = None
    rounded: tuple[float, ...] | None = None
    kind: Literal["least_cost"]

    @model_validator(mode="after")
    def _fits_its_decision(self) -> Self:
        decision, source = self.decision.value(), self.probabilities
        if not set(dict(self.costs)) <= set(decision.harms):
            raise ValueError("a cost is on a harm that no action does")
        if set(dict(self.amounts)) != set(decision.amounts) - set(decision.labels):
            raise ValueError("each amount needs its column")
        if self.groups:
            rows = 1 if self.groups.how == "never" else len(decision.groups)
            if np.shape(self.groups.shifts) != (rows, *decision.shape):
                raise ValueError("each group needs a price for each class and action")
        if decision.classes == 2 and any(cost < 0 for _, cost in self.costs):
            raise ValueError("a cost is negative")
        if len(source.labels) != len(decision.labels):
            raise ValueError("each label needs its probabilities")
        scores = len(decision.labels) or (decision.classes if decision.classes > 2 else 1)
        if len(source.scores) not in (0, scores) or (
            source.calibration and len(source.calibration.intercepts) != decision.classes
        ):
            raise ValueError("each class needs one score and one intercept")
        return self


class StoredPlanRule(Stored):
    working = PlanRule
    coefficients: tuple[float, float, float, float]
    score: str | None
    whole: bool
    never_negative: bool
    kind: Literal["plan"]


StoredRule = Annotated[
    StoredThresholdRule | StoredWeightedFitRule | StoredLeastCostRule | StoredPlanRule,
    Field(discriminator="kind"),
]
