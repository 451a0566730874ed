"""A model's first step: from cells as they were typed to tidy numbers, categories and text.

Every step is a part of scikit-learn, pandas or the standard library, so that an exported model
loads where whichmetric is not installed. That is why there is no function of ours in a pipeline.
Numbers and dates are read by the very rewrites that `tables.parse` applies.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import attrgetter, itemgetter, methodcaller
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from elicitation.tables import MISSING, Column, Kind, parse
from elicitation.tables.grid import PADDING, UNQUOTE, Rewrite, only
from elicitation.tables.notation import (
    SERIAL,
    SERIAL_ORIGIN,
    date_attempts,
    date_rewrites,
    number_rewrites,
)

Step = Callable[[Any], Any]
_TRIM: Rewrite = (f"^[{PADDING}]+|[{PADDING}]+$", "")
_UNPAD = (_TRIM, UNQUOTE, _TRIM)
_FLOATS = methodcaller("astype", float)
_TEXT: list[Step] = [methodcaller("astype", "str"), methodcaller("fillna", "")]
# pandas reads "None" as a gap too. A gap is a category of its own, so little is lost.
_GAPS = MISSING | {"none"}


def typed(cells: pd.DataFrame, columns: Sequence[Column], rows: Any = slice(None)) -> pd.DataFrame:
    """The values of these columns. Rows are picked column by column, so no table is copied."""
    return pd.DataFrame({c.name: parse(cells[c.name].iloc[rows], c) for c in columns}, copy=False)


def tidied(columns: Sequence[Column], frame: pd.DataFrame) -> tuple[Any, pd.DataFrame]:
    """A model's first step, and its output. Each name begins "number", "category" or "text".

    The step takes its columns as text or typed, in any order, and among others.
    """
    alike: dict[tuple, list[str]] = defaultdict(list)
    for column in columns:
        alike[_recipe(column, frame[column.name])].append(column.name)
    branches = [
        (f"{output}_{place}", make(*spelling), names)
        for place, ((output, make, *spelling), names) in enumerate(alike.items())
    ]
    tidier = ColumnTransformer(branches).set_output(transform="pandas")
    tidy = tidier.fit_transform(frame)
    categories = tidy.filter(regex="^category")  # As text, they would take several times the room.
    return tidier, tidy.astype(dict.fromkeys(categories, "category"))


def group_reader(column: Column, groups: Sequence[str]) -> ColumnTransformer:
    """A step from the table to a column for each group, which is 1 for its members and else 0."""
    labels = pd.DataFrame({column.name: groups}, dtype="str")
    if column.kind is Kind.NUMBER and not column.doubt:
        labels, tidy = labels.astype(float), _numbers(column.decimal, column.unit, limits=True)
    else:
        tidy = _categories(_zeros_matter(labels[column.name]), gaps=frozenset())
    is_each = partial(np.equal, tidy.fit_transform(labels).to_numpy().T)
    comparing = map(FunctionTransformer, (np.asarray, is_each, _FLOATS))
    reader = ColumnTransformer([("group", make_pipeline(tidy, *comparing), [column.name])])
    return reader.set_output(transform="default").fit(labels)


def _recipe(column: Column, values: pd.Series) -> tuple:
    """The kind of a column's output, the function that makes its step, and its arguments."""
    match column.kind:
        case Kind.NUMBER:
            return "number", _numbers, column.decimal, column.unit, not column.limits_are_gaps
        case Kind.DATE:
            return "number", _dates, column.date_format or "ISO8601", column.cycles_only
        case Kind.CATEGORY:
            return "category", _categories, _zeros_matter(values)
        case _:
            return "text", _texts


def _zeros_matter(values: pd.Series) -> bool:
    """Whether 007 and 7 both occur. If not, they are made one, since pandas reads 007 as 7."""
    distinct = pd.Series(values.dropna().unique(), dtype="str")
    return bool(distinct.str.lstrip("0").duplicated().any())


def _numbers(decimal: str, unit: str, limits: bool) -> FunctionTransformer:
    return _transformer(
        *_rewriting(*_UNPAD, *number_rewrites(decimal, unit, limits)),
        methodcaller("replace", "", np.nan),
        _FLOATS,  # which is exact, as pandas.to_numeric is not
        methodcaller("replace", [np.inf, -np.inf], np.nan),
    )


