"""A model's first step: from cells as they were typed to tidy numbers, categories and text.

Every step is a part of scikit-learn, pandas or the standard library, so that an exported model
loads where whichmetric is not installed. That is why there is no function of ours in a pipeline.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
)

from elicitation.tables import CURRENCY, MISSING, Column, Kind, parse

Step = Callable[[pd.DataFrame], pd.DataFrame]
_floats = methodcaller("astype", float)


def typed(cells: pd.DataFrame, columns: Sequence[Column]) -> pd.DataFrame:
    return pd.DataFrame({c.name: parse(cells[c.name], c) for c in columns}, copy=False)


def tidied(columns: Sequence[Column], frame: pd.DataFrame) -> tuple[Any, pd.DataFrame]:
    """A model's first step, and its output: columns named "number_…", "category_…" and "text_…".

    The step takes its columns as text or typed, in any order, and among others.
    """
    alike: dict[tuple[Kind, Any], list[str]] = defaultdict(list)
    for column in columns:
        spellings = {Kind.NUMBER: (column.decimal, column.unit), Kind.DATE: column.date_format}
        spelling: Any = spellings.get(column.kind)
        if column.kind is Kind.CATEGORY:
            spelling = _zeros_matter(frame[column.name])
        alike[column.kind, spelling].append(column.name)
    branches = [
        (f"{output}_{i}_{j}", _chain(steps), names)
        for i, ((kind, spelling), names) in enumerate(alike.items())
        for j, (output, steps) in enumerate(_recipes(kind, spelling))
    ]
    tidier = ColumnTransformer(branches).set_output(transform="pandas")
    return tidier, tidier.fit_transform(frame)


def _zeros_matter(values: pd.Series) -> bool:
    """Whether 007 and 7 both occur. If not, they are made one, since pandas reads 007 as 7."""
    distinct = pd.Series(values.dropna().unique(), dtype="str")
    return bool(distinct.str.lstrip("0").duplicated().any())


def _recipes(kind: Kind, spelling: Any) -> list[tuple[str, list[Step]]]:
    if kind is Kind.NUMBER:
        decimal, unit = spelling
        thousands = "." if decimal == "," else ","
        numbers: list[Step] = [
            *[_substitute(rf"{unit}\s*$", "")] * bool(unit),
            _substitute(rf"{CURRENCY}|[\s{thousands}'’)]", ""),
            _substitute(",", "."),
            _substitute(r"^[−–(]|^(?=.*\d-$)", "-"),
            _substitute(r"(?<=\d)-$", ""),
            _substitute("%$", "e-2"),
            methodcaller("apply", pd.to_numeric, errors="coerce"),
            _floats,
            methodcaller("replace", [np.inf, -np.inf], np.nan),
        ]
        return [("number", numbers)]
    if kind is Kind.DATE:
        dates = methodcaller("apply", pd.to_datetime, format=spelling, errors="coerce", utc=True)
        since = methodcaller("sub", pd.Timestamp(0, tz="UTC"))
        parts = {"days": [since], "month": [], "day_of_week": [], "hour": []}
        return [
            ("number", [dates, *first, methodcaller("apply", attrgetter(f"dt.{part}")), _floats])
            for part, first in parts.items()
        ]
    text: list[Step] = [methodcaller("astype", "str"), methodcaller("fillna", "")]
    if kind is not Kind.CATEGORY:
        return [("text", text)]
    zeros = "" if spelling else r"(?:0+(?=\d+$))?"
    categories: list[Step] = [
        _substitute(rf"""^[\s'"]*{zeros}|(?<=\d)\.0$|[\s'"]+$|\s+(?=\s)""", ""),
        methodcaller("map", str.lower),
        # pandas reads "None" as a gap too. A gap is a category of its own, so little is lost.
        methodcaller("replace", sorted(MISSING | {"none"}), ""),
    ]
    return [("category", text + categories)]


def _substitute(pattern: str, replacement: str) -> Step:
    return methodcaller("replace", pattern, replacement, regex=True)


def _chain(steps: list[Step]) -> Pipeline:
    return make_pipeline(*(FunctionTransformer(s, feature_names_out="one-to-one") for s in steps))
