"""Outer folds: a small table scored again and again, each time with another quarter held out.

A fold is a `ScoredTable` like the study's own, so whatever makes a rule from the one makes a rule
from the other. Folds are not stored: the seed makes them the same each time.
"""

import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from elicitation.study.data import splits
from elicitation.study.models import candidates
from elicitation.study.models.choice import Logits, blend, score_fold
from elicitation.study.models.refits import Refits
from elicitation.study.models.scored import ModelChoice, ScoredRows, ScoredTable
from elicitation.study.models.scoring import scored_by_model, sources_of

MOST_CASES = 3000
"""Above this, the held-out quarter is large enough to judge by."""
MOST_CASES_IF_RARE, RARE = 30_000, 500
"""With few cases of some class it is not. Own scores need no fits, so they can afford more."""
PARTS = splits.HELD_OUT_PARTS
_ROUNDS_OF_OWN_SCORES, _MOST_ROUNDS_OF_A_MODEL = 5, 3
_CASES_TO_SCORE = 2000


@dataclass(frozen=True, eq=False)
class OuterFold:
    """`held_out` numbers the cases that the table holds out, as `rows_of_cases` does."""

    table: ScoredTable
    held_out: np.ndarray


@dataclass
class _Kept:
    lock: threading.Lock = field(default_factory=threading.Lock)
    folds: tuple[OuterFold, ...] | None = None
    ordered: bool = False


_KEPT: WeakKeyDictionary[ScoredTable, _Kept] = WeakKeyDictionary()
_ONE_IN_THE_BACKGROUND = threading.Lock()


def outer_folds(table: ScoredTable) -> tuple[OuterFold, ...]:
    """`PARTS` folds for each round, or none where the held-out quarter must do.

    That is so for a large table, for one split by time, and where a fold would have no case of
    some class to learn from.
    """
    kept = _KEPT.setdefault(table, _Kept())
    with kept.lock:
        if kept.folds is None:
            kept.folds = _make_folds(table) if _may_be_small(table) else ()
        return kept.folds


def prepare(table: ScoredTable) -> None:
    """Begin to fit a table's outer folds in the background, so that its result need not wait."""

    def work() -> None:
        with _ONE_IN_THE_BACKGROUND:
            outer_folds(table)

    kept = _KEPT.setdefault(table, _Kept())
    if table.summary.model and _may_be_small(table) and not kept.ordered:
        kept.ordered = True
        threading.Thread(target=work, name="outer folds", daemon=True).start()


def rows_of_cases(table: ScoredTable) -> tuple[np.ndarray, np.ndarray]:
    """Each separate case's row and weight. A row that counts many cases is there for each."""
    weights = table.scored.training + table.scored.held_out
    used = np.flatnonzero(weights)
    if not table.summary.settings.counts:
        return used, weights[used]
    rows = np.repeat(used, weights[used].astype(int))
    return rows, np.ones(len(rows))


def _may_be_small(table: ScoredTable) -> bool:
    """As far as can be told without fetching the rows."""
    return _is_small(table, table.summary.class_rows) and not table.summary.settings.time


def _is_small(table: ScoredTable, class_sizes: Collection[float]) -> bool:
    more_allowed = table.summary.model is None and min(class_sizes) <= RARE
    return sum(class_sizes) <= (MOST_CASES_IF_RARE if more_allowed else MOST_CASES)


def _make_folds(table: ScoredTable) -> tuple[OuterFold, ...]:
    scored, settings = table.scored, table.summary.settings
    if settings.counts and not _is_small(
        table, np.bincount(scored.y, scored.training + scored.held_out)
    ):
        return ()
    rows, weights = rows_of_cases(table)
    rounds = [_deal(table, rows, round_) for round_ in range(_rounds(table))]
    if not all(_can_learn(table, scored.y[rows], part) for part in rounds):
        return ()
    tidy = Refits(table).tidy if table.summary.model else None
    return tuple(fold for part in rounds for fold in _round(table, tidy, rows, weights, part))


def _rounds(table: ScoredTable) -> int:
    """A model takes time to fit, and the luck of one round matters less as the rows grow."""
    if table.summary.model is None:
        return _ROUNDS_OF_OWN_SCORES
    return min(-(-_CASES_TO_SCORE // len(table.scored.y)), _MOST_ROUNDS_OF_A_MODEL)


def _deal(table: ScoredTable, rows: np.ndarray, round_: int) -> np.ndarray:
    """Each case's part, with classes spread evenly and each group in one."""
    scored, settings = table.scored, table.summary.settings
    y, units, cases = scored.y[rows], scored.units[rows], np.arange(len(rows))
    if splits.splits_cases(settings):
        # In this order, a table of counts is dealt as its expanded rows are.
        units, cases = cases, np.lexsort([*scored.values[rows].T, y])
    rng = np.random.default_rng([settings.seed, 2, round_])
    part = np.empty(len(rows), dtype=int)
    for number, (_, held_out) in enumerate(splits.at_random(y, units, cases, PARTS, rng)):
        part[held_out] = number
    return part


def _can_learn(table: ScoredTable, y: np.ndarray, part: np.ndarray) -> bool:
    """Whether no part is empty, and every class is left when a fit goes without some parts."""
    occurs = np.zeros((len(table.summary.classes), PARTS), dtype=bool)
    occurs[y, part] = True
    left_out_at_once = 2 if table.summary.model else 1
    return bool(occurs.any(axis=0).all() and (occurs.sum(axis=1) > left_out_at_once).all())


def _round(
    table: ScoredTable,
    tidy: pd.DataFrame | None,
    rows: np.ndarray,
    weights: np.ndarray,
    part: np.ndarray,
) -> Iterator[OuterFold]:
    summary, scored = table.summary, table.scored
    by_part = [np.bincount(rows, weights * (part == i), len(scored.y)) for i in range(PARTS)]
    whole = np.sum(by_part, axis=0)

    def without(*parts: int) -> np.ndarray:
        return np.flatnonzero(sum(by_part[i] for i in range(PARTS) if i not in parts))

    @cache
    def logits_without(name: str, parts: frozenset[int]) -> np.ndarray:
        """A fit without two parts is an inner fold of both, which halves the work."""
        assert tidy is not None
        seen = without(*parts)
        model = candidates.new_model(name, tidy.iloc[seen], summary.settings.seed)
        return score_fold(model, tidy, scored.y, whole, (seen, np.arange(len(whole))))

    def tried(name: str, held: int) -> Logits:
        final = logits_without(name, frozenset({held}))
        unseen = final.copy()
        for other in set(range(PARTS)) - {held}:
            inner = by_part[other] > 0
            unseen[inner] = logits_without(name, frozenset({held, other}))[inner]
        return Logits(unseen, final)

    for held in range(PARTS):
        training, model = whole - by_part[held], summary.model
        split = replace(scored, training=training, tuning=training, held_out=by_part[held])
        if model:
            logits = {name: tried(name, held) for name in model.log_losses}
            chosen = blend(logits, scored.y, training, summary.settings.prevalence)
            other = (held + 1) % PARTS
            inner = without(held, other), np.flatnonzero(by_part[other])
            split, model = scored_by_model(split, chosen, inner), chosen.model
        yield OuterFold(_table(table, split, model), np.flatnonzero(part == held))


def _table(table: ScoredTable, scored: ScoredRows, model: ModelChoice | None) -> ScoredTable:
    sources = sources_of(scored, table.summary.settings) if table.summary.sources else ()
    summary = replace(table.summary, model=model, sources=sources)
    return ScoredTable(summary, lambda: scored, table.cells)