def _dates(date_format: str, cycles_only: bool) -> Any:
    """Each cell is read by the first format that fits it, and then split into numbers."""
    as_moments = methodcaller("to_numpy", "datetime64[us]")
    from_days = partial(pd.to_datetime, unit="D", origin=SERIAL_ORIGIN)
    from_digits = partial(pd.to_datetime, format="%Y%m%d.0", errors="coerce")
    to_seconds = pd.DatetimeIndex, methodcaller("round", "s"), as_moments
    attempts = {"serial": _in_turn(*_spelled(SERIAL, 10_000, 80_000), from_days, *to_seconds)}
    if date_format == "%Y%m%d":
        digits = _spelled("[0-9]{8}", 10**7, 10**8)
        attempts["digits"] = _in_turn(*digits, *_TEXT, from_digits, as_moments)
    for place, attempt in enumerate(date_attempts(date_format)):
        convert = partial(pd.to_datetime, format=attempt, errors="coerce", utc=True)
        attempts[f"attempt_{place}"] = _in_turn(itemgetter("date"), convert, as_moments)
    rewritten = _in_turn(
        methodcaller("select_dtypes", exclude="number"),  # pandas would count them from 1970.
        methodcaller("reindex", columns=["cell"], fill_value=""),
        itemgetter("cell"),
        *_rewriting(*date_rewrites(date_format)),
    )
    first_that_fits = _in_turn(
        methodcaller("to_frame", "cell"),
        methodcaller("assign", date=rewritten, **attempts),
        itemgetter(list(attempts)),
        methodcaller("bfill", axis=1),
        itemgetter("serial"),
    )
    read = _transformer(*_rewriting(*_UNPAD), _by_column(first_that_fits))
    before = {"days": [methodcaller("sub", pd.Timestamp(0, unit="s"))]}
    names = ("day_of_week", "hour") if cycles_only else ("days", "month", "day_of_week", "hour")
    parts = [
        (part, _transformer(*before.get(part, []), _by_column(attrgetter(f"dt.{part}")), _FLOATS))
        for part in names
    ]
    # A FeatureUnion would keep an index of pandas, which then loads only where Arrow is installed.
    return make_pipeline(read, ColumnTransformer([(*part, slice(None)) for part in parts]))


def _spelled(pattern: str, low: int, high: int) -> list[Step]:
    """Steps that give the cells which are numbers in a range, or text of that pattern."""
    return [
        itemgetter("cell"),
        *_rewriting(only(pattern), (",", ".")),
        partial(pd.to_numeric, errors="coerce"),
        _FLOATS,
        methodcaller("where", methodcaller("between", low, high, "left")),
    ]


def _categories(zeros_matter: bool, gaps: frozenset[str] = _GAPS) -> FunctionTransformer:
    edge = rf"""[\s'"{PADDING}]"""
    zeros = "" if zeros_matter else r"(?:0+(?=\d+$))?"
    of_a_spelling: list[Step] = [
        partial(re.sub, rf"^{edge}*{zeros}|(?:(?<=\d)\.0|{edge}){edge}*$", ""),
        partial(re.sub, r"\s+", " "),
        partial(unicodedata.normalize, "NFC"),
        str.lower,
    ]
    # As a category, each spelling is handled once, however many rows have it.
    once_each = [
        _by_column(_in_turn(methodcaller("astype", "category"), methodcaller("map", step)))
        for step in of_a_spelling
    ]
    return _transformer(*_TEXT, *once_each, *_TEXT, methodcaller("replace", sorted(gaps), ""))


def _texts() -> FunctionTransformer:
    gap = "|".join(map(re.escape, sorted(_GAPS)))
    return _transformer(*_TEXT, *_rewriting((rf"(?i)^[{PADDING}]*(?:{gap})[{PADDING}]*$", "")))


def _rewriting(*rewrites: Rewrite) -> list[Step]:
    """Steps that change only text, so that values which already have a type pass as they are."""
    return [methodcaller("replace", *rewrite, regex=True) for rewrite in rewrites]


def _by_column(step: Step) -> Step:
    return methodcaller("apply", step)


def _in_turn(*steps: Step) -> Step:
    """One function that pipes a frame or a column through these steps."""
    return partial(reduce, pd.DataFrame.pipe, steps)


def _transformer(*steps: Step) -> FunctionTransformer:
    return FunctionTransformer(_in_turn(*steps), feature_names_out="one-to-one")
