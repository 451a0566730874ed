"""Fields whose values are kept outside Streamlit.

A page names all its fields first, and gets their values. It can then work out what is wrong before
it draws any, and draw a field a second time, beside the message that calls for it. A value outlives
its field, and a reload too if the page keeps what was `Typed`.
"""

import hashlib
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from elicitation.errors import InputError
from elicitation.ui.widgets.numbers import Allowed
from elicitation.ui.widgets.page import show
from elicitation.views.kit.markup import note


@dataclass
class Typed:
    """What the visitor has set, and how often at each place. Other fields follow their defaults."""

    values: dict[Hashable, Any] = field(default_factory=dict)
    changes: defaultdict[Hashable, Counter] = field(default_factory=lambda: defaultdict(Counter))
    key: str = field(default_factory=lambda: secrets.token_hex(4))


@dataclass(frozen=True)
class _Field:
    slot: Hashable
    looks: object  # When this changes, the browser must take the value from us.
    widget: Callable[..., object]


class Form:
    """Each method that names a field returns its value.

    A value is kept for what it is `about`: a new singular gets a new guess at its plural.
    """

    def __init__(self, typed: Typed) -> None:
        self._typed = typed
        self._fields: dict[str, _Field] = {}
        self.faults: dict[str, InputError] = {}

    def select(
        self,
        name: str,
        label: str,
        choices: Mapping[Any, str] | Iterable[str],
        default: Any = None,
        about: Hashable = None,
        **options: Any,
    ) -> Any:
        """One of the choices. With a `placeholder` it can be left empty, which gives None."""
        names = dict(choices) if isinstance(choices, Mapping) else {c: c for c in choices}
        if "placeholder" in options:
            names = {None: options.pop("placeholder")} | names
        value = self._value(name, about, default)
        value = value if value in names else default
        keys = list(names)

        def widget(**common: Any) -> None:
            index = keys.index(value) if value in names else None
            st.selectbox(label, keys, index, names.__getitem__, **options, **common)

        self._fields[name] = _Field((name, about), (default, names), widget)
        return value

    def several(
        self,
        name: str,
        label: str,
        choices: list[str],
        default: Iterable[str] = (),
        about: Hashable = None,
        **options: Any,
    ) -> tuple[str, ...]:
        value = [each for each in self._value(name, about, default) if each in choices]

        def widget(**common: Any) -> None:
            st.multiselect(label, choices, value, select_all=False, **options, **common)

        self._fields[name] = _Field((name, about), (default, choices), widget)
        return tuple(value)

    def tick(self, name: str, label: str, default: bool = False, **options: Any) -> bool:
        return self._plain(st.checkbox, name, label, default, None, options)

    def text(
        self, name: str, label: str, default: str, about: Hashable = None, **options: Any
    ) -> str:
        """With a `height`, it takes several lines."""
        widget = st.text_area if "height" in options else st.text_input
        return self._plain(widget, name, label, default, about, options).strip()

    def number(
        self, name: str, label: str, allowed: Allowed, default: float | None = None, **options: Any
    ) -> Any:
        """None if it is empty, or refused. A refusal is kept in `faults`, and drawn with it."""
        text = self.text(name, label, allowed.spelled(default), **options)
        try:
            return allowed.read(text) if text else None
        except InputError as error:
            self.faults[name] = error
            return None

    def named(self, *names: str) -> list[str]:
        """Those of these fields that the form has this time."""
        return [name for name in names if name in self._fields]

    def draw(self, *names: str, across: int = 1, place: str = "") -> None:
        """The fields, so many to a row. One that is drawn twice needs another `place`."""
        names = tuple(self.named(*names))
        for start in range(0, len(names), across):
            cells = st.columns(across) if across > 1 else [st.container()]
            for cell, name in zip(cells, names[start : start + across], strict=False):
                with cell:
                    self.draw_one(name, place)

    def draw_one(self, name: str, place: str = "") -> None:
        drawn, typed = self._fields[name], self._typed
        changes = typed.changes[drawn.slot]
        identity = drawn.slot, drawn.looks, place, changes.total() - changes[place]
        key = f"{typed.key}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"

        def keep() -> None:
            typed.values[drawn.slot] = st.session_state[key]
            changes[place] += 1

        drawn.widget(key=key, on_change=keep)
        if name in self.faults:
            show(note(self.faults[name], "error"))

    def _value(self, name: str, about: Hashable, default: Any) -> Any:
        return self._typed.values.get((name, about), default)

    def _plain(
        self, kind: Any, name: str, label: str, default: Any, about: Hashable, options: dict
    ) -> Any:
        value = self._value(name, about, default)
        self._fields[name] = _Field(
            (name, about), default, lambda **common: kind(label, value, **options, **common)
        )
        return value
