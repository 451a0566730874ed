"""Read a file that is to be scored, and compare it with the one that the rule was made on."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from elicitation.errors import InputError, Notice
from elicitation.tables.grid import as_text
from elicitation.tables.model import (
    Column,
    Expected,
    Kind,
    Layout,
    Table,
    lines_named,
    names_listed,
    quoted,
)
from elicitation.tables.notation import is_serial
from elicitation.tables.reader import read_source
from elicitation.tables.values import (
    NO_QUANTITY,
    category_keys,
    is_among,
    parse,
    quantities,
    unreadable,
)

_MOST_CATEGORIES, _BINS = 30, 10
_OTHER_SCALE, _ENOUGH_ROWS = 8, 10
_FAR_SECONDS = 20 * 365 * 86_400


@dataclass(frozen=True)
class Profile:
    """How a column's values are spread. Free text and identifiers have only their gaps counted."""

    rows: int = 0
    missing: float = 0.0  # the share of all rows
    quantiles: tuple[float, ...] = ()  # the least, each tenth and the most; dates in Unix seconds
    categories: tuple[str, ...] = ()  # the commonest, without their case and padding
    shares: tuple[float, ...] = ()  # of all rows: in each category, or in each bin of the numbers
    more: bool = False  # whether there were other categories


def profile_of(values: pd.Series | np.ndarray, column: Column) -> Profile:
    """Summarise the values that `parse` or `quantities` gave.

    >>> profile = profile_of(pd.Series(["a", "A", "b", None]), Column("x", Kind.CATEGORY))
    >>> profile.missing, profile.categories, profile.shares
    (0.25, ('a', 'b'), (0.5, 0.25))
    """
    present, rows = _comparable(values), len(values)
    missing = 1 - len(present) / rows if rows else 0.0
    is_numeric = pd.api.types.is_float_dtype(present)
    if is_numeric and len(finite := present[np.isfinite(present)]):
        tenths = np.linspace(0, 1, _BINS + 1)
        quantiles = tuple(np.quantile(finite, tenths, method="inverted_cdf").tolist())
        shares = tuple((_binned(present, quantiles) / rows).tolist())
        return Profile(rows, missing, quantiles, shares=shares)
    if is_numeric or column.kind != Kind.CATEGORY:
        return Profile(rows, missing)
    counts = present.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    commonest = counts.head(_MOST_CATEGORIES)
    shares = tuple((commonest / rows).tolist())
    return Profile(rows, missing, (), tuple(commonest.index), shares, len(counts) > len(commonest))


def shift(profile: Profile, values: pd.Series | np.ndarray, column: Column) -> float:
    """Return the population stability index, less what sampling noise alone would give.

    By custom, under 0.1 is no shift and over 0.25 a large one. A later file has later dates, so of
    a date column only the gaps are compared.

    >>> column = Column("x", Kind.NUMBER)
    >>> profile = profile_of(np.arange(1000.0), column)
    >>> shift(profile, np.arange(0.0, 1000, 7), column), shift(profile, np.ones(99), column) > 1
    (0.0, True)
    """
    present, rows = _comparable(values), len(values)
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
    noise = (used.sum() - 1) * (1 / profile.rows + 1 / rows)
    return float(max(index - noise, 0))


def _comparable(values: pd.Series | np.ndarray) -> pd.Series:
    """Return the values that are not missing, as floats or as normalised category names."""
    present = pd.Series(values).dropna()
    if pd.api.types.is_datetime64_any_dtype(present):
        return present.dt.as_unit("s").astype("int64").astype(float)
    if pd.api.types.is_numeric_dtype(present):
        return present.astype(float)
    coded = as_text(present).dictionary_encode()
    keys = pc.replace_substring_regex(category_keys(coded.dictionary), r"^0*(\d+)(\.0)?$", r"\1")
    return pd.Series(keys.take(coded.indices), index=present.index, dtype="str")


def _binned(numbers: pd.Series, quantiles: tuple[float, ...]) -> np.ndarray:
    """Count the numbers in the bins between the quantiles. A bin includes its upper edge."""
    edges = np.unique(quantiles[1:-1])
    return np.bincount(np.searchsorted(edges, numbers), minlength=len(edges) + 1)


def read_cases(
    source: Any,
    columns: Sequence[Column],
    learned: Layout,
    given: Layout,
    profiles: Mapping[str, Profile],
) -> Table:
    r"""Read bytes or a frame that must hold a rule's `columns`, keeping all that could be a case.

    What the owner has `given` comes first, then what the file itself shows, and then the layout
    that was `learned` from the study's file. A column with no profile is not compared.

    >>> score = Column("risk", Kind.NUMBER)
    >>> table = read_cases(b"RISK;who\n0,5;Ann\n;Bo\n", [score], Layout(), Layout(), {})
    >>> quantities(table.cells["RISK"], table.column("risk")).tolist()
    [0.5, nan]
    """
    names = [column.name for column in columns]
    kinds = {column.name: column.kind for column in columns}
    labels = [label for profile in profiles.values() for label in profile.categories]
    study = replace(learned, date_order=learned.date_order or _date_order(columns))
    table = read_source(source, given, Expected(names, kinds, categories=labels, study=study))

    pairs = list(zip(columns, table.columns_named(names), strict=True))
    needed = {now.name: _as_before(now, before) for before, now in pairs}
    notes = [
        Notice(f"Column {quoted(now.name)} {warning}")
        for before, now in pairs
        for warning in _compared(table, needed[now.name], profiles.get(before.name))
    ]
    all_columns = tuple(needed.get(column.name, column) for column in table.columns)
    return replace(table, columns=all_columns, notes=(*table.notes, *notes))


