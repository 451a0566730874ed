"""The ways in which an owner can state a metric. A task names those that suit it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import product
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

_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
_RATIOS = [*(round(step * 10.0**power, 3) for power in range(-2, 3) for step in _STEPS), 1000.0]
_PATTERNS = {"alike": "Every error costs 1", "distance": "Distance between ordered classes"}


class MetricForm(ABC):
    """A metric as a list of `numbers`. `start` is the metric that the empty form holds."""

    title: ClassVar[str]
    start: Any
    numbers: Any

    def __init__(self, task: Task, wording: Wording, fields: Form) -> None:
        self.task, self.vocabulary, self.fields = task, task.vocabulary(wording), fields

    @abstractmethod
    def metric_of(self, stated: Any) -> Metric:
        """Return the metric for what `ask` gave. Raise `ValueError` if that makes none."""

    def numbers_of(self, metric: Metric, exact: bool) -> Sequence[float] | None:
        """Return the metric's numbers, in a handy unit unless they must be `exact`."""
        return None

    def values(self, metric: Metric, exact: bool = True) -> dict[str, Any]:
        """Return the fields' values for a metric, or none if this form cannot state it."""
        pairs = zip(self.numbers, self.numbers_of(metric, exact) or (), strict=False)
        return {n.name: _spelled(n, value, exact) for n, value in pairs}

    def ask(self) -> Any:
        return self.fields.numbers(*self.numbers)


def _spelled(number: Number, value: float, exact: bool) -> str:
    return number.spelled(value if exact else float(f"{value:.3g}"))


def _costs_of(metric: Metric) -> tuple[float, float, float, float] | None:
    """Return the costs of a miss, a false alarm, a true positive and a true negative."""
    if isinstance(metric, CostMetric):
        return metric.costs["miss"], metric.costs["false_alarm"], 0, 0
    if not isinstance(metric, RatioMetric) or not words.is_costs(metric) or metric.balanced:
        return None
    w = metric.numerator
    return 0 - w.fn, 0 - w.fp, 0 - w.tp, 0 - w.tn


class Ratio(MetricForm):
    title, start = "A cost ratio", LinearMetric.from_costs(1, 1)

    def values(self, metric: Metric, exact: bool = True) -> dict[str, Any]:
        miss, false_alarm, found, cleared = _costs_of(metric) or (0, 0, 0, 0)
        if miss <= found or false_alarm <= cleared:
            return {}
        return dict.fromkeys(("ratio", "odd-ratio"), (miss - found) / (false_alarm - cleared))

    def ask(self) -> float:
        """The slider has a stop at the ratio that it was given, however odd."""
        stops = {numerals.about(ratio, 3): ratio for ratio in (*_RATIOS, self.fields["odd-ratio"])}
        names = {ratio: name for name, ratio in sorted(stops.items(), key=lambda stop: stop[1])}
        ratio = self.fields.select("ratio", "Cost ratio", names, 1.0, widget=st.select_slider)
        nouns: Any = {harm: self.vocabulary.harms[harm] for harm in ("miss", "false_alarm")}
        show(aside(f"{sentence_case(words.trade_off(ratio, Wording(**nouns)))}."))
        return ratio

    def metric_of(self, stated: float) -> Metric:
        return LinearMetric.from_costs(stated, 1)


class Money(MetricForm):
    title, start = "Costs in money", LinearMetric.from_costs(100, 100)

    @cached_property
    def numbers(self) -> list[Number]:
        harms, case = self.vocabulary.harms, self.vocabulary.wording.case.one
        things = [harms["miss"].one, harms["false_alarm"].one]
        things += [f"{case} found", f"{case} cleared"] if self.task.decision.classes == 2 else []
        return [
            Number(f"money-{i}", f"One {what} costs", -1e15, blank=None if i < 2 else "0")
            for i, what in enumerate(things)
        ]

    def numbers_of(self, metric: Metric, exact: bool) -> Sequence[float] | None:
        costs = _costs_of(metric)
        return costs if exact or not costs or not costs[1] else [100 * c / costs[1] for c in costs]

    def metric_of(self, stated: list) -> Metric:
        return LinearMetric.from_costs(*(cost or 0 for cost in stated))


class Named(MetricForm):
    title = "A named metric"

    @cached_property
    def _metrics(self) -> dict[str, Metric]:
        classes = len(self.task.summary.classes)
        if classes == 2:
            return {name: named_metric(name) for name in ("f1", *NAMED)}
        return {name: as_matrix_metric(name, classes) for name in (*MEANS, "micro_f1")}

    @property
    def start(self) -> Metric:
        return next(iter(self._metrics.values()))

    def values(self, metric: Metric, exact: bool = True) -> dict[str, Any]:
        return {"named": metric.name} if metric.name in self._metrics else {}

    def ask(self) -> str:
        names = {name: words.NAMES[name] for name in sorted(self._metrics)}
        return self.fields.select("named", "Metric", names)

    def metric_of(self, stated: str) -> Metric:
        return self._metrics[stated]


class Custom(MetricForm):
    title = "A ratio metric of my own"
    start = RatioMetric(Weights(2, 0, 0, 0), Weights(2, 1, 1, 0), name="Your metric")
    numbers = tuple(
        Number(f"{side}-{cell}", f"{side}: {cell}", -1e6, 1e6, blank="0")
        for side, cell in product(("Above", "Below"), ("found", "false alarm", "miss", "cleared"))
    )

    def numbers_of(self, metric: Any, exact: bool) -> Sequence[float] | None:
        is_own = metric.name == self.start.name
        return [*metric.numerator[:4], *metric.denominator[:4]] if is_own else None

    def ask(self) -> list:
        show(aside("Weigh each count, above and below the line of a fraction. Larger is better."))
        return super().ask()

    def metric_of(self, stated: list) -> Metric:
        weights = [weight or 0.0 for weight in stated]
        return RatioMetric(Weights(*weights[:4]), Weights(*weights[4:]), name=self.start.name)


