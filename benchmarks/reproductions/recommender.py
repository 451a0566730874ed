"""The talk's recommender experiment: OrdRec's likeliest rating against its post-processed one."""

from itertools import product, starmap

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.common import data_folder, show
from benchmarks.reproductions.ordrec import LEVELS, OrdRec, Penalty
from metrics import GainMetric, MultiOutputRule, multioutput_score
from metrics.multiclass.multioutput import Average

SEEDS, TEST_SHARE = range(5), 0.2
PENALTIES = list(starmap(Penalty, product((3, 10, 30), (6, 9, 12))))
CLOSENESS = GainMetric(1 + GainMetric.from_distance(LEVELS).gain / (LEVELS - 1))
PUBLISHED: dict[Average, tuple[float, float]] = {
    "micro": (0.8603, 0.8640),
    "macro": (0.8577, 0.8643),
    "instance": (0.8565, 0.8619),
}


def load() -> np.ndarray:
    """Ratings from 0 by (student, lecturer), with NaN for none."""
    table = pd.read_csv(data_folder() / "paper" / "insteval.csv.gz")
    return table.pivot(index="s", columns="d", values="y").to_numpy(float) - 1


def split(ratings: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    held = rng.random(ratings.shape) < TEST_SHARE
    return np.where(held, np.nan, ratings), np.where(held, ratings, np.nan)


def predict(model: OrdRec, wanted: np.ndarray) -> np.ndarray:
    """Probabilities of shape (users, items, levels) where `wanted` has a rating, else NaN."""
    probabilities, pairs = np.full((*wanted.shape, LEVELS), np.nan), np.nonzero(wanted >= 0)
    probabilities[pairs] = model.probabilities(*pairs)
    return probabilities


def run(ratings: np.ndarray, seed: int) -> list[list[float]]:
    """For each average, the scores of a constant, of OrdRec and of post-processed OrdRec."""
    rng = np.random.default_rng(seed)
    training, test = split(ratings, rng)
    fitting, tuning = split(training, rng)
    users, items = np.nonzero(tuning >= 0)
    known = users, items, tuning[users, items]
    models = {penalty: OrdRec.fit(fitting, penalty, seed) for penalty in PENALTIES}
    penalty = min(models, key=lambda each: models[each].loss(*known)[0])
    unseen = predict(models[penalty], tuning)
    probabilities = predict(OrdRec.fit(training, penalty, seed), test)
    constant, mode = np.full(test.shape, np.nanmedian(training).round()), probabilities.argmax(2)

    def scores(average: Average) -> list[float]:
        rule = MultiOutputRule.fit(CLOSENESS, unseen, tuning, average)
        decisions = constant, mode, rule.predict(probabilities)
        return [multioutput_score(CLOSENESS, test, each, LEVELS, average) for each in decisions]

    return [scores(average) for average in PUBLISHED]


def summary(scores: np.ndarray) -> str:
    return f"{scores.mean():.4f} ± {scores.std(ddof=1):.4f}"


def main() -> None:
    ratings = load()
    runs = Parallel(-1)(delayed(run)(ratings, seed) for seed in SEEDS)
    rows = [
        {
            "Average": average,
            "Median of all ratings": summary(constant),
            "OrdRec": f"{summary(before)} ({was:.4f})",
            "Post-processed": f"{summary(after)} ({became:.4f})",
            "Gain": f"{summary(after - before)} ({became - was:.4f})",
        }
        for (average, (was, became)), (constant, before, after) in zip(
            PUBLISHED.items(), np.moveaxis(runs, 0, -1), strict=True
        )
    ]
    show("1 − mean absolute error / 4, ours (published)", rows)


if __name__ == "__main__":
    main()
