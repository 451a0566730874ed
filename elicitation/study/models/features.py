"""From tidy columns to a model's inputs.

As in `tidying`, no step is a function of ours, so that an exported model loads without whichmetric.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.frozen import FrozenEstimator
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

from metrics.estimators.base import last_step

_FEW_VALUES, _KNOTS = 60, 5
_LARGEST = 1e100  # Its square can still be held.


def for_linear_model(tidy: pd.DataFrame, splines: bool = False) -> ColumnTransformer:
    """With `splines`, each number that has enough distinct values also gets a smooth curve."""
    numbers = make_pipeline(
        step(np.asarray),  # A frame takes far longer to clip.
        _within(_LARGEST),
        SimpleImputer(add_indicator=True, keep_empty_features=True),
        StandardScaler(copy=False),  # The imputer has made a copy.
        _within(8),  # One wild value cannot decide.
    )
    categories = make_pipeline(  # Rare categories are counted far more quickly as numbers.
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=2, dtype=np.int8),
    )
    parts = [
        ("numbers", numbers, _named(tidy, "number")),
        ("categories", categories, _named(tidy, "category")),
        *((f"words_{i}", _words(tidy[name]), name) for i, name in enumerate(_named(tidy, "text"))),
    ]
    if splines:
        curves = make_pipeline(
            step(np.asarray),
            _within(_LARGEST),
            SimpleImputer(keep_empty_features=True),
            SplineTransformer(_KNOTS, knots="quantile"),
        )
        parts.append(("curves", curves, suited_to_splines(tidy)))
    return _side_by_side(*parts)


def suited_to_splines(tidy: pd.DataFrame) -> list[str]:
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
    encoder = _side_by_side(
        ("few", ranks, few),
        ("many", TargetEncoder(cv=KFold(5, shuffle=True, random_state=seed)), many),
        ("numbers", "passthrough", _named(tidy, "number")),
        *topics,
    )
    return encoder, list(range(len(few)))


def _side_by_side(*parts: tuple[str, Any, Any]) -> ColumnTransformer:
    """An encoder whose steps all give arrays, whatever `sklearn.set_config` asks for.

    They are told one by one, since a pipeline refuses the call if it holds a step for text.
    """
    encoder = ColumnTransformer([]).set_output(transform="default")
    for part in encoder.set_params(transformers=list(parts)).get_params().values():
        if hasattr(part, "set_output") and not isinstance(part, Pipeline):
            part.set_output(transform="default")
    return encoder


def step(function: Callable[..., Any], **arguments: Any) -> FunctionTransformer:
    """A pipeline's step that calls a library's function on an array."""
    return FunctionTransformer(function, kw_args=arguments).set_output(transform="default")


def outputs_of(models: Sequence[Any], sample: pd.DataFrame) -> FrozenEstimator:
    """A step that gives fitted models' probabilities, or their forecasts, side by side."""
    frozen = [(f"model_{place}", FrozenEstimator(model)) for place, model in enumerate(models)]
    ensemble = (
        VotingClassifier(frozen, voting="soft")
        if is_classifier(models[0])
        else VotingRegressor(frozen)
    )
    ensemble.set_output(transform="default").fit(sample.iloc[[0, 0]], [0, 1])
    return FrozenEstimator(abridged(ensemble, models))


def abridged(ensemble: Any, models: Iterable[Any]) -> Any:
    """Make a fitted ensemble print only its models' last steps. It predicts by `estimators_`.

    The time that scikit-learn takes to print an estimator doubles with each level of nesting.
    """
    names = [name for name, _ in ensemble.estimators]
    ensemble.estimators = [(n, last_step(m)[1]) for n, m in zip(names, models, strict=True)]
    return ensemble


def _within(size: float) -> FunctionTransformer:
    return step(np.clip, a_min=-size, a_max=size)


def _words(texts: pd.Series) -> Pipeline:
    # Hashing needs no vocabulary, so a fold whose texts are all empty is no special case.
    width = int(np.clip(texts.str.len().sum() / 3, 2**10, 2**16))  # About one for each term.
    counts = HashingVectorizer(
        n_features=width, ngram_range=(1, 2), token_pattern=r"\w+", alternate_sign=False, norm=None
    )
    return make_pipeline(counts, TfidfTransformer(sublinear_tf=True))


def _named(tidy: pd.DataFrame, output: str) -> list[str]:
    return [name for name in tidy.columns if name.startswith(output)]
