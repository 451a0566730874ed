"""The pairs of systems that can be shown on a boundary: feasible, and in whole counts."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from elicitation.lazy import Cached, lazy
from elicitation.search.limits import Inequality, inequalities
from elicitation.search.questions import Answer, Question
from metrics import Boundary, Confusion
from metrics.binary.confusion import Amount
from metrics.decisions.decision import PASS_OR_FLAG
from metrics.decisions.limits import NO_LIMITS, Constraints

STEEPEST = 5000
"""No question tests a cost ratio above this, or below its inverse."""
LEAST_SEPARATION, _ROUNDING = 1e-3, 1e-6

_STEEP = [1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700]
_STEEP += [1000, 1500, 2000, 3000, 5000]
ROUND_RATIOS = (*(1 / ratio for ratio in reversed(_STEEP)), 1.0, *map(float, _STEEP))
"""The cost ratios that are tested. Neighbours differ by a quarter or more."""

_ROUND = (1, 2, 3, 4, 5, 10, 20, 30, 40, 50, 100, 200, 500)
_MOST_MISSED, _MOST_FALSE_ALARMS = 0.8, 0.7
"""No system shown misses more than this share of positives, or flags more of the negatives."""
_USUAL_RECALL = (0.35, 0.97)
_LEAST_STAKE = 0.08
"""What two systems trade should be at least this share of all that their errors cost."""


def total_for(boundary: Boundary) -> int:
    """The smallest power of ten in which the rarer class leaves room for trade-offs."""
    rarer = min(boundary.prevalence, 1 - boundary.prevalence)
    cases = max(100, 30 / max(boundary.separation, 0.03))
    return 10 ** math.ceil(math.log10(cases / rarer))


def shuffled(one: Confusion, other: Confusion, seed: int, turn: int) -> Question:
    """Two systems in a random order, so that a habit of picking one side tells nothing."""
    swap = np.random.default_rng([seed, turn]).random() < 0.5
    return Question(other, one) if swap else Question(one, other)


class Pairs:
    """Builds questions on one boundary, all out of the same total and within the constraints."""

    def __init__(
        self,
        boundary: Boundary,
        total: int | None = None,
        seed: int = 0,
        constraints: Constraints = NO_LIMITS,
    ) -> None:
        if boundary.separation < LEAST_SEPARATION:
            raise ValueError("These scores carry no signal, so there is no trade-off to ask about.")
        self.boundary, self.seed = boundary, seed
        self.total = total or total_for(boundary)
        self.positives = round(self.total * boundary.prevalence)
        self.negatives = self.total - self.positives
        if min(self.positives, self.negatives) < 3:
            raise ValueError(f"A total of {self.total} leaves too few of one class. Raise it.")
        self._curve = boundary.upper.recall, boundary.upper.false_alarm_rate
        self.typical_difference = min(max(0.03 * min(self.positives, self.negatives), 8), 30)
        sizes = np.array([self.negatives, self.positives])
        self._limits = inequalities(constraints, PASS_OR_FLAG, sizes)
        self._room, self.chord = Cached(self._room_for, 256), Cached(self._chord, 1024)

    @lazy
    def _misses(self) -> np.ndarray:
        """Every count of misses up to a few thousand, and a spread of them beyond that."""
        steps = np.append(np.linspace(0, 1, 2000), np.geomspace(1e-7, 1, 1000))
        return np.unique(np.round(self.positives * steps).astype(int))

    @lazy
    def _farthest_above_chance(self) -> Confusion:
        return self.boundary.upper[int(np.argmax(np.subtract(*self._curve)))]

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

    def rounded(self, rule: Confusion) -> Confusion:
        """A rule in whole counts. Rounding does not take it over a limit."""
        found, false_alarms = rule.recall * self.positives, rule.false_alarm_rate * self.negatives
        misses = self.positives - np.array([round(found), math.ceil(found), math.floor(found)])
        around = np.array(list(itertools.product(misses, [round(false_alarms), int(false_alarms)])))
        broken = np.zeros(len(around))
        for weights, bound in self._limits:
            broken += around @ weights > bound + _ROUNDING
        return self.system(*around[np.argmin(broken)].tolist())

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
                    return shuffled(*chord, self.seed, turn=len(answers))
        return None

    def practice(self, turn: int) -> Question:
        """A pair in which one system is better on both errors."""
        corner = self._farthest_above_chance
        # From there, both rates can worsen by half that distance.
        better, worse = (
            self.system(
                math.ceil((1 - corner.recall + extra) * self.positives),
                math.ceil((corner.false_alarm_rate + extra) * self.negatives),
            )
            for extra in min(self.boundary.separation, 0.2)
            * np.array([0.05, 0.5 - 0.2 / (1 + turn)])
        )
        return shuffled(better, worse, self.seed, turn + 1000)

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

    def _chord(
        self, m: int, k: int, least: int, near: Confusion | None = None
    ) -> tuple[Confusion, Confusion] | None:
        """Slide a pair with m fewer misses for k more false alarms to where both ends fit.

        One end has x misses and f + k false alarms, and the other x + m and f. Every cell of both
        holds at least `least`.
        """
        x, low, high = self._room(m, k, least)
        if not len(x):
            return None
        if near is None:
            f, off = low, low + x * k / m
        else:
            f = np.clip(round(near.fp - k / 2), low, high)
            off = np.hypot(
                (x + m / 2 - near.fn) / self.positives, (f + k / 2 - near.fp) / self.negatives
            )
        misses, false_alarms = int(x[np.argmin(off)]), int(f[np.argmin(off)])
        return self.system(misses, false_alarms + k), self.system(misses + m, false_alarms)

    def _room_for(self, m: int, k: int, least: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each x at which such a chord fits, with the least and the most f."""
        x = self._misses[(self._misses >= least) & (self._misses + m <= self.positives - least)]
        low = np.maximum(self.fewest_false_alarms(x + m), self.fewest_false_alarms(x) - k)
        high = np.minimum(self.most_false_alarms(x + m), self.most_false_alarms(x) - k)
        low, high = np.maximum(low, least), np.minimum(high, self.negatives - least - k)
        for (a_miss, a_false_alarm), bound in self._limits:
            room = bound + _ROUNDING - a_miss * x - max(a_miss * m, a_false_alarm * k)
            most = room // a_false_alarm if a_false_alarm else np.where(room < 0, -1, high)
            high = np.minimum(high, most)
        fits = low <= high
        return x[fits], low[fits], high[fits]


