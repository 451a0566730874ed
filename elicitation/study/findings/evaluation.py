"""What a rule does on rows whose outcome is known. Every figure about a rule comes from here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from elicitation.study.rules.rows import KnownRows
from elicitation.study.rules.rules import Rule
from metrics.binary.confusion import Amount
from metrics.decisions.tally import Tally

RESAMPLES = 1000
_MOST_BLOCKS, _SIZES_OF_AMOUNT = 2000, 100

Interval = tuple[float, float]
Figure = Callable[[Tally], Amount]
"""Any number that follows from a tally, or an array of them for a stack of tallies."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One rule's tallies by group, true class and action, and bootstrap resamples of them.

    `resamples` is a stack `[sample, group]`. `tally` and `samples` have the groups pooled, at the
    rows' stated prevalence if they have one.
    """

    by_group: Tally
    resamples: Tally
    prevalence: float | None = None

    @property
    def tally(self) -> Tally:
        return self.by_group.summed(0).at_prevalence(self.prevalence)

    @property
    def samples(self) -> Tally:
        return self.resamples.summed(1).at_prevalence(self.prevalence)

    def interval(self, figure: Figure, level: float = 0.9) -> Interval:
        return interval_of(figure(self.samples), level)


def interval_of(samples: np.ndarray, level: float = 0.9) -> Interval:
    """The central share of the samples in which a figure is defined."""
    known = samples[~np.isnan(samples)]
    if not len(known):
        return np.nan, np.nan
    low, high = np.quantile(known, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)


def evaluate(rule: Rule, rows: KnownRows) -> Evaluation:
    return evaluate_together([rule.decide(rows)], rows)[0]


def evaluate_together(decisions: Sequence[np.ndarray], rows: KnownRows) -> list[Evaluation]:
    """Several rules' decisions on the same rows. Each resample holds the same cases for all."""
    rng = np.random.default_rng(0)
    groups = np.zeros(len(rows.y), dtype=int) if rows.groups is None else rows.groups
    if rows.counts and rows.units is None:
        unit, times = _draw_cases(rows, [groups, rows.y, *decisions], rng)
    else:
        unit, times = _draw_blocks(rows, rng)
    stack = (times.shape[1], int(groups.max()) + 1)

    def evaluation(actions: np.ndarray) -> Evaluation:
        place = np.ravel_multi_index((unit, groups), stack)
        flat = Tally.of(rows.y, actions, rows.shape, rows.weights, rows.amounts, place)
        sums = np.zeros((stack[0] * stack[1], *flat.sums.shape[1:]))
        sums[: len(flat.sums)] = flat.sums
        by_unit = sums.reshape(*stack, *sums.shape[1:])
        resamples = Tally(np.tensordot(times, by_unit, axes=1), flat.amounts)
        return Evaluation(Tally(by_unit.sum(axis=0), flat.amounts), resamples, rows.prevalence)

    return [evaluation(actions) for actions in decisions]


def _draw_cases(
    rows: KnownRows, traits: list[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's unit, and how many times each unit counts in each resample.

    Cases that are alike in all that is tallied are interchangeable, so each such kind is one unit.
    """
    for amounts in rows.amounts.values():
        edges = np.quantile(amounts, np.linspace(0, 1, _SIZES_OF_AMOUNT + 1))
        traits = [*traits, np.searchsorted(edges, amounts)]
    kinds = np.ravel_multi_index(traits, [trait.max() + 1 for trait in traits])
    _, unit = np.unique(kinds, return_inverse=True)
    sizes = np.bincount(unit, rows.weights)
    return unit, rng.multinomial(round(sizes.sum()), sizes / sizes.sum(), RESAMPLES) / sizes


def _draw_blocks(rows: KnownRows, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows, or those that share a unit, are drawn whole. Pooling many at random changes nothing."""
    units = np.arange(len(rows.y)) if rows.units is None else rows.units
    _, unit = np.unique(units, return_inverse=True)
    unit = rng.permutation(unit.max() + 1)[unit] % _MOST_BLOCKS
    blocks = unit.max() + 1
    return unit, rng.multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES).astype(float)
