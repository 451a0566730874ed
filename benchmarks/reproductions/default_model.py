"""The app's default route from training rows to decisions, on a plain array of numbers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import StratifiedKFold

from elicitation.study.data.splits import FOLDS
from elicitation.study.models import candidates
from elicitation.study.models.choice import blend, probabilities
from metrics import Boundary, RatioMetric


@dataclass(frozen=True)
class DefaultModel:
    """The better model's calibrated probabilities: out of fold, and for the test rows."""

    y: np.ndarray
    out_of_fold: np.ndarray
    test: np.ndarray

    @classmethod
    def fit(cls, X: Any, y: np.ndarray, X_test: Any, seed: int) -> Self:
        tidy, test, weights = _tidy(X), _tidy(X_test), np.ones(len(y))
        folds = list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(tidy, y))

        def logits_after(name: str, rows: np.ndarray | slice, unseen: pd.DataFrame) -> np.ndarray:
            model = candidates.new_model(name, tidy, seed)
            model = candidates.fit(model, tidy.iloc[rows], y[rows], weights[rows])
            return candidates.logits_of(model, unseen, classes=2)

        def out_of_fold(name: str) -> np.ndarray:
            unseen = np.empty((len(y), 2))
            for rows, scored in folds:
                unseen[scored] = logits_after(name, rows, tidy.iloc[scored])
            return unseen

        unseen = {name: out_of_fold(name) for name in candidates.to_try(tidy)}
        choice = blend(unseen, y, weights, None)
        final = {name: logits_after(name, slice(None), test) for name in choice.shares}
        return cls(y, probabilities(choice, unseen)[:, 1], probabilities(choice, final)[:, 1])

    def flags(self, metric: RatioMetric) -> np.ndarray:
        """The decisions on the test rows."""
        if metric.is_linear:
            delta, reverse = metric.threshold(float(self.y.mean()))
            return (self.test >= delta) != reverse
        return Boundary.from_scores(self.y, self.out_of_fold).best(metric).flags(self.test)


def _tidy(X: Any) -> pd.DataFrame:
    return pd.DataFrame(X.toarray() if sparse.issparse(X) else X).add_prefix("number_")
