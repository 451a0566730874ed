"""The one form kit: fields whose values are kept outside Streamlit.

A value outlives its field, so it is still there after a visit to another tab or page. A field can
be drawn a second time, beside the message that calls for it.
"""

import hashlib
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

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


def on_request(label: str, draw: Callable[..., object], *arguments: Any) -> None:
    """Draw a closed section, and call `draw` for its contents only while it is open."""
    if (section := st.expander(label, key=label, on_change="rerun")).open:
        with section:
            draw(*arguments)


def grid(key: str) -> DeltaGenerator:
    """Return a container that puts as many fields side by side as the screen has room for."""
    return st.container(key=f"grid-{key}")


@dataclass
class Section:
    """A place for fields. Those of a closed section give their values, but are not drawn.

    The browser draws every field again after each change, whether it can be seen or not.
    """

    form: "Form"
    container: DeltaGenerator
    is_open: bool

    def __enter__(self) -> None:
        self.container.__enter__()
        self.form.sections.append(self.is_open)

    def __exit__(self, *raised: Any) -> None:
        self.form.sections.pop()
        self.container.__exit__(*raised)


class Form:
    """Each method draws a field and returns its value. Other options go to Streamlit's widget.

    A value is kept for what it is `about`: another outcome column gets another value to find.
    """

    def __init__(self, typed: Typed) -> None:
        self._typed = typed
        self._drawn: dict[str, Callable[[str], None]] = {}
        self.faults: list[InputError] = []
        self.sections: list[bool] = []  # Whether each section that is being filled is open.

    @classmethod
    def kept(cls, scope: str) -> Self:
        """Return a form that survives a reload. `scope` holds a secret, such as a study's token.

        A new browser tab starts from a copy of the last one's values, so two tabs never interfere.
        """
        last = _last_typed(scope)
        typed = st.session_state.setdefault(f"typed-{scope}", Typed(dict(last.values)))
        last.values = typed.values
        return cls(typed)

    def __getitem__(self, name: str) -> Any:
        """Return the value that was typed or set, or None."""
        return self._typed.values.get((name, None))

    def update(self, values: Mapping[str, Any], about: Hashable = None) -> None:
        """Set values before their fields are drawn. Any name can be kept so, field or not."""
        for name, value in values.items():
            self._typed.values[name, about] = value
            self._typed.changes[name, about]["by the page"] += 1

    def section(self, label: str, key: str) -> Section:
        """Draw a section that starts closed, with a grid for its fields."""
        expander = st.expander(label, key=key, on_change="rerun")
        return Section(self, expander.container(key=f"grid-{key}"), bool(expander.open))

    def select(
        self,
        name: str,
        label: str,
        choices: Choices,
        default: Any = None,
        about: Hashable = None,
        widget: Callable[..., object] = st.selectbox,
        place: str = "",
        **options: Any,
    ) -> Any:
        """Return a choice, or None. `widget` may also be `st.radio` or `st.select_slider`."""
        names = _named(choices)
        if "placeholder" in options:
            names = {None: options.pop("placeholder")} | names
        value = self._typed.values.get((name, about), default)
        value = value if value in names else default
        if widget == st.select_slider:
            options["value"] = value
        else:
            options["index"] = list(names).index(value) if value in names else None
        draw = partial(widget, label, list(names), format_func=names.get, **options)
        self._field(name, about, (default, names), draw)(place)
        return value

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
        value = [each for each in self._typed.values.get((name, about), default) if each in names]
        options = {"placeholder": "None", "format_func": names.get, "select_all": False} | options
        draw = partial(st.multiselect, label, list(names), value, **options)
        self._field(name, about, (default, names), draw)("")
        return tuple(value)

    def tick(self, name: str, label: str, default: bool = False, **options: Any) -> bool:
        return self._plain(st.checkbox, name, label, default, **options)

    def text(
        self, name: str, label: str, default: str = "", about: Hashable = None, **options: Any
    ) -> str:
        """Return the typed text. A field with a `height` takes several lines."""
        widget = st.text_area if "height" in options else st.text_input
        return self._plain(widget, name, label, default, about, **options).strip()

    def number(
        self, number: Number, default: float | None = None, inline: bool = True, **options: Any
    ) -> Any:
        """Return the typed number, or None if it is refused or the field may be and is empty.

        A refusal is kept in `faults` and, if `inline`, shown under the field. It is a text field,
        since a browser's number field reads "12,5" as 125, and ignores a value out of bounds.
        """
        options |= {"placeholder": number.blank, "autocomplete": "off"}
        with st.container(width=options.get("width", "stretch")):
            text = self.text(number.name, number.label, number.spelled(default), **options)
            with self.keeping_faults(inline):
                if not text and number.blank is None:
                    raise InputError(f"{quoted(number.label)} is empty.", "Give a number.")
                return number.read(text)

    def numbers(self, *numbers: Number) -> list[Any]:
        """Draw them one under another, each beside its label, which may hold users' words."""
        values, earlier = [], len(self.faults)
        with st.container(gap="xsmall"):
            for number in numbers:
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    show(tag("p", number.label, kind="label", aria_hidden="true"))
                    bare: Any = {"label_visibility": "collapsed", "width": 140}
                    values.append(self.number(number, inline=False, **bare))
            show(*(note(fault, "error") for fault in self.faults[earlier:]))
        return values

    @contextmanager
    def keeping_faults(self, shown: bool = True) -> Iterator[None]:
        """End the block at a refusal, and keep that in `faults`."""
        try:
            yield
        except InputError as error:
            self.faults.append(error)
            show(*[note(error, "error")] * shown)

    def again(self, name: str | None, place: str) -> None:
        """Draw a field once more, if the form has it. Each `place` can hold it once."""
        if name in self._drawn:
            with grid(f"{place}-{self._typed.key}-{list(self._drawn).index(name)}"):
                self._drawn[name](place)

    def _plain(
        self, widget: Any, name: str, label: str, default: Any, about: Any = None, **options: Any
    ) -> Any:
        value = self._typed.values.get((name, about), default)
        self._field(name, about, default, partial(widget, label, value, **options))("")
        return value

    def _field(self, name: str, about: Hashable, looks: object, widget: partial) -> Callable:
        """Return a function that draws the field at a place.

        A widget takes the server's value only under a new key. So its key changes with its `looks`,
        and with each change that is made at another place.
        """
        typed, slot, then = self._typed, (name, about), widget.keywords.get("on_change")

        def draw(place: str) -> None:
            changes = typed.changes[slot]
            identity = slot, looks, place, changes.total() - changes[place]
            key = f"{typed.key}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"

            def keep() -> None:
                typed.values[slot] = st.session_state[key]
                changes[place] += 1
                if then:
                    then()

            if all(self.sections):
                widget(key=key, on_change=keep)

        self._drawn[name] = draw
        return draw


def _named(choices: Choices) -> dict[Any, str]:
    return dict(choices) if isinstance(choices, Mapping) else {each: each for each in choices}
