"""A metric that its owner already knows: by name, from a file, or as costs."""

import json
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from numbers import Real
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from elicitation.api.files import METRIC
from elicitation.api.sources import read_file
from elicitation.errors import InputError
from elicitation.storage.formats.files import load_deployment, read_metric
from elicitation.study.data.actions import miss_of
from elicitation.study.kinds.classes import as_gains
from elicitation.study.kinds.task import Form
from elicitation.tables import names_listed, quoted
from metrics import Constraints, CostMetric, GainMetric, LinearMetric, QuantityMetric, RatioMetric
from metrics.decisions.decision import amount_of
from metrics.decisions.limits import NO_LIMITS
from metrics.decisions.regret import Metric
from metrics.multiclass.named import MeanOfRecalls

_AMOUNT_OPTIONS = {"miss": "amount", "false_alarm": "false_alarm_amount", "review": "review_amount"}
_OPTIONS_OF_A_FILE = (
    *_AMOUNT_OPTIONS.values(),
    *("actions", "costs", "at_most", "known", "keep_outcome", "fair_by", "favourable", "quantity"),
)


@dataclass(frozen=True)
class Stated:
    """`metric` is a name until the classes are known, and None if the settings hold every cost.

    `options` are those of `fit` that it brings with it, such as the column of an amount.
    """

    metric: Metric | str | None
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


def state(metric: Any, ratio: Any, targets: Sequence[str], options: dict[str, Any]) -> Stated:
    """Read what `fit` is told of the metric. The costs are taken out of `options`."""
    costs = take_costs(options, targets)
    has_actions = "actions" in options or "costs" in options
    if metric is not None and not costs and ratio is None:
        stated = _of_metric(metric)
        if not has_actions or isinstance(stated.metric, CostMetric):
            return stated
    if has_actions:
        if metric is not None or ratio is not None:
            cause = "A metric or a cost ratio does not say what your own actions cost."
            remedy = "Leave it out, and give the costs of the actions and of a miss."
            raise InputError(cause, remedy, "cost_ratio" if metric is None else "metric")
        return Stated(None, options=as_options(costs, targets))

    if metric is not None and set(costs) == {"review"}:
        cause = "A review's cost needs the costs of errors beside it, and not a metric."
        raise InputError(cause, "Give what a miss and a false alarm cost.", "review")
    if (metric is not None) + (ratio is not None) + bool(set(costs) - {"review"}) != 1:
        cause = "Give either a metric, or a cost ratio, or what a miss and a false alarm each cost."
        raise InputError(cause, setting="what_counts")
    if ratio is not None:
        if not (isinstance(ratio, Real) and 0 < float(ratio) < math.inf):
            cause = "The cost ratio must be a number above zero, such as 5."
            raise InputError(cause, setting="cost_ratio")
        costs |= {"miss": [ratio], "false_alarm": [1]}
    for lacking in (harm for harm in ("miss", "false_alarm") if harm not in costs):
        raise unpriced(lacking)

    priced = as_options(costs, targets)
    if len(targets) > 1:
        return Stated(None, options=priced)
    known = priced.pop("known")
    if priced:
        return Stated(CostMetric({h: x for h, x in known.items() if x}), "harms", options=priced)
    linear = LinearMetric.from_costs(known["miss"], known["false_alarm"])
    return Stated(linear, "money" if ratio is None else "ratio")


def take_costs(options: dict[str, Any], targets: Sequence[str]) -> dict[str, list[Any]]:
    """Remove `miss_cost` and the like from the options, and return their values by harm."""
    costs = {h: options.pop(f"{h}_cost") for h in _AMOUNT_OPTIONS if f"{h}_cost" in options}
    if "actions" in options and (others := [harm for harm in costs if harm != "miss"]):
        cause = "A review or a false alarm is given a cost beside your own actions."
        remedy = "Leave it out, and give it as an action's cost, or as its cost when needless."
        raise InputError(cause, remedy, f"{others[0]}_cost")
    if isinstance(costs.get("miss"), Mapping | pd.Series):
        by_label = {str(label): cost for label, cost in costs["miss"].items()}
        if set(by_label) != set(targets):
            remedy = f"Give one for each of {names_listed(targets, 20)}."
            raise InputError("The costs of a miss do not match the labels.", remedy, "miss_cost")
        costs["miss"] = [by_label[label] for label in targets]
    return {h: [x] if isinstance(x, str | Real) else list(x) for h, x in costs.items()}


