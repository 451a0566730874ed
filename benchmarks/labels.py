"""Several labels and one action: the cost on unseen rows, and how time and memory grow.

The rival is what is commonly done: one model and one tuned threshold for each label, and one action
for a case that reaches any of them. Both go by the same scores, from logistic models.
"""

import time
import tracemalloc
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, train_test_split

import whichmetric
from benchmarks.common import data_folder, show
from whichmetric import Action

ACTIONS = [
    Action("allow"),
    Action("warn", stops=0.3, needless=0.3),
    Action("review", stops=0.9, cost=0.6),
    Action("remove", stops=1, needless=4),
]
TWO_ACTIONS = [ACTIONS[0], ACTIONS[-1]]
MISSES = {"Field": 1, "Mountain": 3, "Urban": 8, "FallFoliage": 0.5, "Sunset": 2}
SPLITS = 5
Misses = dict[str, float]


def fitted(cases: pd.DataFrame, misses: Misses, actions: Sequence[Action]) -> whichmetric.Result:
    scores = [f"p_{label}" for label in misses]
    return whichmetric.fit(cases, list(misses), score=scores, miss_cost=misses, actions=actions)


def costs(cases: pd.DataFrame, misses: Misses, action: Action) -> np.ndarray:
    """Return what each case would cost with this action."""
    harm = cases[list(misses)].to_numpy() @ list(misses.values())
    return action.cost + (1 - action.stops) * harm + action.needless * (harm == 0)


def our_cost(
    seen: pd.DataFrame, unseen: pd.DataFrame, misses: Misses, actions: Sequence[Action]
) -> float:
    given = fitted(seen, misses, actions).predict(unseen)["action"]
    return sum(costs(unseen, misses, each)[given == each.name].sum() for each in actions)


def rivals_cost(
    seen: pd.DataFrame, unseen: pd.DataFrame, misses: Misses, actions: Sequence[Action]
) -> float:
    """Tune the thresholds in turn for the least cost of all labels, and take the best action."""
    scores, nothing = [f"p_{label}" for label in misses], actions[0]

    def cost(cases: pd.DataFrame, action: Action, thresholds: np.ndarray) -> np.ndarray:
        """`thresholds` is indexed `[candidate, label]`."""
        reached = (cases[scores].to_numpy() >= thresholds[:, None]).any(axis=2)
        each = costs(cases, misses, action), costs(cases, misses, nothing)
        return np.where(reached, *each).sum(axis=1)

    def tuned(action: Action) -> tuple[Action, np.ndarray]:
        best = np.full((1, len(scores)), 0.5)
        for label in [*range(len(scores))] * 3:
            candidates = best.repeat(201, axis=0)
            candidates[:, label] = np.linspace(0, 1, 201)
            best = candidates[[cost(seen, action, candidates).argmin()]]
        return action, best

    return cost(unseen, *min(map(tuned, actions[1:]), key=lambda rule: cost(seen, *rule)))[0]


def scored_splits() -> Iterator[list[pd.DataFrame]]:
    """Yield two thirds of the scenes with out-of-fold scores, and the rest with the model's."""
    scenes = pd.read_csv(data_folder() / "paper/scene.csv.gz")
    features, model = scenes.filter(like="Att").columns, LogisticRegression(max_iter=1000)
    for seed in range(SPLITS):
        seen, unseen = train_test_split(scenes, test_size=1 / 3, random_state=seed)
        parts = [part[list(MISSES)].copy() for part in (seen, unseen)]
        for label in MISSES:
            known = seen[features], seen[label]
            parts[0][f"p_{label}"] = cross_val_predict(model, *known, method="predict_proba")[:, 1]
            parts[1][f"p_{label}"] = model.fit(*known).predict_proba(unseen[features])[:, 1]
        yield parts


def on_scenes() -> Iterator[dict[str, object]]:
    splits = list(scored_splits())
    for labels in (3, 5):
        for actions in (TWO_ACTIONS, ACTIONS):
            misses, rules = dict(list(MISSES.items())[:labels]), (our_cost, rivals_cost)
            found = [[cost(seen, new, misses, actions) for cost in rules] for seen, new in splits]
            ours, theirs = np.transpose(found) / len(splits[0][1])
            change = ours / theirs - 1
            yield {
                "Labels": labels,
                "Actions": len(actions),
                "Our rule": f"{ours.mean():.3f}",
                "A threshold for each label": f"{theirs.mean():.3f}",
                "Change": f"{change.mean():+.0%} ({change.min():+.0%} to {change.max():+.0%})",
            }


def growth() -> Iterator[dict[str, object]]:
    """Fit a rule to the owner's scores and decide every row. Memory is traced in a second run."""
    for rows, labels in (50_000, 3), (50_000, 6), (50_000, 12), (100_000, 6), (200_000, 6):
        rng, misses = np.random.default_rng(0), {f"y{i}": 1.0 + i for i in range(labels)}
        risks = expit(rng.normal(-4, 2, (rows, labels))).round(5)
        columns = [*misses, *(f"p_{label}" for label in misses)]
        cases = pd.DataFrame(np.c_[rng.random(risks.shape) < risks, risks], columns=columns)
        start = time.process_time()
        fitted(cases, misses, ACTIONS).predict(cases)
        seconds = time.process_time() - start
        tracemalloc.start()
        fitted(cases, misses, ACTIONS).predict(cases)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield {
            "Rows": f"{rows:,}",
            "Labels": labels,
            "Processor time": f"{seconds:.1f} s",
            "For a row and label": f"{1e6 * seconds / risks.size:.0f} µs",
            "Peak memory": f"{peak / 1e6:.0f} MB",
            "Bytes for a row and label": f"{peak / risks.size:,.0f}",
        }


if __name__ == "__main__":
    show("The mean cost of an unseen scene", list(on_scenes()))
    show("Time and memory", list(growth()))
