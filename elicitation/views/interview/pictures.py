"""How much of a harm there is, drawn on a scale that holds for a whole interview."""

import math
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from elicitation.lazy import lazy
from elicitation.search.questions import System, harms_of
from elicitation.study.wording import Vocabulary
from elicitation.views.interview import terms
from elicitation.views.kit import numerals
from elicitation.views.kit.markup import tag
from metrics.decisions.decision import FLAG, PASS, Harm

_ICONS_A_ROW, _PLANNED_ROWS, _MOST_ROWS = 25, 10, 16
_LOOKS = ("miss", "alarm", "review")


class Pictures:
    """The pictures of some `harms`. Counts are icons, or bars if those would be too many.

    The `planned` system sets the number of cases for an icon, so that no answer can change it.
    Sums are bars, on one scale that holds that system and all those `shown`.

    >>> from elicitation.study.wording import Wording
    >>> Pictures(["miss"], Vocabulary.of(Wording()), {"miss": 12, "false_alarm": 441}).key
    'Each mark is 2 cases.'
    """

    def __init__(
        self, harms: Sequence[Harm], vocabulary: Vocabulary, planned: System, *shown: System
    ) -> None:
        self.harms, self._vocabulary, self._sums = harms, vocabulary, terms.sums(vocabulary)
        sizes = [each for system in (planned, *shown) for each in harms_of(system).items()]
        self._most_cases = max((n for h, n in sizes if h not in self._sums), default=0) or 1
        drawn = self._sums.intersection(harms)
        largest = max((n for h, n in sizes if h in drawn), default=0) or 1
        _, self._largest_sum = numerals.outwards(0, largest)
        counts = [size for harm, size in harms_of(planned).items() if harm not in self._sums]
        needed = max(max(counts, default=0) / (_ICONS_A_ROW * _PLANNED_ROWS), 1)
        power = 10 ** math.floor(math.log10(needed))
        unit = next(step * power for step in (1, 2, 5, 10) if step * power >= needed)
        self._unit = unit if self._most_cases <= unit * _ICONS_A_ROW * _MOST_ROWS else None

    @lazy
    def looks(self) -> Mapping[Harm, str]:
        """Misses, and the harms of the strongest action and of the others, each have a look."""
        decision = self._vocabulary.decision
        if decision.classes != 2:
            return {harm: _LOOKS[place % 3] for place, harm in enumerate(self.harms)}
        cells = {harm: decision.table(harm).sum(axis=0) for harm in self.harms}
        return {h: _LOOKS[0 if at[1, PASS] else 1 if at[0, FLAG] else 2] for h, at in cells.items()}

    def picture(self, harm: Harm, size: float, look: str) -> Markup:
        if self._unit is None or harm in self._sums:
            filled = f"--filled:{size / self.full_bar(harm):.2%}"
            bar = tag("i", style=filled) if size else ""
            return tag("div", bar, kind=f"gauge {look}", aria_hidden="true")
        icons = size / self._unit
        starts = range(0, math.ceil(icons), _ICONS_A_ROW)
        rows = (f'<i style="--icons:{min(icons - at, _ICONS_A_ROW):.2f}"></i>' for at in starts)
        return tag("div", Markup("".join(rows)), kind=f"icons {look}", aria_hidden="true")

    def full_bar(self, harm: Harm) -> float:
        return self._largest_sum if harm in self._sums else self._most_cases

    @property
    def key(self) -> str:
        """What the pictures stand for."""
        cases, said = self._vocabulary.wording.case, []
        sums = [self._vocabulary.harms[harm] for harm in self.harms if harm in self._sums]
        if len(sums) < len(self.harms):
            picture = "Each mark" if self._unit else "A full bar"
            said.append(f"{picture} is {cases.count(self._unit or self._most_cases)}.")
        if len(sums) == 1:
            said.append(f"A full bar is {terms.count(self._largest_sum, sums[0])}.")
        elif sums:
            full = numerals.amount(self._largest_sum)
            said.append(f"The sums share one scale, on which a full bar is {full}.")
        return " ".join(said)
