"""From tidy columns to a model's inputs.

Every step is a part of scikit-learn, pandas or the standard library, so that an exported model
loads where whichmetric is not installed. That is why there is no function of ours in a pipeline.
"""

from functools import partial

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
    SplineTransformer,
    StandardScaler,
    TargetEncoder,
)

_FEW_VALUES, _KNOTS = 60, 5
_LARGEST = 1e100  # Its square can still be held.


def for_linear_model(tidy: pd.DataFrame) -> ColumnTransformer:
    numbers = make_pipeline(
        _within(_LARGEST),
        SimpleImputer(add_indicator=True, keep_empty_features=True),
        StandardScaler(),
        _within(8),  # One wild value cannot decide.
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


def with_splines(tidy: pd.DataFrame) -> ColumnTransformer:
    """A linear model's inputs, and a smooth curve through each number that has room for one."""
    encoder = for_linear_model(tidy)
    curves = make_pipeline(
        _within(_LARGEST),
        SimpleImputer(keep_empty_features=True),
        SplineTransformer(_KNOTS, knots="quantile"),
    )
    encoder.transformers.append(("curves", curves, bendable(tidy)))
    return encoder


def bendable(tidy: pd.DataFrame) -> list[str]:
    return [name for name in _named(tidy, "number") if tidy[name].nunique() > _KNOTS]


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


def _within(size: float) -> FunctionTransformer:
    return FunctionTransformer(partial(np.clip, a_min=-size, a_max=size))


def _words(texts: pd.Series) -> Pipeline:
    # Hashing needs no vocabulary, so a fold whose texts are all empty is no special case.
    width = int(np.clip(texts.str.len().sum() / 3, 2**10, 2**16))  # About one for each term.
    counts = HashingVectorizer(
        n_features=width, ngram_range=(1, 2), token_pattern=r"\w+", alternate_sign=False, norm=None
    )
    return make_pipeline(counts, TfidfTransformer(sublinear_tf=True))


def _named(tidy: pd.DataFrame, output: str) -> list[str]:
    return [name for name in tidy.columns if name.startswith(output)]
