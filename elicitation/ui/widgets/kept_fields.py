"""Fields that keep what was typed across tabs and pages, apart for each study."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from elicitation.errors import InputError
from elicitation.tables import quoted
from elicitation.tables.entered import as_entered, entered_number
from elicitation.ui.widgets.page import choose, show
from elicitation.views.kit.markup import tag


@dataclass(frozen=True)
class Number:
    """A field for a number. One with a `blank` may be left empty, and then shows that.

    It is a text field, since a browser's number field drops the comma of "12,5" in silence, and
    keeps its old value when a new one is out of bounds.
    """

    name: str
    label: str
    least: float = 0
    most: float = 1e15
    percent: bool = False
    blank: str | None = None

    def spelled(self, value: float | None) -> str:
        return as_entered(None if value is None else float(f"{value:.15g}"), self.percent)


class KeptFields:
    """Values are set before their fields are drawn, or in a callback."""

    def __init__(self, scope: str) -> None:
        self._scope = scope

    def key(self, name: str) -> str:
        return f"kept-{self._scope}-{name}"

    def __getitem__(self, name: str) -> Any:
        return st.session_state.get(self.key(name))

    def pop(self, name: str) -> Any:
        return st.session_state.pop(self.key(name), None)

    def update(self, values: Mapping[str, Any]) -> None:
        st.session_state.update({self.key(name): value for name, value in values.items()})

    def start_at(self, name: str, value: Any) -> None:
        st.session_state.setdefault(self.key(name), value)

    def field(self, widget: Callable[..., Any], name: str, *arguments: Any, **options: Any) -> Any:
        return widget(*arguments, key=self.key(name), persist_state="session", **options)

    def choice(
        self, widget: Any, name: str, label: str, names: Mapping[Any, str], **options: Any
    ) -> Any:
        return self.field(choose, name, widget, label, names, **options)

    def bare(self, number: Number, **options: Any) -> None:
        """With a label for screen readers only, in which users' words stay as they are."""
        quiet = {"label_visibility": "collapsed", "autocomplete": "off"}
        self.field(
            st.text_input, number.name, number.label, placeholder=number.blank, **quiet, **options
        )

    def numbers(self, *numbers: Number) -> None:
        """One under another, each beside its label."""
        with st.container(gap="xsmall"):
            for number in numbers:
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    show(tag("p", number.label, kind="label", aria_hidden="true"))
                    self.bare(number, width=112)

    def optional(self, number: Number) -> float | None:
        text, what = self[number.name] or "", quoted(number.label)
        return entered_number(text, what, number.least, number.most, number.percent)

    def required(self, number: Number) -> float:
        value = self.optional(number)
        if value is None:
            raise InputError(f"{quoted(number.label)} is empty.", "Give a number, if only 0.")
        return value
