"""What a rule did: cases and amounts, by true class and action."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metrics.binary.confusion import Amount, Confusion, share
from metrics.decisions.decision import FLAG, GAP, PASS_OR_FLAG, Decision, Harm


@dataclass(frozen=True, eq=False)
class Tally:
    """`sums` is one of the decision's tables, or a stack of them: `[..., measure, true, action]`.

    Where the decision names groups, a further measure for each group counts its cases.

    >>> decision = Decision.of_flags(["missed_amount"])
    >>> tally = Tally.of([0, 1, 1], [1, 0, 1], decision, amounts={"missed_amount": [5, 70, 20]})
    >>> tally.counts.tolist(), float(tally.harm("missed_amount"))
    ([[0.0, 1.0], [1.0, 1.0]], 70.0)
    """

    sums: np.ndarray
    decision: Decision

    @classmethod
    def of(
        cls,
        y: Any,
        actions: Any,
        decision: Decision,
        weights: Any = None,
        amounts: Mapping[Harm, Any] | None = None,
        by: np.ndarray | None = None,
        member: np.ndarray | None = None,
    ) -> Tally:
        """Count rows. With `by`, a number from 0 for each row, there is a tally for each number.

        `member` is the index of each row's group, or −1. An amount that is not given counts as 0.
        """
        weights = np.ones(len(y)) if weights is None else weights
        stack = 0 if by is None else by
        size = (int(np.max(stack, initial=0)) + 1, *decision.shape)
        cells = np.ravel_multi_index((stack, y, actions), size)
        at_stake = (np.asarray((amounts or {}).get(harm, 0)) for harm in decision.amounts)
        measures = [weights, *(weights * amount for amount in at_stake)]
        sums = [np.bincount(cells, measure, np.prod(size)).reshape(size) for measure in measures]
        if groups := len(decision.groups):
            in_a_group = (0 if member is None else member + 1) * np.prod(size) + cells
            by_group = np.bincount(in_a_group, weights, (1 + groups) * np.prod(size))
            sums.extend(by_group.reshape(-1, *size)[1:])
        stacked = cls(np.stack(sums, axis=1), decision)
        return stacked[0] if by is None else stacked

    @classmethod
    def of_counts(cls, counts: Any, decision: Decision = PASS_OR_FLAG) -> Tally:
        """From cases by `[..., true class, action]`, for a decision that has no amounts."""
        return cls(np.asarray(counts, dtype=float)[..., None, :, :], decision)

    @classmethod
    def of_confusion(cls, c: Confusion) -> Tally:
        cells = np.array([[c.tn, c.fp], [c.fn, c.tp]], dtype=float)
        return cls.of_counts(np.moveaxis(cells, (0, 1), (-2, -1)))

    @classmethod
    def stack(cls, tallies: Sequence[Tally]) -> Tally:
        return cls(np.stack([tally.sums for tally in tallies]), tallies[0].decision)

    def __getitem__(self, index: Any) -> Tally:
        return replace(self, sums=self.sums[index])

    def summed(self, axis: int) -> Tally:
        """The tallies along one axis of the stack, added up."""
        return replace(self, sums=self.sums.sum(axis))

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
        """For two classes. Each case that is neither a miss nor a false alarm counts as right."""
        misses, false_alarms = self.harm("miss"), self.counts[..., 0, FLAG]
        negatives, positives = np.moveaxis(self.class_sizes, -1, 0)
        return Confusion(positives - misses, false_alarms, misses, negatives - false_alarms)[()]

    def weighted(self, table: np.ndarray) -> Amount:
        """The sum of the cells, each times its entry in one of the decision's tables."""
        measures, trues, actions = cells = np.nonzero(table)
        return self.sums[..., measures, trues, actions] @ table[cells]

    @property
    def mean_gain(self) -> Amount:
        """What a case gains before any harm is done: see `Decision.gains`."""
        return share(self.weighted(self.decision.gain_table), self.total)

    def harm(self, harm: Harm) -> Amount:
        """How much of a harm was done.

        The gap is how many more cases would need the favourable action for every group to get it as
        often as the most favoured one.
        """
        if harm != GAP:
            return self.weighted(self.decision.table(harm))
        favoured = np.nan_to_num(self.favoured)
        behind = favoured.max(axis=-1, keepdims=True) - favoured
        return np.sum(behind * self.of_groups.total, axis=-1)

    @property
    def of_groups(self) -> Tally:
        """The cases of each group, as a stack of tallies along one more axis. It has no amounts."""
        first = 1 + len(self.decision.amounts)
        return replace(self, sums=self.sums[..., first:, None, :, :])

    @property
    def favoured(self) -> np.ndarray:
        """The share of each group that gets the favourable action."""
        groups = self.of_groups
        return share(groups.counts[..., self.decision.favourable].sum(axis=-1), groups.total)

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
        classes, actions = self.decision.shape
        return self._given((1 - error_rate) * np.eye(classes, actions) + error_rate / actions)

    def _given(self, shares: np.ndarray) -> Tally:
        return replace(self, sums=self.sums.sum(axis=-1, keepdims=True) * shares)

    def _scaled(self, by_class: np.ndarray) -> Tally:
        return replace(self, sums=self.sums * by_class[..., None, :, None])
