"""The ways in which an owner can state a metric. A task names those that suit it."""

import math
from abc import ABC, abstractmethod
from functools import partial
from typing import Any, ClassVar

import numpy as np
import streamlit as st

from elicitation.errors import InputError
from elicitation.study.data.typed_numbers import Number
from elicitation.study.kinds.task import Task
from elicitation.study.rules.sensitivity import NAMED
from elicitation.study.wording import Wording
from elicitation.tables import quoted
from elicitation.ui.widgets.form import Form
from elicitation.ui.widgets.page import show
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import aside, sentence_case, tag
from metrics import CostMetric, GainMetric, LinearMetric, RatioMetric, Weights, named_metric
from metrics.decisions.decision import GAP, Harm
from metrics.decisions.regret import Metric
from metrics.multiclass.named import MEANS, as_matrix_metric

Values = dict[str, Any]

_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
_RATIOS = [*(round(step * 10.0**power, 3) for power in range(-2, 3) for step in _STEPS), 1000.0]
_PATTERNS = {"alike": "Every error costs 1", "distance": "Distance between ordered classes"}


class MetricForm(ABC):
    title: ClassVar[str]

    def __init__(self, task: Task, wording: Wording, fields: Form) -> None:
        self.task, self.wording, self.fields = task, wording, fields

    @abstractmethod
    def start(self) -> Metric:
        """Return the metric that the empty form starts from."""

    @abstractmethod
    def values(self, metric: Metric, exact: bool = True) -> Values | None:
        """Return the fields' values for a metric, or None if this form cannot state it.

        Unless they must be `exact`, costs are put in a handy unit and rounded.
        """

    @abstractmethod
    def draw(self) -> None: ...

    @abstractmethod
    def read(self) -> Metric:
        """Return the metric in the fields. Raises `ValueError` if they make none."""


def _spelled(numbers: list[Number], values: Any, exact: bool) -> Values:
    pairs = zip(numbers, values, strict=True)
    return {n.name: n.spelled(value if exact else float(f"{value:.3g}")) for n, value in pairs}


def _costs_of(metric: Metric) -> tuple[float, float, float, float] | None:
    """Return the costs of a miss, a false alarm, a true positive and a true negative."""
    if not isinstance(metric, RatioMetric) or not words.is_costs(metric) or metric.balanced:
        return None
    w = metric.numerator
    return 0 - w.fn, 0 - w.fp, 0 - w.tp, 0 - w.tn


class Ratio(MetricForm):
    title = "A cost ratio"

    def start(self) -> Metric:
        return LinearMetric.from_costs(1, 1)

    def values(self, metric: Metric, exact: bool = True) -> Values | None:
        if not (costs := _costs_of(metric)):
            return None
        miss, false_alarm, found, cleared = costs
        if miss <= found or false_alarm <= cleared:
            return None
        return dict.fromkeys(("ratio", "odd-ratio"), (miss - found) / (false_alarm - cleared))

    def draw(self) -> None:
        """The slider has a stop at the ratio that it was given, however odd."""
        stops = {numerals.about(ratio, 3): ratio for ratio in (*_RATIOS, self.fields["odd-ratio"])}
        names = {ratio: name for name, ratio in sorted(stops.items(), key=lambda stop: stop[1])}
        ratio = self.fields.select("ratio", "Cost ratio", names, 1.0, widget=st.select_slider)
        show(aside(f"{sentence_case(words.trade_off(ratio, self.wording))}."))

    def read(self) -> Metric:
        return LinearMetric.from_costs(self.fields["ratio"], 1)


