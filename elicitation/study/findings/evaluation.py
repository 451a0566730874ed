"""What a rule does on rows whose outcome is known. Every figure about a rule comes from here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from elicitation.lazy import lazy
from elicitation.study.rules.rows import KnownRows
from metrics.binary.confusion import Amount, share
from metrics.decisions.confidence import design_effect
from metrics.decisions.decision import Harm
from metrics.decisions.tally import Tally

RESAMPLES = 1000
_MOST_BLOCKS, _SIZES_OF_AMOUNT = 2000, 100

Figure = Callable[[Tally], Amount]
"""Any number that follows from a tally, or an array of them for a stack of tallies."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One rule's tallies by group, true class and action, and resamples of them.

    `resamples` is a stack `[sample, group]` from the Bayesian bootstrap. `extra_cases` has the
    tally of one case of each possible kind. `tally` and `samples` pool the groups, add the
    `correction` for optimism, and are scaled to the `prevalence` if there is one. The
    resamples are `in_runs` if they were spread out because the rows come in runs.
    """

    by_group: Tally
    resamples: Tally
    extra_cases: Tally
    prevalence: float | None = None
    correction: np.ndarray | float = 0.0
    in_runs: bool = False

    @lazy
    def tally(self) -> Tally:
        return self._scaled(self._sums)

    @lazy
    def samples(self) -> Tally:
        return self._scaled(self._resampled_sums)

    @lazy
    def with_each_extra_case(self) -> Tally:
        return self._scaled(self._sums + self.extra_cases.sums)

    def samples_with_extra_case(self, case: int, times: np.ndarray) -> Tally:
        """Return the resamples, each with this one of the extra cases so many `times`."""
        extra = np.multiply.outer(times, self.extra_cases.sums[case])
        return self._scaled(self._resampled_sums + extra)

    def spread_by(self, effects: np.ndarray) -> "Evaluation":
        """Multiply the variance of each sum by its design effect, on the scale of logarithms.

        An extra case becomes a whole run of them, as long as those of the first group.
        """
        if effects.max() == 1:
            return self
        sums = self.by_group.sums
        spread = sums * np.nan_to_num(share(self.resamples.sums, sums)) ** np.sqrt(effects)
        extra = self.extra_cases.sums * effects[0]
        resamples, extra_cases = (replace(self.by_group, sums=each) for each in (spread, extra))
        return replace(self, resamples=resamples, extra_cases=extra_cases, in_runs=True)

    @lazy
    def _sums(self) -> np.ndarray:
        return self.by_group.summed(0).sums + self.correction

    @lazy
    def _resampled_sums(self) -> np.ndarray:
        """The correction is an estimate too, so it varies from nothing to twice its size."""
        sizes = np.random.default_rng(2).uniform(0, 2, (RESAMPLES, 1, 1, 1))
        return np.maximum(self.resamples.summed(1).sums + sizes * self.correction, 0)

    def _scaled(self, sums: np.ndarray) -> Tally:
        tally = replace(self.by_group, sums=sums)
        if sums.ndim > 3:
            tally = tally.per(self.by_group.total.sum())
        return tally.at_prevalence(self.prevalence)


def evaluate_together(
    decisions: Sequence[np.ndarray],
    rows: KnownRows,
    efficiency: float = 1.0,
    amounts: Sequence[Mapping[Harm, np.ndarray]] = (),
) -> list[Evaluation]:
    """Evaluate several rules' decisions on the same rows, with the same resamples for all.

    In the resamples, each case counts as `efficiency` of an independent one. `amounts` are each
    rule's own, where they depend on the rule as a plan's shortfall does.
    """
    amounts = amounts or [rows.amounts] * len(decisions)
    rng = np.random.default_rng(0)
    groups = np.zeros(len(rows.y), dtype=int) if rows.groups is None else rows.groups
    patterns = _kinds(decisions)
    if rows.counts and rows.units is None and all(each is rows.amounts for each in amounts):
        members = [] if rows.member is None else [rows.member + 1]
        unit, times = _draw_cases(rows, [groups, rows.y, patterns, *members], efficiency, rng)
    else:
        unit, times = _draw_blocks(rows, efficiency, rng)
    stack = (times.shape[1], int(groups.max()) + 1)
    place = np.ravel_multi_index((unit, groups), stack)
    _, examples = np.unique(patterns, return_index=True)

    def evaluation(actions: np.ndarray, rows: KnownRows) -> Evaluation:
        flat = tally_of(rows, actions, place)
        sums = np.zeros((stack[0] * stack[1], *flat.sums.shape[1:]))
        sums[: len(flat.sums)] = flat.sums
        by_unit = sums.reshape(*stack, *sums.shape[1:])
        return Evaluation(
            by_group=replace(flat, sums=by_unit.sum(axis=0)),
            resamples=replace(flat, sums=np.tensordot(times, by_unit, axes=1)),
            extra_cases=_extra_cases(rows, actions[examples], efficiency),
            prevalence=rows.prevalence,
        ).spread_by(design_effects(rows, actions))

    return list(map(evaluation, decisions, (replace(rows, amounts=each) for each in amounts)))


def tally_of(rows: KnownRows, actions: np.ndarray, by: np.ndarray | None = None) -> Tally:
    return Tally.of(rows.y, actions, rows.decision, rows.weights, rows.amounts, by, rows.member)


def design_effects(rows: KnownRows, actions: np.ndarray) -> np.ndarray:
    """Return how far runs in time raise the variance of each sum in each group's tally."""
    if rows.order is None:
        return np.ones(1)
    groups = np.zeros(len(rows.y), dtype=int) if rows.groups is None else rows.groups
    sums = tally_of(rows, actions, groups).sums
    amounts = (rows.amounts.get(harm, 0.0) for harm in rows.decision.amounts)
    members = (1.0 * (rows.member == group) for group in range(len(rows.decision.groups)))
    effects, measures = np.ones(sums.shape), [1.0, *amounts, *members]
    for group in np.unique(groups):
        among = groups == group
        own = rows.subset(among)
        cases = own.weights if own.counts else 1.0
        for measure, label, action in np.argwhere(sums[group]):
            values = (measures[measure] * (rows.y == label) * (actions == action))[among]
            terms = own.weights * (values - np.average(values, weights=own.weights))
            if np.ptp(values):
                effect = design_effect([terms], own.order, cases, own.units)
                effects[group, measure, label, action] = effect
    return effects


