"""`metric.json`, and the other files that can hold a metric."""

import json
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from elicitation.deploy.deployment import Deployment, Figures, Provenance
from elicitation.errors import InputError, refusals
from elicitation.storage.formats.base import FileFormat, Json, Stored
from elicitation.storage.formats.data import (
    StoredColumn,
    StoredLayout,
    StoredProfile,
    StoredSettings,
)
from elicitation.storage.formats.decisions import Share, StoredConstraints, StoredMetric, StoredRule
from elicitation.storage.formats.study import StoredGrouping, StoredWording
from elicitation.storage.migrations import to_2, to_3
from elicitation.study.rules.rules import Rule
from metrics import CostMetric, GainMetric, QuantityMetric, RatioMetric
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally
from metrics.metric import metric_fields
from metrics.multiclass.named import MeanOfRecalls


class StoredProvenance(Stored):
    working = Provenance
    source: Literal["scenario", "interview", "median", "least_regret"]
    scenario: str | None
    counted: tuple[str, ...]
    left_out: tuple[str, ...]
    interval_is: Literal["90% range", "left by the search", "lowest to highest expert"] | None
    bound: Literal["at least", "at most"] | None


Counts = tuple[tuple[NonNegativeFloat, ...], ...]


class StoredTally(Stored):
    """`counts` is `[true class, action]`, and so are each harm's amounts and each group's cases."""

    counts: Counts
    amounts: dict[str, Counts]
    groups: tuple[Counts, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_working(cls, given: Any) -> Any:
        if not isinstance(given, Tally):
            return given
        counts, *sums = given.sums.tolist()
        amounts = dict(zip(given.decision.amounts, sums, strict=False))
        return {"counts": counts, "amounts": amounts, "groups": sums[len(amounts) :]}

    def value(self) -> np.ndarray:
        sums = np.array([self.counts, *self.amounts.values(), *self.groups])
        if not sums[0].any():
            raise ValueError("The figures rest on no case.")
        return sums


class StoredFigures(Stored):
    rows: PositiveInt
    tally: StoredTally
    cost: NonNegativeFloat | None
    cost_interval: tuple[NonNegativeFloat, NonNegativeFloat] | None
    prevalence: Annotated[float, Field(gt=0, lt=1)] | None
    undecided: Share | None = None

    def value(self) -> Json:
        """The tally takes its decision from the rule, so `_deployment` makes the `Figures`."""
        return dict(self) | {"tally": self.tally.value()}


def _deployment(rule: Rule, figures: Json | None, **fields: Any) -> Deployment:
    if figures:
        figures["tally"] = Tally(figures["tally"], rule.decision)
    return Deployment(rule=rule, figures=Figures(**figures) if figures else None, **fields)


class MetricFile(Stored):
    working = _deployment
    format: Literal["whichmetric metric"] = "whichmetric metric"
    version: Literal[3] = 3
    metric: StoredMetric
    cost_ratio: float | None
    interval: tuple[float, float] | None
    rule: StoredRule
    target: str
    classes: tuple[str, ...]
    actions: tuple[str, ...]
    constraints: StoredConstraints
    provenance: StoredProvenance | None
    model_sha256: str | None
    figures: StoredFigures | None
    compare: tuple[StoredGrouping, ...]
    inputs: tuple[StoredColumn, ...]
    layout: StoredLayout
    settings: StoredSettings
    wording: StoredWording
    profiles: dict[str, StoredProfile]
    total: PositiveInt = 1000


METRIC_FILE = FileFormat(
    "a metric.json", MetricFile, [to_2.metric_file_to_2, to_3.metric_file_to_3]
)


def dump_deployment(deployment: Deployment) -> bytes:
    return json.dumps(MetricFile.of(deployment).model_dump(mode="json"), indent=2).encode()


def load_deployment(content: bytes) -> Deployment:
    return METRIC_FILE.load(content)


def read_metric(content: bytes) -> Metric:
    """The metric in a `metric.json`, in the result of a metric's `to_json`, or in a gain matrix."""
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            "The metric's file is not JSON.", "Use a metric.json, or a name.", "metric"
        ) from error
    if isinstance(data, dict) and "format" in data:
        load_deployment(content)  # A damaged or newer one is refused whole.
    with refusals("metric"):
        fields = metric_fields(data if isinstance(data, dict) else {"gain": data})
        kinds = {"numerator": RatioMetric, "gain": GainMetric, "costs": CostMetric}
        for key, kind in (kinds | {"short": QuantityMetric, "name": MeanOfRecalls}).items():
            if key in fields:
                return kind.from_dict(fields)  # type: ignore[attr-defined]
    remedy = "Use a metric.json, the result of a metric's to_json, or a gain matrix."
    raise InputError("The file holds no metric.", remedy, "metric")
