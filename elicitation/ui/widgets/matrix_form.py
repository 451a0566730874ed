"""A cost for taking each class for each other."""

from functools import partial

import numpy as np
import streamlit as st

from elicitation.errors import InputError
from elicitation.tables import quoted
from elicitation.ui.widgets.kept_fields import Number
from elicitation.ui.widgets.metric_forms import MetricForm, Values, spelled
from elicitation.ui.widgets.page import show
from elicitation.views.kit import numerals, words
from elicitation.views.kit.markup import aside, tag
from metrics import GainMetric
from metrics.decisions.regret import Metric

_STARTS = {"alike": "Every error costs 1", "distance": "Distance between ordered classes"}


class Matrix(MetricForm):
    title = "A cost for each mistake"

    @property
    def _classes(self) -> tuple[str, ...]:
        return self.wording.class_names(self.task.summary.classes)

    @property
    def _numbers(self) -> list[Number]:
        """Row by row."""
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
        return spelled(self._numbers, 0 - metric.gain.ravel(), exact) | {"pattern": None}

    def draw(self) -> None:
        show(aside("Each row is a true class, and each column what it is taken for."))
        self._draw_grid()
        own = {"index": None, "placeholder": "The costs above", "on_change": self._fill}
        if self.fields.choice(st.selectbox, "pattern", "Start from", _STARTS, **own) == "distance":
            names = dict(enumerate(self._classes))
            self.fields.start_at("order", list(names))
            label = "The classes, in order"
            self.fields.choice(st.multiselect, "order", label, names, on_change=self._fill)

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
            self.fields.update(spelled(self._numbers, costs.ravel().astype(float), exact=True))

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