def mistakes(tally: Tally) -> np.ndarray:
    """Return how many cases of each true class are decided wrongly.

    Of two classes, these are the negatives that get the strongest action, and the misses. Of many,
    they are the cases that an action harms, unless it is one with a fee, such as a review.
    """
    if tally.decision.classes == 2:
        return np.stack([tally.confusion.fp, tally.confusion.fn], axis=-1)
    harmed = tally.decision.tables[:, 0].any(axis=0)
    return (tally.counts * (harmed & ~harmed.all(axis=0))).sum(axis=-1)


def _extra_cases(rows: KnownRows, actions: np.ndarray, efficiency: float) -> Tally:
    """Tally one case of each class, and of each of the decision's groups, with each action given.

    Its weight and amounts are its class's size-weighted means, since large cases matter most. A
    lone class has no other to give the harmless case, so each is tallied again without amounts.
    """
    classes, groups = rows.decision.classes, len(rows.decision.groups) or 1
    kinds = classes, groups, len(actions), 2 if classes == 1 else 1
    y, member, place, harmless = np.indices(kinds).reshape(4, -1)

    def typical(values: np.ndarray, weights: np.ndarray | float) -> np.ndarray:
        squares, sums = (np.bincount(rows.y, weights * values**n, classes) for n in (2, 1))
        return np.nan_to_num(share(squares, sums))[y]

    extra = replace(
        rows,
        y=y,
        member=member,
        weights=(np.ones(len(y)) if rows.counts else typical(rows.weights, 1.0)) / efficiency,
        amounts={h: typical(x, rows.weights) * (1 - harmless) for h, x in rows.amounts.items()},
    )
    return tally_of(extra, actions[place], by=np.arange(len(y)))


def _kinds(traits: Iterable[np.ndarray]) -> np.ndarray:
    """Number the rows from 0, so that rows share a number if they are alike in every trait."""
    kinds = np.zeros(1, dtype=np.int64)
    for trait in traits:
        kinds, _ = pd.factorize(kinds * (int(trait.max()) + 1) + trait)
    return kinds


def _draw_cases(
    rows: KnownRows, traits: list[np.ndarray], efficiency: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's unit, and each unit's multiplier in each resample.

    Cases that are alike in everything that is tallied are interchangeable, so they form one unit.
    """
    for amounts in rows.amounts.values():
        edges = np.quantile(amounts, np.linspace(0, 1, _SIZES_OF_AMOUNT + 1))
        traits = [*traits, np.searchsorted(edges, amounts)]
    unit = _kinds(traits)
    sizes = np.bincount(unit, rows.weights)
    return unit, rng.dirichlet(efficiency * sizes, RESAMPLES) * sizes.sum() / sizes


def _draw_blocks(
    rows: KnownRows, efficiency: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """As `_draw_cases`, for rows that are weighted or not independent, which are drawn whole.

    Many units are pooled into blocks at random, which leaves the variance as it is.
    """
    units = np.arange(len(rows.y)) if rows.units is None else rows.units
    _, unit = np.unique(units, return_inverse=True)
    unit = rng.permutation(unit.max() + 1)[unit] % _MOST_BLOCKS
    blocks = unit.max() + 1
    return unit, rng.dirichlet(np.full(blocks, efficiency), RESAMPLES) * blocks
