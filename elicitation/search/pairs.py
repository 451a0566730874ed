"""The systems that can be shown: feasible on the data, and in whole counts."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from elicitation.lazy import lazy
from elicitation.search.questions import Answer, Question
from metrics import Boundary, Confusion
from metrics.binary.confusion import Amount
from metrics.decisions.limits import Constraints

Shown = TypeVar("Shown")

STEEPEST = 5000
"""No question tests a cost ratio above this, or below its inverse."""
LEAST_SEPARATION = 1e-3


def total_for(boundary: Boundary) -> int:
    """The smallest power of ten in which the rarer class leaves room for trade-offs."""
    rarer = min(boundary.prevalence, 1 - boundary.prevalence)
    cases = max(100, 30 / max(boundary.separation, 0.03))
    return 10 ** math.ceil(math.log10(cases / rarer))


def shuffled(one: Shown, other: Shown, seed: int, turn: int) -> tuple[Shown, Shown]:
    """Two systems in the order in which to show them, so that a habit of side tells nothing."""
    swap = np.random.default_rng([seed, turn]).random() < 0.5
    return (other, one) if swap else (one, other)


class Window(NamedTuple):
    """The most of each count that a system may have, if it is to be shown."""

    misses: float = math.inf
    false_alarms: float = math.inf
    flagged: float = math.inf


class Pairs:
    """Builds questions on one boundary, all out of the same total."""

    def __init__(
        self,
        boundary: Boundary,
        total: int | None = None,
        seed: int = 0,
        window: Window | None = None,
    ) -> None:
        if boundary.separation < LEAST_SEPARATION:
            raise ValueError("These scores carry no signal, so there is no trade-off to ask about.")
        self.boundary, self.seed, self.window = boundary, seed, window or Window()
        self.total = total or total_for(boundary)
        self.positives = round(self.total * boundary.prevalence)
        self.negatives = self.total - self.positives
        if min(self.positives, self.negatives) < 3:
            raise ValueError(f"A total of {self.total} leaves too few of one class. Raise it.")
        self._curve = boundary.upper.recall, boundary.upper.false_alarm_rate
        self.typical_difference = min(max(0.03 * min(self.positives, self.negatives), 8), 30)

    @lazy
    def _misses(self) -> np.ndarray:
        """Every count of misses up to a few thousand, and a spread of them beyond that."""
        steps = np.append(np.linspace(0, 1, 2000), np.geomspace(1e-7, 1, 1000))
        return np.unique(np.round(self.positives * steps).astype(int))

    def window_of(self, constraints: Constraints) -> Window:
        """A floor on recall and a cap on the share flagged, in whole counts."""
        misses = (1 - (constraints.recall_at_least or 0)) * self.positives
        cap = constraints.flagged_at_most
        flagged = self.total if cap is None else cap * self.total
        return Window(math.floor(misses + 1e-6), flagged=math.floor(flagged + 1e-6))

    def system(self, misses: Amount, false_alarms: Amount) -> Confusion:
        return Confusion(
            self.positives - misses, false_alarms, misses, self.negatives - false_alarms
        )

    def fewest_false_alarms(self, misses: Amount) -> Amount:
        recall = 1 - np.asarray(misses) / self.positives
        # Of corners with full recall only the first counts, so the curve is read just below it.
        rate = np.interp(recall - 1e-13, *self._curve)
        return np.ceil(rate * self.negatives - 1e-9).astype(int)

    def most_false_alarms(self, misses: Amount) -> Amount:
        return self.negatives - self.fewest_false_alarms(self.positives - misses)

    def place(self, along: Amount, depth: Amount = 0.0) -> Confusion:
        """A system that misses the share `along`, `depth` in from the boundary (0.5 is chance)."""
        misses = np.round(np.multiply(along, self.positives))
        fewest, most = self.fewest_false_alarms(misses), self.most_false_alarms(misses)
        return self.system(misses, fewest + depth * (most - fewest))

    def nearest(self, corner: Confusion) -> Confusion:
        """A point of the boundary, rounded inwards to whole counts."""
        exact = (1 - corner.recall) * self.positives
        near = np.clip(round(exact) + np.arange(-1, 2), 0, self.positives)
        wanted = round(corner.false_alarm_rate * self.negatives)
        low, high = self.fewest_false_alarms(near), self.most_false_alarms(near)
        false_alarms = np.clip(wanted, low, high)
        off = np.abs(near - exact) + np.abs(false_alarms - wanted) + self.total * (low > high)
        return self.system(near, false_alarms)[int(np.argmin(off))]

    @lazy
    def slopes(self) -> tuple[float, float]:
        """The lowest and the highest cost ratio that a question can test."""
        x = self._misses[self._misses < self.positives]
        width = np.max(self.most_false_alarms(x) - self.fewest_false_alarms(x + 1))
        height = self.boundary.separation * self.positives
        return 1 / min(max(height - 2, 1), STEEPEST), float(min(max(width - 2, 1), STEEPEST))

    def at_slope(
        self,
        slope: float,
        answers: Sequence[Answer],
        tolerance: float = 0.05,
        near: Confusion | None = None,
    ) -> Question | None:
        """A new trade-off whose slope is within about `tolerance` of `slope`, on a log scale.

        It lies as close as it can to the boundary or, if that is given, to the system `near`.
        """
        seen = {answer.question.pair for answer in answers}
        for least in (1, 0):  # A system with an empty cell does not look real, so it comes last.
            too_long = (math.inf, math.inf)
            for m, k in self._sizes(float(np.clip(slope, *self.slopes)), tolerance):
                if m >= too_long[0] and k >= too_long[1]:
                    continue
                chord = self.chord(m, k, least, near)
                if chord is None:
                    too_long = min(too_long, (m, k))
                elif frozenset(chord) not in seen:
                    return self.shuffled(*chord, turn=len(answers))
        return None

    def practice(self, turn: int) -> Question:
        """A pair in which one system is better on both errors."""
        upper = self.boundary.upper
        corner = upper[int(np.argmax(upper.recall - upper.false_alarm_rate))]
        # From the corner farthest above chance, both rates can worsen by half that distance.
        better, worse = (
            self.system(
                math.ceil((1 - corner.recall + extra) * self.positives),
                math.ceil((corner.false_alarm_rate + extra) * self.negatives),
            )
            for extra in min(self.boundary.separation, 0.2) * np.array([0.05, 0.3 + 0.1 * turn])
        )
        return self.shuffled(better, worse, turn + 1000)

    def shuffled(self, one: Confusion, other: Confusion, turn: int) -> Question:
        return Question(*shuffled(one, other, self.seed, turn))

    def _sizes(self, slope: float, tolerance: float) -> Iterator[tuple[int, int]]:
        """Differences in misses and false alarms, by how true to the slope and easy they are."""
        steepness = max(slope, 1 / slope)
        easiest = max(self.typical_difference / math.sqrt(steepness), 3)
        small = np.tile(np.arange(1, 200), 3)
        nudges = np.repeat([0, -1, 1], 199)
        large = np.maximum(np.round(small * steepness) + nudges, 1).astype(int)
        untrue = np.log(large / small / steepness) / tolerance
        awkward = np.log(small / easiest)
        for i in np.argsort(untrue**2 + awkward**2, kind="stable"):
            yield (int(small[i]), int(large[i])) if slope >= 1 else (int(large[i]), int(small[i]))

    def chord(
        self, m: int, k: int, least: int, near: Confusion | None = None
    ) -> tuple[Confusion, Confusion] | None:
        """Slide a pair with m fewer misses for k more false alarms to where both ends fit.

        One end has x misses and f + k false alarms, and the other x + m and f. Every cell of both
        holds at least `least`.
        """
        most_misses = min(self.positives - least, self.window.misses)
        x = self._misses[(self._misses >= least) & (self._misses + m <= most_misses)]
        low = np.maximum(self.fewest_false_alarms(x + m), self.fewest_false_alarms(x) - k)
        high = np.minimum(self.most_false_alarms(x + m), self.most_false_alarms(x) - k)
        most_false_alarms = min(self.negatives - least, self.window.false_alarms)
        room_to_flag = self.window.flagged - (self.positives - x)
        low = np.maximum(low, least)
        high = np.minimum(high, np.minimum(most_false_alarms, room_to_flag) - k)
        if not (fits := low <= high).any():
            return None
        x, low, high = x[fits], low[fits], high[fits]
        if near is None:
            f, off = low, low + x * k / m
        else:
            f = np.clip(round(near.fp - k / 2), low, high)
            off = np.hypot(
                (x + m / 2 - near.fn) / self.positives, (f + k / 2 - near.fp) / self.negatives
            )
        misses, false_alarms = int(x[np.argmin(off)]), int(f[np.argmin(off)])
        return self.system(misses, false_alarms + k), self.system(misses + m, false_alarms)
