"""Set up's question on what can be done with a case, and what each action prevents and costs."""

from dataclasses import astuple, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from elicitation.study.data.actions import MAX_ACTIONS, NO_LABEL, Action, miss_of
from elicitation.study.data.cost_table import CostTable
from elicitation.study.data.typed_numbers import Number
from elicitation.tables import Layout, quoted, read_table
from elicitation.tables.notation import as_entered
from elicitation.ui.widgets.form import Form, grid
from elicitation.ui.widgets.page import show
from elicitation.views.kit.markup import aside, paragraph, sentence_case, tag

_TABLE = "Actions from a table of costs"
_READY_MADE = {
    "Flag it or not, with costs or amounts": (Action("pass"), Action("flag", 1, needless=None)),
    "Approve, refer or decline": (
        Action("approve"),
        Action("refer", 0.8, cost=None),
        Action("decline", 1, needless=None),
    ),
    "Discharge, observe or admit": (
        Action("discharge"),
        Action("observe", 0.6, cost=None),
        Action("admit", 1, cost=None),
    ),
    "Wait or make an offer": (Action("wait"), Action("offer", 0.25, cost=None)),
    "Allow, warn, review or remove": (
        Action("allow"),
        Action("warn", 0.3, needless=None),
        Action("review", 0.9, cost=None),
        Action("remove", 1, needless=None),
    ),
}
_FIRST_LINE_NAMES = Layout(header_row=1)
_UNKNOWN, _KNOWN, _ASK = -1, 1, "Ask the experts"
_LOST = Number("lost", "Share of it lost, %", out_of=100, blank=_ASK)
_FIXED = Number("fixed", "Plus a fixed cost", blank=_ASK)
_WAY = "Start from the nearest. You can then rename, add and remove actions."
_ABOUT_ACTIONS = (
    "These figures are only a start, so put in your own. A reviewer who catches 4 in 5 prevents "
    "80% of the harm. An action is needless if the case would have been fine without it."
)
_DOES_NOTHING = "Free, and prevents nothing. Change that"
_CHANGES = (
    "As a treatment does. A later check then takes those outcomes as unseen. Untick it if the "
    "outcome was already true before the action, as a diagnosis is."
)


