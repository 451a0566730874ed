"""Read a file that is to be scored, and hold it against the one that the rule was made on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from elicitation.errors import InputError, Notice
from elicitation.tables.amounts import quantities, unreadable
from elicitation.tables.body import Expected
from elicitation.tables.kinds import Hints
from elicitation.tables.model import Column, Kind, Layout, Table, lines_named, listed, quoted
from elicitation.tables.profiles import Profile, comparable
from elicitation.tables.reader import read_source
from elicitation.tables.values import parse

_OTHER_SCALE, _ENOUGH_ROWS = 8, 10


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
    numbered = all(name.removeprefix("column_").isdigit() for name in names)
    expected = Expected(
        names,
        headerless=learned.header_row == 0 and numbered,
        cases=True,
        categories=[label for profile in profiles.values() for label in profile.categories],
    )
    hints = Hints({c.name: c.kind for c in columns}, earlier=_conventions(learned, columns))
    table = read_source(source, given, expected, hints)

    pairs = list(zip(columns, table.columns_named(names), strict=True))
    needed = {now.name: _as_before(now, before) for before, now in pairs}
    notes = [
        Notice(f"Column {quoted(now.name)} {warning}")
        for before, now in pairs
        for warning in _warnings(table, needed[now.name], before, profiles.get(before.name))
    ]
    all_columns = tuple(needed.get(column.name, column) for column in table.columns)
    return replace(table, columns=all_columns, notes=(*table.notes, *notes))


def _conventions(learned: Layout, columns: Sequence[Column]) -> Layout:
    """The layout, with the date order that its columns were read in even if none was proven."""
    starts = {(column.date_format or "")[:5] for column in columns}
    orders = {"dmy" if s.startswith("%d") else "mdy" for s in starts if "%d" in s and "%m" in s}
    order = orders.pop() if len(orders) == 1 else None
    return replace(learned, date_order=learned.date_order or order)


def _as_before(now: Column, before: Column) -> Column:
    """The column as this file spells it, meaning what it meant in the study."""
    now.require_clear()
    if before.unit and now.unit not in ("", before.unit):
        raise InputError(
            f"Column {quoted(now.name)} is in {now.unit}, but the rule was made for {before.unit}.",
            "Convert it.",
        )
    unit = now.unit or before.unit
    return replace(now, unit=unit, yes_no=before.yes_no, first_release=before.first_release)


def _warnings(table: Table, now: Column, before: Column, profile: Profile | None) -> Iterator[str]:
    cells = table.cells[now.name]
    if now.missing == len(cells) and (now.kind != Kind.NUMBER or _no_quantities(cells, now)):
        yield "is empty, or holds nothing that can be read." if cells.count() else "is empty."
        return
    if before.currency and now.currency not in ("", before.currency):
        yield f"is in {now.currency}, but the rule was made for {before.currency}."
    if now.yes_no and (profile is None or profile.quantiles):
        if (unread := unreadable(cells, now)).any():
            yield f"holds neither yes nor no on {lines_named(table.lines[unread])}."
    elif profile and profile.quantiles and now.kind == Kind.NUMBER:
        yield from _other_scale(quantities(cells, now), profile)
    elif profile and profile.categories:
        yield from _unseen(parse(cells, now), profile)


def _no_quantities(cells: pd.Series, column: Column) -> bool:
    return bool(np.isnan(quantities(cells, column)).all())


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


def _unseen(values: pd.Series, profile: Profile) -> Iterator[str]:
    keys = comparable(values)
    unseen = values[keys.index[~keys.isin(profile.categories)]]
    examples = listed([quoted(value) for value in unseen.value_counts().index], 3)
    if not profile.more and len(unseen):
        count = f"{len(unseen):,} of {len(values):,} rows"
        yield f"has values that the study did not have in {count}: {examples}."
    # Only the commonest are known, so what tells is that they have all but gone.
    expected = sum(profile.shares) / (1 - profile.missing) * len(keys)
    if profile.more and expected >= _ENOUGH_ROWS and len(keys) - len(unseen) < expected / 5:
        yield f"has few of the values that were common in the study. It holds {examples}."