def as_options(costs: Mapping[str, list[Any]], targets: Sequence[str]) -> dict[str, Any]:
    """Return the options that state these costs. A column is an amount whose unit costs 1."""
    known: dict[Any, float] = {}
    options: dict[str, Any] = {"review": True} if "review" in costs else {}
    for harm, values in costs.items():
        what, setting = harm.replace("_", " "), f"{harm}_cost"
        names = targets if harm == "miss" and len(targets) > 1 else [harm]
        if len(values) not in (1, len(names)):
            remedy = (
                f"Give one{f' for all {len(names)} labels, or one for each' * (len(names) > 1)}."
            )
            raise InputError(f"A {what} is given {len(values)} costs.", remedy, setting)
        for name, cost in zip(names, cycle(values)):
            if isinstance(cost, str) and len(names) == 1:
                known |= {harm: 0.0, amount_of(harm): 1.0}
                options[_AMOUNT_OPTIONS[harm]] = cost
            elif isinstance(cost, Real) and 0 <= float(cost) <= 1e15 and (cost or harm == "review"):
                known[name if len(names) == 1 else miss_of(name)] = float(cost)
            else:
                remedy = f"Give a number above zero{', or a column' * (len(names) == 1)}."
                raise InputError(f"A {what} is said to cost {quoted(str(cost))}.", remedy, setting)
    return options | {"known": known} if known else options


def unpriced(harm: str) -> InputError:
    cause = f"Nothing says what a {harm.replace('_', ' ')} costs."
    return InputError(cause, "Give a number or a column.", f"{harm}_cost")


def _of_metric(metric: Any) -> Stated:
    is_a_word = isinstance(metric, str) and not re.search(r"(?i)[/\\]|\.json$", metric)
    if is_a_word and not os.path.isfile(metric):  # noqa: PTH113
        return Stated(metric, "named")
    if isinstance(metric, str | os.PathLike):
        return _of_file(_metric_file(metric))
    if isinstance(metric, QuantityMetric):
        return Stated(metric, options={"quantity": True})
    if isinstance(metric, CostMetric) and metric.classes:
        metric = as_gains(metric)
    if isinstance(metric, RatioMetric | CostMetric | GainMetric | MeanOfRecalls):
        is_standard = isinstance(metric, CostMetric) and metric.decision.is_standard
        actions = cast(CostMetric, metric).decision.actions if is_standard else ()
        return Stated(metric, options={"review": "review" in actions})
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
    """A whole `metric.json` also brings its actions, its limits and the columns that they need."""
    stated, document = _of_metric(read_metric(content)), json.loads(content)
    if not (isinstance(document, dict) and "format" in document):
        return stated
    deployment = load_deployment(content)
    limits, settings = deployment.constraints, deployment.settings
    options = {name: value for name in _OPTIONS_OF_A_FILE if (value := getattr(settings, name))}
    if settings.fair_by:
        options["groups_in_rule"] = settings.groups_in_rule
    # Caps on actions become options again, so that one which is given takes their place.
    caps = dict(limits.harms_at_most)
    if caps:
        options["confidence"] = limits.confidence
    if "review" in caps and not settings.has_own_actions:
        options["review_at_most"] = caps.pop("review")
    own = settings.constraints.harms_at_most if settings.at_most else ()
    constraints = replace(limits, harms_at_most=tuple(x for x in caps.items() if x not in own))
    return replace(stated, constraints=constraints, options=stated.options | options)


def options_of(limits: Constraints) -> dict[str, Any]:
    """Return the options of `fit` that state these limits, but for their caps on harms."""
    names = "recall_at_least", "precision_at_least", "impact_ratio_at_least", "recall_gap_at_most"
    options = {name: getattr(limits, name) for name in (*names, "groups_in_rule", "confidence")}
    return options | {"flag_at_most": limits.flagged_at_most} if limits else {}


def _metric_file(path: str | os.PathLike) -> bytes:
    path = Path(path).expanduser()
    return read_file(path / METRIC if path.is_dir() else path)


def load_metric(path: str | os.PathLike) -> Metric:
    """Read the metric of any `metric.json`.

    `path` is the file or its folder. It may also hold a metric's `to_json`, or a gain matrix.
    Every metric has `score`, `decide`, `scorer` and `to_json`, and knows the names of its classes.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "metric.json").write_text(LinearMetric.from_costs(5, 1).to_json())
    ...     load_metric(folder).score([1, 0, 0, 0], [0, 1, 0, 0])
    -1.5
    """
    return read_metric(_metric_file(path))
