"""Which rows fit, which tune, and which are held out to report on."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from elicitation.errors import InputError
from elicitation.study.data.cases import Cases
from elicitation.study.data.settings import Settings
from elicitation.study.data.weights import effective_size
from elicitation.tables import quoted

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


def hold_out(cases: Cases) -> Split:
    """Set a quarter of the cases aside."""
    settings, rng = cases.settings, np.random.default_rng(cases.settings.seed)
    description = "A random quarter of each class is held out."
    if splits_cases(settings):
        # The draw goes along sorted scores. By the seed alone, every table would get the same luck.
        sizes = np.bincount(cases.y, cases.weights).astype(np.int64)
        rng = np.random.default_rng([settings.seed, *sizes])
        held = draw_cases(cases.y, cases.scores, cases.weights, HELD_OUT_PARTS, rng, settings.seed)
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
    return Split(training, held, description)


def splits_cases(settings: Settings) -> bool:
    """Whether the cases that one row counts may fall on both sides: no model learns from them."""
    return bool(settings.scores and settings.counts and not (settings.split_by or settings.time))


def folds(cases: Cases, split: Split) -> list[Fold]:
    """Folds of the training rows. With a time column, the earliest rows are never scored.

    Of a large table, only as many folds are used as it takes to calibrate a model well. A limit
    needs them all, since its safety margin narrows with every case.
    """
    rng = np.random.default_rng([cases.settings.seed, 1])
    parts = FOLDS + 1 if cases.settings.time else FOLDS
    found = usable(_divide(cases, np.flatnonzero(split.training), parts, rng), cases.y)
    scored = np.concatenate([scored for _, scored in found] or [np.arange(0)])
    _require_classes(cases, scored, "that a model can score without having seen them")
    settings = cases.settings
    if len(scored) < _MANY_ROWS or settings.constraints or settings.fair_by:
        return found
    enough = _ENOUGH_A_CLASS * len(found) / max(_fewest_cases(cases, scored), 1)
    return found[-math.ceil(enough) :]


def _fewest_cases(cases: Cases, rows: np.ndarray) -> float:
    """Return the effective sample size of the rarest class among these rows."""
    weights, units = cases.weights[rows], cases.units[rows]
    members = (cases.y[rows] == label for label in np.unique(cases.y))
    return min(effective_size(np.bincount(units, weights * member)) for member in members)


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
        return at_random(cases.y, cases.units, rows, parts, rng)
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


def draw_cases(
    y: np.ndarray,
    scores: np.ndarray,
    counts: np.ndarray,
    parts: int,
    rng: np.random.Generator,
    seed: int,
) -> np.ndarray:
    """How many of each row's cases fall in one of so many parts, so that counts split as rows do.

    The draw sees only how many cases share each outcome and score, which a table of counts and
    its expanded rows have alike. `seed` orders the rows that share them.
    """
    drawn = np.zeros(len(y))
    for label in np.unique(y):
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(y == label))
        rows = rows[np.lexsort(scores[rows].T)]
        drawn[rows] = _draw_sorted(scores[rows], counts[rows].astype(np.int64), parts, rng)
    return drawn


def _draw_sorted(
    scores: np.ndarray, counts: np.ndarray, parts: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw from each run of equal scores, and take a run's cases from its first rows."""
    starts_run = np.append(True, (scores[1:] != scores[:-1]).any(axis=1))
    starts, run = np.flatnonzero(starts_run), np.cumsum(starts_run) - 1
    sizes = np.add.reduceat(counts, starts)
    if sizes.sum() < 10**9:  # NumPy's limit. Beyond it, chance alone keeps the share exact.
        drawn = rng.multivariate_hypergeometric(sizes, sizes.sum() // parts)
    else:
        drawn = rng.binomial(sizes, 1 / parts)
    before = np.cumsum(counts) - counts
    before_in_run = before - before[starts][run]
    return np.clip(drawn[run] - before_in_run, 0, counts)


def _require_groups(cases: Cases) -> None:
    if cases.groups is None or cases.times is not None:
        return
    groups = cases.groups.max() + 1
    if groups < HELD_OUT_PARTS:
        raise InputError(
            f"The column {quoted(str(cases.settings.split_by))} makes only {groups} "
            f"group{'s' * int(groups > 1)}, and at least {HELD_OUT_PARTS} are needed, so that a "
            "quarter of them can be held out.",
            "Choose a column with more values, or do without groups.",
            "split_by",
        )


def _require_classes(cases: Cases, rows: np.ndarray, which: str) -> None:
    """Refuse a split that leaves a class out of these rows, and say what stood in the way."""
    sizes = np.bincount(cases.y[rows], minlength=len(cases.classes))
    lacking = np.flatnonzero((sizes == 0) & (cases.sizes > 0))
    if not len(lacking):
        return
    settings, members = cases.settings, cases.y == lacking[0]
    cause = (
        f"None of the {members.sum():,} rows of {quoted(cases.classes[lacking[0]])} "
        f"is among those {which}"
    )
    if settings.time:
        raise InputError(
            f"{cause}, when the rows are split by {quoted(settings.time)}.",
            "Use rows in which it occurs both early and late, or do without the time column.",
            "time",
        )
    if settings.split_by:
        groups, theirs = cases.units.max() + 1, len(np.unique(cases.units[members]))
        raise InputError(
            f"{cause}: they lie in {theirs:,} of the {groups:,} groups of "
            f"{quoted(settings.split_by)}, and a group is never split.",
            f"Add rows so that it is in at least {HELD_OUT_PARTS} groups, or do without groups.",
            "split_by",
        )
    raise InputError(f"{cause}.", "Add rows of it.")
