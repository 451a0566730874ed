"""The values that the reader takes and returns, and how messages quote names and cells."""

import codecs
import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import partial

import numpy as np
import pandas as pd

from elicitation.errors import InputError, Notice

CHOOSE_HEADER = "Choose the line with the column names, or 0 for none."
CHOOSE_ENCODING = "If letters look wrong, choose another encoding."


class Kind(StrEnum):
    NUMBER = auto()
    CATEGORY = auto()
    DATE = auto()
    TEXT = auto()
    IDENTIFIER = auto()
    EMPTY = auto()


# Each form of file, with the usual ending of its name.
FORMS = {
    "text": ".csv",
    "workbook": ".xlsx",
    "parquet": ".parquet",
    "json lines": ".jsonl",
    "json": ".json",
    "spss": ".sav",
    "stata": ".dta",
    "sas": ".sas7bdat",
    "sas transport": ".xpt",
}
ENDINGS = (
    *FORMS.values(),
    *(".tsv", ".tab", ".txt", ".dat", ".data", ".xls", ".xlsm", ".xlsb", ".ods", ".pq"),
    *(".ndjson", ".zsav", ".gz", ".bz2", ".xz", ".zip"),
)
"""How the names of tables end. The form itself is always told from the content."""
UNREAD = "unread"
"""The format of dates that cannot be read. Their column is left out, as an identifier is."""
DATE_ORDERS = {"dmy": "the day first", "mdy": "the month first", "ymd": "the year first"}


class SheetError(InputError):
    """The owner must choose among a workbook's sheets, or an archive's files."""

    def __init__(self, cause: str, sheets: Sequence[str]) -> None:
        remedy = f"Choose one of {names_listed(sheets, 20)}."
        super().__init__(cause, remedy, "sheet")
        self.sheets = tuple(sheets)
        self.args = cause, self.sheets  # Pickle makes a copy by calling the class with these.


@dataclass(frozen=True)
class Layout:
    """How a file is laid out. In the owner's corrections, None means to work it out."""

    sheet: str | None = None  # of a workbook, or the file in a zip archive
    separator: str | None = None  # " " stands for runs of white space
    header_row: int | None = None  # the 1-based line of the file, or 0 for no header
    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # one of DATE_ORDERS
    encoding: str | None = None  # any name that Python knows
    form: str | None = None  # one of FORMS. No correction: it is always told from the content.

    def __post_init__(self) -> None:
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            remedy = "Choose one character, such as a comma or a tab."
            raise InputError(f"{mark!r} cannot separate columns.", remedy, "separator")
        if (self.header_row or 0) < 0:
            raise InputError(f"There is no line {self.header_row}.", CHOOSE_HEADER, "header_row")
        if self.decimal not in (None, ".", ","):
            remedy = "Choose a point or a comma."
            raise InputError(f"{self.decimal!r} is no decimal mark.", remedy, "decimal")
        if self.date_order not in (None, *DATE_ORDERS):
            remedy = "Choose dmy, mdy or ymd."
            raise InputError(f"{self.date_order!r} is no date order.", remedy, "date_order")
        if self.encoding is not None:
            try:
                b"\xff".decode(self.encoding, "replace")
            except (LookupError, ValueError) as error:
                cause = f"{quoted(self.encoding)} is no text encoding."
                remedy = "Choose one such as utf-8, cp1251 or shift_jis."
                raise InputError(cause, remedy, "encoding") from error

    @property
    def suffix(self) -> str:
        """The usual ending of such a file's name."""
        return FORMS[self.form or ("workbook" if self.sheet else "text")]


@dataclass(frozen=True)
class Expected:
    """What is known of a file before it is read."""

    names: Sequence[str] = ()  # A row that holds them is the header.
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # These are not guessed.
    codes: Sequence[str] = ()  # columns whose digits are known to be labels
    categories: Sequence[str] = ()  # words that are known to be values, even if one is "Total"
    study: Layout | None = None  # the layout of the study's file, if this one is to be scored

    @property
    def headerless(self) -> bool:
        """Whether the study's file had no header, so that this one may have none either."""
        numbered = all(name.removeprefix("column_").isdigit() for name in self.names)
        return self.study is not None and self.study.header_row == 0 and numbered

    @property
    def legacy_encoding(self) -> str:
        """The encoding to assume for text that is not Unicode."""
        known = self.study and self.study.encoding
        return known if known and not known.startswith("utf") else "cp1252"

    def kinds_among(self, names: Sequence[str]) -> dict[str, Kind]:
        """Return the given kinds under the file's own spelling of each name."""
        places = ((find_name(name, names), kind) for name, kind in self.kinds.items())
        return {names[place]: Kind(kind) for place, kind in places if place is not None}


