"""The app's default route from training rows to decisions, on a plain array of numbers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import StratifiedKFold

from elicitation.study.data.settings import Settings
from elicitation.study.data.splits import FOLDS
from elicitation.study.models.choice import choose_model
from metrics import Boundary, RatioMetric


@dataclass(frozen=True)
class DefaultModel:
    """The better model's calibrated probabilities: out of fold, and for the test rows."""

    y: np.ndarray
    out_of_fold: np.ndarray
    test: np.ndarray

    @classmethod
    def fit(cls, X: Any, y: np.ndarray, X_test: Any, seed: int) -> Self:
        tidy = pd.concat([_tidy(X), _tidy(X_test)], ignore_index=True)
        folds = list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(y, y))
        held_out = np.zeros(len(tidy) - len(y), dtype=int)
        outcomes, weights = np.r_[y, held_out], np.r_[np.ones(len(y)), held_out]
        settings = Settings("y", seed=seed)
        chosen = choose_model(tidy, outcomes, weights, folds, settings, lambda *_: None)
        return cls(y, chosen.unseen[: len(y), 1], chosen.final[len(y) :, 1])

    def flags(self, metric: RatioMetric) -> np.ndarray:
        """The decisions on the test rows."""
        if metric.is_linear:
            delta, reverse = metric.threshold(float(self.y.mean()))
            return (self.test >= delta) != reverse
        return Boundary.from_scores(self.y, self.out_of_fold).best(metric).flags(self.test)


def _tidy(X: Any) -> pd.DataFrame:
    return pd.DataFrame(X.toarray() if sparse.issparse(X) else X).add_prefix("number_")
