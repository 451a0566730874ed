"""The lessons. Each is one piece of HTML, so it works with a server or without."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup

from elicitation.views.geometry.picture import SOURCES, bundle, picture
from elicitation.views.kit.markup import STYLE, paragraph, tag, title
from elicitation.views.lessons import data

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Lesson:
    """NAME.html has its words, and NAME.js its settings and the picture that it draws from `data`.

    `name` is in the page's address, which teachers keep. `topic` labels the lesson in the menu.
    """

    name: str
    topic: str
    title: str
    data: Callable[[], dict[str, Any]]

    @property
    def script(self) -> str:
        sources = *SOURCES, _FOLDER / "lesson.js", _FOLDER / f"{self.name}.js"
        return bundle(f"whichmetric_{self.name}", sources)

    def draw(self, settings: Mapping[str, Any] | None = None) -> Markup:
        """It opens on these `settings`, unless the page's address has others."""
        given = {"saved": settings or {}, "data": self.data()}
        drawn = picture(f"lesson-{self.name}", given, paragraph("This picture needs JavaScript."))
        words = _template(self.name).format(picture=drawn)
        return tag("div", title(self.title), words, kind="lesson")

    def as_file(self, settings: Mapping[str, Any]) -> bytes:
        """Return the lesson as a whole page, which asks no server for anything."""
        ours = {"style": Markup(STYLE), "script": Markup(self.script)}
        page = _template("lesson").format(title=self.title, lesson=self.draw(settings), **ours)
        return page.encode()


def _template(name: str) -> Markup:
    return Markup((_FOLDER / f"{name}.html").read_text("utf-8"))


_IN_ORDER = (
    Lesson("accuracy", "Accuracy", "Why accuracy misleads", data.filters),
    Lesson("sweep", "Boundary", "Where the boundary comes from", data.twenty_cases),
    Lesson("feasible", "Feasible set", "A metric is an angle", data.linked),
    Lesson("threshold", "Threshold", "Every such metric is a threshold", data.every_rule),
    Lesson("search", "Search", "The search for the angle", data.searches),
    Lesson("tour", "Whole study", "From the first question to the classifier", data.tour),
    Lesson("consistency", "More data", "More data, less regret", data.regret_curves),
    Lesson("margin", "Margin", "Why a limit needs a margin", data.margins),
    Lesson("reweighting", "Three classes", "Re-weighting with three classes", data.three_classes),
    Lesson("costs", "Many costs", "Many costs", data.probabilities),
    Lesson("quantity", "A quantity", "Too little or too much", data.bakery_days),
)
LESSONS = {lesson.name: lesson for lesson in _IN_ORDER}
