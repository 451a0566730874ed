"""The one form kit: fields whose values are kept outside Streamlit.

A page can name all its fields first, and get their values. It can then work out what is wrong
before it draws any, and draw a field a second time, beside the message that calls for it. A value
outlives its field, so it is still there after a visit to another tab or page.
"""

import hashlib
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import streamlit as st

from elicitation.errors import InputError
from elicitation.study.data.typed_numbers import Number
from elicitation.tables import quoted
from elicitation.ui.widgets.page import show
from elicitation.views.kit.markup import note, tag

Choices = Mapping[Any, str] | Iterable[str]
"""The values to choose among, or a mapping from each to the name that is shown for it."""


@dataclass
class Typed:
    """The values that have been set, and how often each was changed at each place on the page."""

    values: dict[Hashable, Any] = field(default_factory=dict)
    changes: defaultdict[Hashable, Counter] = field(default_factory=lambda: defaultdict(Counter))
    key: str = field(default_factory=lambda: secrets.token_hex(4))


@st.cache_resource(max_entries=1000, ttl=24 * 3600, show_spinner=False)
def _last_typed(scope: str) -> Typed:
    return Typed()


@dataclass(frozen=True)
class _Field:
    slot: Hashable
    value: Any
    looks: object  # When this changes, the browser must take the value from the server.
    widget: partial


class Form:
    """Each method that names a field returns its value. Other options go to Streamlit's widget.

    A value is kept for what it is `about`: a new singular gets a new guess at its plural. With
    `at_once`, a field is drawn where it is named, and otherwise by `draw`.
    """

    def __init__(self, typed: Typed, at_once: bool = False) -> None:
        self._typed, self._at_once = typed, at_once
        self._fields: dict[str, _Field] = {}
        self.faults: dict[str, InputError] = {}

    @classmethod
    def kept(cls, scope: str, at_once: bool = False) -> Self:
        """Return a form that survives a reload. `scope` holds a secret, such as a study's token.

        A new browser tab starts from a copy of the last one's values, so two tabs never interfere.
        """
        last = _last_typed(scope)
        typed = st.session_state.setdefault(f"typed-{scope}", Typed(dict(last.values)))
        last.values = typed.values
        return cls(typed, at_once)

    def __getitem__(self, name: str) -> Any:
        """Return the value that was set, else the default of a field that was named, else None."""
        named = self._fields.get(name)
        return self._typed.values.get((name, None), named.value if named else None)

    def update(self, values: Mapping[str, Any]) -> None:
        """Set values before their fields are named. Any name can be kept so, field or not."""
        for name, value in values.items():
            self._typed.values[name, None] = value
            self._typed.changes[name, None]["by the page"] += 1

    def clear(self) -> None:
        """Send every field back to its default."""
        self._typed.values.clear()
        self._typed.key = secrets.token_hex(4)

    def select(
        self,
        name: str,
        label: str,
        choices: Choices,
        default: Any = None,
        about: Hashable = None,
        widget: Callable[..., object] = st.selectbox,
        **options: Any,
    ) -> Any:
        """One of the choices, or None. `widget` may also be `st.radio` or `st.select_slider`."""
        names = _named(choices)
        if "placeholder" in options:
            names = {None: options.pop("placeholder")} | names
        value = self._value(name, about, default)
        value = value if value in names else default
        if widget == st.select_slider:
            options["value"] = value
        else:
            options["index"] = list(names).index(value) if value in names else None
        draw = partial(widget, label, list(names), format_func=names.get, **options)
        return self._add(name, _Field((name, about), value, (default, names), draw))

    def several(
        self,
        name: str,
        label: str,
        choices: Choices,
        default: Iterable[Any] = (),
        about: Hashable = None,
        **options: Any,
    ) -> tuple[Any, ...]:
        names = _named(choices)
        value = tuple(each for each in self._value(name, about, default) if each in names)
        options |= {"format_func": names.get, "select_all": False}
        draw = partial(st.multiselect, label, list(names), list(value), **options)
        return self._add(name, _Field((name, about), value, (default, names), draw))

    def tick(self, name: str, label: str, default: bool = False, **options: Any) -> bool:
        return self._plain(st.checkbox, name, label, default, None, options)

    def text(
        self, name: str, label: str, default: str = "", about: Hashable = None, **options: Any
    ) -> str:
        """With a `height`, it takes several lines."""
        widget = st.text_area if "height" in options else st.text_input
        return self._plain(widget, name, label, default, about, options).strip()

    def number(self, number: Number, default: float | None = None, **options: Any) -> Any:
        """None if it is empty or refused. A refusal is kept in `faults`, and shown by `draw`.

        It is a text field, since a browser's number field reads "12,5" as 125, and keeps its old
        value in silence when a new one is out of bounds.
        """
        options |= {"placeholder": number.blank, "autocomplete": "off"}
        text = self.text(number.name, number.label, number.spelled(default), **options)
        try:
            return number.read(text)
        except InputError as error:
            self.faults[number.name] = error
            return None

    def bare(self, number: Number, **options: Any) -> None:
        """A number whose label only screen readers get, so that it may hold users' words."""
        self.number(number, label_visibility="collapsed", **options)

    def numbers(self, *numbers: Number) -> None:
        """Draw them one under another, each beside its label, in a form that draws `at_once`."""
        with st.container(gap="xsmall"):
            for number in numbers:
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    show(tag("p", number.label, kind="label", aria_hidden="true"))
                    self.bare(number, width=112)

    def optional(self, number: Number) -> float | None:
        """Read a number whether or not its field is drawn. Raise `InputError` if it is wrong."""
        return number.read(self[number.name] or "")

    def required(self, number: Number) -> float:
        value = self.optional(number)
        if value is None:
            raise InputError(f"{quoted(number.label)} is empty.", "Give a number, if only 0.")
        return value

    def named(self, *names: str) -> list[str]:
        """Return those of these fields that the form has this time."""
        return [name for name in names if name in self._fields]

    def draw(self, *names: str, across: int = 1, place: str = "") -> None:
        """Draw the fields, so many to a row. One that is drawn twice needs another `place`."""
        names = tuple(self.named(*names))
        for start in range(0, len(names), across):
            cells = st.columns(across) if across > 1 else [st.container()]
            for cell, name in zip(cells, names[start : start + across], strict=False):
                with cell:
                    self.draw_one(name, place)

    def draw_one(self, name: str, place: str = "") -> None:
        # A change made elsewhere gives the widget a new key, and so the new value.
        drawn, typed = self._fields[name], self._typed
        changes = typed.changes[drawn.slot]
        identity = drawn.slot, drawn.looks, place, changes.total() - changes[place]
        key = f"{typed.key}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"
        then = drawn.widget.keywords.get("on_change")

        def keep() -> None:
            typed.values[drawn.slot] = st.session_state[key]
            changes[place] += 1
            if then:
                then()

        drawn.widget(key=key, on_change=keep)
        if name in self.faults:
            show(note(self.faults[name], "error"))

    def _value(self, name: str, about: Hashable, default: Any) -> Any:
        return self._typed.values.get((name, about), default)

    def _plain(
        self, widget: Any, name: str, label: str, default: Any, about: Hashable, options: dict
    ) -> Any:
        value = self._value(name, about, default)
        draw = partial(widget, label, value, **options)
        return self._add(name, _Field((name, about), value, default, draw))

    def _add(self, name: str, named: _Field) -> Any:
        self._fields[name] = named
        if self._at_once:
            self.draw_one(name)
        return named.value


def _named(choices: Choices) -> dict[Any, str]:
    return dict(choices) if isinstance(choices, Mapping) else {each: each for each in choices}