class Money(MetricForm):
    title = "Costs in money"

    @property
    def _numbers(self) -> list[Number]:
        w = self.wording
        things = w.miss.one, w.false_alarm.one, f"{w.case.one} found", f"{w.case.one} cleared"
        return [Number(f"money-{i}", f"One {what} costs", -1e15) for i, what in enumerate(things)]

    def start(self) -> Metric:
        return LinearMetric.from_costs(100, 100)

    def values(self, metric: Metric, exact: bool = True) -> Values | None:
        if not (costs := _costs_of(metric)):
            return None
        scale = 1 if exact or not costs[1] else 100 / costs[1]
        return _spelled(self._numbers, [scale * cost for cost in costs], exact)

    def draw(self) -> None:
        self.fields.numbers(*self._numbers)

    def read(self) -> Metric:
        errors, right = self._numbers[:2], self._numbers[2:]
        costs = [*map(self.fields.required, errors), *(self.fields.optional(n) or 0 for n in right)]
        return LinearMetric.from_costs(*costs)


class Named(MetricForm):
    title = "A named metric"

    @property
    def _metrics(self) -> dict[str, Metric]:
        classes = len(self.task.summary.classes)
        if classes == 2:
            return {name: named_metric(name) for name in ("f1", *NAMED)}
        return {name: as_matrix_metric(name, classes) for name in (*MEANS, "micro_f1")}

    def start(self) -> Metric:
        return next(iter(self._metrics.values()))

    def values(self, metric: Metric, exact: bool = True) -> Values | None:
        return {"named": metric.name} if metric.name in self._metrics else None

    def draw(self) -> None:
        names = {name: words.NAMES[name] for name in sorted(self._metrics)}
        self.fields.select("named", "Metric", names)

    def read(self) -> Metric:
        return self._metrics[self.fields["named"]]


class Custom(MetricForm):
    title = "A ratio metric of my own"
    _NAME = "Your metric"
    _NUMBERS: ClassVar = [
        Number(f"{side}-{cell}", f"{side}: {cell}", -1e6, 1e6)
        for side in ("Above", "Below")
        for cell in ("found", "false alarm", "miss", "cleared")
    ]

    def start(self) -> Metric:
        return RatioMetric(Weights(2, 0, 0, 0), Weights(2, 1, 1, 0), name=self._NAME)

    def values(self, metric: Metric, exact: bool = True) -> Values | None:
        if not isinstance(metric, RatioMetric) or metric.name != self._NAME:
            return None
        return _spelled(self._NUMBERS, [*metric.numerator[:4], *metric.denominator[:4]], exact)

    def draw(self) -> None:
        show(aside("Weigh each count, above and below the line of a fraction. Larger is better."))
        self.fields.numbers(*self._NUMBERS)

    def read(self) -> Metric:
        weights = [self.fields.optional(number) or 0.0 for number in self._NUMBERS]
        return RatioMetric(Weights(*weights[:4]), Weights(*weights[4:]), name=self._NAME)


class Harms(MetricForm):
    """A cost on an amount is the share of it that is lost, so all costs are in its unit."""

    title = "A cost for each harm"

    @property
    def _numbers(self) -> dict[Any, Number]:
        harms, columns = (
            self.task.vocabulary(self.wording).harms,
            self.task.summary.settings.amounts,
        )

        def number(harm: Any) -> Number:
            if harm not in self.task.decision.amounts:
                return Number(f"harm-{harm}", f"One {harms[harm].one} costs")
            return Number(f"harm-{harm}", f"Plus this % of its {quoted(columns[harm])}", out_of=100)

        return {harm: number(harm) for harm in harms}

    def start(self) -> Metric:
        """A miss loses all of its amount, a false alarm a tenth, and any other harm less still."""
        columns, amounts = self.task.summary.settings.amounts, self.task.table.scored.amounts
        typical = [float(np.mean(amounts[name])) or 1.0 for name in columns.values()] or [1000]
        unit, decision = 10 ** round(math.log10(typical[0])), self.task.decision
        shares: dict[Harm, float] = {"miss": 1, "false_alarm": 0.1, GAP: 0}
        costs = {harm: unit * shares.get(harm, 0.02) for harm in decision.harms}
        for harm, counted_by in decision.amounts.items():
            costs |= {harm: shares.get(counted_by, 0.02), counted_by: 0}
        return CostMetric(costs)

    def values(self, metric: Metric, exact: bool = True) -> Values | None:
        if not isinstance(metric, CostMetric):
            return None
        unit = 1 if exact else metric.costs.get("missed_amount") or 1
        costs = [metric.costs.get(harm, 0) / unit for harm in self._numbers]
        return _spelled(list(self._numbers.values()), costs, exact)

    def draw(self) -> None:
        self.fields.numbers(*self._numbers.values())

    def read(self) -> Metric:
        costs = {harm: self.fields.required(number) for harm, number in self._numbers.items()}
        if not any(costs.values()):
            raise InputError("Nothing costs anything.", "Give at least one cost above 0.")
        return CostMetric(costs)


