"""What a lesson is made of."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from elicitation.views.kit.markup import Block


@dataclass(frozen=True)
class Knob:
    """Something to move. `name` is its name in the page's address, which teachers keep.

    `options` gives the words for each value. Numbers are shown on a slider.
    """

    name: str
    label: str
    options: Mapping[Any, str]
    default: Any

    @classmethod
    def slider(cls, name: str, label: str, values: Any, default: float, unit: str = "") -> "Knob":
        return cls(name, label, {value: f"{value:,g}{unit}" for value in values}, default)

    def read(self, text: str) -> Any:
        """The value that an address spells so, or None."""
        return next((value for value in self.options if str(value) == text), None)


@dataclass(frozen=True)
class Lesson:
    """`draw` takes the knobs' values by name. `mathematics` is Markdown."""

    title: str
    idea: str
    knobs: tuple[Knob, ...]
    draw: Callable[..., Iterator[Block]]
    mathematics: str
