"""From a table's columns to a model's inputs.

Every step is a part of scikit-learn, pandas or the standard library, so that an exported model
loads where whichmetric is not installed. That is why there is no function of ours in a pipeline.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)

from elicitation.study.tables import CURRENCY, MISSING, Column, Kind, parse

Step = Callable[[pd.DataFrame], pd.DataFrame]
_FEW_VALUES = 60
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


def for_linear_model(tidy: pd.DataFrame) -> ColumnTransformer:
    numbers = make_pipeline(
        SimpleImputer(add_indicator=True, keep_empty_features=True),
        StandardScaler(),
        FunctionTransformer(partial(np.clip, a_min=-8, a_max=8)),  # One wild value cannot decide.
    )
    categories = OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=2)
    texts = enumerate(_named(tidy, "text"))
    return ColumnTransformer(
        [
            ("numbers", numbers, _named(tidy, "number")),
            ("categories", categories, _named(tidy, "category")),
            *((f"words_{i}", _words(tidy[name]), name) for i, name in texts),
        ]
    )


def for_trees(tidy: pd.DataFrame, seed: int) -> tuple[ColumnTransformer, list[int]]:
    """The encoder, and which of its outputs are categories."""
    few = [name for name in _named(tidy, "category") if tidy[name].nunique() <= _FEW_VALUES]
    many = [name for name in _named(tidy, "category") if name not in few]
    topics = [
        (f"text_{i}", make_pipeline(_words(tidy[name]), TruncatedSVD(24, random_state=seed)), name)
        for i, name in enumerate(_named(tidy, "text"))
    ]
    ranks = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    encoder = ColumnTransformer(
        [
            ("few", ranks, few),
            ("many", TargetEncoder(cv=KFold(5, shuffle=True, random_state=seed)), many),
            ("numbers", "passthrough", _named(tidy, "number")),
            *topics,
        ]
    )
    return encoder, list(range(len(few)))


def _words(texts: pd.Series) -> Pipeline:
    # Hashing needs no vocabulary, so a fold whose texts are all empty is no special case.
    width = int(np.clip(texts.str.len().sum() / 3, 2**10, 2**16))  # About one for each term.
    counts = HashingVectorizer(
        n_features=width, ngram_range=(1, 2), token_pattern=r"\w+", alternate_sign=False, norm=None
    )
    return make_pipeline(counts, TfidfTransformer(sublinear_tf=True))


def _named(tidy: pd.DataFrame, output: str) -> list[str]:
    return [name for name in tidy.columns if name.startswith(output)]
