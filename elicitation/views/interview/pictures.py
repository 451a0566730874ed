"""How much of a harm there is, drawn on a scale that holds for a whole interview."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from markupsafe import Markup

from elicitation.search.interview import Interview
from elicitation.search.questions import System, harms_of
from elicitation.study.wording import Vocabulary
from elicitation.views.interview import terms
from elicitation.views.interview.terms import is_amount
from elicitation.views.kit import numerals
from elicitation.views.kit.markup import tag
from metrics.decisions.decision import COUNTED_BY, Harm

_ICONS_A_ROW, _PLANNED_ROWS, _MOST_ROWS = 25, 10, 16


@dataclass(frozen=True)
class Scale:
    """One icon is `unit` cases, of whichever harm. `most` holds the largest size of each harm.

    Amounts are bars, all on one scale. Counts get bars of their own if icons would be too many.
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

    def showing(self, harms: Collection[Harm]) -> Scale:
        """For a card with these harms, so that an amount which is not on it sets no scale."""
        most = {h: size for h, size in self.most.items() if h in harms or not is_amount(h)}
        return Scale(self.unit, most)

    def picture(self, harm: Harm, size: float, look: str) -> Markup:
        """`look` picks the colour and the shape."""
        if self.unit is None or is_amount(harm):
            filled = f"--filled:{size / self.full_bar(harm):.2%}"
            bar = tag("i", style=filled) if size else ""
            return tag("div", bar, kind=f"gauge {look}", aria_hidden="true")
        icons = size / self.unit
        starts = range(0, math.ceil(icons), _ICONS_A_ROW)
        rows = (tag("i", style=f"--icons:{min(icons - at, _ICONS_A_ROW):.2f}") for at in starts)
        return tag("div", *rows, kind=f"icons {look}", aria_hidden="true")

    def key(self, harms: Iterable[Harm], vocabulary: Vocabulary) -> str:
        """What the pictures of these harms stand for."""
        harms, cases, said = list(harms), vocabulary.wording.case, []
        amounts = list(filter(is_amount, harms))
        if len(amounts) < len(harms) and self.unit is None:
            said.append(f"A full bar is {cases.count(_most_cases(self.most))}.")
        elif len(amounts) < len(harms):
            said.append(f"Each mark is {cases.count(self.unit or 1)}.")
        if len(amounts) == 1:
            full = terms.count(self.full_bar(amounts[0]), vocabulary.harms[amounts[0]])
            said.append(f"A full bar is {full}.")
        elif amounts:
            full = numerals.amount(self.full_bar(amounts[0]))
            said.append(f"The sums share one scale, on which a full bar is {full}.")
        return " ".join(said)

    def full_bar(self, harm: Harm) -> float:
        """The largest amount or, for a harm that counts cases, the largest count."""
        alike = (size for each, size in self.most.items() if is_amount(each) == is_amount(harm))
        return max(alike) or 1


def looks(harms: Iterable[Harm]) -> dict[Harm, str]:
    """A named harm keeps its colour and shape throughout. Confusions of classes take turns."""
    cycle = ("miss", "alarm", "review")
    named: dict[Harm, int] = {"miss": 0, "false_alarm": 1}

    def look(place: int, harm: Harm) -> int:
        return place % 3 if isinstance(harm, tuple) else named.get(COUNTED_BY.get(harm, harm), 2)

    return {harm: cycle[look(place, harm)] for place, harm in enumerate(harms)}


def _most(systems: Iterable[System]) -> dict[Harm, float]:
    most: dict[Harm, float] = {}
    for system in systems:
        for harm, size in harms_of(system).items():
            most[harm] = max(most.get(harm, 0), size)
    return most


def _most_cases(most: Mapping[Harm, float]) -> float:
    return max((size for harm, size in most.items() if not is_amount(harm)), default=0)
