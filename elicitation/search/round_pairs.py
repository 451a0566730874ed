"""Pairs that a person can weigh: round differences, between systems that someone might run."""

import math
from collections.abc import Sequence

import numpy as np

from elicitation.lazy import lazy
from elicitation.search.pairs import Pairs, Window, shuffled
from elicitation.search.questions import Answer, Question
from metrics import Boundary, Confusion
from metrics.decisions.limits import Constraints

_STEEP = [1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700]
_STEEP += [1000, 1500, 2000, 3000, 5000]
RUNGS: tuple[float, ...] = (*(1 / rung for rung in reversed(_STEEP)), 1.0, *map(float, _STEEP))
"""The cost ratios that are tested. Neighbours differ by a quarter or more."""

_ROUND = (1, 2, 3, 4, 5, 10, 20, 30, 40, 50, 100)
_MOST_MISSED, _MOST_FALSE_ALARMS = 0.8, 0.7
"""No system shown misses more than this share of positives, or flags more of the negatives."""
_USUAL_RECALL = (0.35, 0.97)


class RoundPairs:
    """Builds such questions on one boundary, within the constraints."""

    def __init__(self, boundary: Boundary, total: int | None, constraints: Constraints) -> None:
        anywhere = Pairs(boundary, total)
        window = anywhere.window_of(constraints) if constraints else _sensible_window(anywhere)
        self.feasible = Pairs(boundary, total, window=window)

    @lazy
    def rungs(self) -> tuple[float, ...]:
        """Those for which a pair fits."""
        smallest = {rung: min(self._differences(rung)) for rung in RUNGS}
        return tuple(rung for rung in RUNGS if self.feasible.chord(*smallest[rung], least=0))

    def sensible(self, rule: Confusion) -> Confusion:
        """The place on the boundary for questions about this rule: by it, unless it is extreme."""
        recall = np.clip(rule.recall, *_USUAL_RECALL)
        return self.feasible.place(1 - recall)

    def at_rung(
        self, rung: float, near: Confusion, answers: Sequence[Answer], seed: int
    ) -> Question | None:
        """A new pair that tests this ratio, as close as it fits to the system `near`."""
        seen = {answer.question.pair for answer in answers}
        for least in (1, 0):  # A system with an empty cell does not look real, so it comes last.
            for misses, false_alarms in self._differences(rung):
                chord = self.feasible.chord(misses, false_alarms, least, near)
                if chord and frozenset(chord) not in seen:
                    return Question(*shuffled(*chord, seed, turn=len(answers)))
        return None

    def _differences(self, rung: float) -> list[tuple[int, int]]:
        """Round differences in misses and false alarms with this ratio, the easiest first."""
        steepness = round(max(rung, 1 / rung), 1)
        easiest = max(self.feasible.typical_difference / math.sqrt(steepness), 1.5)
        whole = [small for small in _ROUND if small * steepness % 1 == 0]
        # Five and ten are easier to reckon with than three and four.
        whole.sort(key=lambda small: abs(math.log(small / easiest)) + (small in (3, 4, 30, 40)))
        sizes = [(small, round(small * steepness)) for small in whole]
        return sizes if rung >= 1 else [(large, small) for small, large in sizes]


def _sensible_window(pairs: Pairs) -> Window:
    """Leaves out systems that find almost nothing, and those that flag far more than is usual."""
    upper = pairs.boundary.upper
    balanced = int(np.argmax(upper.recall - upper.false_alarm_rate))
    usual = max(
        5 * pairs.positives,
        2 * upper.false_alarm_rate[balanced] * pairs.negatives,
        pairs.fewest_false_alarms(pairs.positives // 2),
    )
    false_alarms = min(usual, _MOST_FALSE_ALARMS * pairs.negatives)
    return Window(math.floor(_MOST_MISSED * pairs.positives), math.floor(false_alarms))