class Harms(MetricForm):
    """A cost on an amount is the share of it that is lost. Known costs show only on request."""

    title = "A cost for each harm"

    @cached_property
    def _by_harm(self) -> dict[Harm, Number]:
        nouns, columns = self.vocabulary.harms, self.task.summary.settings.amounts
        numbers = {harm: Number(f"harm-{harm}", f"One {nouns[harm].one} costs") for harm in nouns}
        for harm, column in columns.items():
            one = nouns[self.task.decision.amounts[harm]].one
            label = f"One {one} costs, % of its {quoted(column)}"
            numbers[harm] = Number(f"harm-{harm}", label, out_of=100)
        return {harm: number for harm, number in numbers.items() if self.task.known.get(harm) != 0}

    @cached_property
    def start(self) -> Metric:
        """A miss loses all of its amount, a false alarm a tenth, and any other harm less still."""
        task, decision, columns = self.task, self.task.decision, self.task.summary.settings.amounts
        sizes = [float(np.mean(task.table.scored.amounts[name])) for name in columns.values()]
        unit = 10 ** round(math.log10(max([*sizes, *task.known.values(), 0]) or 1000))
        shares: dict = {"miss": 1, "false_alarm": 0.1, GAP: 0} | dict.fromkeys(decision.labels, 1)
        costs = {harm: unit * shares.get(harm, 0.02) for harm in decision.harms}
        for harm in columns:
            costs |= {harm: shares.get(decision.amounts[harm], 0.02), decision.amounts[harm]: 0}
        return CostMetric(costs | task.known, decision=decision)

    def values(self, metric: Any, exact: bool = True) -> dict[str, Any]:
        costs, known = metric.costs, self.task.known
        unit = 1 if exact or self.task.in_money else costs.get("missed_amount") or 1
        values = {
            number.name: _spelled(number, costs.get(harm, 0) / unit, exact or harm in known)
            for harm, number in self._by_harm.items()
        }
        return values | {"vary": any(not math.isclose(costs.get(h, 0), known[h]) for h in known)}

    def ask(self) -> dict[Harm, float]:
        known, numbers = self.task.known, self._by_harm
        if not (
            self.task.in_money and self.fields.tick("vary", "Try other values for known costs")
        ):
            numbers = {harm: number for harm, number in numbers.items() if harm not in known}
        return known | dict(zip(numbers, self.fields.numbers(*numbers.values()), strict=True))

    def metric_of(self, stated: dict) -> Metric:
        if not any(stated.values()):
            raise InputError("Nothing costs anything.", "Give at least one cost above 0.")
        return CostMetric(stated, decision=self.task.decision)


class Matrix(MetricForm):
    title = "A cost for each mistake"

    @cached_property
    def numbers(self) -> list[Number]:
        """The fields, row by row."""
        pairs = enumerate(product(self.vocabulary.classes, repeat=2))
        return [
            Number(f"cell-{i}", f"{true} taken for {taken}", -1e15) for i, (true, taken) in pairs
        ]

    @property
    def start(self) -> Metric:
        return GainMetric.from_costs(1 - np.eye(len(self.vocabulary.classes)))

    def numbers_of(self, metric: Any, exact: bool) -> Sequence[float] | None:
        is_matrix = isinstance(metric, GainMetric) and words.is_costs(metric)
        return (0 - metric.gain.ravel()).tolist() if is_matrix else None

    def ask(self) -> list:
        fields, classes, numbers = self.fields, self.vocabulary.classes, iter(self.numbers)
        line = partial(st.container, horizontal=True, wrap=False, gap="xsmall")
        cell = partial(fields.number, inline=False, label_visibility="collapsed")
        edited, rows = partial(fields.update, {"pattern": None}), []
        show(aside("Each row is a true class, and each column what it is taken for."))
        with st.container(key="cost-matrix", gap="xsmall"):
            with line(vertical_alignment="bottom"):
                for name in ("", *classes):
                    show(tag("p", name, kind="label", title=name))
            for true in classes:
                with line(vertical_alignment="center"):
                    show(tag("p", true, kind="label", title=true))
                    rows.append([cell(next(numbers), on_change=edited) for _ in classes])
        own: Any = {"placeholder": "The costs above", "on_change": self._fill}
        if fields.select("pattern", "Start from", _PATTERNS, **own) == "distance":
            names = dict(enumerate(classes))
            fields.several("order", "The classes, in order", names, [*names], on_change=self._fill)
        return rows

    def _fill(self) -> None:
        pattern, classes = self.fields["pattern"], range(len(self.vocabulary.classes))
        places = np.argsort(list(dict.fromkeys([*(self.fields["order"] or ()), *classes])))
        steps = np.abs(np.subtract.outer(places, places))
        if pattern:
            costs = steps if pattern == "distance" else np.sign(steps)
            self.fields.update(self.values(GainMetric.from_costs(costs)))

    def metric_of(self, stated: list) -> Metric:
        classes, costs = self.vocabulary.classes, np.array(stated)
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


FORMS: dict = {form.__name__.lower(): form for form in (Ratio, Money, Named, Custom, Harms, Matrix)}
