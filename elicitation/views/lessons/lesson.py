"""What a lesson is made of. It is one piece of HTML, so it works with a server or without."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from markupsafe import Markup

from elicitation.views.geometry.picture import SOURCES, bundle, picture
from elicitation.views.kit.markup import STYLE, paragraph, tag, title

_SHARED = Path(__file__).with_name("lesson.js")


@dataclass(frozen=True)
class Knob:
    """A setting. `name` is its name in the page's address, which teachers keep.

    `options` pairs each value with its words, and a knob without any takes what fits `pattern`.
    One with no `control` is moved by the lesson's picture.
    """

    name: str
    default: Any
    label: str = ""
    options: list[tuple[Any, str]] = field(default_factory=list)
    control: Literal["slider", "buttons"] | None = None
    pattern: str = ""

    @classmethod
    def slider(cls, name: str, default: float, label: str, values: Iterable[float]) -> "Knob":
        return cls(name, default, label, [(value, f"{value:,g}") for value in values], "slider")

    @classmethod
    def buttons(cls, name: str, default: Any, label: str, options: Mapping[Any, str]) -> "Knob":
        return cls(name, default, label, list(options.items()), "buttons")

    @classmethod
    def step(cls, last: int) -> "Knob":
        return cls("step", 0, options=[(step, "") for step in range(last + 1)])


@dataclass(frozen=True)
class Lesson:
    """The script of the same `name` draws the picture from `data`. `topic` labels it in a menu."""

    name: str
    topic: str
    title: str
    idea: str
    knobs: tuple[Knob, ...]
    data: Callable[[], dict[str, Any]]
    mathematics: tuple[str, ...]

    @property
    def script(self) -> str:
        sources = *SOURCES, _SHARED, _SHARED.with_name(f"{self.name}.js")
        return bundle(f"whichmetric_{self.name}", sources)

    def draw(self, address: Mapping[str, str]) -> Markup:
        """Draw it with the settings that are in the query of an address."""
        asked = {knob.name: address[knob.name] for knob in self.knobs if knob.name in address}
        data = {"knobs": list(map(asdict, self.knobs)), "asked": asked, "data": self.data()}
        drawn = picture(f"lesson-{self.name}", data, paragraph("This picture needs JavaScript."))
        blocks = (
            each if isinstance(each, Markup) else paragraph(each) for each in self.mathematics
        )
        more = tag("details", tag("summary", "The mathematics"), *blocks, kind="mathematics")
        return tag("div", title(self.title), paragraph(self.idea), drawn, more, kind="lesson")

    def as_file(self, address: Mapping[str, str]) -> bytes:
        """The lesson as a whole page, which asks no server for anything."""
        page = Markup(_SHARED.with_suffix(".html").read_text("utf-8"))
        ours = {"style": Markup(STYLE), "script": Markup(self.script)}
        return page.format(title=self.title, lesson=self.draw(address), **ours).encode()


def formula(*parts: str) -> Markup:
    """A formula, large and on a line of its own."""
    return tag("p", *(tag("span", part) for part in parts), kind="formula")


def fraction(above: str, below: str) -> Markup:
    return tag("span", tag("span", above), tag("span", below), kind="fraction")
