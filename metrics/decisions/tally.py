"""What a rule did: cases and amounts, by true class and action."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from metrics.binary.confusion import Amount, Confusion, share
from metrics.decisions.costs import FLAG, FLAG_CELLS, PASS
from metrics.decisions.limits import Constraints, Harm


class Breach(NamedTuple):
    """A constraint that is not kept: "flagged", "recall", "precision" or a harm, as shares."""

    what: Harm
    limit: float
    found: float


@dataclass(frozen=True, eq=False)
class Tally:
    """`sums` is indexed `[..., measure, true, action]`, so it can hold a stack of tallies.

    Measure 0 counts cases. Each further one adds up the amounts behind a harm in `amounts`.

    >>> tally = Tally.of([0, 1, 1], [1, 0, 1], (2, 2), amounts={"missed_amount": [5, 70, 20]})
    >>> tally.counts.tolist(), float(tally.harm("missed_amount"))
    ([[0.0, 1.0], [1.0, 1.0]], 70.0)
    """

    sums: np.ndarray
    amounts: tuple[Harm, ...] = ()

    @classmethod
    def of(
        cls,
        y: Any,
        actions: Any,
        shape: tuple[int, int],
        weights: Any = None,
        amounts: Mapping[Harm, Any] | None = None,
        by: np.ndarray | None = None,
    ) -> Tally:
        """Count rows. With `by`, a number from 0 for each row, there is a tally for each number."""
        amounts = amounts or {}
        weights = np.ones(len(y)) if weights is None else weights
        stack = np.zeros(len(y), dtype=int) if by is None else by
        size = (int(stack.max(initial=0)) + 1, *shape)
        cells = np.ravel_multi_index((stack, y, actions), size)
        measures = [weights, *(weights * np.asarray(amount) for amount in amounts.values())]
        sums = [np.bincount(cells, measure, np.prod(size)).reshape(size) for measure in measures]
        stacked = cls(np.stack(sums, axis=1), tuple(amounts))
        return stacked[0] if by is None else stacked

    @classmethod
    def of_counts(cls, counts: Any) -> Tally:
        return cls(np.asarray(counts, dtype=float)[..., None, :, :])

    @classmethod
    def of_confusion(cls, c: Confusion) -> Tally:
        cells = np.array([[c.tn, c.fp], [c.fn, c.tp]], dtype=float)
        return cls.of_counts(np.moveaxis(cells, (0, 1), (-2, -1)))

    @classmethod
    def stack(cls, tallies: list[Tally]) -> Tally:
        return cls(np.stack([tally.sums for tally in tallies]), tallies[0].amounts)

    def __getitem__(self, index: Any) -> Tally:
        return Tally(self.sums[index], self.amounts)

    def summed(self, axis: int) -> Tally:
        """The tallies along one axis of the stack, added up."""
        return Tally(self.sums.sum(axis), self.amounts)

    @property
    def counts(self) -> np.ndarray:
        return self.sums[..., 0, :, :]

    @property
    def class_sizes(self) -> np.ndarray:
        return self.counts.sum(axis=-1)

    @property
    def total(self) -> Amount:
        return self.class_sizes.sum(axis=-1)

    @property
    def confusion(self) -> Confusion:
        """For two classes. A review is taken to get the case right."""
        misses, false_alarms = self.counts[..., 1, PASS], self.counts[..., 0, FLAG]
        negatives, positives = np.moveaxis(self.class_sizes, -1, 0)
        return Confusion(positives - misses, false_alarms, misses, negatives - false_alarms)[()]

    def harm(self, harm: Harm) -> Amount:
        """How much of a harm was done. A pair holds the indexes of two classes."""
        measure = 1 + self.amounts.index(harm) if harm in self.amounts else 0
        cells = FLAG_CELLS[harm] if isinstance(harm, str) else [harm]
        return sum(self.sums[..., measure, true, action] for true, action in cells)

    def per(self, total: float) -> Tally:
        """The same proportions out of `total` cases."""
        return self._scaled(np.expand_dims(share(total, self.total), -1))

    def at_prevalence(self, prevalence: float | None) -> Tally:
        """The same rule where the second of two classes is more or less common."""
        if prevalence is None:
            return self
        wanted = np.multiply.outer(self.total, [1 - prevalence, prevalence])
        return self._scaled(share(wanted, self.class_sizes))

    def flawless(self, error_rate: float = 0.0) -> Tally:
        """The same cases, each given its own class but for a share that is spread evenly."""
        classes, actions = self.sums.shape[-2:]
        right = np.eye(classes, actions)
        spread = (1 - error_rate) * right + error_rate / actions
        return Tally(self.sums.sum(axis=-1, keepdims=True) * spread, self.amounts)

    def shares(self, constraints: Constraints) -> dict[Harm, tuple[float, Amount]]:
        """For each thing that is constrained, its limit and its share here."""
        found: dict[Harm, tuple[float, Amount]] = {}
        if constraints.flagged_at_most is not None:
            flagged = self.counts[..., FLAG].sum(axis=-1)
            found["flagged"] = constraints.flagged_at_most, share(flagged, self.total)
        if constraints.recall_at_least is not None:
            found["recall"] = constraints.recall_at_least, self.confusion.recall
        if constraints.precision_at_least is not None:
            found["precision"] = constraints.precision_at_least, self.confusion.precision
        for harm, cap in constraints.harms_at_most:
            found[harm] = cap, share(self.harm(harm), self.total)
        return found

    def breaches(self, constraints: Constraints) -> list[Breach]:
        return [
            Breach(what, limit, float(found))
            for what, (limit, found) in self.shares(constraints).items()
            if excess(what, limit, found) > 1e-9
        ]

    def _scaled(self, by_class: np.ndarray) -> Tally:
        return Tally(self.sums * by_class[..., None, :, None], self.amounts)


def excess(what: Harm, limit: float, found: Amount) -> Amount:
    """How far a share is on the wrong side of its limit. Recall and precision have floors."""
    return limit - found if what in ("recall", "precision") else found - limit
