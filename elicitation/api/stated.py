"""A metric that its owner already knows: by name, from a file, or as costs."""

import json
import math
import os
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from elicitation.api.folder import METRIC
from elicitation.api.sources import read_file
from elicitation.errors import InputError, refusals
from elicitation.storage.formats.metric_file import load_deployment, read_metric
from elicitation.study.kinds.classes import as_gains
from elicitation.study.kinds.task import Form
from metrics import Constraints, CostMetric, GainMetric, LinearMetric, RatioMetric, named_metric
from metrics.decisions.limits import NO_LIMITS
from metrics.decisions.regret import Metric
from metrics.multiclass.named import MeanOfRecalls, as_matrix_metric

Cost = float | str
"""A number, or the name of the column that holds each case's."""

_LARGEST_COST = 1e15
# For each cost that can be a column: its harm as an amount, and the option that names the column.
_AS_AMOUNT = {
    "miss": ("missed_amount", "amount"),
    "false_alarm": ("false_alarm_amount", "false_alarm_amount"),
    "review": ("review_amount", "review_amount"),
}


@dataclass(frozen=True)
class Stated:
    """`metric` is a name until the number of classes is known.

    `options` are those of `fit` that it brings with it, such as the column of an amount.
    """

    metric: Metric | str
    form: Form | None = None
    constraints: Constraints = NO_LIMITS
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The negative and the positive class that it was made for, if it names two."""
        if isinstance(self.metric, GainMetric):  # Its rows say which class each cost is for.
            return ()
        names = getattr(self.metric, "outcomes", None) or getattr(self.metric, "classes", None)
        return names if names and len(names) == 2 else ()

    def for_classes(self, classes: int) -> Metric:
        if not isinstance(self.metric, str):
            return self.metric
        with refusals("metric"):
            if classes == 2:
                return named_metric(self.metric)
            return as_matrix_metric(self.metric, classes)


def state(
    metric: Any,
    cost_ratio: float | None,
    miss_cost: Cost | None,
    false_alarm_cost: Cost | None,
    review_cost: Cost | None,
) -> Stated:
    has_costs = miss_cost is not None or false_alarm_cost is not None
    if (metric is not None) + (cost_ratio is not None) + has_costs != 1:
        raise InputError(
            "Give either a metric, or a cost ratio, or what a miss and a false alarm each cost.",
            setting="what_counts",
        )
    if metric is not None:
        if review_cost is not None:
            cause = "A review's cost needs the costs of errors beside it, and not a metric."
            raise InputError(cause, "Give what a miss and a false alarm cost.", "review")
        return _of_metric(metric)
    if cost_ratio is not None:
        if not (isinstance(cost_ratio, Real) and 0 < cost_ratio < math.inf):
            cause = "The cost ratio must be a number above zero, such as 5."
            raise InputError(cause, setting="cost_ratio")
        if review_cost is None:
            return Stated(LinearMetric.from_costs(cost_ratio, 1), "ratio")
        miss_cost, false_alarm_cost = cost_ratio, 1
    if miss_cost is None or false_alarm_cost is None:
        lacking = "miss" if miss_cost is None else "false_alarm"
        cause = f"Nothing says what a {lacking.replace('_', ' ')} costs."
        raise InputError(cause, "Give a number or a column.", f"{lacking}_cost")
    costs = {"miss": miss_cost, "false_alarm": false_alarm_cost}
    return _of_costs(costs if review_cost is None else costs | {"review": review_cost})


def _of_costs(given: dict[str, Cost]) -> Stated:
    costs: dict[Any, float] = {}
    options: dict[str, Any] = {"review": True} if "review" in given else {}
    for harm, cost in given.items():
        if isinstance(cost, str):
            as_amount, option = _AS_AMOUNT[harm]
            costs[as_amount], options[option] = 1.0, cost
        elif 0 < cost <= _LARGEST_COST or (harm == "review" and cost == 0):
            costs[harm] = float(cost)
        else:
            cause = f"A {harm.replace('_', ' ')} is said to cost {cost:g}."
            raise InputError(cause, "Give a number above zero, or a column.", f"{harm}_cost")
    if options:
        return Stated(CostMetric(costs), "harms", options=options)
    return Stated(LinearMetric.from_costs(costs["miss"], costs["false_alarm"]), "money")


def _of_metric(metric: Any) -> Stated:
    if isinstance(metric, str) and not (metric.lower().endswith(".json") or os.path.isfile(metric)):  # noqa: PTH113
        return Stated(metric, "named")
    if isinstance(metric, str | os.PathLike):
        return _of_file(_metric_file(metric))
    if isinstance(metric, CostMetric) and metric.classes:
        metric = as_gains(metric)
    if isinstance(metric, RatioMetric | CostMetric | GainMetric | MeanOfRecalls):
        return Stated(metric, options={"review": getattr(metric, "has_reviews", False)})
    if isinstance(metric, dict):
        return _of_file(json.dumps(metric).encode())
    if np.ndim(np.asarray(metric, dtype=object)) != 2:
        raise InputError(
            f"A {type(metric).__name__} is not a metric that a rule can be made for.",
            'Give a name such as "f1", one of whichmetric\'s metrics, or a gain matrix.',
            "metric",
        )
    return _of_file(json.dumps(np.asarray(metric).tolist()).encode())


def _of_file(content: bytes) -> Stated:
    """A whole `metric.json` also brings its limits, and the columns of its amounts and groups."""
    stated, document = _of_metric(read_metric(content)), json.loads(content)
    if not (isinstance(document, dict) and "format" in document):
        return stated
    deployment = load_deployment(content)
    limits = deployment.constraints
    names = *(name for _, name in _AS_AMOUNT.values()), "keep_outcome", "fair_by", "favourable"
    options = {name: value for name in names if (value := getattr(deployment.settings, name))}
    if deployment.settings.fair_by:
        options["groups_in_rule"] = deployment.settings.groups_in_rule
    # The cap on reviews becomes an option again, so that one which is given takes its place.
    caps = dict(limits.harms_at_most)
    if "review" in caps:
        options |= {"review_at_most": caps.pop("review"), "confidence": limits.confidence}
    constraints = replace(limits, harms_at_most=tuple(caps.items()))
    return replace(stated, constraints=constraints, options=stated.options | options)


def options_of(limits: Constraints) -> dict[str, Any]:
    """Return the options of `fit` that state these limits, but for their caps on harms."""
    if not limits:
        return {}
    options = {
        "flag_at_most": limits.flagged_at_most,
        "recall_at_least": limits.recall_at_least,
        "precision_at_least": limits.precision_at_least,
        "impact_ratio_at_least": limits.impact_ratio_at_least,
        "recall_gap_at_most": limits.recall_gap_at_most,
        "groups_in_rule": limits.groups_in_rule,
    }
    stated = {name: value for name, value in options.items() if value is not None}
    return stated | {"confidence": limits.confidence}


def _metric_file(path: str | os.PathLike) -> bytes:
    path = Path(path).expanduser()
    return read_file(path / METRIC if path.is_dir() else path)


def load_metric(path: str | os.PathLike) -> Metric:
    """Read the metric of any `metric.json`.

    Parameters
    ----------
    path : path
        The file, or the folder that holds it. It may also hold the result of a metric's `to_json`,
        or a gain matrix.

    Returns
    -------
    RatioMetric, GainMetric, CostMetric or a mean of recalls
        Each has `score`, `decide`, `scorer` and `to_json`, and knows the names of its classes.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "metric.json").write_text(LinearMetric.from_costs(5, 1).to_json())
    ...     load_metric(folder).score([1, 0, 0, 0], [0, 1, 0, 0])
    -1.5
    """
    return read_metric(_metric_file(path))
