"""How a panel's answers spread, one cost at a time. Nothing here knows a name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from elicitation.lazy import lazy
from elicitation.search.interview import Elicited, Worth

_Z_90 = 1.645


@dataclass(frozen=True)
class Spread:
    """What each of some experts holds one harm to be worth."""

    worths: tuple[Worth, ...]

    @lazy
    def heard(self) -> tuple[Worth, ...]:
        """From the lowest up. Guesses have no say beside the worths that were asked about."""
        asked = [worth for worth in self.worths if worth.asked]
        return tuple(sorted(asked or self.worths, key=lambda worth: worth.ratio))

    @property
    def asked(self) -> int:
        return sum(worth.asked for worth in self.worths)

    @lazy
    def median(self) -> Worth:
        """Of an even number, it lies halfway between the middle two, as ratios go."""
        heard = self.heard
        low, high = heard[(len(heard) - 1) // 2].ratio, heard[len(heard) // 2].ratio
        return self.at(low if low == high else (low * high) ** 0.5)

    def at(self, ratio: float) -> Worth:
        """A ratio to settle on. Its interval runs from the lowest expert to the highest."""
        nearest = min(self.heard, key=lambda worth: abs(np.log(worth.ratio / ratio)))
        low, high = nearest.interval
        if nearest.bound and low <= ratio <= high:  # What rests on a bound is a bound itself.
            return replace(nearest, ratio=ratio)
        each = [ratio, *(worth.known for worth in self.heard)]
        return replace(nearest, ratio=ratio, interval=(min(each), max(each)), bound=None)

    @lazy
    def width(self) -> float:
        """The standard deviation of the log ratios that were asked about."""
        return float(np.log([worth.ratio for worth in self.heard]).std()) if self.asked else 0.0

    @lazy
    def heterogeneity(self) -> float:
        """Cochran's Q of the log ratios, with their intervals as standard errors."""
        if self.asked < 2:
            return 0.0
        logs = np.log([worth.ratio for worth in self.heard])
        widths = np.ptp(np.log([worth.interval for worth in self.heard]), axis=1)
        weights = (2 * _Z_90 / np.maximum(widths, 1e-3)) ** 2
        return float(weights @ (logs - np.average(logs, weights=weights)) ** 2)


def spreads_of(held: Sequence[Elicited]) -> tuple[Spread, ...]:
    """One for each cost, in the order of an interview's worths."""
    return tuple(map(Spread, zip(*(each.worths for each in held), strict=True)))


def most_disputed(spreads: Sequence[Spread]) -> list[int]:
    """The places of the costs that someone was asked about, from the widest spread down.

    A spread is discounted by one answer, so that two stray ones do not outrank a whole panel's.
    """
    asked = [cost for cost, spread in enumerate(spreads) if spread.asked] or range(len(spreads))
    return sorted(asked, key=lambda i: -spreads[i].width * (1 - 1 / max(spreads[i].asked, 1)))


def disagree(spreads: Sequence[Spread]) -> bool:
    """Whether experts differ by more than their ranges explain.

    One expert's costs go together, so each is tested by itself, at 5% shared out among them.
    """
    tested = [spread for spread in spreads if spread.asked > 1]
    return any(chdtrc(s.asked - 1, s.heterogeneity) < 0.05 / len(tested) for s in tested)
