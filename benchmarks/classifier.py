"""The cost of the app's classifier on unseen rows, beside scikit-learn's tuned threshold."""

from functools import cache
from typing import ClassVar, Self

import joblib
import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from benchmarks.common import show, verdict
from benchmarks.real_data import SOURCES, scored
from elicitation.study.kinds import task_for
from elicitation.study.models import candidates, tidying
from metrics import Confusion, LinearMetric

RATIOS, SEEDS = (0.2, 1, 5, 20), range(3)
NAMES = [name for name, source in SOURCES.items() if source.positive]
TARGETS = {"Logistic regression, tuned": 0.85, "The leading model, tuned": 1, "Cut at 0.5": None}


class Remembered(Pipeline):
    """The tuner fits the same folds again for each cost ratio, so each fit is kept."""

    fits: ClassVar[dict[str, list]] = {}
    steps: list

    def fit(self, rows: pd.DataFrame, y: np.ndarray) -> Self:
        if (key := joblib.hash((self.steps, rows, y))) not in self.fits:
            self.fits[key] = super().fit(rows, y).steps
        self.steps = self.fits[key]
        return self


def costs(name: str, seed: int) -> np.ndarray:
    """Held-out costs by ratio: ours, then each of `TARGETS`. All get the same rows and features."""
    dataset = scored(name, seed=seed)
    scores, columns, choice = dataset.scored, dataset.summary.features, dataset.summary.model
    task = task_for(dataset)
    assert choice is not None
    tidy = tidying.tidied(columns, tidying.typed(dataset.cells().iloc[scores.rows], columns))[1]
    seen, held = scores.training > 0, scores.held_out > 0

    @cache
    def tuned(model: str, metric: LinearMetric) -> np.ndarray:
        estimator = Remembered(candidates.new_model(model, tidy[seen], seed).steps)
        tuner = TunedThresholdClassifierCV(estimator, scoring=metric.scorer(), random_state=seed)
        return tuner.fit(tidy[seen], scores.y[seen]).predict(tidy[held])

    def row(metric: LinearMetric) -> list[float]:
        ours = task.best_rule(metric).decide(task.rows(scores.held_out))
        rivals = (
            tuned("logistic", metric),
            tuned(choice.name, metric),
            scores.values[held, 0] >= 0.5,
        )
        return [-metric(Confusion.from_predictions(scores.y[held], f)) for f in (ours, *rivals)]

    return np.array([row(LinearMetric.from_costs(ratio, 1)) for ratio in RATIOS])


def main() -> None:
    runs = joblib.Parallel(-1)(
        joblib.delayed(costs)(name, seed) for name in NAMES for seed in SEEDS
    )
    means = np.reshape(runs, (len(NAMES), len(SEEDS), len(RATIOS), -1)).mean(axis=1)
    relative = means[..., :1] / means[..., 1:]

    def row(label: str, ratios: np.ndarray) -> dict[str, str]:
        return {"": label} | {k: f"{v:.3f}" for k, v in zip(TARGETS, ratios, strict=True)}

    overall = gmean(relative, axis=(0, 1))
    met = {
        name: f"{most}: {verdict(ratio <= most)}" if most else "–"
        for (name, most), ratio in zip(TARGETS.items(), overall, strict=True)
    }
    rows = [
        *map(row, NAMES, gmean(relative, axis=1)),
        *map(row, [f"Cost ratio {ratio}" for ratio in RATIOS], gmean(relative, axis=0)),
        row("All", overall),
        {"": "Target, and whether it is met"} | met,
    ]
    show("Our cost over theirs, as a geometric mean", rows)


if __name__ == "__main__":
    main()
