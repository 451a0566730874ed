"""From a column's cells to named groups."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from elicitation.tables import Column, Kind, parse
from elicitation.tables.notation import as_entered

MOST_GROUPS = 60
"""Of more categories than this, the rarest are pooled in a group that says how many it holds."""
MOST_VALUES = 24
"""A number with no more values than this has a group for each."""
MISSING = "(missing)"


def grouped(cells: pd.Series, column: Column, edges: tuple[float, ...] = ()) -> pd.Categorical:
    """Each cell's group, with the groups in order. A bin takes in its lower edge.

    >>> ages = pd.Series(["29", "30", "71", ""])
    >>> list(grouped(ages, Column("age", Kind.NUMBER), edges=(30, 50)))
    ['under 30', '30 to under 50', '50 or more', '(missing)']
    """
    if column.kind is not Kind.NUMBER:
        groups = _by_category(parse(cells, replace(column, kind=Kind.CATEGORY)))
    else:
        values = parse(cells, column).to_numpy()
        edges = edges or automatic_edges(values)
        groups = _by_bin(values, edges, column) if edges else _by_value(values, column)
    if MISSING not in groups.categories:
        groups = groups.add_categories(MISSING)
    return groups.fillna(MISSING).remove_unused_categories()


def automatic_edges(values: np.ndarray) -> tuple[float, ...]:
    """Quartiles, or none for a few values. A value that fills half the rows stands alone."""
    known = values[~np.isnan(values)]
    distinct, times = np.unique(known, return_counts=True)
    if len(distinct) <= MOST_VALUES:
        return ()
    commonest = times.argmax()
    if 2 * times[commonest] >= len(known):
        edges = distinct[commonest : commonest + 2]
    else:
        quartiles = np.quantile(known, [0.25, 0.5, 0.75], method="higher")
        edges = np.unique(np.maximum(quartiles, distinct[1]))
    return tuple(edges[edges > distinct[0]].tolist())


def _by_bin(values: np.ndarray, edges: tuple[float, ...], column: Column) -> pd.Categorical:
    shown = [_spelled(edge, column) for edge in edges]
    between = (f"{low} to under {high}" for low, high in pairwise(shown))
    names = [f"under {shown[0]}", *between, f"{shown[-1]} or more"]
    bins = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))
    for place in range(len(names)):
        inside = values[bins == place]
        if 2 * len(inside) >= (bins >= 0).sum() > 2 and inside.min() == inside.max():
            names[place] = _spelled(inside[0], column)  # Such as the zeros of a sparse column
    return pd.Categorical.from_codes(bins, names)


def _by_value(values: np.ndarray, column: Column) -> pd.Categorical:
    return pd.Categorical(values).rename_categories(lambda value: _spelled(value, column))


def _by_category(labels: pd.Series) -> pd.Categorical:
    sizes = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    kept = sizes.index if len(sizes) <= MOST_GROUPS else sizes.index[: MOST_GROUPS - 1]
    names = sorted(kept, key=_naturally)
    if pooled := len(sizes) - len(kept):
        names.append(f"(the {pooled:,} rarest together)")
        labels = labels.where(labels.isin(kept) | labels.isna(), names[-1])
    return pd.Categorical(labels, names)


def _naturally(name: str) -> list[str | int]:
    """So that "bay 2" comes before "bay 10"."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _spelled(value: float, column: Column) -> str:
    """Years and codes take no comma."""
    text = as_entered(value, column.percent) + "%" * column.percent
    return text if abs(value) >= 10_000 else text.replace(",", "")
