"""Does the four-fifths rule hold on unseen cases, and does it cost more than other tools' rules?

A third of each public table trains the boosted model whose output serves as the owner's scores. The
rest is the population, from which each study draws 5,000 rows with replacement. A study's own model
is a logistic regression. fairlearn and OxonFair get the same scores, tuning rows and costs, and
read the group. fairlearn has only exact parity. OxonFair is asked for the ratio that our rule has
on the tuning rows.

Run `python -m benchmarks.groups [STUDIES] [SETTING...]`. Settings are numbered from 0. It needs the
`peers` extra.
"""

import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.postprocessing import ThresholdOptimizer
from oxonfair import DataDict, FairPredictor, group_metrics
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.common import show, verdict
from benchmarks.real_data import SOURCES, table_of
from elicitation.errors import InputError
from elicitation.study.data.settings import Settings
from elicitation.study.kinds import task_for
from elicitation.study.kinds.task import Task
from elicitation.study.models.scoring import score_table
from elicitation.study.rules.rows import Rows
from elicitation.tables import Kind, parse, table_from_frame
from metrics import CostMetric

STUDIES, ROWS, RATIO, TARGET = 200, 5000, 0.8, 0.93
ACTIONS = "pass", "flag"


@dataclass(frozen=True)
class Setting:
    source: str
    column: str
    groups: tuple[str, ...]
    favourable: str
    miss_cost: float  # A false alarm costs 1.
    objective: str  # fairlearn takes no costs, so they are those of one of its objectives.
    fitted: bool = False


ADULT = Setting("adult", "column_10", ("Female", "Male"), "flag", 1, "accuracy_score")
CREDIT = Setting(
    "credit card", "EDUCATION", ("1", "2", "3"), "pass", 3.5, "balanced_accuracy_score"
)
SETTINGS = [ADULT, CREDIT, replace(ADULT, fitted=True), replace(CREDIT, fitted=True)]


@cache
def population(setting: Setting) -> pd.DataFrame:
    """Return the features, `group`, `y` and `score` of the rows that the scorer has not seen."""
    table = table_of(setting.source)
    *columns, target = (c for c in table.columns if c.kind is not Kind.IDENTIFIER)
    kept = table.cells[table.cells[setting.column].isin(setting.groups)]
    kept = kept.sample(frac=1, random_state=0, ignore_index=True)
    X = pd.DataFrame({c.name: parse(kept[c.name], c) for c in columns if c.name != setting.column})
    X = X.astype(dict.fromkeys(X.select_dtypes("str"), "category"))
    y, seen = kept[target.name].isin(SOURCES[setting.source].positive).astype(int), len(X) // 3
    scorer = HistGradientBoostingClassifier(learning_rate=0.05, max_depth=5, random_state=0)
    score = scorer.fit(X[:seen], y[:seen]).predict_proba(X)[:, 1]
    return X.assign(group=kept[setting.column], y=y, score=score)[seen:]


def study_of(setting: Setting, seed: int) -> Task:
    cases = population(setting).sample(ROWS, replace=True, random_state=seed)
    cases = cases.drop(columns="score") if setting.fitted else cases[["score", "group", "y"]]
    source: dict[str, Any] = {"model": "logistic"} if setting.fitted else {"scores": ("score",)}
    settings = Settings(
        "y",
        seed=seed,
        fair_by="group",
        favourable=setting.favourable,
        impact_ratio_at_least=RATIO,
        groups_in_rule="read",
        **source,
    )
    return task_for(score_table(table_from_frame(cases), settings))


def population_rows(setting: Setting, task: Task) -> Rows:
    """Return the population as the exported rule sees it."""
    cases = population(setting)
    member = pd.Index(task.summary.groups).get_indexer(cases.group)
    if not setting.fitted:
        return Rows({"score": cases.score.to_numpy()}, member=member)
    tidy = task.refits.tidier.transform(cases)
    inferred = task.refits.group_model.predict_proba(tidy)
    return Rows(
        probabilities=task.refits.calibrated.predict_proba(tidy), member=member, inferred=inferred
    )