@dataclass
class ActionsForm:
    """`columns` may hold a cost. `classes` are the outcome's, unless a case has `labels`."""

    form: Form
    columns: list[str]
    classes: tuple[str, ...]
    labels: tuple[str, ...]
    caps: dict[str, float | None] = field(default_factory=dict)

    def ask(self) -> dict[str, Any]:
        """Draw the fields, and return the settings that they hold."""
        many = len(self.classes) > 2
        plain = "Give it one of the classes" if many else "Flag it or not"
        label, ways = "What can be done with a case?", [_TABLE] if many else [*_READY_MADE, _TABLE]
        with grid("way"):
            way = self.form.select("way", label, ways, placeholder=plain, help=_WAY)
        chosen: dict[str, Any] = {}
        with self.form.keeping_faults():
            if way == _TABLE:
                chosen = {"costs": self._ask_table()}
            elif way:
                chosen = {"actions": self._ask_actions(way), **self._ask_miss()}
        return chosen | {"at_most": given(self.caps)}

    def _ask_actions(self, way: str) -> tuple[Action, ...]:
        ready = {action.name: action for action in _READY_MADE[way]}
        label = "Your 2 to 6 actions, from the mildest to the strongest, with commas between"
        typed = self.form.text("names", label, ", ".join(ready), way)
        names = [name for each in typed.split(",") if (name := each.strip())]
        show(aside(_ABOUT_ACTIONS))
        actions = {}
        for place, name in enumerate(dict.fromkeys(names[: 2 * MAX_ACTIONS])):
            renamed = _READY_MADE[way][place] if len(names) == len(ready) else Action(name, 1, None)
            with st.container(border=True, key=f"action-{place}", gap="xsmall"):
                show(paragraph(tag("b", sentence_case(name))))
                start = ready.get(name, renamed)
                key, is_idle = f"action-fields-{place}", not (place or start.stops)
                with self.form.section(_DOES_NOTHING, key) if is_idle else grid(key):
                    actions[name] = self._ask_action(name, start, way)
        return tuple(actions.get(name) or Action(name) for name in names)

    def _ask_action(self, name: str, start: Action, way: str) -> Action:
        form, key = self.form, f"{way}/{name}"
        share = Number(f"{key}/stops", "Prevents, % of harm", most=1, out_of=100)
        stops = form.number(share, start.stops) or 0
        self.caps[name] = form.number(_cap(name, "At most, % of cases"))
        cost = self._ask_cost(f"{key}/cost", "Its cost every time", start.cost)
        needless = self._ask_cost(f"{key}/needless", "Its cost if needless", start.needless)
        usual = 0 < stops < 1 and not self.labels
        changes = form.tick(f"{key}/changes", "It changes the outcome", usual, help=_CHANGES)
        return Action(name, stops, cost, needless, changes)

    def _ask_cost(self, name: str, label: str, start: object) -> Any:
        """Return a number, a column's name, or None for a cost that is left to the experts."""
        ways = {0: "Nothing", _UNKNOWN: _ASK, _KNOWN: "A known cost"}
        columns = {column: f"Column {quoted(column)}" for column in self.columns}
        with st.container(gap="xsmall"):
            way = self.form.select(
                name, label, ways | columns, _UNKNOWN if start is None else start
            )
            if way == _KNOWN:
                return self.form.number(Number(f"{name}/known", "How much?", blank=_ASK))
        return None if way in (_UNKNOWN, None) else way

    def _ask_miss(self) -> dict[str, Any]:
        """Ask for a miss of each label, or else for one miss, which may lose part of a column."""
        form, card = self.form, st.container(border=True, key="miss", gap="xsmall")
        with card:
            show(paragraph(tag("b", "A miss:"), " the harm, when nothing prevents it"))
            if labels := self.labels:
                fields = (
                    Number(miss_of(x), f"Missing {quoted(x)} costs", blank=_ASK) for x in labels
                )
                return {"known": given(dict(zip(labels, form.numbers(*fields), strict=True)))}
        with card, grid("action-miss"):
            cost = self._ask_cost("miss", "What a miss costs", None)
            if not isinstance(cost, str):
                return {"known": given({"miss": cost})}
            known = {"missed_amount": form.number(_LOST), "miss": form.number(_FIXED, 0)}
            return {"amount": cost, "known": given(known)}

    def _ask_table(self) -> CostTable:
        """An uploaded table is put into the text field, where it can be read and changed."""
        form, outcomes = self.form, (NO_LABEL, *self.labels) if self.labels else self.classes
        start = _as_text(outcomes, ("pass", "flag"), [(0, 1)] + [(1, 0)] * len(outcomes[1:]))
        if len(self.classes) > 2:
            start = _as_text(outcomes, outcomes, 1 - np.eye(len(outcomes)))
        file = st.file_uploader("Upload the table, or type or paste it below")
        if file and file.file_id != form["uploaded"]:
            with form.keeping_faults():
                costs = CostTable.of(read_table(file.getvalue(), _FIRST_LINE_NAMES))
                form.update({"costs": _as_text(*astuple(costs))}, outcomes)
                form.update({"uploaded": file.file_id})
        label = "What a case costs: a row for each outcome, and a column for each action"
        text = form.text("costs", label, start, outcomes, height="content")
        costs = CostTable.of(read_table(text.encode(), _FIRST_LINE_NAMES))
        caps = [_cap(name, f"{sentence_case(name)} at most, %") for name in costs.actions]
        with grid("caps"):
            self.caps = dict(zip(costs.actions, form.numbers(*caps), strict=True))
        return costs


def _cap(action: str, label: str) -> Number:
    return Number(f"cap/{action}", label, most=1, out_of=100, blank="No limit")


def given(numbers: dict[str, float | None]) -> tuple[tuple[str, float], ...]:
    return tuple((name, number) for name, number in numbers.items() if number is not None)


def _as_text(outcomes: tuple, actions: tuple, costs: Any) -> str:
    return pd.DataFrame(costs, outcomes, actions).map(as_entered).to_csv(index_label="outcome")
