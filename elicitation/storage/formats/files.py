"""The files that users keep: `metric.json`, and `study.json` with its sign-offs and checks."""

import json
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from elicitation.deploy.deployment import Deployment, Figures, Provenance
from elicitation.deploy.sign_off import PastCheck, Signed, SignOff
from elicitation.errors import InputError, refusals
from elicitation.storage.formats.base import Document, FileFormat, Stored, as_json, store
from elicitation.storage.formats.study import Name
from elicitation.storage.formats.values import Share
from elicitation.storage.migrations import to_2, to_3
from elicitation.study.record import Study
from elicitation.study.rules.rules import Rule
from metrics import CostMetric, GainMetric, QuantityMetric, RatioMetric
from metrics.decisions.regret import Metric
from metrics.decisions.tally import Tally
from metrics.metric import metric_fields
from metrics.multiclass.named import MeanOfRecalls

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


def _deployment(rule: Rule, figures: Figures | None, **fields: Any) -> Deployment:
    """A stored tally is only its sums. It takes its decision from the rule."""
    if figures:
        figures = replace(figures, tally=Tally(np.asarray(figures.tally), rule.decision))
    return Deployment(rule=rule, figures=figures, **fields)


store(Provenance)
store(
    Figures,
    rows=PositiveInt,
    tally=StoredTally,
    prevalence=Annotated[float, Field(gt=0, lt=1)] | None,
    undecided=(Share | None, None),
    cost=NonNegativeFloat | None,
    cost_interval=tuple[NonNegativeFloat, NonNegativeFloat] | None,
)
METRIC_FILE = FileFormat(
    "a metric.json",
    store(
        Deployment,
        make=_deployment,
        format=(Literal["whichmetric metric"], "whichmetric metric"),
        version=(Literal[3], 3),
        total=(PositiveInt, 1000),
    ),
    [to_2.metric_file_to_2, to_3.metric_file_to_3],
)


def dump_deployment(deployment: Deployment) -> bytes:
    return json.dumps(as_json(Deployment, deployment), indent=2).encode()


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


MAX_SIGN_OFFS, MAX_CHECKS = 20, 200

_Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
_Time = Annotated[NonNegativeFloat, Field(lt=2**37)]
_Checks = Annotated[tuple[PastCheck, ...], Field(max_length=MAX_CHECKS)]


@dataclass(frozen=True)
class StudyExport:
    study: Study
    signed: tuple[Signed, ...]


store(
    SignOff,
    name=Name,
    time=_Time,
    deployment=METRIC_FILE.schema,
    hashes=dict[Name, _Sha256],
    decisions=_Sha256,
)
store(PastCheck, time=_Time, file_name=Name, fingerprint=_Sha256, rows=NonNegativeInt)
store(Signed, number=PositiveInt, checks=_Checks)

SIGN_OFF, CHECKS = Document("sign_off", SignOff), Document("checks", _Checks)
STUDY_EXPORT = FileFormat(
    "a study export",
    store(
        StudyExport,
        format=(Literal["whichmetric study"], "whichmetric study"),
        version=(Literal[3], 3),
        signed=Field(max_length=MAX_SIGN_OFFS),
    ),
    [to_2.export_to_2, to_3.export_to_3],
)