def impact_ratio(setting: Setting, actions: np.ndarray, member: np.ndarray) -> float:
    favoured = actions == ACTIONS.index(setting.favourable)
    shares = np.bincount(member, favoured) / np.bincount(member)
    return float(shares.min() / shares.max()) if shares.max() else 1.0


class GivenScores(BaseEstimator):
    """A fitted classifier whose only feature is its probability."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "GivenScores":
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([1 - X[:, 0], X[:, 0]])

    def __sklearn_is_fitted__(self) -> bool:
        return True


def rivals(setting: Setting, task: Task, ratio: float, rows: Rows) -> dict[str, np.ndarray]:
    """Return each other tool's actions on the population."""
    scored, model = task.table.scored, GivenScores()
    assert scored.member is not None
    assert rows.member is not None
    tuning = scored.tuning > 0
    X, y, member = scored.values[tuning, :1], scored.y[tuning], scored.member[tuning]
    new = rows.rising_scores(None if setting.fitted else "score")[:, None]

    parity = ThresholdOptimizer(estimator=model, objective=setting.objective, prefit=True)
    parity.fit(X, y, sensitive_features=member)

    cost = group_metrics.Utility([0, 1, setting.miss_cost, 0], "Cost")
    rates = {"pass": group_metrics.neg_pred_rate, "flag": group_metrics.pos_pred_rate}
    oxon = FairPredictor(model, DataDict(y, X, member))
    oxon.fit(cost, rates[setting.favourable].min_ratio, ratio)
    return {
        "fairlearn": parity.predict(new, sensitive_features=rows.member, random_state=0),
        "OxonFair": oxon.predict(DataDict(np.zeros(len(new)), new, rows.member)),
    }


def decisions(setting: Setting, task: Task, rows: Rows) -> dict[str, np.ndarray]:
    """Return each method's actions on the population. One that is refused is left out."""
    metric = task.own_metric(CostMetric({"miss": setting.miss_cost, "false_alarm": 1}))
    rules = {"No limit": task.best_rule(metric)}
    for how in ("read", "inferred", "never") if setting.fitted else ("read", "never"):
        with suppress(InputError):
            limits = replace(task.constraints, groups_in_rule=how)
            rules[f"Ours, {how}"] = task.best_rule(metric, limits)
    actions = {name: rule.decide(rows) for name, rule in rules.items()}
    if "Ours, read" in rules:
        tuning = task.rows(task.table.scored.tuning)
        assert tuning.member is not None
        ratio = impact_ratio(setting, rules["Ours, read"].decide(tuning), tuning.member)
        actions |= rivals(setting, task, ratio, rows)
    return actions


def measure(setting: Setting, studies: int) -> None:
    y, results = population(setting).y.to_numpy(), defaultdict(list)
    for seed in range(1, studies + 1):
        task = study_of(setting, seed)
        rows = population_rows(setting, task)
        assert rows.member is not None
        for name, actions in decisions(setting, task, rows).items():
            cost = np.mean(np.where(y, setting.miss_cost, 1) * (actions != y))
            ratio = impact_ratio(setting, actions, rows.member)
            results[name].append((cost, ratio, ratio >= RATIO))

    means = {name: np.mean(each, axis=0).tolist() for name, each in results.items()}
    table = []
    for name, (cost, ratio, held) in means.items():
        met = [held >= TARGET]
        if name == "Ours, read":
            met += [cost < means["fairlearn"][0], cost <= 1.03 * means["OxonFair"][0]]
        table.append(
            {
                "Method": name,
                "Studies with a rule": len(results[name]),
                "Cost a case": f"{cost:.4f}",
                "Impact ratio": f"{ratio:.3f}",
                "Holds": f"{held:.1%}",
                "Met": verdict(*met) if name.startswith("Ours") else "",
            }
        )
    scores = "a fitted model" if setting.fitted else "own scores"
    show(f"Four fifths on {setting.source}, with {scores}, in {studies} studies", table)


def main(studies: int = STUDIES, *chosen: int) -> None:
    for setting in [SETTINGS[number] for number in chosen] or SETTINGS:
        measure(setting, studies)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
