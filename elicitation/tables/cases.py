"""Read a file that is to be scored, and compare it with the one that the rule was made on."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from elicitation.errors import InputError, Notice
from elicitation.tables.dates import is_serial
from elicitation.tables.grid import as_text
from elicitation.tables.model import (
    Column,
    Expected,
    Kind,
    Layout,
    Table,
    lines_named,
    listed,
    quoted,
)
from elicitation.tables.profiles import Profile, comparable
from elicitation.tables.reader import read_source
from elicitation.tables.values import NO_QUANTITY, is_missing, parse, quantities, unreadable

_OTHER_SCALE, _ENOUGH_ROWS = 8, 10
_FAR_SECONDS = 20 * 365 * 86_400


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
    expected = Expected(
        names,
        kinds={column.name: column.kind for column in columns},
        categories=[label for profile in profiles.values() for label in profile.categories],
        study=_conventions(learned, columns),
    )
    table = read_source(source, given, expected)

    pairs = list(zip(columns, table.columns_named(names), strict=True))
    needed = {now.name: _as_before(now, before) for before, now in pairs}
    notes = [
        Notice(f"Column {quoted(now.name)} {warning}")
        for before, now in pairs
        for warning in _compared(table, needed[now.name], profiles.get(before.name))
    ]
    all_columns = tuple(needed.get(column.name, column) for column in table.columns)
    return replace(table, columns=all_columns, notes=(*table.notes, *notes))


def _conventions(learned: Layout, columns: Sequence[Column]) -> Layout:
    """Add the date order that the study's columns were read in, even if none was proven."""
    parts = ("".join(re.findall("%([dmyY])", c.date_format or "")).lower() for c in columns)
    orders = set(parts) & {"dmy", "mdy"}
    order = orders.pop() if len(orders) == 1 else None
    return replace(learned, date_order=learned.date_order or order)


def _as_before(now: Column, before: Column) -> Column:
    """Return the column as this file spells it, with the meaning that it had in the study."""
    now.require_clear()
    if before.unit and now.unit not in ("", before.unit):
        cause = f"Column {quoted(now.name)} is in {now.unit}, but the rule needs {before.unit}."
        raise InputError(cause, "Convert it.")
    return replace(
        now,
        unit=now.unit or before.unit,
        yes_no=before.yes_no,
        limits_are_gaps=before.limits_are_gaps,
        divides_percent=before.divides_percent,
    )


def _compared(table: Table, now: Column, profile: Profile | None) -> Iterator[str]:
    """Yield a warning for each difference that may be real, and refuse one that is a misreading."""
    cells = table.cells[now.name]
    if now.kind == Kind.DATE:
        _require_dates(table, now, profile)
    if now.missing == len(cells) and (now.kind != Kind.NUMBER or _no_quantities(cells, now)):
        if now.kind == Kind.NUMBER and (unread := unreadable(cells, now)).sum() >= _ENOUGH_ROWS:
            raise _misread(table, now, unread, "numbers", "Write them as plain numbers.")
        yield "is empty, or holds nothing that can be read." if cells.count() else "is empty."
    elif now.yes_no and (profile is None or profile.quantiles):
        if (unread := unreadable(cells, now)).any():
            yield f"holds neither yes nor no on {lines_named(table.lines[unread])}."
    elif profile and profile.quantiles and now.kind == Kind.NUMBER:
        yield from _other_scale(quantities(cells, now), profile)
    elif profile and profile.categories:
        yield from _unseen(table, now, profile)


def _no_quantities(cells: pd.Series, column: Column) -> bool:
    return bool(np.isnan(quantities(cells, column)).all())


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
        filled = ~np.asarray(is_missing(as_text(cells).fill_null(""), NO_QUANTITY))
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
    keys = comparable(values)
    unseen = values[keys.index[~keys.isin(profile.categories)]]
    if len(unseen) == len(keys) >= _ENOUGH_ROWS:
        were_codes = all(map(str.isdigit, profile.categories))
        if were_codes != keys.str.isdigit().all() and not profile.more:
            held = f"values such as {quoted(profile.categories[0])}"
            remedy = "Use labels, or their codes, as the study's file did."
            raise _misread(table, column, values.notna().to_numpy(), held, remedy)
    examples = listed([quoted(value) for value in unseen.value_counts().index], 3)
    if not profile.more and len(unseen):
        count = f"{len(unseen):,} of {len(values):,} rows"
        yield f"has values that the study did not have in {count}: {examples}."
    # Only the commonest are known, so what tells is that they have all but gone.
    expected = sum(profile.shares) / (1 - profile.missing) * len(keys)
    if profile.more and expected >= _ENOUGH_ROWS and len(keys) - len(unseen) < expected / 5:
        yield f"has few of the values that were common in the study. It holds {examples}."
