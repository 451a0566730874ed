"""Tests of whether a column, or a choice of rows, tells the outcome. `y` holds each row's class."""

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from metrics import Boundary

_ROWS_A_CLASS, _NEARLY_PERFECT, _SIGNIFICANT = 5000, 0.93, 0.001
_HARDLY_EVER = 0.02


def sample_of(y: np.ndarray) -> np.ndarray:
    """Return enough rows of each class for `gives_away`, in random order."""
    rng = np.random.default_rng(0)
    drawn = [rng.permutation(np.flatnonzero(y == label))[:_ROWS_A_CLASS] for label in np.unique(y)]
    return rng.permutation(np.concatenate(drawn))


def gives_away(values: pd.Series, y: np.ndarray, ordered: bool) -> bool:
    """Whether a sample of a column tells each class from the rest, by its values or their order."""

    def by_order(member: np.ndarray) -> float:
        ranks = values.rank().fillna(0).to_numpy()
        return max(Boundary.from_scores(member, sign * ranks).separation for sign in (1, -1))

    def by_value(member: np.ndarray) -> float:
        # Each half is judged by the other, or any column of unique values would pass.
        codes, half = pd.factorize(values, use_na_sentinel=False)[0], np.arange(len(y)) % 2
        balanced = np.where(member, 1 / member.sum(), -1 / (~member).sum())
        votes = np.array([np.bincount(codes, balanced * (half == side)) for side in (1, 0)])
        return Boundary.from_scores(member, np.sign(votes[half, codes])).separation

    tests = (by_value, by_order) if ordered else (by_value,)
    members = (y == label for label in np.unique(y)[1:])
    return all(max(test(member) for test in tests) >= _NEARLY_PERFECT for member in members)


def class_without_amounts(amounts: np.ndarray, y: np.ndarray) -> int | None:
    """Return the one of two classes in which the amount is nearly always zero or blank, if any.

    A sum that is written off is such an amount, even if many bad loans are recovered in full.
    """
    filled = amounts > 0
    shares = np.bincount(y, filled) / np.bincount(y)
    if shares.min() < _HARDLY_EVER * shares.max() and differ_in_outcome(filled, y):
        return int(shares.argmin())
    return None


def differ_in_outcome(marked: np.ndarray, y: np.ndarray) -> bool:
    """Whether some class is more or less common in the marked rows than chance would explain."""
    if marked.all() or not marked.any():
        return False
    inside, outside = (np.bincount(y[rows], minlength=y.max() + 1) for rows in (marked, ~marked))
    tables = (
        [[within, inside.sum() - within], [beyond, outside.sum() - beyond]]
        for within, beyond in zip(inside, outside, strict=True)
    )
    return any(fisher_exact(table).pvalue < _SIGNIFICANT for table in tables)
