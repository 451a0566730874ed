"""A small summary of a column, to hold a later file against."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from elicitation.tables.grid import as_text
from elicitation.tables.model import Column, Kind
from elicitation.tables.values import category_keys

_MOST_CATEGORIES, _BINS = 30, 10
Values: TypeAlias = pd.Series | np.ndarray


@dataclass(frozen=True)
class Profile:
    """How a column's values are spread. Free text and identifiers have only their gaps counted."""

    rows: int = 0
    missing: float = 0.0  # the share of all rows
    quantiles: tuple[float, ...] = ()  # the least, each tenth and the most; dates in Unix seconds
    categories: tuple[str, ...] = ()  # the commonest, without their case and padding
    shares: tuple[float, ...] = ()  # of all rows: in each category, or in each bin of the numbers
    more: bool = False  # whether there were other categories


def profile_of(values: Values, column: Column) -> Profile:
    """The profile of what `parse` or `quantities` gave.

    >>> profile = profile_of(pd.Series(["a", "A", "b", None]), Column("x", Kind.CATEGORY))
    >>> profile.missing, profile.categories, profile.shares
    (0.25, ('a', 'b'), (0.5, 0.25))
    """
    present, rows = comparable(values), len(values)
    if present.empty:
        return Profile(rows, float(rows > 0))
    missing = 1 - len(present) / rows
    if pd.api.types.is_float_dtype(present):
        finite = present[np.isfinite(present)]
        if finite.empty:
            return Profile(rows, missing)
        tenths = np.linspace(0, 1, _BINS + 1)
        quantiles = tuple(np.quantile(finite, tenths, method="inverted_cdf").tolist())
        shares = tuple((_binned(present, quantiles) / rows).tolist())
        return Profile(rows, missing, quantiles, shares=shares)
    if column.kind != Kind.CATEGORY:
        return Profile(rows, missing)
    counts = present.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    commonest = counts.head(_MOST_CATEGORIES)
    shares = tuple((commonest / rows).tolist())
    return Profile(rows, missing, (), tuple(commonest.index), shares, len(counts) > len(commonest))


def shift(profile: Profile, values: Values, column: Column) -> float:
    """The population stability index, less what chance alone gives to samples of these sizes.

    By custom, under 0.1 is no shift and over 0.25 a large one. A later file has later dates, so of
    a date column only the gaps are compared.

    >>> column = Column("x", Kind.NUMBER)
    >>> profile = profile_of(np.arange(1000.0), column)
    >>> shift(profile, np.arange(0.0, 1000, 7), column), shift(profile, np.ones(99), column) > 1
    (0.0, True)
    """
    present, rows = comparable(values), len(values)
    if not rows or not profile.rows:
        return 0.0
    shares = () if column.kind == Kind.DATE else profile.shares
    if not shares or present.empty:
        counts = np.zeros(len(shares))
    elif profile.quantiles:
        counts = _binned(present, profile.quantiles)
    else:
        counts = present.value_counts().reindex(profile.categories, fill_value=0).to_numpy()
    others = max(1 - profile.missing - sum(shares), 0)
    before = np.round(np.array([*shares, others, profile.missing]) * profile.rows)
    after = np.array([*counts, len(present) - counts.sum(), rows - len(present)])
    used = before + after > 0
    # Each sample gets half a row a bin, spread as both are together, so that no share is zero.
    pooled = (before + after)[used] / (profile.rows + rows)
    padding = pooled * used.sum() / 2
    p, q = ((n[used] + padding) / (n.sum() + padding.sum()) for n in (before, after))
    index = np.sum((p - q) * np.log(p / q))
    by_chance = (used.sum() - 1) * (1 / profile.rows + 1 / rows)
    return float(max(index - by_chance, 0))


def comparable(values: Values) -> pd.Series:
    """The values that are not missing: floats, or categories as a model tells them apart."""
    present = pd.Series(values).dropna()
    if pd.api.types.is_datetime64_any_dtype(present):
        return present.dt.as_unit("s").astype("int64").astype(float)
    if pd.api.types.is_numeric_dtype(present):
        return present.astype(float)
    coded = as_text(present).dictionary_encode()
    keys = pc.replace_substring_regex(category_keys(coded.dictionary), r"^0*(\d+)(\.0)?$", r"\1")
    return pd.Series(keys.take(coded.indices), index=present.index, dtype="str")


def _binned(numbers: pd.Series, quantiles: tuple[float, ...]) -> np.ndarray:
    """How many numbers are at most each distinct inner quantile, and how many above the last."""
    edges = np.unique(quantiles[1:-1])
    return np.bincount(np.searchsorted(edges, numbers), minlength=len(edges) + 1)
