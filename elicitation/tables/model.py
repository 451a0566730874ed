"""What the reader is told, and what it returns."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np
import pandas as pd

from elicitation.errors import InputError


class Kind(StrEnum):
    NUMBER = auto()
    CATEGORY = auto()
    DATE = auto()
    TEXT = auto()
    IDENTIFIER = auto()
    EMPTY = auto()


@dataclass(frozen=True)
class Layout:
    """The owner's corrections. What is None is worked out from the file."""

    sheet: str | None = None
    separator: str | None = None  # " " stands for runs of white space
    header_row: int | None = None  # the 1-based line of the file, or 0 for no header
    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy" or "mdy"

    def __post_init__(self) -> None:
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError(
                f"{mark!r} cannot separate columns. "
                "Choose one character, such as a comma or a tab (--separator)."
            )
        if (self.header_row or 0) < 0:
            raise InputError(
                f"There is no line {self.header_row}. "
                "Choose the line with the column names, or 0 for none (--header-row)."
            )
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{self.decimal!r} is no decimal mark. Choose . or , (--decimal).")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(
                f"{self.date_order!r} is no date order. Choose dmy or mdy (--date-order)."
            )


@dataclass(frozen=True)
class Column:
    """What a column holds, and how its values are spelled."""

    name: str
    kind: Kind
    decimal: str = "."
    date_format: str | None = None  # for pandas.to_datetime
    missing: int = 0
    distinct: int = 0
    doubt: str | None = None  # why the column should not be used until the owner decides
    unit: str = ""  # what follows each number, as in "12 kg"


@dataclass(frozen=True, eq=False)
class Table:
    """A file's cells as they were typed, with all that was worked out about them."""

    cells: pd.DataFrame
    columns: tuple[Column, ...]
    lines: np.ndarray  # each row's 1-based line in the file or sheet
    layout: Layout
    sheets: tuple[str, ...]
    notes: tuple[str, ...]
    fingerprint: str

    def column(self, name: str) -> Column:
        """The column of that name. Case and padding count only if they tell two columns apart."""
        names = [column.name for column in self.columns]
        position = find_name(name, names)
        if position is not None:
            return self.columns[position]
        close = sorted(names, key=lambda other: -_likeness(name, other))[:5]
        raise InputError(
            f"There is no column {quoted(name)}. "
            f"The closest names are {', '.join(map(quoted, close))}."
        )


def find_name(name: str, names: Sequence[str]) -> int | None:
    """Where the name is, or else its only match that ignores case and padding.

    >>> find_name(" AGE", ["id", "Age"]), find_name("x", ["X", "x"]), find_name("y", ["x"])
    (1, 1, None)
    """
    if name in names:
        return names.index(name)
    matches = [i for i, other in enumerate(names) if folded(other) == folded(name)]
    return matches[0] if len(matches) == 1 else None


def folded(text: str) -> str:
    """The text without the differences of case and padding.

    >>> folded(" New  York")
    'new york'
    """
    return " ".join(text.casefold().split())


def quoted(text: str) -> str:
    """A name or value as a message shows it.

    >>> quoted(">50K")
    '“>50K”'
    """
    return f"“{text}”" if len(text) <= 60 else f"“{text[:59]}…”"


def listed(items: Sequence[object] | np.ndarray, most: int) -> str:
    """The first few items, and how many more there are.

    >>> listed("abcd", 2)
    'a, b and 2 more'
    """
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest


def lines_named(lines: np.ndarray) -> str:
    return f"line{'s' * (len(lines) > 1)} {listed(lines, 5)}"


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, folded(one), folded(other)).ratio()