class Matrix(MetricForm):
    title = "A cost for each mistake"

    @property
    def _classes(self) -> tuple[str, ...]:
        return self.task.vocabulary(self.wording).classes

    @property
    def _numbers(self) -> list[Number]:
        """The fields, row by row."""
        return [
            Number(f"cell-{i}-{j}", f"{true} taken for {taken}", least=-1e15)
            for i, true in enumerate(self._classes)
            for j, taken in enumerate(self._classes)
        ]

    def start(self) -> Metric:
        return GainMetric.from_costs(1 - np.eye(len(self._classes)))

    def values(self, metric: Metric, exact: bool = True) -> Values | None:
        if not isinstance(metric, GainMetric) or not words.is_costs(metric):
            return None
        return _spelled(self._numbers, 0 - metric.gain.ravel(), exact) | {"pattern": None}

    def draw(self) -> None:
        show(aside("Each row is a true class, and each column what it is taken for."))
        self._draw_grid()
        own: Values = {"placeholder": "The costs above", "on_change": self._fill}
        if self.fields.select("pattern", "Start from", _PATTERNS, **own) == "distance":
            names = dict(enumerate(self._classes))
            self.fields.several(
                "order", "The classes, in order", names, range(len(names)), on_change=self._fill
            )

    def _draw_grid(self) -> None:
        numbers = iter(self._numbers)
        line = partial(st.container, horizontal=True, wrap=False, gap="xsmall")
        with st.container(key="cost-matrix", gap="xsmall"):
            with line(vertical_alignment="bottom"):
                for name in ("", *self._classes):
                    show(tag("p", name, kind="label", title=name))
            for true in self._classes:
                with line(vertical_alignment="center"):
                    show(tag("p", true, kind="label", title=true))
                    for _ in self._classes:
                        self.fields.bare(next(numbers), on_change=self._edited)

    def _edited(self) -> None:
        self.fields.update({"pattern": None})

    def _fill(self) -> None:
        pattern, classes = self.fields["pattern"], range(len(self._classes))
        order = list(dict.fromkeys([*(self.fields["order"] or ()), *classes]))
        places = np.argsort(order)
        steps = np.abs(np.subtract.outer(places, places))
        if pattern:
            costs = steps if pattern == "distance" else steps > 0
            self.fields.update(_spelled(self._numbers, costs.ravel().astype(float), exact=True))

    def read(self) -> Metric:
        classes = self._classes
        costs = np.reshape([self.fields.required(n) for n in self._numbers], (len(classes), -1))
        beyond_right = costs - np.diag(costs)[:, None]
        for true, taken in np.argwhere(beyond_right < 0)[:1]:
            right, wrong = numerals.typed(costs[true, true]), numerals.typed(costs[true, taken])
            raise InputError(
                f"Getting {quoted(classes[true])} right costs {right}, but taking it for "
                f"{quoted(classes[taken])} only {wrong}.",
                "An error must not cost less than the right decision on the same case.",
            )
        if not beyond_right.any():
            raise InputError("No mistake costs anything.", "Raise the cost of at least one.")
        return GainMetric.from_costs(costs)


FORMS: dict[str, type[MetricForm]] = {
    "ratio": Ratio,
    "money": Money,
    "named": Named,
    "custom": Custom,
    "harms": Harms,
    "matrix": Matrix,
}
