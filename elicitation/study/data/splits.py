"""Which rows fit, which tune, and which are held out."""

import math
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from elicitation.errors import InputError
from elicitation.study.data.cases import Cases
from elicitation.study.data.roles import LEFT_OUT, ColumnRole
from elicitation.study.data.settings import Settings
from elicitation.study.data.times import dates_of_events, parts_of_event_dates
from elicitation.tables import Kind, Table, quoted
from metrics.decisions.confidence import effective_size

HELD_OUT_PARTS, FOLDS = 4, 5
_MANY_ROWS, _ENOUGH_A_CLASS = 50_000, 1000
Fold = tuple[np.ndarray, np.ndarray]
"""The rows that a model is fitted on, and the rows that it then scores."""


@dataclass(frozen=True, eq=False)
class Split:
    """Each row's weight on either side. Only a row that counts many cases can be on both."""

    training: np.ndarray
    held_out: np.ndarray
    description: str


def with_time_found(table: Table, cases: Cases) -> Cases:
    """Split by the date on which the cases happened, if a model reads it and the classes allow.

    In a random split the model would see each day's neighbours, which it never does in use.
    """
    if cases.settings.time:
        return cases
    dates = dates_of_events(table, cases)
    if not cases.settings.quantity:
        without = _without_the_day(cases, {*dates, *parts_of_event_dates(table, cases)})
        if without.features:
            cases = without
            if cases.settings.split_by:  # Groups that span a split by time would lose rows.
                return cases
    for name, times in dates.items():
        by_time = replace(cases, settings=replace(cases.settings, time=name), times=times)
        with suppress(InputError):
            folds(by_time, hold_out(by_time))
            return by_time
    return cases


def _without_the_day(cases: Cases, dates: Container[str]) -> Cases:
    """A classifier would carry a passing spell into the future, so it is not told the day."""

    def hidden(use: ColumnRole) -> ColumnRole:
        if use.column.kind is Kind.DATE:
            return replace(use, column=replace(use.column, cycles_only=True))
        return ColumnRole(use.column, LEFT_OUT, "it says when each case happened")

    roles = (hidden(use) if use.column.name in dates else use for use in cases.roles)
    return replace(cases, roles=tuple(roles))


def hold_out(cases: Cases) -> Split:
    """Set a quarter of the cases aside."""
    settings, rng = cases.settings, np.random.default_rng(cases.settings.seed)
    description = "A random quarter of each class is held out."
    if splits_cases(settings):
        held = _draw_cases(cases)
        return Split(cases.weights - held, held, description)

    _require_groups(cases)
    kept, aside = _divide(cases, np.arange(len(cases.y)), HELD_OUT_PARTS, rng)[-1]
    _require_classes(cases, kept, "that are left to learn from")
    if len(cases.classes) == 2 or not len(aside):
        _require_classes(cases, aside, "that are held out")
    training, held = np.zeros((2, len(cases.y)))
    training[kept], held[aside] = cases.weights[kept], cases.weights[aside]

    if settings.time:
        description = f"The latest quarter by {quoted(settings.time)} is held out."
    elif settings.split_by:
        description = "A random quarter of the groups is held out."
    if settings.split_by:
        description += f" Rows that share a {quoted(settings.split_by)} stay on one side."
    cyclic = [column.name for column in cases.features if column.cycles_only]
    if hidden := [quoted(name) for name in cyclic if name != settings.time]:
        description += f" The model reads only the weekday and hour of {' and '.join(hidden)}."
    return Split(training, held, description)


def splits_cases(settings: Settings) -> bool:
    """Whether the cases that one row counts may fall on both sides: no model learns from them."""
    return bool(settings.scores and settings.counts and not (settings.split_by or settings.time))


def folds(cases: Cases, split: Split) -> list[Fold]:
    """Folds of the training rows. With a time column, the earliest rows are never scored.

    Of a large table, only as many folds are used as it takes to calibrate a model well. A limit
    needs them all, since its safety margin narrows with every case.
    """
    settings, rng = cases.settings, np.random.default_rng([cases.settings.seed, 1])
    found = _divide(cases, np.flatnonzero(split.training), FOLDS + bool(settings.time), rng)
    for part in cases.parts:
        found = usable(found, part.y)
    scored = np.concatenate([scored for _, scored in found] or [np.arange(0)])
    _require_classes(cases, scored, "that a model can score without having seen them")
    if len(scored) < _MANY_ROWS or settings.constraints or settings.fair_by:
        return found
    enough = _ENOUGH_A_CLASS * len(found) / max(_fewest_cases(cases, scored), 1)
    return found[-math.ceil(enough) :]


def _fewest_cases(cases: Cases, rows: np.ndarray) -> float:
    """Return the effective sample size of the rarest class among these rows."""
    weights, units = cases.weights[rows], cases.units[rows]
    members = (part.y[rows] == label for part in cases.parts for label in np.unique(part.y))
    return min(effective_size(np.bincount(units, weights * member)) for member in members)


def _strata(cases: Cases) -> np.ndarray:
    """What every split keeps in proportion: each row's class, or else its rarest label."""
    by_part = np.column_stack([part.y for part in cases.parts])
    rarity = np.argsort(np.argsort(-by_part.sum(axis=0))) + 1
    return (by_part * rarity).max(axis=1)


def usable(found: list[Fold], y: np.ndarray) -> list[Fold]:
    """The folds that have rows to score, and more than one class to learn from if `y` has."""
    least = min(2, len(np.unique(y)))
    return [fold for fold in found if len(fold[1]) and len(np.unique(y[fold[0]])) >= least]