class RoundPairs(Pairs):
    """Pairs that a person can weigh: round differences, between systems that someone might run."""

    def __init__(self, boundary: Boundary, total: int | None, constraints: Constraints) -> None:
        super().__init__(boundary, total, constraints=constraints)
        self._differences = Cached(self._round_differences, 64)
        if not constraints:
            self._limits = list(map(Inequality, np.eye(2), self.most_sensible()))

    @lazy
    def ratios(self) -> tuple[float, ...]:
        """The round ratios for which a pair fits."""
        smallest = {ratio: min(self._differences(ratio)) for ratio in ROUND_RATIOS}
        return tuple(ratio for ratio in ROUND_RATIOS if self.chord(*smallest[ratio], 0))

    def sensible(self, rule: Confusion) -> Confusion:
        """Where on the boundary to ask about a rule: beside it, unless it is extreme."""
        return self.place(1 - np.clip(rule.recall, *_USUAL_RECALL))

    def at_ratio(
        self,
        ratio: float,
        near: Confusion,
        answers: Sequence[Answer],
        seed: int,
        short: bool = False,
    ) -> Question | None:
        """A new pair that tests this ratio, as close as it fits to the system `near`.

        A `short` one trades less, so that both its systems stay near that place.
        """
        seen = {answer.question.pair for answer in answers}
        for least in (1, 0):  # A system with an empty cell does not look real, so it comes last.
            faint = []
            for misses, false_alarms in self._differences(ratio):
                chord = self.chord(misses, false_alarms, least, near)
                if not chord or frozenset(chord) in seen:
                    continue
                stake = false_alarms / (ratio * chord[0].fn + chord[0].fp)
                if stake >= _LEAST_STAKE / (2 if short else 1):
                    return shuffled(*chord, seed, turn=len(answers))
                faint.append((stake, chord))
            if faint:
                _, chord = max(faint, key=lambda each: each[0])
                return shuffled(*chord, seed, turn=len(answers))
        return None

    def _round_differences(self, ratio: float) -> list[tuple[int, int]]:
        """Round differences in misses and false alarms with this ratio, the easiest first."""
        steepness = round(max(ratio, 1 / ratio), 1)
        easiest = max(self.typical_difference / math.sqrt(steepness), 1.5)
        whole = [small for small in _ROUND if small * steepness % 1 == 0]
        # Five and ten are easier to reckon with than three and four.
        whole.sort(key=lambda small: abs(math.log(small / easiest)) + (small in (3, 4, 30, 40)))
        sizes = [(small, round(small * steepness)) for small in whole]
        return sizes if ratio >= 1 else [(large, small) for small, large in sizes]

    def most_sensible(self) -> tuple[int, int]:
        """The most misses and false alarms of a system that someone might run."""
        usual = max(
            5 * self.positives,
            2 * self._farthest_above_chance.false_alarm_rate * self.negatives,
            self.fewest_false_alarms(self.positives // 2),
        )
        false_alarms = min(usual, _MOST_FALSE_ALARMS * self.negatives)
        return math.floor(_MOST_MISSED * self.positives), math.floor(false_alarms)
