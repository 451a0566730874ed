"""How much of a harm there is, drawn on a scale that holds for a whole interview."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from markupsafe import Markup

from elicitation.search.interview import Interview
from elicitation.search.interview.comparisons import amounts
from elicitation.search.interview.prompts import System
from elicitation.views.interview.terms import Terms, is_amount
from elicitation.views.kit.markup import tag
from metrics.decisions.limits import Harm

_ICONS_A_ROW, _PLANNED_ROWS, _MOST_ROWS = 25, 10, 16


@dataclass(frozen=True)
class Scale:
    """One icon is `unit` cases, of whichever harm. A full bar is the `most` of its harm.

    Amounts are always bars. So are counts, all on one scale, if there are too many for icons.
    """

    unit: int | None
    most: Mapping[Harm, float]

    @classmethod
    def for_systems(cls, *systems: System) -> Scale:
        """
        >>> Scale.for_systems({"miss": 12, "false_alarm": 441}).unit
        2
        """
        most = _most(systems)
        needed = max(_most_cases(most) / (_ICONS_A_ROW * _PLANNED_ROWS), 1)
        power = 10 ** math.floor(math.log10(needed))
        return cls(next(step * power for step in (1, 2, 5, 10) if step * power >= needed), most)

    @classmethod
    def of(cls, interview: Interview, *also: System) -> Scale:
        """The unit is set by the plan before the first question, so no answer can change it."""
        unit = cls.for_systems(interview.plan.scale).unit or 1
        most = _most([interview.scale, *also])
        fits = _most_cases(most) <= unit * _ICONS_A_ROW * _MOST_ROWS
        return cls(unit if fits else None, most)

    def picture(self, harm: Harm, size: float, look: str) -> Markup:
        """`look` picks the colour and the shape."""
        if self.unit is None or is_amount(harm):
            filled = f"--filled:{size / (self._full_bar(harm) or 1):.2%}"
            bar = tag("i", style=filled) if size else ""
            return tag("div", bar, kind=f"gauge {look}", aria_hidden="true")
        icons = size / self.unit
        starts = range(0, math.ceil(icons), _ICONS_A_ROW)
        rows = (tag("i", style=f"--icons:{min(icons - at, _ICONS_A_ROW):.2f}") for at in starts)
        return tag("div", *rows, kind=f"icons {look}", aria_hidden="true")

    def key(self, harms: Iterable[Harm], terms: Terms) -> str:
        """What the pictures of these harms stand for."""
        said = []
        for harm in harms:
            if is_amount(harm):
                said.append(f"A full bar is {terms.count(harm, self._full_bar(harm))}.")
            elif self.unit is None:
                said.append(f"A full bar is {terms.wording.case.count(self._full_bar(harm))}.")
            else:
                said.append(f"Each mark is {terms.wording.case.count(self.unit)}.")
        return " ".join(dict.fromkeys(said))

    def _full_bar(self, harm: Harm) -> float:
        return self.most[harm] if is_amount(harm) else _most_cases(self.most)


def looks(harms: Iterable[Harm]) -> dict[Harm, str]:
    """A named harm keeps its colour and shape throughout. Confusions of classes take turns."""
    cycle = ("miss", "alarm", "review")
    named = {"miss": 0, "missed_amount": 0, "false_alarm": 1, "false_alarm_amount": 1}
    return {
        harm: cycle[place % 3 if isinstance(harm, tuple) else named.get(harm, 2)]
        for place, harm in enumerate(harms)
    }


def _most(systems: Iterable[System]) -> dict[Harm, float]:
    most: dict[Harm, float] = {}
    for system in systems:
        for harm, size in amounts(system).items():
            most[harm] = max(most.get(harm, 0), size)
    return most


def _most_cases(most: Mapping[Harm, float]) -> float:
    return max((size for harm, size in most.items() if not is_amount(harm)), default=0)