def _date_order(columns: Sequence[Column]) -> str | None:
    """Return the date order that the study's columns were read in, even if none was proven."""
    parts = ("".join(re.findall("%([dmyY])", c.date_format or "")).lower() for c in columns)
    orders = set(parts) & {"dmy", "mdy"}
    return orders.pop() if len(orders) == 1 else None


def _as_before(now: Column, before: Column) -> Column:
    """Return the column as this file spells it, with the meaning that it had in the study."""
    now.require_clear()
    if before.unit and now.unit not in ("", before.unit):
        cause = f"Column {quoted(now.name)} is in {now.unit}, but the rule needs {before.unit}."
        raise InputError(cause, "Convert it.")
    meaning = {k: getattr(before, k) for k in ("yes_no", "limits_are_gaps", "divides_percent")}
    return replace(now, unit=now.unit or before.unit, **meaning)


def _compared(table: Table, now: Column, profile: Profile | None) -> Iterator[str]:
    """Yield a warning for each difference that may be real, and refuse one that is a misreading."""
    cells = table.cells[now.name]
    if now.kind == Kind.DATE:
        _require_dates(table, now, profile)
    is_number = now.kind == Kind.NUMBER
    if now.missing == len(cells) and (not is_number or np.isnan(quantities(cells, now)).all()):
        if is_number and (unread := unreadable(cells, now)).sum() >= _ENOUGH_ROWS:
            raise _misread(table, now, unread, "numbers", "Write them as plain numbers.")
        yield "is empty, or holds nothing that can be read." if cells.count() else "is empty."
    elif now.yes_no and (profile is None or profile.quantiles):
        if (unread := unreadable(cells, now)).any():
            yield f"holds neither yes nor no on {lines_named(table.lines[unread])}."
    elif profile and profile.quantiles and is_number:
        yield from _other_scale(quantities(cells, now), profile)
    elif profile and profile.categories:
        yield from _unseen(table, now, profile)


def _misread(table: Table, column: Column, rows: np.ndarray, held: str, remedy: str) -> InputError:
    first = int(rows.argmax())
    return InputError(
        f"Column {quoted(column.name)} held {held} in the study, but here {rows.sum():,} of "
        f"{len(rows):,} cells are like {quoted(table.cells[column.name].iloc[first])} on line "
        f"{table.lines[first]:,}.",
        remedy,
    )


def _require_dates(table: Table, column: Column, profile: Profile | None) -> None:
    """Refuse dates that mostly cannot be read, or that seem to count from another year."""
    cells, remedy = table.cells[column.name], "Write the dates in full, as in 2025-12-31."
    if column.missing:
        filled = ~is_among(as_text(cells).fill_null(""), NO_QUANTITY)
        unread = filled & parse(cells, column).isna().to_numpy()
        if 2 * unread.sum() > filled.sum():
            raise _misread(table, column, unread, "dates", remedy)
    # A serial number does not say from which day it counts, nor a short year in which century.
    unsure = is_serial(as_text(cells)) | ("%y" in (column.date_format or ""))
    if profile and profile.quantiles and unsure.any():
        seconds = (parse(cells, column) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        first, *_, last = profile.quantiles
        far = unsure & ((seconds < first - _FAR_SECONDS) | (seconds > last + _FAR_SECONDS))
        if far.any():
            years = pd.to_datetime([first, last], unit="s").year
            raise _misread(table, column, far, f"dates from {years[0]} to {years[1]}", remedy)


def _other_scale(values: np.ndarray, profile: Profile) -> Iterator[str]:
    values = values[np.isfinite(values)]
    if not len(values):
        return
    least, low, *_, high, most = profile.quantiles
    margin = (most - least) / 2
    outside = (values < least - margin) | (values > most + margin)
    # Zero is zero on any scale, so it tells nothing.
    mostly_outside = 2 * outside.sum() > np.count_nonzero(outside | (values != 0))
    sizes, usual_size = np.abs(values[values != 0]), max(abs(low), abs(high))
    shrunk = len(sizes) >= _ENOUGH_ROWS and sizes.max() * _OTHER_SCALE < usual_size
    if mostly_outside or shrunk:
        yield (
            f"may be on another scale: it runs from {_rounded(values.min())} to "
            f"{_rounded(values.max())}, but from {_rounded(least)} to {_rounded(most)} in the "
            "study. Check its unit."
        )


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if 100 <= abs(number) < 1e15 else f"{number:.3g}"


def _unseen(table: Table, column: Column, profile: Profile) -> Iterator[str]:
    values = parse(table.cells[column.name], column)
    keys = _comparable(values)
    unseen = values[keys.index[~keys.isin(profile.categories)]]
    if len(unseen) == len(keys) >= _ENOUGH_ROWS:
        were_codes = all(map(str.isdigit, profile.categories))
        if were_codes != keys.str.isdigit().all() and not profile.more:
            held = f"values such as {quoted(profile.categories[0])}"
            remedy = "Use labels, or their codes, as the study's file did."
            raise _misread(table, column, values.notna().to_numpy(), held, remedy)
    examples = names_listed(unseen.value_counts().index, 3)
    if not profile.more and len(unseen):
        count = f"{len(unseen):,} of {len(values):,} rows"
        yield f"has values that the study did not have in {count}: {examples}."
    # Only the commonest are known, so what tells is that they have all but gone.
    expected = sum(profile.shares) / (1 - profile.missing) * len(keys)
    if profile.more and expected >= _ENOUGH_ROWS and len(keys) - len(unseen) < expected / 5:
        yield f"has few of the values that were common in the study. It holds {examples}."
