"""Which rows fit, which tune, and which are held out to report on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from elicitation.errors import InputError
from elicitation.study.data.cases import Cases
from elicitation.tables import quoted

HELD_OUT_PARTS, FOLDS = 4, 5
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
    if settings.scores and settings.counts and not (settings.split_by or settings.time):
        held = _draw_cases(cases, rng)
        return Split(cases.weights - held, held, "A random quarter of each class is held out.")
    training, held = np.zeros((2, len(cases.y)))
    kept, aside = divide(cases, np.arange(len(cases.y)), HELD_OUT_PARTS, rng)[-1]
    training[kept], held[aside] = cases.weights[kept], cases.weights[aside]
    require_classes(cases, kept, "that are left to learn from")
    if len(cases.classes) == 2 or not len(aside):
        require_classes(cases, aside, "that are held out")

    text = "A random quarter of each class is held out."
    if settings.time:
        text = f"The latest quarter by {quoted(settings.time)} is held out."
    if settings.split_by:
        text += f" Rows that share a {quoted(settings.split_by)} stay on one side."
    return Split(training, held, text)


def folds(cases: Cases, split: Split) -> list[Fold]:
    """Folds of the training rows. With a time column, the earliest rows are never scored."""
    rng = np.random.default_rng([cases.settings.seed, 1])
    found = divide(cases, np.flatnonzero(split.training), FOLDS + bool(cases.settings.time), rng)
    found = [(fit, scored) for fit, scored in found if len(scored) and len(set(cases.y[fit])) > 1]
    scored = np.concatenate([scored for _, scored in found] or [np.arange(0)])
    require_classes(cases, scored, "that a model can score without having seen them")
    return found


def divide(cases: Cases, rows: np.ndarray, parts: int, rng: np.random.Generator) -> list[Fold]:
    """Cut rows into parts, and pair each part with the rows that may be used to predict it."""
    units = np.arange(len(rows)) if cases.groups is None else pd.factorize(cases.groups[rows])[0]
    if cases.times is None:
        part = _deal(cases.y[rows], units, parts, rng)
        return [(rows[part != i], rows[part == i]) for i in range(parts)]
    times = cases.times[rows]
    ends = np.quantile(times, np.arange(1, parts) / parts, method="lower")
    # Equal times share a part, and the last time is never swallowed by the part before it.
    part = np.searchsorted(np.minimum(ends, np.nextafter(times.max(), -np.inf)), times)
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
    part = np.empty(len(rarest), dtype=int)
    part[shuffled[np.argsort(rarest[shuffled], kind="stable")]] = np.arange(len(rarest)) % parts
    return part[units]


def _draw_cases(cases: Cases, rng: np.random.Generator) -> np.ndarray:
    """Hold out cases rather than rows, so that a table of counts splits as its rows would.

    The draw sees only how many cases share each outcome and score, which both forms have alike.
    """
    held = np.zeros(len(cases.y))
    for label in (0, 1):
        rows = np.flatnonzero(cases.y == label)
        rows = np.random.default_rng(cases.settings.seed).permutation(rows)
        rows = rows[np.lexsort(cases.scores[rows].T)]
        scores, counts = cases.scores[rows], cases.weights[rows].astype(np.int64)
        starts_cell = np.append(True, (scores[1:] != scores[:-1]).any(axis=1))
        starts, cell = np.flatnonzero(starts_cell), np.cumsum(starts_cell) - 1
        sizes = np.add.reduceat(counts, starts)
        if sizes.sum() < 10**9:  # NumPy's limit. Beyond it, chance alone keeps the share exact.
            drawn = rng.multivariate_hypergeometric(sizes, sizes.sum() // HELD_OUT_PARTS)
        else:
            drawn = rng.binomial(sizes, 1 / HELD_OUT_PARTS)
        before = np.cumsum(counts) - counts
        held[rows] = np.clip(drawn[cell] - (before - before[starts][cell]), 0, counts)
    return held


def require_classes(cases: Cases, rows: np.ndarray, which: str) -> None:
    sizes = np.bincount(cases.y[rows], minlength=len(cases.classes))
    if sizes.min() == 0:
        by = " and ".join(map(quoted, filter(None, (cases.settings.split_by, cases.settings.time))))
        raise InputError(
            f"The class {quoted(cases.classes[sizes.argmin()])} is too rare to split"
            f"{f' by {by}' if by else ''}: it has no rows among those {which}. "
            "Add rows, or do without the group or time column (--group, --time)."
        )