@dataclass(frozen=True)
class Column:
    """What a column holds, and how its values are spelled."""

    name: str
    kind: Kind
    decimal: str = "."
    date_format: str | None = None  # for pandas.to_datetime, or UNREAD
    missing: int = 0
    distinct: int = 0
    doubt: str | None = None  # why the column should not be used until the owner decides
    unit: str = ""  # what follows each number, as in "12 kg"
    doubt_setting: str | None = None  # the setting that would settle the doubt
    percent: bool = False  # whether 0.314 is written 31.4%
    currency: str = ""
    yes_no: bool = False  # a category that can also serve as 1 and 0
    limits_are_gaps: bool = False  # whether a feature's "<0.01" is a gap rather than 0.01
    divides_percent: bool = False  # whether 31.4% is 31.4 / 100, one bit off from 0.314
    cycles_only: bool = False  # whether a model reads only the weekday and the hour of a date

    def require_clear(self) -> None:
        """Raise the doubt, if there is one."""
        if self.doubt:
            raise InputError(self.doubt, setting=self.doubt_setting)


@dataclass(frozen=True, eq=False)
class Table:
    """A file's cells as they were typed, with all that was worked out about them."""

    cells: pd.DataFrame
    columns: tuple[Column, ...]
    lines: np.ndarray  # each row's 1-based line in the file or sheet
    layout: Layout
    sheets: tuple[str, ...]
    notes: tuple[Notice, ...]
    fingerprint: str

    def column(self, name: str) -> Column:
        """Return the named column. Case and padding count only if they tell two columns apart."""
        return self.columns_named([name])[0]

    def columns_named(self, wanted: Sequence[str]) -> list[Column]:
        """Return the named columns, or raise one error that names all that are absent."""
        names = [column.name for column in self.columns]
        places = {name: find_name(name, names) for name in wanted}
        if absent := [name for name, place in places.items() if place is None]:
            raise self._lacks(absent, names)
        return [self.columns[place] for name in wanted if (place := places[name]) is not None]

    def _lacks(self, absent: list[str], names: list[str]) -> InputError:
        likeness = partial(difflib.SequenceMatcher, None, folded(absent[0]))
        close = sorted(names, key=lambda other: -likeness(folded(other)).ratio())[:5]
        lack = "There is no column" if len(absent) == 1 else "There are no columns"
        cause = f"{lack} {_whole(absent)}. The closest names are {_whole(close)}."
        if others := [sheet for sheet in self.sheets if sheet != self.layout.sheet]:
            remedy = f"{quoted(str(self.layout.sheet))} was read. Choose another: {_whole(others)}."
            return InputError(cause, remedy, "sheet")
        if self.layout.encoding and not "".join(absent + names).isascii():
            return self.misread(cause)
        return InputError(cause)

    def misread(self, cause: str) -> InputError:
        """Return a refusal that suggests another encoding, since the text may be garbled."""
        assumed = f"The text was read as {encoding_name(self.layout.encoding or 'utf-8')}."
        return InputError(cause, f"{assumed} {CHOOSE_ENCODING}", "encoding")


def encoding_name(encoding: str) -> str:
    """Return the name that people know, such as Windows-1252 for cp1252."""
    return codecs.lookup(encoding).name.upper().replace("CP125", "Windows-125")


def find_name(name: str, names: Sequence[str]) -> int | None:
    """Return the index of the name or, failing that, of its only match in any case or padding.

    >>> find_name(" AGE", ["id", "Age"]), find_name("x", ["X", "x"]), find_name("y", ["x"])
    (1, 1, None)
    """
    if name in names:
        return names.index(name)
    matches = [i for i, other in enumerate(names) if folded(other) == folded(name)]
    return matches[0] if len(matches) == 1 else None


def folded(text: str) -> str:
    """Return the text in lower case, trimmed, and with single spaces."""
    return " ".join(text.casefold().split())


def quoted(text: str) -> str:
    """Quote a name or a value for a message. A long one loses its middle."""
    return f"“{text}”" if len(text) <= 60 else f"“{text[:39]}…{text[-20:]}”"


def listed(items: Sequence[object] | np.ndarray, most: int) -> str:
    """List the first few items and count the rest, as in "a, b and 2 more"."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest


def names_listed(names: Iterable[str], most: int = 10) -> str:
    """The first few names, each in quotes."""
    return listed([quoted(name) for name in names], most)


def lines_named(lines: np.ndarray) -> str:
    return f"line{'s' * (len(lines) > 1)} {listed(lines, 5)}"


def _whole(names: Sequence[str]) -> str:
    """Quote names in full, since they may have to be typed."""
    return ", ".join(f"“{name}”" if len(name) <= 300 else quoted(name) for name in names)