def at_random(
    y: np.ndarray, units: np.ndarray, rows: np.ndarray, parts: int, rng: np.random.Generator
) -> list[Fold]:
    """Cut rows into parts that keep each unit whole, and pair each part with the rest."""
    part = _deal(y[rows], pd.factorize(units[rows])[0], parts, rng)
    return [(rows[part != i], rows[part == i]) for i in range(parts)]


def _divide(cases: Cases, rows: np.ndarray, parts: int, rng: np.random.Generator) -> list[Fold]:
    """Cut rows into parts, and pair each part with the rows that may be used to predict it."""
    if cases.times is None:
        return at_random(_strata(cases), cases.units, rows, parts, rng)
    units, times = pd.factorize(cases.units[rows])[0], cases.times[rows]
    ends = np.quantile(times, np.arange(1, parts) / parts, method="lower")
    # Equal times share a part, and the last time is never swallowed by the part before it.
    before_the_last = np.nextafter(times.max(), -np.inf)
    part = np.searchsorted(np.minimum(ends, before_the_last), times)
    goes_earlier = rng.random(units.max() + 1) < 1 - 1 / parts

    def fold(earlier: np.ndarray, later: np.ndarray) -> Fold:
        # A group with rows on both sides of the cut keeps only those of one side.
        spans = np.isin(units, np.intersect1d(units[earlier], units[later]))
        to_earlier, to_later = ~spans | goes_earlier[units], ~spans | ~goes_earlier[units]
        return rows[earlier & to_earlier], rows[later & to_later]

    return [fold(part < i, part == i) for i in range(1, parts)]


def _deal(y: np.ndarray, units: np.ndarray, parts: int, rng: np.random.Generator) -> np.ndarray:
    """Deal the units out like cards, sorted by the rarest class in each, so parts are alike."""
    rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))[y]
    rarest = np.full(units.max() + 1, rarity.max())
    np.minimum.at(rarest, units, rarity)
    shuffled = rng.permutation(len(rarest))
    deck = shuffled[np.argsort(rarest[shuffled], kind="stable")]
    part = np.empty(len(deck), dtype=int)
    part[deck] = np.arange(len(deck)) % parts
    return part[units]


def _draw_cases(cases: Cases) -> np.ndarray:
    """Return how many of each row's cases are held out, so that counts split as rows would.

    The draw sees only how many cases share each outcome and score, which a table of counts and
    its expanded rows have alike. The seed orders the rows that share them.
    """
    y, scores, counts = _strata(cases), cases.scores, cases.weights.astype(np.int64)
    # The draw goes along sorted scores. By the seed alone, every table would get the same luck.
    seed = cases.settings.seed
    rng = np.random.default_rng([seed, *np.bincount(y, counts).astype(np.int64)])
    drawn = np.zeros(len(y))
    for label in np.unique(y):
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(y == label))
        rows = rows[np.lexsort(scores[rows].T)]
        drawn[rows] = _draw_sorted(scores[rows], counts[rows], rng)
    return drawn


def _draw_sorted(scores: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw from each run of equal scores, and take a run's cases from its first rows."""
    starts_run = np.append(True, (scores[1:] != scores[:-1]).any(axis=1))
    starts, run = np.flatnonzero(starts_run), np.cumsum(starts_run) - 1
    sizes = np.add.reduceat(counts, starts)
    if sizes.sum() < 10**9:  # NumPy's limit. Beyond it, chance alone keeps the share exact.
        drawn = rng.multivariate_hypergeometric(sizes, sizes.sum() // HELD_OUT_PARTS)
    else:
        drawn = rng.binomial(sizes, 1 / HELD_OUT_PARTS)
    before = np.cumsum(counts) - counts
    before_in_run = before - before[starts][run]
    return np.clip(drawn[run] - before_in_run, 0, counts)


def _require_groups(cases: Cases) -> None:
    groups = cases.units.max() + 1
    if cases.groups is not None and cases.times is None and groups < HELD_OUT_PARTS:
        raise InputError(
            f"The column {quoted(str(cases.settings.split_by))} makes only {groups} "
            f"group{'s' * int(groups > 1)}, and at least {HELD_OUT_PARTS} are needed, so that a "
            "quarter of them can be held out.",
            "Choose a column with more values, or do without groups.",
            "split_by",
        )


def _require_classes(cases: Cases, rows: np.ndarray, which: str) -> None:
    """Refuse a split that leaves a class, or a label, out of these rows."""
    for part in cases.parts:
        for lacking in np.setdiff1d(part.y, part.y[rows]):
            members, name = part.y == lacking, quoted(part.classes[lacking])
            name += f" in {quoted(part.settings.target)}" * bool(cases.settings.labels)
            cause = f"None of the {members.sum():,} rows of {name} is among those {which}"
            raise _why_lacking(cases, members, cause)


def _why_lacking(cases: Cases, members: np.ndarray, cause: str) -> InputError:
    time, group = cases.settings.time, cases.settings.split_by
    if time:
        remedy = "Use rows in which it occurs both early and late, or do without the time column."
        return InputError(f"{cause}, when the rows are split by {quoted(time)}.", remedy, "time")
    if group:
        return InputError(
            f"{cause}: they lie in {len(np.unique(cases.units[members])):,} of the "
            f"{cases.units.max() + 1:,} groups of {quoted(group)}, and a group is never split.",
            f"Add rows so that it is in at least {HELD_OUT_PARTS} groups, or do without groups.",
            "split_by",
        )
    return InputError(f"{cause}.", "Add rows of it.")
