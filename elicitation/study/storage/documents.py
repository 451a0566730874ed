"""How the library's values are written in the JSON documents that a study keeps."""

import json
from functools import cache
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from elicitation.errors import InputError
from metrics import Boundary, GainMetric, RatioMetric
from metrics.boundary import threshold_from_json, threshold_to_json
from metrics.multiclass import MatrixMetric, MeanOfRecalls, as_matrix_metric

Metric = RatioMetric | MatrixMetric


def metric_from_dict(data: dict[str, Any], classes: int | None = None) -> Metric:
    if "numerator" in data:
        return RatioMetric.from_dict(data)
    if classes:
        return as_matrix_metric(data, classes)
    if "gain" in data:
        return GainMetric(data["gain"], data.get("denominator"), data.get("name", ""))
    return MeanOfRecalls(data["name"])


def _as_dict(value: Any) -> dict[str, Any]:
    return value.to_dict()


StoredBoundary = Annotated[Boundary, PlainValidator(Boundary.from_dict), PlainSerializer(_as_dict)]
StoredMetric = Annotated[
    Any, PlainValidator(lambda data: metric_from_dict(data)), PlainSerializer(_as_dict)
]
StoredThreshold = Annotated[
    float, PlainValidator(threshold_from_json), PlainSerializer(threshold_to_json)
]

_adapter = cache(TypeAdapter)


def dump(kind: Any, value: Any) -> str:
    return _adapter(kind).dump_json(value).decode()


def load(kind: Any, text: str | bytes) -> Any:
    return _adapter(kind).validate_json(text)


def load_file(kind: Any, data: bytes, version: int, what: str) -> Any:
    """A document that came from outside, so it may be damaged or of a later release."""
    try:
        if (found := json.loads(data)["version"]) <= version:
            return load(kind, data)
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"This is not {what} from whichmetric, or it is damaged.") from error
    raise InputError(
        f"This is {what} of version {found}, from a newer whichmetric. This one reads up to "
        f"version {version}. Upgrade it."
    )
